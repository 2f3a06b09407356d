//! With the records of an install damaged or gone, nothing else is lost.

use std::fs;

use serde_json::json;

use super::{HOSTS, Home, TIDE, assert_has, assert_lacks, injected};
use crate::sandbox::Output;

/// Installed, with `loom` switched off by the user.
fn installed(host: &'static str) -> Home {
    let home = Home::farm(host);
    let settings = match host {
        "hermes" => "skills:\n  disabled: [loom]\n".to_owned(),
        "codex" => "[[skills.config]]\nname = 'loom'\nenabled = false\n".to_owned(),
        "claude-code" => json!({"skillOverrides": {"loom": "off"}}).to_string(),
        "pi" => json!({"skills": ["!loom"]}).to_string(),
        "opencode" => json!({"permission": {"skill": {"loom": "deny"}}}).to_string(),
        "openclaw" => json!({"skills": {"entries": {"loom": {"enabled": false}}}}).to_string(),
        _ => json!({"skills": {"disabled": ["loom"]}}).to_string(),
    };
    home.write(home.settings_file(), settings);
    home.go_live();
    home
}

fn assert_lists_all_but_loom(home: &Home) {
    let listed: Vec<String> = home.listed_in("").into_iter().filter(|id| !id.contains("-plot")).collect();
    assert_eq!(listed, ["beehive", "image-resize", "kiln", "sourdough", "tide-report"], "{}", home.host);
}

fn assert_serves(home: &Home, notice: Option<&str>) {
    let reply = home.send(notice.unwrap_or("sound"), home.prompt_event(TIDE));
    assert_has(&injected(&reply), &["tide-report"]);
    match notice {
        Some(notice) => assert_has(&reply["systemMessage"].to_string(), &[notice]),
        None => assert_lacks(&reply.to_string(), &["damaged"]),
    }
    assert_lists_all_but_loom(home);
    let mut elsewhere = home.bare_command();
    Output::of(elsewhere.args(["skills", home.host, "list", "--index", "other"]), "").fails(2, &["leave out"]);
}

/// `damage` gets a path inside the host's folder.
fn assert_survives(paths: &[&str], damage: fn(&std::path::Path)) {
    let cases = HOSTS.into_iter().flat_map(|host| [(host, false), (host, true)]);
    // Gemini CLI has the most to lose, so it takes both ways out. The others take turns.
    let turn = |host: &str| (host.len() + paths.len()).is_multiple_of(2);
    for (host, repairs) in cases.filter(|(host, repairs)| *host == "gemini" || *repairs == turn(host)) {
        let home = installed(host);
        paths.iter().for_each(|path| damage(&home.path(home.own(path))));
        assert_serves(&home, Some("damaged or missing"));
        if repairs {
            home.install(&[]);
            assert_serves(&home, None);
        }
        home.uninstall();
        let settings = home.read(home.settings_file());
        assert_has(&settings, &["loom"]);
        assert_lacks(&settings, &["skillroute", "kiln", "include_instructions"]);
        for (path, text) in home.snapshot() {
            let left = format!("{} {text:?}", path.strip_prefix(home.path("")).unwrap().display());
            assert_lacks(&left, &["skillroute"]);
        }
    }
}

fn delete(path: &std::path::Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

#[test]
fn an_emptied_wiring_file() {
    assert_survives(&["skillroute/wiring.json"], |path| fs::write(path, "").unwrap());
}

#[test]
fn garbled_records() {
    let files = ["skillroute/wiring.json", "skillroute/manifest.json"];
    assert_survives(&files, |path| fs::write(path, b"{\"vers\xff").unwrap());
}

#[test]
fn a_deleted_record_folder() {
    assert_survives(&["skillroute"], delete);
}

#[test]
fn with_every_record_gone_skills_are_served_and_uninstall_says_what_to_remove() {
    for home in HOSTS.map(installed) {
        ["skillroute", ".skillroute"].iter().for_each(|folder| delete(&home.path(home.own(folder))));
        let reply = home.send("a", home.prompt_event(TIDE));
        assert_has(&injected(&reply), &["tide-report"]);
        assert_eq!(reply["systemMessage"].to_string().contains("uninstall"), home.host != "codex", "{reply}");
        assert_lists_all_but_loom(&home);

        let settings = home.read(home.settings_file());
        let said = home.run(&["uninstall", home.host]).ok().stdout;
        let expected = match home.host {
            "claude-code" => "skillOverrides",
            "codex" => "hooks.json",
            "gemini" => "skills.disabled",
            _ => "router.json",
        };
        assert_has(&said, &["by hand", expected]);
        assert_eq!(home.read(home.settings_file()), settings);
    }
}

#[test]
fn a_deleted_index_folder() {
    for home in HOSTS.map(installed) {
        delete(&home.path("index"));
        assert_serves(&home, Some("is gone"));
    }
}

#[test]
fn repeated_installs_keep_one_backup_of_a_file() {
    let home = Home::live("claude-code");
    for round in 0..4 {
        let mut settings = home.json_file(&home.settings_file());
        settings["model"] = round.into();
        home.write(home.settings_file(), settings.to_string());
        home.install(&[]);
    }
    assert_eq!(fs::read_dir(home.path(home.own("skillroute/backups"))).unwrap().count(), 1);
}

#[test]
fn the_next_run_finishes_a_hard_linked_file_unless_it_was_edited() {
    const USERS: &str = "{\"model\": \"small\"}\n";
    for is_edited in [false, true] {
        let home = Home::new("gemini");
        fs::hard_link(home.write(home.settings_file(), USERS), home.path("second-name")).unwrap();
        home.go_live();
        // As an uninstall leaves it that is killed ten bytes into its write.
        let old = home.read(home.settings_file());
        let journal = home.write(home.own(".settings.json.skillroute-journal"), format!("{}\n{old}{USERS}", old.len()));
        let torn = format!("{}{}", &USERS[..10], &old[10..]);
        home.write(home.settings_file(), if is_edited { old.replace("small", "large") } else { torn });
        home.uninstall();
        assert_has(&home.read("second-name"), &[if is_edited { "large" } else { USERS }]);
        assert_lacks(&home.read("second-name"), &["skillroute"]);
        assert!(!journal.exists());
    }
}
