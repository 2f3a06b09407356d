//! The MCP tools.

use serde_json::{Value, json};

use crate::upgrade::client::Client;
use crate::upgrade::world::{TIDE, World, assert_has, assert_holds, parse};

#[test]
fn every_tool_keeps_its_name_and_takes_the_same_arguments() {
    let (world, released) = (World::open("a35200e/gateway"), parse(include_str!("mcp-tools.json")));
    let gateway = ["serve", "--servers", "servers.json", "--pin", "farm/count_eggs"];
    for (way, words) in [("bridge", &gateway[..1]), ("gateway", &gateway[..])] {
        let listed = Client::start(&mut world.skillroute(words)).ask("tools/list", json!({}));
        for (name, old) in released[way].as_object().unwrap() {
            let tool = listed["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == *name);
            let schema = &tool.unwrap_or_else(|| panic!("the {way} has no {name}"))["inputSchema"];
            assert_holds(schema, json!({"type": old["type"], "properties": old["properties"]}));
            // An argument may become optional, but none may become required.
            let required = |schema: &Value| Value::from(schema["required"].as_array().cloned().unwrap_or_default());
            assert_holds(&required(old), required(schema));
        }
    }
}

#[test]
fn the_bridge_searches_lists_and_loads_skills() {
    let world = World::open("a35200e/gateway");
    let mut client = Client::start(&mut world.skillroute(&["serve"]));
    assert_has(&client.text("search", json!({"query": TIDE})), &["tide-report"]);
    assert_has(&client.text("list", json!({"kind": "skill"})), &["tide-report", "kiln", "loom"]);
    assert_has(&client.text("load", json!({"id": "kiln"})), &["The last step of kiln."]);
    assert_has(&client.text("load", json!({"id": "kiln", "file": "SKILL.md"})), &["The last step of kiln."]);
}
