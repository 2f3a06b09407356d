//! What `install` does to a host's files, and what `uninstall` gives back.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Instant;

use serde_json::json;

use super::{HOSTS, Home, TIDE, assert_has, assert_lacks, injected, sha256};

/// Settings as a person keeps them, with a hook or plugin of their own.
fn lived_in(host: &'static str) -> Home {
    let home = Home::farm(host);
    let text = match host {
        "hermes" => "# my notes\nmodel: 모델   # why\nplugins:\n    enabled:\n    - mine\nzebra: 1",
        "codex" => "# my notes\r\nmodel = '모델'   # why\r\n\r\n[skills.bundled]\r\nenabled = true\r\n",
        "openclaw" => {
            "// my notes\n{\n  model: '모델', /* why */\n  plugins: {entries: {mine: {enabled: true},},},\n}\n"
        }
        _ => {
            "\u{feff}{\n\t// my notes\n\t\"model\": \"모델\", /* why */\n\t\"hooks\": {\"PostToolUse\": [{\"hooks\": []}]}\n}"
        }
    };
    home.write(home.settings_file(), text);
    home
}

#[test]
fn install_is_idempotent_and_uninstall_gives_back_every_byte() {
    for home in HOSTS.map(lived_in).into_iter().chain(HOSTS.map(Home::new)) {
        let before = home.snapshot();
        let said = home.install(&[]);
        assert_has(&said, &["6 skills", "passed a trial run"]);
        let installed = home.snapshot();
        assert_ne!(installed, before);
        assert_has(&home.install(&[]), &["no file needs a change"]);
        assert_eq!(home.snapshot(), installed, "{}", home.host);
        assert!(!home.path("index/ledger.jsonl").exists());

        home.install(&["--shadow"]);
        home.install(&["--live"]);
        fs::remove_dir_all(home.path("index")).unwrap();
        home.uninstall();
        assert_eq!(home.snapshot(), before, "{}", home.host);
        home.uninstall();
    }
}

#[test]
fn each_host_is_shrunk_in_its_own_way_and_keeps_its_comments() {
    let expected = ["- skillroute", "\"kiln\": \"name-only\"", "trusted_hash", "\"kiln\""];
    for (home, shrunk) in HOSTS.map(lived_in).into_iter().zip(expected) {
        home.go_live();
        let settings = home.read(home.settings_file());
        assert_has(&settings, &[shrunk, "my notes", "why", "모델"]);
        assert_lacks(&settings, &["skillListing", "include_instructions"]);
    }
}

#[test]
fn only_the_read_only_command_is_allowed() {
    let claude = Home::live("claude-code");
    let program = super::typed_program();
    let shells = if cfg!(windows) { &["Bash", "PowerShell"][..] } else { &["Bash"] };
    let allowed: Vec<_> = shells.iter().map(|shell| format!("{shell}({program} skills claude-code:*)")).collect();
    assert_eq!(claude.json_file(&claude.settings_file())["permissions"], json!({"allow": allowed}));
    let gemini = Home::live_farm("gemini");
    assert_has(&gemini.read(gemini.own("policies/skillroute.toml")), &[&format!("{program} skills gemini\"")]);
}

#[test]
fn backups_are_listed_with_their_hashes() {
    let home = lived_in("claude-code");
    let original = home.read(home.settings_file());
    home.go_live();
    assert_eq!(home.read(home.own(&format!("skillroute/backups/{}", sha256(&original)))), original);
    let written = sha256(&home.read(home.settings_file()));
    assert_has(&home.read(home.own("skillroute/manifest.json")), &[&sha256(&original), &written]);
}

#[test]
fn later_edits_by_the_user_survive() {
    for home in HOSTS.map(lived_in) {
        home.go_live();
        home.write(home.settings_file(), home.read(home.settings_file()).replace("모델", "newer"));
        home.add("lathe", "Turn wood");
        home.install(&[]);
        home.write(home.settings_file(), home.read(home.settings_file()).replace("my notes", "new notes"));
        home.uninstall();
        let settings = home.read(home.settings_file());
        assert_has(&settings, &["newer", "new notes", "why"]);
        assert_lacks(
            &settings,
            &["skillroute", "kiln", "lathe", "include_instructions", "skillListingBudgetFraction", "permissions"],
        );
    }
}

