//! Exactly what each host can load, under the name that it loads by.

use serde_json::json;

use super::{Home, TIDE, assert_has, assert_lacks, injected};
use crate::sandbox::Output;

/// What is listed besides the sample skills that are left.
pub(super) fn extra(home: &Home, folder: &str) -> Vec<String> {
    home.listed_in(folder).into_iter().filter(|id| super::SKILLS.iter().all(|(name, _)| name != id)).collect()
}

#[test]
fn hermes_walks_its_roots_and_honours_its_switches() {
    let home = Home::new("hermes");
    let add = |folder: &str, frontmatter: &str| {
        home.add_at(&home.own(folder), &format!("description: A skill\n{frontmatter}"))
    };
    add("skills/craft/wood/lathe", "name: wood-lathe");
    add("skills/.drafts/sketch", "");
    add("skills/.archive/old", "");
    add("skills/kiln/references/inner", "");
    add("skills/off-by-folder", "name: other-name");
    add("skills/elsewhere", "platforms: [plan9]");
    add("skills/board", "environments: [kanban]");
    add("skills/surf", "metadata:\n  hermes:\n    requires_toolsets: [browser]");
    add("team/shared", "");
    add("team/kiln", "");
    let settings = "agent: {disabled_toolsets: [browser]}\nskills:\n  external_dirs: team\n  disabled: [off-by-folder]\n  platform_disabled:\n    telegram: [tide-report]\n";
    home.write(home.settings_file(), settings);
    assert_eq!(extra(&home, ""), ["shared", "sketch", "wood-lathe"]);
    assert_has(&home.skills(&["load", "kiln"]).ok().stdout, &["Fire pottery"]);

    let mut from_telegram = home.prompt_event(TIDE);
    from_telegram["extra"]["platform"] = "telegram".into();
    assert_lacks(&injected(&home.send("a", from_telegram)), &["tide-report"]);
    assert_has(&home.ask("b", TIDE), &["tide-report"]);
}

#[test]
fn hermes_keeps_plan_and_pinned_skills_in_its_listing() {
    let home = Home::new("hermes");
    home.add("plan", "Plan before acting");
    home.write(
        home.own("skills/.usage.json"),
        json!({"loom": {"pinned": true}, "kiln": {"pinned": false}}).to_string(),
    );
    home.add_plots(60, "Sow, water, weed and harvest one of the fields");
    home.go_live();
    let catalogue = home.read(home.own("plugins/skillroute/catalogue.md"));
    assert_has(&catalogue, &["- plan: Plan before acting", "- loom: Weave cloth on a floor loom"]);
}

#[test]
fn each_hermes_profile_has_its_own_skills_and_ledger() {
    let home = Home::new("hermes");
    home.add_at(&home.own("profiles/work/skills/payroll"), "description: Run the monthly payroll");
    home.install(&["--all-profiles"]);
    let ask = |flags: &[&str]| {
        let payload = home.prompt_event("run the monthly payroll").to_string();
        injected(&home.pipe(&[&["hook", "hermes"], flags].concat(), payload).ok().json())
    };
    assert_has(&ask(&["--profile", "work"]), &["- payroll"]);
    assert_lacks(&ask(&[]), &["payroll"]);
    home.write(home.own("active_profile"), "work\n");
    assert_has(&ask(&[]), &["- payroll"]);

    let stats = home.run(&["stats", "--all-profiles", "--json"]).ok().json_lines();
    let counts: Vec<_> = stats.iter().map(|stats| (stats["profile"].clone(), stats["requests"].clone())).collect();
    assert_eq!(counts, [(json!("default"), json!(1)), (json!("work"), json!(2))]);
    home.run(&["install", "hermes", "--profile", "play"]).fails(2, &["play", "default, work"]);
    home.run(&["install", "codex", "--all-profiles"]).fails(2, &["only Hermes"]);
}

