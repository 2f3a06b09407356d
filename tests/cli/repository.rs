//! `eval` as the keeper of a repository of skills uses it: findings without tests, the default gate, and the reports.

use std::fs;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::properties::seeded;
use crate::sandbox::{Output, Sandbox};

const GATE: [&str; 8] =
    ["eval", "skills", "--baseline", "base.json", "--html", "page.html", "--markdown", "comment.md"];

fn test(sandbox: &Sandbox, skill: &str, prompts: &[&str]) {
    let evals: Vec<Value> = prompts.iter().map(|prompt| json!({"prompt": prompt, "expected_output": "…"})).collect();
    sandbox.write(format!("skills/{skill}/evals/evals.json"), json!({"skill_name": skill, "evals": evals}).to_string());
}

/// With a miss, a skill that cannot be found, twins and a broken file, none of which is news.
fn saved() -> Sandbox {
    let sandbox = Sandbox::new().with_skills();
    test(&sandbox, "kiln", &["glaze and fire my pottery", "zzzz"]);
    test(&sandbox, "loom", &["weave a cloth scarf"]);
    sandbox.skill("misc", "Useful things.");
    sandbox.skill("apiary", "Inspect hives and harvest honey");
    sandbox.write("skills/empty/SKILL.md", "");
    sandbox.run(&["eval", "skills", "--save", "base.json"]).ok();
    sandbox
}

/// Each as "kind skill other".
fn findings(report: &Value, only_new: bool) -> Vec<String> {
    let all = report["findings"].as_array().unwrap().iter().filter(|it| it["new"] == true || !only_new);
    let words = |it: &Value| {
        [&it["kind"], &it["skill"], &it["others"][0]].map(|word| word.as_str().unwrap_or_default()).join(" ")
    };
    let mut lines: Vec<String> = all.map(|it| words(it).trim_end().to_owned()).collect();
    lines.sort();
    lines
}

fn gate(sandbox: &Sandbox) -> Output {
    sandbox.run(&[&GATE[..], &["--json"]].concat())
}

#[test]
fn a_folder_without_tests_is_reviewed() {
    let sandbox = Sandbox::new().with_skills();
    assert!(
        sandbox
            .run(&["eval", "skills"])
            .ok()
            .stdout
            .starts_with("0 of 6 skills should be changed. 6 of 6 skills have no tests.")
    );
    for (name, description) in [
        ("misc", "Useful things."),
        ("zork", "Helps with various tasks"),
        ("gita", "유용한 도구"),
        ("draft", "TODO: explain what this is for"),
        ("monorepo-navigator", "Monorepo Navigator Skill"),
        ("apiary", "Inspect the hives, then harvest their honey"),
        ("java-lint", "Lint, format and tidy Java sources before each nightly release build"),
        ("kotlin-lint", "Lint, format and tidy Kotlin sources before each nightly release build"),
    ] {
        sandbox.skill(name, description);
    }
    for (own, other) in [("pdf", "epub"), ("epub", "pdf")] {
        let about =
            format!("Turn {own} into Markdown with headings, tables, footnotes and captions, as is done for {other}");
        sandbox.write(
            format!("skills/{own}-text/SKILL.md"),
            format!("---\ndescription: {about}\n---\nOpen the {own}. Read the {own}."),
        );
    }
    sandbox.write("skills/empty/SKILL.md", "");
    sandbox.write("skills/bare/SKILL.md", "Sharpen saws and chisels.");
    sandbox.write("skills/ferry/SKILL.md", "---\ndescription: Book crossings. Use when: sailing\n---\n");
    sandbox.write("skills/loom2/SKILL.md", sandbox.read("skills/loom/SKILL.md"));
    sandbox.write("skills/ko/all/kiln/SKILL.md", sandbox.read("skills/kiln/SKILL.md") + "번역");
    sandbox.write("skills/wipe/SKILL.md", "---\ndescription: Things\ndisable-model-invocation: true\n---\n");
    let report = sandbox.json(&["eval", "skills"]);
    let expected = [
        "broken bare",
        "broken empty/SKILL.md",
        "broken loom2/SKILL.md skills/loom/SKILL.md",
        "duplicate apiary beehive",
        "duplicate beehive apiary",
        "malformed ferry",
        "unfindable draft",
        "unfindable gita",
        "unfindable misc",
        "unfindable zork",
        "vague monorepo-navigator",
    ];
    assert_eq!(findings(&report, false).join("\n").replace('\\', "/"), expected.join("\n"));
    assert!(
        report["findings"].as_array().unwrap().iter().all(|it| sandbox.path(it["file"].as_str().unwrap()).is_file())
    );
    sandbox.run(&["eval", "skills", "--min-recall", "1%"]).fails(1, &["not measured"]);
    fs::create_dir(sandbox.path("nothing")).unwrap();
    sandbox.run(&["eval", "nothing"]).fails(2, &["nothing"]);
}

#[test]
fn what_was_already_wrong_passes_wherever_the_checkout_lies() {
    let sandbox = saved();
    fs::rename(sandbox.path("skills"), sandbox.path("moved")).unwrap();
    let report = sandbox.json(&["eval", "moved", "--baseline", "base.json"]);
    assert_eq!((findings(&report, false).len(), findings(&report, true).len()), (5, 0));
    assert_eq!(report["untested"].as_array().unwrap().len(), 6);
}

