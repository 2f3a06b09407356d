//! What the hook adds besides skills: a project's capsule, and memories.

use serde_json::{Value, json};

use super::{HOSTS, Home, TIDE, UNRELATED, assert_has, assert_lacks, injected};

const GOAL: &str = "Chart the northern channel";
const GATE_CODE: &str = "what is the boatyard gate code?";

fn with_capsule(host: &'static str) -> Home {
    let home = Home::live(host);
    home.run(&["capsule", "new", "--goal", GOAL]).ok();
    home
}

/// Claude Code, with a memory that it sends itself and three that it does not.
fn with_memories() -> Home {
    let home = Home::new("claude-code");
    home.write(home.settings_file(), r#"{"autoMemoryDirectory": "~/notes"}"#);
    home.write("home/notes/MEMORY.md", "- The mascot of the club is an otter\n");
    home.write("home/notes/gate.md", "The boatyard gate code is 4417\n");
    home.write("home/notes/van.md", "The van takes diesel\n");
    home.write("home/notes/key.md", "---\nscope: another-project\n---\nThe spare anchor lies under the bench\n");
    home
}

fn memory_lines(home: &Home) -> Vec<Value> {
    home.ledger().into_iter().filter(|line| line["kind"] == "memory").collect()
}

#[test]
fn a_capsule_comes_with_each_prompt_where_the_history_does_not_keep_it() {
    let home = with_capsule("openclaw");
    home.run(&["capsule", "on"]).ok();
    for prompt in ["hello", TIDE] {
        assert_has(&home.ask("a", prompt), &[GOAL]);
    }
}

#[test]
fn a_capsule_comes_at_the_start_and_after_a_compaction_only() {
    for home in HOSTS.map(with_capsule).into_iter().filter(Home::keeps_hints) {
        assert_lacks(&home.ask("off", TIDE), &[GOAL]);
        home.run(&["capsule", "on"]).ok();
        assert_has(&home.ask("a", "hello"), &["<project-capsule>", GOAL]);
        assert_lacks(&home.ask("a", TIDE), &[GOAL]);
        let (at_once, prompt) = home.compact("a", TIDE);
        let after = at_once + &injected(&home.send("a", prompt.clone()));
        assert_eq!(after.matches(GOAL).count(), 1, "{}: {after}", home.host);
        assert_eq!(injected(&home.send("a", prompt)), "");

        let mut elsewhere = home.prompt_event(TIDE);
        elsewhere["cwd"] = json!(std::env::temp_dir());
        assert_lacks(&injected(&home.send("b", elsewhere)), &[GOAL]);
        home.install(&["--shadow"]);
        assert_eq!(home.ask("c", TIDE), "");
    }
}

#[test]
fn a_capsule_is_charged_and_leaves_the_names_within_the_host_s_cap() {
    let home = with_capsule("codex");
    home.write(home.settings_file(), "[skills]\ninclude_instructions = false\n");
    for number in 0..250 {
        home.add(&format!("plot-{number}-of-the-meadow-by-the-river"), "Sow, water, weed and harvest one field");
    }
    home.write("CAPSULE.md", home.read("CAPSULE.md") + &"Sound the channel again. ".repeat(150));
    home.run(&["capsule", "on"]).ok();
    let text = home.ask("a", UNRELATED);
    assert!(text.len() <= 10_000 && text.contains("plot-0-") && text.contains("Sound the channel"), "{text}");
    let live = &home.json(&["stats"])["hosts"]["codex"]["live"];
    let charged = live["injected"]["bytes"].as_u64().unwrap() + live["resent"]["bytes"].as_u64().unwrap();
    assert!(charged.abs_diff(text.len() as u64) <= 1, "{live}");
}

#[test]
fn memory_in_shadow_is_chosen_and_recorded_but_never_shown() {
    let home = with_memories();
    home.go_live();
    assert_lacks(&home.ask("a", GATE_CODE), &["4417", "emor"]);
    assert_eq!(home.ask("a", "thanks"), "");
    for file in ["home/notes/gate.md", "home/notes/MEMORY.md", "README.md"] {
        let input = json!({"file_path": home.path(file)});
        home.send("a", json!({"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": input}));
    }
    let lines = memory_lines(&home);
    assert_eq!(lines.len(), 2, "{lines:?}");
    assert_eq!([&lines[0]["reason"], &lines[0]["memory"]["chosen"]], [&json!("shadow"), &json!(["gate"])]);
    assert_eq!([&lines[1]["type"], &lines[1]["id"]], ["load", "gate"]);
}

/// Earns a promotion through the hook: thirty prompts, each labelled with the note in `folder` that it needed.
fn promote(home: &Home, folder: &str) {
    let query = |n| format!("widget{n} shelf{n}");
    (0..30).for_each(|n| drop(home.write(format!("{folder}/fact-{n}.md"), format!("widget{n} sits on shelf{n}"))));
    home.go_live();
    let label = |n| {
        assert_lacks(&home.ask("earning", &query(n)), &["sits on"]);
        format!("{}\n", json!({"query": query(n), "required": [format!("fact-{n}")], "stale": [], "overridden": []}))
    };
    home.write("labels.jsonl", (0..30).map(label).collect::<String>());
    home.run(&["memory", "label", "labels.jsonl"]).ok();
    home.run(&["memory", "promote"]).ok();
}

#[test]
fn live_memory_is_given_once_and_never_where_the_host_sends_it() {
    let home = with_memories();
    promote(&home, "home/notes");
    home.ask("a", UNRELATED);
    let text = home.ask("a", GATE_CODE);
    assert_has(&text, &["4417", "[gate.md", "present instructions win", "skills claude-code memory ID`"]);
    assert_eq!(home.ask("a", GATE_CODE), "");
    assert_eq!(home.ask("a", "which animal is the mascot of the club?"), "");
    assert_eq!(memory_lines(&home).last().unwrap()["outcome"], "hit");
    assert_lacks(&home.ask("a", "where does the spare anchor lie?"), &["bench"]);
    home.compact("a", GATE_CODE);
    assert_has(&home.ask("a", GATE_CODE), &["4417"]);

    let miss = home.ask("b", TIDE);
    assert_eq!(miss.lines().filter(|line| line.contains("emor")).count(), 1, "{miss}");
    assert_has(&miss, &["32 more can be read with"]);
    assert_lacks(&home.ask("b", "resize these photos"), &["emor"]);
    let listing = home.skills(&["memory"]).ok().stdout;
    assert!(listing.contains("diesel") && !listing.contains("bench"), "{listing}");
    assert_eq!(home.skills(&["memory", "van"]).ok().stdout, "The van takes diesel\n");
    home.send("b", home.shell_event("skillroute skills claude-code memory van"));
    assert_eq!(memory_lines(&home).last().unwrap()["id"], "van");

    home.install(&["--shadow"]);
    assert_eq!(home.ask("c", GATE_CODE), "");
}

#[test]
fn openclaw_s_memories_stay_out_of_every_session_that_may_be_shared() {
    let home = Home::new("openclaw");
    let folder = home.own("workspace/memory");
    home.write(format!("{folder}/gate.md"), "The boatyard gate code is 4417\n");
    promote(&home, &folder);
    let is_served = |key: Option<&str>, trigger: &str| {
        let event = json!({"prompt": GATE_CODE, "session_key": key, "trigger": trigger});
        injected(&home.send(&format!("{key:?}{trigger}"), event)).contains("4417")
    };
    for key in ["agent:main:main", "agent:main:telegram:direct:7", "agent:work:slack:acme:dm:U1"] {
        assert!(is_served(Some(key), "user"), "{key}");
    }
    let shared = [
        "agent:main:telegram:group:-100123",
        "agent:main:slack:acme:channel:dm",
        "agent:main:whatsapp:1203@g.us",
        "agent:main:subagent:1",
        "agent:main:cron:nightly",
    ];
    for key in shared.map(Some).into_iter().chain([None]) {
        assert!(!is_served(key, "user"), "{key:?}");
    }
    assert!(!is_served(Some("agent:main:main"), "cron"));
}

#[test]
fn memory_status_says_what_promotion_cannot_save_in_a_host() {
    let home = Home::new("hermes");
    home.write(home.own("memories/MEMORY.md"), "The gate code is 4417\n§\nThe van takes diesel\n");
    home.go_live();
    home.ask("a", "what is the gate code?");
    for whose in [&[][..], &["--host", "hermes"]] {
        let status = home.run(&[&["memory", "status"], whose].concat()).ok().stdout;
        assert_has(
            &status,
            &["promotion saves no bytes", "sends 2 memories (43 bytes)", "labels would change nothing"],
        );
        let export = home.run(&[&["memory", "label", "--export"], whose].concat()).ok().warns(&["changes nothing"]);
        assert_has(&export.stdout, &["The gate code is 4417"]);
    }
    home.write("notes/ferry.md", "The ferry leaves at noon");
    home.run(&["build", "--memory", "notes"]).ok();
    home.ask("a", "when does the ferry leave?");
    let share = &home.json(&["memory", "status"])["hosts"][0];
    assert_eq!(["sent", "unsent", "requests", "requests_with_unsent"].map(|name| share[name].clone()), [2, 1, 2, 1]);
}
