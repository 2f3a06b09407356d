//! `eval`: its figures, its case formats and its gate.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, fixture};

const CASES: &str = r#"{"id":"found","query":"weave cloth","required":["loom"]}
{"id":"omitted","query":"fire pottery, then rest","required":["kiln","beehive"],"forbidden":["loom"]}
{"id":"missed","query":"zzzz","required":["sourdough"]}
{"id":"alarm","query":"harvest honey","required":[],"forbidden":["beehive"]}
{"id":"quiet","query":"qqqq","required":[]}
"#;

fn evaluate(name: &str, content: &str) -> Value {
    let sandbox = Sandbox::new().with_skills();
    sandbox.write(name, content);
    let mut report = sandbox.json(&["eval", name]);
    assert!(!sandbox.path("index/ledger.jsonl").exists());
    report["failures"] = report["failures"].as_array().unwrap().iter().map(|case| case["id"].clone()).collect();
    report
}

#[test]
fn figures_count_both_sides() {
    let report = evaluate("cases.jsonl", CASES);
    let expected = [
        ("recall", 0.75),
        ("shortlist_recall", 0.5),
        ("fallback_share", 0.25),
        ("unneeded", 1.0 / 3.0),
        ("forbidden", 0.5),
        ("false_alarms", 0.5),
        ("hit_rate", 0.6),
    ];
    for (figure, value) in expected {
        assert_eq!(report[figure]["value"], value, "{figure}");
        assert!(report[figure]["low"].as_f64().unwrap() < value && report[figure]["high"].as_f64().unwrap() > value);
    }
    assert_eq!(report["complete"]["value"], 2.0 / 3.0);
    assert_eq!(report["failures"], json!(["omitted", "missed", "alarm"]));
    assert!(report["fallback_overhead"]["value"].as_f64().unwrap() > 0.0);
}

#[test]
fn every_case_format_gives_the_same_report() {
    let array = format!("[\n{}\n]", CASES.trim().replace('\n', ",\n"));
    let yaml = format!("cases:\n{}", CASES.lines().map(|line| format!("  - {line}\n")).collect::<String>());
    let csv = "id,query,required,forbidden\nfound,weave cloth,loom,\nomitted,\"fire pottery, then rest\",kiln;beehive,loom\n\
        missed,zzzz,sourdough\nalarm,harvest honey,,beehive\nquiet,qqqq,,\n";
    let exported = "\u{feff}sep=;\r\nOur cases;;;\r\n;;;\r\n ID ;Query;Required;Forbidden\r\nfound;weave cloth;loom;\r\n;;;\r\n\
        omitted;fire pottery, then rest;kiln, beehive;loom\r\nmissed;zzzz;sourdough;\r\nalarm;harvest honey;;beehive\r\nquiet;qqqq;;";
    let expected = evaluate("cases.jsonl", CASES);
    for (name, content) in
        [("a.json", &*array), ("a.jsonl", &array), ("a.yaml", &yaml), ("a.csv", csv), ("b.csv", exported)]
    {
        assert_eq!(evaluate(name, content), expected, "{name}");
    }
}

#[test]
fn a_faulty_case_is_an_error_with_its_line() {
    let sandbox = Sandbox::new().with_skills();
    let files = [
        (
            "a.jsonl",
            "{\"query\":\"a\",\"required\":[]}\n\n{\"query\":\"b\",\"required\":[\"lom\"]}\n",
            "did you mean loom",
        ),
        ("a.json", "[\n{\"query\":\"b\",\n\"required\":[\"lom\"]}]", "\"lom\""),
        ("a.yaml", "- query: a lom\n  required:\n    - lom\n", "\"lom\""),
        ("a.csv", "query,required\n\nb,lom\n", "\"lom\""),
        ("b.csv", "query,required\na,\nb, c,loom\n", "more cells"),
        (
            "b.jsonl",
            "\n{\"query\":\"a\",\"required\":[]}\n{\"query\":\"b\",\"requried\":[\"loom\"]}\n",
            "no `required`",
        ),
    ];
    for (name, content, cause) in files {
        sandbox.write(name, content);
        sandbox.run(&["eval", name]).fails(2, &[&format!("{name}: line 3"), cause]);
    }
}

#[test]
fn the_gate_fails_on_recall_or_on_load() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.write("cases.jsonl", CASES);
    let passed = sandbox.json(&["eval", "cases.jsonl", "--min-recall", "0.5", "--max-load", "900%"]);
    let failure = |id: &str| passed["failures"].as_array().unwrap().iter().find(|case| case["id"] == id).unwrap();
    assert_eq!(failure("omitted")["omitted"], json!(["beehive"]));
    assert_eq!((&failure("alarm")["required"], &failure("alarm")["outcome"]), (&json!([]), &json!("hit")));
    let printed = sandbox.run(&["eval", "cases.jsonl"]).ok().stdout;
    assert!(printed.contains("case omitted") && printed.contains("case alarm"), "{printed}");
    sandbox.run(&["eval", "cases.jsonl", "--min-recall", "51"]).fails(1, &["recall is 50.0%"]);
    sandbox.run(&["eval", "cases.jsonl", "--max-load", "50"]).fails(1, &["mean load"]);
}

