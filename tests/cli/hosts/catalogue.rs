//! The agent knows every skill, whenever and wherever it was added.

use serde_json::json;

use super::{Home, SHORTENED, SKILLS, TIDE, UNRELATED, assert_has, assert_lacks, injected};

#[test]
fn every_host_has_the_catalogue_and_a_miss_adds_nothing() {
    for home in SHORTENED.map(Home::live_farm) {
        let before = home.read(home.catalogue_file());
        assert_has(&before, &SKILLS.map(|(name, _)| name));
        assert_eq!(home.ask("a", UNRELATED), "", "{}", home.host);
        assert_has(&home.ask("a", TIDE), &["- tide-report"]);
        assert_eq!(home.read(home.catalogue_file()), before);
    }
}

#[test]
fn a_catalogue_fits_in_three_quarters_of_what_it_replaces() {
    for home in SHORTENED.map(Home::live_farm) {
        home.write("cases.jsonl", json!({"query": UNRELATED, "required": []}).to_string());
        let saving = home.json(&["eval", "cases.jsonl", "--host", home.host])["net_saving"]["value"].as_f64().unwrap();
        // Claude Code's own skills, which stay, are nearly half of its listing, and Hermes' instructions a quarter.
        let least =
            [("claude-code", 0.13), ("hermes", 0.18)].iter().find(|it| it.0 == home.host).map_or(0.24, |it| it.1);
        assert!(saving >= least, "{}: {saving}", home.host);
    }
}

#[test]
fn the_users_own_instructions_stay_and_come_back() {
    let home = Home::farm("gemini");
    home.write(home.catalogue_file(), "\u{feff}Be brief.\r\nNo final newline");
    let before = home.snapshot();
    assert_lacks(&home.run(&["install", home.host, "--dry-run"]).ok().stdout, &["No final newline"]);
    home.go_live();
    home.add("kiln", "Glaze pots");
    home.ask("a", TIDE);
    assert_has(&home.read(home.catalogue_file()), &["Be brief.", "kiln", "SKILL.md files are under"]);
    home.uninstall();
    let path = home.path(home.catalogue_file());
    assert_eq!(home.snapshot()[&path], before[&path]);
}

#[test]
fn where_the_user_has_switched_the_listing_off_each_name_is_sent_once() {
    let home = Home::new("codex");
    home.write(home.settings_file(), "[skills]\ninclude_instructions = false\n");
    home.go_live();
    assert_has(&home.ask("a", "hello"), &SKILLS.map(|(name, _)| name));
    home.add("lathe", "Turn wood on a lathe");
    home.add_at(".agents/skills/anvil", "name: anvil\ndescription: Forge iron");
    let news = home.ask("a", UNRELATED);
    assert_has(&news, &["anvil", "lathe"]);
    assert_lacks(&news, &["kiln"]);
    assert_eq!(home.ask("a", UNRELATED), "");
    assert_has(&home.compact("a", "hello").0, &["anvil", "kiln"]);
}

#[test]
fn a_later_skill_joins_a_plugins_catalogue_and_a_projects_own_does_not() {
    let home = Home::live_farm("opencode");
    home.add("lathe", "Turn wood on a lathe");
    home.add_at(".agents/skills/anvil", "name: anvil\ndescription: Forge iron");
    assert_eq!(home.ask("a", UNRELATED), "");
    let standing = home.read(home.catalogue_file());
    assert!(standing.contains("lathe") && !standing.contains("anvil"), "{standing}");
}

#[test]
fn a_lost_catalogue_is_sent_by_the_hook_and_written_again() {
    let home = Home::live_farm("gemini");
    std::fs::remove_file(home.path(home.catalogue_file())).unwrap();
    assert_has(&home.ask("a", UNRELATED), &SKILLS.map(|(name, _)| name));
    assert_eq!(home.ask("b", UNRELATED), "");
}

#[test]
fn gemini_keeps_what_it_must_load_itself_and_gets_long_output_in_parts() {
    let home = Home::farm("gemini");
    let long =
        |name: &str| format!("---\nname: {name}\ndescription: Long\n---\n{}", "한 걸음씩 진행합니다.\n".repeat(2_000));
    home.write(home.own("skills/saga/SKILL.md"), long("saga"));
    home.go_live();
    assert_has(&home.read(home.settings_file()), &["kiln"]);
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
fn a_hint_never_leads_with_a_runner_up() {
    let home = Home::new("codex");
    home.go_live();
    home.ask("a", "/kiln");
    let text = injected(&home.send("a", home.prompt_event("/kiln and /loom")));
    assert!(text.find("- kiln").unwrap() < text.find("- loom").unwrap(), "{text}");
}
