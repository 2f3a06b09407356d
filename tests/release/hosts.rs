//! Hosts as the release's `install` left them, driven through the command lines that it wired.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::world::{TIDE, World, assert_has, assert_holds, assert_lacks, output, parse, parse_all};

struct Install {
    world: World,
    host: &'static str,
    /// The host's own folder.
    folder: &'static str,
}

impl Install {
    fn open(sample: &str, host: &'static str, folder: &'static str) -> Install {
        Install { world: World::open(sample), host, folder }
    }

    /// One of the host's files, as the release left it.
    fn file(&self, name: &str) -> Value {
        let text = &self.world.sample[&format!("{}/{name}", self.folder)];
        parse(&text.replace("// Mine.", ""))
    }

    fn shell(&self, line: &str, input: &str) -> String {
        output(self.world.command("/bin/sh").args(["-c", line]), input, 0)
    }

    /// Runs what the host's files name for this event. For Hermes, that is what the installed plugin runs.
    fn send(&self, conversation: &str, mut event: Value) -> Value {
        event["session_id"] = conversation.into();
        event["cwd"] = json!(self.world.path("project"));
        if self.host == "hermes" {
            let words = self.file("plugins/skillroute/router.json")["command"].take();
            let words: Vec<String> = serde_json::from_value(words).unwrap();
            return parse(&output(self.world.command(&words[0]).args(&words[1..]), &event.to_string(), 0));
        }
        let hooks = self.file(if self.host == "codex" { "hooks.json" } else { "settings.json" });
        let hook = &hooks["hooks"][event["hook_event_name"].as_str().unwrap()][0]["hooks"][0];
        parse(&self.shell(hook["command"].as_str().unwrap(), &event.to_string()))
    }

    fn prompt(&self, conversation: &str, text: &str) -> Value {
        let event = match self.host {
            "hermes" => json!({"hook_event_name": "pre_llm_call", "extra": {
                "user_message": text, "platform": "cli", "conversation_history": [], "shrinks_listing": true}}),
            "gemini" => json!({"hook_event_name": "BeforeAgent", "prompt": text}),
            _ => json!({"hook_event_name": "UserPromptSubmit", "prompt": text}),
        };
        self.send(conversation, event)
    }

    /// What the hook adds to a prompt.
    fn ask(&self, conversation: &str, text: &str) -> String {
        let place = if self.host == "hermes" { "/context" } else { "/hookSpecificOutput/additionalContext" };
        self.prompt(conversation, text).pointer(place).and_then(Value::as_str).unwrap_or_default().to_owned()
    }

    fn assert_reaches_every_skill(&self) {
        assert_has(&self.ask("new", TIDE), &["tide-report"]);
        let wiring = self.file("skillroute/wiring.json");
        let skills = |words: &str| self.shell(&format!("{} {words}", wiring["skills_command"].as_str().unwrap()), "");
        assert_has(&skills("find resize and compress photos"), &["image-resize"]);
        assert_has(&skills("list"), &["tide-report", "image-resize", "sourdough"]);
        assert_has(&skills("load sourdough"), &["The last step of sourdough."]);
        assert_has(&skills("load tide-report ports.txt"), &["Busan"]);
    }

    fn manage(&self, words: &[&str]) {
        let folder = self.world.path(self.folder);
        let place = match self.folder {
            "home/elsewhere" => vec!["--home", folder.to_str().unwrap()],
            "home/.hermes/profiles/work" => vec!["--profile", "work"],
            _ => Vec::new(),
        };
        self.world.run(&[words, &[self.host, "--yes"], &place].concat());
    }

    fn files_under(&self, folder: &str) -> BTreeMap<String, String> {
        let mut files = BTreeMap::new();
        for child in fs::read_dir(self.world.path(folder)).unwrap().map(Result::unwrap) {
            let path = format!("{folder}/{}", child.file_name().to_str().unwrap());
            if child.path().is_dir() {
                files.extend(self.files_under(&path));
            } else {
                files.insert(path, fs::read_to_string(child.path()).unwrap());
            }
        }
        files
    }

    /// The home without the install: the edited files as they were, and none of those that it made.
    fn home_before(&self) -> BTreeMap<String, String> {
        let sample = &self.world.sample;
        let is_ours = |path: &str| path.contains("skillroute") || path.ends_with(".codex/hooks.json");
        let users = sample.iter().filter(|(path, _)| path.starts_with("home/") && !is_ours(path));
        users
            .map(|(path, text)| (path.clone(), sample.get(&format!("before/{path}")).unwrap_or(text).clone()))
            .collect()
    }

    fn assert_uninstalls(&self) {
        self.manage(&["uninstall"]);
        assert_eq!(self.files_under("home"), self.home_before());
    }

    /// With the settings edited since, no backup will do: the recorded steps must be undone.
    fn assert_uninstalls_around_an_edit(&self) {
        let is_settings = |(_, text): &(String, String)| text.contains("small");
        let (path, text) = self.files_under("home").into_iter().filter(is_settings).min().unwrap();
        self.world.write(&path, &text.replace("small", "large"));
        self.manage(&["uninstall"]);
        let (after, before) = (self.files_under("home"), self.home_before());
        assert!(after.keys().eq(before.keys()), "{:?}", after.keys());
        assert_has(&after[&path], &["large"]);
        let everything: String = after.into_values().collect();
        assert_has(&everything, &["farm-server"]);
        assert_lacks(&everything, &["bin/skillroute", "skillOverrides", "include_instructions", "\"disabled\""]);
    }
}

