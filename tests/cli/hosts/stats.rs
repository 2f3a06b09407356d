//! `stats` for a host: against its own listing, with text that is sent again.

use super::{Home, TIDE, assert_has};

#[test]
fn injected_text_is_charged_on_every_later_turn() {
    let home = Home::live("claude-code");
    // Claude Code puts 42 bytes of its own around a hook's text.
    let sizes = [TIDE, "thanks", "resize these photos", TIDE].map(|prompt| home.ask("a", prompt).len() + 42);
    let stats = home.json(&["stats"]);
    let live = &stats["hosts"]["claude-code"]["live"];
    assert_eq!(live["prompts"], 4);
    assert_eq!(live["injected"]["bytes"], sizes[0] + sizes[2]);
    assert_eq!(live["resent"]["bytes"], 3 * sizes[0] + sizes[2]);
    // Six skills are too few to shorten their listing.
    let saving = -((4 * sizes[0] + 2 * sizes[2]) as i64);
    assert!(saving < 0 && stats["net_saving"]["bytes"].as_i64() < Some(0));
    assert_eq!(live["net_saving"]["bytes"], saving);
    assert_has(
        &home.run(&["stats"]).ok().stdout,
        &["over 4 prompts (even a \"thanks\"", "sent again", "With a prompt cache: "],
    );
}

#[test]
fn shadow_says_when_the_evidence_supports_going_live() {
    let home = Home::new("gemini");
    (0..30).for_each(|number| home.add(&format!("plot-{number}"), "Sow, water, weed and harvest one of the fields"));
    home.settings("[catalogue]\nbudget_bytes = 0");
    home.install(&["--shadow"]);
    let use_skill = |conversation: usize, name: &str| {
        home.ask(&conversation.to_string(), TIDE);
        home.load(&conversation.to_string(), name);
    };
    let verdict = || home.run(&["stats"]).ok().stdout;
    (0..19).for_each(|conversation| use_skill(conversation, "tide-report"));
    assert_has(&verdict(), &["only 19 of the 20"]);
    use_skill(19, "loom");
    assert_has(&verdict(), &["Recall 95.0%", "The evidence supports going live"]);
    use_skill(20, "kiln");
    assert_has(&verdict(), &["recall is under 95%"]);
    assert_eq!(home.json(&["stats"])["net_saving"]["bytes"], 0);
}

#[test]
fn with_every_name_in_view_only_the_saving_decides_on_going_live() {
    let home = Home::new("gemini");
    home.add_plots(60, "Sow, water, weed and harvest one of the fields");
    home.install(&["--shadow"]);
    (0..19).for_each(|_| drop(home.ask("a", TIDE)));
    home.load("a", "loom");
    assert_has(&home.run(&["stats"]).ok().stdout, &["only 19 of the 20 prompts", "unhinted loads: 1"]);
    home.ask("a", TIDE);
    assert_has(&home.run(&["stats"]).ok().stdout, &["The evidence supports going live"]);
}
