//! What is logged, and what `stats` makes of it.

use std::fs;
use std::io::Write;

use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn stats_charge_an_omission_the_full_listing_too() {
    let sandbox = Sandbox::new().with_skills();
    let hit = sandbox.json(&["route", "weave cloth and fire pottery", "--conversation", "a"])["cost"].clone();
    let miss = sandbox.json(&["route", "zzzz", "--conversation", "b"])["cost"].clone();
    let omitted = sandbox.json(&["load", "beehive", "--conversation", "a"]);
    let listed = sandbox.json(&["load", "sourdough"]);

    let stats = sandbox.json(&["stats"]);
    let counts = ["requests", "hits", "misses", "fallbacks", "omissions", "loads"].map(|name| stats[name].clone());
    assert_eq!(counts, [2, 1, 1, 0, 1, 2]);
    assert_eq!(stats["omitted"], json!({"beehive": 1}));
    assert_eq!(stats["offered_never_loaded"], json!({"kiln": 1, "loom": 1}));
    let number = |value: &serde_json::Value| value.as_i64().unwrap();
    assert_eq!(stats["loaded"]["tokens"], number(&omitted["tokens"]) + number(&listed["tokens"]));
    let full = number(&hit["full_bytes"]);
    let charged = number(&hit["served_bytes"]) + full + number(&miss["served_bytes"]);
    assert_eq!(stats["net_saving"]["bytes"], 2 * full - charged);
    assert!(sandbox.run(&["stats"]).ok().stdout.contains("beehive ×1"));
}

#[test]
fn an_entry_offered_earlier_in_the_conversation_is_no_omission() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.json(&["route", "weave cloth", "--conversation", "a"]);
    sandbox.json(&["route", "fire pottery", "--conversation", "a"]);
    sandbox.json(&["load", "loom", "--conversation", "a"]);
    assert_eq!(sandbox.json(&["stats"])["omissions"], 0);
}

#[test]
fn break_even_is_where_the_gain_of_hits_equals_the_loss_of_misses() {
    let sandbox = Sandbox::new();
    let line = |outcome: &str, served: u64| {
        let cost =
            json!({"served_bytes": 4 * served, "full_bytes": 4000, "served_tokens": served, "full_tokens": 1000});
        let line = json!({"version": 1, "type": "route", "request": outcome, "time_ms": 1, "kind": "skill",
            "outcome": outcome, "reason": null, "candidates": [], "cost": cost, "micros": 1});
        line.to_string() + "\n"
    };
    sandbox.write("index/ledger.jsonl", line("hit", 100) + &line("miss", 1100));
    let stats = sandbox.json(&["stats"]);
    assert_eq!((&stats["break_even_hit_rate"], &stats["net_saving"]["tokens"]), (&json!(0.1), &json!(800)));
}

#[test]
fn the_ledger_is_private_and_keeps_only_the_start_of_a_query() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.route(&format!("weave {}", "실".repeat(500)));
    sandbox.settings("[ledger]\nquery_chars = 0");
    sandbox.json(&["route", "weave my secret cloth", "--conversation", "a"]);
    let lines = sandbox.ledger();
    assert_eq!(lines[0]["query"].as_str().unwrap().chars().count(), 200);
    assert!(lines[0]["version"] == 1 && lines[0]["micros"].is_u64());
    assert!(!lines[1].to_string().contains("secret"));
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(fs::metadata(sandbox.path("index/ledger.jsonl")).unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn requests_at_the_same_moment_are_all_logged() {
    let sandbox = Sandbox::new().with_skills();
    let router = skillroute::Router::open(sandbox.path("index"), skillroute::Kind::Skill).unwrap();
    let route = || (0..50).for_each(|_| assert_eq!(router.route("weave cloth").unwrap().warnings, [""; 0]));
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(route))));
    assert_eq!(sandbox.json(&["stats"])["requests"], 200);
}

#[test]
fn the_ledger_rotates_and_stats_read_every_kept_file() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.settings("[ledger]\nrotate_bytes = 1\nkeep_files = 3");
    for _ in 0..5 {
        sandbox.route("weave cloth");
    }
    assert!(sandbox.path("index/ledger.3.jsonl").exists() && !sandbox.path("index/ledger.4.jsonl").exists());
    assert_eq!(sandbox.json(&["stats"])["requests"], 3);
}

#[test]
fn torn_and_unknown_lines_are_counted_and_swallow_nothing() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.route("weave cloth");
    let mut ledger = fs::File::options().append(true).open(sandbox.path("index/ledger.jsonl")).unwrap();
    ledger.write_all(b"{\"version\":2,\"type\":\"route\"}\n\xff\xfe\n{\"version\":1,\"type\":\"rou").unwrap();
    sandbox.route("fire pottery");
    let stats = sandbox.run(&["stats", "--json"]).ok().warns(&["skipped 3"]).json();
    assert!(stats["requests"] == 2 && stats["skipped_lines"] == 3);
}
