//! What an agent gets once memory is promoted.

use serde_json::{Value, json};

use super::{hint, promoted, recall, startup, text};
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
fn the_catalogue_has_the_rules_and_the_topics_and_outlasts_a_new_memory() {
    let sandbox = promoted();
    sandbox.write("notes/MEMORY.md", NOTES);
    let catalogue = startup(&sandbox, &["--conversation", "a"]);
    assert!(
        ["Ask before paying", "tarpaulin", "route \"NEED\""].iter().all(|it| catalogue.contains(it)),
        "{catalogue}"
    );
    assert!(!catalogue.contains("sits on"), "{catalogue}");
    sandbox.write("notes/MEMORY.md", format!("{NOTES}- 2026-05-01: The mascot is an otter\n"));
    assert_eq!(startup(&sandbox, &["--conversation", "b"]), catalogue);

    let in_chat = |query| text(&hint(&sandbox, query, &["--conversation", "a"]).0).to_owned();
    let first = in_chat("who is the mascot?");
    assert!(first.contains("otter") && !first.contains("paying"), "{first}");
    assert_eq!([in_chat("who is the mascot?"), in_chat("rebase onto main and fix the lint errors")], ["", ""]);
    sandbox.write("notes/MEMORY.md", format!("{NOTES}- Never ring after ten [pinned]\n"));
    assert!(in_chat("hello").contains("Never ring"), "a new rule reaches a conversation that is under way");
}

#[test]
fn a_small_store_is_sent_whole_at_its_own_size() {
    let sandbox = promoted();
    let notes: String =
        (0..20).map(|n| format!("- The spare key number {n} hangs on the hook by door {n}\n")).collect();
    std::fs::remove_file(sandbox.path("notes/facts.jsonl")).unwrap();
    sandbox.write("notes/MEMORY.md", &notes);
    for sent in [text(&recall(&sandbox, "zebra")), text(&recall(&sandbox, "spare key 7")), &startup(&sandbox, &[])] {
        assert!(notes.lines().all(|line| sent.contains(line)) && sent.len() < notes.len() + 100, "{sent}");
    }
    let (answer, chosen) = hint(&sandbox, "where does spare key 7 hang?", &[]);
    assert!(text(&answer).is_empty() && !chosen.is_empty(), "{answer}");
}

#[test]
fn a_long_note_is_served_by_the_section_that_matched() {
    let sandbox = promoted();
    let filler = "We went on tidying the build scripts, and nothing came of it.\n".repeat(50);
    let sections = "## Ferry\nThe ferry leaves from pier nine. <!-- or eight -->\n## 김장\n배추는 해남에서 주문한다.\n";
    sandbox.write("notes/activeContext.md", format!("# Active context\n{filler}{sections}## More\n{filler}"));
    for (query, words) in [("which pier does the ferry leave from?", "pier nine"), ("김장 배추 어디서 주문해?", "해남")]
    {
        let (answer, _) = hint(&sandbox, query, &["--conversation", "a"]);
        assert!(text(&answer).contains(words) && !text(&answer).contains("eight"), "{answer}");
    }
}

#[test]
fn every_way_onward_keeps_to_the_user_who_asks() {
    let sandbox = promoted();
    let row = |user, n| format!("{}\n", json!({"memory": format!("Is allergic to shellfish {n}"), "user_id": user}));
    let anas = json!({"memory": "Is allergic to walnuts", "user_id": "ana"}).to_string();
    sandbox.write("notes/users.jsonl", (0..200).map(|n| row("ben", n)).collect::<String>() + &anas);
    let scope = ["--scope", "ana"];
    let (answer, _) = hint(&sandbox, "am I allergic to shellfish or walnuts?", &scope);
    assert!(text(&answer).contains("walnuts") && !text(&answer).contains("shellfish"), "{answer}");
    let catalogue = startup(&sandbox, &scope);
    assert!(!catalogue.contains("shellfish") && catalogue.matches("--scope=ana").count() == 3, "{catalogue}");
    assert_eq!(hint(&sandbox, "shellfish", &scope).0["outcome"], "miss");
}

#[test]
fn a_worktree_has_its_projects_memories() {
    let sandbox = promoted();
    sandbox.write("notes/MEMORY.md", NOTES);
    sandbox.write("fix/.git", format!("gitdir: {}/.git/worktrees/fix\n", sandbox.path("harbor").display()));
    let answer = sandbox.json(&["route", "--all", "--kind", "memory", "--scope", "fix"]);
    assert!(text(&answer).contains("Postgres") && !text(&answer).contains("MySQL"), "{answer}");
}

#[test]
fn a_memory_saved_mid_conversation_is_found_and_what_had_no_room_is_on_record() {
    let sandbox = promoted();
    let in_chat = |query| sandbox.json(&["route", query, "--kind", "memory", "--conversation", "a"]);
    assert_eq!(in_chat("mascot")["outcome"], "miss");
    sandbox.write("notes/MEMORY.md", "- The mascot is an otter\n");
    assert!(text(&in_chat("mascot")).contains("otter"));

    assert_eq!(ids(&recall(&sandbox, "the tarpaulin in the shed")).len(), 4);
    let turn = sandbox.ledger().pop().unwrap()["memory"].clone();
    let reasons: Value = turn["left_out"].as_array().unwrap().iter().map(|left| left["why"].clone()).collect();
    assert_eq!(reasons, json!(vec!["no_room"; 8]));
}

#[test]
fn a_promotion_does_not_extend_to_sources_given_for_one_call() {
    let sandbox = promoted();
    sandbox.write("other.md", "- widget3 is lost\n");
    assert_eq!(sandbox.json(&["route", "widget3", "--kind", "memory", "--from", "other.md"])["reason"], "shadow");
}
