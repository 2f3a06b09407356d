//! The hosts, with payloads and files in their real shapes. No host is needed.

mod bill;
mod catalogue;
mod discovery;
mod extras;
mod hook;
mod install;
mod javascript;
mod measure;
mod plugin_hosts;
mod plugins;
mod privacy;
mod program;
mod records;
mod replay;
mod stats;
mod takes_nothing;
mod tools;
mod trust;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::sandbox::{Output, Sandbox};

const HOSTS: [&str; 7] = ["hermes", "claude-code", "codex", "gemini", "pi", "opencode", "openclaw"];
#[cfg(unix)]
const WITH_JAVASCRIPT: [&str; 3] = ["pi", "opencode", "openclaw"];
/// All but Codex.
const SHORTENED: [&str; 6] = ["hermes", "claude-code", "gemini", "pi", "opencode", "openclaw"];
const PLOT: &str =
    "Sow, water, weed and harvest one of the fields, and keep a record of what it yields. Use it in any season.";
const SKILLS: [(&str, &str); 6] = [
    ("tide-report", "Write the harbour tide report"),
    ("image-resize", "Resize and compress photos"),
    ("sourdough", "Feed a sourdough starter and bake bread"),
    ("beehive", "Inspect hives and harvest honey"),
    ("kiln", "Fire pottery in an electric kiln"),
    ("loom", "Weave cloth on a floor loom"),
];
const TIDE: &str = "write today's harbour tide report";
const UNRELATED: &str = "which composer finished exactly nine symphonies before the nineteenth century had ended?";

/// One host's folder in a throwaway home.
struct Home {
    sandbox: Sandbox,
    host: &'static str,
}

impl std::ops::Deref for Home {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Home {
    fn new(host: &'static str) -> Home {
        let home = Home { sandbox: Sandbox::new(), host };
        // Keeps a search for the project's top inside the sandbox.
        fs::create_dir(home.path(".git")).unwrap();
        SKILLS.iter().for_each(|(name, description)| home.add(name, description));
        home
    }

    fn live(host: &'static str) -> Home {
        let home = Home::new(host);
        home.go_live();
        home
    }

    /// With enough skills for a shorter listing to save something.
    fn farm(host: &'static str) -> Home {
        let home = Home::new(host);
        home.add_plots(60, PLOT);
        home
    }

    fn live_farm(host: &'static str) -> Home {
        let home = Home::farm(host);
        home.go_live();
        home
    }

    /// A path inside the host's folder, relative to the sandbox.
    fn own(&self, relative: &str) -> String {
        let folder = match self.host {
            "pi" => "pi/agent",
            "opencode" => "config/opencode",
            host => host.trim_end_matches("-code"),
        };
        format!("home/.{folder}/{relative}")
    }

    fn settings_file(&self) -> String {
        self.own(match self.host {
            "hermes" => "config.yaml",
            "codex" => "config.toml",
            "opencode" => "opencode.json",
            "openclaw" => "openclaw.json",
            _ => "settings.json",
        })
    }

    /// Holds the user's MCP servers.
    fn servers_file(&self) -> String {
        match self.host {
            "claude-code" => "home/.claude.json".to_owned(),
            "pi" => self.own("mcp.json"),
            _ => self.settings_file(),
        }
    }

    fn catalogue_file(&self) -> String {
        self.own(match self.host {
            "hermes" | "opencode" => "plugins/skillroute/catalogue.md",
            "pi" | "openclaw" => "extensions/skillroute/catalogue.md",
            "claude-code" => "rules/skillroute.md",
            "codex" => "AGENTS.md",
            _ => "GEMINI.md",
        })
    }

    /// OpenClaw shows the hook's text for one turn, so there it must come again.
    fn keeps_hints(&self) -> bool {
        self.host != "openclaw"
    }

    fn json_file(&self, relative: &str) -> Value {
        serde_json::from_str(&self.read(relative)).unwrap()
    }

    fn add(&self, name: &str, description: &str) {
        self.add_at(&self.own(&format!("skills/{name}")), &format!("name: {name}\ndescription: {description}"));
    }

