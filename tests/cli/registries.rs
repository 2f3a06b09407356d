//! The registries and stores that people have, and the files that only look like one.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use skillroute::{Kind, Router, Settings, Source};

use crate::sandbox::{Sandbox, ids};

const BOAT: &str = "---\nname: boat-care\ndescription: Look after a wooden boat\n---\nVarnish the transom.\n";

fn with(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    files.iter().for_each(|(name, content)| drop(sandbox.write(name, content)));
    sandbox
}

fn listing(sandbox: &Sandbox, kind: &str) -> String {
    sandbox.run(&["list", "--kind", kind]).ok().stdout
}

#[track_caller]
fn assert_finds(sandbox: &Sandbox, kind: &str, words: &str, id: &str) {
    assert_eq!(ids(&sandbox.json(&["search", words, "--kind", kind])).first(), Some(&id), "{words}");
}

#[test]
fn a_file_that_is_no_registry_is_refused_for_what_it_is() {
    let guide = "# Ferry\n\nA timetable.\n\n## Setup\nRun make.\n\n## Testing\nRun the tests.\n";
    let files = [
        ("package.json", r#"{"name": "ferry", "version": "1.0.0", "description": "A timetable"}"#, "package"),
        ("p.json", r#"{"name": "ferry", "description": "A timetable", "devDependencies": {}}"#, "package"),
        ("t.json", r#"{"compilerOptions": {"target": "es2022", "module": "NodeNext"}}"#, "settings"),
        (
            "o.json",
            r#"{"$schema": "https://example.com/c.json", "theme": "dark", "tools": {"write": false}}"#,
            "settings",
        ),
        ("g.json", r#"{"theme": "dark", "tools": {"sandbox": "docker", "discovery": "node list tools"}}"#, "settings"),
        ("w.json", r#"{"agents": {}, "gateway": {"port": 1}, "tools": {"profile": "coding"}}"#, "settings"),
        (".mcp.json", r#"{"mcpServers": {"db": {"command": "db", "description": "Query it"}}}"#, "serve --servers"),
        ("s.json", r#"{"type": "object", "properties": {"port": {"description": "Where to moor"}}}"#, "JSON Schema"),
        ("api.yaml", "openapi: 3.1.0\ninfo: {title: Ferry, description: Book a crossing}\npaths: {}\n", "OpenAPI"),
        ("ci.yml", "name: Check it all\non: push\njobs:\n  test: {name: Run the tests}\n", "workflow"),
        ("stack.yml", "services:\n  db:\n    image: postgres:16\n", "settings"),
        ("chat.json", r#"[{"role": "user", "content": "When is the ferry?"}]"#, "conversation"),
        ("export.json", r#"[{"id": "c1", "title": "Ferry times", "mapping": {}}]"#, "conversation"),
        ("c.jsonl", r#"{"id": "a", "query": "when is the ferry", "required": []}"#, "skillroute eval"),
        ("editor.json", r#"{"tabSize": 2, "wrap": true, "font": "menlo"}"#, "settings or other data"),
        ("ferry.toml", "# ferry\nA comment\n# times\nport = 1\n", "code or settings"),
        ("README_KR.md", guide, "documentation"),
        ("README.md", guide, "documentation"),
        ("CHANGELOG.md", "# Changes\n## 1.1.0\n### Skills\n- kiln: Fires hotter\n", "documentation"),
    ];
    let for_skills_only = [
        ("AGENTS.md", "- build: run make\n- test: run make check\n", "instructions for an agent"),
        ("CLAUDE.md", guide, "instructions for an agent"),
        ("diary.md", "# May\n- We sailed out at dawn.\n- It rained all day.\n- wind: strong\n", "a document"),
        ("crew.json", r#"[{"id": 1, "name": "Mara", "email": "m@example.com"}]"#, "settings or other data"),
        ("log.jsonl", "{\"text\": \"Likes tea\", \"at\": 1}\n{\"text\": \"Hates fog\", \"at\": 2}\n", "--memory"),
    ];
    let sandbox = Sandbox::new().with_skills();
    for (name, content, seems) in files.iter().chain(&for_skills_only) {
        sandbox.write(name, content);
        sandbox.run(&["build", name]).fails(2, &[name, "seems to be", seems]);
    }
    for (name, _, _) in files {
        sandbox.run(&["build", "--memory", name]).fails(2, &[name, "seems to be"]);
    }
    sandbox.write("project/package.json", files[0].1);
    sandbox.write("project/README.md", guide);
    sandbox.run(&["build", "project"]).fails(2, &["package.json", "seems to be"]);
    assert_eq!(listing(&sandbox, "skill").lines().count(), 6, "the index is as it was");
}

#[test]
fn a_plain_registry_needs_no_announcement_in_any_language() {
    let files = [
        (
            "a.json",
            r#"{"version": 2, "가마": "도자기를 굽는다", "베틀": "천을 짠다"}"#,
            "- 가마: 도자기를 굽는다\n- 베틀: 천을 짠다\n",
        ),
        (
            "b.yaml",
            "openapi: Design an API\nscripts: Write shell scripts\n",
            "- openapi: Design an API\n- scripts: Write shell scripts\n",
        ),
        ("c.yaml", "clay:\n  - kiln: Fire pots\nyarn:\n  loom: Weave\n", "- kiln: Fire pots\n- loom: Weave\n"),
        (
            "d.md",
            "# Taller\n## Horno\nCuece las vasijas.\n## Telar\nTeje la tela.\n",
            "- Horno: Cuece las vasijas.\n- Telar: Teje la tela.\n",
        ),
        ("e.md", "- 窯焚き：器を焼く\n- 機織り：布を織る\n", "- 機織り: 布を織る\n- 窯焚き: 器を焼く\n"),
        ("f.md", "| 업무 | 내용 |\n|--|--|\n| 가마 | 굽는다 |\n| 베틀 | 짠다 |\n", "- 가마: 굽는다\n- 베틀: 짠다\n"),
        (
            "g.md",
            "# Skills\n## Overview\nOurs.\n## Testing\nWrite tests\n## Setup\nSet up a laptop\n",
            "- Setup: Set up a laptop\n- Testing: Write tests\n",
        ),
        (
            "h.md",
            "- **Testing**: Write tests\n- **Tide Report**: Write it\n",
            "- Testing: Write tests\n- Tide Report: Write it\n",
        ),
        ("i.md", "|Name|Use|\n|-|-|\n|kiln|Fire pots|\n\nRules:\n- **Loading**: lazily\n", "- kiln: Fire pots\n"),
        (
            "k.md",
            "# Skills\n- kiln: Fire pots\n\n## Uses\n|Task|Best skill|\n|-|-|\n|Mugs|kiln|\n",
            "- kiln: Fire pots\n",
        ),
        (
            "l.yaml",
            "crafts:\n- {name: kiln, description: Fire pots}\nlegend: {hot: Above cone six}\n",
            "- kiln: Fire pots\n",
        ),
        ("j.json", r#"{"kiln": "fire pots", "loom": "weave"}"#, "- kiln: fire pots\n- loom: weave\n"),
        (
            "CLAUDE.md",
            "# Rules\n<available_skills>\n<skill><name>kiln</name><description>Fire pots</description></skill>\n</available_skills>\n",
            "- kiln: Fire pots\n",
        ),
        ("AGENTS.md", "## Setup\n- build: run make\n## Skills\n- kiln: Fire pots\n", "- kiln: Fire pots\n"),
    ];
    for (name, content, expected) in files {
        let sandbox = with(&[(name, content)]);
        sandbox.run(&["build", name]).ok();
        assert_eq!(listing(&sandbox, "skill"), expected, "{name}");
    }
}

#[track_caller]
fn assert_reads(name: &str, content: &str, expected: &[&str]) {
    let sandbox = with(&[(name, content)]);
    sandbox.run(&["build", name]).ok();
    let listed = sandbox.run(&["list", "--json"]).ok().json_lines();
    assert_eq!(Vec::from_iter(listed.iter().map(|entry| &entry["id"])), expected, "{content}");
}

#[track_caller]
fn assert_refuses(name: &str, content: &str) {
    with(&[(name, content)]).run(&["build", name]).fails(2, &[name, "seems to be"]);
}

#[test]
fn a_list_inside_an_entry_belongs_to_that_entry() {
    let list = "- glaze: Mix glazes\n- kiln: Fire pots\n";
    let rest = "## Rope Maker\nLays rope.\n## Sail Maker\nSews sails.\n";
    let makers = ["Pot Maker", "Rope Maker", "Sail Maker"];
    assert_reads("r.md", &format!("## Pot Maker\nThrows pots.\n### Skills\n{list}{rest}"), &makers);
    assert_reads(
        "r.md",
        &format!("## Skills\n### Pot Maker\nThrows pots.\n{list}{}", rest.replace("##", "###")),
        &makers,
    );
    let guide = format!("## Features\nIt has many.\n### Skills\n{list}## Setup\nRun make.\n## License\nMIT.\n");
    assert_reads("README.md", &guide, &["glaze", "kiln"]);
}

#[test]
fn what_entries_are_called_and_how_long_they_are_decides_nothing() {
    let prose = "Work slowly, and look over each part before the next. ".repeat(12);
    for names in [["Build", "Deploy", "Testing"], ["Compiling", "Deploy", "Linting"]] {
        for rest in ["", &prose] {
            assert_reads("ours.md", &names.map(|name| format!("## {name}\nDoes that. {rest}\n\n")).concat(), &names);
        }
    }
    assert_reads("chart.json", r#"[{"name": "pie", "description": "Draw a pie chart"}]"#, &["pie"]);
    assert_reads("all.yaml", "hooks: Write Git hooks\nservices:\n  pay: Take a payment\n", &["hooks", "pay"]);
}

#[test]
fn a_projects_papers_must_declare_their_skills() {
    let list = "- dye: Dye wool\n- kiln: Fire pots\n";
    assert_reads("security.md", &format!("# Helpers\n\n{list}"), &["dye", "kiln"]);
    for name in ["README.md", "AGENTS.md"] {
        assert_refuses(name, &format!("# Helpers\n\n{list}"));
        assert_reads(name, &format!("# Helpers\n\n## Skills\n{list}"), &["dye", "kiln"]);
    }
}

#[test]
fn signs_alone_are_a_memory_and_an_unfilled_field_is_none() {
    let user =
        "- ???\n- [ ]\n- **Name:** Mara\n- **Pronouns:** _(optional)_\n- **Notes:**\n- **Pets:**\n  - an otter\n";
    let sandbox = with(&[("USER.md", user)]);
    sandbox.run(&["build", "--memory", "USER.md"]).ok();
    let listed = listing(&sandbox, "memory");
    assert!(listed.lines().count() == 3 && ["???", "Mara", "otter"].iter().all(|it| listed.contains(it)), "{listed}");
}

#[test]
fn nested_triggers_are_indexed_and_what_is_left_out_is_named_once() {
    let skill = |description: &str, word: &str| {
        json!({"description": description, "promptTriggers": {"keywords": [word], "intentPatterns": ["\\bcaulk\\b"]},
            "skipConditions": {"words": ["dinghy"]}})
    };
    let mut oven = skill("Bake bread", "crust");
    oven["activation"] = json!({"phrases": ["prove the dough"]});
    oven["steps"] = json!([{"do": "Knead for long"}]);
    let skills = json!({"boat-care": skill("Look after a boat", "barnacle"), "oven": oven});
    let rules = json!({"version": "1.0", "description": "Our rules", "skills": skills, "notes": {"a": "Edit freely"}});
    let sandbox = with(&[("s/skill-rules.json", &rules.to_string()), ("s/boat-care/SKILL.md", BOAT)]);
    sandbox.write("alone/rules.json", rules.to_string());
    let said = sandbox.run(&["build", "alone/rules.json"]).ok().warns(&["\"notes\""]).stderr;
    assert_eq!(said.matches("skipConditions").count(), 1, "{said}");
    assert_eq!(listing(&sandbox, "skill"), "- boat-care: Look after a boat\n- oven: Bake bread\n");
    for (word, id) in [("barnacle", "boat-care"), ("dough", "oven"), ("knead", "oven")] {
        assert_finds(&sandbox, "skill", word, id);
    }
    assert_eq!(ids(&sandbox.json(&["search", "caulk"])).len(), 2);
    assert_eq!(ids(&sandbox.json(&["search", "dinghy"])), [""; 0]);

    sandbox.run(&["build", "s"]).ok().warns(&["skill-rules.json", "not read"]);
    sandbox.run(&["build", "s/skill-rules.json"]).ok();
    assert_eq!(sandbox.run(&["load", "boat-care"]).ok().stdout, BOAT);
    assert_finds(&sandbox, "skill", "barnacle", "boat-care");
}

#[test]
fn a_generated_registry_gives_its_skills_from_their_files() {
    let cards = "# Skill Registry\n\n## Skills\n\n### boat-care\n- **Path**: skills/boats/SKILL.md\n\
        - **Trigger**: scraping barnacles\n- **Scope**: project\n\n## Project Conventions\n- **Style**: short lines\n";
    let table = "| Trigger | Skill | Path |\n|--|--|--|\n| scraping barnacles | boat-care | skills\\boats\\SKILL.md |\n\n\
        ## Compact Rules\n### boat-care\n- Always: rinse the hull\n\n\
        ## Project Conventions\n| File | Path | Notes |\n|--|--|--|\n| AGENTS.md | AGENTS.md | Index |\n";
    for registry in [cards, table] {
        let sandbox = with(&[(".atl/skill-registry.md", registry), ("skills/boats/SKILL.md", BOAT)]);
        sandbox.run(&["build", ".atl/skill-registry.md"]).ok().warns(&["Project Conventions"]);
        assert_eq!(listing(&sandbox, "skill").lines().count(), 1);
        assert_eq!(sandbox.run(&["load", "boat-care"]).ok().stdout, BOAT);
        for word in ["barnacles", "wooden", "transom"].into_iter().chain((registry == table).then_some("rinse")) {
            assert_finds(&sandbox, "skill", word, "boat-care");
        }
        sandbox.write("skills/boats/SKILL.md", BOAT.replace("transom", "keel"));
        assert_finds(&sandbox, "skill", "keel", "boat-care");
    }
}

#[test]
fn a_path_is_followed_however_it_is_written_and_stays_out_of_the_description() {
    let sandbox = with(&[(".agents/skills/boat-care/SKILL.md", BOAT)]);
    let file = sandbox.path(".agents/skills/boat-care/SKILL.md").display().to_string();
    for (registry, description) in [
        (
            "| Skill | Source | Triggers |\n|-|-|-|\n| boat-care | `.agents/skills/` | barnacles |\n".to_owned(),
            "barnacles",
        ),
        (format!("| Skill | Path | Trigger |\n|-|-|-|\n| boat-care | file://{file} | barnacles |\n"), "barnacles"),
        (format!("## Skills\n- **boat-care** (`{file}`): barnacles\n"), "barnacles"),
        ("## Skills\n- **boat-care** (`.agents\\skills\\boat-care\\SKILL.md`): barnacles\n".to_owned(), "barnacles"),
        (format!("### boat-care\n**Location:** `{file}`\n**Trigger:** barnacles\n"), "Look after a wooden boat"),
    ] {
        sandbox.write(".atl/skill-registry.md", &registry);
        sandbox.run(&["build", ".atl/skill-registry.md"]).ok();
        assert_eq!(listing(&sandbox, "skill"), format!("- boat-care: {description}\n"), "{registry}");
        assert_eq!(sandbox.run(&["load", "boat-care"]).ok().stdout, BOAT, "{registry}");
        assert_finds(&sandbox, "skill", "barnacles", "boat-care");
    }
}

#[test]
fn a_listed_memory_keeps_its_subject_its_numbers_and_its_yes_or_no() {
    let lines = [
        json!({"name": "Dana", "diabetic": true, "floor": 3, "city": "Porto", "version": 2}),
        json!({"id": "b1", "label": "allergies", "value": "penicillin"}),
        json!({"id": "b2", "name": "Dana", "text": "is vegan"}),
        json!({"id": "b3", "name": "Dana", "text": "Dana rows"}),
    ];
    let sandbox = with(&[("m.jsonl", &lines.map(|line| format!("{line}\n")).concat())]);
    sandbox.run(&["build", "--memory", "m.jsonl"]).ok();
    assert_eq!(
        listing(&sandbox, "memory"),
        "- Dana: diabetic: true; floor: 3; city: Porto\n- b1: allergies: penicillin\n- b2: Dana: is vegan\n- b3: Dana rows\n"
    );
    assert_finds(&sandbox, "memory", "diabetic", "Dana");
}

#[test]
fn an_item_cannot_point_to_credentials() {
    let sandbox = with(&[("r.yaml", "- {name: kiln, description: Fire pots, path: .env}\n"), (".env", "WORD=otter\n")]);
    sandbox.run(&["build", "r.yaml"]).ok().warns(&["holds credentials"]);
    assert!(!sandbox.run(&["load", "kiln"]).ok().stdout.contains("otter"));
}

#[test]
fn a_manifest_stands_for_the_skills_that_it_points_to() {
    let plugins = json!([
        {"name": "harbour", "source": "./", "skills": ["./skills/boats", "../outside"]},
        {"name": "crafts", "source": "./crafts"},
        {"name": "gone", "source": "./gone"},
        {"name": "afar", "source": {"source": "github", "repo": "some/where"}},
    ]);
    let sandbox = with(&[
        ("m/.claude-plugin/marketplace.json", &json!({"name": "m", "plugins": plugins}).to_string()),
        ("m/skills/boats/SKILL.md", BOAT),
        ("m/skills/unlisted/SKILL.md", "---\ndescription: Not in the subset\n---\n"),
        ("outside/SKILL.md", "---\ndescription: Not in the plugin\n---\n"),
        ("m/crafts/.claude-plugin/plugin.json", r#"{"name": "crafts", "skills": "./extra/"}"#),
        ("m/crafts/extra/kiln/SKILL.md", "---\ndescription: Fire pots\n---\n"),
        ("m/crafts/commands/dye.md", "---\ndescription: Dye wool\n---\n"),
        ("copied/plugin.json", r#"{"name": "crafts", "description": "For crafts"}"#),
    ]);
    sandbox.run(&["build", "copied/plugin.json"]).fails(2, &["manifest", "no skill that it points to"]);
    sandbox.run(&["build", "m/crafts/.claude-plugin/plugin.json"]).ok();
    assert_eq!(listing(&sandbox, "skill"), "- dye: Dye wool\n- kiln: Fire pots\n");
    sandbox.run(&["build", "m/.claude-plugin/marketplace.json"]).ok().warns(&["\"afar\"", "../outside", "./gone"]);
    assert_eq!(
        listing(&sandbox, "skill"),
        "- boat-care: Look after a wooden boat\n- dye: Dye wool\n- kiln: Fire pots\n"
    );
    assert_eq!(sandbox.json(&["route", "fire pots", "--no-repair"])["outcome"], "hit");

    sandbox.write("m/crafts/skills/loom/SKILL.md", "---\ndescription: Weave cloth\n---\n");
    assert_finds(&sandbox, "skill", "weave", "loom");
    sandbox.write("m/crafts/.claude-plugin/plugin.json", r#"{"name": "crafts"}"#);
    assert!(!listing(&sandbox, "skill").contains("kiln"));
}

#[test]
fn a_rule_is_one_entry() {
    let rule = "---\ndescription: Write SQL our way\nglobs: *.sql\nalwaysApply: false\n---\n- Joins: name both sides\n";
    let sandbox =
        with(&[(".cursor/rules/db/sql.mdc", rule), (".cursor/rules/tone.mdc", "---\ndescription: Be kind\n---\n")]);
    sandbox.run(&["build", ".cursor/rules/db/sql.mdc"]).ok();
    assert_eq!(sandbox.run(&["load", "sql"]).ok().stdout, rule);
    assert!(!sandbox.run(&["build", ".cursor/rules"]).ok().stderr.contains("warning"));
    assert_eq!(listing(&sandbox, "skill"), "- sql: Write SQL our way\n- tone: Be kind\n");
}

#[test]
fn a_folder_of_commands_gives_a_skill_for_each_file() {
    let commit = "Commit the staged work.\n\n## Steps\n- lint: first\n- test: next\n";
    let tide = "---\ndescription: Write the tide report\n---\nRead the gauge.\n";
    let sandbox = with(&[(".claude/commands/git/commit.md", commit), (".claude/commands/tide.md", tide)]);
    sandbox.run(&["build", ".claude/commands"]).ok();
    assert_eq!(listing(&sandbox, "skill"), "- git:commit: Commit the staged work.\n- tide: Write the tide report\n");
    assert_eq!(sandbox.run(&["load", "git:commit"]).ok().stdout, commit);
    sandbox.write(".claude/commands/dye.md", "Dye wool.\n");
    assert_finds(&sandbox, "skill", "wool", "dye");
}

#[test]
fn a_skill_loads_by_its_folder_when_nothing_else_has_that_name() {
    let sandbox = with(&[("skills/boats/SKILL.md", BOAT)]);
    sandbox.run(&["build", "skills"]).ok();
    assert_eq!(sandbox.run(&["load", "boats"]).ok().stdout, BOAT);
    sandbox.write("skills/hire/SKILL.md", "---\nname: boats\ndescription: Hire a boat\n---\n");
    assert!(sandbox.run(&["load", "boats"]).ok().stdout.contains("Hire"));
}

#[test]
fn each_store_gives_a_memory_for_each_fact() {
    let graph = r#"{"type": "entity", "name": "Mara", "entityType": "person", "observations": ["Is allergic to walnuts", "Sails"]}
        {"type": "relation", "from": "Mara", "to": "Oslo", "relationType": "lives_in"}"#;
    let log = "{\"text\": \"Likes tea\", \"timestamp\": \"2026-01-05T09:00:00Z\"}\n{\"text\": \"Hates fog\", \"timestamp\": 1774440000}";
    let stores: [(&str, &str, &[&str]); 9] = [
        ("memory.json", graph, &["Is allergic to walnuts; Sails", "Mara lives in Oslo"]),
        ("log.jsonl", log, &["Likes tea", "Hates fog"]),
        (
            "a.json",
            r#"{"results": [{"id": "1", "memory": "Likes tea", "hash": "9f", "user_id": "u"}]}"#,
            &["Likes tea"],
        ),
        ("b.af", r#"{"name": "x", "core_memory": [{"label": "human", "value": "Likes tea"}]}"#, &["Likes tea"]),
        ("c.json", r#"{"edges": [{"uuid": "e", "name": "LIKES", "fact": "Likes tea"}]}"#, &["Likes tea"]),
        ("d.json", r#"[{"namespace": ["u"], "key": "k", "value": {"content": "Likes tea"}}]"#, &["Likes tea"]),
        ("e.json", r#"{"facts": ["Likes tea"], "dislikes": ["Fog"]}"#, &["Likes tea", "dislikes: Fog"]),
        ("f.yaml", "- kind: habit\n  lesson: Reef the sail early\n", &["lesson: Reef the sail early"]),
        ("MEMORY.md", "Likes tea\n§\n🎉🎉\n§\n🦦\n", &["Likes tea", "🎉🎉", "🦦"]),
    ];
    for (name, content, expected) in stores {
        let sandbox = with(&[(name, content)]);
        sandbox.run(&["build", "--memory", name]).ok();
        let listed = sandbox.run(&["list", "--kind", "memory", "--json"]).ok().json_lines();
        assert_eq!(Vec::from_iter(listed.iter().map(|memory| &memory["description"])), expected, "{name}");
        let last = listed.last().unwrap()["id"].as_str().unwrap();
        let loaded = sandbox.json(&["load", last, "--kind", "memory"]);
        let fact = expected[expected.len() - 1].rsplit(": ").next().unwrap();
        assert!(loaded["text"].as_str().unwrap().contains(fact), "{loaded}");
    }
    let sandbox = with(&[("memory.json", graph)]);
    sandbox.run(&["build", "memory.json"]).ok();
    assert_finds(&sandbox, "memory", "who is allergic to walnuts", "Mara");
}

#[test]
fn build_shows_how_it_read_each_source() {
    let key = format!("sk-ant-api03-{}", "Zq7x".repeat(12));
    let sandbox = with(&[("t.md", "| Skill | Description |\n|--|--|\n| kiln | Fire pots |\n")]);
    let mut arguments = vec!["build".to_owned()];
    for n in 0..30 {
        let item = json!([{"name": format!("s{n}"), "description": format!("Sign \u{1b}]0;x\u{7}with {key}")}]);
        arguments.push(sandbox.write(format!("r{n}.json"), item.to_string()).display().to_string());
    }
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).chain(["t.md"]).collect();
    let shown = sandbox.run(&arguments).ok().stdout;
    for part in
        ["r0.json: 1 skill from JSON items", "with [secret]", "Markdown table rows", "kiln: Fire pots", "22 more"]
    {
        assert!(shown.contains(part), "{part} in {shown}");
    }
    assert!(shown.lines().count() <= 20 && !shown.contains(['\u{1b}', '\u{7}']), "{shown}");
    let report = sandbox.json(&arguments);
    assert_eq!(report["sources"][30]["sample"], json!({"id": "kiln", "description": "Fire pots"}));
    assert!(!report.to_string().contains("Zq7x"));
}

#[test]
fn cases_are_read_in_other_harnesses_words() {
    let sandbox = Sandbox::new().with_skills();
    let cases = json!({"test_cases": [
        {"prompt": "weave cloth", "expect": "loom"},
        {"input": "fire pottery", "expected_tools": [{"name": "kiln"}]},
        {"question": "who wrote nine symphonies?", "expected_skill": "none"},
    ]});
    sandbox.write("c.json", cases.to_string());
    let report = sandbox.json(&["eval", "c.json"]);
    assert_eq!([&report["cases"], &report["recall"]["samples"]], [3, 2]);
    sandbox.write("c.json", r#"[{"prompt": "weave cloth", "expected": "A fine scarf"}]"#);
    sandbox.run(&["eval", "c.json"]).fails(2, &["A fine scarf"]);
}

fn nested(word: String) -> impl Strategy<Value = Value> {
    let key = prop::sample::select(&["triggers", "activation", "avoid", "extra", "examples", "metadata", "globs"][..]);
    let wrap = |inner, (key, in_list): (&str, bool)| if in_list { json!({key: [inner]}) } else { json!({key: inner}) };
    prop::collection::vec((key, any::<bool>()), 1..4).prop_map(move |keys| keys.into_iter().fold(json!(word), wrap))
}

proptest! {
    #![proptest_config(Config { cases: 60, rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_of_an_entry_is_found_or_its_field_is_named(
        extras in (nested("otter".into()), nested("heron".into())),
        shape in 0..4,
    ) {
        let items = [("kiln", extras.0), ("loom", extras.1)].map(|(name, mut item)| {
            (item["name"], item["description"]) = (name.into(), "Make things".into());
            item
        });
        let content = match shape {
            0 => json!(items).to_string(),
            1 => json!({"version": "1.0", "description": "Ours", "skills": {"kiln": items[0], "loom": items[1]}}).to_string(),
            2 => json!({"$schema": "s.json", "crafts": items}).to_string(),
            _ => format!("{}\n{}\n", items[0], items[1]),
        };
        let sandbox = with(&[("r.json", &content)]);
        let settings = Settings::from_index_folder(sandbox.path("index")).unwrap();
        let router = Router::new(sandbox.path("index"), Kind::Skill, [Source::new(sandbox.path("r.json"))]).with_settings(settings);
        let notes = router.build().unwrap().notes.concat();
        let listed: BTreeSet<String> = router.list().unwrap().into_iter().map(|entry| entry.id).collect();
        prop_assert_eq!(listed, ["kiln", "loom"].map(str::to_owned).into());
        for (item, word) in items.iter().zip(["otter", "heron"]) {
            let is_found = router.search(word, 5).unwrap().iter().any(|found| found.id == item["name"]);
            let is_named = ["\"avoid\"", "\"globs\""].iter().any(|key| item.to_string().contains(key) && notes.matches(key).count() == 1);
            prop_assert!(is_found != is_named, "{} in {}: {}", word, content, notes);
        }
    }
}
