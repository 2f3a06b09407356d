//! `install --tools` switches on a host's own deferral of schemas, and leaves its servers where they are.

use serde_json::json;

use super::{HOSTS, Home, assert_has, assert_lacks};

#[test]
fn a_host_that_defers_already_or_cannot_is_left_alone() {
    for home in HOSTS[1..].iter().map(|host| Home::new(host)) {
        home.install(&[]);
        let settings = std::fs::read_to_string(home.path(home.settings_file())).ok();
        assert_has(&home.install(&["--tools"]), &[if home.host == "gemini" { "has no way" } else { "already holds" }]);
        assert_eq!(std::fs::read_to_string(home.path(home.settings_file())).ok(), settings);
    }
}

#[test]
fn the_hosts_own_switch_is_thrown_and_thrown_back() {
    let servers = "mcp_servers:\n  farm:\n    command: farm-server\n";
    let cases = [
        ("hermes", servers.to_owned(), "enabled: "),
        ("hermes", format!("tools:\n  tool_search: false\n{servers}"), "enabled: "),
        ("claude-code", json!({"env": {"ENABLE_TOOL_SEARCH": "false"}}).to_string(), "\"true\""),
        ("openclaw", "{tools: {toolSearch: false}}".to_owned(), "toolSearch: true"),
    ];
    for (host, settings, switched) in cases {
        let home = Home::new(host);
        home.write(home.settings_file(), &settings);
        let before = home.snapshot();
        assert_has(&home.install(&["--tools"]), &["This switches on"]);
        let installed = home.read(home.settings_file());
        assert_has(&installed, &[switched]);
        assert_lacks(&installed, &["false", "serve "]);
        assert_eq!(installed.contains(servers), host == "hermes");
        home.install(&[]);
        assert_eq!(home.read(home.settings_file()), installed);
        home.uninstall();
        assert_eq!(home.snapshot(), before);
    }
}
