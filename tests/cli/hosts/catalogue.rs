//! The agent knows every skill, whenever and wherever it was added.

use serde_json::json;

use super::{HOSTS, Home, SKILLS, TIDE, UNRELATED, assert_has, assert_lacks, injected};

#[test]
fn every_host_has_the_catalogue_and_a_miss_adds_nothing() {
    for home in HOSTS.map(Home::live) {
        let before = home.read(home.carrier());
        assert_has(&before, &SKILLS.map(|(name, _)| name));
        assert_eq!(home.ask("a", UNRELATED), "", "{}", home.host);
        assert_has(&home.ask("a", TIDE), &["- tide-report"]);
        assert_eq!(home.read(home.carrier()), before);
    }
}

#[test]
fn hosts_that_list_the_names_themselves_get_only_glosses() {
    for home in HOSTS.map(Home::new) {
        home.add_plots(60, "Sow, water, weed and harvest one of the fields");
        home.add("launch-review", "Use before any launch, to look for trouble");
        home.go_live();
        let text = home.read(home.carrier());
        assert_has(&text, &["- launch-review: before any launch"]);
        // OpenClaw's plugin is also told where each skill is.
        let text = text.split("</skillroute>").next().unwrap();
        assert_eq!(text.contains("tide-report"), ["codex", "gemini"].contains(&home.host), "{text}");
    }
}

#[test]
fn the_users_own_instructions_stay_and_come_back() {
    for home in ["codex", "gemini"].map(Home::new) {
        home.write(home.carrier(), "\u{feff}Be brief.\r\nNo final newline");
        let before = home.snapshot();
        assert_lacks(&home.run(&["install", home.host, "--dry-run"]).ok().stdout, &["No final newline"]);
        home.go_live();
        home.add("lathe", "Turn wood on a lathe");
        home.ask("a", TIDE);
        assert_has(&home.read(home.carrier()), &["Be brief.", "kiln", "SKILL.md files are under"]);
        home.uninstall();
        let path = home.path(home.carrier());
        assert_eq!(home.snapshot()[&path], before[&path]);
    }
}

#[test]
fn a_later_skill_and_a_projects_own_are_named_once() {
    let home = Home::live("codex");
    assert_eq!(home.ask("a", "hello"), "");
    home.add("lathe", "Turn wood on a lathe");
    home.add_at(".agents/skills/anvil", "name: anvil\ndescription: Forge iron");
    let news = home.ask("a", UNRELATED);
    assert_has(&news, &["anvil", "lathe"]);
    assert_lacks(&news, &["kiln"]);
    assert_eq!(home.ask("a", UNRELATED), "");

    // A project's skill is no part of what every project is sent.
    let standing = home.read(home.carrier());
    assert!(standing.contains("lathe") && !standing.contains("anvil"), "{standing}");
    for text in [home.ask("b", "hello"), home.compact("a", "hello").0] {
        assert!(text.contains("anvil") && !text.contains("lathe"), "{text}");
    }
}

#[test]
fn a_lost_catalogue_is_sent_by_the_hook_and_written_again() {
    for home in ["codex", "gemini"].map(Home::live) {
        std::fs::remove_file(home.path(home.carrier())).unwrap();
        assert_has(&home.ask("a", UNRELATED), &SKILLS.map(|(name, _)| name));
        assert_eq!(home.ask("b", UNRELATED), "");
    }
}

#[test]
fn gemini_keeps_what_it_must_load_itself_and_gets_long_output_in_parts() {
    let home = Home::new("gemini");
    let long =
        |name: &str| format!("---\nname: {name}\ndescription: Long\n---\n{}", "한 걸음씩 진행합니다.\n".repeat(2_000));
    home.write(home.own("skills/saga/SKILL.md"), long("saga"));
    home.go_live();
    assert_lacks(&home.read(home.settings_file()), &["saga"]);

    home.write(home.own("skills/kiln/SKILL.md"), long("kiln"));
    let parts = ["1", "2"].map(|part| home.skills(&["load", "kiln", "--part", part]).ok().stdout);
    assert_has(&parts[0], &["--part 2"]);
    assert!(parts.iter().all(|part| part.len() < 40_000));
    assert!(parts.map(|part| part.rsplit_once("\n[Part ").unwrap().0.to_owned()).concat().starts_with(&long("kiln")));
}

#[test]
fn what_shadow_withheld_is_offered_once_live() {
    let home = Home::new("claude-code");
    home.install(&["--shadow"]);
    assert_eq!(home.ask("a", TIDE), "");
    home.go_live();
    assert_has(&home.ask("a", TIDE), &["- tide-report"]);
}

#[test]
fn a_slow_rebuild_is_not_called_a_miss() {
    let home = Home::new("codex");
    home.go_live_with_shortlists();
    home.settings("[index]\nrepair_budget_ms = 0\nexact_tokens = false");
    home.add("lathe", "Turn wood on a lathe");
    let text = home.ask("a", TIDE);
    assert!(text.contains("being rebuilt") && !text.contains("stands out"), "{text}");
}

#[test]
fn a_shortlist_never_leads_with_a_runner_up() {
    let home = Home::new("codex");
    home.go_live_with_shortlists();
    home.ask("a", "/kiln");
    let text = injected(&home.send("a", home.prompt_event("/kiln and /loom")));
    assert!(text.find("- kiln").unwrap() < text.find("- loom").unwrap(), "{text}");
    assert_eq!(home.json(&["stats"])["hints"]["requests"], json!(0));
}
