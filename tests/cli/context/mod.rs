//! `audit`, `capsule`, `history`, the change gate and the pages.

mod audit;
mod audit_host;
mod audit_request;
mod capsule;
mod gate;
mod history;
mod pages;
mod summary;

use serde_json::Value;

/// The findings of one kind in an audit.
fn findings<'a>(audit: &'a Value, kind: &str) -> Vec<&'a Value> {
    audit["findings"].as_array().unwrap().iter().filter(|finding| finding["kind"] == kind).collect()
}

/// What all findings of one kind name.
fn subjects<'a>(audit: &'a Value, kind: &str) -> Vec<&'a str> {
    let lists = findings(audit, kind).into_iter().flat_map(|finding| finding["subjects"].as_array().unwrap());
    lists.map(|subject| subject.as_str().unwrap()).collect()
}

/// The names of an audit's parts in one layer, sorted.
fn parts<'a>(audit: &'a Value, layer: &str) -> Vec<&'a str> {
    let parts = audit["parts"].as_array().unwrap().iter().filter(|part| part["layer"] == layer);
    let mut names: Vec<&str> = parts.map(|part| part["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    names
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no count"))
}
