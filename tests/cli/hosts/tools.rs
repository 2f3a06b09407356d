//! `install --tools`: servers go behind the gateway with their filters, and come back.
#![cfg(feature = "mcp")]

use serde_json::{Value, json};

use super::{HOSTS, Home, assert_has, assert_lacks};

fn with_servers(host: &'static str) -> (Home, String) {
    let home = Home::new(host);
    let file = if host == "claude-code" { "home/.claude.json".to_owned() } else { home.settings_file() };
    let mut files =
        json!({"command": "files-server", "args": ["/srv"], "env": {"KEY": "secret-value", "FROM": "${OUTER}"}});
    let json = |files: Value| {
        json!({"mcpServers": {"files": files, "tickets": {"type": "http", "url": "https://tickets.example/mcp"}}})
            .to_string()
    };
    let text = match host {
        "hermes" => "mcp_servers:\n  files:\n    command: files-server # local\n    args: [/srv]\n    env: {KEY: secret-value, FROM: '${OUTER}'}\n    tools:\n      exclude: [delete]\n  tickets:\n    url: https://tickets.example/mcp\n    auth: oauth\n".to_owned(),
        "codex" => "[mcp_servers.files]\ncommand = 'files-server' # local\nargs = ['/srv']\nenv = { KEY = 'secret-value' }\nenv_vars = ['OUTER']\ndisabled_tools = ['delete']\n\n[mcp_servers.tickets]\nurl = 'https://tickets.example/mcp'\n".to_owned(),
        "claude-code" => {
            home.write(home.settings_file(), r#"{"permissions": {"deny": ["mcp__files__delete"]}}"#);
            json(files)
        }
        _ => {
            files["excludeTools"] = json!(["delete"]);
            json(files)
        }
    };
    home.write(&file, text);
    (home, file)
}

#[test]
fn servers_move_with_their_filters_and_come_back() {
    for (home, file) in HOSTS.map(with_servers) {
        let before = home.snapshot();
        assert_lacks(&home.run(&["install", home.host, "--tools", "--dry-run"]).ok().stdout, &["secret-value"]);
        let said = home.install(&["--tools"]);
        assert_has(&said, &["Behind the gateway: files", "tickets stays direct", "OAuth"]);
        assert_eq!(said.contains("may save little"), home.host != "gemini");
        assert_has(&home.read(&file), &["--servers", "tickets.example"]);
        // Claude Code alone hands a server its whole environment.
        assert_eq!(home.read(&file).contains("OUTER"), home.host != "claude-code");
        assert_lacks(&home.read(&file), &["files-server"]);

        let servers_file = home.own("skillroute/servers.json");
        let servers = &home.json_file(&servers_file)["mcpServers"];
        assert_eq!(servers.as_object().unwrap().len(), 1);
        assert_eq!(
            [&servers["files"]["excludeTools"], &servers["files"]["env"]["KEY"]],
            [&json!(["delete"]), &json!("secret-value")]
        );

        let installed = home.snapshot();
        home.install(&[]);
        assert_eq!(home.snapshot(), installed);
        assert_lacks(&home.run(&["uninstall", home.host, "--dry-run"]).ok().stdout, &["secret-value"]);
        home.uninstall();
        assert_eq!(home.snapshot(), before);
        assert!(!home.path(servers_file).exists());
    }
}

#[test]
fn servers_come_back_into_a_file_that_has_changed_since() {
    for (home, file) in HOSTS.map(with_servers) {
        home.install(&["--tools"]);
        home.write(&file, home.read(&file).replace("tickets.example", "issues.example"));
        home.uninstall();
        assert_has(&home.read(&file), &["files-server", "secret-value", "issues.example"]);
        assert_lacks(&home.read(&file), &["skillroute"]);
        assert_eq!(home.read(&file).contains("# local"), ["hermes", "codex"].contains(&home.host), "{}", home.host);
    }
}

#[test]
fn a_tool_that_gemini_blocks_stays_blocked_and_edits_behind_the_gateway_are_not_dropped_silently() {
    let home = Home::new("gemini");
    let args = ["--token", "open-sesame", "postgres://farm:hay-bale@db/farm"];
    let settings = json!({"mcpServers": {"farm": {"command": "farm", "args": args}}, "tools": {"exclude": ["mcp_farm_open_gate"]}});
    home.write(home.settings_file(), settings.to_string());
    assert_lacks(&home.run(&["install", "gemini", "--tools", "--dry-run"]).ok().stdout, &["sesame", "hay-bale"]);
    home.install(&["--tools"]);
    let servers = home.own("skillroute/servers.json");
    assert_eq!(home.json_file(&servers)["mcpServers"]["farm"]["excludeTools"], json!(["open_gate"]));
    home.write(&servers, home.read(&servers).replace("open-sesame", "rotated"));
    home.run(&["uninstall", "gemini"]).ok().warns(&["servers.json stay there"]);
}
