//! From a model's call to the real tool, or to an answer that lets it recover.

use serde_json::{Value, json};

use super::{FORMATS, farm, holding, route, tool};
use crate::sandbox::Sandbox;

fn call(sandbox: &Sandbox, format: &str, name: &str, arguments: &str) -> Value {
    route(sandbox, format, &["--call", name, arguments]).json()
}

#[test]
fn a_call_leads_to_the_real_tool_however_it_is_written() {
    let sandbox = holding([farm(), vec![tool("barn/open", "Open the barn")]].concat());
    let run = json!({"action": "run", "id": "barn/open", "name": "barn/open", "arguments": {"field": "north"}});
    for format in FORMATS {
        assert_eq!(
            call(&sandbox, format, "call_tool", r#"{"name": "barn/open", "arguments": {"field": "north"}}"#),
            run
        );
    }
    for (name, arguments) in [
        ("barn__open", r#"{"field": "north"}"#),
        ("call_tool", r#"{"name": "barn__open", "arguments": "{\"field\": \"north\"}"}"#),
        ("call_tool", r#"{"name": "functions.Barn__Open", "field": "north"}"#),
    ] {
        assert_eq!(call(&sandbox, "openai", name, arguments), run, "{arguments}");
    }
    assert_eq!(sandbox.json(&["stats"])["loads"], FORMATS.len() + 3);
    let long = r#"{"field":"a","serial":123456789012345678901234}"#;
    let wrapped = format!(r#"{{"name": "milk_cows", "arguments": {long}}}"#);
    assert!(route(&sandbox, "bedrock", &["--call", "call_tool", &wrapped]).stdout.contains(long));
}

#[test]
fn a_wrong_call_runs_nothing_and_is_told_how_to_recover() {
    let twins = ["east", "west"].map(|side| json!({"id": format!("{side}/open"), "name": "open", "inputSchema": {}}));
    let sandbox = holding([&farm()[..], &twins].concat());
    for format in FORMATS {
        for (name, arguments, said) in [
            ("milk_cow", "{}", &["no single tool is named `milk_cow`", r#""name":"milk_cows""#][..]),
            ("ringbel", "{}", &[r#""name":"ring_bell""#]),
            ("repair_something_broken", "{}", &[r#""name":"mend_fence""#]),
            ("call_tool", r#"{"name": "milk_cows"}"#, &["`field` is required", r#""required":["field"]"#]),
            ("milk_cows", r#"{"field": 3}"#, &["must have the type \"string\""]),
            ("milk_cows", r#"{"field": "#, &["not valid JSON", r#""name":"milk_cows""#]),
            ("milk_cows", "[1]", &["must be a JSON object"]),
            ("call_tool", "{}", &["`call_tool` takes"]),
            ("open", "{}", &["no single tool", "east", "west"]),
        ] {
            let reply = call(&sandbox, format, name, arguments);
            assert_eq!((&reply["action"], &reply["is_error"]), (&json!("reply"), &json!(true)), "{reply}");
            assert!(said.iter().all(|words| reply["content"].as_str().unwrap().contains(words)), "{format}: {reply}");
        }
    }
    assert_eq!(sandbox.json(&["stats"])["loads"], 0);
}

#[test]
fn a_search_is_answered_in_the_apis_own_way() {
    let sandbox = holding(farm());
    let content = |format| call(&sandbox, format, "search_tools", r#"{"query": "milk_cows"}"#)["content"].clone();
    assert_eq!(content("anthropic"), json!([{"type": "tool_reference", "tool_name": "milk_cows"}]));
    assert_eq!(content("responses")[0]["name"], "milk_cows");
    assert!(content("gemini").as_str().unwrap().starts_with("Run one of these with call_tool"));
}

#[test]
fn a_registrys_own_call_tool_is_reached_under_another_name() {
    let sandbox = holding([farm(), vec![tool("call_tool", "Telephone the toolmaker")]].concat());
    let found = route(&sandbox, "openai", &["toolmaker", "--search-call", "--json"]).json();
    let name = found["tool_ids"].as_object().unwrap().keys().next().unwrap();
    let wrapped = json!({"name": name, "arguments": {"field": "a"}}).to_string();
    assert_eq!(call(&sandbox, "openai", "call_tool", &wrapped)["id"], "call_tool");
}
