//! `memory label`, from files and at a terminal.

use serde_json::json;

use super::{label, recall, status, with_memories};
use crate::sandbox::Sandbox;

fn asked_twice() -> Sandbox {
    let sandbox = with_memories();
    recall(&sandbox, "widget1 shelf1");
    recall(&sandbox, "widget2 shelf2");
    sandbox
}

#[test]
fn exported_rows_count_only_once_they_are_filled_in() {
    let sandbox = asked_twice();
    let mut rows = sandbox.run(&["memory", "label", "--export"]).ok().json_lines();
    assert_eq!(rows[0]["chosen"], json!(["fact-2"]));
    label(&sandbox, &rows).ok();
    assert_eq!(status(&sandbox)["unlabelled"], 2);

    rows[0]["required"] = json!(["fact-7"]);
    label(&sandbox, &rows).ok();
    label(&sandbox, &rows).ok();
    let real = &status(&sandbox)["real_use"];
    assert!(
        real["labelled"] == 1 && real["needed"]["value"] == 0.0 && real["unrelated"]["value"] == 1.0 / 29.0,
        "{real}"
    );
    assert!(real["load"]["value"].as_f64() > Some(1.0), "an omission is charged the full listing too");
    assert_eq!(real["outdated"]["verdict"], "NOT_MEASURED");
    assert_eq!(sandbox.run(&["memory", "label", "--export"]).ok().json_lines().len(), 1);
}

#[test]
fn a_spreadsheet_labels_as_json_does() {
    let sandbox = asked_twice();
    let sheet = "\u{feff}Request;Query;Required;Stale;Overridden\r\n1,2E+11;widget1 shelf1;FACT-1;;\r\n;widget2 shelf2;;;fact-2\r\n";
    sandbox.write("labels.csv", sheet);
    sandbox.run(&["memory", "label", "labels.csv"]).ok();
    let real = &status(&sandbox)["real_use"];
    let values = ["needed", "outdated", "contradicting"].map(|criterion| real[criterion]["value"].clone());
    assert_eq!(values, [1.0, 0.0, 0.5]);
}

#[test]
fn one_mistake_refuses_the_file_and_names_its_line() {
    let sandbox = asked_twice();
    let good = json!({"query": "widget1 shelf1", "required": ["fact-1"]});
    for (row, words) in [
        (json!({"query": "never asked", "required": []}), "no logged memory request"),
        (json!({"query": "widget2 shelf2", "required": ["fcat-2"]}), "did you mean fact-2"),
        (json!({"query": "widget2 shelf2", "required": [], "overriden": ["fact-2"]}), "rename it to `overridden`"),
        (json!({"query": "widget2 shelf2"}), "no `required`"),
        (json!({"query": "widget1 shelf1", "required": []}), "same request"),
    ] {
        label(&sandbox, &[good.clone(), row]).fails(2, &["labels.jsonl: line 2", words]);
    }
    assert!(!sandbox.path("index/memory-labels.json").exists());
    sandbox.run(&["memory", "label"]).fails(2, &["no terminal", "--export"]);
}

#[test]
fn a_listing_is_blamed_only_for_outdated_memories_that_it_held() {
    let sandbox = with_memories();
    sandbox.write("notes/MEMORY.md", "- ~~Book by fax~~ ^fax\n- Page me (until 2020-01-05) ^pager\n");
    recall(&sandbox, "zebra");
    recall(&sandbox, "giraffe");
    let stale = |query, id| json!({"query": query, "required": ["pager"], "stale": [id]});
    label(&sandbox, &[stale("zebra", "fax"), stale("giraffe", "fact-1")]).ok();
    assert_eq!(status(&sandbox)["real_use"]["outdated"]["value"], 0.5);
}

