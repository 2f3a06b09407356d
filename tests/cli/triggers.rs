//! `eval` on skill authors' own `should_trigger` tests.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const OWN: &str = "scrape barnacles off the hull";
const FOREIGN: &str = "weave cloth on the loom";

fn harbour() -> Sandbox {
    let sandbox = Sandbox::new().with_skills();
    sandbox.skill("boat-care", "Scrape barnacles off a boat's hull");
    sandbox.skill("sail-repair", "Patch a torn sail with canvas");
    sandbox
}

fn tests(rows: &[(&str, bool)]) -> String {
    Value::from_iter(rows.iter().map(|(query, flag)| json!({"query": query, "should_trigger": flag}))).to_string()
}

fn findings(skill: &Value, kind: &str) -> Value {
    skill[kind].as_array().unwrap().iter().map(|it| json!([it["query"], it["neighbour"]])).collect()
}

#[test]
fn each_skill_is_told_what_it_misses_and_steals_and_from_whom() {
    let sandbox = harbour();
    let (torn, hull) = ("patch the torn canvas", "barnacles on the hull again");
    let own = tests(&[(OWN, true), (torn, true), ("zzzz", true), (FOREIGN, false), (hull, false)]);
    sandbox.write("skills/boat-care/evals/trigger-eval.json", own);
    sandbox.write("skills/kiln/evals/trigger-eval.json", tests(&[(hull, true)]));
    let report = sandbox.json(&["eval", "skills"]);
    let [boat, kiln, sail] = &report["skills"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(findings(boat, "misses"), json!([[torn, "sail-repair"], ["zzzz", null]]));
    assert_eq!(findings(boat, "steals"), json!([[hull, "kiln"]]));
    assert_eq!(findings(kiln, "misses"), json!([[hull, "boat-care"]]));
    assert_eq!(findings(sail, "steals"), json!([[torn, "boat-care"]]));
    assert!(report["false_alarms"].is_null() && report["forbidden"]["value"] == 0.5, "another skill may be offered");
    assert_eq!(report["failures"].as_array().unwrap().len(), 4);

    let text = sandbox.run(&["eval"]).ok().stdout;
    for line in ["boat-care: offered for 1 of 3", "  misses, to sail-repair: patch", "  steals, from kiln: barnacles"] {
        assert!(text.contains(line), "{text}");
    }
    sandbox.run(&["eval", "--from", "skills", "--hint", "--min-recall", "90"]).fails(1, &["recall"]);
    sandbox.run(&["eval", "--save", "before.json"]).ok();
    sandbox.run(&["eval", "skills", "--baseline", "before.json"]).ok();
}

#[test]
fn the_shapes_and_places_that_authors_use_give_the_same_tests() {
    let rows = |key: &str| json!([{key: OWN, "should_trigger": true}, {key: FOREIGN, "should_trigger": false}]);
    let typed = json!([{"prompt": OWN, "type": "should_trigger"}, {"prompt": FOREIGN, "type": "should_not_trigger"}]);
    let lists = json!({"skill": "Boat-Care", "shouldTrigger": [{"text": OWN}], "should_not_trigger": [FOREIGN]});
    let shared = json!([{"query": OWN, "should_trigger": true, "expected_skill": "boat-care"}, rows("query")[1]]);
    let table = format!("id;Should trigger;prompt\r\n1;TRUE;{OWN}\r\n2;no;{FOREIGN}\r\n");
    let yaml =
        format!("should_trigger_prompts:\n  - prompt: {OWN}\nshould_not_trigger_prompts:\n  - prompt: {FOREIGN}\n");
    for (path, content) in [
        ("skills/boat-care/evals/evals.json", json!({"skill_name": "kiln", "evals": rows("prompt")}).to_string()),
        ("skills/boat-care/test-prompts.json", json!({"test_cases": typed}).to_string()),
        ("skills/boat-care/tests/a.jsonl", format!("{}\n{}\n", rows("input")[0], rows("input")[1])),
        ("skills/boat-care/evals/trigger_tests.yaml", yaml),
        ("skills/boat-care-workspace/eval_set.json", rows("query").to_string()),
        ("evals/boat-care.prompts.csv", table.clone()),
        ("evals/boat-care/prompts.csv", table),
        ("evals/trigger_cases.json", lists.to_string()),
        ("evals/all.json", json!({"cases": shared}).to_string()),
    ] {
        let sandbox = harbour();
        sandbox.write(path, content);
        let expected = json!([{"skill": "boat-care", "should_trigger": 1, "triggered": 1, "should_not_trigger": 1,
            "stayed_out": 1, "misses": [], "steals": []}]);
        for given in ["skills", path] {
            assert_eq!(sandbox.json(&["eval", given])["skills"], expected, "{path}");
        }
    }
}

#[test]
fn a_file_given_directly_needs_no_build() {
    let sandbox = Sandbox::new();
    sandbox.skill("boat-care", "Scrape barnacles off a boat's hull");
    sandbox.skill("loom", "Weave cloth");
    sandbox.write("skills/boat-care/evals/trigger-eval.json", tests(&[(FOREIGN, true)]));
    let report = sandbox.json(&["eval", "skills/boat-care/evals/trigger-eval.json"]);
    assert_eq!(findings(&report["skills"][0], "misses"), json!([[FOREIGN, "loom"]]));
}

#[test]
fn a_verdict_may_be_the_word_trigger_or_skip() {
    let sandbox = harbour();
    let rows = json!([{"query": OWN, "expected": "trigger"}, {"query": FOREIGN, "expected": "skip"}]);
    sandbox.write("skills/boat-care/evals/cases.json", format!("{rows:#}"));
    let report = sandbox.json(&["eval", "skills"]);
    assert_eq!([&report["cases"], &report["recall"]["samples"]], [2, 1]);
}

#[test]
fn each_prompt_of_skill_creators_evals_requires_its_skill() {
    let row = json!({"id": 1, "prompt": OWN, "expected_output": "A clean hull", "files": [], "assertions": [{"text": FOREIGN}]});
    for (path, content) in [
        ("skills/boat-care/evals/evals.json", json!({"skill_name": "boat-care", "evals": [row]})),
        ("skills/boat-care/evals/evals.json", json!([row])),
        ("evals/hull.json", json!({"skill_name": "boat-care", "evals": [{"prompt": OWN}]})),
    ] {
        let sandbox = harbour();
        sandbox.write(path, format!("\u{feff}{content:#}"));
        // Neither a run's record nor a skill's sample data is a test.
        sandbox.write(
            "skills/boat-care-workspace/eval_metadata.json",
            json!({"prompt": FOREIGN, "assertions": []}).to_string(),
        );
        sandbox.write("skills/kiln/assets/samples.json", json!([row]).to_string());
        for given in ["skills", path] {
            let report = sandbox.json(&["eval", given]);
            assert_eq!([&report["cases"], &report["skills"][0]["triggered"]], [1, 1], "{content}");
            assert_eq!(report["skills"][0]["skill"], "boat-care");
        }
    }
    let sandbox = harbour();
    sandbox
        .write("evals.json", json!([{"input": FOREIGN, "expected": "loom", "expected_output": "Cloth"}]).to_string());
    assert_eq!(sandbox.json(&["eval", "evals.json"])["recall"]["value"], 1.0);
}

#[test]
fn a_file_that_cannot_be_used_is_named_and_costs_only_itself() {
    let sandbox = harbour();
    let own = tests(&[(OWN, true), ("ANTHROPIC_API_KEY=sk-ant-api03-abcdefghijklmnopqrstuvwx zzzz", true)]);
    sandbox.write("skills/boat-care/evals/trigger-eval.json", &own);
    sandbox.write("skills/boat-care/evals/train.json", &own);
    sandbox
        .write("skills/boat-care/evals/results.json", r#"[{"query": "x", "should_trigger": true, "trigger_rate": 1}]"#);
    sandbox.write("skills/kiln/evals/torn.json", r#"[{"query": "x", "should_trigger": tr"#);
    sandbox.write("skills/loom/evals/bare.json", r#"[{"qeury": "x", "should_trigger": true}]"#);
    sandbox.write("skills/loom/evals/trigger_cases.json", r#"{"good": ["x"]}"#);
    sandbox.write("evals/nobody.json", &own);
    let output = sandbox.run(&["eval", "skills", "--json"]).ok();
    let output = output.warns(&["torn.json", "no `query`", "known shape", "nobody.json"]);
    assert!(output.json()["cases"] == 2 && !output.stderr.contains("results") && !output.stdout.contains("sk-ant"));
    sandbox.run(&["eval", "evals/nobody.json"]).fails(2, &["nobody.json", "`skill` field"]);

    let file = "skills/boat-care/evals/trigger-eval.json";
    sandbox.write(file, tests(&[(OWN, true), ("", false)]));
    assert_eq!(
        sandbox.run(&["eval", file, "--json"]).ok().warns(&["passed over 1 with no `query`"]).json()["cases"],
        1
    );
}
