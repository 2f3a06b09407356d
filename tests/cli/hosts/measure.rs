//! `stats` counts what happened to a listing, and the user is told once when nothing did.

use std::process::Command;

use serde_json::{Value, json};

use super::{Home, PLOT, TIDE, UNRELATED, assert_has, assert_lacks};
use crate::sandbox::{Output, PYTHON, isolate};

/// Runs the installed plugin on a system prompt, and prints that prompt and the answer as the user would see it.
const HERMES: &str = r#"
import json, sys
from pathlib import Path
sys.dont_write_bytecode = True
sys.path.insert(0, sys.argv[1])
import skillroute
plugin = skillroute.Plugin(Path(sys.argv[1], "skillroute"))
plugin.before_turn(session_id=sys.argv[2], user_message="thanks")
plugin.before_turn(session_id=sys.argv[2], user_message=sys.argv[3])
request = {"messages": [{"role": "system", "content": sys.stdin.read()}]}
request = (plugin.before_request(request, session_id=sys.argv[2]) or {"request": request})["request"]
print(json.dumps([request["messages"][0]["content"], plugin.after_turn(response_text="Done.") or ""]))
"#;

impl Home {
    fn balance(&self) -> Value {
        self.json(&["stats"])["hosts"][self.host]["live"].clone()
    }

    fn hermes_turn(&self, conversation: &str, system: &str) -> [String; 2] {
        let mut python = Command::new(&*PYTHON);
        isolate(&mut python, &self.path("home")).env("PYTHONUTF8", "1");
        python.current_dir(self.path("")).args(["-c", HERMES]).arg(self.path(self.own("plugins")));
        serde_json::from_value(Output::of(python.args([conversation, UNRELATED]), system).ok().json()).unwrap()
    }

    /// Ends a turn of Claude Code whose transcript has this listing, and returns what the user is told.
    fn end_turn(&self, conversation: &str, listing: &str, context_tokens: u64) -> String {
        let row = json!({"type": "attachment", "attachment": {"type": "skill_listing", "content": listing}});
        self.write("chat.jsonl", format!("{{\"type\": \"user\"}}\n{row}\n"));
        let event = json!({"hook_event_name": "Stop", "context_window": {"context_window_size": context_tokens}});
        self.send(conversation, event)["systemMessage"].as_str().unwrap_or_default().to_owned()
    }
}

fn plots() -> impl Iterator<Item = String> {
    (0..60).map(|number| format!("{}-plot{number}", ["wheat", "barley"][number % 2]))
}

fn hermes_listing() -> String {
    let own: String = plots().map(|id| format!("  {id}:\n    - {id}: {}...\n", &PLOT[..57])).collect();
    let email = "  email: Read and send mail.\n    - himalaya: CLI to manage emails\n";
    let unseen = "  plugins:\n    - stranger: A skill from somewhere else,\nover two lines\n";
    format!("Be brief.\n<available_skills>\n{email}{own}{unseen}</available_skills>\nThe end.")
}

#[test]
fn hermes_keeps_its_categories_and_strangers_and_stats_has_the_bytes_that_went() {
    let home = Home::farm("hermes");
    home.add_at(&home.own("skills/email/himalaya"), "name: himalaya\ndescription: CLI to manage emails");
    home.go_live();
    let native = hermes_listing();
    let [system, shown] = home.hermes_turn("a", &native);
    assert_has(
        &system,
        &[
            "\n  email: Read and send mail.\n    - himalaya",
            "  plugins:\n    - stranger: A skill from somewhere else,\nover two lines\n",
        ],
    );
    plots().for_each(|id| assert_has(&system, &[&id]));
    // Hermes has not listed it.
    assert_lacks(&system, &["kiln"]);
    assert_eq!(shown, "");
    let balance = home.balance();
    assert!(system.len() < native.len());
    assert_eq!(
        [&balance["net_saving"]["bytes"], &balance["estimated_prompts"]],
        [2 * (native.len() - system.len()), 0]
    );
}

#[test]
fn a_listing_that_hermes_words_otherwise_saves_nothing_and_the_user_is_told_once() {
    for (old, new) in [("available_skills", "abilities"), ("    - ", "    * ")] {
        let home = Home::live_farm("hermes");
        let native = hermes_listing().replace(old, new);
        let [first, second] = ["a", "b"].map(|conversation| home.hermes_turn(conversation, &native));
        assert_eq!([&first[0], &second[0], &second[1]], [&native, &native, ""]);
        assert_has(&first[1], &["Done.\n\nskillroute saves nothing", "skillroute install hermes"]);
        assert_eq!(home.balance()["net_saving"]["bytes"], 0);
        home.install(&[]);
        assert_has(&home.hermes_turn("c", &native)[1], &["saves nothing"]);
    }
}