#[test]
fn nothing_changes_on_a_dry_run_or_without_a_yes() {
    for home in HOSTS.map(lived_in) {
        let before = home.snapshot();
        let said = home.run(&["install", home.host, "--dry-run"]).ok().stdout;
        assert_has(&said, &["+++ ", "@@", "Nothing was changed"]);
        assert_eq!(fs::read_dir(home.path("index")).unwrap().count(), 1);
        for answer in ["", "n\n"] {
            home.pipe(&["install", home.host], answer).fails(1, &["--yes"]);
        }
        assert_eq!(home.snapshot(), before);
        home.pipe(&["install", home.host], "y\n").ok();
        assert_ne!(home.snapshot(), before);
    }
}

#[test]
fn without_a_host_it_shows_what_each_would_save_and_changes_nothing() {
    let home = Home::live("pi");
    for number in 0..100 {
        let fields = format!("name: plot-{number}\ndescription: Sow, water, weed and harvest one of the fields");
        home.add_at(&format!("home/.config/opencode/skills/plot-{number}"), &fields);
    }
    home.write("home/.gemini/settings.json", "[");
    let before = (home.snapshot(), home.files("index"));
    let said = home.run(&["install"]).ok().stdout;
    let [gemini, pi, opencode, rest] = said.split("\n\n").collect::<Vec<_>>()[..] else { panic!("{said}") };
    assert_has(gemini, &["settings.json", "correct the file"]);
    assert_has(pi, &["6 skills", "It is installed"]);
    assert_has(opencode, &["100 skills", "Shorten the skill listing", "How: skillroute install opencode"]);
    assert_has(rest, &["Not found: hermes, claude-code, codex, openclaw", "Nothing was changed"]);
    for flags in [&["--yes"][..], &["--shadow"], &["--home", "h"]] {
        home.run(&[&["install"], flags].concat()).fails(2, &[]);
    }
    assert_eq!((home.snapshot(), home.files("index")), before);
}

