//! The four bridge tools over skills and memories, and the protocol around them.

use serde_json::json;

use super::client::{Client, Farm, says};

fn farm_with_skills() -> Farm {
    let farm = Farm::new();
    for (name, task) in
        [("kiln", "Fire pottery in a kiln"), ("loom", "Weave cloth"), ("tide-report", "Report the tide")]
    {
        farm.skill(name, task);
    }
    farm.run(&["build", "skills"]).ok();
    farm
}

fn serve(farm: &Farm) -> Client {
    Client::connect(farm.command(&["serve"]))
}

#[test]
fn every_revision_gets_the_same_bridge() {
    let farm = farm_with_skills();
    let expected = serve(&farm).tools();
    assert_eq!(expected.iter().map(|tool| &tool["name"]).collect::<Vec<_>>(), ["search", "list", "load", "call"]);
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18"] {
        let mut client = Client::spawn(farm.command(&["serve"]));
        assert_eq!(client.initialize(revision)["result"]["protocolVersion"], revision);
        assert_eq!(client.tools(), expected);
    }

    let meta = |revision| json!({"io.modelcontextprotocol/protocolVersion": revision, "io.modelcontextprotocol/clientCapabilities": {}});
    let mut client = Client::spawn(farm.command(&["serve"]));
    let discovered = client.request("server/discover", json!({"_meta": meta("2026-07-28")}));
    says(&discovered["result"]["supportedVersions"].to_string(), &["2026-07-28", "2025-11-25"], &[]);
    let listed = &client.request("tools/list", json!({"_meta": meta("2026-07-28")}))["result"];
    assert_eq!((&listed["tools"], &listed["resultType"]), (&json!(expected), &json!("complete")));
    assert!(listed["ttlMs"].is_number() && listed["cacheScope"].is_string() && listed["nextCursor"].is_null());
    let search = json!({"name": "search", "arguments": {"query": "weave cloth"}, "_meta": meta("2026-07-28")});
    says(&client.request("tools/call", search).to_string(), &["loom", "complete"], &["kiln"]);
    assert_eq!(client.request("tools/list", json!({"_meta": meta("2031-01-01")}))["error"]["code"], -32022);
}

#[test]
fn a_new_skill_is_found_and_the_tool_list_stays_the_same() {
    let farm = farm_with_skills();
    let mut client = farm.serve_barn();
    let before = json!(client.tools()).to_string();
    says(&before, &["Tool groups: barn."], &["count_sheep"]);
    says(&client.search("weave cloth"), &["loom"], &["kiln"]);
    farm.skill("canoe", "Paddle a canoe");
    says(&client.search("paddle a canoe"), &["canoe"], &["kiln"]);
    assert_eq!(json!(client.tools()).to_string(), before);
    assert_eq!(json!(farm.serve_barn().tools()).to_string(), before, "a warm cache changes nothing");
}

#[test]
fn a_search_falls_back_and_logs_only_what_it_served() {
    let farm = farm_with_skills();
    let mut client = farm.serve_barn();
    says(&client.search("count sheep"), &["barn/count_sheep", "No skill matched"], &["kiln", "open_gate"]);
    says(&client.search("zzzz qqqq"), &["kiln", "loom", "tide-report", "barn/count_sheep", "barn/open_gate"], &[]);
    client.call("barn/open_gate", json!({}));
    client.call("barn/open_gate", json!({}));
    let word = |line: &serde_json::Value, key: &str| line[key].as_str().unwrap_or_default().to_owned();
    let logged: Vec<_> =
        farm.ledger().iter().map(|line| [word(line, "kind"), word(line, "outcome") + &word(line, "id")]).collect();
    assert_eq!(logged, [["tool", "hit"], ["skill", "miss"], ["tool", "miss"], ["tool", "barn/open_gate"]]);
}

#[test]
fn a_repeated_search_only_names_its_answer() {
    let farm = farm_with_skills();
    let mut client = serve(&farm);
    says(&client.search("fire pottery"), &["Fire pottery in a kiln"], &["Already"]);
    for _ in 0..4 {
        says(&client.search("fire pottery"), &["Already answered", "kiln"], &["Fire pottery"]);
    }
    says(&client.search("pottery kiln"), &["Fire pottery in a kiln"], &["Already"]);
    says(&client.search("/kiln /loom"), &["Fire pottery in a kiln", "Weave cloth"], &["Already"]);
    says(&serve(&farm).search("fire pottery"), &["Fire pottery in a kiln"], &["Already"]);
}

#[test]
fn memories_come_only_when_asked_for_and_whole_while_in_shadow() {
    let farm = farm_with_skills();
    farm.write("memory.md", "- The mascot is an otter\n- Indent with tabs\n");
    farm.run(&["build", "--memory", "memory.md"]).ok();
    let mut client = serve(&farm);
    says(&client.search("mascot"), &[], &["mascot"]);
    says(&client.ok("search", json!({"query": "mascot", "kind": "memory"})), &["otter", "tabs"], &[]);
    assert!(farm.ledger().iter().any(|line| line["kind"] == "memory" && line["reason"] == "shadow"));
}

