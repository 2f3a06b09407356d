//! `audit` on paths: the breakdown, and the findings that need no host.

use super::{findings, number, parts, subjects};
use crate::sandbox::{Sandbox, fixture};

const KOREAN_RULE: &str = "배포하기 전에는 반드시 변경 내역을 검토하고 담당자의 승인을 받아야 합니다.\n";

#[test]
fn paths_are_broken_into_layers_in_either_tokenizer() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.write("AGENTS.md", KOREAN_RULE.repeat(12));
    sandbox.write("MEMORY.md", "The kiln is in the shed.");
    sandbox.write("USER.md", "Prefers short answers.");
    let tools = fixture("tools");
    let arguments = ["audit", "AGENTS.md", "MEMORY.md", "USER.md", "skills", &tools];
    let audit = sandbox.json(&arguments);
    let layers = &audit["layers"];
    assert_eq!((number(&layers["memory"]["bytes"]), number(&layers["profile"]["tokens"])), (24, 5));
    assert_eq!(parts(&audit, "tools"), ["server calendar", "server tracker", "server workspace"]);
    assert_eq!(parts(&audit, "skills"), ["6 skills"]);
    let sum: u64 = layers.as_object().unwrap().values().map(|layer| number(&layer["tokens"])).sum();
    assert_eq!(audit["fixed"]["tokens"], sum);

    let older = sandbox.json(&[&arguments[..], &["--tokenizer", "cl100k"]].concat());
    assert!(number(&older["layers"]["rules"]["tokens"]) > number(&layers["rules"]["tokens"]));
    assert_eq!(findings(&older, "costly_text")[0]["bytes"], layers["rules"]["bytes"]);
    assert_eq!(audit["findings"].as_array().unwrap().len(), 1, "{audit:#}");
}

#[test]
fn only_firm_references_to_what_is_gone_are_reported() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.settings("exclude = [\"tide-report\"]");
    sandbox.write("docs/here.md", "");
    sandbox.write(
        "AGENTS.md",
        "Read `docs/here.md` and `docs/gone.md`.\nUse the `kiln` skill, then the `glaze` skill.\nRun tide-report daily.\n\
         Write notes to `docs/new.md`.\n```\ncat `docs/sample.md`\n```\nSee [the site](https://example.com/a.md).\n",
    );
    sandbox.write("skills/loom/references/warp.md", "");
    sandbox.write(
        "skills/loom/SKILL.md",
        "---\nname: loom\ndescription: Weave cloth\n---\nRead [warp](references/warp.md), then run `scripts/weft.py`.\n\
         This replaces the `spindle` skill.\n",
    );
    let audit = sandbox.json(&["audit", "AGENTS.md", "skills"]);
    let mut found = subjects(&audit, "broken_reference");
    found.sort_unstable();
    let expected = [
        "docs/gone.md (missing)",
        "loom → scripts/weft.py (missing)",
        "skill glaze (missing)",
        "skill tide-report (disabled)",
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_skill_is_missed_without_backticks_too_and_a_repeated_paragraph_is_found() {
    let sandbox = Sandbox::new().with_skills();
    let paragraph = "Before a firing, check that every shelf is dry,\nand that no glaze has run onto a pot's foot.";
    let lines = [
        "Use the glaze skill for colours, and run skill slip-cast for moulds.",
        "배포는 deploy-site 스킬로 한다.",
        "Use the kiln skill. Always use the right skill, or a well-known one.",
    ];
    sandbox.write(
        "AGENTS.md",
        format!("{paragraph}\n\n{}\n\n# Kiln\n{paragraph}\n\n- Be brief.\n- Be brief.", lines.join("\n")),
    );
    let audit = sandbox.json(&["audit", "AGENTS.md", "skills"]);
    let missing = ["deploy-site", "glaze", "slip-cast"].map(|name| format!("skill {name} (missing)"));
    assert_eq!(subjects(&audit, "broken_reference"), missing);
    assert_eq!(findings(&audit, "repeated_rules")[0]["bytes"], paragraph.len());
}

#[test]
fn copies_and_unfindable_skills_are_reported_but_not_shared_boilerplate() {
    let sandbox = Sandbox::new().with_skills();
    let steps =
        "Load the shelves evenly, close the lid, raise the heat slowly overnight, and let everything cool for a day.";
    for name in ["raku", "raku-copy"] {
        sandbox.write(
            format!("skills/{name}/SKILL.md"),
            format!("---\nname: {name}\ndescription: Raku firing\n---\n{steps}\n"),
        );
    }
    for (name, about) in [("ferry", "Book a ferry crossing"), ("tram", "Look up tram times")] {
        let stub =
            format!("---\nname: {name}\ndescription: {about}\n---\n{steps}\nAsk before paying for anything, ever.\n");
        sandbox.write(format!("skills/{name}/SKILL.md"), stub);
    }
    sandbox.skill("vague", "It is for this and that");
    let audit = sandbox.json(&["audit", "skills"]);
    assert_eq!(subjects(&audit, "near_duplicates"), ["raku", "raku-copy"]);
    assert_eq!(subjects(&audit, "unfindable"), ["vague"]);
}

#[test]
fn passing_state_is_told_from_lasting_facts_and_the_history_comes_last() {
    let sandbox = Sandbox::new();
    let lasting =
        "Invoices go out on the 25th.\n§\nThe brand colour is #1f6fc5.\n§\nThe office number is 0312345678.\n§\n";
    let passing = ["TODO: rerun the import", "The dump is in /tmp/run-4/out.sql", "Fixed in 9fceb02d", "진행 중: 번역"];
    sandbox.write("MEMORY.md", format!("{lasting}{}", passing.join("\n§\n")));
    let audit = sandbox.json(&["audit", "MEMORY.md", "--context-length", "65536", "--threshold", "0.75"]);
    assert_eq!(subjects(&audit, "passing_state"), passing.map(|line| format!("\"{line}\"")));
    let last = &audit["findings"][1];
    assert_eq!((last["kind"].as_str(), number(&last["tokens"])), (Some("history_ceiling"), 49_152));
    assert!(last["remedy"].as_str().unwrap().contains("pruning tool results does not lower"));
}

#[test]
fn without_a_record_use_is_unknown_and_with_our_ledger_it_is_known() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.settings("pin = [\"loom\"]");
    let audit = sandbox.json(&["audit", "skills"]);
    assert!(findings(&audit, "unused_skills").is_empty());
    assert!(audit["unknown"][0].as_str().unwrap().contains("what goes unused"));

    sandbox.route("fire pottery");
    sandbox.run(&["load", "kiln"]).ok();
    assert!(findings(&sandbox.json(&["audit", "skills"]), "unused_skills").is_empty(), "one request says too little");
    let mut request = sandbox.ledger().remove(0);
    for day in 1..=20_u64 {
        request["time_ms"] = (day * 86_400_000).into();
        let ledger = std::fs::read_to_string(sandbox.path("index/ledger.jsonl")).unwrap();
        sandbox.write("index/ledger.jsonl", format!("{ledger}{request}\n"));
    }
    let audit = sandbox.json(&["audit", "skills"]);
    assert_eq!(subjects(&audit, "unused_skills"), ["beehive", "image-resize", "sourdough", "tide-report"]);
}

#[test]
fn a_call_without_a_subject_or_with_a_missing_one_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.run(&["audit"]).fails(2, &["--host", "--request"]);
    sandbox.run(&["audit", "nowhere.md"]).fails(2, &["nowhere.md"]);
    sandbox.run(&["audit", "--host", "hermes"]).fails(2, &["hermes; run Hermes once"]);
}
