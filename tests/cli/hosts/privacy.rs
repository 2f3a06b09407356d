//! What the hook keeps of a prompt, and what `install` shows of a user's settings and history.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::replay::write_history;
use super::{Home, TIDE, assert_has, assert_lacks};
use crate::secrets::{KEY, assert_masked, with_key};

fn stored(home: &Home, folder: &str) -> String {
    home.files(folder).iter().filter_map(|file| fs::read_to_string(file).ok()).collect()
}

#[test]
fn a_key_in_a_prompt_is_not_kept() {
    let home = Home::live("claude-code");
    home.ask("a", &with_key(TIDE));
    assert_masked(&home.read("index/ledger.jsonl"));
    assert_has(&stored(&home, "index/conversations"), &["tide-report"]);
    assert_lacks(&stored(&home, "index/conversations"), &[KEY]);
}

#[test]
fn past_prompts_are_shown_masked_and_learned_only_if_the_settings_allow() {
    let home = Home::new("claude-code");
    let (photos, rug) = (with_key("resize these photos"), with_key("weave a rug"));
    write_history(&home, &[(&photos, Some("loom")), (&rug, Some("loom")), ("weave a scarf", Some("loom"))]);
    assert_masked(&home.run(&["install", home.host, "--dry-run"]).ok().stdout);
    home.settings("[ledger]\nquery_chars = 0");
    home.run(&["learn", "--host", home.host]).ok().warns(&["query_chars"]);
    assert_lacks(&stored(&home, "index"), &["weave"]);
}

#[test]
fn settings_that_cannot_be_read_keep_no_prompt_and_the_user_is_told() {
    let home = Home::live("claude-code");
    for (chat, mistake) in ["pinn = 1", "excluded = 1", "pin = [", "version = 99"].into_iter().enumerate() {
        home.settings(&format!("{mistake}\nexclude = [\n  \"tide-*\",\n]\n[ledger]\nquery_chars = 0"));
        let reply = home.send(&chat.to_string(), home.prompt_event(TIDE));
        assert_has(reply["systemMessage"].as_str().unwrap(), &["skillroute.toml", "no prompt is logged"]);
        assert_lacks(&reply.to_string(), &["tide-report"]);
    }
    #[cfg(unix)]
    {
        fs::remove_file(home.path("index/skillroute.toml")).unwrap();
        std::os::unix::fs::symlink("unmounted.toml", home.path("index/skillroute.toml")).unwrap();
        assert_has(&home.send("link", home.prompt_event(TIDE)).to_string(), &["no prompt is logged"]);
    }
    assert_lacks(&(home.read("index/ledger.jsonl") + &stored(&home, "index/conversations")), &["harbour"]);
}

#[test]
fn parallel_events_of_one_conversation_are_all_remembered() {
    let home = Home::new("claude-code");
    let names: Vec<String> = (0..16).map(|n| format!("widget{n}x")).collect();
    names.iter().for_each(|name| home.add(name, &format!("Polish the {name}")));
    home.go_live();
    home.ask("a", TIDE);
    std::thread::scope(|scope| {
        for name in &names {
            scope.spawn(|| home.load("a", name));
        }
    });
    assert_has(&stored(&home, "index/conversations"), &names.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn the_index_of_a_deleted_worktree_is_removed() {
    let home = Home::live("claude-code");
    let indexes = || home.files("index").iter().filter(|file| file.extension().is_some_and(|it| it == "idx")).count();
    let counts = ["one", "two", "three"].map(|tree| {
        home.add_at(&format!("{tree}/.claude/skills/{tree}"), &format!("name: {tree}\ndescription: Count to {tree}"));
        let mut event = home.prompt_event(TIDE);
        event["cwd"] = json!(home.path(tree));
        home.send(tree, event);
        fs::remove_dir_all(home.path(tree)).unwrap();
        indexes()
    });
    assert_eq!(counts[2], counts[0]);
}

/// A string in one of the spellings that JSON, TOML and YAML share.
fn quoted(text: &str, is_escaped: bool) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('Q', "\\u0051");
    if is_escaped { format!("\"{escaped}\"") } else { Value::from(text).to_string() }
}

/// One server, as the last thing in a file. Each `§` stands for a secret.
const LAYOUTS: [(&str, &str); 10] = [
    ("gemini", r#"{"mcpServers":{"barn":{"command":"barn","args":["--token",§],"env":{"COLOUR":§,"SHADE":§}}}}"#),
    (
        "gemini",
        "{\n  \"mcpServers\": {\"barn\": {\"httpUrl\": \"http://localhost:9\", \"headers\": {\"X-Farm\": §}}}\n}\n",
    ),
    ("claude-code", "{\n  \"model\": \"small\",\n  \"env\": {\"COLOUR\": §, \"SHADE\": §}\n}\n"),
    ("codex", "[mcp_servers.barn]\ncommand = \"barn\"\nenv = { COLOUR = §, SHADE = § }"),
    ("codex", "[mcp_servers.barn]\nurl = \"http://localhost:9\"\n[mcp_servers.barn.http_headers]\nX-Farm = §"),
    ("hermes", "mcp_servers:\n  barn:\n    command: barn\n    env:\n      COLOUR: §\n      SHADE:\n        §"),
    ("hermes", "model:\n  api_key: §"),
    ("pi", r#"{"mcpServers":{"barn":{"command":"barn","env":{"COLOUR":§,"SHADE":§}}}}"#),
    ("opencode", r#"{"mcp":{"barn":{"type":"local","command":["barn","--token",§],"environment":{"COLOUR":§}}}}"#),
    ("openclaw", "{gateway: {auth: {token: §}}, mcp: {servers: {barn: {command: 'barn', env: {COLOUR: §}}}}}"),
];

proptest! {
    #![proptest_config(Config { cases: 3, rng_seed: RngSeed::Fixed(5), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    /// Each secret holds the one before it, and `zq` marks both ends of every part.
    #[test]
    fn no_diff_shows_a_secret(parts in prop::collection::vec(("[a-zQ0-9\"\\\\'é /#]{0,9}", any::<bool>()), 30)) {
        for ((host, layout), parts) in LAYOUTS.into_iter().zip(parts.chunks(3)) {
            let (home, mut secret, mut settings) = (Home::new(host), String::new(), layout.to_owned());
            for (part, is_escaped) in parts {
                secret += &format!("zqQ{part}zq");
                settings = settings.replacen('§', &quoted(&secret, *is_escaped), 1);
            }
            home.write(if host == "pi" { home.servers_file() } else { home.settings_file() }, &settings);
            let install = home.run(&["install", host, "--tools", "--dry-run"]).ok().stdout;
            home.install(&["--tools"]);
            let said = install + &home.run(&["uninstall", host, "--dry-run"]).ok().stdout;
            let said = said.replace(home.path("").to_str().unwrap().trim_end_matches('/'), "");
            prop_assert!(said.contains("@@") && !said.contains("zq"), "{settings}\n{said}");
        }
    }
}
