//! Memories: their sources, the shadow, the gate, and what is served once live.

mod current;
mod gate;
mod labels;
mod live;
mod observed;
mod shadow;
mod sources;

use serde_json::{Value, json};

use crate::sandbox::{Output, Sandbox};

/// Each is asked about once, which is just enough real use for the default gate.
const THINGS: usize = 30;

/// It makes the store too large to be sent whole.
const PADDING: &str =
    "in the long shed behind the workshop, under a green tarpaulin that keeps off the dust, the damp and the swallows";

/// Memories that differ in their numbers alone, beside `notes/MEMORY.md`, which a test may fill.
fn with_memories() -> Sandbox {
    let sandbox = Sandbox::new();
    let memory = |n| json!({"id": format!("fact-{n}"), "body": format!("widget{n} sits on shelf{n} {PADDING}"), "date": "2026-01-05"});
    sandbox.write("notes/facts.jsonl", (0..THINGS).map(|n| format!("{}\n", memory(n))).collect::<String>());
    sandbox.run(&["build", "--memory", "notes"]).ok();
    sandbox
}

fn recall(sandbox: &Sandbox, query: &str) -> Value {
    sandbox.json(&["route", query, "--kind", "memory"])
}

fn status(sandbox: &Sandbox) -> Value {
    sandbox.json(&["memory", "status"])
}

fn label(sandbox: &Sandbox, rows: &[Value]) -> Output {
    sandbox.write("labels.jsonl", rows.iter().map(|row| format!("{row}\n")).collect::<String>());
    sandbox.run(&["memory", "label", "labels.jsonl"])
}

/// Asks about each thing, and returns the labels that are true of those requests.
fn use_for_a_while(sandbox: &Sandbox) -> Vec<Value> {
    let ask = |n| {
        let query = format!("widget{n} shelf{n}");
        recall(sandbox, &query);
        json!({"query": query, "required": [format!("fact-{n}")], "stale": [], "overridden": []})
    };
    (0..THINGS).map(ask).collect()
}

/// The answer to a hint, and what the selector chose for it, live or not.
fn hint(sandbox: &Sandbox, query: &str, flags: &[&str]) -> (Value, Vec<String>) {
    let answer = sandbox.json(&[&["route", query, "--kind", "memory", "--hint"], flags].concat());
    (answer, serde_json::from_value(sandbox.ledger().pop().unwrap()["shadow"]["candidates"].take()).unwrap())
}

fn startup(sandbox: &Sandbox, flags: &[&str]) -> String {
    sandbox.run(&[&["route", "--startup", "--kind", "memory"], flags].concat()).ok().stdout
}

fn text(answer: &Value) -> &str {
    answer["text"].as_str().unwrap()
}

fn promoted() -> Sandbox {
    let sandbox = with_memories();
    label(&sandbox, &use_for_a_while(&sandbox)).ok();
    sandbox.run(&["memory", "promote"]).ok();
    sandbox
}

/// Says that the first two things were out of date, and came without what corrects them.
fn bad_labels() -> [Value; 2] {
    [0, 1].map(
        |n| json!({"query": format!("widget{n} shelf{n}"), "required": ["fact-9"], "stale": [format!("fact-{n}")]}),
    )
}