    fn add_at(&self, folder: &str, frontmatter: &str) {
        self.write(format!("{folder}/SKILL.md"), format!("---\n{frontmatter}\n---\nSteps go here.\n"));
    }

    #[track_caller]
    fn install(&self, flags: &[&str]) -> String {
        self.run(&[&["install", self.host, "--yes"], flags].concat()).ok().stdout
    }

    #[track_caller]
    fn uninstall(&self) {
        self.run(&["uninstall", self.host]).ok();
    }

    fn go_live(&self) {
        self.install(&["--live"]);
        if self.host == "codex" {
            self.trust_codex_hooks();
            self.install(&["--live"]);
        }
    }

    fn add_plots(&self, count: usize, description: &str) {
        (0..count)
            .for_each(|number| self.add(&format!("{}-plot{number}", ["wheat", "barley"][number % 2]), description));
    }

    /// Writes what Codex's /hooks screen writes. The host benchmark does this through the real program.
    fn trust_codex_hooks(&self) {
        let mut settings = fs::read_to_string(self.path(self.settings_file())).unwrap_or_default();
        let hooks = self.json_file(&self.own("hooks.json"));
        for (event, label) in [
            ("SessionStart", "session_start"),
            ("UserPromptSubmit", "user_prompt_submit"),
            ("PostToolUse", "post_tool_use"),
        ] {
            let groups = hooks["hooks"][event].as_array().unwrap();
            let (command, matcher) =
                (&groups.last().unwrap()["hooks"][0]["command"], groups.last().unwrap().get("matcher"));
            let matcher = matcher.map(|matcher| format!(r#","matcher":{matcher}"#)).unwrap_or_default();
            let identity = format!(
                r#"{{"event_name":"{label}","hooks":[{{"async":false,"command":{command},"timeout":10,"type":"command"}}]{matcher}}}"#
            );
            let key = format!("{}:{label}:{}:0", self.path(self.own("hooks.json")).display(), groups.len() - 1);
            settings += &format!("\n[hooks.state.'{key}']\ntrusted_hash = \"sha256:{}\"\n", sha256(&identity));
        }
        self.write(self.settings_file(), settings);
    }

    /// Adds the fields that the host sends with every event.
    #[track_caller]
    fn send(&self, conversation: &str, event: Value) -> Value {
        let mut payload =
            json!({"session_id": conversation, "cwd": self.path(""), "transcript_path": self.path("chat.jsonl")});
        payload.as_object_mut().unwrap().extend(event.as_object().unwrap().clone());
        self.pipe(&["hook", self.host], payload.to_string()).ok().json()
    }

    fn prompt_event(&self, prompt: &str) -> Value {
        match self.host {
            "hermes" => json!({"hook_event_name": "pre_llm_call", "tool_name": null, "tool_input": null, "extra": {
                "user_message": prompt, "conversation_history": [], "platform": "cli"}}),
            "claude-code" => {
                json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt, "prompt_id": "p", "permission_mode": "default"})
            }
            "codex" => {
                json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt, "turn_id": "t", "model": "gpt-5.5"})
            }
            "pi" | "opencode" | "openclaw" => {
                json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt, "session_key": "agent:main:main"})
            }
            _ => json!({"hook_event_name": "BeforeAgent", "prompt": prompt, "timestamp": "2026-01-05T09:00:00.000Z"}),
        }
    }

    /// What the hook adds to a prompt.
    #[track_caller]
    fn ask(&self, conversation: &str, prompt: &str) -> String {
        injected(&self.send(conversation, self.prompt_event(prompt)))
    }

    /// Compacts in this host's way. Returns what the hook adds at once, and the event of the next prompt.
    fn compact(&self, conversation: &str, next_prompt: &str) -> (String, Value) {
        let (mut at_once, mut prompt) = (String::new(), self.prompt_event(next_prompt));
        match self.host {
            "hermes" => {
                prompt["extra"]["conversation_history"] =
                    json!([{"role": "user", "content": "[CONTEXT COMPACTION — REFERENCE ONLY] …"}])
            }
            "pi" | "opencode" | "openclaw" => drop(self.send(conversation, json!({"hook_event_name": "PostCompact"}))),
            "gemini" => drop(self.write("chat.jsonl", r#"{"type":"user","content":[{"text":"<state_snapshot>…"}]}"#)),
            _ => {
                at_once =
                    injected(&self.send(conversation, json!({"hook_event_name": "SessionStart", "source": "compact"})))
            }
        }
        (at_once, prompt)
    }

    /// Reports a load in the way that this host's agent makes one.
    fn load(&self, conversation: &str, name: &str) {
        let event = match self.host {
            "hermes" => {
                json!({"hook_event_name": "post_tool_call", "tool_name": "skill_view", "tool_input": {"name": name},
                "extra": {"result": "{\"success\": true}"}})
            }
            "claude-code" => {
                json!({"hook_event_name": "PostToolUse", "tool_name": "Skill", "tool_input": {"skill": name},
                "tool_response": {"success": true, "commandName": name}})
            }
            "opencode" => json!({"hook_event_name": "PostToolUse", "tool_name": "skill", "tool_input": {"name": name}}),
            "pi" | "openclaw" => json!({"hook_event_name": "PostToolUse", "tool_name": "read",
                "tool_input": {"path": self.path(self.own(&format!("skills/{name}/SKILL.md")))}}),
            "codex" => self.shell_event(&format!("sed -n 1,200p {}/SKILL.md", self.own(&format!("skills/{name}")))),
            _ => self.shell_event(&format!("skillroute skills gemini load {name}")),
        };
        assert_eq!(self.send(conversation, event), json!({}));
    }

    fn shell_event(&self, command: &str) -> Value {
        let (event, tool) = match self.host {
            "hermes" => ("post_tool_call", "terminal"),
            "gemini" => ("AfterTool", "run_shell_command"),
            "pi" | "opencode" => ("PostToolUse", "bash"),
            "openclaw" => ("PostToolUse", "exec"),
            _ => ("PostToolUse", "Bash"),
        };
        json!({"hook_event_name": event, "tool_name": tool, "tool_input": {"command": command}, "tool_response": "done"})
    }

    fn skills(&self, words: &[&str]) -> Output {
        self.run(&[&["skills", self.host], words].concat())
    }

    /// The ids that the agent would be shown from `folder`.
    fn listed_in(&self, folder: &str) -> Vec<String> {
        let mut command = self.bare_command();
        command.current_dir(self.path(folder)).args(["skills", self.host, "list", "--index"]).arg(self.path("index"));
        let listing = Output::of(&mut command, "").ok().stdout;
        listing.lines().map(|line| line[2..].split(": ").next().unwrap().to_owned()).collect()
    }

    /// Every file and folder in the home, with its content.
    fn snapshot(&self) -> BTreeMap<PathBuf, Option<String>> {
        fn walk(folder: &Path, found: &mut BTreeMap<PathBuf, Option<String>>) {
            for path in fs::read_dir(folder).unwrap().map(|child| child.unwrap().path()) {
                found.insert(path.clone(), fs::read(&path).ok().map(|bytes| bytes.escape_ascii().to_string()));
                if path.is_dir() {
                    walk(&path, found);
                }
            }
        }
        let mut found = BTreeMap::new();
        walk(&self.path("home"), &mut found);
        found
    }
}

/// The binary, as a command line has it.
fn typed_program() -> String {
    std::path::absolute(crate::sandbox::BINARY).unwrap().to_str().unwrap().replace('\\', "/")
}

fn injected(reply: &Value) -> String {
    reply["context"]
        .as_str()
        .or(reply["hookSpecificOutput"]["additionalContext"].as_str())
        .unwrap_or_default()
        .to_owned()
}

fn sha256(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[track_caller]
fn assert_has(text: &str, words: &[&str]) {
    words.iter().for_each(|word| assert!(text.contains(word), "no {word:?} in {text}"));
}

#[track_caller]
fn assert_lacks(text: &str, words: &[&str]) {
    words.iter().for_each(|word| assert!(!text.contains(word), "{word:?} in {text}"));
}
