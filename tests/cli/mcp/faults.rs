//! Whatever a server does, each call gets one answer and runs at most once, and sound JSON passes through as it is.
//!
//! The gateway's time limit is longer than the client's patience here, so a call that is left waiting fails its test.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::client::{Client, Farm, Site, says};
use crate::sandbox::PYTHON;

const FAULTY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/mcp/faulty_server.py");
const ODD_JSON: [&str; 5] = [
    "123456789012345678901234",
    "0.1000000000000000000000000001",
    "[1e400,-0,1.0,1E+2]",
    r#"{"z":1, "a":{"z":null},"z":2}"#,
    r#""\u00e9\ud83d\ude00\\ud83d\/ 한""#,
];
/// After these the result still arrives.
const QUIRKS: [&str; 9] = ["none", "joined", "late", "quoted id", "batch", "twice", "noise", "resumed", "spread"];
/// Faults, and what the client is told of each.
const FAULTS: [(&str, &str); 6] = [
    ("error", "the tide is out"),
    ("bare error", "the tide is out"),
    ("nothing", "neither a result nor an error"),
    ("wrong shape", "not a tool's result"),
    ("nan", "not valid JSON"),
    ("cut", "not valid JSON"),
];
/// On a pipe these do not say which call they answer.
const STRAYS: [(&str, &str); 5] = [
    ("null id", "the tide is out"),
    ("no id", "the tide is out"),
    ("wrong id", "the tide is out"),
    ("another's result", "without the request's id"),
    ("cut before the id", "not valid JSON"),
];
const HTTP_FAULTS: [(&str, &str); 3] =
    [("web page", "a web page"), ("ended stream", "ended without the answer"), ("closed pipe", "broke the connection")];

struct Dock {
    client: Client,
    farm: Farm,
    site: Option<Site>,
    calls: u64,
}

impl Dock {
    fn new(http: bool) -> Dock {
        let farm = Farm::new();
        let log = farm.path("dock.log");
        let args = ["-S", FAULTY, log.to_str().unwrap()];
        let site = http.then(|| Site::run(&args));
        let entry =
            site.as_ref().map_or(json!({"command": *PYTHON, "args": args}), |site| json!({"url": site.url("/")}));
        Dock { client: farm.serve_with(json!({"dock": entry}), &["--pin", "act"]), farm, site, calls: 0 }
    }

