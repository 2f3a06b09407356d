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

/// So many conversations, a day apart. The first calls `tools`.
fn hermes_history(sandbox: &Sandbox, conversations: u32, tools: &[&str]) {
    let database = rusqlite::Connection::open(sandbox.path("home/.hermes/state.db")).unwrap();
    let table =
        "DROP TABLE IF EXISTS messages; CREATE TABLE messages (id, session_id, role, content, tool_calls, timestamp)";
    database.execute_batch(table).unwrap();
    let insert = "INSERT INTO messages VALUES (?1, ?2, ?3, 'fire it', ?4, ?5)";
    for day in 1..=conversations {
        database.execute(insert, (0, day.to_string(), "user", "", f64::from(day * 86_400))).unwrap();
    }
    let calls: Value = tools.iter().map(|name| json!({"function": {"name": name, "arguments": "{}"}})).collect();
    database.execute(insert, (1, "1", "assistant", calls.to_string(), 0.0)).unwrap();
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
    hermes_history(&sandbox, 20, &[]);
    let audit = audit(&sandbox, "hermes");
    assert_eq!(subjects(&audit, "unused_skills"), ["beehive"]);
    let unused = findings(&audit, "unused_skills")[0];
    assert_eq!(unused["bytes"], "    - beehive: Harvest honey\n".len());
    assert!(unused["remedy"].as_str().unwrap().contains(".skills_prompt_snapshot.json"));
    assert_eq!(subjects(&audit, "broken_reference"), ["skill tide-report (disabled)"]);
}

#[test]
fn only_a_long_record_makes_a_toolset_unused_and_those_needed_for_work_never_are() {
    let sandbox = hermes("agent:\n  disabled_toolsets: [code_execution]\n");
    hermes_history(&sandbox, 6, &["delegate_task"]);
    assert_eq!(audit(&sandbox, "hermes")["findings"], json!([]));
    hermes_history(&sandbox, 20, &["delegate_task"]);
    let audit = audit(&sandbox, "hermes");
    let [unused] = findings(&audit, "unused_toolset")[..] else { panic!("{audit:#}") };
    assert_eq!(unused["remedy"], "hermes tools disable cronjob session_search");
    assert_eq!(unused["loses"], "scheduling jobs from a chat, searching past conversations");
}

/// 126 skills, and a server whose forty tools only the log knows.
fn busy_hermes() -> Sandbox {
    let sandbox = hermes("mcp_servers:\n  sea-charts: {command: never-started}\n");
    let about = "Sow, water, weed and harvest one of the fields, and write down what it gave";
    (0..120).for_each(|number| skill(&sandbox, "home/.hermes/skills", &format!("plot-{number}"), about));
    let tools: Vec<String> = (0..40).map(|number| format!("mcp__sea_charts__depth_{number}")).collect();
    let line = format!("INFO MCP server 'sea-charts' (stdio): registered 40 tool(s): {}\n", tools.join(", "));
    sandbox.write("home/.hermes/logs/agent.log", line);
    hermes_history(&sandbox, 20, &["terminal"]);
    sandbox
}

#[test]
fn the_plan_puts_what_loses_nothing_first_and_audit_has_the_same_findings() {
    let sandbox = busy_hermes();
    sandbox.write("AGENTS.md", (0..400).map(|number| format!("- Keep rule {number} in mind.\n")).collect::<String>());
    let before = snapshot(&sandbox.path(""));
    let plan = sandbox.run(&["install"]).ok().stdout;
    assert_eq!(snapshot(&sandbox.path("")), before);
    let audit = audit(&sandbox, "hermes");
    let levers: Vec<&Value> =
        audit["findings"].as_array().unwrap().iter().filter(|it| it["share"].is_number()).collect();
    let kinds: Vec<&Value> = levers.iter().map(|it| &it["kind"]).collect();
    assert_eq!(kinds, ["tool_schemas", "skill_listing", "unused_toolset", "long_rules", "unused_skills"]);
    assert_eq!(levers.iter().map(|it| it["loses"].is_null()).collect::<Vec<_>>(), [true, true, false, false, false]);
    let places: Vec<_> =
        levers.iter().map(|it| plan.find(&format!("How: {}\n", it["remedy"].as_str().unwrap()))).collect();
    assert!(places[0].is_some() && places.is_sorted() && plan.lines().count() <= 30, "{plan}");
    assert!(levers.iter().all(|it| number(&it["priced"]) > 0));
}

