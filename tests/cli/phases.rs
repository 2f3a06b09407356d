//! Pins, phases, requirements and conversations.

use serde_json::Value;

use crate::sandbox::{Sandbox, ids};

fn in_chat(sandbox: &Sandbox, chat: &str, query: &str) -> Value {
    sandbox.json(&["route", query, "--conversation", chat])
}

fn text(answer: &Value) -> &str {
    answer["text"].as_str().unwrap()
}

#[test]
fn a_conversation_is_only_reminded_of_what_it_has() {
    let sandbox = Sandbox::new().with_skills();
    let described = |chat, query| text(&in_chat(&sandbox, chat, query)).contains("on a floor loom");
    assert!(described("a", "weave cloth"));
    for _ in 0..4 {
        let again = in_chat(&sandbox, "a", "weave cloth");
        assert_eq!(ids(&again), ["loom"]);
        assert!(
            again["candidates"][0]["repeated"] == true && text(&again).contains("loom") && text(&again).len() < 120
        );
    }
    let next = in_chat(&sandbox, "a", "weave cloth and fire pottery");
    assert!(text(&next).contains("electric kiln") && !text(&next).contains("floor loom"));
    assert!(described("../b", "weave cloth"));
    sandbox.skill("loom", "Weave fine cloth on a floor loom");
    assert!(described("a", "weave cloth"));
}

#[test]
fn the_full_listing_is_served_once_while_it_stays_the_same() {
    let sandbox = Sandbox::new().with_skills();
    assert!(text(&in_chat(&sandbox, "a", "zzzz")).contains("- loom"));
    let again = in_chat(&sandbox, "a", "qqqq");
    assert!(again["outcome"] == "miss" && !text(&again).contains("- loom") && text(&again).contains("skillroute list"));
    sandbox.skill("canoe", "Paddle");
    assert!(text(&in_chat(&sandbox, "a", "zzzz")).contains("- canoe"));
}

#[test]
fn pins_come_at_the_start_of_a_conversation() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.settings("pin = [\"beehive\", \"a-tool\"]");
    assert_eq!(ids(&in_chat(&sandbox, "a", "weave cloth")), ["loom", "beehive"]);
    assert_eq!(ids(&in_chat(&sandbox, "a", "fire pottery")), ["kiln"]);
    assert!(text(&in_chat(&sandbox, "a", "beehive")).contains("already available: beehive"));
    assert_eq!(sandbox.route("zzzz")["outcome"], "miss");
}

#[test]
fn startup_serves_pins_and_the_catalogue_and_logs_their_cost() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.settings("pin = \"beehive\"");
    let startup = sandbox.json(&["route", "--startup", "--conversation", "a"]);
    assert_eq!(ids(&startup), ["beehive"]);
    assert!(text(&startup).contains(&sandbox.run(&["list"]).ok().stdout));
    assert_eq!(ids(&in_chat(&sandbox, "a", "weave cloth")), ["loom"]);
    let stats = sandbox.json(&["stats"]);
    assert!(stats["requests"] == 1 && stats["cost"]["startup"]["bytes"] == text(&startup).len());
}

#[test]
fn phases_and_requirements_add_their_entries() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.settings(
        "[phases]\nfinish = [\"kiln\"]\n[requires]\nkiln = [\"beehive\"]\nbeehive = [\"sourdough\", \"kiln\"]",
    );
    let answer = sandbox.json(&["route", "weave cloth", "--phase", "finish"]);
    assert_eq!(ids(&answer), ["loom", "kiln", "beehive", "sourdough"]);
    let via: Vec<_> = answer["candidates"].as_array().unwrap().iter().map(|candidate| &candidate["via"]).collect();
    assert_eq!(via, ["match", "phase", "requirement", "requirement"]);
    assert_eq!(ids(&sandbox.json(&["route", "--phase", "finish"])), ["kiln", "beehive", "sourdough"]);
    let miss = sandbox.json(&["route", "zzzz", "--phase", "finish"]);
    assert!(miss["outcome"] == "miss" && ids(&miss)[0] == "kiln" && text(&miss).contains("- loom"));
    sandbox.run(&["route", "x", "--phase", "start"]).fails(2, &["no phase \"start\"", "finish"]);
}
