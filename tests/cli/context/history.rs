//! `history` and `eval --history`: what each strategy sends.

use serde_json::{Value, json};

use super::number;
use crate::sandbox::{Sandbox, fixture};

pub(super) const DECISION: &str = "We drop label printing because the vendor's driver crashes.";

/// A system message, a decision in the first turn, and small talk.
pub(super) fn chat(turns: usize) -> Vec<Value> {
    let mut messages = vec![json!({"role": "system", "content": "Be brief."})];
    for turn in 0..turns {
        let filler = format!("The weather over the bay is {}mild this morning.", "very ".repeat(turn % 5));
        messages.push(json!({"role": "user", "content": if turn == 0 { DECISION } else { &filler }}));
        messages
            .push(json!({"role": "assistant", "content": "That sounds pleasant, and the afternoon looks calm too."}));
    }
    messages
}

pub(super) fn select(sandbox: &Sandbox, messages: impl Into<Value>, options: &[&str]) -> Value {
    sandbox.write("chat.json", messages.into().to_string());
    sandbox.json(&[&["history", "chat.json"], options].concat())
}

#[test]
fn routed_keeps_the_old_decision_that_a_window_loses() {
    let (sandbox, messages) = (Sandbox::new(), chat(30));
    let question = "Why is there no label printing?";
    for (strategy, has_decision) in [("full", true), ("window", false), ("routed", true)] {
        let result =
            select(&sandbox, messages.clone(), &["--strategy", strategy, "--budget", "200", "--question", question]);
        let (asked, sent) = result["send"].as_array().unwrap().split_last().unwrap();
        assert_eq!(*asked, json!({"role": "user", "content": question}));
        let kept: Vec<usize> = result["kept"].as_array().unwrap().iter().map(|at| number(at) as usize).collect();
        assert!(kept.is_sorted() && kept.iter().map(|&at| &messages[at]).eq(sent));
        assert_eq!((kept[0], kept.contains(&1), kept.last()), (0, has_decision, Some(&60)), "{strategy}");
        assert_eq!(number(&result["tokens"]) <= 200, strategy != "full");
    }
}

/// Each turn calls two tools at once.
fn work(is_anthropic: bool) -> Vec<Value> {
    let turn = |turn: usize| {
        let ids = [format!("a{turn}"), format!("b{turn}")];
        let output = format!("crate{turn} {}", "weighs a lot ".repeat(1 + turn * 7 % 11));
        let mut messages = vec![json!({"role": "user", "content": "Weigh the next crates."})];
        if is_anthropic {
            let calls = ids.clone().map(|id| json!({"type": "tool_use", "id": id, "name": "weigh", "input": {}}));
            let results = ids.map(|id| json!({"type": "tool_result", "tool_use_id": id, "content": output}));
            messages
                .extend([json!({"role": "assistant", "content": calls}), json!({"role": "user", "content": results})]);
        } else {
            let calls = ids.clone().map(|id| json!({"id": id, "function": {"name": "weigh", "arguments": "{}"}}));
            messages.push(json!({"role": "assistant", "content": null, "tool_calls": calls}));
            messages.extend(ids.map(|id| json!({"role": "tool", "tool_call_id": id, "content": output})));
        }
        messages.into_iter().chain([json!({"role": "assistant", "content": "Done."})])
    };
    (0..10).flat_map(turn).collect()
}

#[test]
fn a_tool_call_is_never_parted_from_its_result() {
    let sandbox = Sandbox::new();
    for is_anthropic in [false, true] {
        for (strategy, budget) in [("window", "150"), ("window", "260"), ("summary", "400"), ("routed", "300")] {
            let options = ["--strategy", strategy, "--budget", budget, "--question", "What did crate2 weigh?"];
            let result = select(&sandbox, work(is_anthropic), &options);
            let sent = result["send"].to_string();
            let mentions: Vec<usize> = (0..10).map(|turn| sent.matches(&format!("{turn}\"")).count()).collect();
            assert!(mentions.iter().all(|count| [0, 4].contains(count)) && mentions[9] == 4, "{result:#}");
            assert_eq!(mentions[2] == 4, strategy == "routed");
            assert_eq!(result["send"][0]["content"], "Weigh the next crates.");
        }
    }
}

#[test]
fn the_turn_in_progress_is_sent_even_over_the_budget() {
    let (sandbox, mut messages) = (Sandbox::new(), work(false));
    messages.pop();
    let request = json!({"model": "m", "messages": messages, "temperature": 0.5});
    let output = sandbox.pipe(&["history", "-", "--budget", "5"], request.to_string()).ok().warns(&["over the budget"]);
    assert_eq!(output.json(), json!({"model": "m", "messages": messages[messages.len() - 4..], "temperature": 0.5}));
}

#[test]
fn what_is_not_a_conversation_is_named() {
    let sandbox = Sandbox::new();
    let run = |input: &str| sandbox.pipe(&["history", "-", "--budget", "100"], input);
    run("").fails(2, &["empty"]);
    run(r#"[{"role":"user","content":"a"},{"content":"b"}]"#).fails(2, &["message 2", "`role`"]);
    sandbox.pipe(&["history", "-"], "[]").fails(2, &["--budget"]);
}

#[test]
fn on_the_thirty_turn_fixture_early_decisions_and_their_reasons_survive() {
    let sandbox = Sandbox::new();
    let (cases, conversations) = (fixture("history/cases.jsonl"), fixture("history/conversations.jsonl"));
    let report = sandbox.json(&["eval", &cases, "--history", &conversations, "--budget", "40%"]);
    let figure = |strategy: &str, name: &str| {
        let scores = report["strategies"].as_array().unwrap();
        scores.iter().find(|score| score["strategy"] == strategy).unwrap()[name]["value"].as_f64().unwrap()
    };
    for name in ["evidence_recall", "what_recall", "why_recall"] {
        assert_eq!((figure("full", name), figure("window", name)), (1.0, 0.0), "{name}");
        assert!(figure("routed", name) >= 0.8, "{report:#}");
    }
    assert!(figure("summary", "what_recall") >= 0.8 && figure("summary", "why_recall") >= 0.8, "{report:#}");
    assert!(["window", "summary", "routed"].iter().all(|strategy| figure(strategy, "load") <= 0.4));
    sandbox
        .run(&["eval", &cases, "--history", &conversations, "--budget", "40", "--min-recall", "90"])
        .fails(1, &["recall"]);
}
