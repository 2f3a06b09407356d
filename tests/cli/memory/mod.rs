//! Memories: their sources, the shadow, the gate, and what is served once live.

mod gate;
mod labels;
mod live;
mod shadow;
mod sources;

use serde_json::{Value, json};

use crate::sandbox::{Output, Sandbox};

/// Each is asked about once, which is just enough real use for the default gate.
const THINGS: usize = 30;

/// Memories that share no word with each other, beside `notes/MEMORY.md`, which a test may fill.
fn with_memories() -> Sandbox {
    let sandbox = Sandbox::new();
    let memory =
        |n| json!({"id": format!("fact-{n}"), "body": format!("widget{n} sits on shelf{n}"), "date": "2026-01-05"});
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

fn promoted() -> Sandbox {
    let sandbox = with_memories();
    label(&sandbox, &use_for_a_while(&sandbox)).ok();
    sandbox.run(&["memory", "promote"]).ok();
    sandbox
}

/// Says that the choice for the first thing was out of date.
fn bad_label() -> Value {
    json!({"query": "widget0 shelf0", "required": [], "stale": ["fact-0"], "overridden": []})
}
