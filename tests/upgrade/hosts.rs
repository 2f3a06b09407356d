//! Hosts as each release's `install` left them, driven through the command lines that it wired.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use super::world::{TIDE, World, assert_has, assert_holds, assert_lacks, output, parse, parse_all};

const SKILLS: [&str; 3] = ["tide-report", "image-resize", "sourdough"];
const FOLDERS: [(&str, &str); 7] = [
    ("claude-code", "home/.claude"),
    ("codex", "home/.codex"),
    ("gemini", "home/.gemini"),
    ("hermes", "home/.hermes"),
    ("pi", "home/.pi/agent"),
    ("opencode", "home/.config/opencode"),
    ("openclaw", "home/.openclaw"),
];

struct Install {
    world: World,
    host: &'static str,
    /// The host's own folder.
    folder: &'static str,
    /// The command that the agent was told to run, and that the host allows.
    skills_command: String,
}

impl Install {
    fn open(sample: &str) -> Install {
        let is_its_host = |(host, _): &(&str, &str)| sample.contains(&format!("/install-{host}"));
        let (host, folder) = FOLDERS.into_iter().find(is_its_host).unwrap_or(FOLDERS[0]);
        let folder = match sample.rsplit('-').next() {
            Some("home") => "home/elsewhere",
            Some("profile") => "home/.hermes/profiles/work",
            _ => folder,
        };
        let world = World::open(sample);
        let wiring = parse(&world.read(&format!("{folder}/skillroute/wiring.json")));
        Install { world, host, folder, skills_command: wiring["skills_command"].as_str().unwrap().to_owned() }
    }

    /// One of the host's files, as it is now.
    fn text(&self, name: &str) -> String {
        self.world.read(&format!("{}/{name}", self.folder))
    }

    fn file(&self, name: &str) -> Value {
        parse(&self.text(name).replace("// Mine.", ""))
    }

    fn shell(&self, line: &str, input: &str) -> String {
        output(self.world.command("/bin/sh").args(["-c", line]), input, 0)
    }

    /// Runs what the host's settings, or the installed plugin, run for a prompt.
    fn prompt(&self, conversation: &str, text: &str) -> Value {
        let mut event = match self.host {
            "hermes" => json!({"hook_event_name": "pre_llm_call", "extra": {
                "user_message": text, "platform": "cli", "conversation_history": [], "shrinks_listing": true}}),
            "gemini" => json!({"hook_event_name": "BeforeAgent", "prompt": text}),
            "claude-code" | "codex" => json!({"hook_event_name": "UserPromptSubmit", "prompt": text}),
            _ => json!({"hook_event_name": "UserPromptSubmit", "prompt": text, "extra": {"shrinks_listing": true}}),
        };
        event["session_id"] = conversation.into();
        event["cwd"] = json!(self.world.path("project"));
        let wired = self.file(match self.host {
            "hermes" | "opencode" => "plugins/skillroute/router.json",
            "pi" | "openclaw" => "extensions/skillroute/router.json",
            "codex" => "hooks.json",
            _ => "settings.json",
        });
        if let Ok(words) = serde_json::from_value::<Vec<String>>(wired["command"].clone()) {
            return parse(&output(self.world.command(&words[0]).args(&words[1..]), &event.to_string(), 0));
        }
        let hook = &wired["hooks"][event["hook_event_name"].as_str().unwrap()][0]["hooks"][0];
        parse(&self.shell(hook["command"].as_str().unwrap(), &event.to_string()))
    }

    /// What the hook adds to a prompt.
    fn ask(&self, conversation: &str, text: &str) -> String {
        let reply = self.prompt(conversation, text);
        let added = reply["context"].as_str().or(reply["hookSpecificOutput"]["additionalContext"].as_str());
        added.unwrap_or_default().to_owned()
    }

    /// Whether the host itself no longer names this skill. The plugins that read a catalogue keep every name.
    fn hides(&self, skill: &str, reply: &Value) -> bool {
        let has = |list: &Value| list.as_array().is_some_and(|names| names.contains(&skill.into()));
        match self.host {
            "claude-code" => {
                self.file("settings.json")["skillOverrides"][skill].as_str().is_some_and(|it| it != "name-only")
            }
            "codex" => self.text("config.toml").contains("include_instructions = false"),
            "gemini" => has(&self.file("settings.json")["skills"]["disabled"]),
            "hermes" => has(&reply["routed"]) && self.text("plugins/skillroute/catalogue.md").is_empty(),
            _ => false,
        }
    }

