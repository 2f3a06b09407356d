//! Sources as people really write and save them.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, fixture, ids};

/// Builds `source`, and returns the listing and what the build said.
fn build(sandbox: &Sandbox, source: &str, kind: &str) -> (String, String) {
    let said = sandbox.run(&["build", source]).ok().stderr;
    (sandbox.run(&["list", "--kind", kind]).ok().stdout, said)
}

fn one_skill(content: impl AsRef<[u8]>) -> (String, String) {
    let sandbox = Sandbox::new();
    sandbox.write("skills/folder/SKILL.md", content);
    build(&sandbox, "skills", "skill")
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn encodings_and_line_ends_give_the_same_entry() {
    let clean = "---\nname: loom\ndescription: 베틀로 천을 짜는 방법을 안내합니다\n---\n씨실과 날실을 준비한다.\n";
    let marked = format!("\u{feff}{clean}");
    let quiet = [
        marked.clone().into_bytes(),
        format!("```markdown\n{clean}```\n").into_bytes(),
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        format!("\n\n<!-- generated -->\n{}", clean.replace("---", "---  ")).into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
    ];
    let expected = "- loom: 베틀로 천을 짜는 방법을 안내합니다\n";
    for bytes in quiet {
        assert_eq!(one_skill(bytes), (expected.to_owned(), String::new()));
    }
    let legacy = encoding_rs::EUC_KR.encode(clean).0.into_owned();
    for bytes in [legacy, utf16(clean, u16::to_le_bytes), clean.replace("loom", "lo\0om").into_bytes()] {
        let (listing, said) = one_skill(bytes);
        assert!(listing.is_empty() && said.contains("SKILL.md") && said.contains("save it as UTF-8"), "{said}");
    }
}

#[test]
fn loose_frontmatter_keeps_its_text() {
    let cases = [
        ("description: Tide tables. Covers: ports and bays", "Tide tables. Covers: ports and bays", "quotes"),
        ("description: Tides\nargument-hint: [port] then a date", "Tides", "quotes"),
        ("description: Tides\nglobs: *.rs", "Tides", "quotes"),
        ("description: Post to the #ops channel", "Post to the #ops channel", "quotes"),
        ("description: Tides # a comment", "Tides", ""),
        ("description: First\ndescription: Second", "Second", "YAML"),
        ("description: >-\n  Prune fruit\n  trees", "Prune fruit trees", ""),
        ("description: |\n  Prune fruit\n  trees", "Prune fruit trees", ""),
        ("description: >+\n  Prune fruit\n  trees\n", "Prune fruit trees", ""),
        ("description: >2\n  Prune fruit\n  trees", "Prune fruit trees", ""),
        ("description: >-\n\tPrune fruit\n\ttrees\nhint: [a] [b]", "Prune fruit trees", "YAML"),
        ("\x1b[32mdescription: Tides\x1b[0m", "Tides", "YAML"),
        ("Description: no", "no", ""),
    ];
    for (fields, description, warning) in cases {
        let (listing, said) = one_skill(format!("---\nname: x\n{fields}\n---\nBody\n"));
        assert_eq!(listing, format!("- x: {description}\n"), "{fields}");
        assert!(said.contains(warning) && said.is_empty() == warning.is_empty(), "{fields}: {said}");
    }
}

#[test]
fn missing_parts_are_filled_in() {
    assert_eq!(one_skill("---\ndescription: Inspect hives\n---\n").0, "- folder: Inspect hives\n");
    let (listing, said) = one_skill("# Hives\n\nInspect hives\nin spring.\n\nMore.\n");
    assert_eq!(listing, "- folder: Inspect hives in spring.\n");
    assert!(said.contains("no `description`"), "{said}");
}

#[test]
fn one_bad_file_neither_stops_a_build_nor_goes_unnamed() {
    let sandbox = Sandbox::new();
    sandbox.skill("good", "Weave cloth");
    sandbox.write("skills/latin/SKILL.md", b"---\nname: latin\ndescription: Run the caf\xe9 till\n---\n");
    sandbox.write("skills/open/SKILL.md", "---\nname: open\ndescription: Mend fences\n\n# Steps\nUse creosote.\n");
    sandbox.write("skills/binary/SKILL.md", b"\x89PNG\0\0\0\rIHDR");
    sandbox.write("skills/empty/SKILL.md", "");
    sandbox.write("skills/notepad/SKILL.md.txt", "---\nname: notepad\n---\n");
    sandbox.write("skills/.archive/good/SKILL.md", "---\nname: good\ndescription: Old\n---\n");
    let (listing, said) = build(&sandbox, "skills", "skill");
    assert_eq!(listing, "- good: Weave cloth\n- open: Mend fences\n");
    for name in ["latin", "open", "binary", "empty", "notepad", ".archive"] {
        assert_eq!(
            said.lines().filter(|line| line.contains(&crate::sandbox::native(&format!("skills/{name}")))).count(),
            1,
            "{name} in {said}"
        );
    }
    assert_eq!(ids(&sandbox.json(&["search", "creosote"])), ["open"]);
}

#[test]
fn skills_are_found_at_any_depth_and_in_any_case() {
    let sandbox = Sandbox::new();
    for path in ["garden/SKILL.md", "garden/soil/compost/SKILL.md", ".hidden/a/skill.md", "b/SKILL.MD"] {
        sandbox.write(format!("skills/{path}"), "---\ndescription: Dig\n---\n");
    }
    sandbox.write(format!("skills/{}deep/SKILL.md", "d/".repeat(40)), "---\ndescription: Dig\n---\n");
    let (listing, said) = build(&sandbox, "skills", "skill");
    assert_eq!(listing, "- a: Dig\n- b: Dig\n- compost: Dig\n- garden: Dig\n");
    assert_eq!(said.matches("exactly SKILL.md").count(), 2, "{said}");
    assert!(said.contains("over 32 folders deep"), "{said}");
    assert!(sandbox.json(&["load", "b"])["path"].as_str().unwrap().ends_with("SKILL.MD"));
}

#[cfg(unix)]
#[test]
fn links_are_followed_once_and_dangling_ones_named() {
    use std::os::unix::fs::symlink;
    let sandbox = Sandbox::new();
    sandbox.skill("loom", "Weave");
    sandbox.write("shared/oven/SKILL.md", "---\ndescription: Bake\n---\n");
    symlink("../shared/oven", sandbox.path("skills/oven")).unwrap();
    symlink("../shared/later", sandbox.path("skills/later")).unwrap();
    symlink("..", sandbox.path("skills/loom/loop")).unwrap();
    let (listing, said) = build(&sandbox, "skills", "skill");
    assert_eq!(listing, "- loom: Weave\n- oven: Bake\n");
    assert!(said.lines().count() == 1 && said.contains("skills/later"), "{said}");

    sandbox.write("shared/later/SKILL.md", "---\ndescription: Paddle a canoe\n---\n");
    assert_eq!(ids(&sandbox.route("paddle a canoe")), ["later"]);
}

#[test]
fn a_clash_has_a_stated_winner_and_copies_are_merged() {
    let sandbox = Sandbox::new();
    let publish = |text| format!("---\nname: publish\ndescription: {text}\n---\n");
    sandbox.write("project/backup/publish/SKILL.md", publish("Push an old site"));
    sandbox.write("project/web/publish/SKILL.md", publish("Push the site"));
    sandbox.write("project/zcopy/publish/SKILL.md", publish("Push the site"));
    sandbox.write("user/publish/SKILL.md", publish("Release a crate"));
    sandbox.run(&["build", "project", "user"]).ok().warns(&["keeps the id \"publish\"", "exact copy"]);
    let listing = "- backup/publish: Push an old site\n- publish: Push the site\n- user/publish: Release a crate\n";
    assert_eq!(sandbox.run(&["list"]).stdout, listing);
    assert_eq!(sandbox.run(&["load", "publish"]).stdout, publish("Push the site"));
    assert_eq!(sandbox.run(&["load", "user/publish"]).stdout, publish("Release a crate"));
    assert_eq!(ids(&sandbox.route("/publish"))[0], "publish");
}

#[test]
fn keywords_and_bodies_are_indexed() {
    let sandbox = Sandbox::new();
    let fields = "tags: [otter]\ntriggers:\n  - badger\nkeywords: heron, stoat\nwhen_to_use: For weasels\n";
    let nested = "metadata:\n  hermes:\n    tags: [marten]\n";
    sandbox.write("skills/x/SKILL.md", format!("---\ndescription: Count\n{fields}{nested}---\nMind the beaver.\n"));
    let sandbox = sandbox.with_skills();
    for word in ["otter", "badger", "stoat", "weasel", "marten", "beaver"] {
        assert_eq!(ids(&sandbox.json(&["search", word])), ["x"], "{word}");
    }
}

#[test]
fn every_registry_style_gives_the_same_listing() {
    let styles = [
        (
            "headings.md",
            "# Skills\n\nOurs.\n\n## kiln\nFire pots\n\n### Steps\n- heat: slowly\n\n## loom\nWeave cloth\n",
        ),
        ("grouped.md", "# Skills\n## Clay\n### kiln\nFire pots\n## Yarn\n### `loom`\n- Description: Weave cloth\n"),
        ("bullets.md", "# Skills\n## Clay\n- **kiln** — Fire\n  pots\n## Yarn\n1. loom: Weave cloth\n"),
        (
            "table.md",
            "| Skill | Owner | Description |\n|:--|--|--|\n| `kiln` | ops | Fire pots |\n| loom | ops | Weave cloth |\n",
        ),
        (
            "list.yaml",
            "version: 2\nskills:\n  - name: kiln\n    description: Fire pots\n  - {name: loom, description: Weave cloth}\n",
        ),
        ("map.yaml", "loom: Weave cloth\nkiln:\n  description: Fire pots\n"),
        ("streams.yml", "name: kiln\ndescription: Fire pots\n---\nname: loom\ndescription: Weave cloth\n"),
        (
            "loose.json",
            "// ours\n[{\"name\":\"kiln\",\"description\":\"Fire pots\"},\n{\"id\":\"loom\",\"description\":\"Weave cloth\"},]",
        ),
        (
            "lines.json",
            "{\"id\":\"loom\",\"description\":\"Weave cloth\",\"x\":1}\n\n{\"id\":\"kiln\",\"description\":\"Fire pots\"}",
        ),
    ];
    for (name, content) in styles {
        let sandbox = Sandbox::new();
        sandbox.write(name, content);
        assert_eq!(
            build(&sandbox, name, "skill"),
            ("- kiln: Fire pots\n- loom: Weave cloth\n".into(), String::new()),
            "{name}"
        );
        let kiln = sandbox.run(&["load", "kiln"]).ok().stdout;
        assert!(kiln.contains("pots") && !kiln.contains("Weave"), "{name}: {kiln}");
    }
    assert_eq!(build(&Sandbox::new(), &fixture("registry.md"), "skill").0.lines().count(), 12);
}

#[test]
fn an_item_that_points_to_a_file_loads_that_file() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/kiln.md", "Fire slowly.\n");
    sandbox.write("r.md", "- [kiln](docs/kiln.md): Fire pots\n- [loom](docs/gone.md): Weave cloth\n");
    sandbox.run(&["build", "r.md"]).ok().warns(&["r.md: line 2", "gone.md"]);
    assert_eq!(sandbox.run(&["load", "kiln"]).ok().stdout, "Fire slowly.\n");
    assert!(sandbox.run(&["load", "loom"]).ok().stdout.contains("Weave cloth"));
    sandbox.write("docs/kiln.md", "Mind the glaze.\n");
    assert_eq!(ids(&sandbox.json(&["search", "glaze"])), ["kiln"]);
}

