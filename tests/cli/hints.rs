//! When a hint is given, what it holds, and how `learn` adapts it.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, fixture, ids};

const HABITS: &str = "index/learned-skill-hints.txt";

fn built(source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&["build", &fixture(source)]).ok();
    sandbox
}

fn hint(sandbox: &Sandbox, query: &str) -> Value {
    sandbox.json(&["route", query, "--hint"])
}

fn hints<'a>(sandbox: &Sandbox, queries: impl Iterator<Item = &'a str>, kind: &str) -> Vec<Value> {
    sandbox.write("queries.jsonl", queries.map(|query| format!("{}\n", json!({"query": query}))).collect::<String>());
    sandbox.run(&["route", "--batch", "queries.jsonl", "--hint", "--kind", kind]).ok().json_lines()
}

/// Of the cases that need an entry, the share whose hint holds one; of the others, the share without a hint.
fn right_and_quiet(sandbox: &Sandbox, cases: &str, kind: &str) -> [f64; 2] {
    let text = fs::read_to_string(fixture(cases)).unwrap();
    let cases: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let answers = hints(sandbox, cases.iter().map(|case| case["query"].as_str().unwrap()), kind);
    let mut tallies = [[0.0; 2]; 2];
    for (case, answer) in cases.iter().zip(&answers) {
        let (required, given) = (case["required"].as_array().unwrap(), ids(answer));
        let is_good = given.iter().any(|id| required.contains(&json!(id))) || given.is_empty() && required.is_empty();
        tallies[usize::from(required.is_empty())][usize::from(is_good)] += 1.0;
    }
    tallies.map(|[bad, good]| good / (bad + good))
}

#[test]
fn ordinary_talk_seldom_gets_a_hint_in_any_language() {
    let sandbox = Sandbox::new();
    // Some of the talk would rightly match the engineering skills.
    let sources =
        ["documents", "finance", "japan", "korea", "media", "travel"].map(|it| fixture(&format!("skills/{it}")));
    sandbox.run(&[&["build"][..], &sources.each_ref().map(String::as_str)].concat()).ok();
    for (language, most_percent) in [("en", 1), ("ko", 5), ("ja", 3), ("zh", 2)] {
        let files = fs::read_dir(fixture("talk")).unwrap().map(|file| file.unwrap());
        let files = files.filter(|file| file.file_name().to_string_lossy().starts_with(language));
        let talk: String = files.map(|file| fs::read_to_string(file.path()).unwrap()).collect();
        let answers = hints(&sandbox, talk.lines(), "skill");
        let alarms: Vec<_> = talk.lines().zip(&answers).filter(|(_, answer)| answer["outcome"] != "miss").collect();
        let alarms: Vec<_> = alarms.iter().map(|(line, answer)| (line, ids(answer))).collect();
        assert!(answers.len() > 100 && alarms.len() * 100 <= answers.len() * most_percent, "{language}: {alarms:?}");
    }
}

#[test]
fn skills_and_tools_that_were_not_fitted_on_get_their_hints() {
    let [right, quiet] = right_and_quiet(&built("skills"), "cases/skills.jsonl", "skill");
    assert!(right >= 0.5 && quiet >= 0.9, "skills: {right} {quiet}");
    let [right, quiet] = right_and_quiet(&built("tools"), "cases/tools.jsonl", "tool");
    assert!(right >= 0.5 && quiet >= 0.85, "tools: {right} {quiet}");
}

#[test]
fn a_name_in_its_everyday_sense_gets_no_hint() {
    let sandbox = built("namesakes/registry.jsonl");
    assert_eq!(hint(&sandbox, "add slack variables to the simplex solver")["outcome"], "miss");
    assert_eq!(ids(&hint(&sandbox, "노션에 저장해줘")), ["notion"]);
    let [right, quiet] = right_and_quiet(&sandbox, "namesakes/cases.jsonl", "skill");
    assert!(right >= 0.9 && quiet >= 0.75, "{right} {quiet}");
}

