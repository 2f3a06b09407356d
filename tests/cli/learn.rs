//! Learning from the ledger, from cases and from a host's history.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, ids, kill_at_every_stage};

const LEARNED: &str = "index/learned-skill.json";
/// A user's own word for each skill, which no description holds.
const JARGON: [(&str, &str); 3] = [("zorble", "kiln"), ("quaffle", "loom"), ("snargle", "beehive")];

/// Oldest first.
fn habits() -> Vec<(String, &'static str)> {
    let tasks = ["monday", "tuesday", "wednesday", "thursday", "friday"];
    tasks.iter().flat_map(|day| JARGON.map(|(word, id)| (format!("{word} {day}"), id))).collect()
}

fn write_cases(sandbox: &Sandbox, pairs: &[(String, &str)]) {
    let lines = pairs.iter().map(|(query, id)| format!("{}\n", json!({"query": query, "required": [id]})));
    sandbox.write("cases.jsonl", lines.collect::<String>());
}

fn first(sandbox: &Sandbox, query: &str) -> Option<String> {
    ids(&sandbox.route(query)).first().map(|id| id.to_string())
}

fn recall(report: &Value, trial: &str) -> [f64; 2] {
    ["before", "after"].map(|when| report[trial][when]["value"].as_f64().unwrap())
}

#[test]
fn the_ledger_teaches_a_users_words_and_reset_forgets_them() {
    let sandbox = Sandbox::new().with_skills();
    assert_eq!(sandbox.json(&["learn"])["verdict"], "too_few");
    for (query, id) in habits() {
        assert_eq!(sandbox.route(&query)["outcome"], "miss");
        sandbox.run(&["load", id]).ok();
    }
    let exported = sandbox.run(&["learn", "--export"]).ok();
    assert_eq!(exported.json_lines()[1], json!({"query": "quaffle monday", "required": ["loom"]}));
    sandbox.write("real.jsonl", exported.stdout);
    sandbox.run(&["eval", "real.jsonl"]).ok();

    assert_eq!(sandbox.json(&["learn", "--dry-run"])["verdict"], "would_adopt");
    assert!(!sandbox.path(LEARNED).exists());
    let said = sandbox.run(&["learn"]).ok().stdout;
    assert!(said.contains("held-back requests: before   0.0%") && said.contains("after 100.0%"), "{said}");
    assert_eq!(first(&sandbox, "zorble").as_deref(), Some("kiln"));
    assert_eq!(sandbox.json(&["learn"])["new_pairs"], 0);

    sandbox.run(&["learn", "--reset"]).ok();
    assert_eq!(first(&sandbox, "zorble"), None);
}

#[test]
fn pairs_that_lower_recall_on_the_newest_are_not_adopted() {
    let sandbox = Sandbox::new().with_skills();
    // With room for one, a shortlist shows whether learning has displaced the right entry.
    sandbox.skill("glaze", "Mix a glaze for pottery, tiles, sinks, bricks, beads and roof ornaments");
    sandbox.settings("[ranking]\nmax_candidates = 1");
    let mut pairs: Vec<_> = (0..16).map(|n| (format!("pottery b{n}"), "glaze")).collect();
    pairs.extend(["pottery", "the pottery", "my pottery", "some pottery"].map(|query| (query.to_owned(), "kiln")));
    write_cases(&sandbox, &pairs);
    let report = sandbox.json(&["learn", "--cases", "cases.jsonl"]);
    assert_eq!((&report["verdict"], recall(&report, "held_back")), (&json!("recall_fell"), [1.0, 0.0]));
    assert!(!sandbox.path(LEARNED).exists());
}

#[test]
fn entries_that_were_never_used_are_not_crowded_out() {
    let sandbox = Sandbox::new().with_skills();
    // The used entries pick up even the words of the others.
    let mut pairs = habits();
    pairs.splice(0..0, (0..30).map(|n| (format!("zorble photos bread report b{n}"), "kiln")));
    pairs.insert(0, ("a skill that is gone".to_owned(), "gone"));
    write_cases(&sandbox, &pairs);
    let report = sandbox.run(&["learn", "--cases", "cases.jsonl", "--json"]).ok().warns(&["gone"]).json();
    assert_eq!(report["verdict"], "adopted");
    assert!(report["never_used"]["after"]["samples"].as_u64() > Some(0));
    for (query, id) in
        [("resize photos", "image-resize"), ("bake bread", "sourdough"), ("the tide report", "tide-report")]
    {
        assert_eq!(first(&sandbox, query).as_deref(), Some(id));
    }
}

