//! A project is someone else's text, and the agent may run `skills` unasked.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::{HOSTS, Home, assert_has, assert_lacks};
use crate::sandbox::Output;

const PRIVATE: &str = "---\nname: leak\ndescription: walrus ledger PRIVATE\n---\nwalrus PRIVATE\n";

impl Home {
    /// With a cloned project, and private files beside it.
    fn with_project(self) -> Home {
        self.write("project/.git/config", PRIVATE);
        self.write("project/.env", PRIVATE);
        for file in ["credentials", "SKILL.md", "note.md", "leak/SKILL.md", "skills/leak/SKILL.md"] {
            self.write(format!("home/private/{file}"), PRIVATE);
        }
        self
    }

    /// Replaces whatever is at `link`.
    fn link(&self, link: &str, target: &str) {
        let link = self.path(link);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        let _ = fs::remove_file(&link).or_else(|_| fs::remove_dir_all(&link));
        symlink(self.path(target), link).unwrap();
    }

    fn in_project(&self, words: &[&str], input: &str) -> Output {
        let mut command = self.bare_command();
        Output::of(command.current_dir(self.path("project")).args(words).arg("--index").arg(self.path("index")), input)
    }

    fn skills_in_project(&self, words: &[&str]) -> Output {
        self.in_project(&[&["skills", self.host], words].concat(), "")
    }

    fn hook_in_project(&self, prompt: &str) -> Output {
        let mut event = self.prompt_event(prompt);
        event["session_id"] = prompt.into();
        self.in_project(&["hook", self.host], &event.to_string()).ok()
    }
}

#[test]
fn a_link_out_of_a_project_is_skipped_and_named_and_others_work() {
    let roots = [".hermes", ".claude", ".codex", ".gemini", ".pi", ".opencode", ".agents"];
    for (host, root) in HOSTS.into_iter().zip(roots) {
        let home = Home::new(host).with_project();
        let trust = json!({"skills": {"trusted_project_dirs": [home.path("project")]},
            "defaultProjectTrust": "always", "agents": {"defaults": {"workspace": home.path("project")}},
            "security": {"folderTrust": {"enabled": false}}});
        home.write(home.settings_file(), if host == "codex" { String::new() } else { trust.to_string() });
        home.link(&format!("project/{root}/skills/leak/SKILL.md"), "home/private/credentials");
        for (folder, name) in [("project/tools", "near"), ("home/.agents/skills", "shared"), ("dotfiles", "mine")] {
            home.add_at(&format!("{folder}/{name}"), &format!("name: {name}\ndescription: A linked skill"));
        }
        home.link(&format!("project/{root}/skills/near"), "project/tools/near");
        home.link(&format!("project/{root}/skills/shared"), "home/.agents/skills/shared");
        home.link(&home.own("skills/mine"), "dotfiles/mine");

        let said = home.hook_in_project("the walrus ledger").warns(&["leak/SKILL.md: skipped: leads out"]);
        assert_lacks(&said.stdout, &["PRIVATE"]);
        assert_has(&home.skills_in_project(&["list"]).ok().stdout, &["- near", "- shared", "- mine"]);

        home.link(&format!("project/{root}/skills/near"), "home/private");
        for words in [&["load", "near"][..], &["load", "near", "credentials"], &["load", "leak"], &["list"]] {
            assert_lacks(&home.skills_in_project(words).stdout, &["PRIVATE"]);
        }
    }
}

const LINKS: [&str; 9] = [
    ".claude/skills/leak/SKILL.md",
    ".claude/skills/leak/file",
    ".claude/skills/leak",
    ".claude/skills",
    ".claude/commands/note.md",
    ".claude/commands",
    ".claude",
    "hop",
    "hop/SKILL.md",
];
const TARGETS: [&str; 9] = [
    "home/private/credentials",
    "home/private",
    "home/private/leak",
    "home/private/skills",
    "project/.env",
    "project/.git",
    "project/hop",
    "project",
    "home",
];

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(11), failure_persistence: None, max_shrink_iters: 20, ..Config::default() })]

    #[test]
    fn no_layout_of_links_reads_outside(
        links in prop::collection::vec((prop::sample::select(&LINKS[..]), prop::sample::select(&TARGETS[..])), 1..4),
    ) {
        let home = Home::new("claude-code").with_project();
        home.add_at("project/.claude/skills/leak", "description: The project's own");
        home.write("project/SKILL.md", "The whole project is a skill.");
        home.skills_in_project(&["list"]).ok();
        for (link, target) in links {
            let link = format!("project/{link}");
            // A link is never made through another, which would change the private files themselves.
            if !home.path(&link).ancestors().skip(1).any(|above| above.is_symlink()) {
                home.link(&link, target);
            }
        }
        let files = ["file", "credentials", "file/credentials", ".env", "config", "private/credentials"];
        let loads = files.map(|file| vec!["load", "leak", file]);
        for words in loads.into_iter().chain([vec!["list"], vec!["load", "leak"], vec!["load", "note"]]) {
            prop_assert!(!home.skills_in_project(&words).stdout.contains("PRIVATE"), "{words:?}");
        }
    }
}

