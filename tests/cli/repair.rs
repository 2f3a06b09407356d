//! Always a way back: an index that is missing, damaged or stale is never trusted.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, eventually, ids};

const NO_BUDGET: &str = "[index]\nexact_tokens = false\nrepair_budget_ms = 0";

type Harm = (&'static str, fn(&Sandbox));

const HARMS: [Harm; 5] = [
    ("missing", |sandbox| fs::remove_file(sandbox.index_file("skill")).unwrap()),
    ("corrupt", |sandbox| fs::write(sandbox.index_file("skill"), "").unwrap()),
    ("corrupt", |sandbox| {
        let mut bytes = fs::read(sandbox.index_file("skill")).unwrap();
        bytes[100] ^= 1;
        fs::write(sandbox.index_file("skill"), bytes).unwrap();
    }),
    ("stale", |sandbox| drop(sandbox.skill("kiln", "Fire porcelain"))),
    ("stale", |sandbox| fs::rename(sandbox.path("skills/kiln"), sandbox.path("skills/oven")).unwrap()),
];

fn outcome(answer: &Value) -> (&str, Option<&str>) {
    (answer["outcome"].as_str().unwrap(), answer["reason"].as_str())
}

#[test]
fn without_repair_the_sources_are_served_and_nothing_changes() {
    for (reason, harm) in HARMS {
        let sandbox = Sandbox::new().with_skills();
        harm(&sandbox);
        for _ in 0..2 {
            let answer = sandbox.json(&["route", "weave cloth", "--no-repair"]);
            assert_eq!(outcome(&answer), ("fallback", Some(reason)));
            assert_eq!(answer["text"].as_str().unwrap().matches("\n- ").count(), 6);
        }
    }
}

#[test]
fn a_quick_repair_answers_and_is_logged() {
    for (reason, harm) in HARMS {
        let sandbox = Sandbox::new().with_skills();
        harm(&sandbox);
        assert_eq!(ids(&sandbox.route("weave cloth")), ["loom"]);
        assert_eq!(ids(&sandbox.json(&["route", "weave cloth", "--no-repair"])), ["loom"]);
        let repairs: Vec<Value> = sandbox.ledger().iter().map(|line| line["repaired"].clone()).collect();
        assert_eq!(repairs, [json!(reason), json!(null)]);
    }
}

#[test]
fn over_budget_it_falls_back_and_rebuilds_in_the_background() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.settings(NO_BUDGET);
    sandbox.skill("canoe", "Paddle a canoe");
    let answer = sandbox.route("paddle a canoe");
    assert_eq!(outcome(&answer), ("fallback", Some("stale")));
    assert!(answer["text"].as_str().unwrap().contains("- canoe: Paddle"));
    eventually("a later request hits", || sandbox.json(&["route", "paddle", "--no-repair"])["outcome"] == "hit");
}

#[test]
fn a_background_rebuild_holds_none_of_the_callers_pipes() {
    let sandbox = Sandbox::new();
    let entry = |number| json!({"id": format!("plot-{number}"), "description": "Sow and weed"}).to_string() + "\n";
    sandbox.write("r.jsonl", entry(0));
    sandbox.run(&["build", "r.jsonl"]).ok();
    // Counting these exactly takes the rebuild some seconds, and the fallback none.
    sandbox.settings("[index]\nexact_tokens = true\nrepair_budget_ms = 0");
    sandbox.write("r.jsonl", (0..5_000).map(entry).collect::<String>());
    let job = sandbox.path("index/locks").join(sandbox.index_file("skill").with_extension("job").file_name().unwrap());
    sandbox.run(&["route", "sow"]).ok();
    assert!(job.exists(), "the output ended only with the rebuild");
    eventually("the rebuild ends", || !job.exists());
}

#[test]
fn an_index_is_replaced_while_another_program_uses_it() {
    let sandbox = Sandbox::new().with_skills();
    let router = skillroute::Router::open(sandbox.path("index"), skillroute::Kind::Skill).unwrap();
    assert_eq!(router.route("weave cloth").unwrap().candidates[0].id, "loom");
    sandbox.skill("canoe", "Paddle a canoe");
    assert_eq!(sandbox.run(&["route", "paddle a canoe"]).ok().stderr, "");
    assert_eq!(ids(&sandbox.json(&["route", "paddle a canoe", "--no-repair"])), ["canoe"]);
    assert_eq!(router.route("paddle a canoe").unwrap().candidates[0].id, "canoe");
}

