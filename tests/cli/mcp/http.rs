//! Servers behind streamable HTTP, on loopback.

use serde_json::{Value, json};

use super::client::{Client, Farm, MOCK, Site, TOKEN, says};
use super::gateway::{assert_a_burst_of_progress_or_logs_fails_no_call, assert_progress_and_cancellation_pass_through};
use crate::sandbox::eventually;

impl Site {
    fn start(farm: &Farm, name: &str, flags: &[&str]) -> Site {
        let log = farm.path(format!("{name}.log"));
        Site::run(&[&[MOCK, "--token", TOKEN, "--log", log.to_str().unwrap()], flags].concat())
    }

    fn entry(&self, path: &str) -> Value {
        json!({"httpUrl": self.url(path), "headers": {"Authorization": "Bearer ${BARN_TOKEN}"}})
    }
}

/// A server's own error is passed on as one.
fn error_of(client: &mut Client, id: &str, arguments: Value) -> String {
    client.answer("call", json!({"id": id, "arguments": arguments}))["error"].to_string()
}

#[test]
fn tools_are_found_called_and_refreshed_in_both_lifecycles() {
    for flags in [&["--page-size", "3"][..], &["--plain-json"], &["--stateless"]] {
        let farm = Farm::new();
        let site = Site::start(&farm, "barn", flags);
        let mut client = farm.serve(json!({"barn": site.entry("/mcp")}));
        says(&client.search("count sheep"), &["barn/count_sheep"], &["failed"]);
        says(&client.call("barn/count_sheep", json!({"field": "north"})), &["north"], &[]);
        assert_eq!(farm.events("barn", "header north").len(), usize::from(flags == ["--stateless"]));
        says(&client.ok("load", json!({"id": "barn/open_gate"})), &["taskSupport"], &[]);
        eventually("the new tool is found", || {
            client.call("barn/grow", json!({}));
            client.search("dinner bell").contains("barn/ring_bell")
        });
        says(&farm.stored(), &[], &[TOKEN]);
    }
}

#[test]
fn progress_and_cancellation_pass_through() {
    let farm = Farm::new();
    let site = Site::start(&farm, "barn", &[]);
    assert_progress_and_cancellation_pass_through(&farm, &mut farm.serve(json!({"barn": site.entry("/mcp")})));
}

#[test]
fn a_burst_of_progress_or_logs_fails_no_call() {
    let farm = Farm::new();
    let site = Site::start(&farm, "barn", &[]);
    assert_a_burst_of_progress_or_logs_fails_no_call(&mut farm.serve(json!({"barn": site.entry("/mcp")})));
}

#[test]
fn each_refusal_is_named_without_its_secrets() {
    let farm = Farm::new();
    let elsewhere = Site::start(&farm, "elsewhere", &[]);
    let site = Site::start(&farm, "barn", &["--moved-to", &elsewhere.url("/mcp")]);
    let mut client = farm.serve(json!({
        "barn": site.entry("/mcp"),
        "anonymous": {"url": site.url("/mcp")},
        "expired": site.entry("/status/401"),
        "forbidden": site.entry("/status/403?key=key-in-the-address"),
        "broken": site.entry("/status/503"),
        "moved": site.entry("/moved"),
    }));
    for (server, status) in
        [("anonymous", "401"), ("expired", "401"), ("forbidden", "403"), ("broken", "503"), ("moved", "307")]
    {
        let message = client.call_fails(&format!("{server}/open_gate"), json!({}));
        says(&message, &[&format!("`{server}`"), &format!("HTTP {status}")], &[TOKEN, "key-in-the-address"]);
    }
    client.call("barn/open_gate", json!({}));
    assert!(farm.events("elsewhere", "call").is_empty());
}

#[test]
fn a_call_runs_once_when_the_session_ends_or_the_server_dies() {
    let farm = Farm::new();
    let site = Site::start(&farm, "barn", &[]);
    let mut client = farm.serve(json!({"barn": site.entry("/mcp")}));
    client.call("barn/open_gate", json!({"forget_session": true}));
    client.call("barn/open_gate", json!({}));
    says(&client.call_fails("barn/flood", json!({})), &["`barn`", "flooded"], &[]);
    says(&client.call_fails("barn/crash", json!({})), &["`barn`", "not repeated"], &[]);
    assert_eq!(farm.events("barn", "call"), ["call open_gate", "call open_gate", "call flood", "call crash"]);
}

#[test]
fn a_lost_session_is_renewed_under_other_statuses_too_and_its_call_is_not_repeated() {
    for (status, words, unchecked) in [
        ("400", "Invalid or expired session ID", &["ping"][..]),
        ("500", "Transport not found", &[]),
        ("400", "Not initialized", &[]),
        ("400", "Start over", &["ping", "tools/list"]),
        ("200", "Who are you?", &["ping"]),
        ("403", "Gone stale", &["ping"]),
    ] {
        let farm = Farm::new();
        let site = Site::start(
            &farm,
            "barn",
            &[&["--lost-status", status, "--lost-words", words, "--unchecked"], unchecked].concat(),
        );
        let mut client = farm.serve(json!({"barn": site.entry("/mcp")}));
        let own_error = json!({"error": {"code": 1, "message": "No such browser session"}});
        says(&error_of(&mut client, "barn/respond", own_error), &["browser session"], &["new session"]);
        client.call("barn/open_gate", json!({"forget_session": true}));
        says(&client.call_fails("barn/open_gate", json!({})), &[words, "new session"], &[]);
        client.call("barn/open_gate", json!({}));
        assert_eq!(farm.events("barn", "call"), ["call respond", "call open_gate", "call open_gate"]);
        assert_eq!(farm.events("barn", "session").len(), 2);
    }
}

#[test]
fn an_answer_counts_though_its_connection_stays_open() {
    let farm = Farm::new();
    let site = Site::start(&farm, "barn", &[]);
    let mut client = farm.serve(json!({"barn": site.entry("/mcp")}));
    let open =
        |status: u16, kind: &str, body: &str| json!({"leave_open": {"status": status, "type": kind, "body": body}});
    let result = r#"{"jsonrpc": "2.0", "id": ID, "result": {"content": [{"type": "text", "text": "ajar"}]}}"#;
    says(&client.call("barn/open_gate", open(200, "application/json", result)), &["ajar"], &[]);
    for (status, body) in [
        (200, "event: error\ndata: rusted shut\n\n"),
        (200, "event: error\ndata: {\"detail\": \"rusted shut\"}\n\n"),
        (500, "data: {\"jsonrpc\": \"2.0\", \"id\": ID, \"error\": {\"code\": 1, \"message\": \"rusted shut\"}}\n\n"),
    ] {
        says(&error_of(&mut client, "barn/open_gate", open(status, "text/event-stream", body)), &["rusted shut"], &[]);
    }
}
