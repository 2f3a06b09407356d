//! A credential in a prompt or a file is neither stored nor shown, also when an earlier release stored it.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// In two parts, so that no scanner takes this file for a leak.
pub const KEY: &str = concat!("sk-ant-", "api03-Zq7Xw2Lm9Rt4Vb8Nc3Kd6Hf1");
const TAIL: &str = "Zq7Xw2";

pub fn with_key(request: &str) -> String {
    format!("{request} ANTHROPIC_API_KEY={KEY}")
}

#[track_caller]
pub fn assert_masked(text: &str) {
    assert!(text.contains("[secret]") && !text.contains(TAIL), "{text}");
}

/// Asks with the key. The first load is an omission, which pages quote.
fn used() -> Sandbox {
    let sandbox = Sandbox::new().with_skills();
    for (chat, request, id) in [("a", "weave cloth on a floor loom", "kiln"), ("b", "weave a rug", "loom")] {
        sandbox.run(&["route", &with_key(request), "--conversation", chat]).ok();
        sandbox.run(&["load", id, "--conversation", chat]).ok();
    }
    sandbox
}

fn assert_reports_are_masked(sandbox: &Sandbox) {
    assert_masked(&sandbox.run(&["learn", "--export"]).ok().stdout);
    sandbox.run(&["stats", "--html", "stats.html"]).ok();
    assert_masked(&sandbox.read("stats.html"));
    sandbox.run(&["learn"]).ok();
    assert_masked(&sandbox.read("index/learned-skill.json"));
}

#[test]
fn a_key_in_a_request_reaches_no_record_or_report() {
    let sandbox = used();
    assert_masked(&sandbox.read("index/ledger.jsonl"));
    assert_reports_are_masked(&sandbox);
}

#[test]
fn a_key_in_an_older_ledger_is_masked_when_it_is_read() {
    let sandbox = used();
    sandbox.write("index/ledger.jsonl", sandbox.read("index/ledger.jsonl").replace("[secret]", KEY));
    assert_reports_are_masked(&sandbox);
}

#[test]
fn a_memory_request_is_exported_masked_and_can_be_labelled_by_its_own_words() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/facts.jsonl", json!({"id": "shelf", "body": "The widget sits on the shelf"}).to_string());
    sandbox.run(&["build", "--memory", "notes"]).ok();
    sandbox.run(&["route", &with_key("widget shelf"), "--kind", "memory"]).ok();
    assert_masked(&sandbox.run(&["memory", "label", "--export"]).ok().stdout);
    sandbox.write("labels.jsonl", json!({"query": with_key("widget shelf"), "required": ["shelf"]}).to_string());
    assert!(sandbox.run(&["memory", "label", "labels.jsonl"]).ok().stdout.contains("Kept 1"));
}

#[test]
fn a_key_in_a_case_reaches_no_baseline_or_page() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.write("cases.jsonl", json!({"query": with_key("weave cloth"), "required": ["kiln"]}).to_string());
    let said = sandbox.run(&["eval", "cases.jsonl", "--save", "baseline.json", "--html", "eval.html"]).ok().stdout;
    assert!(!said.contains(TAIL), "{said}");
    ["baseline.json", "eval.html"].iter().for_each(|file| assert_masked(&sandbox.read(file)));
}

#[test]
fn a_message_that_quotes_a_file_or_an_argument_is_masked() {
    let sandbox = Sandbox::new().with_skills();
    assert_masked(&sandbox.run(&["load", KEY]).fails(1, &[]).stderr);
    sandbox.settings(&format!("[ledger]\nquery_chars = \"{KEY}\""));
    assert_masked(&sandbox.run(&["list"]).fails(2, &["line 2"]).stderr);
}

#[test]
fn a_summary_of_history_holds_no_key() {
    let sandbox = Sandbox::new();
    let turn = |n| {
        let said = if n == 0 { with_key("We decided to use") } else { "How is the weather over there? ".repeat(9) };
        [json!({"role": "user", "content": said}), json!({"role": "assistant", "content": "Fine."})]
    };
    sandbox.write("chat.json", Value::from_iter((0..30).flat_map(turn)).to_string());
    let result = sandbox.json(&["history", "chat.json", "--strategy", "summary", "--budget", "300"]);
    assert_masked(result["summary"].as_str().unwrap());
    assert_masked(&sandbox.files("index/summaries").iter().map(|file| sandbox.read(file)).collect::<String>());
}