macro_rules! installs {
    ($($name:ident: $sample:literal, $host:literal, $folder:literal;)*) => {$(
        mod $name {
            fn open() -> super::Install {
                super::Install::open($sample, $host, $folder)
            }

            #[test]
            fn reaches_every_skill_and_uninstalls_byte_for_byte() {
                let install = open();
                install.assert_reaches_every_skill();
                install.assert_uninstalls();
            }

            #[test]
            fn uninstalls_around_an_edit() {
                open().assert_uninstalls_around_an_edit();
            }
        }
    )*};
}

installs! {
    claude_code: "install-claude-code", "claude-code", "home/.claude";
    claude_code_home: "install-claude-code-home", "claude-code", "home/elsewhere";
    claude_code_tools: "install-claude-code-tools", "claude-code", "home/.claude";
    codex: "install-codex", "codex", "home/.codex";
    codex_waiting: "install-codex-waiting", "codex", "home/.codex";
    codex_tools: "install-codex-tools", "codex", "home/.codex";
    gemini: "install-gemini", "gemini", "home/.gemini";
    gemini_tools: "install-gemini-tools", "gemini", "home/.gemini";
    hermes: "install-hermes", "hermes", "home/.hermes";
    hermes_profile: "install-hermes-profile", "hermes", "home/.hermes/profiles/work";
    hermes_tools: "install-hermes-tools", "hermes", "home/.hermes";
}

const HOSTS: [(&str, &str); 4] =
    [("claude-code", "home/.claude"), ("codex", "home/.codex"), ("gemini", "home/.gemini"), ("hermes", "home/.hermes")];

#[test]
fn a_new_install_over_the_old_one_still_uninstalls_byte_for_byte() {
    for (host, folder) in HOSTS {
        let install = Install::open(&format!("install-{host}"), host, folder);
        install.manage(&["install", "--live"]);
        install.assert_uninstalls();
    }
}

#[test]
fn the_installed_hermes_plugin_is_told_which_skills_to_cut() {
    let reply = Install::open("install-hermes", "hermes", "home/.hermes").prompt("new", TIDE);
    assert_holds(&reply, json!({"routed": ["tide-report", "image-resize", "sourdough"]}));
    assert_has(reply["note"].as_str().unwrap(), &["skillroute skills hermes"]);
}

#[test]
fn an_install_in_shadow_stays_silent_and_records() {
    let install = Install::open("install-claude-code-shadow", "claude-code", "home/.claude");
    assert_eq!(install.ask("new", TIDE), "");
    assert_eq!(install.world.json(&["stats"])["hosts"]["claude-code"]["shadow"]["prompts"], 1);
    install.assert_uninstalls();
}

#[cfg(feature = "mcp")]
#[test]
fn moved_servers_stay_behind_the_wired_gateway_with_their_filters() {
    for (host, folder) in HOSTS {
        let install = Install::open(&format!("install-{host}-tools"), host, folder);
        let manifest = install.file("skillroute/manifest.json");
        let words = gateway_command(&manifest).expect("the manifest records the gateway's entry");
        let mut client = crate::mcp::Client::start(install.world.command(&words[0]).args(&words[1..]));
        let listing = client.text("list", json!({"kind": "tool"}));
        assert_has(&listing, &["farm/feed_goats", "farm/count_eggs"]);
        assert_lacks(&listing, &["sell_tractor"]);
    }
}

/// The program and arguments of the server entry that `install` put into the host's settings.
#[cfg(feature = "mcp")]
fn gateway_command(value: &Value) -> Option<Vec<String>> {
    match value {
        Value::Object(_) if value["args"][0] == "serve" => {
            let words = [&value["command"]].into_iter().chain(value["args"].as_array()?);
            words.map(|word| word.as_str().map(str::to_owned)).collect()
        }
        Value::Object(members) => members.values().find_map(gateway_command),
        Value::Array(items) => items.iter().find_map(gateway_command),
        _ => None,
    }
}

fn in_use() -> Install {
    Install::open("hooked", "claude-code", "home/.claude")
}

#[test]
fn the_hooks_ledger_lines_count_for_their_host() {
    let world = in_use().world;
    let lines = parse_all(&world.sample["data/skillroute/ledger.jsonl"]);
    let live = lines.iter().filter(|line| line["kind"] == "skill" && line["conversation"] == "live");
    let injected: u64 = live.filter_map(|line| line["host"]["injected"]["bytes"].as_u64()).sum();
    let balances = json!({
        "shadow": {"prompts": 1, "loads": 1, "recall": 1.0},
        "live": {"prompts": 3, "loads": 1, "recall": 1.0, "injected": {"bytes": injected}},
    });
    assert_holds(&world.json(&["stats"]), json!({"skipped_lines": 0, "hosts": {"claude-code": balances}}));
    let requests = parse_all(&world.run(&["memory", "label", "--export", "--host", "claude-code"]));
    assert_holds(&requests.into(), json!([{"query": "which shelf3 does widget3 sit on in the storeroom downstairs?"}]));
}

#[test]
fn a_hooked_conversation_goes_on_where_it_was() {
    let install = in_use();
    // One has had the capsule, and the other's last request was about photos.
    assert_lacks(&install.ask("live", TIDE), &["Open the shop."]);
    assert_has(&install.ask("watched", "do it again"), &["image-resize"]);
}

#[test]
fn a_capsule_stays_switched_on_until_it_is_switched_off() {
    let install = in_use();
    assert_has(&install.ask("new", TIDE), &["Open the shop.", "No printing", "Book the stall."]);
    install.world.run(&["capsule", "off"]);
    assert_lacks(&install.ask("newer", TIDE), &["Open the shop."]);
}