#[test]
fn a_failed_background_rebuild_backs_off() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.settings(NO_BUDGET);
    let index = sandbox.index_file("skill");
    fs::remove_file(&index).unwrap();
    fs::create_dir_all(index.join("in-the-way")).unwrap();
    eventually("the failure is reported", || {
        sandbox.run(&["route", "weave"]).ok().stderr.contains("last rebuild failed")
    });
    let job = sandbox.path("index/locks").join(index.with_extension("job").file_name().unwrap());
    assert_eq!(serde_json::from_str::<Value>(&sandbox.read(job)).unwrap()["attempts"], 1);
}

#[test]
fn skills_come_and_go_with_no_rebuild_by_hand() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.write("skills/loom/boats/canoe/SKILL.md", "---\ndescription: Paddle a canoe\n---\n");
    assert_eq!(ids(&sandbox.route("canoe")), ["canoe"]);

    sandbox.settings("exclude = [\"can*\"]");
    assert!(!sandbox.json(&["route", "paddle", "--no-repair"]).to_string().contains("canoe"));
    assert!(!sandbox.route("paddle").to_string().contains("canoe"));
    sandbox.run(&["load", "canoe"]).fails(1, &["excluded"]);

    sandbox.settings("");
    assert_eq!(ids(&sandbox.route("canoe")), ["canoe"]);
    fs::remove_dir_all(sandbox.path("skills/loom/boats")).unwrap();
    assert!(!sandbox.route("paddle").to_string().contains("canoe"));
}

#[test]
fn an_edit_that_keeps_the_size_and_the_modification_time_is_seen() {
    let sandbox = Sandbox::new().with_skills();
    let path = sandbox.path("skills/loom/SKILL.md");
    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    for word in ["tweed", "linen", "denim", "satin"] {
        sandbox.skill("loom", &format!("Weave {word} on a floor loom"));
        fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
        assert_eq!(ids(&sandbox.route(&format!("weave {word}"))), ["loom"]);
        assert_eq!(sandbox.ledger().last().unwrap()["repaired"], "stale");
    }
}

#[test]
fn a_repair_keeps_stored_counts_and_estimates_the_rest() {
    let sandbox = Sandbox::bare().with_skills();
    sandbox.skill("canoe", "Paddle a canoe");
    assert_eq!(sandbox.route("canoe")["cost"]["estimated"], true);
    assert_eq!(sandbox.json(&["load", "loom"])["estimated"], false);
    assert_eq!(sandbox.json(&["load", "canoe"])["estimated"], true);
    sandbox.run(&["build"]).ok();
    assert_eq!(sandbox.route("canoe")["cost"]["estimated"], false);
}

#[test]
fn a_vanished_source_is_a_warning_until_it_returns() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.write("more/canoe/SKILL.md", "---\ndescription: Paddle a canoe\n---\n");
    sandbox.run(&["build", "skills", "more"]).ok();
    let hide = |from: &str, to: &str| fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();

    hide("more", "away");
    for _ in 0..2 {
        let output = sandbox.run(&["route", "weave cloth"]).ok().warns(&["more", "cannot be read"]);
        assert!(output.stdout.contains("- loom") && output.stdout.contains("some skills are missing"));
    }
    hide("skills", "also-away");
    let answer = sandbox.run(&["route", "weave cloth", "--json"]).ok().warns(&["skills cannot be read"]).json();
    assert_eq!(outcome(&answer), ("fallback", Some("stale")));
    sandbox.run(&["build"]).fails(2, &["nothing was built"]);

    hide("away", "more");
    hide("also-away", "skills");
    assert_eq!(sandbox.run(&["route", "canoe"]).ok().stderr, "");
}

#[test]
fn a_registry_file_that_stops_parsing_is_not_an_empty_registry() {
    let sandbox = Sandbox::new();
    sandbox.write("r.json", r#"[{"name": "loom", "description": "Weave cloth"}]"#);
    sandbox.run(&["build", "r.json"]).ok();
    for broken in ["[{\"name\": \"loom\" \"desc", ""] {
        sandbox.write("r.json", broken);
        for _ in 0..2 {
            let output = sandbox.run(&["route", "weave cloth", "--json"]).ok().warns(&["r.json"]);
            assert_eq!((outcome(&output.json()), output.stderr.lines().count()), (("fallback", Some("stale")), 1));
        }
    }
}

#[test]
fn an_index_folder_inside_the_source_does_not_make_it_stale() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.run(&["build", "."]).ok();
    sandbox.json(&["route", "weave cloth", "--conversation", "c"]);
    assert_eq!(sandbox.json(&["route", "weave cloth", "--no-repair"])["outcome"], "hit");
}