#[test]
fn claude_code_names_skills_by_folder_and_lets_the_user_beat_the_project() {
    let home = Home::new("claude-code");
    home.add_at(&home.own("skills/lathe"), "name: other\ndescription: Turn wood");
    home.add_at(&home.own("skills/deep/nested"), "description: Too deep");
    home.add_at(&home.own("skills/wipe"), "description: Wipe it\ndisable-model-invocation: true");
    home.add_at(&home.own("skills/scoped"), "description: Only for Rust\npaths: ['*.rs']");
    home.add_at("home/.agents/skills/unread", "description: Not a root");
    home.write(home.own("commands/git/tidy.md"), "Tidy the branches.");
    for (plugin, skill) in [("docs", "pdf"), ("docs", "denied"), ("dormant", "sleep")] {
        home.add_at(&format!("plugins/{plugin}/skills/{skill}"), "description: From a plugin");
    }
    let copy = |name: &str| json!([{"scope": "user", "installPath": home.path("plugins").join(name)}]);
    let installed = json!({"version": 2, "plugins": {"docs@market": copy("docs"), "dormant@market": copy("dormant")}});
    home.write(home.own("plugins/installed_plugins.json"), installed.to_string());
    let settings = json!({"enabledPlugins": {"docs@market": true, "dormant@market": false},
        "skillOverrides": {"loom": "off"}, "permissions": {"deny": ["Skill(docs:denied)"]}});
    home.write(home.settings_file(), settings.to_string());
    home.add_at(".claude/skills/kiln", "description: The project's kiln");
    home.add_at(".claude/skills/release", "description: Cut a release");
    home.write("src/deep/file", "");

    assert_eq!(extra(&home, "src/deep"), ["docs:pdf", "git:tidy", "lathe", "release"]);
    assert!(!home.listed_in("").contains(&"loom".to_owned()));
    assert_has(&home.skills(&["load", "kiln"]).ok().stdout, &["Fire pottery"]);
    home.skills(&["load", "wipe"]).fails(2, &["only the user"]);

    home.go_live();
    assert_eq!(home.json_file(&home.settings_file())["skillOverrides"], json!({"loom": "off"}));
}

#[test]
fn codex_reads_every_root_and_its_own_switches() {
    let home = Home::new("codex");
    home.add_at("home/.agents/skills/a/b/folder", "name: deep\ndescription: Found at any depth");
    home.add_at(&home.own("skills/.system/imagegen"), "description: Bundled");
    home.add_at(&home.own("plugins/cache/market/docs/1.0/skills/pdf"), "description: From a plugin");
    home.add_at(".agents/skills/release", "description: Cut a release");
    home.add_at(".claude/skills/unread", "description: Not a root");
    home.write(home.own("skills/beehive/agents/openai.yaml"), "policy:\n  allow_implicit_invocation: false\n");
    let settings = "[plugins.'docs@market']\n[[skills.config]]\nname = 'loom'\nenabled = false\n[[skills.config]]\npath = '~/.codex/skills/kiln/SKILL.md'\nenabled = false\n";
    home.write(home.settings_file(), settings);
    let expected = ["deep", "docs:pdf", "image-resize", "imagegen", "release", "sourdough", "tide-report"];
    assert_eq!(home.listed_in(""), expected);
}

