//! With the records of an install damaged or gone, nothing else is lost.

use std::fs;

use serde_json::json;

use super::{HOSTS, Home, TIDE, assert_has, assert_lacks, injected};
use crate::sandbox::Output;

/// Installed, with `loom` switched off by the user and a server behind the gateway. Returns the servers' first file.
fn installed(host: &'static str) -> (Home, String) {
    let home = Home::new(host);
    let servers = json!({"farm": {"command": "farm-server", "env": {"KEY": "only-copy"}}});
    let settings = match host {
        "hermes" => "skills:\n  disabled: [loom]\nmcp_servers:\n  farm:\n    command: farm-server\n    env: {KEY: only-copy}\n".to_owned(),
        "codex" => "[[skills.config]]\nname = 'loom'\nenabled = false\n[mcp_servers.farm]\ncommand = 'farm-server'\nenv = { KEY = 'only-copy' }\n".to_owned(),
        "claude-code" => json!({"skillOverrides": {"loom": "off"}}).to_string(),
        "pi" => json!({"skills": ["!loom"]}).to_string(),
        "opencode" => json!({"permission": {"skill": {"loom": "deny"}},
            "mcp": {"farm": {"type": "local", "command": ["farm-server"], "environment": {"KEY": "only-copy"}}}}).to_string(),
        "openclaw" => json!({"skills": {"entries": {"loom": {"enabled": false}}}, "mcp": {"servers": servers}}).to_string(),
        _ => json!({"skills": {"disabled": ["loom"]}, "mcpServers": servers}).to_string(),
    };
    home.write(home.settings_file(), settings);
    let file = home.servers_file();
    if file != home.settings_file() {
        home.write(&file, json!({"mcpServers": servers}).to_string());
    }
    if cfg!(feature = "mcp") {
        home.install(&["--tools"]);
    }
    home.go_live();
    (home, file)
}

fn assert_serves(home: &Home, notice: Option<&str>) {
    let reply = home.send(notice.unwrap_or("sound"), home.prompt_event(TIDE));
    assert_has(&injected(&reply), &["tide-report"]);
    match notice {
        Some(notice) => assert_has(&reply["systemMessage"].to_string(), &[notice]),
        None => assert_lacks(&reply.to_string(), &["damaged"]),
    }
    assert_eq!(home.listed_in(""), ["beehive", "image-resize", "kiln", "sourdough", "tide-report"], "{}", home.host);
    let mut elsewhere = home.bare_command();
    Output::of(elsewhere.args(["skills", home.host, "list", "--index", "other"]), "").fails(2, &["leave out"]);
}

/// `damage` gets a path inside the host's folder.
fn assert_survives(paths: &[&str], damage: fn(&std::path::Path), keeps_servers: bool) {
    let cases = HOSTS.into_iter().flat_map(|host| [(host, false), (host, true)]);
    // Gemini CLI has the most to lose, so it takes both ways out. The others take turns.
    let turn = |host: &str| (host.len() + paths.len()).is_multiple_of(2);
    for (host, repairs) in cases.filter(|(host, repairs)| *host == "gemini" || *repairs == turn(host)) {
        let (home, file) = installed(host);
        paths.iter().for_each(|path| damage(&home.path(home.own(path))));
        assert_serves(&home, Some("damaged or missing"));
        if repairs {
            home.install(&[]);
            assert_serves(&home, None);
            if cfg!(feature = "mcp") && keeps_servers {
                assert_has(&home.read(home.own("skillroute/servers.json")), &["only-copy"]);
            }
        }
        home.uninstall();
        assert!(!keeps_servers || home.read(&file).contains("only-copy"), "{host}: {}", home.read(&file));
        let settings = home.read(home.settings_file());
        assert_has(&settings, &["loom"]);
        assert_lacks(&(settings + &home.read(&file)), &["skillroute", "kiln", "include_instructions"]);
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
    assert_survives(&["skillroute/wiring.json"], |path| fs::write(path, "").unwrap(), true);
}

#[test]
fn garbled_records() {
    let files = ["skillroute/wiring.json", "skillroute/manifest.json"];
    assert_survives(&files, |path| fs::write(path, b"{\"vers\xff").unwrap(), true);
}

#[test]
fn a_deleted_record_folder() {
    assert_survives(&["skillroute"], delete, true);
}

#[test]
fn both_copies_of_the_manifest_deleted() {
    assert_survives(&["skillroute/manifest.json", "skillroute/wiring.json", ".skillroute"], delete, true);
}

#[test]
fn every_record_deleted() {
    assert_survives(&["skillroute", ".skillroute"], delete, false);
}

#[test]
fn a_deleted_index_folder() {
    for (home, _) in HOSTS.map(installed) {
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

#[cfg(unix)]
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
