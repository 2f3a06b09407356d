//! Other servers' tools: listing, caching, and what passes through a call.

use serde_json::{Value, json};

use super::client::{Client, Farm, says, with};
use crate::sandbox::eventually;

fn tools_file(farm: &Farm, tools: impl IntoIterator<Item = Value>) -> String {
    farm.write("tools.json", json!({"tools": Vec::from_iter(tools)}).to_string());
    farm.path("tools.json").to_str().unwrap().to_owned()
}

fn named(name: &str) -> Value {
    json!({"name": name, "inputSchema": {"type": "object"}})
}

#[test]
fn every_page_is_read_and_a_bad_definition_costs_only_itself() {
    let farm = Farm::new();
    let names = ["ant", "bee", "cow", "doe", "ewe"];
    let file = tools_file(&farm, names.map(named).into_iter().chain([json!(7), named("ant"), json!({"name": "fox"})]));
    let mut client = farm.serve(json!({"zoo": farm.mock("zoo", &["--tools", &file, "--page-size", "2"])}));
    let ids = ["zoo/ant", "zoo/bee", "zoo/cow", "zoo/doe", "zoo/ewe", "zoo/fox", "6 tools", "listed 2 tools without"];
    says(&client.ok("list", json!({})), &ids, &[]);
}

#[test]
fn long_and_shared_names_stay_distinct_and_go_upstream_unchanged() {
    let farm = Farm::new();
    let names = ["a", "b"].map(|end| "long_name_".repeat(7)[..69].to_owned() + end);
    let file = tools_file(&farm, names.iter().map(|name| named(name)).chain([named("with/slash")]));
    let flags = ["--tools", file.as_str()];
    let mut client = farm.serve_with(
        json!({"barn": farm.mock("barn", &flags), "mill": farm.mock("mill", &flags)}),
        &["--pin", "barn/long*"],
    );
    let pinned: Vec<_> = client.tools()[4..].iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect();
    assert!(pinned.len() == 2 && pinned[0] != pinned[1] && pinned.iter().all(|name| name.len() <= 47), "{pinned:?}");
    for (name, direct) in names.iter().zip(&pinned) {
        says(&client.call(&format!("mill/{name}"), json!({})), &[name], &[]);
        says(&client.ok(direct, json!({})), &[name], &[]);
    }
    says(&client.call("mill/with/slash", json!({})), &["\"with/slash\""], &[]);
    assert_eq!((farm.events("barn", "call").len(), farm.events("mill", "call").len()), (2, 3));
    says(&client.call_fails(&names[0], json!({})), &["Several servers", "barn/long", "mill/long"], &[]);
}

#[test]
fn a_tools_array_has_only_names_that_model_apis_accept() {
    let farm = Farm::new();
    let long = "x".repeat(70);
    let file = tools_file(&farm, ["gate_open", "gate.open", &format!("{long}a"), &format!("{long}b")].map(named));
    for (format, path) in [("openai", "/function/name"), ("anthropic", "/name")] {
        let array = farm.run(&["route", "--all", "--kind", "tool", "--format", format, "--from", &file]).ok().json();
        let names = array.as_array().unwrap().iter().map(|tool| tool.pointer(path).unwrap().as_str().unwrap());
        let names: std::collections::BTreeSet<_> = names.collect();
        assert!(names.len() == 4 && names.contains("gate_open"), "{names:?}");
        assert!(names.iter().all(|name| name.len() <= 64 && !name.contains('.')), "{names:?}");
    }
}

#[test]
fn an_array_of_every_tool_claims_no_saving() {
    let farm = Farm::new();
    let file = tools_file(&farm, [with(named("ant"), json!({"annotations": {"title": "Ant ".repeat(50)}}))]);
    let arguments = ["route", "zzzz", "--kind", "tool", "--format", "anthropic", "--from", &file, "--json"];
    let answer = farm.run(&arguments).ok().json();
    assert_eq!(answer["cost"]["served_bytes"], answer["text"].as_str().unwrap().len());
    assert_eq!(answer["cost"]["full_bytes"], answer["cost"]["served_bytes"]);
}

