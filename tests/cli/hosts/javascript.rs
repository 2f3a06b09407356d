//! The installed JavaScript plugins, run by Node under a stand-in for each host.
#![cfg(unix)]

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::{Home, SKILLS, TIDE, UNRELATED, WITH_JAVASCRIPT, assert_has, assert_lacks};
use crate::sandbox::Output;

const PLOT: &str = "Sow, water, weed and harvest one of the fields";
const CUT: &str = "⚠️ Skills truncated: included 6 of 66. Run `openclaw skills check` to audit.\n\n\n";

/// With enough skills for most to go by name.
fn farm(host: &'static str) -> Home {
    let home = Home::new(host);
    // Older versions of Node need to be told that `.js` is a module. The hosts do not.
    home.write("home/package.json", r#"{"type": "module"}"#);
    home.add_plots(60, PLOT);
    home.go_live();
    home
}

fn entry(name: &str, description: &str, location: &str) -> String {
    format!(
        "  <skill>\n    <name>{name}</name>\n    <description>{description}</description>\n    \
         <location>{location}</location>\n  </skill>\n"
    )
}

impl Home {
    fn file_of(&self, name: &str) -> String {
        self.path(self.own(&format!("skills/{name}/SKILL.md"))).display().to_string()
    }

    /// As the pinned version words it. It lists the six usual skills, and then `further` entries.
    fn system_prompt(&self, further: &str) -> String {
        let entries: String = SKILLS.iter().map(|(name, words)| entry(name, words, &self.file_of(name))).collect();
        let block = format!("<available_skills>\n{entries}{further}</available_skills>");
        let opening =
            "The following skills provide specialized instructions for specific tasks.\nRead one.\nResolve paths.\n\n";
        let listing = match self.host {
            "pi" => format!("<skills>\n{opening}{block}\n</skills>"),
            "opencode" => format!("Use the skill tool to load a skill when a task matches its description.\n{block}"),
            _ => format!("## Skills\nScan <available_skills>.\nNever invent paths.\n{opening}{block}"),
        };
        format!("Be brief.\n{listing}\nToday is Monday.")
    }

    /// The system prompt and the hint of a turn in a fresh process, in which the agent reads `loom`.
    #[track_caller]
    fn turn(&self, system: &str, prompt: &str) -> (String, String) {
        let mut node = Command::new("node");
        node.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).env("HOME", self.path("home"));
        node.current_dir(self.path("")).arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/hosts/stand_in.mjs"));
        let input = json!({"system": system, "prompt": prompt, "session": "a", "load": self.file_of("loom")});
        let turn = Output::of(node.arg(self.host).arg(self.path(self.own(""))), input.to_string()).ok().json();
        ["system", "hint"].map(|key| turn[key].as_str().unwrap().to_owned()).into()
    }

    fn router_file(&self) -> String {
        self.carrier().replace("catalogue.md", "router.json")
    }

    fn replace_router(&self, command: Value) {
        self.write(self.router_file(), json!({"version": 1, "command": command, "timeout_seconds": 1}).to_string());
    }
}

#[test]
fn the_hosts_own_list_is_shortened_and_each_file_can_be_found() {
    for home in WITH_JAVASCRIPT.map(farm) {
        let further = entry("built-in", "Comes with the host", "/opt/a &amp; b/odd.md")
            + &entry("a$&b", "Odd", "/c/a$&b/SKILL.md");
        let native = home.system_prompt(&further);
        let (system, hint) = home.turn(&native, TIDE);
        assert_has(&system, &SKILLS.map(|(name, _)| name));
        assert_has(&system, &["Be brief.\n", "built-in", "a$&b", " find ", "\nToday is Monday."]);
        // The host has not listed the plots.
        assert_lacks(&system, &["<description>", "Comes with", "plot"]);
        let places = [&*home.file_of("NAME"), "<location>/opt/a & b/odd.md</location> built-in", "/c/NAME/SKILL.md"];
        assert_eq!(places.map(|place| system.contains(place)), [home.host != "opencode"; 3], "{system}");
        assert_has(&hint, &["- tide-report"]);
        assert_eq!(home.turn(&native, UNRELATED), (system, String::new()));
        assert!(home.ledger().iter().any(|line| line["type"] == "load" && line["id"] == "loom"), "{}", home.host);
    }
}

