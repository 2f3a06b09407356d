//! The installed JavaScript plugins, run by Node under a stand-in for each host.
#![cfg(unix)]

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::{Home, PLOT, SKILLS, TIDE, UNRELATED, WITH_JAVASCRIPT, assert_has, assert_lacks};
use crate::sandbox::Output;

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

fn barley(home: &Home) -> String {
    let names = (0..30).map(|number| format!("barley-plot{}", 2 * number + 1));
    names.map(|name| entry(&name, PLOT, &home.file_of(&name))).collect()
}

impl Home {
    fn file_of(&self, name: &str) -> String {
        self.path(self.own(&format!("skills/{name}/SKILL.md"))).display().to_string()
    }

    /// As the pinned version words it. It lists the six usual skills, twenty plots, and then `further` entries.
    fn system_prompt(&self, further: &str) -> String {
        let plots = (0..20).map(|number| (format!("wheat-plot{}", 2 * number), PLOT));
        let skills = SKILLS.iter().map(|(name, words)| ((*name).to_owned(), *words)).chain(plots);
        let entries: String = skills.map(|(name, words)| entry(&name, words, &self.file_of(&name))).collect();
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
        self.turn_in(self.host, system, prompt)
    }

    #[track_caller]
    fn turn_in(&self, stand_in: &str, system: &str, prompt: &str) -> (String, String) {
        let mut node = Command::new("node");
        node.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).env("HOME", self.path("home"));
        node.current_dir(self.path("")).arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/hosts/stand_in.mjs"));
        let input = json!({"system": system, "prompt": prompt, "session": "a", "load": self.file_of("loom")});
        let turn = Output::of(node.arg(stand_in).arg(self.path(self.own(""))), input.to_string()).ok().json();
        ["system", "hint"].map(|key| turn[key].as_str().unwrap().to_owned()).into()
    }

    fn router_file(&self) -> String {
        self.catalogue_file().replace("catalogue.md", "router.json")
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
        // Skills that we do not index keep their entries.
        assert_has(&system, &["Be brief.\n", &further, " find ", "\nToday is Monday."]);
        // The host has not listed the barley.
        assert_lacks(&system, &["<name>kiln", "barley"]);
        assert_eq!(system.contains(&home.file_of("NAME")), home.host != "opencode", "{system}");
        let live = &home.json(&["stats"])["hosts"][home.host]["live"];
        assert_eq!(live["net_saving"]["bytes"], native.len() - system.len() - hint.len());
        assert_eq!(live["estimated_prompts"], 0);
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
        home.write(home.catalogue_file(), "<skillroute>\ntorn");
        assert_eq!(home.turn(&native, TIDE).0, native);
        fs::remove_file(home.path(home.catalogue_file())).unwrap();
        assert_eq!(home.turn(&native, TIDE).0, native);

        home.write(home.router_file(), sound);
        home.install(&["--shadow"]);
        assert_eq!(home.turn(&native, TIDE), (native.clone(), String::new()));
        assert_eq!(home.ledger()[0]["reason"], "shadow");
    }
}

#[test]
fn a_listing_in_another_format_is_left_whole_and_the_user_is_told_once() {
    for home in WITH_JAVASCRIPT.map(farm) {
        let changes = [
            ("<name>kiln</name>", "<name>kiln</name>\n    <needs>heat</needs>"),
            ("<skill>", "<skill version=\"2\">"),
            ("available_skills", "abilities"),
            ("  </skill>\n</available", "  </skill>\nAnd nine more.\n</available"),
        ];
        let mut told = String::new();
        for (old, new) in changes {
            let native = home.system_prompt(&barley(&home)).replace(old, new);
            let (system, hint) = home.turn(&native, UNRELATED);
            assert_eq!(system, native);
            told += &hint;
        }
        assert_eq!(told.matches("Tell the user: skillroute saves nothing").count(), 1, "{}: {told}", home.host);
        assert!(home.json(&["stats"])["net_saving"]["bytes"].as_i64().unwrap() <= 0);
    }
}

#[test]
fn skills_that_openclaw_has_cut_are_named_and_a_remote_one_stays_whole() {
    let home = farm("openclaw");
    let remote = entry("far", "On another machine", "node://a/far")
        .replace("  </skill>", "    <location_note>Use exec</location_note>\n  </skill>");
    let native = home.system_prompt(&remote).replace("The following", &format!("{CUT}The following"));
    let system = home.turn(&native, UNRELATED).0;
    assert_has(&system, &["wheat-plot0", "barley-plot59", &remote, "Never invent paths.\nResolve paths.\n"]);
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

#[test]
fn opencode_2_gets_skills_by_their_folders_names() {
    let home = farm("opencode");
    home.add_at(&home.own("skills/anvil"), "name: smithy\ndescription: Forge iron horseshoes on an anvil");
    let entry = |id: &str, name: &str| {
        format!(
            "  <skill>\n    <id>{id}</id>\n    <name>{name}</name>\n    <description>{PLOT}</description>\n  </skill>\n"
        )
    };
    let ours: String = SKILLS.iter().map(|(id, _)| entry(id, id)).chain([entry("anvil", "smithy")]).collect();
    let native = format!(
        "Use the skill tool to load a skill.\nThe user may also invoke one.\n<available_skills>\n{ours}{}</available_skills>",
        entry("report", "Report")
    );
    let (system, hint) = home.turn_in("opencode2", &native, "forge iron horseshoes");
    assert_has(&system, &["anvil", &entry("report", "Report")]);
    assert_lacks(&system, &["smithy", "<id>kiln"]);
    assert_has(&hint, &["- anvil: Forge iron"]);
    let stats = home.json(&["stats"]);
    assert_eq!([&stats["loads"], &stats["hosts"]["opencode"]["live"]["estimated_prompts"]], [1, 0]);
    assert!(stats["net_saving"]["bytes"].as_i64().unwrap() > 0);
}
