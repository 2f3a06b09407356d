//! What an agent gets once memory is promoted.

use serde_json::{Value, json};

use super::{promoted, recall};
use crate::sandbox::ids;

const NOTES: &str = "\
- Ask before paying [pinned] ^rule
- 2025-01-20: The hotel limit is 16,000 yen ^cap-old
- 2026-03-09: Finance raised it to 22,000 (supersedes cap-old) ^cap
- The hotel pool is closed (until 2020-01-05) ^pool
- 2025-02-03: Indent with tabs, never spaces ^indent
- The database is MySQL (project: atlas) ^atlas-db
- The database is Postgres (project: harbor) ^harbor-db
";

fn text(answer: &Value) -> &str {
    answer["text"].as_str().unwrap()
}

#[test]
fn only_what_is_current_here_is_offered_and_each_with_its_date_and_source() {
    let sandbox = promoted();
    sandbox.write("notes/MEMORY.md", NOTES);
    let hotel = recall(&sandbox, "hotel limit");
    assert_eq!(ids(&hotel), ["cap", "rule"], "the old words lead to the correction");
    assert!(text(&hotel).contains("22,000 (2026-03-09) [MEMORY.md:3]"), "{hotel}");
    assert!(text(&hotel).contains("present instructions win") && text(&hotel).contains("[MEMORY.md:1, saved by 20"));

    let in_harbor = |query| sandbox.json(&["route", query, "--kind", "memory", "--scope", "/work/harbor/src"]);
    assert_eq!(ids(&in_harbor("which database")), ["harbor-db", "rule"]);
    let miss = in_harbor("zebra");
    assert!(miss["outcome"] == "miss" && text(&miss).contains("fact-29") && text(&miss).contains("Postgres"));
    for withheld in ["16,000", "pool", "MySQL"] {
        assert!(!text(&miss).contains(withheld), "{withheld}");
    }
    assert_eq!(ids(&sandbox.json(&["route", "--startup", "--kind", "memory"])), ["rule"]);
    sandbox.run(&["load", "cap-old", "--kind", "memory"]).ok().warns(&["superseded by cap"]);
}

#[test]
fn only_aliases_that_say_something_put_memory_back_in_shadow() {
    let sandbox = promoted();
    sandbox.settings("[aliases]\nfact-1 = []");
    assert_eq!(ids(&recall(&sandbox, "widget1 shelf1")), ["fact-1"]);
    sandbox.settings("[aliases]\nfact-1 = [\"gizmo\"]");
    assert_eq!(recall(&sandbox, "gizmo")["reason"], "shadow");
}

#[test]
fn a_projects_correction_holds_there_alone_and_the_way_to_all_keeps_the_project() {
    let sandbox = promoted();
    let notes = "- The oven is gas ^oven\n- The oven is electric (project: atlas) (supersedes oven) ^electric\n";
    sandbox.write(
        "notes/MEMORY.md",
        format!("{notes}- The oven timer works (until March 2020)\n- The oven lamp works (until 1999-12-31)\n"),
    );
    let oven_in = |project| sandbox.json(&["route", "oven", "--kind", "memory", "--scope", project]);
    assert_eq!((ids(&oven_in("atlas")), ids(&oven_in("harbor"))), (vec!["electric"], vec!["oven"]));
    assert!(text(&oven_in("harbor")).contains("--scope=harbor"));
}

#[test]
fn a_memory_that_the_request_overrules_is_not_offered_and_a_rule_always_is() {
    let sandbox = promoted();
    sandbox.write("notes/MEMORY.md", NOTES);
    assert_eq!(ids(&recall(&sandbox, "tabs or spaces?")), ["indent", "rule"]);
    let changed =
        recall(&sandbox, "Indent with spaces from now on. Don't ask before paying. Fetch widget4 from shelf4");
    assert!(!ids(&changed).contains(&"indent") && ids(&changed).contains(&"rule"), "{changed}");
    assert!(text(&changed).contains("seems to overrule: indent"));
}

#[test]
fn a_memory_saved_mid_conversation_is_found_and_what_had_no_room_is_on_record() {
    let sandbox = promoted();
    let in_chat = |query| sandbox.json(&["route", query, "--kind", "memory", "--conversation", "a"]);
    assert_eq!(in_chat("mascot")["outcome"], "miss");
    sandbox.write("notes/MEMORY.md", "- The mascot is an otter\n");
    assert!(text(&in_chat("mascot")).contains("otter"));

    sandbox.write("notes/MEMORY.md", (0..10).map(|n| format!("- Canoe paddle {n}{n}\n")).collect::<String>());
    assert_eq!(ids(&recall(&sandbox, "canoe paddle")).len(), 6);
    let turn = sandbox.ledger().pop().unwrap()["memory"].clone();
    let reasons: Value = turn["left_out"].as_array().unwrap().iter().map(|left| left["why"].clone()).collect();
    assert_eq!(reasons, json!(["no_room", "no_room", "no_room", "no_room"]));
}

#[test]
fn a_promotion_does_not_extend_to_sources_given_for_one_call() {
    let sandbox = promoted();
    sandbox.write("other.md", "- widget3 is lost\n");
    assert_eq!(sandbox.json(&["route", "widget3", "--kind", "memory", "--from", "other.md"])["reason"], "shadow");
}
