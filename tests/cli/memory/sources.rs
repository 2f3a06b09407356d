//! Each format of memory, as `list` and `load` show it.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{Output, Sandbox, ids};

fn build(sandbox: &Sandbox, source: &str) -> Output {
    sandbox.run(&["build", "--memory", source]).ok()
}

fn listed(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.run(&["list", "--kind", "memory", "--json"]).ok().json_lines()
}

fn column(sandbox: &Sandbox, name: &str) -> Value {
    listed(sandbox).iter().map(|memory| memory[name].clone()).collect()
}

fn from_file(name: &str, content: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(name, content);
    build(&sandbox, name);
    sandbox
}

#[test]
fn a_vault_gives_a_memory_for_each_note() {
    let sandbox = Sandbox::new();
    let note = "---\naliases: [portal]\ncreated: 2026-03-01T09:00\nproject: \"[[Atlas]]\"\n---\nThe code is 4411. %%was 1234%%\n";
    sandbox.write("vault/Gate code.md", note);
    sandbox.write("vault/daily/2026-04-02.md", "Met the landlord.\n\nRent stays as it is.\n");
    sandbox.write("vault/Packing.md", "- socks\n- passport\n");
    for ignored in [".obsidian/a.md", ".trash/b.md", "._c.md", "d.excalidraw.md"] {
        sandbox.write(format!("vault/{ignored}"), "never a memory");
    }
    sandbox.write("vault/Untitled.md", "\n");
    build(&sandbox, "vault");

    assert_eq!(column(&sandbox, "id"), json!(["Gate code", "Packing", "2026-04-02"]));
    assert_eq!(column(&sandbox, "date"), json!(["2026-03-01", null, "2026-04-02"]));
    let gate = &listed(&sandbox)[0];
    assert_eq!((&gate["description"], &gate["scope"]), (&json!("The code is 4411."), &json!("Atlas")));
    assert_eq!(ids(&sandbox.json(&["search", "portal", "--kind", "memory"])), ["Gate code"]);
    assert_eq!(sandbox.json(&["load", "Gate code", "--kind", "memory"])["text"], note);
}

#[test]
fn a_note_with_an_id_is_still_found_by_its_files_name() {
    let sandbox = from_file("Gate code.md", "---\nid: 202603010900\n---\nIt is 4411.\n");
    assert_eq!(ids(&sandbox.json(&["search", "gate", "--kind", "memory"])), ["202603010900"]);
}

#[test]
fn claude_codes_index_lines_join_their_notes() {
    let sandbox = Sandbox::new();
    let folder = "projects/-work-atlas/memory";
    let index =
        "# Memory index\n- [Testing](testing.md) — no mocks\n- [Gone](gone.md) — its file was removed\n- Uses pnpm\n";
    sandbox.write(format!("{folder}/MEMORY.md"), index);
    let note =
        "---\nname: testing\ndescription: How to test\nmetadata:\n  type: feedback\n---\n- Use the real database\n";
    sandbox.write(format!("{folder}/testing.md"), note);
    build(&sandbox, folder);

    let texts = json!(["[Gone](gone.md) — its file was removed", "Uses pnpm", "How to test — - Use the real database"]);
    assert_eq!(column(&sandbox, "description"), texts);
    assert_eq!(column(&sandbox, "scope"), json!(["-work-atlas", "-work-atlas", "-work-atlas"]));
    assert_eq!(ids(&sandbox.json(&["search", "mocks", "--kind", "memory"])), ["testing"]);
}

#[test]
fn hermes_entries_keep_their_ids_as_the_file_changes() {
    let sandbox = Sandbox::new();
    sandbox.write("memories/USER.md", "Prefers tea");
    sandbox.write("memories/MEMORY.md", "");
    assert!(!build(&sandbox, "memories").stderr.contains("skipped"));
    let tea = column(&sandbox, "id")[0].clone();

    sandbox.write("memories/USER.md", "Owes fees under § 12:\n- parking\n\n- rent\n§\nPrefers tea\n§\n");
    assert_eq!(column(&sandbox, "line"), json!([1, 6]));
    assert_eq!(column(&sandbox, "id")[1], tea);
    assert_eq!(sandbox.json(&["load", tea.as_str().unwrap(), "--kind", "memory"])["text"], "Prefers tea\n");
}

const LIST: &str = "\
# Memory

## Standing rules
- Ask before paying

## Travel
* 2025-01-20: The hotel limit is 16,000 yen ^cap-old
* The hotel limit is 22,000 yen (2026-03-09; supersedes cap-old) [id:: cap]
  - breakfast included
* ~~Book by fax~~
* The lift is closed (until 5 January 2026)

## Project: atlas
1. numpy stays at 1.26 (pinned), says Mina (project manager) <!-- ask again -->
";

