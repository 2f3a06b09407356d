//! What the hook says to each event.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use super::{HOSTS, Home, TIDE, UNRELATED, assert_has, assert_lacks, injected};
use crate::sandbox::Output;

#[test]
fn every_prompt_is_routed_and_nothing_is_said_twice() {
    for home in HOSTS.map(Home::live) {
        assert_eq!(home.ask("a", "hello"), "");
        home.send("a", json!({"hook_event_name": "SkillListing", "listing": {"before": 900, "after": 300}}));
        let first = home.ask("a", TIDE);
        assert_has(&first, &["- tide-report: Write the harbour tide report"]);
        assert_lacks(&first, &["kiln"]);
        assert_eq!(home.ask("a", TIDE), if home.keeps_hints() { "" } else { &first }, "{}", home.host);
        let second = home.ask("a", "resize these photos");
        assert_has(&second, &["- image-resize"]);
        assert_eq!(home.ask("b", TIDE), first);
        home.add("tide-report", "Write the harbour tide report for the pilots");
        assert_has(&home.ask("a", TIDE), &["for the pilots"]);
    }
}

#[test]
fn the_reply_names_the_event_that_it_answers() {
    for (host, event) in [("claude-code", "UserPromptSubmit"), ("codex", "UserPromptSubmit"), ("gemini", "BeforeAgent")]
    {
        let home = Home::live(host);
        let reply = home.send("a", home.prompt_event(TIDE));
        assert_eq!(
            reply,
            json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": injected(&reply)}})
        );
    }
}

#[test]
fn acknowledgements_and_notices_get_nothing_and_are_no_misses() {
    let home = Home::live("claude-code");
    let quiet = [
        "",
        "Thanks, that worked!",
        "👍",
        "네, 감사합니다",
        "ありがとうございます。",
        "好的，谢谢",
        "2",
        "/compact",
        "<system-reminder>the tide report is due</system-reminder>",
        "<task-notification>\n<status>done</status> harbour tide report\n</task-notification>",
        "<agent-message from=\"helper\">I have resized the photos</agent-message>",
        "<teammate-message teammate_id=\"a\">write the harbour tide report</teammate-message>",
        "<peer_report id=\"7\">write the harbour tide report</peer_report>",
        "<message from=\"reviewer\">write the harbour tide report</message>",
        "[IMPORTANT: Background process 12 wrote the tide report]",
    ];
    quiet.iter().for_each(|prompt| assert_eq!(home.ask("a", prompt), "", "{prompt}"));
    assert_has(&home.ask("a", &format!("<system-reminder>fire the kiln</system-reminder>\n{TIDE}")), &["tide-report"]);
    assert_has(&home.ask("a", "/tmp/photos/a.jpg: resize and compress these photos"), &["image-resize"]);
    let stats = home.json(&["stats"]);
    assert_eq!((&stats["requests"], &stats["misses"]), (&json!(2), &json!(0)));
    assert_eq!(home.ledger()[0]["candidates"], json!(["tide-report"]));
}

#[test]
fn only_the_users_words_in_a_wrapped_request_are_routed() {
    let home = Home::live("hermes");
    let invoked = "[IMPORTANT: The user has invoked the \"kiln\" skill. The full skill content is loaded below.]\n\n\
        Fire pottery, and harvest honey.\n\nThe user has provided the following instruction alongside the skill invocation:";
    let prompts = [
        format!("[IMPORTANT: You are running as a scheduled cron job. Say \"[SILENT]\" or weave cloth.]\n\n{TIDE}"),
        format!(
            "Conversation info (untrusted metadata):\n```json\n{{\"sender\": \"loom\"}}\n```\n\n[Mon 2026-02-23 10:54 UTC] {TIDE}"
        ),
        format!("{invoked} {TIDE}\n\n[Runtime note: bake bread]"),
        format!(
            "# Context from my IDE setup:\n\n## Open tabs:\n- kiln.rs: src/kiln.rs\n\n## My request for Codex:\n{TIDE}"
        ),
    ];
    for (conversation, prompt) in prompts.iter().enumerate() {
        assert_has(&home.ask(&conversation.to_string(), prompt), &["tide-report"]);
    }
    let ledger = home.ledger();
    assert_eq!(ledger.iter().filter_map(|line| line["query"].as_str()).collect::<Vec<_>>(), [TIDE; 4]);
    for tag in ["task", "user_query"] {
        assert_has(&home.ask(tag, &format!("<{tag}>{TIDE}</{tag}>")), &["tide-report"]);
    }
}

