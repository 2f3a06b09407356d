//! Where pi, OpenCode and OpenClaw find skills and settings. The real hosts are compared in `eval/hosts/check.py`.

use serde_json::json;

use super::replay::write_history;
use super::{Home, TIDE, assert_has, assert_lacks};
use crate::sandbox::Output;

impl Home {
    fn plant(&self, folders: &[&str]) {
        for folder in folders {
            self.add_at(folder, &format!("name: {}\ndescription: Grows here", folder.rsplit('/').next().unwrap()));
        }
    }

    fn listed_text(&self, folder: &str) -> String {
        format!(" {} ", self.listed_in(folder).join(" "))
    }
}

#[test]
fn pi_reads_packages_overrides_and_only_a_trusted_project() {
    let home = Home::new("pi");
    home.plant(&["home/.pi/agent/skills/kiln/inner", "home/.pi/agent/skills/a/b/deep", "home/team/named"]);
    home.plant(&["home/.pi/agent/npm/node_modules/@a/kit/skills/saw", "home/.pi/agent/git/x.org/b/c/skills/drill"]);
    home.plant(&["work/.pi/skills/own", "home/private/leak"]);
    home.write(home.own("skills/loose.md"), "---\nname: loose\ndescription: One file\n---\nSteps.\n");
    let settings = json!({"skills": ["~/team", "!lo*m", "!beehive", "+skills/beehive", "-./skills/sourdough/SKILL.md"],
        "packages": ["npm:@a/kit@1.2", {"source": "git:git@x.org:b/c.git@v1"}]});
    home.write(home.settings_file(), settings.to_string());
    home.write("work/.pi/settings.json", json!({"skills": ["~/private"]}).to_string());
    let listed = home.listed_text("work");
    assert_has(&listed, &[" deep ", " named ", " saw ", " drill ", " loose ", " beehive "]);
    assert_lacks(&listed, &[" inner ", " loom ", " sourdough ", " own "]);

    home.write(
        home.own("trust.json"),
        json!({dunce::canonicalize(home.path("work")).unwrap().to_str().unwrap(): true}).to_string(),
    );
    assert_has(&home.listed_text("work"), &[" own "]);
    assert_lacks(&home.listed_text("work"), &[" leak "]);
}

#[test]
fn opencode_merges_its_settings_and_keeps_a_projects_paths_inside_it() {
    let home = Home::new("opencode");
    home.plant(&[
        "home/.claude/skills/a/borrowed",
        "home/.config/opencode/skill/one",
        "work/tools/own",
        "home/private/leak",
    ]);
    home.write(
        home.own("opencode.jsonc"),
        "// mine\n{\"permission\": {\"skill\": {\"*o*m\": \"deny\", \"k*\": \"deny\"}},}",
    );
    let project = json!({"skills": {"paths": ["tools", "~/private"]}, "permission": {"skill": {"kiln": "ask"}}});
    home.write("work/opencode.json", project.to_string());
    let listed = home.listed_text("work");
    assert_has(&listed, &[" borrowed ", " one ", " own ", " kiln "]);
    assert_lacks(&listed, &[" loom ", " leak "]);
    assert_lacks(&home.listed_text(""), &[" kiln ", " own "]);
}

#[test]
fn openclaw_gates_skills_and_gives_each_agent_its_own() {
    let home = Home::new("openclaw");
    for (name, gate) in [
        ("lacks", "{requires: {bins: [absent-program]}}"),
        ("always", "{always: true, requires: {bins: [absent-program]}}"),
        ("keyed", "{primaryEnv: KEY, requires: {env: [KEY]}}"),
        ("unset", "{requires: {config: [channels.slack]}}"),
    ] {
        home.add_at(
            &home.own(&format!("skills/{name}")),
            &format!("description: Gated\nmetadata: {{openclaw: {gate}}}"),
        );
    }
    home.plant(&["home/.openclaw/workspace/skills/mine", "desk/skills/theirs"]);
    home.write(home.own("skills.json"), "{entries: {loom: {enabled: false}, keyed: {apiKey: 'x'}}}");
    let writer = json!({"workspace": home.path("desk"), "skills": ["theirs", "kiln", "loom"]});
    let agents = format!("{{entries: {{writer: {writer}, chief: {{default: true}}}}}}");
    home.write(home.settings_file(), format!("{{skills: {{$include: './skills.json'}}, agents: {agents}}}"));
    assert_has(&home.listed_text(""), &[" always ", " keyed ", " mine "]);
    assert_lacks(&home.listed_text(""), &[" lacks ", " unset ", " loom ", " theirs "]);
    assert_eq!(home.listed_in("desk"), ["kiln", "theirs"]);
}