#[test]
fn cached_tools_are_searched_and_loaded_with_no_server_started() {
    let farm = Farm::new();
    farm.serve_barn().search("gate");
    let starts = || farm.events("barn", "start").len();
    assert_eq!(starts(), 1);

    let mut client = farm.serve_barn();
    client.tools();
    says(&client.search("open_gate"), &["barn/open_gate"], &[]);
    let definition = json!({
        "name": "open_gate", "description": "Open the paddock gate", "inputSchema": {"type": "object"},
        "execution": {"taskSupport": "forbidden"},
    });
    assert_eq!(client.ok("load", json!({"id": "barn/open_gate"})), definition.to_string());
    assert_eq!(starts(), 1);
    client.call("barn/open_gate", json!({}));
    client.call("open_gate", json!({}));
    assert_eq!(starts(), 2);

    farm.serve_with(json!({"barn": farm.mock("barn", &[])}), &["--refresh"]).search("gate");
    assert_eq!(starts(), 3);
}

#[test]
fn a_cache_that_is_cut_short_or_deleted_is_made_again() {
    let farm = Farm::new();
    farm.serve_barn().search("gate");
    let cache = std::fs::read_dir(farm.path("index/gateway")).unwrap().next().unwrap().unwrap().path();
    let text = std::fs::read_to_string(&cache).unwrap();
    std::fs::write(&cache, text.split_inclusive('\n').take(3).collect::<String>()).unwrap();
    let mut client = farm.serve_barn();
    says(&client.search("plough"), &["barn/plough"], &[]);
    std::fs::remove_dir_all(farm.path("index/gateway")).unwrap();
    says(&client.search("count sheep"), &["barn/count_sheep"], &["barn/crash"]);
}

#[test]
fn a_server_that_changed_while_stopped_is_believed_over_its_cache() {
    let farm = Farm::new();
    let servers = json!({"zoo": farm.mock("zoo", &["--tools", &tools_file(&farm, [named("ant")])])});
    farm.serve(servers.clone()).search("ant");
    tools_file(&farm, [named("bee")]);
    says(&farm.serve(servers.clone()).call_fails("zoo/ant", json!({})), &["no tool `zoo/ant`"], &[]);
    tools_file(&farm, [named("cow")]);
    farm.serve(servers.clone()).call("zoo/cow", json!({}));
    assert_eq!(farm.events("zoo", "call"), ["call cow"]);
    tools_file(&farm, [named("doe")]);
    says(&farm.serve(servers).ok("list", json!({"group": "zoo"})), &["zoo/doe"], &["zoo/cow"]);
}

#[test]
fn a_tool_that_came_unannounced_is_found_by_the_search_that_would_miss_it() {
    let farm = Farm::new();
    let servers = json!({"zoo": farm.mock("zoo", &["--tools", &tools_file(&farm, [named("ant"), named("elk")])])});
    farm.serve(servers.clone()).search("ant");
    tools_file(&farm, ["ant", "elk", "bee"].map(named));
    says(&farm.serve(servers.clone()).search("bee"), &["zoo/bee"], &["zoo/elk"]);
    tools_file(&farm, ["ant", "elk", "cow"].map(named));
    says(&farm.serve(servers).ok("list", json!({})), &["zoo/cow"], &["zoo/bee"]);

    let mut client = farm.serve_barn();
    client.call("barn/grow", json!({"quietly": true}));
    eventually("a running server is asked again", || client.search("dinner bell").contains("barn/ring_bell"));
}