#[test]
fn tools_are_read_in_every_shape() {
    let schema = json!({"properties": {"breed": {"enum": ["merino"], "description": "Which flock"}}});
    let named = |key: &str| json!({"name": "count_sheep", "description": "Count", key: schema});
    let nested = json!({"type": "function", "function": named("parameters")});
    let shapes = [
        (json!({"tools": [named("inputSchema")]}), named("inputSchema")),
        (json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": [named("inputSchema")]}}), named("inputSchema")),
        (json!([nested]), nested.clone()),
        (json!([named("input_schema")]), named("input_schema")),
        (json!({"tools": [{"functionDeclarations": [named("parameters")]}]}), named("parameters")),
    ];
    for (file, definition) in shapes {
        let sandbox = Sandbox::new();
        sandbox.write("tools.json", format!("{file:#}"));
        assert_eq!(build(&sandbox, "tools.json", "tool").0, "- count_sheep: Count\n", "{file}");
        assert_eq!(ids(&sandbox.json(&["search", "merino", "--kind", "tool"])), ["count_sheep"]);
        assert_eq!(sandbox.run(&["load", "count_sheep", "--kind", "tool"]).ok().json(), definition);
    }
    assert_eq!(build(&Sandbox::new(), &fixture("tools"), "tool").0.lines().count(), 44);
}

#[test]
fn json_lines_hold_every_kind_and_a_bad_line_is_named() {
    let sandbox = Sandbox::new();
    let lines = [
        r#"{"id":"a","kind":"skill","description":"One","body":"Line 1\n\"Line\" 2"}"#,
        r#"{"id":"b","kind":"tool","#,
        r#"{"id":"c","kind":"tool","description":"Three"}"#,
        r#"{"id":"d","kind":"spell"}"#,
        r#"{"kind":"skill","description":"Nameless"}"#,
        r#"{"id":"f","kind":"memory","body":"Six"}"#,
    ];
    sandbox.write("r.jsonl", lines.join("\n"));
    let report = sandbox.json(&["build", "r.jsonl"]);
    let column =
        |list: &str, key: &str| report[list].as_array().unwrap().iter().map(|row| row[key].clone()).collect::<Value>();
    assert_eq!(column("indexes", "kind"), json!(["skill", "tool", "memory"]));
    assert_eq!(column("notes", "line"), json!([2, 4, 5]));
    assert!(sandbox.run(&["load", "a"]).stdout.ends_with("Line 1\n\"Line\" 2\n"));
}

#[test]
fn a_source_that_holds_nothing_leaves_the_index_as_it_was() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.write("broken.json", "{\n\"tools\": [\n{\"name\" 1}]}");
    sandbox.run(&["build", "broken.json"]).fails(2, &["broken.json: line 3", "nothing to index"]);
    sandbox.run(&["build", "nowhere"]).fails(2, &["nowhere"]);
    assert_eq!(sandbox.route("weave cloth")["outcome"], "hit");
}

