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

#[test]
fn each_line_says_whose_memory_it_is_and_a_build_warns_of_several_owners() {
    let said = "Is allergic to shellfish";
    let stores = [
        json!([{"memory": said, "user_id": "ana"}, {"memory": said, "user_id": "ben"}]),
        json!([{"text": said, "metadata": {"userId": "ana"}}, {"text": said, "owner": {"id": "ben"}}]),
        json!([{"user_id": "ana", "memories": [said]}, {"user_id": "ben", "memories": [said]}]),
    ];
    for store in stores {
        let sandbox = Sandbox::new();
        sandbox.write("store.json", store.to_string());
        build(&sandbox, "store.json").warns(&["2 users", "--scope"]);
        assert_eq!(column(&sandbox, "scope"), json!(["ana", "ben"]), "{store}");
        let served = sandbox.run(&["route", "shellfish", "--kind", "memory"]).ok().stdout;
        assert!(served.contains("shellfish (user ana)") && served.contains("shellfish (user ben)"), "{served}");
        for asked in [&["shellfish"][..], &["--all"], &["--startup"]] {
            let served = sandbox.run(&[&["route", "--kind", "memory", "--scope", "ana"], asked].concat()).ok().stdout;
            assert!(served.contains("(user ana)") && !served.contains("ben"), "{served}");
        }
        assert!(!sandbox.run(&["route", "--kind", "memory", "--scope=", "--all"]).ok().stdout.contains("shellfish"));
        let anas = column(&sandbox, "id")[0].as_str().unwrap().to_owned();
        sandbox.run(&["load", &anas, "--kind", "memory", "--scope", "ana"]).ok();
        sandbox.run(&["load", &anas, "--kind", "memory", "--scope", "ben"]).fails(1, &["nothing in this scope"]);
    }
}

#[test]
fn a_note_of_properties_alone_is_a_memory_and_a_template_is_none() {
    let sandbox = Sandbox::new();
    sandbox.write("vault/Dune.md", "---\nauthor: Frank Herbert\nrating: 5\nstatus: lent\ncover:\n---\n");
    sandbox.write("vault/Meta/Templates/Book.md", "# {{title}}\nNotes go here\n");
    sandbox.write("vault/.obsidian/app.json", "{}");
    build(&sandbox, "vault");
    assert_eq!(listed(&sandbox).len(), 2);
    sandbox.write("vault/.obsidian/templates.json", r#"{"folder": "Meta/Templates/"}"#);
    assert_eq!(column(&sandbox, "description"), json!(["Dune: author: Frank Herbert; rating: 5; status: lent"]));
}

#[test]
fn a_trigger_finds_its_memory_and_is_not_shown() {
    let notes = "<!-- two\nlines -->\n- Keep it on loopback <!-- trigger: gateway setup, firewall --> <!-- importance: 9 -->\n- Likes tea\n";
    let sandbox = from_file("MEMORY.md", notes);
    assert_eq!(column(&sandbox, "description"), json!(["Keep it on loopback", "Likes tea"]));
    assert_eq!(
        json!(ids(&sandbox.json(&["search", "firewall", "--kind", "memory"]))),
        json!([column(&sandbox, "id")[0]])
    );
}

#[test]
fn an_export_of_chats_is_refused_with_a_step_that_works() {
    let sandbox = Sandbox::new();
    sandbox.write("conversations.json", r#"[{"title": "Ferries", "mapping": {}, "current_node": "a"}]"#);
    let refusal = sandbox.run(&["build", "--memory", "conversations.json"]).fails(2, &["MEMORY.md", "one bullet each"]);
    assert!(!refusal.stderr.contains("history"), "{}", refusal.stderr);
}
