//! `eval --save`, `--baseline` and `--change`.

use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::sandbox::{Output, Sandbox};

const CASES: &str = r#"{"id":"weave","query":"weave cloth","required":["loom"]}
{"id":"pots","query":"fire pottery and harvest honey","required":["kiln","beehive"]}
"#;
const RECORD: &str = "change: Reword a skill\ninvariants:\n  - recall not below the baseline\n  - no entry lost\n\
    measure: [load]\nadopt_when: load <= baseline + 50%\nroll_back_when:\n  - any case worse\n";

fn saved() -> Sandbox {
    let sandbox = Sandbox::new().with_skills();
    sandbox.write("cases.jsonl", CASES);
    sandbox.run(&["eval", "cases.jsonl", "--save", "baseline.json"]).ok();
    sandbox
}

fn check(sandbox: &Sandbox, record: &str) -> Output {
    sandbox.write("change.yaml", record);
    sandbox.run(&["eval", "cases.jsonl", "--baseline", "baseline.json", "--change", "change.yaml"])
}

fn receipt(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read("change.receipt.json")).unwrap()
}

fn verdicts(sandbox: &Sandbox) -> Value {
    receipt(sandbox)["lines"].as_array().unwrap().iter().map(|line| line["verdict"].clone()).collect()
}

#[test]
fn an_unchanged_registry_passes_and_the_receipt_hashes_its_inputs() {
    let sandbox = saved();
    check(&sandbox, RECORD).ok();
    assert_eq!(verdicts(&sandbox), json!(["PASS", "PASS", "PASS", "PASS", "PASS"]));
    let receipt = receipt(&sandbox);
    assert_eq!((&receipt["verdict"], &receipt["change"]), (&json!("PASS"), &json!("Reword a skill")));
    let hash: String = Sha256::digest(RECORD).iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(receipt["files"]["change"], hash);
    assert_eq!((&receipt["before"], &receipt["changed_cases"]), (&receipt["after"], &json!([])));

    let pasted = format!("\u{feff}```yaml\n{}```\n", RECORD.replace(' ', "\u{a0}")).replace('\n', "\r\n");
    assert_eq!(check(&sandbox, &pasted).ok().stdout, check(&sandbox, RECORD).stdout);
}

#[test]
fn a_change_that_costs_recall_fails_and_names_the_case() {
    let sandbox = saved();
    sandbox.skill("beehive", "Look after an apiary");
    let output = check(&sandbox, RECORD).fails(1, &["FAIL"]);
    assert!(output.stdout.contains("case pots") && !output.stdout.contains("case weave"));
    let changed = &receipt(&sandbox)["changed_cases"][0];
    assert_eq!((&changed["after"]["id"], &changed["worse"]), (&json!("pots"), &json!(true)));
    assert_eq!(changed["after"]["faults"], json!(["omitted beehive"]));
    let verdicts = verdicts(&sandbox);
    assert_eq!([0, 1, 4].map(|line| verdicts[line].as_str().unwrap()), ["FAIL", "PASS", "FAIL"]);
    assert_ne!(receipt(&sandbox)["before"]["registry"], receipt(&sandbox)["after"]["registry"]);
}

#[test]
fn a_lost_entry_fails_whether_or_not_a_case_needs_it() {
    for id in ["sourdough", "loom"] {
        let sandbox = saved();
        fs::remove_dir_all(sandbox.path("skills").join(id)).unwrap();
        check(&sandbox, RECORD).fails(1, &["FAIL"]);
        assert_eq!(receipt(&sandbox)["lost_entries"], json!([id]));
    }
}

#[test]
fn what_cannot_be_measured_never_passes() {
    let sandbox = saved();
    let record = "invariants: [answers stay polite, recal >= 90%, false_alarms <= 0, recall >= 90%]";
    assert!(check(&sandbox, record).fails(1, &["NOT_MEASURED"]).stdout.contains("did you mean recall"));
    assert_eq!(verdicts(&sandbox), json!(["NOT_MEASURED", "NOT_MEASURED", "NOT_MEASURED", "PASS"]));
    check(&sandbox, "invariants: no entry lost\nmeasure: latency").ok();

    sandbox.write("cases.jsonl", r#"{"query":"bake bread","required":["sourdough"]}"#);
    assert!(check(&sandbox, RECORD).fails(1, &["NOT_MEASURED"]).stdout.contains("no case bears"));
    sandbox.run(&["eval", "cases.jsonl", "--hint", "--baseline", "baseline.json"]).fails(1, &["NOT_MEASURED"]);
}

#[test]
fn figures_are_compared_on_the_shared_cases_and_bounded_on_all() {
    let sandbox = saved();
    let added = r#"{"query":"weave cloth again","required":["sourdough"]}"#;
    sandbox.write("cases.jsonl", format!("{added}\n{}", CASES.lines().next().unwrap()));
    let record = "invariants: [recall = baseline, load = baseline, recall_at_5 = baseline, recall >= 90%, no new miss]";
    check(&sandbox, record).fails(1, &["FAIL"]);
    assert_eq!(verdicts(&sandbox), json!(["PASS", "PASS", "PASS", "FAIL", "FAIL"]));
    assert_eq!(
        ["shared_cases", "added_cases", "removed_cases"].map(|count| receipt(&sandbox)[count].clone()),
        [1, 1, 1]
    );
}

#[test]
fn a_record_or_baseline_that_could_check_nothing_is_refused() {
    let sandbox = saved();
    check(&sandbox, "invariant_s_typo: [no entry lost]").fails(2, &["change.yaml", "unknown key"]);
    check(&sandbox, "measure: [load]").fails(2, &["nothing to check"]);
    check(&sandbox, "version: 2\ninvariants: no entry lost").fails(2, &["upgrade"]);
    sandbox.write("baseline.json", "{}");
    check(&sandbox, RECORD).fails(2, &["baseline.json", "--save"]);
}