#[test]
fn a_faulty_setting_is_named_with_its_line() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.settings("pin = []\nexculde = [\"loom\"]");
    sandbox.run(&["route", "weave"]).fails(2, &["skillroute.toml: line 2", "exculde"]);
    sandbox.settings("version = 99");
    sandbox.run(&["route", "weave"]).fails(2, &["upgrade"]);

    sandbox.settings("[hook]\nlisting_bytes = 500");
    sandbox.write("skillroute.toml", "exclude = [\"loom\"]");
    assert_eq!(ids(&sandbox.route("weave cloth")), ["loom"], "the working folder's settings are never read");
}

#[test]
fn a_manual_skill_stays_manual_in_loose_frontmatter() {
    let sandbox = Sandbox::new().with_skills();
    for (name, flag) in [("wipe", "true # destructive\nargument-hint: [db] then env"), ("purge", "ture")] {
        let text = format!("---\ndescription: Clear the database\ndisable-model-invocation: {flag}\n---\n");
        sandbox.write(format!("skills/{name}/SKILL.md"), text);
    }
    assert!(sandbox.run(&["build"]).ok().warns(&["neither true nor false"]).stdout.contains("2 manual-only"));
}

#[test]
fn what_a_slip_would_hide_is_named() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.write("tools.json", r#"[{"name": "weigh", "description": "Weigh a crate", "inputSchema": {}}]"#);
    sandbox.run(&["route", "crate", "--from", "tools.json"]).fails(2, &["holds tools and no skills", "--kind tool"]);
    sandbox.settings("pin = ['weigh', 'kilm']");
    assert!(!sandbox.run(&["build", "tools.json"]).ok().warns(&["kilm"]).stderr.contains("weigh"));
    sandbox.run(&["load", "weigh"]).fails(1, &["needs `--kind`"]);
    sandbox.write("mixed.md", "## Docs\n- pdf: Read PDFs\n- docx: Word files\n\n## tide\nWrite the tide report\n");
    sandbox.run(&["build", "mixed.md"]).ok().warns(&["line 5", "no bullet or row", "skills is no longer indexed"]);
}