#[test]
fn a_thief_fails_and_leads_both_reports() {
    let sandbox = saved();
    sandbox.skill("crafts", "Glaze and fire pottery, or weave a cloth scarf");
    let new = findings(&gate(&sandbox).fails(1, &["FAIL"]).json(), true);
    assert!(["steal crafts kiln", "steal crafts loom"].iter().all(|it| new.contains(&it.to_string())), "{new:?}");
    let (page, comment) = (sandbox.read("page.html"), sandbox.read("comment.md"));
    let first_row = page.split("<tr><td>").nth(1).unwrap();
    assert!(
        page.contains("<h1>FAIL</h1>") && first_row.starts_with("crafts") && first_row.contains("steals, from kiln")
    );
    assert!(comment.contains("### skillroute: FAIL") && comment.contains("steals, from ` loom `"), "{comment}");
    assert!(page.contains("misc") && !comment.contains("misc"), "{comment}");
    assert!(sandbox.run(&GATE).stdout.starts_with("crafts\n  steals, from kiln: glaze and fire my pottery\n"));
}

#[test]
fn tests_that_can_no_longer_be_read_fail_the_gate() {
    let sandbox = saved();
    sandbox.write("skills/kiln/evals/evals.json", r#"{"skill_name": "kiln", "evals": [{"prompt": "fire it"#);
    gate(&sandbox).fails(1, &["evals.json"]);
}

#[test]
fn new_skills_and_tests_are_judged_by_themselves() {
    let sandbox = saved();
    sandbox.skill("ferry", "Book a crossing to the islands");
    test(&sandbox, "ferry", &["book the ferry"]);
    test(&sandbox, "kiln", &["is the kiln hot?", "zzzz", "glaze and fire my pottery"]);
    assert_eq!(gate(&sandbox).ok().json()["receipt"]["added_cases"], 2);
    assert!(sandbox.read("comment.md").contains("### skillroute: PASS"));
    test(&sandbox, "ferry", &["book the ferry", "zzzz"]);
    assert_eq!(findings(&gate(&sandbox).fails(1, &["FAIL"]).json(), true), ["miss ferry"]);
}

#[test]
fn each_kind_of_harm_fails_with_no_test_to_show_it() {
    for (name, description, expected) in [
        ("stuff", "General utilities", &["unfindable stuff"][..]),
        ("sourdough", "A handy helper", &["unfindable sourdough"]),
        ("shrink", "Resize and compress photos", &["duplicate image-resize shrink", "duplicate shrink image-resize"]),
    ] {
        let sandbox = saved();
        sandbox.skill(name, description);
        assert_eq!(findings(&gate(&sandbox).fails(1, &["FAIL"]).json(), true), expected);
    }
    let sandbox = saved();
    sandbox.write("skills/sourdough/SKILL.md", "");
    assert_eq!(
        findings(&gate(&sandbox).fails(1, &["FAIL"]).json(), true),
        ["broken sourdough/SKILL.md", "lost sourdough"]
    );
}

#[test]
fn coming_first_by_stray_words_is_a_steal_only_the_second_time() {
    let sandbox = Sandbox::new().with_skills();
    let requests = ["rattan wicker osier raffia cloth", "raffia, osier and wicker with rattan cloth"];
    let notes = "Rattan, wicker, osier and raffia. ".repeat(5);
    sandbox.write("skills/ferry/SKILL.md", format!("---\ndescription: Book a crossing\n---\n{notes}"));
    for (count, steals) in [(1, 0), (2, 2)] {
        assert_eq!(sandbox.route(requests[count - 1])["candidates"][0]["id"], "ferry");
        test(&sandbox, "loom", &requests[..count]);
        let found = findings(&sandbox.json(&["eval", "skills"]), false);
        assert_eq!(found.iter().filter(|it| *it == "steal ferry loom").count(), steals);
    }
}

#[test]
fn a_near_tie_between_unchanged_skills_is_not_the_newcomers_fault() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.skill("north", "Polish brass");
    sandbox.skill("south", "Polish copper");
    let filler =
        |name: &str, rest: &str| sandbox.skill(name, &format!("Appraise {rest} at auctions of {name} estates"));
    filler("rural", "copper kettles");
    test(&sandbox, "north", &["polish brass or copper"]);
    assert_eq!(findings(&sandbox.json(&["eval", "skills", "--save", "base.json"]), false), [""; 0]);
    filler("urban", "brass trumpets and tubas");
    filler("coastal", "brass sextants and bells");
    filler("alpine", "brass horns and cowbells");
    let report = gate(&sandbox).ok().json();
    assert_eq!(findings(&report, false), ["steal south north"]);
    sandbox.skill("south", "Polish copper.");
    gate(&sandbox).fails(1, &["FAIL"]);
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn a_skills_text_stays_text(pieces in prop::collection::vec(prop::sample::select(
        &["`", "``", "|", "\\|", "\\", "\n# ", "<img src=x>", "![a](b)", "@team", "<!--", "</td>"][..],
    ), 1..8)) {
        let (sandbox, text) = (Sandbox::new(), format!("QQ{}", pieces.concat()));
        sandbox.settings("");
        sandbox.write("skills/odd/SKILL.md", format!("---\nname: {}\ndescription: Things\n---\n", json!(text)));
        test(&sandbox, "odd", &[&format!("zz{text}")]);
        sandbox.run(&["eval", "skills", "--markdown", "comment.md", "--html", "page.html"]).ok();
        let (page, comment) = (sandbox.read("page.html"), sandbox.read("comment.md"));
        prop_assert!(page.contains("QQ") && !page.contains("<img") && !page.contains("<!--"));
        let row = comment.lines().last().unwrap();
        let outside: String = row.split('`').step_by(2).collect();
        prop_assert!(row.starts_with("| ` QQ") && !outside.contains(['Q', '@', '!', '\\', '#']), "{}", row);
        prop_assert_eq!(row.replace("\\|", "").matches('|').count(), 5);
        prop_assert!(!row.contains("\\\\|") && !row.contains("<img"));
    }
}
