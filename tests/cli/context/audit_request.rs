//! `audit --request`: every byte of a captured request, in each API's shape.

use serde_json::{Value, json};

use super::{number, parts};
use crate::sandbox::Sandbox;

const LISTING: &str =
    "## Skills (mandatory)\nScan these.\n<available_skills>\n  craft:\n    - kiln: Fire pottery\n</available_skills>";
const BAR: &str = "══════════";
const QUESTION: &str = "What is \"cone 6\"?";

fn audited(request: &Value) -> Value {
    let sandbox = Sandbox::new();
    let length = sandbox.write("request.json", request.to_string()).metadata().unwrap().len();
    let audit = sandbox.json(&["audit", "--request", "request.json"]);
    let sum: u64 = audit["parts"].as_array().unwrap().iter().map(|part| number(&part["bytes"])).sum();
    assert_eq!((sum, number(&audit["total"]["bytes"])), (length, length));
    assert_eq!(audit["layers"]["conversation"]["bytes"], QUESTION.len());
    audit
}

fn hermes_request(listing: &str) -> Value {
    let system = format!(
        "Be a potter.\n\nYou run on Hermes Agent.\n\n{listing}\n\n{BAR}\nMEMORY (your notes)\n{BAR}\nThe kiln is in the shed.\n\n\
         {BAR}\nUSER PROFILE (who the user is)\n{BAR}\nA potter.\n\nConversation started: today"
    );
    let tools = ["read_file", "patch", "todo", "mcp__charts__depth"]
        .map(|name| json!({"type": "function", "function": {"name": name, "parameters": {}}}));
    json!({"model": "m", "messages": [{"role": "system", "content": system}, {"role": "user", "content": QUESTION}], "tools": tools})
}

#[test]
fn an_openai_request_from_hermes_is_sorted_by_toolset() {
    let request = hermes_request(LISTING);
    let audit = audited(&request);
    assert_eq!(audit["layers"]["skills"]["bytes"], LISTING.len());
    assert_eq!((parts(&audit, "memory"), parts(&audit, "profile")), (vec!["MEMORY.md"], vec!["USER.md"]));
    assert_eq!((parts(&audit, "rules"), &audit["layers"]["rules"]["bytes"]), (vec!["SOUL.md"], &json!(12)));
    assert_eq!(parts(&audit, "tools"), ["server charts", "toolset file", "toolset todo"]);
    let schemas: usize = request["tools"].as_array().unwrap().iter().map(|tool| tool.to_string().len()).sum();
    assert_eq!(audit["layers"]["tools"]["bytes"], schemas);
}

#[test]
fn an_anthropic_request_keeps_deferred_schemas_and_images_out_of_the_fixed_input() {
    let rules = "Contents of /p/CLAUDE.md (project instructions):\n\nBe brief.";
    let content = json!([
        {"type": "text", "text": format!("<system-reminder>\n{rules}\n</system-reminder>")},
        {"type": "image", "source": {"type": "base64", "data": "A".repeat(5_000)}},
        {"type": "text", "text": QUESTION},
    ]);
    let tools =
        json!([{"name": "Read", "input_schema": {}}, {"name": "mcp__a__b", "input_schema": {}, "defer_loading": true}]);
    let system = json!([{"type": "text", "text": "You help."}]);
    let audit = audited(&json!({"messages": [{"role": "user", "content": content}], "system": system, "tools": tools}));
    assert_eq!(audit["layers"]["rules"]["bytes"], rules.len());
    assert_eq!(parts(&audit, "tools"), ["built-in Read"]);
    assert!(number(&audit["fixed"]["bytes"]) < 300);
}

#[test]
fn gemini_and_responses_requests_are_sorted_too() {
    let rules = "--- Context from: GEMINI.md ---\nBe brief.\n--- End of Context from: GEMINI.md ---";
    let gemini = audited(&json!({
        "contents": [{"role": "user", "parts": [{"text": QUESTION}]}],
        "systemInstruction": {"parts": [{"text": format!("You help.\n{rules}\n")}]},
        "tools": [{"functionDeclarations": [{"name": "glob"}, {"name": "mcp_charts_depth"}]}],
    }));
    assert_eq!(gemini["layers"]["rules"]["bytes"], rules.len());
    assert_eq!(parts(&gemini, "tools"), ["built-in glob", "server charts"]);

    let listing = "<skills_instructions>\n- kiln: (file: r0/kiln/SKILL.md)\n</skills_instructions>";
    let message =
        |role, text| json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]});
    let codex = audited(
        &json!({"instructions": "You help.", "input": [message("developer", listing), message("user", QUESTION)]}),
    );
    assert_eq!(["skills", "system"].map(|layer| number(&codex["layers"][layer]["bytes"])), [listing.len() as u64, 9]);
}

#[test]
fn two_requests_give_before_and_after() {
    let sandbox = Sandbox::new();
    sandbox.write("before.json", hermes_request(LISTING).to_string());
    let mut after = hermes_request("");
    let todo = after["tools"].as_array_mut().unwrap().remove(2).to_string();
    sandbox.write("after.json", after.to_string());
    let arguments = ["audit", "--request", "before.json", "--request", "after.json"];
    let audit = sandbox.json(&arguments);
    assert_eq!(
        number(&audit["before"]["fixed"]["bytes"]) - number(&audit["fixed"]["bytes"]),
        (LISTING.len() + todo.len()) as u64
    );
    assert_eq!((&audit["lacking"]["skills"], &audit["lacking"]["tools"]), (&json!(["kiln"]), &json!(["todo"])));
    let said = sandbox.run(&arguments).ok().stdout;
    assert!(said.contains("-100.0%  skill listing") && said.contains("lacks 1 skill: kiln"), "{said}");
}

#[test]
fn what_is_not_a_request_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("reply.json", r#"{"choices": []}"#);
    sandbox.run(&["audit", "--request", "reply.json"]).fails(2, &["reply.json", "`messages`"]);
    sandbox.write("cut.json", "{\n\"messages\": [");
    sandbox.run(&["audit", "--request", "cut.json"]).fails(2, &["cut.json"]);
}