#[test]
fn a_plugin_that_never_finds_a_listing_claims_nothing_and_the_user_is_told_once() {
    let home = Home::live_farm("opencode");
    let told: Vec<bool> = (0..5).map(|_| home.ask("a", UNRELATED).contains("saves nothing")).collect();
    assert_eq!(told, [false, false, true, false, false]);
    assert!(home.balance()["net_saving"]["bytes"].as_i64().unwrap() <= 0);
}

#[test]
fn claude_codes_transcript_replaces_the_estimate() {
    let home = Home::live_farm("claude-code");
    home.ask("a", UNRELATED);
    assert_eq!(home.balance()["estimated_prompts"], 1);
    assert_has(&home.run(&["stats"]).ok().stdout, &["is an estimate"]);

    let listing: String = plots().map(|id| format!("- {id}\n")).chain(["- init: Start a project".to_owned()]).collect();
    assert_eq!(home.end_turn("a", &listing, 1_000_000), "");
    let balance = home.balance();
    assert_eq!(
        [&balance["native"]["bytes"], &balance["estimated_prompts"]],
        [listing.len() + 60 * (PLOT.len() + 2), 0]
    );
    assert!(balance["net_saving"]["bytes"].as_i64().unwrap() > 0);
}

#[test]
fn claude_codes_transcript_shows_when_nothing_was_saved() {
    let described: String = plots().map(|id| format!("- {id}: {PLOT}\n")).collect();
    let full = plots().map(|id| format!("- {id}\n")).collect::<String>() + &"- other: Words\n".repeat(480);
    for (listing, context_tokens) in [(described, 1_000_000), (full, 200_000)] {
        let home = Home::live_farm("claude-code");
        let told = ["a", "b"].map(|conversation| {
            home.ask(conversation, UNRELATED);
            home.end_turn(conversation, &listing, context_tokens).contains("saves nothing")
        });
        assert_eq!(told, [true, false]);
        assert!(home.balance()["net_saving"]["bytes"].as_i64().unwrap() < 0);
        assert_eq!(home.install(&[]).contains("left whole"), context_tokens == 200_000);
    }
}

#[test]
fn settings_that_have_lost_our_switch_save_nothing() {
    let home = Home::live_farm("gemini");
    home.ask("a", TIDE);
    let before = home.balance();
    assert!(before["net_saving"]["bytes"].as_i64().unwrap() > 0 && before["estimated_prompts"] == 1, "{before}");
    let mut settings = home.json_file(&home.settings_file());
    settings["skills"] = json!({});
    home.write(home.settings_file(), settings.to_string());
    assert_has(&home.send("b", home.prompt_event(UNRELATED))["systemMessage"].to_string(), &["saves nothing"]);
    assert_eq!(home.balance()["net_saving"], before["net_saving"]);
    assert!(!home.path(home.catalogue_file()).exists());
}

#[cfg(unix)]
#[test]
fn gemini_is_asked_once_after_each_update_whether_the_switch_holds() {
    use std::os::unix::fs::PermissionsExt;

    let home = Home::live_farm("gemini");
    let turn = |conversation: &str| {
        home.ask(conversation, UNRELATED);
        let mut hook = home.command(&["hook", "gemini"]);
        let event = json!({"hook_event_name": "AfterAgent", "session_id": conversation});
        Output::of(hook.env("PATH", home.path("bin")), event.to_string()).ok().stdout
    };
    let update = |state: &str| {
        let names: String = home.listed_in("").iter().map(|id| format!("echo '{id} [{state}]'\n")).collect();
        let program =
            home.write("bin/gemini", format!("#!/bin/sh\necho run >> '{}'\n{names}", home.path("runs").display()));
        std::fs::set_permissions(program, std::fs::Permissions::from_mode(0o755)).unwrap();
    };
    update("Disabled");
    assert_lacks(&(turn("a") + &turn("b")), &["saves nothing"]);
    let saved = home.balance()["net_saving"]["bytes"].as_i64().unwrap();
    update("Enabled");
    assert_eq!((turn("c") + &turn("d")).matches("saves nothing").count(), 1);
    assert_eq!(home.read("runs"), "run\nrun\n");
    assert!(home.balance()["net_saving"]["bytes"].as_i64().unwrap() < saved);
}