#[test]
fn a_skill_that_is_named_like_a_credential_hides_nothing_in_the_diff() {
    let home = Home::new("claude-code");
    home.add_plots(60, &"Sow, water, weed and harvest one of the fields. ".repeat(4));
    home.add("api-token", "Renew the token of the farm's weather service");
    assert_has(&home.run(&["install", home.host, "--dry-run"]).ok().stdout, &[r#""api-token": "name-only""#]);
}

#[test]
fn a_large_registry_is_promised_a_saving() {
    let home = Home::new("gemini");
    (0..100).for_each(|number| home.add(&format!("plot-{number}"), "Sow, water, weed and harvest one of the fields"));
    assert_has(&home.install(&[]), &["Estimated saving"]);
}

#[test]
fn settings_that_cannot_be_parsed_are_refused() {
    let broken = ["a: [1\nb: }", "{\"a\": 1 \"b\": 2}", "a = = 1", "[]", "{", "{\"a\"}", "{a: 1 b: 2}"];
    for (host, broken) in HOSTS.into_iter().zip(broken).chain([("claude-code", "{a: 'JSON5'}")]) {
        let home = Home::new(host);
        let file = home.write(home.settings_file(), broken);
        let before = home.snapshot();
        home.run(&["install", host, "--yes"]).fails(2, &[file.to_str().unwrap(), "Nothing was changed"]);
        assert_eq!(home.snapshot(), before);
    }
    Home::new("codex").run(&["install", "gemini", "--yes"]).fails(2, &["run Gemini CLI once"]);
}

#[test]
fn codex_asks_for_its_hooks_to_be_trusted() {
    let home = lived_in("codex");
    assert_has(&home.install(&["--live"]), &["/hooks"]);
    assert_has(&injected(&home.send("a", home.prompt_event(TIDE))), &["tide-report"]);
    home.trust_codex_hooks();
    assert_lacks(&home.install(&[]), &["/hooks"]);

    // Another command line needs a new approval.
    home.write("other.toml", home.read("index/skillroute.toml"));
    assert_has(&home.install(&["--config", "other.toml"]), &["/hooks"]);
    assert_eq!(home.read(home.own("hooks.json")).matches("hook codex").count(), 3);
}

#[test]
fn a_host_with_its_hooks_switched_off_keeps_its_listing() {
    for (host, settings) in
        [("claude-code", r#"{"disableAllHooks": true}"#), ("gemini", r#"{"hooksConfig": {"enabled": false}}"#)]
    {
        let home = Home::farm(host);
        home.write(home.settings_file(), settings);
        assert_has(&home.install(&[]), &["Left for you"]);
        assert_lacks(&home.read(home.settings_file()), &["kiln"]);
    }
}

#[cfg(unix)]
#[test]
fn links_and_modes_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let home = Home::new("gemini");
    let (real, link) = (home.write("dotfiles/gemini.json", "{}\n"), home.path(home.settings_file()));
    symlink("../../dotfiles/gemini.json", &link).unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o444)).unwrap();
    home.run(&["install", "gemini", "--yes"]).fails(2, &["read-only"]);
    assert_has(&home.run(&["install", "gemini", "--dry-run"]).ok().stdout, &["BeforeAgent"]);
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    home.go_live();
    assert_has(&home.read("dotfiles/gemini.json"), &["BeforeAgent"]);
    fs::hard_link(&real, home.path("second-name")).unwrap();
    home.uninstall();
    assert_eq!(home.read("second-name"), "{}\n");
    assert!(link.is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_second_name_of_the_settings_is_kept() {
    let home = lived_in("hermes");
    fs::hard_link(home.path(home.settings_file()), home.path("second-name")).unwrap();
    home.install(&[]);
    assert_has(&home.read("second-name"), &["- skillroute"]);
}

#[test]
fn two_installs_do_not_run_at_once() {
    let home = Home::new("pi");
    let held = cfg_select! {
        unix => { fs::File::open(home.path(home.own(""))).inspect(|folder| folder.lock().unwrap()) }
        _ => { fs::File::create(home.path(home.own(".skillroute-lock"))) }
    };
    home.run(&["install", "pi", "--yes"]).fails(2, &["another install"]);
    let held = held.unwrap();
    // A child of another test may share the descriptor for a moment.
    let _ = held.unlock();
    drop(held);
    home.install(&[]);
}

#[test]
fn an_install_killed_at_any_moment_can_be_finished_or_undone() {
    const KILLS: u32 = 12;
    let mut seed = 0x9e37_79b9_7f4a_7c15_u64;
    let mut random_share = || {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 40) as f64 / (1 << 24) as f64
    };
    for home in HOSTS.map(lived_in) {
        let before = home.snapshot();
        home.install(&[]);
        // Which folders the manifest says that we made depends on the moment; the uninstall below checks it.
        let without_manifest = |mut files: BTreeMap<PathBuf, _>| {
            files.retain(|path, _| !path.ends_with("manifest.json"));
            files
        };
        let installed = without_manifest(home.snapshot());
        home.uninstall();
        let started = Instant::now();
        home.install(&[]);
        let whole = started.elapsed();
        home.uninstall();
        for step in 0..KILLS {
            let mut child = home.command(&["install", home.host, "--yes"]).stdout(Stdio::null()).spawn().unwrap();
            std::thread::sleep(whole.mul_f64(random_share()));
            child.kill().unwrap();
            child.wait().unwrap();
            let now = home.snapshot();
            for (path, whole) in &installed {
                assert!([before.get(path), Some(whole)].contains(&now.get(path)), "{path:?} is torn at step {step}");
            }
            if step % 2 == 0 {
                home.install(&[]);
                assert_eq!(without_manifest(home.snapshot()), installed, "step {step}");
            }
            home.uninstall();
            assert_eq!(home.snapshot(), before, "step {step}");
        }
    }
}

#[test]
fn a_hook_that_the_user_has_edited_is_neither_doubled_nor_left_behind() {
    let home = Home::live("claude-code");
    let mut settings = home.json_file(&home.settings_file());
    let handlers = &mut settings["hooks"]["UserPromptSubmit"][0]["hooks"];
    handlers[0]["timeout"] = 30.into();
    handlers.as_array_mut().unwrap().push(serde_json::json!({"type": "command", "command": "mine"}));
    home.write(home.settings_file(), settings.to_string());
    home.install(&[]);
    assert_eq!(home.json_file(&home.settings_file()), settings);
    home.uninstall();
    let left = home.read(home.settings_file());
    assert!(left.contains("mine") && !left.contains("skillroute"), "{left}");
}