#[test]
fn a_list_takes_facts_from_headings_and_marks() {
    let sandbox = from_file("list.md", LIST);
    let texts = [
        "Ask before paying",
        "Travel: The hotel limit is 16,000 yen",
        "Travel: The hotel limit is 22,000 yen - breakfast included",
        "Travel: Book by fax",
        "Travel: The lift is closed",
        "numpy stays at 1.26 (pinned), says Mina (project manager)",
    ];
    assert_eq!(column(&sandbox, "description"), json!(texts));
    assert_eq!(column(&sandbox, "line"), json!([4, 7, 8, 10, 11, 14]));
    assert_eq!(column(&sandbox, "pinned"), json!([true, false, false, false, false, false]));
    assert_eq!(column(&sandbox, "date"), json!([null, "2025-01-20", "2026-03-09", null, null, null]));
    assert_eq!(column(&sandbox, "superseded_by"), json!([null, "cap", null, "", null, null]));
    assert_eq!(column(&sandbox, "expires"), json!([null, null, null, null, "2026-01-05", null]));
    assert_eq!(column(&sandbox, "scope"), json!([null, null, null, null, null, "atlas"]));
}

#[test]
fn a_list_reads_the_same_however_it_was_saved() {
    let listing = |content: Vec<u8>| from_file("list.md", content).run(&["list", "--kind", "memory"]).ok().stdout;
    let utf16 = format!("\u{feff}{LIST}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let clean = listing(LIST.into());
    for saved in [
        LIST.replace('\n', "\r\n").into(),
        LIST.replace("1. numpy", "\x1b[1m1. numpy\x1b[0m").into(),
        utf16,
        LIST.replace("  - ", "\t- ").replace("* ", "• ").into(),
    ] {
        assert_eq!(listing(saved), clean);
    }
}

#[test]
fn tables_lead_ins_and_code_keep_their_meaning() {
    let text = "Never use:\n- eval\n\nDeploy with\n```\n- not a bullet\n```\n\n| Fact | Expires |\n|---|---|\n| Pool closed | 2026-01-05 |\n";
    let sandbox = from_file("MEMORY.md", text);
    let texts = json!(["Never use: eval", "Deploy with ``` - not a bullet ```", "Fact: Pool closed;"]);
    assert_eq!(column(&sandbox, "description"), texts);
    assert_eq!(column(&sandbox, "expires"), json!([null, null, "2026-01-05"]));
}

#[test]
fn a_correction_finds_the_note_beside_it() {
    let sandbox = Sandbox::new();
    for project in ["atlas", "harbor"] {
        sandbox.write(format!("notes/{project}/db-old.md"), format!("{project} runs MySQL"));
    }
    sandbox.write("notes/harbor/db.md", "---\nsupersedes: \"[[db-old|before]]\"\n---\nharbor runs Postgres");
    build(&sandbox, "notes");
    assert_eq!(column(&sandbox, "id"), json!(["db-old", "harbor/db-old", "db"]));
    assert_eq!(column(&sandbox, "superseded_by"), json!([null, "db", null]));
}

#[test]
fn doubtful_facts_are_reported_with_their_line() {
    let sandbox = Sandbox::new();
    let rows = [
        json!({"id": "a", "body": "one", "expires": "01/02/2024"}),
        json!({"id": "b", "body": "two", "expires": "next Friday", "date": 1774440000}),
        json!({"id": "c", "body": "three", "supersedes": ["d", "typo"]}),
        json!({"id": "d", "body": "four", "supersedes": "c"}),
    ];
    sandbox.write("m.jsonl", rows.map(|row| format!("{row}\n")).concat());
    build(&sandbox, "m.jsonl").warns(&[
        "line 1",
        "2024-01-02 or 2024-02-01",
        "never takes effect",
        "\"typo\"",
        "circle",
    ]);
    assert_eq!(column(&sandbox, "expires"), json!(["2024-01-02", "next Friday", null, null]));
    assert_eq!(column(&sandbox, "date")[1], "2026-03-25");
    assert_eq!(column(&sandbox, "superseded_by"), json!([null, null, "d", "c"]));
}

#[test]
fn a_memory_edit_leaves_the_skill_index_alone() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.write("notes/list.md", "- The gate code is 4411 this year\n- Lunch is at noon on every weekday\n");
    build(&sandbox, "notes");
    let before = fs::read(sandbox.index_file("skill")).unwrap();
    sandbox.write("notes/otter.md", "The mascot is an otter");

    assert_eq!(sandbox.json(&["route", "weave cloth", "--no-repair"])["outcome"], "hit");
    assert_eq!(listed(&sandbox).len(), 3);
    assert_eq!(fs::read(sandbox.index_file("skill")).unwrap(), before);
}
