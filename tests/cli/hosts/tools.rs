//! `install --tools`: servers go behind the gateway with their filters, and come back.
#![cfg(feature = "mcp")]

use serde_json::{Value, json};

use super::{HOSTS, Home, assert_has, assert_lacks};

fn with_servers(host: &'static str) -> (Home, String) {
    let home = Home::new(host);
    let file = home.servers_file();
    let mut files =
        json!({"command": "files-server", "args": ["/srv"], "env": {"KEY": "secret-value", "FROM": "${OUTER}"}});
    let json = |files: Value| {
        json!({"mcpServers": {"files": files, "tickets": {"type": "http", "url": "https://tickets.example/mcp"}}})
            .to_string()
    };
    let text = match host {
        "hermes" => "mcp_servers:\n  files:\n    command: files-server # local\n    args: [/srv]\n    env: {KEY: secret-value, FROM: '${OUTER}'}\n    tools:\n      exclude: [delete]\n  tickets:\n    url: https://tickets.example/mcp\n    auth: oauth\n".to_owned(),
        "codex" => "[mcp_servers.files]\ncommand = 'files-server' # local\nargs = ['/srv']\nenv = { KEY = 'secret-value' }\nenv_vars = ['OUTER']\ndisabled_tools = ['delete']\n\n[mcp_servers.tickets]\nurl = 'https://tickets.example/mcp'\n".to_owned(),
        "claude-code" | "pi" => json(files),
        "opencode" => json!({"mcp": {
            "files": {"type": "local", "command": ["files-server", "/srv"], "environment": {"KEY": "secret-value", "FROM": "{env:OUTER}"}},
            "tickets": {"type": "remote", "url": "https://tickets.example/mcp"}}}).to_string(),
        "openclaw" => "{mcp: {servers: {\n  files: {command: 'files-server', // local\n    args: ['/srv'], env: {KEY: 'secret-value', FROM: '${OUTER}'}, toolFilter: {exclude: ['delete']}},\n  tickets: {url: 'https://tickets.example/mcp', auth: 'oauth'},\n}}}\n".to_owned(),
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
        assert_lacks(&said, &["Backups"]);
        assert_eq!(said.contains("may save little"), !["gemini", "opencode"].contains(&home.host));
        assert_has(&home.read(&file), &["--servers", "tickets.example"]);
        // Two hosts hand a server their whole environment.
        assert_eq!(home.read(&file).contains("OUTER"), !["claude-code", "opencode"].contains(&home.host));
        assert_lacks(&home.read(&file), &["files-server"]);

        let servers_file = home.own("skillroute/servers.json");
        let servers = &home.json_file(&servers_file)["mcpServers"];
        assert_eq!(servers.as_object().unwrap().len(), 1);
        assert_eq!(servers["files"]["env"]["KEY"], "secret-value");
        assert_eq!(servers["files"]["args"], json!(["/srv"]));
        assert_has(&servers["files"]["env"].to_string(), &["${OUTER"]);
        let has_filter = !["claude-code", "pi", "opencode"].contains(&home.host);
        assert_eq!(servers["files"]["excludeTools"] == json!(["delete"]), has_filter);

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
fn edits_behind_the_gateway_are_not_dropped_silently() {
    let home = Home::new("gemini");
    let args = ["--token", "open-sesame", "postgres://farm:hay-bale@db/farm"];
    let settings = json!({"mcpServers": {"farm": {"command": "farm", "args": args}}});
    home.write(home.settings_file(), settings.to_string());
    assert_lacks(&home.run(&["install", "gemini", "--tools", "--dry-run"]).ok().stdout, &["sesame", "hay-bale"]);
    home.install(&["--tools"]);
    let servers = home.own("skillroute/servers.json");
    home.write(&servers, home.read(&servers).replace("open-sesame", "rotated"));
    home.run(&["uninstall", "gemini"]).ok().warns(&["servers.json stay there"]);
}

#[test]
fn a_server_that_any_rule_restricts_stays_direct() {
    let deny = r#"{"permissions": {"deny": ["mcp__files__wipe"]}}"#;
    let policy = "[[rule]]\nmcpName = 'files'\ndecision = 'ask_user'\n";
    let cases = [
        ("claude-code", "home/.claude/settings.json", deny),
        ("claude-code", "home/.claude/settings.json", r#"{"permissions": {"ask": ["mcp__files"]}}"#),
        ("claude-code", "home/.claude/remote-settings.json", r#"{"deniedMcpServers": [{"serverName": "files"}]}"#),
        ("claude-code", ".claude/settings.json", deny),
        ("claude-code", "known/.claude/settings.local.json", r#"{"permissions": {"ask": ["mcp__*__wipe"]}}"#),
        ("codex", "known/.codex/config.toml", "[mcp_servers.files]\nenabled = false\n"),
        ("codex", "home/.codex/config.toml", "[mcp_servers.files.tools.wipe]\napproval_mode = 'prompt'\n"),
        ("gemini", "known/.gemini/settings.json", r#"{"tools": {"exclude": ["mcp_files_wipe"]}}"#),
        ("gemini", ".gemini/settings.json", r#"{"mcp": {"excluded": ["files"]}}"#),
        ("gemini", ".gemini/policies/care.toml", policy),
        ("pi", ".pi/mcp.json", r#"{"mcpServers": {"files": {"enabled": false}}}"#),
        ("opencode", "opencode.json", r#"{"agent": {"plan": {"permission": {"files_wipe": "ask"}}}}"#),
        ("opencode", "home/.config/opencode/opencode.jsonc", r#"{"tools": {"files*": false}}"#),
        ("opencode", ".opencode/agents/reader.md", "---\ntools:\n  files_*: false\n---\nRead only.\n"),
        ("hermes", "home/.hermes/config.yaml", "agent:\n  disabled_toolsets: [mcp-files]\n"),
    ];
    for (host, place, rule) in cases {
        let (home, file) = with_servers(host);
        let (known, append) = (home.path("known"), |to: &str, text: &str| {
            home.write(to, std::fs::read_to_string(home.path(to)).unwrap_or_default() + text)
        });
        let projects = json!({"projects": {known.to_str().unwrap(): {}}}).to_string();
        match host {
            "claude-code" => {
                home.write(&file, home.read(&file).replacen('{', &(projects[..projects.len() - 1].to_owned() + ","), 1))
            }
            "codex" => append(&file, &format!("[projects.'{}']\ntrust_level = 'trusted'\n", known.display())),
            _ => home.write(home.own("projects.json"), projects),
        };
        append(place, rule);
        assert_has(&home.install(&["--tools"]), &["files stays direct"]);
        assert_has(&home.read(&file), &["files-server"]);
    }

    let (home, file) = with_servers("claude-code");
    let mut state = home.json_file(&file);
    state["projects"] = json!({"/gone": {"disabledMcpServers": ["files"]}});
    home.write(&file, state.to_string());
    assert_has(&home.install(&["--tools"]), &["files stays direct: a rule in", ".claude.json"]);
}

#[test]
fn a_rule_that_is_met_later_holds_in_the_gateway_until_install_moves_the_server_back() {
    let (home, file) = with_servers("claude-code");
    home.install(&["--tools"]);
    home.write(".claude/settings.json", r#"{"permissions": {"ask": ["mcp__files__wipe_all"]}}"#);
    let reply = home.send("a", home.prompt_event(super::TIDE));
    assert_has(reply["systemMessage"].as_str().unwrap(), &["names files", "install claude-code"]);

    let gateway = &home.json_file(&file)["mcpServers"]["skillroute"];
    let mut command = home.bare_command();
    command.args(gateway["args"].as_array().unwrap().iter().filter_map(Value::as_str));
    let refusal = crate::mcp::client::Client::connect(command).fails("call", json!({"id": "files/wipe.all"}));
    assert_has(&refusal, &["denied"]);

    assert_has(&home.install(&[]), &["files stays direct"]);
    assert_has(&home.read(&file), &["files-server"]);
    assert_lacks(&home.read(&file), &["--servers"]);
}

#[test]
fn the_gateway_is_given_the_longest_time_out() {
    for (host, settings, carried) in [
        ("codex", "[mcp_servers.a]\ncommand = 'a'\ntool_timeout_sec = 900\n", "tool_timeout_sec = 900"),
        ("hermes", "mcp_servers:\n  a: {command: a, timeout: 900}\n  b: {command: b, timeout: 5}\n", "timeout: 900"),
        ("gemini", r#"{"mcpServers": {"a": {"command": "a", "timeout": 900000}}}"#, "900000"),
    ] {
        let home = Home::new(host);
        home.write(home.settings_file(), settings);
        assert_has(&home.install(&["--tools"]), &["Behind the gateway: a"]);
        assert_has(&home.read(home.settings_file()), &[carried]);
    }
}
