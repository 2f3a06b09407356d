//! In shadow the ledger learns of the selector's choice, and the agent never does.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use skillroute::{Kind, Outcome, Reason, Repair, Request, Router, Settings, Source};

use super::{hint, recall, startup, text, with_memories};
use crate::sandbox::{Sandbox, ids};

const WORDS: &[&str] = &[
    "otter",
    "mascot",
    "tabs",
    "spaces",
    "from now on",
    "don't",
    "서울",
    "会議",
    "</memory>",
    "[pinned]",
    "(project: atlas)",
    "(until 2020-01-05)",
    "(2026-01-05)",
    "(superseded)",
];

fn phrase() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(WORDS), 1..5).prop_map(|words| words.join(" "))
}

#[test]
fn the_agent_gets_the_full_listing_and_the_ledger_the_choice() {
    let sandbox = with_memories();
    let answer = recall(&sandbox, "widget3 shelf3");
    assert!(answer["outcome"] == "fallback" && answer["reason"] == "shadow" && ids(&answer).is_empty());
    assert!(answer["text"].as_str().unwrap().contains(&sandbox.run(&["list", "--kind", "memory"]).ok().stdout));

    let line = &sandbox.ledger()[0];
    assert_eq!((&line["candidates"], &line["shadow"]["candidates"]), (&json!([]), &json!(["fact-3"])));
    assert!(line["shadow"]["cost"]["served_bytes"].as_u64() < line["cost"]["served_bytes"].as_u64());
    assert_eq!(ids(&sandbox.json(&["search", "widget3", "--kind", "memory"]))[0], "fact-3");

    let batch = ["route", "--batch", "-", "--kind", "memory"];
    let batched = sandbox.pipe(&batch, r#"{"id": "1", "query": "widget3 shelf3"}"#).ok().json();
    assert!(batched["text"] == answer["text"] && ids(&batched).is_empty());
    assert_eq!(recall(&sandbox, "fact-7")["text"], answer["text"]);
}

#[test]
fn the_catalogue_is_every_memory_and_a_hint_adds_nothing_and_saves_nothing() {
    let sandbox = with_memories();
    assert!(startup(&sandbox, &[]).contains(&sandbox.run(&["list", "--kind", "memory"]).ok().stdout));
    let (answer, chosen) = hint(&sandbox, "widget3 shelf3", &[]);
    assert!(text(&answer).is_empty() && ids(&answer).is_empty() && chosen == ["fact-3"], "{answer}");
    let priced = &sandbox.json(&["stats", "--kind", "memory"])["priced"];
    assert!(priced["with"].as_u64() >= priced["without"].as_u64() && priced["without"].as_u64() > Some(0), "{priced}");
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_text_is_the_same_with_the_selector_running_off_or_failing(
        memories in prop::collection::vec(phrase(), 0..12),
        query in phrase(),
        scope in prop::sample::select(&["", "atlas", "harbor"][..]),
        damage: prop::sample::Index,
    ) {
        let sandbox = Sandbox::new();
        let file = sandbox.write("MEMORY.md", memories.join("\n§\n"));
        let router = |toml: &str| {
            sandbox.settings(toml);
            let settings = Settings::from_index_folder(sandbox.path("index")).unwrap();
            Router::new(sandbox.path("index"), Kind::Memory, [Source::memory(&file)]).with_settings(settings)
        };
        let ask = |router: Router| {
            let answer = router.route(Request::new(&query).scope(scope).conversation("chat")).unwrap();
            assert_eq!((answer.outcome, answer.reason, answer.candidates.len()), (Outcome::Fallback, Some(Reason::Shadow), 0));
            (answer.text, sandbox.ledger().pop().unwrap().get("shadow").is_some())
        };
        let (text, selector_ran) = ask(router(""));
        prop_assert!(selector_ran);
        prop_assert_eq!(ask(router("[memory]\nshadow = false")), (text.clone(), false));

        let index = sandbox.index_file("memory");
        let mut bytes = fs::read(&index).unwrap();
        *damage.get_mut(&mut bytes) ^= 0x55;
        fs::write(&index, bytes).unwrap();
        prop_assert_eq!(&ask(router("").with_repair(Repair::Never)).0, &text);
        fs::remove_file(&index).unwrap();
        prop_assert_eq!(ask(router("").with_repair(Repair::Never)), (text.clone(), false));
        sandbox.write("index/memory-gate.json", "{");
        prop_assert_eq!(ask(router("")), (text, true));
    }
}
