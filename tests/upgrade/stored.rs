//! The releases' files in the index folder and the project, read through the commands that use them.

use std::fs;

use serde_json::{Value, json};

use super::world::{TIDE, World, assert_has, assert_holds, output, parse, parse_all, recorded};

const RELEASES: [&str; 2] = ["a35200e", "cceb843"];
const SKILLS: [&str; 6] = ["beehive", "image-resize", "kiln", "loom", "sourdough", "tide-report"];

fn listed(world: &World, kind: &str) -> Vec<String> {
    let entries = parse_all(&world.run(&["list", "--kind", kind, "--json"]));
    let mut ids: Vec<String> = entries.iter().map(|entry| entry["id"].as_str().unwrap().to_owned()).collect();
    ids.sort();
    ids
}

#[test]
fn remembered_sources_of_each_kind_are_found_without_a_build() {
    let world = World::open("a35200e/ledger");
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
    let world = World::open("a35200e/ledger");
    fs::create_dir(world.path("home/.local")).unwrap();
    fs::rename(world.path("data"), world.path("home/.local/share")).unwrap();
    assert_has(&output(world.skillroute(&["list"]).env_remove("XDG_DATA_HOME"), "", 0), &SKILLS);
}

#[test]
fn every_line_of_the_ledger_counts_also_in_a_rotated_file() {
    let world = World::open("a35200e/ledger");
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
    world.write("project/old.jsonl", r#"{"query": "widget3 shelf3", "required": ["fact-3"]}"#);
    assert_has(&world.run(&["memory", "label", "old.jsonl"]), &["Kept 1 label"]);

    world.run(&["route", TIDE]);
    assert_holds(&world.json(&["stats"]), json!({"requests": 7, "hits": 4, "skipped_lines": 0}));
}

/// A tool stands for all kinds: a skill is remembered by a hash that covers its path, which differs here.
#[test]
fn a_conversation_still_holds_what_it_was_offered() {
    let world = World::open("a35200e/ledger");
    let route =
        |conversation| world.json(&["route", "feed the goats", "--kind", "tool", "--conversation", conversation]);
    assert_holds(&route("fourth"), json!({"candidates": [{"id": "feed_goats", "repeated": true}]}));
    assert_ne!(route("new")["candidates"][0]["repeated"], true);
}

#[test]
fn the_lines_of_hints_and_tools_arrays_count() {
    let counts = json!({"requests": 3, "hits": 1, "misses": 2, "loads": 1, "omissions": 0, "skipped_lines": 0});
    assert_holds(&World::open("cceb843/hints").json(&["stats"]), counts);
}

#[test]
fn a_conversation_whose_array_grew_goes_on_with_the_constant_one() {
    let world = World::open("cceb843/hints");
    let words =
        ["route", "use count_eggs", "--kind", "tool", "--format", "anthropic", "--with-search", "--conversation"];
    let [old, new] = ["second", "new"].map(|conversation| world.json(&[&words[..], &[conversation]].concat()));
    assert_eq!(old["text"], new["text"]);
    assert_eq!(old["messages"][1]["content"][0]["content"][0]["tool_name"], "count_eggs");
}

/// An index is named by its sources' paths, so the old one takes the place of one built here.
#[test]
fn an_old_index_is_used_or_rebuilt_unasked() {
    let world = World::open("cceb843/hints");
    for old in ["../../index/sample-v1.idx", "cceb843/skill.idx"] {
        world.run(&["build"]);
        let mut files = fs::read_dir(world.path("data/skillroute")).unwrap().map(Result::unwrap);
        let index = files.find(|file| file.file_name().to_str().unwrap().starts_with("skill-")).unwrap();
        fs::copy(recorded(old), index.path()).unwrap();
        assert_holds(&world.json(&["route", TIDE]), json!({"outcome": "hit", "candidates": [{"id": "tide-report"}]}));
        assert_eq!(listed(&world, "skill"), SKILLS);
    }
}

#[test]
fn a_promotion_of_the_earlier_selector_ends_and_says_so_and_its_labels_are_kept() {
    for sample in ["a35200e/promoted", "a35200e/promoted-tuned", "cceb843/promoted-tuned"] {
        let world = World::open(sample);
        let answer = world.json(&["route", "widget7 shelf7", "--kind", "memory"]);
        assert_eq!(answer["reason"], "shadow");
        assert_has(answer["warnings"][0].as_str().unwrap(), &["back in shadow", "a change of the selector"]);
        let status = json!({"mode": "shadow", "outdated_labels": 4, "unlabelled": 1, "real_use": {"labelled": 0}});
        assert_holds(&world.json(&["memory", "status"]), status);
        assert_has(&world.run(&["memory", "status"]), &["a change of the selector", "4 labels"]);
    }
}

#[test]
fn new_labels_beside_the_old_earn_a_new_promotion() {
    for release in RELEASES {
        let world = World::open(&format!("{release}/promoted-tuned"));
        let label = |n| {
            let query = format!("widget{n} shelf{n}");
            world.run(&["route", &query, "--kind", "memory"]);
            format!("{}\n", json!({"query": query, "required": [format!("fact-{n}")]}))
        };
        world.write("project/more.jsonl", &(0..4).map(label).collect::<String>());
        world.run(&["memory", "label", "more.jsonl"]);
        let status = world.json(&["memory", "promote", "--cases", "memory-cases.jsonl"]);
        assert_holds(&status, json!({"mode": "live", "outdated_labels": 4, "real_use": {"labelled": 4}}));
        assert_eq!(world.json(&["route", "widget7 shelf7", "--kind", "memory"])["outcome"], "hit");
    }
}

#[test]
fn learned_pairs_still_rank_until_they_are_reset() {
    let world = World::open("a35200e/learned");
    let first = |query| world.json(&["search", query])["candidates"][0]["id"].clone();
    assert_eq!(["zorblat quuxes", "frobnicate wibbles", "snarf plugh"].map(first), ["kiln", "loom", "beehive"]);
    world.run(&["learn", "--reset"]);
    assert_eq!(first("zorblat quuxes"), Value::Null);
}

#[test]
fn learned_habits_still_silence_a_hint_until_they_are_reset() {
    let world = World::open("cceb843/habits");
    let hint = |query| world.json(&["route", query, "--hint"]);
    let learned = hint("restart harbour tide worker");
    assert_eq!([&learned["outcome"], &hint("resize and compress photos")["outcome"]], ["miss", "hit"]);
    world.run(&["learn", "--reset"]);
    assert!(hint("restart harbour tide worker")["confidence"].as_f64() > learned["confidence"].as_f64());
}

#[test]
fn a_baseline_and_its_change_record_still_judge() {
    let world = World::open("a35200e/baseline");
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
fn an_older_baseline_judges_new_skills_and_cases_by_themselves() {
    for release in RELEASES {
        let world = World::open(&format!("{release}/baseline"));
        let gate = |record: &[&str], code| {
            let words = [&["eval", "cases.jsonl", "--baseline", "baseline.json"], record].concat();
            output(&mut world.skillroute(&words), "", code)
        };
        let add = |name: &str, about: &str| {
            world.write(
                &format!("project/skills/{name}/SKILL.md"),
                &format!("---\ndescription: {about}\n---\nSteps.\n"),
            );
        };
        add("ferry", "Book a crossing to the islands");
        let cases = fs::read_to_string(world.path("project/cases.jsonl")).unwrap();
        world.write("project/cases.jsonl", &(cases + "\n{\"query\": \"book a ferry\", \"required\": [\"ferry\"]}\n"));
        gate(&[], 0);
        gate(&["--change", "change.yaml"], 0);
        add("harvest-honey", "Inspect hives and harvest honey");
        assert!(gate(&[], 1).contains("steals, from beehive"));
    }
}

#[test]
fn every_key_of_the_settings_is_read() {
    for release in RELEASES {
        let world = World::open(&format!("{release}/settings"));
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
                "load": {"limit": 0.875},
            },
        });
        assert_holds(&world.json(&["memory", "status", "--cases", "facts.jsonl"]), limits);
    }
}