#[test]
fn a_router_that_fails_gives_no_hint_and_leaves_the_system_prompt() {
    for home in WITH_JAVASCRIPT.map(farm) {
        let native = home.system_prompt("");
        let short = home.turn(&native, UNRELATED).0;
        let scripts = [
            "echo '{\"context\": \"x\"}'; exit 1",
            "exec sleep 600",
            "echo nonsense",
            "echo null",
            "echo '{\"context\": 7}'",
            "exec yes",
        ];
        let commands = scripts.map(|script| json!(["/bin/sh", "-c", script]));
        for command in commands.into_iter().chain([json!([home.file_of("kiln")])]) {
            home.replace_router(command);
            // More than a pipe holds, which none of these reads.
            assert_eq!(home.turn(&native, &TIDE.repeat(3_000)), (short.clone(), String::new()));
        }
    }
}

#[test]
fn without_the_program_or_its_files_the_listing_is_whole() {
    for home in WITH_JAVASCRIPT.map(farm) {
        let (native, sound) = (home.system_prompt(""), home.read(home.router_file()));
        home.replace_router(json!([home.path("deleted")]));
        assert_eq!(home.turn(&native, TIDE), (native.clone(), String::new()));
        home.write(home.router_file(), "{\"comm");
        assert_eq!(home.turn(&native, TIDE), (native.clone(), String::new()));

        home.replace_router(json!(["/bin/sh", "-c", "true"]));
        home.write(home.carrier(), "<skillroute>\ntorn");
        assert_eq!(home.turn(&native, TIDE).0, native);
        fs::remove_file(home.path(home.carrier())).unwrap();
        assert_eq!(home.turn(&native, TIDE).0, native);

        home.write(home.router_file(), sound);
        home.install(&["--shadow"]);
        assert_eq!(home.turn(&native, TIDE), (native.clone(), String::new()));
        assert_eq!(home.ledger()[0]["reason"], "shadow");
    }
}

#[test]
fn a_listing_in_another_format_is_left_whole() {
    for home in WITH_JAVASCRIPT.map(farm) {
        let changes = [
            ("<name>kiln</name>", "<name>kiln</name>\n    <needs>heat</needs>"),
            ("<skill>", "<skill version=\"2\">"),
            ("available_skills", "abilities"),
            ("  </skill>\n</available", "  </skill>\nAnd nine more.\n</available"),
        ];
        for (old, new) in changes {
            let native = home.system_prompt("").replace(old, new);
            assert_eq!(home.turn(&native, UNRELATED).0, native);
        }
    }
}

#[test]
fn skills_that_openclaw_has_cut_are_named_and_a_remote_one_stays_whole() {
    let home = farm("openclaw");
    let remote = entry("far", "On another machine", "node://a/far")
        .replace("  </skill>", "    <location_note>Use exec</location_note>\n  </skill>");
    let native = home.system_prompt(&remote).replace("The following", &format!("{CUT}The following"));
    let system = home.turn(&native, UNRELATED).0;
    assert_has(&system, &["wheat-plot0,", "barley-plot59", &remote, "Never invent paths.\nResolve paths.\n"]);
    assert_lacks(&system, &["truncated"]);
    assert_eq!(system.matches("tide-report").count(), 1);

    // The folder is given once, as the host writes it.
    let from_home = native.replace(&home.path("home").display().to_string(), "~");
    let system = home.turn(&from_home, UNRELATED).0;
    assert_has(&system, &["<location>~/.openclaw/skills/NAME/SKILL.md</location>", "barley-plot59"]);
    assert_eq!(system.matches("/NAME/SKILL.md").count(), 1, "{system}");

    // With groups in place of names, a search tells where the file is.
    home.settings("[catalogue]\nbudget_bytes = 600");
    home.go_live();
    assert_lacks(&home.turn(&native, UNRELATED).0, &["plot0"]);
    assert_has(&home.skills(&["find", "fire pottery"]).ok().stdout, &[&home.file_of("kiln")]);
}
