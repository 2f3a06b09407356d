//! What the selector chooses where nothing is marked as outdated, and when it keeps silent.

use serde_json::{Value, json};

use super::{hint, promoted, text, with_memories};
use crate::sandbox::{Sandbox, fixture};

fn write_dated(sandbox: &Sandbox, memories: impl IntoIterator<Item = (String, String, String)>) {
    let row = |(id, date, body)| format!("{}\n", json!({"id": id, "date": date, "body": body}));
    sandbox.write("notes/more.jsonl", memories.into_iter().map(row).collect::<String>());
}

#[test]
fn old_notes_do_not_come_without_the_one_that_changed_their_matter() {
    let sandbox = promoted();
    let chores = ["disk", "logs", "backups", "certificates", "cron", "memory", "ports"];
    for change in ["Staging moved to birch", "We moved everything from elm to birch"] {
        let old = (1..).zip(chores).map(|(month, chore)| {
            (chore.into(), format!("2025-0{month}-10"), format!("Staging is on host elm, where I checked the {chore}"))
        });
        write_dated(&sandbox, [("moved".into(), "2026-03-02".into(), change.into())].into_iter().chain(old));
        let (answer, chosen) = hint(&sandbox, "Which host is staging on now?", &[]);
        assert!(chosen.len() > 1 && chosen[0] == "moved", "{chosen:?}");
        assert!(text(&answer).find("birch") < text(&answer).find("host elm"), "{answer}");
    }
}

#[test]
fn a_coding_prompt_fetches_no_personal_memory() {
    let sandbox = with_memories();
    let dinner = "Missed the family dinner because of work commitments";
    write_dated(&sandbox, [("dinner".into(), "2026-03-02".into(), dinner.into())]);
    for prompt in ["Commit and push all changes", "does it work now?", "커밋하고 푸시해줘"] {
        assert_eq!(hint(&sandbox, prompt, &[]).1, [""; 0], "{prompt}");
    }
    assert_eq!(hint(&sandbox, "why did I miss the family dinner?", &[]).1, ["dinner"]);
}

#[test]
fn a_later_memory_comes_first_in_korean_and_japanese() {
    for store in ["ko-personal", "ja-personal"] {
        let (sandbox, folder) = (Sandbox::new(), fixture(&format!("memory-stores/{store}")));
        sandbox.run(&["build", &format!("{folder}/registry.jsonl")]).ok();
        let cases = std::fs::read_to_string(format!("{folder}/cases.jsonl")).unwrap();
        let changes = cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let changes: Vec<Value> = changes.filter(|case| case["stale"].is_array()).collect();
        assert_eq!(changes.len(), 5);
        for case in changes {
            let chosen = hint(&sandbox, case["query"].as_str().unwrap(), &[]).1;
            let place = |list: &str| chosen.iter().position(|id| case[list][0] == *id);
            assert!(place("required").is_some() && place("required") < place("stale"), "{case} {chosen:?}");
        }
    }
}

/// These two zones are 26 hours apart, so they are never in the same day.
#[cfg(unix)]
#[test]
fn days_are_the_users_own() {
    use crate::sandbox::Output;
    let sandbox = promoted();
    let today_at = |hours| jiff::tz::offset(hours).to_datetime(jiff::Timestamp::now()).date();
    let in_zone = |zone, words: &[&str]| Output::of(sandbox.command(words).env("TZ", zone), "").ok().stdout;
    let (east, west, day) = ("EAST-14", "WEST+12", today_at(14).yesterday().unwrap());
    let dinner =
        |(dish, day): (&str, jiff::civil::Date)| (dish.into(), day.to_string(), format!("Cooked {dish} for dinner"));
    write_dated(&sandbox, [("soup", today_at(-12).yesterday().unwrap()), ("curry", day)].map(dinner));
    sandbox.write("notes/MEMORY.md", format!("- The pool is closed (until {})\n", today_at(-12)));
    for (zone, dish) in [(east, "curry"), (west, "soup")] {
        assert!(in_zone(zone, &["search", "dinner yesterday", "--kind", "memory", "--top", "1"]).contains(dish));
        assert_eq!(in_zone(zone, &["route", "--all", "--kind", "memory"]).contains("pool"), zone == west);
    }
    sandbox.write("export.json", r#"[{"memory": "Had natto", "created_at": "2026-03-01T22:30:00Z"}]"#);
    assert!(in_zone("KST-9", &["list", "--kind", "memory", "--from", "export.json"]).contains("(2026-03-02)"));
}
