//! The comparison, promotion, and every way back to shadow.

use std::fs;

use serde_json::json;

use super::{THINGS, bad_labels, label, promoted, recall, status, use_for_a_while, with_memories};
use crate::sandbox::{Sandbox, ids, kill_at_every_stage};

const CRITERIA: [&str; 4] = ["needed", "unrelated", "outdated", "load"];

fn is_live(sandbox: &Sandbox) -> bool {
    recall(sandbox, "widget3 shelf3")["reason"] != "shadow"
}

#[test]
fn the_whole_path_from_shadow_to_live_and_back() {
    let sandbox = with_memories();
    let true_labels = use_for_a_while(&sandbox);
    let before = status(&sandbox);
    assert_eq!((&before["mode"], &before["unlabelled"]), (&json!("shadow"), &json!(THINGS)));
    for criterion in CRITERIA {
        assert_eq!(before["real_use"][criterion]["verdict"], "NOT_MEASURED");
    }
    sandbox.run(&["memory", "promote"]).fails(1, &["stays in shadow", "real use", "0 of the 30 requests"]);

    label(&sandbox, &true_labels[1..]).ok();
    sandbox.run(&["memory", "promote"]).fails(1, &["29 of the 30"]);
    label(&sandbox, &true_labels[..1]).ok();
    let ready = status(&sandbox);
    let needed = &ready["real_use"]["needed"];
    assert!(needed["value"] == 1.0 && needed["samples"] == THINGS && needed["low"].as_f64().unwrap() < 0.9, "{needed}");
    assert_eq!(ready["lacking"], json!([]));
    assert!(!is_live(&sandbox), "nothing is promoted by itself");

    sandbox.run(&["memory", "promote"]).ok();
    assert_eq!(ids(&recall(&sandbox, "widget3 shelf3")), ["fact-3"]);

    label(&sandbox, &bad_labels()).ok().warns(&["back in shadow", "outdated ones"]);
    let routed = sandbox.run(&["route", "widget3", "--kind", "memory"]).ok().warns(&["back in shadow"]);
    assert!(routed.stdout.contains("fact-29") && !routed.stdout.contains("shadow"));
    let after = status(&sandbox);
    assert!(after["mode"] == "shadow" && after["real_use"]["outdated"]["verdict"] == "FAIL", "{after}");
    assert!(sandbox.run(&["memory", "status"]).ok().stdout.contains(after["demoted"]["reason"].as_str().unwrap()));
    assert_eq!(sandbox.run(&["route", "widget3", "--kind", "memory"]).ok().stderr, "", "the notice has been seen");
    sandbox.run(&["memory", "promote"]).fails(1, &["outdated ones"]);

    label(&sandbox, &true_labels[..2]).ok();
    assert!(!is_live(&sandbox), "nor does it come back by itself");
}

#[test]
fn what_an_agent_with_every_memory_gets_too_is_no_fault() {
    let sandbox = with_memories();
    let mut labels = use_for_a_while(&sandbox);
    for (n, row) in labels.iter_mut().enumerate() {
        let own = json!([format!("fact-{n}")]);
        (row["stale"], row["overridden"]) = if n < 10 { (own.clone(), json!([])) } else { (json!([]), own.clone()) };
        row["required"] = if n < 10 { json!([]) } else { own };
    }
    label(&sandbox, &labels).ok();
    let status = sandbox.json(&["memory", "promote"]);
    assert!(status["real_use"]["outdated"]["value"] == 0.0 && status["real_use"]["contradicting"]["samples"] == THINGS);
}

#[test]
fn a_selector_that_sends_everything_is_refused() {
    let sandbox = with_memories();
    sandbox.settings("[memory]\nkeep_ratio = 0.0\nmax_share = 1.0");
    label(&sandbox, &use_for_a_while(&sandbox)).ok();
    sandbox.run(&["memory", "promote"]).fails(1, &["unrelated ones still sent is 100.0%"]);
}

#[test]
fn good_real_use_does_not_make_up_for_failing_cases() {
    let sandbox = with_memories();
    label(&sandbox, &use_for_a_while(&sandbox)).ok();
    sandbox.settings("[memory.gate]\nmin_cases = 1\nmin_samples = 1");
    let case =
        json!({"query": "widget1 shelf1", "required": ["fact-2"], "stale": ["fact-1"], "overridden": ["fact-1"]});
    sandbox.write("cases.jsonl", case.to_string());
    let refusal = ["cases: needed", "cases: outdated"];
    let refused = sandbox.run(&["memory", "promote", "--cases", "cases.jsonl"]).fails(1, &refusal);
    assert!(!refused.stderr.contains("real use:") && !is_live(&sandbox));
}