    /// Sends a call with further `fields` among its arguments, and returns its id and the arguments.
    fn send(&mut self, fault: &str, fields: &str) -> (u64, String) {
        self.calls += 1;
        let n = 1000 + self.calls;
        let arguments = format!(r#"{{"n":{n},"fault":"{fault}"{}{fields}}}"#, if fields.is_empty() { "" } else { "," });
        let params = match n % 3 {
            0 => format!(r#""name":"dock__act","arguments":{arguments}"#),
            1 => format!(r#""name":"call","arguments":{{"id":"dock/act","arguments":{arguments}}}"#),
            _ => format!(r#""name":"call","arguments":{}"#, json!({"id": "dock/act", "arguments": arguments})),
        };
        let meta = r#""_meta":{"trace":1e400}"#;
        self.client
            .write_line(&format!(r#"{{"jsonrpc":"2.0","id":{n},"method":"tools/call","params":{{{params},{meta}}}}}"#));
        (n, arguments)
    }

    fn receive(&mut self) -> (u64, String) {
        let line = self.client.read_line();
        let id = line.strip_prefix(r#"{"jsonrpc":"2.0","id":"#).and_then(|rest| rest.split(',').next()?.parse().ok());
        (id.unwrap_or_else(|| panic!("not an answer: {line}")), line)
    }

    #[track_caller]
    fn act(&mut self, fault: &str, fields: &str) -> String {
        let ((n, _), (id, answer)) = (self.send(fault, fields), self.receive());
        assert_eq!(id, n, "{answer}");
        answer
    }

    #[track_caller]
    fn works(&mut self) {
        says(&self.act("none", ""), &["structuredContent"], &[]);
    }

    /// The calls that ran, none of them twice.
    fn runs(&self) -> usize {
        let runs = self.farm.events("dock", "run");
        assert_eq!(BTreeSet::from_iter(&runs).len(), runs.len());
        runs.len()
    }
}

#[test]
fn each_fault_is_answered_with_its_cause() {
    for (http, own) in [(false, &[("restart", "status 3"), ("closed pipe", "closed its")][..]), (true, &HTTP_FAULTS)] {
        let mut dock = Dock::new(http);
        for (fault, cause) in [&FAULTS[..], &STRAYS, own, &[("oversized", "32 MB")]].concat() {
            // Over HTTP, one comes in a body and the other in a stream.
            for _ in 0..=u8::from(http) {
                says(&dock.act(fault, ""), &["`dock`", cause], &["structuredContent"]);
            }
            dock.works();
        }
        assert_eq!(dock.runs() as u64, dock.calls);
    }
}

#[test]
fn any_http_status_is_answered_and_the_call_not_repeated() {
    let mut dock = Dock::new(true);
    let error = |id| format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{{"code":-32000,"message":"no such berth"}}}}"#);
    for status in [200, 202, 204, 301, 400, 403, 405, 409, 429, 500, 502, 503] {
        for body in ["", "<html>", "{}"] {
            let answer = dock.act("status", &format!(r#""status":{status},"body":"{body}""#));
            says(&answer, &[&format!("HTTP {status}"), r#""isError":true"#], &[]);
        }
    }
    for (status, id) in [(403, "null"), (404, "ID"), (500, "0")] {
        let answer = dock.act("status", &format!(r#""status":{status},"body":{}"#, json!(error(id))));
        says(&answer, &[r#""error":{"code":-32000"#, "no such berth"], &[]);
    }
    says(&dock.act("ended stream", r#""body":"id: 1\ndata:\n\n""#), &["ended without the answer"], &[]);
    assert_eq!(dock.runs() as u64, dock.calls);
    dock.site = None;
    says(&dock.act("none", ""), &["cannot reach it"], &[]);
}

#[test]
fn a_restarted_server_gets_a_new_session_and_only_a_404_repeats_the_call() {
    let mut dock = Dock::new(true);
    dock.act("restart", "");
    dock.works();
    assert_eq!(dock.runs(), 2);
    let no_session = r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"No valid session ID"}}"#;
    for body in [no_session, "Who are you?"] {
        dock.act("restart", &format!(r#""status":400,"body":{}"#, json!(body)));
        says(&dock.act("none", ""), &["HTTP 400", "new session"], &[]);
        dock.works();
    }
    assert_eq!(dock.runs(), 6);
}

#[test]
fn a_malformed_answer_fails_the_calls_in_flight_and_no_later_one() {
    let mut dock = Dock::new(false);
    dock.works();
    dock.send("stall", "");
    dock.send("null id", "");
    for _ in 0..2 {
        says(&dock.receive().1, &["the tide is out", "may have taken effect"], &[]);
    }
    dock.works();
}

#[test]
fn a_result_keeps_its_every_byte_and_half_a_character_is_replaced() {
    for http in [false, true] {
        let mut dock = Dock::new(http);
        let mut returning = |result: &str| dock.act("none", &format!(r#""result":{}"#, json!(result)));
        let deep = "[".repeat(300) + &"]".repeat(300);
        for odd in ODD_JSON.into_iter().chain([deep.as_str()]) {
            let result = format!(r#"{{"z":{odd},"_meta":{{"a":{odd}}},"content":[{{"of":{odd},"type":"scent"}}]}}"#);
            says(&returning(&result), &[&format!(r#""result":{result}}}"#)], &[]);
            let failed = format!(r#"{{"content":[],"isError":true,"structuredContent":{{"a":{odd}}}}}"#);
            says(&returning(&failed), &[&failed], &[]);
        }
        says(&returning(r#"{"content":[{"type":"text","text":"cut \ud83d"}]}"#), &[r#""cut \ufffd""#], &[]);
        says(&returning(r#"{"content":"calm","isError":0}"#), &[r#"{"content":[{"type":"text","text":"calm"}]}"#], &[]);
        says(&returning(r#"{"structuredContent":[1]}"#), &[r#"{"content":[{"type":"text","text":"[1]"}]}"#], &[]);
        for _ in 0..3 {
            says(&dock.act("none", r#""text":"\ude00 cut \ud83d""#), &[r#""\ufffd cut \ufffd""#], &[]);
        }
    }
}

/// Makes 2,000 calls, up to eight at once.
fn weather(http: bool, mut seed: u64) {
    let mut roll = |sides: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % sides
    };
    let mut dock = Dock::new(http);
    let faults = [&FAULTS[..], if http { &HTTP_FAULTS } else { &[] }].concat();
    let (mut results, mut may_be_answered) = (0, BTreeSet::new());
    // A restart costs the other calls their results, and on a pipe so does an answer that names no call.
    let disturbs = |fault: &str| fault == "restart" || !http && STRAYS.iter().any(|stray| stray.0 == fault);
    while dock.calls < 2000 {
        let (mut waiting, mut is_calm) = (BTreeMap::new(), true);
        for _ in 0..=roll(8) {
            let (fault, cause) = match roll(100) {
                0 => ("restart", ""),
                1 => ("stall", ""),
                2 => STRAYS[roll(STRAYS.len())],
                3..10 => faults[roll(faults.len())],
                _ => (QUIRKS[roll(QUIRKS.len())], ""),
            };
            // A second one could come after its call has failed, and hit the next round.
            let (fault, cause) = if disturbs(fault) && !is_calm { ("none", "") } else { (fault, cause) };
            is_calm &= !disturbs(fault);
            let (n, arguments) = dock.send(fault, &format!(r#""odd":{}"#, ODD_JSON[roll(ODD_JSON.len())]));
            waiting.insert(n, (fault, cause, arguments));
        }
        while !waiting.is_empty() {
            if waiting.values().all(|call| call.0 == "stall") {
                for (n, _) in waiting.extract_if(.., |_, call| call.0 == "stall") {
                    dock.client.notify("notifications/cancelled", json!({"requestId": n}));
                    // It may have failed already.
                    may_be_answered.extend((!is_calm).then_some(n));
                }
                if waiting.is_empty() {
                    break;
                }
            }
            let (n, answer) = dock.receive();
            if may_be_answered.remove(&n) {
                continue;
            }
            let (fault, cause, arguments) = waiting.remove(&n).unwrap_or_else(|| panic!("not awaited: {answer}"));
            if answer.contains("structuredContent") || is_calm && QUIRKS.contains(&fault) {
                says(&answer, &[&format!(r#""arguments":{arguments},"_meta":{{"trace":1e400,"#)], &[]);
                results += 1;
            } else {
                says(&answer, &["`dock`", if is_calm { cause } else { "" }], &[]);
            }
        }
    }
    assert!(results > 1600 && dock.runs() >= results, "{results}");
}

#[test]
fn thousands_of_calls_over_a_pipe_each_get_one_answer_and_run_at_most_once() {
    weather(false, 1);
}

#[test]
fn thousands_of_calls_over_http_each_get_one_answer_and_run_at_most_once() {
    weather(true, 2);
}