#[test]
fn a_hint_is_as_long_as_the_request_calls_for() {
    assert_eq!(ids(&hint(&built("skills"), "write the release notes for 2.4")), ["release-notes"]);
    let sandbox = built("namesakes/registry.jsonl");
    assert_eq!(ids(&hint(&sandbox, "search the Confluence wiki pages")), ["confluence"]);
    let many = "refund the Stripe payment, schedule a Zoom meeting, edit the Excel workbook, and triage Sentry errors";
    let answer = hint(&sandbox, many);
    let mut given = ids(&answer);
    given.sort_unstable();
    assert_eq!(given, ["excel", "sentry", "stripe", "zoom"]);
    assert_eq!(ids(&hint(&sandbox, "/zoom /helm /excel /spark")), ["zoom", "helm", "excel", "spark"]);

    let sandbox = Sandbox::new().with_skills();
    for sort in ["oak", "elm", "ash", "yew", "fir"] {
        sandbox.skill(&format!("prune-{sort}"), &format!("Prune and graft {sort} saplings"));
    }
    sandbox.settings("[hint]\nmin_confidence = 0.01");
    assert_eq!(ids(&hint(&sandbox, "prune and graft saplings")).len(), 3);
    assert_eq!(ids(&hint(&sandbox, "prune yew saplings"))[0], "prune-yew");
    let answer = hint(&sandbox, "/sourdough prune saplings");
    assert!(ids(&answer).len() == 3 && ids(&answer)[0] == "sourdough", "{answer}");
}

#[test]
fn a_plain_route_reports_the_confidence_and_does_not_heed_it() {
    let sandbox = built("skills");
    sandbox.settings("[hint]\nmin_confidence = 1.0");
    let (plain, hinted) = (sandbox.route("resize these photos"), hint(&sandbox, "resize these photos"));
    assert_eq!((&plain["outcome"], &hinted["outcome"]), (&json!("hit"), &json!("miss")));
    assert!(plain["confidence"] == hinted["confidence"] && plain["confidence"].as_f64().unwrap() > 0.5, "{plain}");
}

/// A programmer whose project is called Harbour Tide, and who does resize photos.
fn with_history() -> Sandbox {
    let sandbox = Sandbox::new().with_skills();
    for thing in ["parser", "daemon", "cache", "queue", "socket", "logger", "timer", "router"] {
        for verb in ["restart", "rename"] {
            hint(&sandbox, &format!("{verb} harbour tide {thing}"));
        }
    }
    for query in ["resize the photos", "compress these photos", "resize and compress my photos"] {
        hint(&sandbox, query);
        sandbox.run(&["load", "image-resize"]).ok();
    }
    sandbox
}

#[test]
fn learn_silences_hints_that_are_always_ignored_until_it_is_reset() {
    let sandbox = with_history();
    let outcome = |query| hint(&sandbox, query)["outcome"].clone();
    assert_eq!(sandbox.json(&["learn", "--dry-run"])["hints"]["is_better"], true);
    assert!(!sandbox.path(HABITS).exists());
    assert_eq!(outcome("restart harbour tide worker"), "hit");

    let said = sandbox.run(&["learn"]).ok().stdout;
    assert!(
        said.contains("followed 1 before, 1 after") && said.contains(" 0 after\nnew hint weights: adopted"),
        "{said}"
    );
    assert_eq!(
        [outcome("restart harbour tide worker"), outcome("resize a photo"), outcome("/tide-report")],
        ["miss", "hit", "hit"]
    );
    assert!(sandbox.read(HABITS).contains("harbour") && !sandbox.read(HABITS).contains("daemon"));

    sandbox.run(&["learn", "--reset"]).ok();
    assert_eq!(outcome("restart harbour tide worker"), "hit");
}

#[test]
fn habits_are_not_adopted_when_the_newest_requests_follow_the_hint() {
    let sandbox = with_history();
    hint(&sandbox, "rename harbour tide worker");
    sandbox.run(&["load", "tide-report"]).ok();
    assert_eq!(sandbox.json(&["learn"])["hints"]["is_better"], false);
    assert!(!sandbox.path(HABITS).exists());
}

#[test]
fn nothing_is_learned_when_no_query_may_be_kept() {
    let sandbox = with_history();
    sandbox.settings("[ledger]\nquery_chars = 0");
    assert_eq!(sandbox.json(&["learn"]).get("hints"), None);
    assert!(!sandbox.path(HABITS).exists() && !sandbox.path("index/learned-skill.json").exists());
}