#[test]
fn an_empty_cursor_is_followed_only_in_the_stateless_revision_and_never_round_and_round() {
    let farm = Farm::new();
    let mut client = farm.serve(json!({
        "onward": farm.mock("onward", &["--stateless", "--page-size", "4", "--empty-cursor", "4"]),
        "round": farm.mock("round", &["--stateless", "--page-size", "5", "--empty-cursor", "0"]),
        "older": farm.mock("older", &["--page-size", "4", "--empty-cursor", "4"]),
    }));
    says(&client.ok("list", json!({})), &["onward/flood", "round/flood", "older/getenv"], &["Server", "older/grow"]);
}

#[test]
fn an_env_file_is_read_from_beside_the_servers_file_and_its_secrets_are_masked() {
    let farm = Farm::new();
    farm.write(
        "dock.env",
        "\u{feff}# mine\r\nexport BERTH=\"north quay\"\r\nTIDE=low\r\nBARN_TOKEN=from-the-file-1\r\n",
    );
    farm.write("torn.env", "TIDE=low\nhunter2-hunter2\n");
    let own = json!({"envFile": "dock.env", "env": {"TIDE": "high at ${BERTH}"}, "oauth": {}});
    let mut client = farm.serve(json!({
        "barn": with(farm.mock("barn", &[]), own),
        "lost": with(farm.mock("lost", &[]), json!({"envFile": "absent.env"})),
        "torn": with(farm.mock("torn", &[]), json!({"envFile": "torn.env"})),
    }));
    says(&client.call("barn/getenv", json!({"name": "BERTH"})), &["north quay in"], &["\""]);
    says(&client.call("barn/getenv", json!({"name": "TIDE"})), &["high at north quay"], &[]);
    says(&client.call_fails("barn/crash", json!({})), &["on fire [secret]"], &[]);
    says(&client.search("gate"), &["`envFile`", "absent.env", "torn.env", "NAME=value"], &["hunter2"]);
    eventually("an unread field is named", || client.stderr.lock().unwrap().contains("the field `oauth`"));
}

#[test]
fn a_list_change_makes_the_new_tool_searchable_in_both_lifecycles() {
    for flags in [&[][..], &["--stateless"]] {
        let farm = Farm::new();
        let mut client = farm.serve(json!({"barn": farm.mock("barn", flags)}));
        says(&client.search("dinner bell"), &["barn/grow"], &["ring_bell"]);
        client.call("barn/grow", json!({}));
        says(&client.search("dinner bell"), &["barn/ring_bell"], &["barn/crash"]);
        client.call("barn/ring_bell", json!({}));
    }
}

#[test]
fn many_tools_are_all_reached_and_a_miss_still_names_each() {
    let farm = Farm::new();
    let tool = |n| with(named(&format!("tool_{n:04}")), json!({"description": format!("Tend plot {n}. ").repeat(30)}));
    let mut client =
        farm.serve(json!({"big": farm.mock("big", &["--tools", &tools_file(&farm, (0..1500).map(tool))])}));
    says(&client.search("tool_1234"), &["big/tool_1234"], &["too many"]);
    let everything = client.search("zzzz qqqq");
    assert_eq!(everything.lines().filter(|line| line.starts_with("big/tool_")).count(), 1500);
    assert!(everything.len() < 30_000 && client.stderr.lock().unwrap().is_empty());
}

#[test]
fn results_and_errors_pass_through() {
    let farm = Farm::new();
    let mut client = farm.serve_barn();
    let mut respond = |arguments: Value| client.answer("call", json!({"id": "barn/respond", "arguments": arguments}));
    let rich = json!({
        "content": [
            {"type": "text", "text": "양 세 마리\n", "annotations": {"audience": ["user"]}},
            {"type": "image", "data": "AAEC", "mimeType": "image/png"},
            {"type": "audio", "data": "AAEC", "mimeType": "audio/wav"},
            {"type": "resource", "resource": {"uri": "barn://hay", "text": "dry"}},
            {"type": "resource_link", "uri": "barn://straw", "name": "straw"},
        ],
        "structuredContent": {"sheep": 9_007_199_254_740_993_u64, "weight": 61.5},
        "_meta": {"barn/trace": "t1"},
    });
    let failed = json!({"content": [{"type": "text", "text": "no such field"}], "isError": true});
    for result in [rich, failed] {
        assert_eq!(respond(json!({"result": result}))["result"], result);
    }
    let error = &respond(json!({"error": {"code": -32000, "message": "too wet", "data": {"rain": 3}}}))["error"];
    assert_eq!(error, &json!({"code": -32000, "message": "Server `barn`: too wet", "data": {"rain": 3}}));

    let asking = json!({"result": {"resultType": "input_required", "requestState": "s", "inputRequests": {"name": {"method": "elicitation/create"}}}});
    says(&client.call_fails("barn/respond", asking), &["`barn`", "does not forward"], &[]);
}