#[test]
fn a_change_of_the_selector_ends_a_promotion_and_its_labels() {
    let sandbox = promoted();
    sandbox.settings("[memory]\nmax_candidates = 5");
    sandbox.run(&["route", "widget3", "--kind", "memory"]).ok().warns(&["back in shadow", "a change of the selector"]);
    assert_eq!(status(&sandbox)["outdated_labels"], THINGS);
    sandbox.run(&["memory", "promote"]).fails(1, &["0 of the 30"]);
    sandbox.settings("");
    assert!(!is_live(&sandbox));

    sandbox.run(&["memory", "promote"]).ok();
    sandbox.settings("[memory.gate]\nmax_load = 0.01");
    assert!(!is_live(&sandbox), "a stricter threshold counts at once");
}

#[test]
fn loads_of_memories_that_were_not_offered_end_a_promotion() {
    let sandbox = promoted();
    let miss_one = |n: usize| {
        recall(&sandbox, "widget3 shelf3");
        sandbox.run(&["load", &format!("fact-{}", 10 + n), "--kind", "memory"]).ok().stderr
    };
    // 30 of 37 is over four in five, and 30 of 38 is not.
    assert_eq!([0, 1, 2, 3, 4, 5, 6].map(miss_one), [""; 7]);
    assert!(miss_one(7).contains("back in shadow"));
    let after = status(&sandbox);
    assert!(after["real_use"]["observed"] == 8 && after["real_use"]["needed"]["verdict"] == "FAIL", "{after}");
}

#[test]
fn demote_works_whatever_is_broken() {
    let sandbox = promoted();
    let gate = sandbox.read("index/memory-gate.json");
    sandbox.settings("this is not TOML");
    sandbox.run(&["memory", "demote"]).ok();
    sandbox.settings("");
    assert!(!is_live(&sandbox));

    for damaged in [&gate[..gate.len() / 2], &gate.replace("\"version\": 1", "\"version\": 99")] {
        sandbox.write("index/memory-gate.json", damaged);
        assert!(!is_live(&sandbox));
        sandbox.run(&["memory", "status"]).fails(2, &["memory-gate.json"]);
        sandbox.run(&["memory", "demote"]).ok();
        assert_eq!(status(&sandbox)["mode"], "shadow");
    }
    let fresh = Sandbox::bare();
    assert!(fresh.run(&["memory", "demote"]).ok().stdout.contains("already") && !fresh.path("index").exists());
}

#[test]
fn each_hermes_profile_has_its_own_gate() {
    let sandbox = promoted();
    sandbox.write("home/.hermes/config.yaml", "{}\n");
    sandbox.write("home/.hermes/profiles/work/config.yaml", "{}\n");
    let rows = sandbox.run(&["memory", "status", "--all-profiles", "--json"]).ok().json_lines();
    let modes: Vec<_> = rows.iter().map(|row| (row["profile"].as_str(), row["mode"].as_str().unwrap())).collect();
    assert_eq!(modes, [(None, "live"), (Some("work"), "shadow")]);
    sandbox.run(&["memory", "demote", "--profile", "work"]).ok();
    assert!(is_live(&sandbox));
}

#[test]
fn torn_and_unknown_ledger_lines_are_skipped_and_counted() {
    let sandbox = with_memories();
    recall(&sandbox, "widget1");
    let line = sandbox.read("index/ledger.jsonl");
    sandbox.write(
        "index/ledger.jsonl",
        format!("{line}{{\"version\":9,\"type\":\"dream\"}}\n{}", &line[..line.len() / 2]),
    );
    recall(&sandbox, "widget2");
    let status = sandbox.run(&["memory", "status", "--json"]).ok().warns(&["skipped 2"]).json();
    assert!(status["skipped_lines"] == 2 && status["unlabelled"] == 2, "{status}");
}

#[test]
fn a_promotion_killed_at_any_moment_is_whole_or_absent() {
    let sandbox = promoted();
    let restore = || drop(fs::remove_file(sandbox.path("index/memory-gate.json")));
    kill_at_every_stage(&sandbox, &["memory", "promote"], restore, || {
        let routed = sandbox.run(&["route", "widget3 shelf3", "--kind", "memory", "--json"]).ok();
        assert_eq!(routed.stderr, "");
        assert_eq!(routed.json()["outcome"] == "hit", sandbox.path("index/memory-gate.json").exists());
    });
    sandbox.run(&["memory", "promote"]).ok();
}

#[test]
fn labelling_killed_at_any_moment_loses_no_label_and_never_leaves_memory_live_beside_a_bad_one() {
    let sandbox = promoted();
    let files = ["index/memory-gate.json", "index/memory-labels.json"].map(|file| (file, sandbox.read(file)));
    label(&sandbox, &bad_labels()).ok();
    let (before, after) = (&files[1].1, sandbox.read(files[1].0));
    let restore = || files.iter().for_each(|(file, content)| drop(sandbox.write(file, content)));
    kill_at_every_stage(&sandbox, &["memory", "label", "labels.jsonl"], restore, || {
        let labels = sandbox.read(files[1].0);
        let routed = sandbox.run(&["route", "widget3 shelf3", "--kind", "memory", "--json"]).ok();
        assert!(!routed.stderr.contains("damaged"));
        assert!(labels == *before || (labels == after && routed.json()["reason"] == "shadow"));
    });
}
