//! One bill: `eval`, `stats` and the replay charge the same events alike.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::replay::write_history;
use super::{HOSTS, Home, SKILLS, TIDE, UNRELATED, assert_has};

const PROMPTS: [&str; 6] =
    [TIDE, UNRELATED, "resize these photos", "fire the kiln and weave cloth", "do it again", "thanks"];

fn saving_of(report: &Value, full: &Value) -> i64 {
    (report["net_saving"]["value"].as_f64().unwrap() * full.as_f64().unwrap()).round() as i64
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 14, rng_seed: RngSeed::Fixed(12), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default() })]

    #[test]
    fn the_same_events_get_the_same_bill(
        host in 0..HOSTS.len(),
        turns in prop::collection::vec((0..PROMPTS.len(), prop::option::of(0..SKILLS.len())), 1..6),
    ) {
        let home = Home::new(HOSTS[host]);
        home.add_plots(50, "Sow, water, weed and harvest one of the fields");
        // In shadow the hook, like the replay, goes by an estimate of the listing.
        home.install(&["--shadow"]);
        // The ledger learns of an acknowledgement with the request after it.
        let turns: Vec<_> = [(0, None)].into_iter().chain(turns).chain([(1, None)]).collect();
        let turns: Vec<_> = turns.into_iter().map(|(prompt, load)| (PROMPTS[prompt], load.map(|at: usize| SKILLS[at].0))).collect();
        let live = |conversation: &dyn Fn(usize) -> String, turns: &[(&str, Option<&str>)]| {
            let _ = std::fs::remove_file(home.path("index/ledger.jsonl"));
            for (at, (prompt, load)) in turns.iter().enumerate() {
                home.ask(&conversation(at), prompt);
                load.inspect(|name| home.load(&conversation(at), name));
            }
            home.json(&["stats"])
        };

        let stats = live(&|_| "one".to_owned(), &turns);
        write_history(&home, &turns);
        let replay = home.json(&["learn", "--host", home.host, "--dry-run"]);
        let balance = &stats["hosts"][home.host]["shadow"];
        for (figure, value) in balance.as_object().unwrap() {
            prop_assert_eq!(value, &replay["replay"][figure], "{}", figure);
        }

        let cases: Vec<_> = turns.into_iter().filter(|(prompt, _)| *prompt != "thanks").take(3).collect();
        let stats = live(&|at| at.to_string(), &cases);
        let rows = cases.iter().map(|(query, load)| json!({"query": query, "required": Vec::from_iter(*load)}).to_string());
        home.write("cases.jsonl", rows.collect::<Vec<_>>().join("\n"));
        let report = home.json(&["eval", "cases.jsonl", "--host", home.host]);
        let balance = &stats["hosts"][home.host]["shadow"];
        prop_assert_eq!(&balance["net_saving"]["bytes"], saving_of(&report, &balance["native"]["bytes"]));
        prop_assert_eq!(report["recall"]["value"].as_f64().map(|it| (1e6 * it).round()), balance["recall"].as_f64().map(|it| (1e6 * it).round()));
    }
}

#[test]
fn memory_in_shadow_is_no_request_and_costs_nothing() {
    let home = Home::new("hermes");
    home.write(home.own("memories/MEMORY.md"), "The harbour closes at dusk.\n§\nThe kiln is in the shed.\n");
    home.go_live();
    (0..10).for_each(|number| drop(home.ask(&number.to_string(), if number == 0 { UNRELATED } else { TIDE })));
    let stats = home.json(&["stats"]);
    assert_eq!([&stats["requests"], &stats["hit_rate"]], [&json!(10), &json!(0.9)]);
    assert_eq!(stats["net_saving"], stats["hosts"]["hermes"]["live"]["net_saving"]);
    assert_eq!(home.json(&["stats", "--kind", "memory"])["requests"], 10);
}

#[test]
fn an_omitted_tool_costs_the_same_in_eval_and_stats() {
    let home = Home::new("codex");
    let tools = SKILLS
        .map(|(name, text)| json!({"name": name, "description": text, "inputSchema": {"title": text.repeat(20)}}));
    home.write("tools.json", json!({"tools": tools}).to_string());
    home.run(&["build", "tools.json"]).ok();
    home.run(&["route", TIDE, "--kind", "tool"]).ok();
    home.run(&["load", "loom", "--kind", "tool"]).ok();
    home.write("cases.jsonl", json!({"query": TIDE, "required": ["loom"]}).to_string());
    let (stats, report) = (home.json(&["stats"]), home.json(&["eval", "cases.jsonl", "--kind", "tool"]));
    assert_eq!(stats["omissions"], 1);
    assert_eq!(stats["net_saving"]["bytes"], saving_of(&report, &stats["cost"]["total"]["full"]["bytes"]));
}

#[test]
fn eval_scores_what_a_host_is_sent_and_the_gate_fails_a_router_that_only_misses() {
    let home = Home::new("codex");
    home.add_plots(200, "Sow, water, weed and harvest one of the fields");
    let cases =
        [(TIDE, "tide-report"), (UNRELATED, "loom")].map(|(query, id)| json!({"query": query, "required": [id]}));
    home.write("cases.json", json!(cases).to_string());
    let (from, recall) = (home.own("skills"), |report: Value| report["recall"]["value"].clone());
    let eval = ["eval", "cases.json", "--from", &from];
    assert_eq!(recall(home.json(&[&eval[..], &["--save", "baseline.json"]].concat())), 1.0);
    assert_eq!(recall(home.json(&["eval", "cases.json", "--host", "codex"])), 0.5);
    assert_eq!(recall(home.json(&[&eval[..], &["--host", "gemini"]].concat())), 0.5);

    home.settings("[ranking]\nmiss_below = 1000");
    let failed = home.run(&[&eval[..], &["--baseline", "baseline.json"]].concat()).fails(1, &["FAIL"]);
    assert_has(&failed.stdout, &["FAIL          invariants      no new miss"]);
}

#[test]
fn a_compaction_takes_back_what_was_offered() {
    let home = Home::live("claude-code");
    home.ask("a", TIDE);
    let (_, prompt) = home.compact("a", UNRELATED);
    home.send("a", prompt);
    home.load("a", "tide-report");
    let hints = json!({"requests": 2, "followed": 0, "ignored": 1, "unhinted_loads": 1});
    assert_eq!(home.json(&["stats"])["hosts"]["claude-code"]["live"]["hints"], hints);
}
