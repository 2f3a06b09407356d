//! `audit --host`: what a host would send, and what its records say was never used.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{findings, number, parts, subjects};
use crate::sandbox::Sandbox;

fn skill(sandbox: &Sandbox, root: &str, name: &str, description: &str) {
    sandbox.write(
        format!("{root}/{name}/SKILL.md"),
        format!("---\nname: {name}\ndescription: {description}\n---\nSteps.\n"),
    );
}

fn hermes(config: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let skills = [
        ("kiln", "Fire pottery"),
        ("loom", "Weave cloth"),
        ("plan", "Draft a roadmap"),
        ("beehive", "Harvest honey"),
        ("sourdough", "Bake bread"),
        ("tide-report", "Chart the harbour tides"),
    ];
    skills.iter().for_each(|(name, about)| skill(&sandbox, "home/.hermes/skills/craft", name, about));
    sandbox.write("home/.hermes/config.yaml", config);
    sandbox
}

fn audit(sandbox: &Sandbox, host: &str) -> Value {
    sandbox.json(&["audit", "--host", host])
}

fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let read = |path: PathBuf| match fs::read(&path) {
        Ok(bytes) => BTreeMap::from([(path, bytes)]),
        Err(_) => snapshot(&path).into_iter().chain([(path, Vec::new())]).collect(),
    };
    fs::read_dir(folder).unwrap().flat_map(|child| read(child.unwrap().path())).collect()
}

#[test]
fn hermes_listing_is_sized_as_hermes_renders_it_and_nothing_is_written() {
    let sandbox = Sandbox::new();
    skill(&sandbox, "home/.hermes/skills/craft", "kiln", &"pottery ".repeat(30));
    sandbox.write("home/.hermes/SOUL.md", "Be brief.");
    sandbox.write("home/.hermes/memories/MEMORY.md", "The kiln is in the shed.");
    sandbox.write("home/.hermes/memories/USER.md", "A potter.");
    sandbox.write("home/.hermes/config.yaml", "model:\n  context_length: 65536\n");
    let before = snapshot(&sandbox.path(""));
    let audit = audit(&sandbox, "hermes");
    assert_eq!(snapshot(&sandbox.path("")), before);

    let lines = audit["parts"].as_array().unwrap().iter().find(|part| part["name"] == "1 skill").unwrap();
    assert_eq!(lines["bytes"], "  craft:\n    - kiln: \n".len() + 60);
    assert_eq!(["rules", "memory", "profile"].map(|layer| number(&audit["layers"][layer]["bytes"])), [9, 24, 9]);
    assert_eq!(findings(&audit, "history_ceiling")[0]["tokens"], 49_152);
    assert!(findings(&audit, "unused_skills").is_empty() && findings(&audit, "unused_toolset").is_empty());
}

#[test]
fn plan_pinned_skills_and_those_in_the_rules_are_never_called_unused() {
    let sandbox = hermes("skills:\n  disabled: [tide-report]\n");
    sandbox.write("AGENTS.md", "Follow sourdough when baking. Start each day with tide-report.");
    let usage =
        json!({"kiln": {"use_count": 3}, "loom": {"use_count": 0, "pinned": true}, "beehive": {"use_count": 0}});
    sandbox.write("home/.hermes/skills/.usage.json", usage.to_string());
    let audit = audit(&sandbox, "hermes");
    assert_eq!(subjects(&audit, "unused_skills"), ["beehive"]);
    let unused = findings(&audit, "unused_skills")[0];
    assert_eq!(unused["bytes"], "    - beehive: Harvest honey\n".len());
    assert!(unused["remedy"].as_str().unwrap().contains(".skills_prompt_snapshot.json"));
    assert_eq!(subjects(&audit, "broken_reference"), ["skill tide-report (disabled)"]);
}

#[test]
fn a_hermes_toolset_is_unused_only_if_none_of_its_tools_was_called() {
    let sandbox =
        hermes("platform_toolsets:\n  cli: [file, todo, skills, vision]\nagent:\n  disabled_toolsets: [vision]\n");
    let database = rusqlite::Connection::open(sandbox.path("home/.hermes/state.db")).unwrap();
    let rows = r#"CREATE TABLE messages (id, session_id, role, content, tool_calls, timestamp);
        INSERT INTO messages VALUES (1, 's', 'user', 'fix the typo', NULL, 1.0),
        (2, 's', 'assistant', '', '[{"function":{"name":"patch","arguments":"{}"}}]', 2.0);"#;
    database.execute_batch(rows).unwrap();
    assert!(findings(&audit(&sandbox, "hermes"), "unused_toolset").is_empty(), "one conversation says too little");
    for n in 3..7 {
        database
            .execute_batch(&format!("INSERT INTO messages VALUES ({n}, 's{n}', 'user', 'fire it', NULL, 3.0)"))
            .unwrap();
    }
    let audit = audit(&sandbox, "hermes");
    let [unused] = findings(&audit, "unused_toolset")[..] else { panic!("{audit:#}") };
    assert!(unused["summary"].as_str().unwrap().starts_with("toolset todo"));
    assert!(unused["remedy"].as_str().unwrap().contains("only whole toolsets"));
}

#[test]
fn a_server_that_only_a_subagent_called_is_in_use() {
    let sandbox = Sandbox::new();
    skill(&sandbox, "home/.claude/skills", "kiln", "Fire pottery");
    skill(&sandbox, "home/.claude/skills", "loom", "Weave cloth");
    let servers = json!({"mcpServers": {"sea-charts": {"command": "a"}, "idle": {"command": "b"}}});
    sandbox.write("home/.claude.json", servers.to_string());
    let call = |name: &str, is_subagent: bool| {
        let block = json!({"type": "tool_use", "name": name, "input": {"skill": "kiln"}});
        json!({"type": "assistant", "isSidechain": is_subagent, "message": {"content": [block]}})
    };
    let prompt = json!({"type": "user", "message": {"content": "fire these pots"}});
    sandbox.write("home/.claude/projects/p/s.jsonl", format!("{prompt}\n{}\n", call("Skill", false)));
    (0..4).for_each(|n| drop(sandbox.write(format!("home/.claude/projects/p/{n}.jsonl"), prompt.to_string())));
    sandbox.write("home/.claude/projects/p/s/subagents/a.jsonl", call("mcp__sea-charts__depth", true).to_string());
    let audit = audit(&sandbox, "claude-code");
    assert_eq!(subjects(&audit, "unused_skills"), ["loom"]);
    let [unused] = findings(&audit, "unused_toolset")[..] else { panic!("{audit:#}") };
    assert!(unused["summary"].as_str().unwrap().starts_with("server idle"));
}

#[test]
fn what_rules_import_is_counted_once() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.claude/CLAUDE.md", "@style.md");
    sandbox.write("home/.claude/style.md", "Be brief. @CLAUDE.md");
    assert_eq!(audit(&sandbox, "claude-code")["layers"]["rules"]["bytes"], 29);
}

#[test]
fn codex_and_gemini_show_their_own_rules_and_listing() {
    for (host, folder, rules) in [("codex", "home/.codex", "AGENTS.md"), ("gemini", "home/.gemini", "GEMINI.md")] {
        let sandbox = Sandbox::new();
        skill(&sandbox, &format!("{folder}/skills"), "kiln", "Fire pottery");
        sandbox.write(format!("{folder}/{rules}"), "Be brief.");
        let audit = audit(&sandbox, host);
        assert!(
            parts(&audit, "rules")[0].ends_with(rules) && parts(&audit, "skills").contains(&"1 skill"),
            "{audit:#}"
        );
    }
}