#[test]
fn stats_opens_with_what_the_install_changed_and_unused_skills_are_still_found() {
    let sandbox = busy_hermes();
    let whole = number(&audit(&sandbox, "hermes")["fixed"]["bytes"]);
    sandbox.run(&["install", "hermes", "--tools", "--yes"]).ok();
    let after = audit(&sandbox, "hermes");
    assert_eq!(subjects(&after, "unused_skills").len(), 125);
    assert!(findings(&after, "tool_schemas").is_empty() && findings(&after, "skill_listing").is_empty());

    let settings = fs::read_to_string(sandbox.path("home/.hermes/config.yaml")).unwrap();
    sandbox.write("home/.hermes/config.yaml", settings + "agent:\n  disabled_toolsets: [cronjob]\n");
    fs::remove_dir_all(sandbox.path("home/.hermes/skills/craft/loom")).unwrap();
    let proof = &sandbox.json(&["stats"])["since_install"]["hermes"];
    assert!(number(&proof["bytes_before"]).abs_diff(whole) < whole / 100, "{proof}");
    // No request has shown a shorter listing yet, so only the schemas and the one skill count.
    let removed = number(&proof["bytes_before"]) - number(&proof["bytes_now"]);
    assert_eq!(removed, 40 * 500 - 1_500 + 7_816 + "    - loom: Weave cloth\n".len() as u64);
    let said = sandbox.run(&["stats"]).ok().stdout;
    let reachable = "125 of 126 skills, 56 of 57 tools, 1 of 1 MCP server. Gone: loom, cronjob.";
    assert!(said.lines().nth(1).unwrap().ends_with(reachable), "{said}");
}

#[test]
fn without_the_size_of_servers_no_share_is_claimed() {
    let sandbox = hermes("mcp_servers:\n  sea-charts: {command: never-started}\n");
    let audit = audit(&sandbox, "hermes");
    assert_eq!((&audit["is_whole"], &findings(&audit, "tool_schemas")[0]["share"]), (&json!(false), &Value::Null));
    assert!(sandbox.run(&["install"]).ok().stdout.contains("at least"));
}

#[test]
fn claude_code_s_transcript_gives_the_real_sizes_and_only_standing_rules_count() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.claude/rules/team/style.md", "Be brief.");
    sandbox.write("home/.claude/rules/tests.md", "---\npaths: [\"tests/**\"]\n---\nName tests well.");
    let (read, listing) = (json!({"name": "Read"}), "The following skills are available:\n\n- init: Start");
    let rows = [
        json!({"type": "api-request-shape", "shapeHash": "a", "shape": {"system": "You help.", "tools": [read]}}),
        json!({"type": "api-request-blob", "hash": "b", "message": {"role": "system", "content": listing}}),
        json!({"type": "api-request", "shapeHash": "a", "tail": ["b"]}),
    ];
    sandbox.write("home/.claude/projects/p/s.jsonl", rows.map(|row| format!("{row}\n")).concat());
    let audit = audit(&sandbox, "claude-code");
    let sizes = ["rules", "system", "tools", "skills"].map(|layer| number(&audit["layers"][layer]["bytes"]) as usize);
    assert_eq!((sizes, &audit["fixed"]["estimated"]), ([9, 9, read.to_string().len(), listing.len()], &json!(false)));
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
    for day in 10..30 {
        let mut prompt = prompt.clone();
        prompt["timestamp"] = format!("2026-01-{day}T10:00:00Z").into();
        sandbox.write(format!("home/.claude/projects/p/{day}.jsonl"), prompt.to_string());
    }
    sandbox.write("home/.claude/projects/p/s/subagents/a.jsonl", call("mcp__sea-charts__depth", true).to_string());
    let audit = audit(&sandbox, "claude-code");
    assert_eq!(subjects(&audit, "unused_skills"), ["loom"]);
    assert_eq!(subjects(&audit, "unused_toolset"), ["idle"]);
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
