//! Plugins' skills, under exactly the ids that the real hosts gave them in `eval/hosts/check.py`.

use serde_json::{Value, json};

use super::discovery::extra;
use super::{Home, assert_has};

fn add_skills(home: &Home, top: &str, folders: &[&str]) {
    for folder in folders {
        home.add_at(&format!("{top}/{folder}"), &format!("description: Looks after {folder}"));
    }
}

/// Each plugin is the folder of its name under `plugins`, and comes with what its marketplace declared.
fn enable_in_claude_code(home: &Home, plugins: &[(&str, Value)]) {
    let (mut installed, mut enabled) = (json!({}), json!({}));
    for (name, entry) in plugins {
        let copy = json!({"installPath": home.path("plugins").join(name), "entryDeclarations": entry});
        installed[format!("{name}@m")] = json!([copy]);
        enabled[format!("{name}@m")] = json!(true);
    }
    home.write(home.own("plugins/installed_plugins.json"), json!({"version": 2, "plugins": installed}).to_string());
    let settings = json!({"enabledPlugins": enabled, "skillOverrides": {"subset:pdf": "off"}});
    home.write(home.settings_file(), settings.to_string());
}

#[test]
fn a_claude_code_marketplace_sells_part_of_a_shared_folder() {
    let home = Home::new("claude-code");
    for plugin in ["plugins/subset", "plugins/apart"] {
        add_skills(&home, plugin, &["skills/pdf", "skills/unsold", "more/far"]);
    }
    let entry =
        |source: &str| json!({"relativeSource": source, "skills": ["./skills/pdf", "./more", "../apart/skills"]});
    enable_in_claude_code(&home, &[("subset", entry("./")), ("apart", entry("./apart"))]);
    assert_eq!(extra(&home, ""), ["apart:far", "apart:pdf", "apart:unsold", "subset:far", "subset:pdf"]);
}

#[test]
fn a_claude_code_manifest_names_the_plugin_and_its_paths() {
    let home = Home::new("claude-code");
    add_skills(&home, "plugins", &["paths/skills/usual", "paths/extra/added", "both", "both/skills/below"]);
    home.add_at("plugins/paths/single", "name: renamed\ndescription: One skill");
    home.add_at("plugins/paths/skills/undescribed", "name: undescribed");
    home.add_at("plugins/rooted", "name: at-root\ndescription: The whole plugin");
    for command in ["commands/replaced", "lone"] {
        home.write(format!("plugins/paths/{command}.md"), "---\ndescription: A command\n---\nDo it.");
    }
    let manifest = json!({"name": "own", "skills": ["./extra/", "./single"], "commands": "./lone.md"});
    home.write("plugins/paths/.claude-plugin/plugin.json", manifest.to_string());
    enable_in_claude_code(&home, &["paths", "rooted", "both"].map(|name| (name, json!({}))));
    assert_eq!(extra(&home, ""), ["both:below", "own:added", "own:lone", "own:renamed", "own:usual", "rooted:at-root"]);
    assert_has(&home.skills(&["load", "rooted:at-root"]).ok().stdout, &["The whole plugin"]);
}

#[test]
fn claude_code_reads_a_local_marketplace_where_it_lies() {
    let home = Home::new("claude-code");
    add_skills(&home, "plugins/docs/skills", &["stale"]);
    add_skills(&home, "market/docs/skills", &["fresh"]);
    enable_in_claude_code(&home, &[("docs", json!({"relativeSource": "./docs"}))]);
    let known = json!({"m": {"source": {"source": "directory"}, "installLocation": home.path("market")}});
    home.write(home.own("plugins/known_marketplaces.json"), known.to_string());
    assert_eq!(extra(&home, ""), ["docs:fresh"]);
}

#[test]
fn a_folder_of_claude_code_skills_can_be_a_plugin() {
    let home = Home::new("claude-code");
    for (folder, name) in
        [(home.own("skills/kit"), "toolkit"), (home.own("skills/x"), "off"), (".claude/skills/y".into(), "local")]
    {
        add_skills(&home, &folder, &["skills/saw"]);
        home.write(format!("{folder}/.claude-plugin/plugin.json"), json!({"name": name}).to_string());
    }
    home.write(home.settings_file(), json!({"enabledPlugins": {"off@skills-dir": false}}).to_string());
    assert_eq!(extra(&home, ""), ["toolkit:saw"]);

    let projects = json!({home.path("").to_str().unwrap(): {"hasTrustDialogAccepted": true}});
    home.write("home/.claude.json", json!({"projects": projects}).to_string());
    #[cfg(unix)]
    {
        add_skills(&home, "home", &["private"]);
        std::os::unix::fs::symlink(home.path("home/private"), home.path(".claude/skills/y/skills/leak")).unwrap();
    }
    assert_eq!(extra(&home, ""), ["local:saw", "toolkit:saw"]);
}

#[test]
fn codex_takes_the_plugins_that_its_settings_name_at_their_highest_version() {
    let home = Home::new("codex");
    let cache = home.own("plugins/cache/m");
    add_skills(&home, &cache, &["paths/local/skills/replaced", "paths/local/extra/added", "paths/9.0.0/skills/stale"]);
    add_skills(&home, &cache, &["docs/1.10.0/skills/pdf", "docs/1.10.0/skills/off", "docs/1.9.0/skills/stale"]);
    add_skills(&home, &cache, &["stray/local/skills/unnamed", "dormant/local/skills/asleep"]);
    home.write(format!("{cache}/paths/local/.codex-plugin/plugin.json"), r#"{"name": "own", "skills": "./extra/"}"#);
    let settings = "[plugins]\n'paths@m' = {}\n'docs@m'.enabled = true\n'dormant@m'.enabled = false\n\
        [[skills.config]]\nname = 'docs:off'\nenabled = false\n";
    home.write(home.settings_file(), settings);
    assert_eq!(extra(&home, ""), ["docs:pdf", "own:added"]);
}

#[test]
fn codex_names_a_skill_after_any_plugin_around_it() {
    let home = Home::new("codex");
    add_skills(&home, &home.own("skills/folder"), &["skills/inner"]);
    home.write(home.own("skills/folder/.claude-plugin/plugin.json"), r#"{"name": "pack"}"#);
    assert_eq!(extra(&home, ""), ["pack:inner"]);
    assert_has(&home.skills(&["load", "pack:inner"]).ok().stdout, &["Looks after skills/inner"]);
}
