//! A credential in a prompt or a file is neither stored nor shown, also when an earlier release stored it.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, kill_at_every_stage};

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

/// Every file of the index folder, at any depth.
fn on_disk(sandbox: &Sandbox, folder: &str) -> String {
    let read = |file: PathBuf| match fs::read(&file) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).to_lowercase(),
        Err(_) => on_disk(sandbox, file.to_str().unwrap()),
    };
    sandbox.files(folder).into_iter().map(read).collect()
}

#[test]
fn only_ordinary_words_and_the_registrys_own_are_stored() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.skill("sign-in-v2", "Set up oauth2");
    let requests = [
        ("the password for staging is Blue7Horse!", "the password for staging is [secret]!"),
        ("mysql -pBlue7Horse", "mysql -[secret]"),
        ("docker login -p Blue7Horse", "docker login -p [secret]"),
        ("pay with 4111 1111 1111 1111 or 5500-0000-0000-0004", "pay with [secret] or [secret]"),
        ("스테이징은 Blue7Horse로 들어가줘", "스테이징은 [secret]로 들어가줘"),
        ("ログインはBlue7Horseでお願い", "ログインは[secret]でお願い"),
        ("用p@ssword登录，卡号４１１１１１１１", "用[secret]登录，卡号[secret]"),
        ("password: swordfish", "password: [secret]"),
        ("add OAuth2 with /sign-in-v2", "add OAuth2 with /sign-in-v2"),
    ];
    sandbox.run(&["build"]).ok();
    for (at, (request, stored)) in requests.into_iter().enumerate() {
        sandbox.json(&["route", request, "--conversation", "a"]);
        sandbox.json(&["load", "kiln", "--conversation", "a"]);
        assert_eq!(sandbox.ledger()[2 * at]["query"], stored);
    }
    assert!(!on_disk(&sandbox, "index").contains("blue7horse"));
}

const OLD_REQUESTS: usize = 300;

/// An index folder as a release left it that stored requests as they came.
fn write_old_folder(sandbox: &Sandbox) {
    let request = "weave a rug for Blue7Horse";
    let cost = json!({"served_bytes": 40, "full_bytes": 400, "served_tokens": 10, "full_tokens": 100});
    let line = json!({"version": 1, "type": "route", "request": "a", "time_ms": 1, "kind": "skill", "query": request,
        "outcome": "hit", "reason": null, "candidates": ["loom"], "cost": cost, "micros": 1});
    let lines = format!("{line}\n").repeat(OLD_REQUESTS / 2);
    sandbox.write("index/ledger.1.jsonl", format!("{lines}{{\"query\":\"{request}\n"));
    sandbox.write("index/ledger.jsonl", lines);
    sandbox.write("index/learned-skill.json", json!({"version": 1, "requests": {"kiln": [request]}}).to_string());
    sandbox.write("index/learned-skill-hints.txt", "# version 1\nblue7horse 90\nrug 90\n");
    sandbox.write(format!("index/summaries/{:064}.json", 1), json!({"version": 1, "summary": request}).to_string());
    let state = json!({"version": 1, "skills": {"previous": request}});
    sandbox.write(format!("index/conversations/{:032}-hook.json", 1), state.to_string());
    let _ = fs::remove_file(sandbox.path("index/layout-2"));
}

fn assert_upgraded(sandbox: &Sandbox, requests: usize) {
    let stats = sandbox.json(&["stats"]);
    assert_eq!([&stats["requests"], &stats["skipped_lines"]], [requests, 1]);
    assert!(!on_disk(sandbox, "index").contains("blue7horse"));
    assert_eq!(sandbox.ledger()[0]["query"], "weave a rug for [secret]");
    assert!(sandbox.read("index/learned-skill.json").contains("weave a rug for [secret]"));
    assert_eq!(sandbox.read("index/learned-skill-hints.txt"), "# version 1\nrug 90\n");
}

#[test]
fn routes_at_once_take_an_older_folders_secrets_off_the_disk_and_lose_no_line() {
    let sandbox = Sandbox::new().with_skills();
    write_old_folder(&sandbox);
    std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| sandbox.route("fire pottery")))));
    assert!(!on_disk(&sandbox, "index").contains("blue7horse"));
    assert_upgraded(&sandbox, OLD_REQUESTS + 8);
}

#[test]
fn an_upgrade_that_is_killed_is_finished_by_the_next_command() {
    let sandbox = Sandbox::new().with_skills();
    kill_at_every_stage(
        &sandbox,
        &["stats"],
        || write_old_folder(&sandbox),
        || assert_upgraded(&sandbox, OLD_REQUESTS),
    );
}

#[test]
fn an_older_memory_line_is_given_to_the_hook_whose_line_follows_it() {
    let sandbox = Sandbox::new().with_skills();
    write_old_folder(&sandbox);
    let line = sandbox.ledger().remove(0);
    let with = |fields: Value| {
        let mut line = line.clone();
        line.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        format!("{line}\n")
    };
    let memory =
        |chat| with(json!({"kind": "memory", "outcome": "fallback", "reason": "shadow", "conversation": chat}));
    let hook = with(json!({"conversation": "a", "host": {"name": "hermes"}}));
    sandbox.write("index/ledger.jsonl", [memory("a"), memory("b"), hook].concat());
    sandbox.json(&["stats"]);
    let hosts = Value::from_iter(sandbox.ledger().iter().map(|line| line["host"]["name"].clone()));
    assert_eq!(hosts, json!(["hermes", null, "hermes"]));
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
    let said = sandbox
        .run(&["eval", "cases.jsonl", "--save", "baseline.json", "--html", "eval.html", "--markdown", "eval.md"])
        .ok()
        .stdout;
    assert!(!said.contains(TAIL), "{said}");
    ["baseline.json", "eval.html", "eval.md"].iter().for_each(|file| assert_masked(&sandbox.read(file)));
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
        let said = if n == 0 {
            with_key("We decided to use order A7734X9 and")
        } else {
            "How is the weather over there? ".repeat(9)
        };
        [json!({"role": "user", "content": said}), json!({"role": "assistant", "content": "Fine."})]
    };
    sandbox.write("chat.json", Value::from_iter((0..30).flat_map(turn)).to_string());
    let result = sandbox.json(&["history", "chat.json", "--strategy", "summary", "--budget", "300"]);
    assert_masked(result["summary"].as_str().unwrap());
    let stored = on_disk(&sandbox, "index/summaries");
    assert!(stored.contains("we decided") && !stored.contains("a7734x9") && !stored.contains(&TAIL.to_lowercase()));
    let again = sandbox.json(&["history", "chat.json", "--strategy", "summary", "--budget", "300"]);
    assert!(again["summary"] == result["summary"] && again["summary"].to_string().contains("A7734X9"));
}