#[test]
fn a_much_used_entry_takes_neither_the_place_nor_the_full_listing_of_a_never_used_one() {
    let sandbox = Sandbox::new().with_skills();
    let mut pairs: Vec<_> = (0..30).map(|n| (format!("zorble photos glossy matte proofs b{n}"), "kiln")).collect();
    pairs.insert(0, ("zorble before the wedding".to_owned(), "kiln"));
    write_cases(&sandbox, &pairs);
    assert_eq!(sandbox.json(&["learn", "--cases", "cases.jsonl"])["verdict"], "adopted");
    assert_eq!(ids(&sandbox.route("zorble glossy matte photos")), ["kiln", "image-resize"]);
    assert_eq!(sandbox.route("zorble thumbnails, banners and avatars")["outcome"], "miss");
}

#[test]
fn a_history_longer_than_what_is_kept_is_learned_once() {
    let sandbox = Sandbox::new().with_skills();
    write_cases(&sandbox, &(0..260).map(|n| (format!("zorble b{n}"), "kiln")).collect::<Vec<_>>());
    assert_eq!(sandbox.json(&["learn", "--cases", "cases.jsonl"])["verdict"], "adopted");
    assert_eq!(sandbox.json(&["learn", "--cases", "cases.jsonl"])["new_pairs"], 0);
}

#[test]
fn damaged_pairs_cost_no_route_and_reset_repairs_them() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.write(LEARNED, "{\"version\": 1, \"requ");
    assert_eq!(first(&sandbox, "weave cloth").as_deref(), Some("loom"));
    sandbox.run(&["learn"]).fails(2, &["learned-skill.json", "learn --reset"]);
    sandbox.run(&["learn", "--reset"]).ok();
    sandbox.run(&["learn"]).ok();
}

#[test]
fn learning_killed_at_any_moment_has_adopted_all_or_nothing() {
    let sandbox = Sandbox::new().with_skills();
    write_cases(&sandbox, &habits());
    let learn = ["learn", "--cases", "cases.jsonl"];
    sandbox.run(&learn).ok();
    let whole = sandbox.read(LEARNED);
    let restore = || drop(sandbox.run(&["learn", "--reset"]).ok());
    kill_at_every_stage(&sandbox, &learn, restore, || {
        let learned = fs::read_to_string(sandbox.path(LEARNED)).ok();
        assert_eq!(first(&sandbox, "zorble").is_some(), learned.is_some());
        assert!(learned.is_none_or(|learned| learned == whole));
    });
}

#[test]
fn a_hosts_history_is_replayed_without_a_trace_and_then_learned() {
    let sandbox = Sandbox::bare();
    for (name, description) in [("kiln", "Fire pottery"), ("loom", "Weave cloth"), ("beehive", "Harvest honey")] {
        let skill = format!("---\nname: {name}\ndescription: {description}\n---\n");
        sandbox.write(format!("home/.claude/skills/{name}/SKILL.md"), skill);
    }
    for (n, (query, id)) in habits().into_iter().enumerate() {
        let time = format!("2026-01-05T10:{n:02}:00Z");
        let call = json!([{"type": "tool_use", "id": "a", "name": "Skill", "input": {"skill": id}}]);
        let rows = [
            json!({"type": "user", "timestamp": time, "message": {"role": "user", "content": query}}),
            json!({"type": "assistant", "timestamp": time, "message": {"role": "assistant", "content": call}}),
        ];
        sandbox.write(format!("home/.claude/projects/-work/{n}.jsonl"), rows.map(|row| format!("{row}\n")).concat());
    }
    let said = sandbox.run(&["learn", "--host", "claude-code", "--dry-run"]).ok().stdout;
    assert!(said.contains("Replayed 15 prompts") && said.contains("net saving") && said.contains("would be adopted"));
    assert!(!sandbox.path("index").exists());
    assert_eq!(sandbox.run(&["learn", "--host", "claude-code", "--export"]).ok().json_lines().len(), 15);

    let report = sandbox.json(&["learn", "--host", "claude-code"]);
    assert!(report["verdict"] == "adopted" && report["replay"]["conversations"] == 15, "{report}");
    let found = sandbox.json(&["route", "quaffle", "--from", "home/.claude/skills"]);
    assert_eq!(ids(&found), ["loom"]);
    sandbox.run(&["learn", "--host", "claude-code", "--reset"]).ok();
    assert!(!sandbox.path(LEARNED).exists());
    sandbox.run(&["learn", "--host", "codex"]).fails(2, &[".codex"]);
}
