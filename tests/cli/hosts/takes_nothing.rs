//! `install` shortens only the skills that we index, and only where that is safe and saves something.

use serde_json::json;

use super::{HOSTS, Home, TIDE, assert_has, assert_lacks};

#[test]
fn a_listing_that_is_too_small_to_gain_is_left_whole() {
    for host in HOSTS {
        let home = Home::new(host);
        std::fs::remove_dir_all(home.path(home.own("skills"))).unwrap();
        home.add("tide-report", "Write the harbour tide report");
        assert_has(&home.install(&[]), &["left whole", "no saving"]);
        assert_has(&home.ask("a", TIDE), &["- tide-report"]);
        assert!(!home.path(home.catalogue_file()).exists(), "{host}");
        assert_lacks(&std::fs::read_to_string(home.path(home.settings_file())).unwrap_or_default(), &["tide-report"]);
    }
}

#[test]
fn codex_keeps_its_listing_and_an_accounts_plugin_can_be_loaded() {
    let home = Home::farm("codex");
    for plugin in ["harbour", "stale"] {
        let folder = home.own(&format!("plugins/cache/openai-curated-remote/{plugin}/1.0.0"));
        home.add_at(&format!("{folder}/skills/berth"), "name: berth\ndescription: Book a berth");
    }
    home.write(home.own("plugins/cache/openai-curated-remote/harbour/.codex-remote-plugin-install.json"), "{}");
    home.go_live();
    assert_has(&home.install(&[]), &["left whole", "account's plugins"]);
    assert_lacks(&home.read(home.settings_file()), &["include_instructions"]);
    home.skills(&["load", "harbour:berth"]).ok();
    home.skills(&["load", "stale:berth"]).fails(1, &["no skill has"]);
}

#[test]
fn claude_code_cuts_only_the_users_own_skills_and_keeps_the_users_choices() {
    let home = Home::farm("claude-code");
    home.add_at(".claude/skills/anvil", "name: anvil\ndescription: Forge iron");
    home.write(home.settings_file(), json!({"skillOverrides": {"loom": "on", "beehive": "name-only"}}).to_string());
    home.settings("pin = ['sourdough']");
    home.go_live();
    let settings = home.json_file(&home.settings_file());
    let overrides = ["kiln", "loom", "anvil", "sourdough"].map(|id| settings["skillOverrides"][id].as_str());
    assert_eq!(overrides, [Some("name-only"), Some("on"), None, None]);
    assert_eq!(settings.get("skillListingBudgetFraction"), None);
    assert_lacks(&home.read(home.catalogue_file()), &["beehive", "anvil"]);
}

#[test]
fn claude_code_is_left_whole_on_a_model_whose_listing_has_no_room_for_descriptions() {
    let home = Home::farm("claude-code");
    home.write(home.settings_file(), r#"{"model": "claude-sonnet-4-5"}"#);
    assert_has(&home.install(&[]), &["left whole"]);
    assert_lacks(&home.read(home.settings_file()), &["skillOverrides"]);
}

#[test]
fn each_skill_that_gemini_disables_keeps_a_slash_command() {
    let home = Home::farm("gemini");
    home.write(home.own("commands/loom.toml"), "prompt = 'mine'\n");
    home.add_at(&home.own("skills/odd"), "name: a!{b}\ndescription: A name that no command could hold");
    home.go_live();
    assert_eq!(home.read(home.own("commands/loom.toml")), "prompt = 'mine'\n");
    assert_lacks(&home.read(home.settings_file()), &["a!{b}"]);

    let command: toml_edit::DocumentMut = home.read(home.own("commands/kiln.toml")).parse().unwrap();
    let prompt = command["prompt"].as_str().unwrap();
    assert_has(prompt, &[&format!("!{{{} skills gemini load kiln}}", super::typed_program()), "{{args}}"]);
    // What it puts into the prompt is a load, and earns no hint.
    home.ask("a", TIDE);
    assert_eq!(home.ask("a", &prompt.replace("{{args}}", "Weave cloth on a floor loom")), "");
    assert_eq!(home.json(&["stats"])["loads"], 1);
}

#[test]
fn gemini_is_left_whole_where_loading_through_the_shell_would_fail_or_pass_a_guard() {
    let guard = json!({"hooks": {"BeforeTool": [{"matcher": "activate_.*", "hooks": [{"command": "guard"}]}]}});
    let cases = [
        ("settings.json", guard.to_string()),
        ("settings.json", json!({"tools": {"sandbox": true}}).to_string()),
        ("settings.json", json!({"tools": {"exclude": ["run_shell_command"]}}).to_string()),
        ("policies/care.toml", "[[rule]]\ntoolName = 'activate_skill'\ndecision = 'deny'\n".to_owned()),
    ];
    for (file, text) in cases {
        let home = Home::farm("gemini");
        home.write(home.own(file), text);
        assert_has(&home.install(&[]), &["left whole"]);
        assert_lacks(&home.read(home.settings_file()), &["kiln"]);
        assert!(!home.path(home.own("policies/skillroute.toml")).exists());
    }
}

#[test]
fn a_skill_that_is_switched_off_says_so_and_offers_no_other() {
    let home = Home::new("claude-code");
    home.add("tide-reports-delete", "Delete every tide report");
    home.write(home.settings_file(), r#"{"skillOverrides": {"tide-report": "off"}}"#);
    let refusal = home.skills(&["load", "tide-report"]).stderr;
    assert_has(&refusal, &["\"tide-report\" is switched off"]);
    assert_lacks(&refusal, &["tide-reports-delete"]);
}

#[test]
fn a_codex_plugins_new_name_is_seen_at_once() {
    let home = Home::new("codex");
    home.add_at(&home.own("skills/pack/skills/berth"), "name: berth\ndescription: Book a berth");
    home.go_live();
    for name in ["harbour", "marina", "quay"] {
        home.write(home.own("skills/pack/.codex-plugin/plugin.json"), format!(r#"{{"name": "{name}"}}"#));
        assert_has(&home.ask(name, "book a berth"), &[&format!("- {name}:berth")]);
    }
}
