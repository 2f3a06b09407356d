//! The MCP tools, and the gateway's cache. The sample's server does not exist here, so only the cache can answer.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::world::{TIDE, World, assert_has, assert_holds, assert_lacks, parse, recorded};

pub struct Client {
    server: Child,
    replies: Receiver<String>,
    requests: u64,
}

impl Client {
    pub fn start(command: &mut Command) -> Client {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let ((sender, replies), lines) = (channel(), BufReader::new(server.stdout.take().unwrap()).lines());
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let mut client = Client { server, replies, requests: 0 };
        let name = json!({"name": "test", "version": "1"});
        client.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": name}));
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}));
        loop {
            let mut reply = parse(&self.replies.recv_timeout(Duration::from_secs(60)).unwrap());
            if reply["id"] == self.requests {
                assert!(reply["error"].is_null(), "{reply}");
                return reply["result"].take();
            }
        }
    }

    /// The text of a call that must succeed.
    pub fn text(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_ne!(result["isError"], true, "{result}");
        result["content"].as_array().unwrap().iter().filter_map(|part| part["text"].as_str()).collect()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

#[test]
fn every_tool_keeps_its_name_and_takes_the_same_arguments() {
    let (world, released) = (World::open("gateway"), parse(&recorded("mcp-tools.json")));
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
    let world = World::open("gateway");
    let mut client = Client::start(&mut world.skillroute(&["serve"]));
    assert_has(&client.text("search", json!({"query": TIDE})), &["tide-report"]);
    assert_has(&client.text("list", json!({"kind": "skill"})), &["tide-report", "kiln", "loom"]);
    assert_has(&client.text("load", json!({"id": "kiln"})), &["The last step of kiln."]);
    assert_has(&client.text("load", json!({"id": "kiln", "file": "SKILL.md"})), &["The last step of kiln."]);
}

#[test]
fn cached_tools_are_served_without_their_server() {
    let world = World::open("gateway");
    let mut client = Client::start(&mut world.skillroute(&["serve", "--servers", "servers.json"]));
    assert_has(&client.text("search", json!({"query": "feed the goats", "kind": "tool"})), &["farm/feed_goats"]);
    assert_has(&client.text("load", json!({"id": "farm/feed_goats"})), &["Feed the goats", "fodder"]);
    let listing = client.text("list", json!({"kind": "tool"}));
    assert_has(&listing, &["farm/feed_goats", "farm/count_eggs"]);
    assert_lacks(&listing, &["sell_tractor"]);
}