#[test]
fn a_call_that_needs_only_its_state_back_is_taken_up_again_within_a_bound() {
    let farm = Farm::new();
    let mut client = farm.serve(json!({"barn": farm.mock("barn", &["--stateless"])}));
    assert_eq!(client.call("barn/open_gate", json!({"rounds": 2})), "done in round 2");
    says(&client.call_fails("barn/open_gate", json!({"rounds": 99})), &["`barn`", "10 times"], &[]);
    assert_eq!(farm.events("barn", "call").len(), 3 + 11);
}

#[test]
fn the_server_judges_the_arguments() {
    let farm = Farm::new();
    let properties =
        json!({"price": {"multipleOf": 0.01}, "city": {"pattern": r"^\w+$"}, "count": {"type": "integer"}});
    let file = tools_file(&farm, [json!({"name": "buy", "inputSchema": {"type": "object", "properties": properties}})]);
    let mut client = farm.serve(json!({"shop": farm.mock("shop", &["--tools", &file])}));
    says(&client.call("shop/buy", json!({"price": 19.99, "city": "서울", "count": "3"})), &["19.99"], &["inputSchema"]);
}

#[test]
fn the_servers_error_brings_the_schema_in_whatever_form_it_comes() {
    let farm = Farm::new();
    let schema = json!({"type": "object", "required": ["field"]});
    let file = tools_file(&farm, [json!({"name": "respond", "inputSchema": schema})]);
    let mut client =
        farm.serve(json!({"barn": farm.mock("barn", &[]), "mill": farm.mock("mill", &["--tools", &file])}));
    says(&client.call_fails("barn/count_sheep", json!({})), &["Which field?", r#""required":["field"]"#], &[]);
    let refusal = |code| json!({"error": {"code": code, "message": "not that one"}});
    says(&client.call_fails("mill/respond", refusal(-32602)), &["not that one", &schema.to_string()], &[]);
    let answer = client.answer("call", json!({"id": "mill/respond", "arguments": refusal(-32603)}));
    says(answer["error"]["message"].as_str().unwrap(), &["not that one", &schema.to_string()], &[]);
    says(&client.call("barn/count_sheep", json!(r#"{"field": "north"}"#)), &["north"], &[]);
    says(&client.call_fails("barn/count_shep", json!({})), &["Similar ids: barn/count_sheep"], &[]);
}

pub fn assert_progress_and_cancellation_pass_through(farm: &Farm, client: &mut Client) {
    let plough = json!({"id": "barn/plough", "arguments": {"furrows": 20}});
    client.request("tools/call", json!({"name": "call", "arguments": plough, "_meta": {"progressToken": "mine"}}));
    let reports: Vec<_> = client.notifications.drain(..).map(|report| report["params"].clone()).collect();
    let expected = (1..=20).map(|furrow| json!({"progressToken": "mine", "progress": furrow, "message": "on"}));
    assert_eq!(reports, expected.collect::<Vec<_>>());
    client.ok("call", plough);

    let stalled = client.send("tools/call", json!({"name": "call", "arguments": {"id": "barn/stall"}}));
    eventually("the call arrives", || !farm.events("barn", "call stall").is_empty());
    client.call("barn/open_gate", json!({}));
    client.notify("notifications/cancelled", json!({"requestId": stalled}));
    eventually("the cancellation arrives", || !farm.events("barn", "cancelled").is_empty());
    client.call("barn/open_gate", json!({}));
    assert_eq!(client.notifications, [] as [Value; 0], "no unasked progress, and no answer to the cancelled call");
}

#[test]
fn progress_and_cancellation_pass_through() {
    let farm = Farm::new();
    assert_progress_and_cancellation_pass_through(&farm, &mut farm.serve_barn());
}

pub fn assert_a_burst_of_progress_or_logs_fails_no_call(client: &mut Client) {
    let plough = json!({"id": "barn/plough", "arguments": {"furrows": 25_000, "logs": 25_000}});
    let answer =
        client.request("tools/call", json!({"name": "call", "arguments": plough, "_meta": {"progressToken": 1}}));
    says(&answer.to_string(), &["furrows"], &["flooded"]);
    assert_eq!(client.notifications.len(), 25_000);
}

#[test]
fn a_burst_of_progress_or_logs_fails_no_call() {
    assert_a_burst_of_progress_or_logs_fails_no_call(&mut Farm::new().serve_barn());
}

#[cfg(target_os = "linux")]
#[test]
fn millions_of_small_values_are_answered_in_little_memory() {
    let farm = Farm::new();
    let mut client = farm.serve_barn();
    let numbers = format!("[{}1]", "1,".repeat(3_000_000));
    let params =
        format!(r#"{{"name":"call","arguments":{{"id":"barn/open_gate","arguments":{{"numbers":{numbers}}}}}}}"#);
    client.write_line(&format!(r#"{{"jsonrpc":"2.0","id":0,"method":"tools/call","params":{params}}}"#));
    says(&client.read_line(), &["3000001 numbers"], &[]);
    client.write_line(&numbers);
    says(&client.read_line(), &["error"], &[]);
    let status = std::fs::read_to_string(format!("/proc/{}/status", client.process.id())).unwrap();
    let peak = status.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next()).unwrap();
    assert!(peak.parse::<u32>().unwrap() < 150_000, "{peak} kB");
}

#[test]
fn a_server_gets_its_own_environment_and_folder() {
    let farm = Farm::new();
    farm.write("meadow/.keep", "");
    let own = json!({"env": {"KEY": "${BARN_TOKEN}", "WEATHER": "${UNSET:-fair}"}, "cwd": "meadow"});
    let mut client = farm.serve(json!({"barn": with(farm.mock("barn", &[]), own), "mill": farm.mock("mill", &[])}));
    assert_eq!(client.call("barn/getenv", json!({"name": "WEATHER"})), "fair in meadow");
    says(&client.call("barn/getenv", json!({"name": "KEY"})), &[super::client::TOKEN], &[]);
    says(&client.call("mill/getenv", json!({"name": "BARN_TOKEN"})), &["unset"], &[]);
    says(&client.call("mill/getenv", json!({"name": "HOME"})), &["home"], &["unset"]);
}

#[test]
fn a_servers_file_is_read_as_windows_saves_it_or_refused_with_the_cause() {
    let farm = Farm::new();
    let text = format!("\u{feff}// mine\r\n{{\"mcpServers\": {{\"헛간\": {},}}}}\r\n", farm.mock("barn", &[]));
    farm.write("servers.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let serve = || farm.command(&["serve", "--servers", "servers.json"]);
    says(&Client::connect(serve()).search("count sheep"), &["헛간/count_sheep"], &[]);

    for (content, cause) in [("{\n\"mcpServers\": {]", "not valid JSON"), ("{}", "no \"mcpServers\" object")] {
        farm.write("servers.json", content);
        let output = serve().output().unwrap();
        assert!(!output.status.success() && output.stdout.is_empty());
        says(&String::from_utf8_lossy(&output.stderr), &["servers.json", cause], &[]);
    }
}
