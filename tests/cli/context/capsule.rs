//! `capsule new` and `capsule check`.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// Of "abc", from the standard.
const HASH: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

fn filled() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("plan.md", "abc");
    let capsule = format!(
        "# Status page\n\n## Goal\nOpen the shop.\n\n## Done when\nOne order is paid.\n\n\
         ## Decisions\n- No printing, because the driver crashes.\n\n## Status\nIn review.\n\n\
         ## Sources\n- `plan.md` sha256:{HASH}\n\n## Next action\nBook the stall.\n"
    );
    sandbox.write("CAPSULE.md", capsule);
    sandbox
}

fn failed_check(sandbox: &Sandbox) -> Value {
    sandbox.run(&["capsule", "check", "--json"]).fails(1, &["failed its check"]).json()
}

#[test]
fn a_new_capsule_stamps_its_sources_lacks_the_rest_and_is_never_replaced() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/plan.md", "abc");
    sandbox.run(&["capsule", "new", "--goal", "Open the shop.", "--source", "docs/plan.md"]).ok();
    let written = sandbox.read("CAPSULE.md");
    assert!(written.contains(&format!("- `docs/plan.md` sha256:{HASH}\n")));
    assert_eq!(failed_check(&sandbox)["missing_sections"], json!(["Done when", "Decisions", "Status", "Next action"]));
    sandbox.run(&["capsule", "new"]).fails(2, &["exists already"]);
    assert_eq!(sandbox.read("CAPSULE.md"), written);
}

#[test]
fn a_changed_source_wins_until_the_capsule_accepts_it() {
    let sandbox = filled();
    let original = sandbox.read("CAPSULE.md");
    assert_eq!(sandbox.json(&["capsule", "check"])["outdated"], false);
    assert_eq!(sandbox.read("CAPSULE.md"), original);

    sandbox.write("plan.md", "Printing is back.");
    for _ in 0..2 {
        assert_eq!(failed_check(&sandbox)["sources"][0]["state"], "changed");
        assert_eq!(sandbox.read("CAPSULE.md").matches("> OUTDATED:").count(), 1);
    }
    assert_eq!(sandbox.read("plan.md"), "Printing is back.");

    sandbox.run(&["capsule", "check", "--accept"]).ok();
    assert!(!sandbox.read("CAPSULE.md").contains("OUTDATED") && !sandbox.read("CAPSULE.md").contains(HASH));
    fs::remove_file(sandbox.path("plan.md")).unwrap();
    assert_eq!(failed_check(&sandbox)["sources"][0]["state"], "missing");
}

#[test]
fn the_budget_comes_from_the_flag_or_the_file() {
    let sandbox = filled();
    assert_eq!(sandbox.run(&["capsule", "check", "--budget", "10", "--json"]).fails(1, &[]).json()["budget"], 10);
    sandbox.write("CAPSULE.md", format!("---\nbudget: 20\n---\n{}", sandbox.read("CAPSULE.md")));
    assert_eq!(failed_check(&sandbox)["budget"], 20);
}

#[test]
fn a_capsule_saved_on_windows_or_headed_in_korean_passes_and_keeps_its_line_ends() {
    let sandbox = filled();
    let headings = [("Goal", "목표"), ("Done when", "완료 조건"), ("Decisions", "결정"), ("Next action", "다음 할 일")];
    let korean = headings.iter().fold(sandbox.read("CAPSULE.md"), |text, (from, to)| text.replace(from, to));
    sandbox.write("CAPSULE.md", format!("\u{feff}{}", korean.replace('\n', "\r\n")));
    sandbox.run(&["capsule", "check"]).ok();
    sandbox.write("plan.md", "changed");
    failed_check(&sandbox);
    let marked = sandbox.read("CAPSULE.md");
    assert_eq!(marked.matches('\n').count(), marked.matches("\r\n").count());
}

#[test]
fn a_decision_without_a_reason_is_only_warned_of_and_a_newer_format_is_refused() {
    let sandbox = filled();
    sandbox.write("CAPSULE.md", sandbox.read("CAPSULE.md").replace(", because the driver crashes", ""));
    sandbox.run(&["capsule", "check"]).ok().warns(&["line 10", "no reason"]);
    sandbox.write("CAPSULE.md", "---\ncapsule: 2\n---\n");
    sandbox.run(&["capsule", "check"]).fails(2, &["version 2", "upgrade"]);
}