#[cfg(unix)]
#[test]
fn a_terminal_session_keeps_each_label_as_it_is_given() {
    use crate::sandbox::{BINARY, Output};
    const IN_A_TERMINAL: &str = "import os, pty, subprocess, sys
ours, theirs = pty.openpty()
os.write(ours, sys.stdin.buffer.read())
sys.exit(subprocess.call(sys.argv[1:], stdin=theirs))";

    let sandbox = asked_twice();
    recall(&sandbox, "widget3 shelf3 \x1b[2J");
    let mut session = std::process::Command::new("python3");
    session.args(["-c", IN_A_TERMINAL, BINARY, "memory", "label", "--index"]).arg(sandbox.path("index"));
    let keys = ["s", "", "9", "/widget7", "?2", "1 2", "", "b", "1, 2", "", "1", "1", "q", ""];
    let screen = Output::of(&mut session, keys.join("\n")).ok().stdout;
    for shown in ["[3/3]", "no memory here is number 9", "2 not chosen    fact-7", "| widget7 sits", "Kept 1 label."] {
        assert!(screen.contains(shown), "no {shown:?} in {screen}");
    }
    assert!(!screen.contains('\x1b'));
    let status = status(&sandbox);
    let real = &status["real_use"];
    assert!(real["needed"]["value"] == 0.5 && real["contradicting"]["value"] == 1.0, "{real}");
    assert!(real["observed"] == 0 && status["unlabelled"] == 2, "{status}");
}

#[test]
fn an_export_carries_the_texts_to_judge_without_their_secrets() {
    let sandbox = with_memories();
    let notes =
        "- ~~Ferry tickets cost 4 crowns~~ ^old\n- Ferry tickets cost 9 crowns; API_KEY=ferry-0123456789abcdef ^new\n";
    sandbox.write("notes/MEMORY.md", notes);
    recall(&sandbox, "ferry tickets");
    let export = sandbox.run(&["memory", "label", "--export"]).ok();
    let memories = &export.json_lines()[0]["memories"];
    assert_eq!([&memories[0]["standing"], &memories[1]["standing"]], ["chosen", "out: outdated"]);
    for text in [export.stdout, sandbox.run(&["memory", "label", "--export", "--csv"]).ok().stdout] {
        assert!(["9 crowns", "4 crowns", "[secret]"].iter().all(|part| text.contains(part)), "{text}");
        assert!(!text.contains("0123456789"), "{text}");
    }
}

#[test]
fn a_table_holds_no_formula_and_is_filled_in_with_letters() {
    let sandbox = asked_twice();
    recall(&sandbox, "=SUM(1);@A1 \"widget3\"\n+widget4");
    let table = sandbox.run(&["memory", "label", "--export", "--csv"]).ok().stdout;
    for separator in [b',', b';'] {
        let mut reader = csv::ReaderBuilder::new().delimiter(separator).flexible(true).from_reader(table.as_bytes());
        let is_text = |cell: &str| !cell.starts_with(['=', '+', '-', '@']);
        assert!(reader.records().all(|row| row.unwrap().iter().all(is_text)), "{table}");
    }
    let import = |table: &str| {
        sandbox.write("labels.csv", table);
        sandbox.run(&["memory", "label", "labels.csv"])
    };
    import(&table).ok();
    assert_eq!(status(&sandbox)["unlabelled"], 3);
    import(&table.replacen(r#""?","""#, r#""?","A""#, 1)).fails(2, &["has not filled in `required`"]);
    import(&table.replacen(r#""?""#, "Z", 1)).fails(2, &["\"Z\""]);
    let filled = table.replacen(r#""?""#, "a B", 1).replacen(r#""?""#, "", 1);
    import(&filled).ok();
    assert_eq!(status(&sandbox)["unlabelled"], 1);
    let labels: serde_json::Value = serde_json::from_str(&sandbox.read("index/memory-labels.json")).unwrap();
    let required = [0, 1].map(|at| labels["labels"][at]["judgement"]["required"].clone());
    assert_eq!(required, [json!(["fact-3", "fact-4"]), json!([])]);
}
