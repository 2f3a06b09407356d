//! `--html`: users' text stays text. `eval/pages/check.py` opens the same pages in a browser.

use serde_json::json;

use crate::sandbox::Sandbox;

const MARKUP: &str = "<img src=x onerror=alert()>";

#[test]
fn every_page_shows_its_data_and_escapes_it() {
    let sandbox = Sandbox::new().with_skills();
    let query = format!("weave cloth {MARKUP}");
    sandbox.write("cases.jsonl", json!({"query": query, "required": ["kiln"]}).to_string());
    sandbox.write("MEMORY.md", format!("TODO: {MARKUP}"));
    sandbox.route(&query);
    sandbox.run(&["load", "kiln"]).ok();
    let pages: [(&[&str], &str); 3] = [
        (&["eval", "cases.jsonl"], "class=\"current\""),
        (&["stats"], "hits: 1"),
        (&["audit", "MEMORY.md", "skills"], "skill listing"),
    ];
    for (arguments, expected) in pages {
        sandbox.run(&[arguments, &["--html", "page.html"]].concat()).ok();
        let page = sandbox.read("page.html");
        assert!(page.contains(expected) && page.contains("onerror=alert()"), "{page}");
        assert!(!page.contains("<img") && !page.contains("<script"));
    }
}

#[test]
fn an_empty_ledger_gives_a_page_and_an_unwritable_place_a_message() {
    let sandbox = Sandbox::new();
    sandbox.run(&["stats", "--html", "page.html"]).ok();
    assert!(sandbox.read("page.html").contains("<dd>0</dd>"));
    sandbox.run(&["stats", "--html", "page.html/inner.html"]).fails(2, &["page.html"]);
}

#[test]
fn a_report_replaces_only_an_earlier_report() {
    let sandbox = Sandbox::new();
    sandbox.write("AGENTS.md", "Be brief.");
    sandbox.run(&["audit", "AGENTS.md", "--html", "AGENTS.md"]).fails(2, &["not an earlier report"]);
    assert_eq!(sandbox.read("AGENTS.md"), "Be brief.");
    (0..2).for_each(|_| drop(sandbox.run(&["audit", "AGENTS.md", "--html", "page.html"]).ok()));
}