#[test]
fn gemini_takes_a_project_only_once_it_is_trusted() {
    let home = Home::new("gemini");
    home.add_at("home/.agents/skills/kiln", "name: kiln\ndescription: The shared kiln");
    home.add_at(&home.own("skills/nameless"), "description: Gemini skips this");
    home.add_at(".gemini/skills/release", "name: release\ndescription: Cut a release");
    for name in ["maps", "dormant"] {
        home.write(home.own(&format!("extensions/{name}/gemini-extension.json")), json!({"name": name}).to_string());
        home.add_at(
            &home.own(&format!("extensions/{name}/skills/x")),
            &format!("name: {name}\ndescription: From an extension"),
        );
    }
    let rule = format!("!{}*", home.path("").display());
    home.write(home.own("extensions/extension-enablement.json"), json!({"dormant": {"overrides": [rule]}}).to_string());
    home.write(home.settings_file(), r#"{"skills": {"disabled": ["LOOM"]}}"#);
    assert_eq!(extra(&home, ""), ["maps"]);
    home.write(home.own("trustedFolders.json"), json!({home.path("").to_str().unwrap(): "TRUST_FOLDER"}).to_string());
    assert_eq!(extra(&home, ""), ["maps", "release"]);
    assert_has(&home.skills(&["load", "kiln"]).ok().stdout, &["The shared kiln"]);

    // Our own entries in `skills.disabled` hide nothing from us, while the user's still do.
    let before = home.listed_in("");
    home.go_live();
    assert_eq!(home.listed_in(""), before);
    assert!(!before.contains(&"loom".to_owned()));
}

#[test]
fn project_skills_follow_the_prompt_and_never_evict_each_other() {
    let home = Home::live("claude-code");
    home.add_at("bakery/.claude/skills/croissant", "description: Laminate croissant dough");
    home.write("garage/.claude/settings.json", r#"{"skillOverrides": {"kiln": "off"}}"#);
    let ask = |conversation: &str, project: &str| {
        let mut event = home.prompt_event("laminate the croissant dough");
        event["cwd"] = json!(home.path(project));
        injected(&home.send(conversation, event))
    };
    for round in ["1", "2"] {
        assert_has(&ask(&format!("a{round}"), "bakery"), &["- croissant"]);
        assert_lacks(&ask(&format!("b{round}"), "garage"), &["croissant", "kiln"]);
        ask(&format!("c{round}"), "");
    }
    assert!(home.ledger()[3..].iter().all(|line| line["repaired"].is_null()), "{:#?}", home.ledger());
}

#[test]
fn build_with_no_sources_finds_the_hosts() {
    let home = Home::new("codex");
    home.add_at("home/.hermes/skills/lathe", "description: Turn wood on a lathe");
    home.write("home/.hermes/memories/MEMORY.md", "The mascot is an otter\n§\nTabs, not spaces");
    assert_has(&home.run(&["build"]).ok().stdout, &["7 skills", "2 memories"]);
}

#[test]
fn a_skill_s_own_files_can_be_read_and_no_others() {
    let home = Home::live("gemini");
    home.write(home.own("skills/kiln/notes/cones.md"), "Cone 6");
    assert_eq!(home.skills(&["load", "kiln", "notes/cones.md"]).ok().stdout, "Cone 6");
    home.skills(&["load", "kiln", "../../settings.json"]).fails(2, &["outside the folder"]);
    let absolute = home.path(home.settings_file());
    for file in [absolute.to_str().unwrap(), "notes/../../loom/SKILL.md", "..\\loom\\SKILL.md"] {
        home.skills(&["load", "kiln", file]).fails(2, &["outside the folder"]);
    }
    for file in [".env", ".env.local", "notes/.ENV", ".git/config"] {
        home.write(home.own(&format!("skills/kiln/{file}")), "KEY=1");
        home.skills(&["load", "kiln", file]).fails(2, &["not served"]);
    }
    assert_eq!(home.skills(&["load", "kiln", "."]).ok().stdout, "SKILL.md\nnotes/");
    home.skills(&["load", "kilm"]).fails(1, &["kiln"]);
    home.write("other.toml", "");
    home.skills(&["list", "--config", "other.toml"]).fails(2, &["leave out"]);
}

#[test]
fn a_command_has_no_folder_of_its_own() {
    let home = Home::new("claude-code");
    home.write(home.own("commands/neighbour.txt"), "private");
    for name in ["tidy", "SKILL"] {
        home.write(home.own(&format!("commands/{name}.md")), "Tidy the branches.");
        assert_eq!(home.skills(&["load", name]).ok().stdout, "Tidy the branches.\n");
        home.skills(&["load", name, "neighbour.txt"]).fails(2, &["no folder"]);
    }
}

#[test]
fn hermes_skills_that_depend_on_tools_follow_those_at_hand() {
    let home = Home::live("hermes");
    for (name, condition) in [
        ("shell", "requires_toolsets: [terminal]"),
        ("surf", "requires_toolsets: [terminal, web]"),
        ("look-up", "requires_tools: [web_search]"),
        ("no-shell", "fallback_for_toolsets: [terminal]"),
        ("no-web", "fallback_for_toolsets: [web]"),
        ("no-search", "fallback_for_tools: [web_search]"),
    ] {
        let frontmatter = format!("description: Chart the {name} comet\nmetadata:\n  hermes:\n    {condition}");
        home.add_at(&home.own(&format!("skills/{name}")), &frontmatter);
    }
    assert_eq!(extra(&home, ""), ["no-search", "no-web", "shell"]);
    assert_lacks(&home.ask("a", "use the `surf` skill to chart the surf comet"), &["surf"]);

    let seen = json!({"version": 1, "tools": ["terminal", "web_search"], "toolsets": ["terminal", "web"]});
    home.write(home.own("plugins/skillroute/cache/tools-cli.json"), seen.to_string());
    assert_eq!(extra(&home, ""), ["look-up", "shell", "surf"]);
    assert_has(&home.ask("b", "use the `surf` skill to chart the surf comet"), &["surf"]);
    home.uninstall();
    assert!(!home.path(home.own("plugins")).exists());
}

#[test]
fn claude_code_looks_upwards_to_the_top_of_a_repository_or_else_to_the_home() {
    let home = Home::new("claude-code");
    std::fs::remove_dir(home.path(".git")).unwrap();
    home.add_at(".claude/skills/above-home", "description: Not the user's");
    home.add_at("home/notes/.claude/skills/release", "description: Cut a release");
    home.write("home/notes/sub/file", "");
    home.write("home/notes/clone/.git/HEAD", "");
    assert_eq!(extra(&home, "home/notes/sub"), ["release"]);
    assert_eq!(extra(&home, "home/notes/clone"), [""; 0]);

    // The agent has gone into that repository from where the conversation began.
    let mut event = home.prompt_event("cut a release");
    event["cwd"] = json!(home.path("home/notes/clone"));
    let mut hook = home.command(&["hook", "claude-code"]);
    hook.env("CLAUDE_PROJECT_DIR", home.path("home/notes"));
    assert_has(&injected(&Output::of(&mut hook, event.to_string()).ok().json()), &["- release"]);
}

#[test]
fn the_last_codex_rule_that_fits_a_skill_decides() {
    let home = Home::new("codex");
    let by_path = |name: &str| format!("path = '~/.codex/skills/{name}/SKILL.md'");
    let by_name = |name: &str| format!("name = '{name}'");
    let rules = [
        (by_name("beehive"), false),
        (by_name("kiln"), false),
        (by_path("sourdough"), false),
        (by_path("kiln"), true),
        (by_name("sourdough"), true),
        (by_path("loom"), true),
        (by_name("loom"), false),
    ];
    home.write(
        home.settings_file(),
        rules.map(|(it, on)| format!("[[skills.config]]\n{it}\nenabled = {on}\n")).concat(),
    );
    assert_eq!(home.listed_in(""), ["image-resize", "kiln", "sourdough", "tide-report"]);
}

#[test]
fn edits_among_many_skills_follow_each_hosts_rules_without_a_rebuild() {
    for host in super::HOSTS {
        let home = Home::new(host);
        (0..110).for_each(|number| home.add(&format!("berth-{number}"), "Moor the boat at a berth"));
        home.add_at(&home.own("skills/group/references/inner"), "name: inner\ndescription: Moor the dinghy inside");
        let before = home.listed_in("");
        let (file, saved) = (home.index_file("skill"), std::fs::read(home.index_file("skill")).unwrap());

        // Some hosts stop at a skill's folder, some read a policy beside it, and each has its way with a second name.
        home.add_at(&home.own("skills/group"), "name: group\ndescription: Moor the whole fleet");
        home.write(home.own("skills/berth-1/agents/openai.yaml"), "policy:\n  allow_implicit_invocation: false\n");
        home.add_at(&home.own("skills/again"), "name: berth-2\ndescription: Moor the boat once more");
        std::fs::remove_dir_all(home.path(home.own("skills/berth-3"))).unwrap();
        let patched = home.listed_in("");
        assert!(patched != before && std::fs::read(&file).unwrap() == saved, "{host}");
        std::fs::remove_file(file).unwrap();
        assert_eq!(patched, home.listed_in(""), "{host}");
    }
}