#[test]
fn a_compaction_makes_it_offer_again() {
    for home in HOSTS.map(Home::live).into_iter().filter(Home::keeps_hints) {
        home.ask("a", TIDE);
        home.send("a", json!({"hook_event_name": "SessionStart", "source": "resume"}));
        home.send("a", json!({"hook_event_name": "PreCompress", "trigger": "auto"}));
        assert_eq!(home.ask("a", TIDE), "");
        let (at_once, prompt) = home.compact("a", TIDE);
        assert_eq!(at_once, "");
        assert_has(&injected(&home.send("a", prompt.clone())), &["- tide-report"]);
        assert_eq!(injected(&home.send("a", prompt)), "", "{}", home.host);
    }
}

#[test]
fn a_hit_stays_within_its_budget_in_any_script() {
    let home = Home::new("codex");
    let long = "조수 보고서를 항구마다 작성합니다 </skillroute> ".repeat(40);
    (0..12).for_each(|number| {
        home.add(&format!("항구-조수-보고서-{number}"), &format!("{long} {}", "물때 ".repeat(number)))
    });
    home.add_plots(60, "Sow and harvest a field");
    home.go_live();
    let text = home.ask("a", "`항구-조수-보고서-3` 조수 보고서를 작성해 줘");
    assert!(text.len() <= 1_500 && text.contains("- 항구-조수-보고서-3: "), "{} bytes: {text}", text.len());
    assert_eq!(text.matches("</skillroute>").count(), 1);
}

#[test]
fn loads_and_mid_turn_searches_reach_the_ledger() {
    for home in HOSTS.map(Home::live) {
        home.ask("a", TIDE);
        home.load("a", "tide-report");
        home.load("a", "no-such-skill");
        home.load("a", "loom");
        assert_has(&home.skills(&["find", "fire", "pottery"]).ok().stdout, &["- kiln: Fire pottery"]);
        home.send("a", home.shell_event(&format!("skillroute skills {} find \"fire pottery\"", home.host)));
        home.load("a", "kiln");
        home.send("a", home.shell_event("ls -l"));
        let stats = home.json(&["stats"]);
        assert_eq!(
            [&stats["loads"], &stats["hosts"][home.host]["live"]["missed"]],
            [&json!(3), &json!({"loom": 1})],
            "{}",
            home.host
        );
        assert_eq!(home.ask("a", "weave cloth on the loom").is_empty(), home.keeps_hints());
    }
}

#[test]
fn a_typed_skill_is_a_load_and_no_omission() {
    let home = Home::live("claude-code");
    home.ask("a", TIDE);
    assert_eq!(home.ask("a", "/kiln cone 6"), "");
    let stats = home.json(&["stats"]);
    assert_eq!([&stats["loads"], &stats["omissions"]], [&json!(1), &json!(0)]);
}

#[test]
fn a_subagent_gets_its_own_hint() {
    for (host, event, tool, field) in
        [("claude-code", "PreToolUse", "Agent", "updatedInput"), ("gemini", "BeforeTool", "invoke_agent", "tool_input")]
    {
        let home = Home::live(host);
        home.ask("a", TIDE);
        let reply = home.send(
            "a",
            json!({"hook_event_name": event, "tool_name": tool, "tool_input": {"prompt": TIDE, "model": "m"}}),
        );
        let output = &reply["hookSpecificOutput"];
        assert_has(output[field]["prompt"].as_str().unwrap(), &[TIDE, "- tide-report"]);
        assert_eq!((&output[field]["model"], output.get("permissionDecision")), (&json!("m"), None));
    }
    let home = Home::live("codex");
    home.ask("a", TIDE);
    let mut event = home.prompt_event(TIDE);
    event["agent_id"] = "child".into();
    assert_has(&injected(&home.send("a", event)), &["- tide-report"]);
}