#[test]
fn aliases_are_read() {
    assert_eq!(World::open("cceb843/settings").json(&["search", "가마"])["candidates"][0]["id"], "kiln");
}

#[test]
fn a_capsule_passes_its_check_until_its_source_changes() {
    let world = World::open("a35200e/hooked");
    assert_holds(&world.json(&["capsule", "check"]), json!({"outdated": false}));
    world.write("project/plan.md", "Sell rope.\n");
    let report = parse(&output(&mut world.skillroute(&["capsule", "check", "--json"]), "", 1));
    assert_holds(&report, json!({"outdated": true, "sources": [{"state": "changed"}]}));
}

/// The summarizer does not exist here, so its words can only come from the cache.
#[test]
fn cached_summaries_are_not_paid_for_again() {
    let words = ["history", "chat.jsonl", "--strategy", "summary", "--budget", "50%", "--summarizer", "summarize"];
    assert_has(&World::open("a35200e/summaries").run(&words), &["The stalls sell quince."]);
}

/// The server does not exist here, so only the cache can answer.
#[cfg(feature = "mcp")]
#[test]
fn cached_tools_are_served_without_their_server() {
    let world = World::open("a35200e/gateway");
    let mut client = super::client::Client::start(&mut world.skillroute(&["serve", "--servers", "servers.json"]));
    assert_has(&client.text("search", json!({"query": "feed the goats", "kind": "tool"})), &["farm/feed_goats"]);
    assert_has(&client.text("load", json!({"id": "farm/feed_goats"})), &["Feed the goats", "fodder"]);
    let listing = client.text("list", json!({"kind": "tool"}));
    assert_has(&listing, &["farm/feed_goats", "farm/count_eggs"]);
    super::world::assert_lacks(&listing, &["sell_tractor"]);
}