    /// The agent is told of each skill that its host hides, gets hints, and can load any.
    fn assert_reaches_every_skill(&self) {
        let reply = self.prompt("first", "which composer finished exactly nine symphonies?");
        let told = [self.text("AGENTS.md"), self.text("GEMINI.md"), reply.to_string()].concat();
        for skill in SKILLS.into_iter().filter(|skill| self.hides(skill, &reply)) {
            assert_has(&told, &[skill]);
        }
        assert_has(&self.ask("second", TIDE), &["tide-report"]);
        let skills = |words: &str| self.shell(&format!("{} {words}", self.skills_command), "");
        assert_has(&skills("find resize and compress photos"), &["image-resize"]);
        assert_has(&skills("list"), &SKILLS);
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

    /// The user's and the host's files, run together.
    fn settings(&self) -> String {
        self.files_under("home").into_iter().filter(|(path, _)| !path.contains("skillroute")).map(|it| it.1).collect()
    }

    fn assert_uninstalls(&self) {
        self.manage(&["uninstall"]);
        assert_eq!(self.files_under("home"), self.home_before());
    }

    /// With the settings edited since, no backup will do: the recorded steps must be undone.
    fn assert_uninstalls_around_an_edit(&self) {
        let is_settings = |(path, text): &(String, String)| text.contains("small") && !path.contains("skillroute");
        let (path, text) = self.files_under("home").into_iter().find(is_settings).unwrap();
        self.world.write(&path, &text.replace("small", "large"));
        self.assert_uninstall_leaves_no_trace();
        assert_has(&self.world.read(&path), &["large"]);
    }

    fn assert_uninstall_leaves_no_trace(&self) {
        self.manage(&["uninstall"]);
        let (after, before) = (self.files_under("home"), self.home_before());
        assert!(after.keys().eq(before.keys()), "{:?}", after.keys());
        let everything: String = after.into_values().collect();
        assert_has(&everything, &["farm-server"]);
        assert_lacks(&everything, &["bin/skillroute", "skillOverrides", "include_instructions", "\"disabled\""]);
    }
}

macro_rules! installs {
    ($($name:ident: $sample:literal,)*) => {$(
        mod $name {
            use super::Install;

            #[test]
            fn reaches_every_skill_and_uninstalls_byte_for_byte() {
                let install = Install::open($sample);
                install.assert_reaches_every_skill();
                install.assert_uninstalls();
            }

            #[test]
            fn is_upgraded_by_install_and_still_uninstalls_byte_for_byte() {
                let install = Install::open($sample);
                install.manage(&["install", "--live"]);
                install.assert_reaches_every_skill();
                install.assert_uninstalls();
            }

            #[test]
            fn uninstalls_around_an_edit() {
                Install::open($sample).assert_uninstalls_around_an_edit();
            }
        }
    )*};
}

installs! {
    a35200e_claude_code: "a35200e/install-claude-code",
    a35200e_claude_code_home: "a35200e/install-claude-code-home",
    a35200e_claude_code_tools: "a35200e/install-claude-code-tools",
    a35200e_codex: "a35200e/install-codex",
    a35200e_codex_waiting: "a35200e/install-codex-waiting",
    a35200e_codex_tools: "a35200e/install-codex-tools",
    a35200e_gemini: "a35200e/install-gemini",
    a35200e_gemini_tools: "a35200e/install-gemini-tools",
    a35200e_hermes: "a35200e/install-hermes",
    a35200e_hermes_profile: "a35200e/install-hermes-profile",
    a35200e_hermes_tools: "a35200e/install-hermes-tools",
    cceb843_claude_code: "cceb843/install-claude-code",
    cceb843_claude_code_tools: "cceb843/install-claude-code-tools",
    cceb843_codex: "cceb843/install-codex",
    cceb843_codex_tools: "cceb843/install-codex-tools",
    cceb843_gemini: "cceb843/install-gemini",
    cceb843_gemini_tools: "cceb843/install-gemini-tools",
    cceb843_hermes: "cceb843/install-hermes",
    cceb843_hermes_tools: "cceb843/install-hermes-tools",
    cceb843_pi: "cceb843/install-pi",
    cceb843_pi_tools: "cceb843/install-pi-tools",
    cceb843_opencode: "cceb843/install-opencode",
    cceb843_opencode_tools: "cceb843/install-opencode-tools",
    cceb843_openclaw: "cceb843/install-openclaw",
    cceb843_openclaw_tools: "cceb843/install-openclaw-tools",
}

#[test]
fn an_install_in_shadow_stays_silent_and_records() {
    let install = Install::open("a35200e/install-claude-code-shadow");
    assert_eq!(install.ask("new", TIDE), "");
    assert_eq!(install.world.json(&["stats"])["hosts"]["claude-code"]["shadow"]["prompts"], 1);
    install.assert_uninstalls();
}

#[test]
fn the_spare_record_is_enough_to_uninstall() {
    for (host, folder) in FOLDERS {
        let install = Install::open(&format!("cceb843/install-{host}-tools"));
        fs::remove_dir_all(install.world.path(&format!("{folder}/skillroute"))).unwrap();
        install.assert_uninstall_leaves_no_trace();
    }
}

/// Every install whose server `farm` was moved behind the gateway.
fn with_moved_servers() -> impl Iterator<Item = Install> {
    let hosts =
        FOLDERS[..4].iter().map(|(host, _)| ("a35200e", *host)).chain(FOLDERS.map(|(host, _)| ("cceb843", host)));
    hosts.map(|(release, host)| Install::open(&format!("{release}/install-{host}-tools")))
}

#[test]
fn a_moved_server_comes_back_with_the_users_edit() {
    for command in [&["install", "--live"][..], &["uninstall"]] {
        for install in with_moved_servers() {
            let (path, text) =
                (format!("{}/skillroute/servers.json", install.folder), install.text("skillroute/servers.json"));
            assert_lacks(&install.settings(), &["farm-server"]);
            install.world.write(&path, &text.replace("farm-server", "ranch-server"));
            install.manage(command);
            assert_has(&install.settings(), &["ranch-server"]);
            assert_lacks(&install.settings(), &["farm-server", "servers.json"]);
            assert!(
                !text.contains("sell_tractor") || install.settings().contains("sell_tractor"),
                "its filter is lost"
            );
        }
    }
}

#[test]
fn a_gateway_that_the_user_has_edited_goes_and_a_reused_name_keeps_both_servers() {
    for command in [&["install", "--live"][..], &["uninstall"]] {
        let install = Install::open("cceb843/install-claude-code-tools");
        let mut state = parse(&install.world.read("home/.claude.json"));
        state["mcpServers"]["skillroute"]["timeout"] = 9.into();
        state["mcpServers"]["farm"] = json!({"command": "other-server"});
        install.world.write("home/.claude.json", &state.to_string());
        let mut behind = install.file("skillroute/servers.json");
        behind["mcpServers"]["mill"] = json!({"url": "http://localhost:1/mcp", "excludeTools": ["burn"]});
        install.world.write("home/.claude/skillroute/servers.json", &behind.to_string());

        install.manage(command);
        let servers = &parse(&install.world.read("home/.claude.json"))["mcpServers"];
        assert_eq!([&servers["farm"]["command"], &servers["farm-2"]["command"]], ["other-server", "farm-server"]);
        assert_eq!(servers["mill"], json!({"url": "http://localhost:1/mcp", "type": "http"}));
        assert_eq!(servers["skillroute"], Value::Null);
        assert_eq!(install.file("settings.json")["permissions"]["ask"], json!(["mcp__mill"]));
        assert_eq!(install.text("skillroute/servers.json"), "");

        // They are the user's own from now on.
        install.manage(&["uninstall"]);
        assert_eq!(&parse(&install.world.read("home/.claude.json"))["mcpServers"], servers);
    }
}

#[test]
fn a_moved_server_comes_back_from_the_gateways_file_alone() {
    for install in with_moved_servers() {
        for copy in ["skillroute", ".skillroute"] {
            let _ = fs::remove_file(install.world.path(&format!("{}/{copy}/manifest.json", install.folder)));
        }
        let had_filter = (install.text("skillroute/servers.json") + &install.settings()).contains("sell_tractor");
        install.manage(&["uninstall"]);
        assert_has(&install.settings(), &["farm-server"]);
        assert_lacks(&install.settings(), &["servers.json"]);
        assert_eq!(install.settings().contains("sell_tractor"), had_filter);
    }
}

#[test]
fn the_user_of_an_old_install_is_told_to_run_install_and_no_saving_is_claimed() {
    for sample in ["a35200e/install-gemini", "cceb843/install-codex", "cceb843/install-pi"] {
        let install = Install::open(sample);
        let is_told =
            |conversation| install.prompt(conversation, TIDE)["systemMessage"].to_string().contains("install");
        assert_eq!([is_told("a"), is_told("a")], [true, false]);
        assert!(install.world.json(&["stats"])["net_saving"]["bytes"].as_i64().unwrap() < 0);
        install.manage(&["install"]);
        assert!(!is_told("b"));
    }
}

#[cfg(feature = "mcp")]
#[test]
fn the_wired_gateway_refuses_calls_and_says_what_to_run() {
    for install in with_moved_servers() {
        let words =
            gateway_command(&install.file("skillroute/manifest.json")).expect("the gateway's entry is recorded");
        let mut client = super::client::Client::start(install.world.command(&words[0]).args(&words[1..]));
        let answer = client.ask("tools/call", json!({"name": "call", "arguments": {"id": "farm/feed_goats"}}));
        assert_has(&answer.to_string(), &["\"isError\":true", &format!("skillroute install {}", install.host)]);
    }
}

/// The program and arguments of the server entry that `install` put into the host's settings.
#[cfg(feature = "mcp")]
fn gateway_command(value: &Value) -> Option<Vec<String>> {
    match value {
        Value::Object(_) if value["command"][1] == "serve" => serde_json::from_value(value["command"].clone()).ok(),
        Value::Object(_) if value["args"][0] == "serve" => {
            let words = [&value["command"]].into_iter().chain(value["args"].as_array()?);
            words.map(|word| word.as_str().map(str::to_owned)).collect()
        }
        Value::Object(members) => members.values().find_map(gateway_command),
        Value::Array(items) => items.iter().find_map(gateway_command),
        _ => None,
    }
}

/// Claude Code, after some conversations.
fn in_use() -> [Install; 2] {
    ["a35200e/hooked", "cceb843/hooked"].map(Install::open)
}

#[test]
fn the_hooks_ledger_lines_count_for_their_host() {
    for Install { world, .. } in in_use() {
        let lines = parse_all(&world.sample["data/skillroute/ledger.jsonl"]);
        let live = lines.iter().filter(|line| line["kind"] == "skill" && line["conversation"] == "live");
        let injected: u64 = live.filter_map(|line| line["host"]["injected"]["bytes"].as_u64()).sum();
        let balances = json!({
            "shadow": {"prompts": 1, "loads": 1, "recall": 1.0},
            "live": {"prompts": 3, "loads": 1, "recall": 1.0, "injected": {"bytes": injected}},
        });
        assert_holds(&world.json(&["stats"]), json!({"skipped_lines": 0, "hosts": {"claude-code": balances}}));
        let query = "which shelf3 does widget3 sit on in the storeroom downstairs?";
        world.write("project/old.jsonl", &json!({"query": query, "required": ["fact-3"]}).to_string());
        assert_has(&world.run(&["memory", "label", "old.jsonl", "--host", "claude-code"]), &["Kept 1 label"]);
    }
}

#[test]
fn a_conversation_that_has_had_the_capsule_does_not_get_it_again() {
    for install in in_use() {
        assert_lacks(&install.ask("live", TIDE), &["Open the shop."]);
    }
}

#[test]
fn a_capsule_stays_switched_on_until_it_is_switched_off() {
    for install in in_use() {
        assert_has(&install.ask("new", TIDE), &["Open the shop.", "No printing", "Book the stall."]);
        install.world.run(&["capsule", "off"]);
        assert_lacks(&install.ask("newer", TIDE), &["Open the shop."]);
    }
}