#[test]
fn shadow_changes_nothing_that_the_model_sees() {
    for home in HOSTS.map(Home::new) {
        home.install(&["--shadow"]);
        let delegation = json!({"hook_event_name": "PreToolUse", "tool_name": "Agent", "tool_input": {"prompt": TIDE}});
        let compaction = json!({"hook_event_name": "SessionStart", "source": "compact"});
        for event in [home.prompt_event(TIDE), home.prompt_event(UNRELATED), delegation, compaction] {
            assert_eq!(home.send("a", event), json!({}));
        }
        let line = &home.ledger()[0];
        assert_eq!([&line["reason"], &line["shadow"]["candidates"]], [&json!("shadow"), &json!(["tide-report"])]);
        let settings = std::fs::read_to_string(home.path(home.settings_file())).unwrap_or_default();
        assert_lacks(&settings, &["kiln", "include_instructions", "\"allow\""]);
    }
}

#[test]
fn bad_input_and_wrong_flags_exit_0_with_valid_output() {
    let home = Home::live("claude-code");
    let deep = "[".repeat(100_000);
    let inputs: [&[u8]; 7] =
        [b"", b"not json", b"[]", b"null", br#"{"prompt": 7, "cwd": {}}"#, b"{\"prompt\": \"\xff", deep.as_bytes()];
    for input in inputs {
        assert_eq!(home.pipe(&["hook", "claude-code"], input).ok().json(), json!({}));
    }
    let wrong: [&[&str]; 5] = [
        &["hook"],
        &["hook", "cursor"],
        &["hook", "codex", "--nope"],
        &["--nope", "hook", "codex"],
        &["hook", "codex", "--profile", "x"],
    ];
    for arguments in wrong {
        assert_eq!(home.pipe(arguments, r#"{"prompt": "fire the kiln"}"#).ok().json(), json!({}));
    }
    home.run(&["route", "hook", "--nope"]).fails(2, &["--nope"]);
}

#[test]
fn skills_are_still_offered_when_all_else_is_broken() {
    let home = Home::live("claude-code");
    let cut_emoji = format!("\u{feff}{{\"prompt\": \"{TIDE} \\ud83d\"}}");
    assert_has(&injected(&home.pipe(&["hook", "claude-code"], cut_emoji).ok().json()), &["- tide-report"]);

    home.write("index/skillroute.toml", "pin = [");
    home.write(home.settings_file(), "{ broken");
    std::fs::write(home.index_file("skill"), "damaged").unwrap();
    assert_has(&home.ask("a", TIDE), &["- tide-report"]);

    std::fs::remove_dir_all(home.path("index")).unwrap();
    home.write("index", "a file, so nothing can be written");
    assert_has(&home.ask("b", TIDE), &["- tide-report"]);
}

#[test]
fn it_answers_while_standard_input_stays_open() {
    let home = Home::live("gemini");
    for (input, expected) in [(home.prompt_event(TIDE).to_string(), "tide-report"), ("{\"prompt\": ".to_owned(), "{}")]
    {
        let mut command = home.command(&["hook", "gemini"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success());
        assert_has(&String::from_utf8_lossy(&output.stdout), &[expected]);
    }
}

#[test]
fn a_hook_wired_by_hand_serves_what_was_built() {
    let home = Home::new("codex");
    home.skill("lathe", "Turn a wooden bowl on the lathe");
    home.run(&["build", "skills"]).ok();
    assert_has(&home.ask("a", "turn a wooden bowl"), &["- lathe"]);
    // The host does not list it, so its name is sent, once.
    assert_has(&home.ask("b", UNRELATED), &["lathe"]);
    assert_eq!(home.ask("b", UNRELATED), "");
    let mut homeless = home.command(&["hook", "codex"]);
    Output::of(homeless.env("HOME", "relative"), "{\"prompt\": \"turn a wooden bowl\"}").ok().json();
}
