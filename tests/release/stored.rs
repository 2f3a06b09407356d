//! The release's files in the index folder and the project, read through the commands that use them.

use std::fs;

use serde_json::{Value, json};

use crate::world::{TIDE, World, assert_has, assert_holds, output, parse, parse_all};

const SKILLS: [&str; 6] = ["beehive", "image-resize", "kiln", "loom", "sourdough", "tide-report"];

fn listed(world: &World, kind: &str) -> Vec<String> {
    let entries = parse_all(&world.run(&["list", "--kind", kind, "--json"]));
    let mut ids: Vec<String> = entries.iter().map(|entry| entry["id"].as_str().unwrap().to_owned()).collect();
    ids.sort();
    ids
}

#[test]
fn remembered_sources_of_each_kind_are_found_without_a_build() {
    let world = World::open("ledger");
    assert_eq!(listed(&world, "skill"), SKILLS);
    assert_eq!(listed(&world, "tool"), ["count_eggs", "feed_goats", "sell_tractor"]);
    assert_eq!(listed(&world, "memory").len(), 16);
    assert_holds(&world.json(&["route", TIDE]), json!({"outcome": "hit", "candidates": [{"id": "tide-report"}]}));
    assert_eq!(world.json(&["load", "kiln"])["text"], world.sample["project/skills/kiln/SKILL.md"]);
    assert_has(world.json(&["route", "--startup"])["text"].as_str().unwrap(), &SKILLS);
}

#[cfg(unix)]
#[test]
fn the_index_folder_is_found_under_the_home_too() {
    let world = World::open("ledger");
    fs::create_dir(world.path("home/.local")).unwrap();
    fs::rename(world.path("data"), world.path("home/.local/share")).unwrap();
    assert_has(&output(world.skillroute(&["list"]).env_remove("XDG_DATA_HOME"), "", 0), &SKILLS);
}

#[test]
fn every_line_of_the_ledger_counts_also_in_a_rotated_file() {
    let world = World::open("ledger");
    let counts = json!({
        "requests": 6, "hits": 3, "misses": 1, "fallbacks": 2, "fallback_reasons": {"requested": 1, "shadow": 1},
        "repairs": 1, "loads": 3, "omissions": 1, "omitted": {"kiln": 1}, "skipped_lines": 0,
        "offered_never_loaded": {"image-resize": 1},
    });
    let stats = world.json(&["stats"]);
    assert_holds(&stats, counts);

    let files = ["ledger.1.jsonl", "ledger.jsonl"].map(|name| &*world.sample[&format!("data/skillroute/{name}")]);
    let lines = parse_all(&files.concat());
    let size = |cost: &Value, side: &str| json!({"bytes": cost[format!("{side}_bytes")], "tokens": cost[format!("{side}_tokens")]});
    let miss = &lines.iter().find(|line| line["outcome"] == "miss").unwrap()["cost"];
    let misses = json!({"requests": 1, "charged": size(miss, "served"), "full": size(miss, "full")});
    assert_holds(&stats["cost"], json!({"startup": size(&lines[0]["cost"], "served"), "misses": misses}));
    assert_eq!(stats["loaded"]["bytes"], lines.iter().filter_map(|line| line["bytes"].as_u64()).sum::<u64>());

    let cases = parse_all(&world.run(&["learn", "--export", "--kind", "skill"]));
    assert_holds(&cases.into(), json!([{"query": TIDE, "required": ["tide-report"]}]));
    assert_holds(&parse(&world.run(&["memory", "label", "--export"])), json!({"query": "widget3 shelf3"}));

    world.run(&["route", TIDE]);
    assert_holds(&world.json(&["stats"]), json!({"requests": 7, "hits": 4, "skipped_lines": 0}));
}

/// A tool stands for all kinds: a skill is remembered by a hash that covers its path, which differs here.
#[test]
fn a_conversation_still_holds_what_it_was_offered() {
    let world = World::open("ledger");
    let route =
        |conversation| world.json(&["route", "feed the goats", "--kind", "tool", "--conversation", conversation]);
    assert_holds(&route("fourth"), json!({"candidates": [{"id": "feed_goats", "repeated": true}]}));
    assert_ne!(route("new")["candidates"][0]["repeated"], true);
}

fn assert_promotion_stands(world: &World) {
    let route = || world.json(&["route", "widget7 shelf7", "--kind", "memory"]);
    assert_holds(&route(), json!({"outcome": "hit", "candidates": [{"id": "fact-7"}]}));
    let passed = json!({"verdict": "PASS", "samples": 4});
    let real_use = json!({
        "labelled": 4, "needed": passed, "unrelated": passed, "outdated": passed, "contradicting": passed, "load": passed,
    });
    // One request was left unlabelled, and the route above is another.
    let status = json!({"mode": "live", "demoted": null, "outdated_labels": 0, "unlabelled": 2, "real_use": real_use});
    assert_holds(&world.json(&["memory", "status"]), status);
    assert_eq!(route()["outcome"], "hit");
}