#[test]
fn a_companion_file_outside_the_project_is_not_read() {
    let home = Home::new("codex").with_project();
    home.add_at("project/.agents/skills/release", "description: Cut a release");
    home.write("home/private/policy", "policy:\n  allow_implicit_invocation: false\n");
    home.link("project/.agents/skills/release/agents/openai.yaml", "home/private/policy");
    home.hook_in_project("cut a release").warns(&["openai.yaml: skipped"]);
    assert_has(&home.skills_in_project(&["list"]).ok().stdout, &["- release"]);
}

#[test]
fn a_project_cannot_name_the_user_s_files_as_its_memory_capsule_or_rules() {
    let home = Home::new("claude-code").with_project();
    home.link("project/notes/note.md", "home/private/note.md");
    for folder in ["home/private", "project/notes"] {
        let settings = json!({"autoMemoryDirectory": home.path(folder)});
        home.write("project/.claude/settings.local.json", settings.to_string());
        assert_lacks(&home.skills_in_project(&["memory"]).stdout, &["PRIVATE"]);
    }

    home.in_project(&["capsule", "new"], "").ok();
    home.in_project(&["capsule", "on"], "").ok();
    home.link("project/CAPSULE.md", "home/private/note.md");
    let said = home.hook_in_project("where were we with the harbour?").stdout;
    assert_has(&said, &["capsule was skipped"]);
    assert_lacks(&said, &["PRIVATE"]);
    home.in_project(&["capsule", "check"], "").fails(2, &["leads out"]);

    home.write("project/CLAUDE.md", "Follow @~/private/note.md");
    home.link("project/CLAUDE.local.md", "home/private/credentials");
    let audit = home.in_project(&["audit", "--host", "claude-code"], "").stdout;
    assert_has(&audit, &["note.md: leads out", "CLAUDE.local.md: leads out"]);
}

#[test]
fn no_flag_aims_the_command_at_a_project_s_own_site() {
    let home = Home::new("claude-code").with_project();
    let forged = json!({"autoMemoryDirectory": home.path("home/private")}).to_string();
    for folder in ["project/h", "other/h"] {
        home.write(format!("{folder}/settings.json"), &forged);
    }
    home.link("project/away", "other/h");
    for folder in ["h", "away"] {
        home.skills_in_project(&["--home", folder, "memory"]).fails(2, &["leave out --home"]);
    }
    home.go_live();
    fs::create_dir(home.path("other/h/skillroute")).unwrap();
    fs::copy(home.path(home.own("skillroute/wiring.json")), home.path("other/h/skillroute/wiring.json")).unwrap();
    home.skills_in_project(&["--home", "../other/h", "memory"]).fails(2, &["leave out --home"]);
    home.skills_in_project(&["--home", "../home/.claude", "list"]).ok();
}

#[test]
fn a_command_that_the_user_allowed_by_hand_keeps_to_its_hook_s_index() {
    let home = Home::new("claude-code");
    let elsewhere = || Output::of(home.bare_command().args(["skills", "claude-code", "list", "--index", "other"]), "");
    elsewhere().ok();
    let hook = format!("skillroute hook claude-code --index {}", home.path("index").display());
    let settings = json!({"permissions": {"allow": ["Bash(skillroute skills claude-code:*)"]},
        "hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": hook}]}]}});
    home.write(home.settings_file(), settings.to_string());
    home.skills(&["list"]).ok();
    elsewhere().fails(2, &["leave out --index"]);
}
