//! A scratch set-up for `serve`, and a bare MCP client.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use crate::sandbox::{PYTHON, Sandbox};

pub const MOCK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/mcp/mock_server.py");
/// In the gateway's environment as `BARN_TOKEN`.
pub const TOKEN: &str = "hay-loft-latch-key";
const PATIENCE: Duration = Duration::from_secs(60);

/// A sandbox with mock servers.
pub struct Farm(Sandbox);

impl std::ops::Deref for Farm {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Farm {
    /// A busy machine must not make a sound server look as if it were still starting.
    pub fn new() -> Farm {
        let farm = Farm(Sandbox::new());
        farm.settings("[gateway]\nwait_seconds = 50");
        farm
    }

    /// An entry for the mock, which logs to `NAME.log`.
    pub fn mock(&self, name: &str, flags: &[&str]) -> Value {
        let log = self.path(format!("{name}.log"));
        json!({"command": *PYTHON, "args": ([&["-S", MOCK, "--log", log.to_str().unwrap()], flags].concat())})
    }

    /// The lines of a mock's log that start with `event`.
    pub fn events(&self, name: &str, event: &str) -> Vec<String> {
        let log = std::fs::read_to_string(self.path(format!("{name}.log"))).unwrap_or_default();
        log.lines().filter(|line| line.starts_with(event)).map(str::to_owned).collect()
    }

    pub fn serve(&self, servers: Value) -> Client {
        self.serve_with(servers, &[])
    }

    pub fn serve_with(&self, servers: Value, flags: &[&str]) -> Client {
        self.write("servers.json", json!({"mcpServers": servers}).to_string());
        let mut command = self.command(&[&["serve", "--servers", "servers.json"], flags].concat());
        command.env("BARN_TOKEN", TOKEN);
        Client::connect(command)
    }

    /// The gateway, with the plain mock behind it as `barn`.
    pub fn serve_barn(&self) -> Client {
        self.serve(json!({"barn": self.mock("barn", &[])}))
    }

    /// Every file in the index folder, run together.
    pub fn stored(&self) -> String {
        fn read(path: &Path) -> String {
            match std::fs::read_dir(path) {
                Ok(items) => items.map(|item| read(&item.unwrap().path())).collect(),
                Err(_) => String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned(),
            }
        }
        read(&self.path("index"))
    }
}

/// A mock that serves HTTP on loopback.
pub struct Site {
    process: Child,
    port: String,
}

impl Site {
    pub fn run(script_and_flags: &[&str]) -> Site {
        let mut command = Command::new(&*PYTHON);
        command.args(script_and_flags).arg("--http");
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let port = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Site { process, port }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub struct Client {
    pub process: Child,
    pub notifications: Vec<Value>,
    pub stderr: Arc<Mutex<String>>,
    messages: Receiver<String>,
    last_id: u64,
}

impl Client {
    pub fn spawn(mut command: Command) -> Client {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (output, errors) = (process.stdout.take().unwrap(), process.stderr.take().unwrap());
        let ((sender, messages), stderr) = (channel(), Arc::new(Mutex::new(String::new())));
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let log = Arc::clone(&stderr);
        std::thread::spawn(move || {
            BufReader::new(errors).lines().map_while(Result::ok).for_each(|line| log.lock().unwrap().push_str(&line))
        });
        Client { process, notifications: Vec::new(), stderr, messages, last_id: 0 }
    }

    pub fn connect(command: Command) -> Client {
        let mut client = Client::spawn(command);
        client.initialize("2025-11-25");
        client
    }

    pub fn initialize(&mut self, revision: &str) -> Value {
        let about = json!({"name": "test", "version": "1"});
        let answer =
            self.request("initialize", json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": about}));
        self.notify("notifications/initialized", json!({}));
        answer
    }

    pub fn write_line(&mut self, line: &str) {
        writeln!(self.process.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    #[track_caller]
    pub fn read_line(&mut self) -> String {
        let line = self.messages.recv_timeout(PATIENCE);
        line.unwrap_or_else(|why| panic!("{why}; stderr: {}", self.stderr.lock().unwrap()))
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write_line(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Sends a request without waiting, and returns its id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write_line(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string());
        self.last_id
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        loop {
            let message: Value = serde_json::from_str(&self.read_line()).expect("only messages belong on stdout");
            if message["id"] == id {
                return message;
            }
            self.notifications.push(message);
        }
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
    }

    /// The whole JSON-RPC answer to one of the gateway's own tools.
    pub fn answer(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> String {
        text_of(&self.answer(tool, arguments), false)
    }

    #[track_caller]
    pub fn fails(&mut self, tool: &str, arguments: Value) -> String {
        text_of(&self.answer(tool, arguments), true)
    }

    #[track_caller]
    pub fn search(&mut self, query: &str) -> String {
        self.ok("search", json!({"query": query}))
    }

    #[track_caller]
    pub fn call(&mut self, id: &str, arguments: Value) -> String {
        self.ok("call", json!({"id": id, "arguments": arguments}))
    }

    #[track_caller]
    pub fn call_fails(&mut self, id: &str, arguments: Value) -> String {
        self.fails("call", json!({"id": id, "arguments": arguments}))
    }
}

/// Leaves as a host does, by closing the gateway's input.
impl Drop for Client {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        let _ = self.process.wait();
    }
}

#[track_caller]
fn text_of(answer: &Value, is_error: bool) -> String {
    assert_eq!(answer["result"]["isError"] == true, is_error, "{answer}");
    let blocks = answer["result"]["content"].as_array().unwrap_or_else(|| panic!("{answer}"));
    blocks.iter().map(|block| block["text"].as_str().unwrap()).collect()
}

/// Asserts that the text has each of `present` and none of `absent`.
#[track_caller]
pub fn says(text: &str, present: &[&str], absent: &[&str]) {
    present.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in: {text}"));
    absent.iter().for_each(|part| assert!(!text.contains(part), "{part:?} in: {text}"));
}

/// `entry` with more fields.
pub fn with(mut entry: Value, fields: Value) -> Value {
    entry.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    entry
}