#[test]
fn the_full_listing_does_not_count_towards_the_least_recall() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.write("cases.csv", "query,required\nzzzz,kiln\nqqqq,loom\n");
    let output = sandbox.run(&["eval", "cases.csv", "--min-recall", "95", "--markdown", "comment.md"]);
    let printed = output.fails(1, &["recall is 0.0%"]).stdout;
    assert!(printed.contains("left to the fallback   100.0%") && printed.contains("fallback overhead"), "{printed}");
    assert!(sandbox.read("comment.md").contains("Recall is 0.0%, and another 100.0% is left to the fallback, whose"));
}

#[test]
fn hints_are_right_or_wrong_since_no_agent_followed_any() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.write("cases.csv", "query,required\n/kiln,kiln\n/loom,loom\n/loom,beehive\n");
    let printed = sandbox.run(&["eval", "cases.csv", "--hint", "--html", "page.html"]).ok().stdout;
    let words = printed.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.ends_with("right hints 2 wrong hints 1 needed, not hinted 1"), "{printed}");
    assert!(!(printed + &sandbox.read("page.html")).contains("followed"));
}

#[test]
fn a_group_is_its_cases_registry() {
    let sandbox = Sandbox::new();
    let entry =
        |id: &str, group: &str, about: &str| json!({"id": id, "group": group, "description": about}).to_string() + "\n";
    sandbox
        .write("r.jsonl", entry("a", "x", "Weave cloth") + &entry("b", "y", "Weave cloth") + &entry("c", "y", "Bake"));
    sandbox.write("c.jsonl", r#"{"query":"weave cloth","required":["b"],"forbidden":["c"],"group":"y"}"#);
    assert_eq!(sandbox.json(&["eval", "c.jsonl", "--from", "r.jsonl"])["unneeded"]["value"], 0.0);
    sandbox.write("c.jsonl", r#"{"query":"weave cloth","required":["a"],"group":"y"}"#);
    sandbox.run(&["eval", "c.jsonl", "--from", "r.jsonl"]).fails(2, &["not in the case's group"]);
}

#[test]
fn in_prompt_charges_the_compact_listing_and_sees_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.run(&["build", &fixture("skills")]).ok();
    let (compact, full) = (sandbox.run(&["list", "--compact"]).stdout, sandbox.run(&["list"]).stdout);
    let unlisted =
        |word: &&str| word.len() > 7 && word.bytes().all(|b| b.is_ascii_lowercase()) && !compact.contains(&word[..5]);
    let body = sandbox.run(&["load", "image-resize"]).stdout;
    let query = body.split_whitespace().filter(unlisted).collect::<Vec<_>>().join(" ");
    sandbox.write("c.jsonl", json!({"query": query, "required": ["image-resize"]}).to_string());

    assert_eq!(sandbox.json(&["eval", "c.jsonl"])["recall_at_5"]["value"], 1.0);
    let report = sandbox.json(&["eval", "c.jsonl", "--in-prompt"]);
    assert_eq!(report["recall_at_5"]["value"], 0.0);
    assert_eq!(report["failures"][0]["charged_bytes"], compact.len() + full.len());
}

#[test]
fn cases_that_would_be_misread_are_refused() {
    let sandbox = Sandbox::new().with_skills();
    for (file, text, words) in [
        ("open.csv", "query,required\nfire,kiln\n\"weave,loom\nbake,sourdough\n", ["line 3", "never closed"]),
        ("twice.csv", "query,required,Required\nfire,kiln,loom\n", ["line 1", "twice"]),
        ("slip.jsonl", r#"{"query": "fire", "required": [], "forbiden": ["kiln"]}"#, ["line 1", "`forbidden`"]),
    ] {
        sandbox.write(file, text);
        sandbox.run(&["eval", file]).fails(2, &words);
    }
}

#[test]
fn an_index_in_the_prompt_makes_a_miss_cost_more_than_the_registry() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.write("cases.jsonl", r#"{"query": "which composer finished nine symphonies?", "required": []}"#);
    let [compact, full] =
        [&["list", "--compact"][..], &["list"]].map(|list| sandbox.run(list).ok().stdout.len() as f64);
    let overhead =
        sandbox.json(&["eval", "cases.jsonl", "--in-prompt"])["fallback_overhead"]["value"].as_f64().unwrap();
    assert!((overhead - compact / full).abs() < 1e-9, "{overhead}");
}
