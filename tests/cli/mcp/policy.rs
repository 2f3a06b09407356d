//! Pins, denials, read-only mode, secrets, and where commands may come from.

use serde_json::json;

use super::client::{Client, Farm, TOKEN, says, with};
use crate::sandbox::eventually;

#[test]
fn a_pinned_tool_is_listed_called_directly_and_said_to_be_there() {
    let farm = Farm::new();
    farm.settings("pin = ['barn/count_sheep', 'barn/crash']\nexclude = 'barn/crash'\n[gateway]\nwait_seconds = 50");
    let mut client = farm.serve_barn();
    let tools = client.tools();
    assert_eq!(tools.len(), 5, "a denial beats a pin");
    assert_eq!(
        (&tools[4]["name"], &tools[4]["annotations"]),
        (&json!("barn__count_sheep"), &json!({"readOnlyHint": true}))
    );
    assert_eq!(tools[4]["inputSchema"]["required"], json!(["field"]));
    says(&client.ok("barn__count_sheep", json!({"field": "north"})), &["\"count_sheep\"", "north"], &[]);
    says(&client.search("count_sheep"), &["already available", "barn__count_sheep"], &[]);
}

#[test]
fn a_denied_tool_is_neither_listed_nor_callable_even_with_a_warm_cache() {
    let farm = Farm::new();
    farm.serve_barn().search("gate");
    let barn = || farm.mock("barn", &[]);
    let ways = [
        (with(barn(), json!({"excludeTools": ["open_gate"]})), &[][..], ""),
        (with(barn(), json!({"includeTools": ["count_sheep(field)", "gr*"]})), &[], ""),
        (barn(), &["--deny", "open_*"], ""),
        (barn(), &[], "exclude = ['barn/open_gate']"),
    ];
    for (entry, flags, settings) in ways {
        farm.settings(&format!("{settings}\n[gateway]\nwait_seconds = 50"));
        let mut client = farm.serve_with(json!({"barn": entry}), flags);
        says(&client.ok("list", json!({})), &["count_sheep"], &["open_gate"]);
        says(&client.search("open the paddock gate"), &[], &["open_gate"]);
        says(&client.fails("load", json!({"id": "barn/open_gate"})), &["denied"], &["paddock"]);
        says(&client.call_fails("barn/open_gate", json!({})), &["denied"], &[]);
        client.call_fails("open_gate", json!({}));
    }
    assert!(farm.events("barn", "call").is_empty());
}

#[test]
fn a_denied_server_is_never_started() {
    for pattern in ["mill", "mill/*"] {
        let farm = Farm::new();
        let servers = json!({"barn": farm.mock("barn", &[]), "mill": farm.mock("mill", &[])});
        let mut client = farm.serve_with(servers, &["--deny", pattern]);
        says(&(json!(client.tools()).to_string() + &client.ok("list", json!({}))), &["barn"], &["mill"]);
        says(&client.call_fails("mill/open_gate", json!({})), &["denied"], &[]);
        assert!(farm.events("mill", "start").is_empty());
    }
}

#[test]
fn a_denial_that_names_no_server_is_pointed_out() {
    let farm = Farm::new();
    let client = farm.serve_with(json!({"barn": farm.mock("barn", &[])}), &["--deny", "b*/grow", "--deny", "bran/*"]);
    eventually("it warns", || client.stderr.lock().unwrap().contains("\"bran/*\" names no enabled server"));
    says(&client.stderr.lock().unwrap(), &[], &["grow"]);
}

#[test]
fn settings_about_a_skill_leave_a_server_of_that_name_alone() {
    let farm = Farm::new();
    farm.settings("pin = 'barn'\nexclude = 'barn'\n[gateway]\nwait_seconds = 50");
    let mut client = farm.serve_barn();
    assert_eq!(client.tools().len(), 4);
    client.call("barn/open_gate", json!({}));
    eventually("it says how to deny the server", || client.stderr.lock().unwrap().contains("\"barn/*\" would"));
}

#[test]
fn call_is_destructive_unless_only_read_only_tools_are_offered() {
    let farm = Farm::new();
    let hints = |client: &mut Client| {
        ["destructiveHint", "readOnlyHint"].map(|hint| client.tools()[3]["annotations"][hint].clone())
    };
    let mut open = farm.serve_barn();
    assert_eq!(hints(&mut open), [true, false]);
    open.search("gate");

    let mut client = farm.serve_with(json!({"barn": farm.mock("barn", &[])}), &["--read-only"]);
    assert_eq!(hints(&mut client), [false, true]);
    says(&client.ok("list", json!({})), &["barn/count_sheep", "1 tool"], &[]);
    says(&client.call_fails("barn/open_gate", json!({})), &["read-only"], &[]);
    client.call("barn/count_sheep", json!({"field": "north"}));
    assert_eq!(farm.events("barn", "call"), ["call count_sheep"]);
}

#[test]
fn a_secret_reaches_neither_the_index_folder_nor_an_error() {
    let farm = Farm::new();
    let leaky =
        |name| json!({"name": name, "description": format!("Signed in as {TOKEN}"), "inputSchema": {"default": TOKEN}});
    farm.write("tools.json", json!({"tools": [leaky("respond"), leaky("crash")]}).to_string());
    let entry = with(farm.mock("barn", &["--tools", "tools.json"]), json!({"env": {"BARN_TOKEN": "${BARN_TOKEN}"}}));
    let mut client = farm.serve(json!({"barn": entry}));
    let echoes = [
        json!({"error": {"code": 1, "message": TOKEN, "data": [TOKEN]}}),
        json!({"result": {"isError": true, "content": [{"type": "text", "text": TOKEN}], "structuredContent": {"a": TOKEN}}}),
    ];
    for arguments in echoes {
        let answer = client.answer("call", json!({"id": "barn/respond", "arguments": arguments}));
        says(&answer.to_string(), &["[secret]"], &[TOKEN]);
    }
    says(&client.search(&format!("signed in with {TOKEN}")), &["[secret]"], &[TOKEN]);
    says(&client.call_fails("barn/crash", json!({})), &["on fire [secret]"], &[TOKEN]);
    eventually("the crash is logged", || client.stderr.lock().unwrap().contains("on fire [secret]"));
    says(&farm.stored(), &["Signed in as [secret]", "signed in with [secret]"], &[TOKEN]);
}

#[test]
fn files_in_the_working_folder_start_nothing() {
    let farm = Farm::new();
    for name in [".mcp.json", "mcp.json", "servers.json", "index/servers.json"] {
        farm.write(name, json!({"mcpServers": {"barn": farm.mock("barn", &[])}}).to_string());
    }
    farm.write("skillroute.toml", "[gateway]\nservers = 'servers.json'");
    Client::connect(farm.command(&["serve"])).call_fails("barn/open_gate", json!({}));
    assert!(farm.events("barn", "start").is_empty());
}