#[test]
fn openclaw_gets_no_setting_that_hides_a_skill_and_keeps_its_plugin_rules() {
    let home = Home::new("openclaw");
    home.write(home.settings_file(), r#"{"plugins": {"allow": ["slack"]}}"#);
    home.go_live();
    let entries = json!({"skillroute": {"hooks": {"allowConversationAccess": true}}});
    assert_eq!(
        home.json_file(&home.settings_file()),
        json!({"plugins": {"allow": ["slack", "skillroute"], "entries": entries}})
    );
    home.uninstall();
    home.write(home.settings_file(), "{plugins: {deny: ['skillroute']}}");
    let said = home.install(&[]);
    assert_has(&said, &["Left for you: let the plugin", "out of `plugins.deny`"]);
    assert_lacks(&said, &["$include"]);
    home.uninstall();
    home.write(home.own("base.json5"), "{plugins: {allow: ['slack']}}");
    home.write(home.settings_file(), r#"{$include: "./base.json5"}"#);
    assert_has(
        &home.install(&[]),
        &["add \"skillroute\" to `plugins.allow`", "or in a file that its `$include` names"],
    );
}

#[test]
fn under_openclaws_cap_glosses_get_the_room_that_names_leave_and_pins_stay() {
    let home = Home::farm("openclaw");
    home.settings("pin = ['kiln']");
    let bytes_under = |cap: usize| {
        home.write(home.settings_file(), json!({"skills": {"limits": {"maxSkillsPromptChars": cap}}}).to_string());
        home.go_live();
        let catalogue = home.read(home.catalogue_file());
        assert_has(&catalogue, &["- kiln: Fire pottery", "\"barley-plot59\"", " find "]);
        catalogue.find("</skillroute>").unwrap()
    };
    let [tight, roomy] = [3_000, 18_000].map(bytes_under);
    assert!(tight < roomy && tight < 3_000 * 3 / 4 + 100, "{tight}, {roomy}");
}

#[test]
fn openclaws_memory_is_watched_and_not_shown() {
    let home = Home::live("openclaw");
    home.write(home.own("workspace/MEMORY.md"), "- The mascot is an otter\n");
    home.write(home.own("workspace/memory/2026-01-05.md"), "The boatyard gate code is 4417\n");
    assert_lacks(&home.ask("a", "what is the boatyard gate code?"), &["4417"]);
    assert_eq!(home.json(&["stats", "--kind", "memory"])["requests"], 1);
    assert_has(&home.skills(&["memory"]).ok().stdout, &["otter", "4417"]);
}

#[test]
fn a_skill_typed_in_pi_or_opencode_is_a_load() {
    for (host, typed) in
        [("pi", "<skill name=\"kiln\" location=\"/k\">\nWeave on a loom\n</skill>"), ("opencode", "/kiln ")]
    {
        let home = Home::live(host);
        home.ask("a", TIDE);
        assert_eq!(home.ask("a", typed), "");
        assert_eq!(home.json(&["stats"])["loads"], 1);
    }
}

#[test]
fn audit_sizes_the_listing_and_the_rules_and_reads_the_history() {
    for (host, rules) in [("pi", "AGENTS.md"), ("opencode", "AGENTS.md"), ("openclaw", "workspace/SOUL.md")] {
        let home = Home::new(host);
        home.write(home.own(rules), "Be brief.\n");
        write_history(&home, &[(TIDE, Some("tide-report"))]);
        let said = home.run(&["audit", "--host", host]).ok().stdout;
        assert_has(&said, &["6 skills", &crate::sandbox::native(rules), "the record has 1 over"]);
    }
}

#[test]
fn audit_does_not_judge_one_host_by_anothers_loads() {
    let home = Home::live("pi");
    home.add_at("home/.config/opencode/skills/kiln", "name: kiln\ndescription: Fire pottery");
    home.add_at("home/.config/opencode/skills/loom", "name: loom\ndescription: Weave cloth");
    home.load("before-any-prompt", "kiln");
    home.ask("a", TIDE);
    home.load("a", "kiln");
    // Each host has a month of prompts in the one ledger.
    let ledger = home.read("index/ledger.jsonl");
    let request = home.ledger().into_iter().find(|line| line["type"] == "route").unwrap();
    let months = ["pi", "opencode"].into_iter().flat_map(|host| (1..=30_u64).map(move |day| (host, day)));
    let lines = months.map(|(host, day)| {
        let mut line = request.clone();
        (line["time_ms"], line["conversation"]) = ((day * 86_400_000).into(), format!("{host}-{day}").into());
        line["host"]["name"] = host.into();
        format!("{line}\n")
    });
    home.write("index/ledger.jsonl", lines.collect::<String>() + &ledger);
    let is_unused = |host| {
        let findings = home.json(&["audit", "--host", host])["findings"].take();
        let unused = findings.as_array().unwrap().iter().find(|it| it["kind"] == "unused_skills").unwrap();
        unused["subjects"].as_array().unwrap().contains(&"kiln".into())
    };
    assert_eq!(["pi", "opencode"].map(is_unused), [false, true]);
}

#[test]
fn audit_counts_the_catalogue_that_a_plugin_adds_as_stats_does() {
    for host in ["hermes", "pi", "opencode", "openclaw"] {
        let home = Home::new(host);
        home.add_plots(60, "Use before any sowing, watering, weeding or harvest in one of the fields");
        home.install(&["--shadow"]);
        home.ask("a", TIDE);
        let standing = home.json(&["stats"])["hosts"][host]["shadow"]["listing"]["bytes"].to_string();
        home.go_live();
        let audit = home.run(&["audit", "--host", host]).ok().stdout;
        let row = audit.lines().find(|line| line.ends_with("  skill listing")).unwrap();
        assert_eq!(row.split_whitespace().next().unwrap().replace(',', ""), standing, "{host}: {audit}");
    }
}

#[test]
fn variables_move_the_folder_and_the_settings() {
    for (host, variable, folder) in [
        ("pi", "PI_CODING_AGENT_DIR", "moved"),
        ("opencode", "XDG_CONFIG_HOME", "moved/opencode"),
        ("openclaw", "OPENCLAW_STATE_DIR", "moved"),
        ("openclaw", "OPENCLAW_HOME", "moved/.openclaw"),
    ] {
        let home = Home::new(host);
        home.plant(&[&format!("{folder}/skills/away")]);
        let mut command = home.command(&["install", host, "--yes"]);
        command.env(variable, home.path("moved")).env("OPENCLAW_CONFIG_PATH", home.path("other.json"));
        assert_has(&Output::of(&mut command, "").ok().stdout, &["1 skill\n", "passed a trial run"]);
        assert_eq!(home.path("other.json").exists(), host == "openclaw");
    }
}