#[test]
fn a_promotion_under_default_settings_stands() {
    assert_promotion_stands(&World::open("promoted"));
}

#[test]
fn a_promotion_under_changed_settings_stands_until_they_change_again() {
    let (world, settings) = (World::open("promoted-tuned"), "data/skillroute/skillroute.toml");
    assert_promotion_stands(&world);
    world.write(settings, &world.sample[settings].replace("keep_ratio = 0.7", "keep_ratio = 0.2"));
    assert_eq!(world.json(&["route", "widget7 shelf7", "--kind", "memory"])["reason"], "shadow");
}

#[test]
fn old_and_new_labels_earn_a_promotion_together() {
    let world = World::open("promoted-tuned");
    world.run(&["memory", "demote"]);
    world.write("project/more.jsonl", r#"{"query": "widget4 shelf4", "required": ["fact-4"]}"#);
    world.run(&["memory", "label", "more.jsonl"]);
    let status = world.json(&["memory", "promote", "--cases", "memory-cases.jsonl"]);
    assert_holds(&status, json!({"mode": "live", "real_use": {"labelled": 5, "needed": {"value": 1.0}}}));
}

#[test]
fn learned_pairs_still_rank_until_they_are_reset() {
    let world = World::open("learned");
    let first = |query| world.json(&["search", query])["candidates"][0]["id"].clone();
    assert_eq!(["zorblat quuxes", "frobnicate wibbles", "snarf plugh"].map(first), ["kiln", "loom", "beehive"]);
    world.run(&["learn", "--reset"]);
    assert_eq!(first("zorblat quuxes"), Value::Null);
}

#[test]
fn a_baseline_and_its_change_record_still_judge() {
    let world = World::open("baseline");
    let gate = |code| {
        let words = ["eval", "cases.jsonl", "--baseline", "baseline.json", "--change", "change.yaml"];
        output(&mut world.skillroute(&words), "", code);
        parse(&fs::read_to_string(world.path("project/change.receipt.json")).unwrap())
    };
    let old = parse(&world.sample["project/change.receipt.json"]);
    let verdicts = |receipt: &Value| -> Value {
        let lines = receipt["lines"].as_array().unwrap().iter();
        lines.map(|line| json!({"line": line["line"], "verdict": line["verdict"]})).collect()
    };
    assert_holds(&verdicts(&gate(0)), verdicts(&old));
    fs::remove_dir_all(world.path("project/skills/loom")).unwrap();
    assert_holds(&verdicts(&gate(1)), json!([{"line": "no entry lost", "verdict": "FAIL"}]));
    world.run(&["eval", "cases.jsonl", "--save", "baseline.json"]);
}

#[test]
fn every_key_of_the_settings_is_read() {
    let world = World::open("settings");
    assert_eq!(listed(&world, "skill"), SKILLS[1..]);
    let offered = json!([
        {"id": "tide-report"}, {"id": "kiln", "via": "requirement"},
        {"id": "sourdough", "via": "phase"}, {"id": "loom", "via": "pin"},
    ]);
    assert_holds(&world.json(&["route", TIDE, "--phase", "baking"])["candidates"], offered);
    world.run(&["load", "tide-report"]);
    assert_eq!(parse(&world.run(&["learn", "--export", "--kind", "skill"]))["query"], "write the");

    world.write("project/facts.jsonl", r#"{"query": "widget1 shelf1", "required": ["fact-1"]}"#);
    let limits = json!({
        "real_use": {
            "needed": {"limit": 0.75}, "unrelated": {"limit": 0.5}, "outdated": {"limit": 0.125},
            "contradicting": {"limit": 0.0625}, "load": {"limit": 0.875},
        },
        "fixtures": {"contradicting": {"limit": 0.375}},
    });
    assert_holds(&world.json(&["memory", "status", "--cases", "facts.jsonl"]), limits);
}

#[test]
fn a_capsule_passes_its_check_until_its_source_changes() {
    let world = World::open("hooked");
    assert_holds(&world.json(&["capsule", "check"]), json!({"outdated": false}));
    world.write("project/plan.md", "Sell rope.\n");
    let report = parse(&output(&mut world.skillroute(&["capsule", "check", "--json"]), "", 1));
    assert_holds(&report, json!({"outdated": true, "sources": [{"state": "changed"}]}));
}

/// The summarizer does not exist here, so its words can only come from the cache.
#[test]
fn cached_summaries_are_not_paid_for_again() {
    let words = ["history", "chat.jsonl", "--strategy", "summary", "--budget", "50%", "--summarizer", "summarize"];
    assert_has(&World::open("summaries").run(&words), &["The stalls sell quince."]);
}