#[test]
fn list_narrows_by_kind_and_group() {
    let farm = farm_with_skills();
    let mut client = farm.serve(json!({"barn": farm.mock("barn", &[]), "mill": farm.mock("mill", &[])}));
    says(&client.ok("list", json!({"kind": "", "group": null})), &["kiln", "barn/open_gate", "mill/open_gate"], &[]);
    says(&client.ok("list", json!({"kind": "skill"})), &["kiln"], &["barn/"]);
    says(&client.ok("list", json!({"group": "mill"})), &["mill/open_gate", "Close every gate"], &["barn/", "kiln"]);
    says(&client.fails("list", json!({"group": "silo"})), &["barn, mill"], &[]);
}

#[test]
fn load_gives_a_whole_skill_and_files_from_its_folder_only() {
    let farm = farm_with_skills();
    let whole = farm.read("skills/kiln/SKILL.md");
    farm.write("skills/kiln/references/cones.md", "Cone 6 is hot.");
    farm.write("skills/kiln/.env", "private");
    farm.write("outside.txt", "private");
    let mut client = serve(&farm);
    assert_eq!(client.answer("load", json!({"id": "kiln"}))["result"]["content"][0]["text"], whole);
    for file in ["references/cones.md", "./references\\cones.md"] {
        assert_eq!(client.ok("load", json!({"id": "kiln", "file": file})), "Cone 6 is hot.");
    }
    assert_eq!(client.ok("load", json!({"id": "kiln", "file": "."})), "SKILL.md\nreferences/");

    let absolute = farm.path("outside.txt");
    #[cfg(unix)]
    std::os::unix::fs::symlink(&absolute, farm.path("skills/kiln/link.txt")).unwrap();
    let escapes =
        ["../../outside.txt", "../loom/SKILL.md", "references/../../../outside.txt", absolute.to_str().unwrap()];
    for file in escapes.into_iter().chain(cfg!(unix).then_some("link.txt")) {
        says(&client.fails("load", json!({"id": "kiln", "file": file})), &["outside the skill's folder"], &["private"]);
    }
    says(&client.fails("load", json!({"id": "kiln", "file": ".env"})), &["not served"], &["private"]);
    says(&client.fails("load", json!({"id": "kiln", "file": "absent.md"})), &["references/"], &[]);
    says(&client.fails("load", json!({"id": "kilm"})), &["kiln"], &[]);
}

#[test]
fn a_skill_in_a_registry_file_does_not_open_the_folder_around_it() {
    let farm = Farm::new();
    farm.write("registry.jsonl", r#"{"id": "oven", "kind": "skill", "description": "Bake bread"}"#);
    farm.write("neighbour.txt", "private");
    farm.run(&["build", "registry.jsonl"]).ok();
    says(&serve(&farm).fails("load", json!({"id": "oven", "file": "neighbour.txt"})), &["no folder"], &["private"]);
}

#[test]
fn mistakes_are_explained_and_the_session_goes_on() {
    let farm = Farm::new();
    let mut client = serve(&farm);
    client.write_line("not JSON");
    assert_eq!(client.answer("dig", json!({}))["error"]["code"], -32602);
    says(&client.fails("search", json!({})), &["`query` is required"], &[]);
    says(&client.fails("search", json!({"query": 7})), &["must be a string"], &[]);
    says(&client.fails("list", json!({"kind": "spell"})), &["skill, tool or memory"], &[]);
    says(&client.fails("call", json!({"id": "barn/open_gate", "arguments": [1]})), &["JSON object"], &[]);
    says(&client.fails("call", json!({"id": "barn/open_gate", "gently": true})), &["inside `arguments`"], &[]);
    says(&client.call_fails("barn/open_gate", json!({})), &["no server"], &[]);
    says(&client.search("anything"), &["skillroute build"], &[]);
}

#[test]
fn every_request_with_an_id_is_answered() {
    let farm = Farm::new();
    let mut client = serve(&farm);
    let long = "x".repeat(32 << 20);
    for (line, answers) in [
        (r#"{"id":"a","method":"ping","params":{"n":1e400,"s":"\ud83d"}}"#, &[r#""id":"a","result""#][..]),
        (r#"{"id":123456789012345678901234,"method":"dig"}"#, &[r#"678901234,"error":{"code":-32601"#]),
        (r#"{"id":3,"method":"tools/call","params":[]}"#, &[r#""id":3,"error":{"code":-32602"#]),
        (r#"{"id":4,"method":"tools/call","params":{"name":NaN}}"#, &[r#""id":4,"error":{"code":-32700"#]),
        (r#"{"id":5}"#, &[r#""id":5,"error":{"code":-32600"#]),
        (r#"[{"method":"x"},{"id":6,"method":"ping"}]"#, &[r#"[{"jsonrpc":"2.0","id":6,"result":{}}]"#]),
        (&format!(r#"{{"id":7,"method":"ping","params":"{long}"}}"#), &[r#""id":7,"error":{"code":-32600"#]),
        (&format!(r#"{{"method":"ping","params":"{long}","id":8}}"#), &["at most 32 MB", r#""id":8,"error""#]),
        (r#"{"id":9,"method":"ping"}"#, &[r#""id":9,"result""#]),
    ] {
        client.write_line(line);
        answers.iter().for_each(|answer| says(&client.read_line(), &[answer], &[]));
    }
}
