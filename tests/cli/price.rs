//! What requests cost with a prompt cache.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, fixture};

fn built(registry: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&["build", &fixture(registry)]).ok();
    sandbox
}

fn tokens(answer: &Value, which: &str) -> f64 {
    answer["cost"][format!("{which}_tokens")].as_f64().unwrap()
}

fn assert_priced(sandbox: &Sandbox, with: f64, without: f64) {
    let priced = &sandbox.json(&["stats"])["priced"];
    for (name, expected) in [("with", with), ("without", without)] {
        assert!((priced[name].as_f64().unwrap() - expected).abs() <= 1.0, "{name}: {priced} and not {expected}");
    }
}

#[test]
fn text_is_written_once_and_read_by_each_later_request() {
    let sandbox = built("skills");
    let catalogue = tokens(&sandbox.json(&["route", "--startup", "--conversation", "a"]), "served");
    let answers = ["use the release-notes skill", "thanks", "good"]
        .map(|query| sandbox.json(&["route", query, "--hint", "--conversation", "a"]));
    let (sent, full) = (catalogue + tokens(&answers[0], "served"), tokens(&answers[0], "full"));
    assert!(sent > catalogue);
    assert_priced(&sandbox, sent * 1.45, full * 1.45);
    sandbox.settings("[price]\ncache_read = 0.5\ncache_write = 1");
    assert_priced(&sandbox, sent * 2.0, full * 2.0);
    sandbox.settings("[price]\ncache_read = -1");
    sandbox.run(&["stats"]).fails(2, &["skillroute.toml", "from 0 to 100"]);
}

#[test]
fn a_changed_tools_array_is_written_again_with_what_follows_it() {
    let sandbox = built("tools");
    sandbox.run(&["build", &fixture("skills")]).ok();
    let catalogue = tokens(&sandbox.json(&["route", "--startup", "--conversation", "a"]), "served");
    let (mut with, mut without) = (0.0, 0.0);
    for (query, rate, unchanged) in [("zzzz", 1.25, 1.25), ("zzzz", 0.1, 0.1), ("book a meeting room", 1.25, 0.1)] {
        let tools = sandbox.json(&["route", query, "--kind", "tool", "--format", "openai", "--conversation", "a"]);
        let skills = sandbox.json(&["route", "thanks", "--hint", "--conversation", "a"]);
        with += rate * (tokens(&tools, "served") + catalogue);
        without += unchanged * (tokens(&tools, "full") + tokens(&skills, "full"));
    }
    assert_priced(&sandbox, with, without);
}

#[test]
fn fewer_bytes_at_a_higher_price_are_called_a_loss() {
    let sandbox = built("tools");
    for query in ["book a meeting room", "zzzz"].repeat(3) {
        sandbox.run(&["route", query, "--kind", "tool", "--format", "openai", "--conversation", "a"]).ok();
    }
    assert!(sandbox.json(&["stats"])["net_saving"]["bytes"].as_i64().unwrap() > 0);
    assert!(sandbox.run(&["stats", "--html", "page.html"]).ok().stdout.contains("costs more than it saves"));
    assert!(sandbox.read("page.html").contains("fresh tokens lost"));
}

#[test]
fn memories_in_shadow_cost_what_they_did_before() {
    let sandbox = Sandbox::new();
    sandbox.run(&["build", "--memory", &fixture("memories/notes")]).ok();
    let answers = ["which database?", "which seat?"]
        .map(|query| sandbox.json(&["route", query, "--kind", "memory", "--conversation", "a"]));
    assert_priced(&sandbox, 1.35 * tokens(&answers[0], "served"), 1.35 * tokens(&answers[0], "full"));
}

#[test]
fn eval_prices_a_case_against_a_cached_registry() {
    let sandbox = built("skills");
    let answer = sandbox.route("write the release notes");
    sandbox.write("cases.jsonl", json!({"query": "write the release notes", "required": []}).to_string());
    let (with, without) = (1.25 * tokens(&answer, "served"), 0.1 * tokens(&answer, "full"));
    let priced = &sandbox.json(&["eval", "cases.jsonl"])["priced"];
    assert_eq!([&priced["with"], &priced["without"]], [with.round() as i64, without.round() as i64]);
}
