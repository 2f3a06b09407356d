//! Past conversations, in each host's own format, run through the hook's logic.

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

use super::{HOSTS, Home, TIDE, assert_has, assert_lacks};

const TIME: &str = "2026-01-05T09:00:00.000Z";
const REPLY: &str = "Ask Thaddeus at the chandlery.";

/// Writes one conversation in which each prompt is followed by [`REPLY`] and the load of a skill, if one is named.
pub(super) fn write_history(home: &Home, turns: &[(&str, Option<&str>)]) {
    let path = |name: &str| home.path(home.own(&format!("skills/{name}/SKILL.md")));
    let rows = |file: &str, prompt: &dyn Fn(&str) -> Value, load: &dyn Fn(&str) -> Value| {
        let said = json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": REPLY}]});
        let reply = json!({"type": "response_item", "payload": said});
        let rows = turns.iter().flat_map(|(text, name)| {
            [Some(prompt(text)), name.filter(|_| home.host == "codex").map(|_| reply.clone()), name.map(load)]
        });
        let rows = rows.flatten();
        home.write(
            home.own(file),
            rows.map(|row| format!("{row}\n{{\"type\":\"new\"}}\n")).collect::<String>() + "{\"torn",
        );
    };
    let said = |text: &str| json!({"type": "message", "timestamp": TIME, "message": {"role": "user", "content": text}});
    let read = |name: &str| {
        let call = json!({"type": "toolCall", "name": "read", "arguments": {"path": path(name)}});
        json!({"type": "message", "message": {"role": "assistant", "content": [{"type": "text", "text": REPLY}, call]}})
    };
    let open = |file: String, tables: &str| {
        let database = rusqlite::Connection::open(home.write(file, "")).unwrap();
        database.execute_batch(tables).unwrap();
        database
    };
    match home.host {
        "pi" => rows("sessions/--work--/a.jsonl", &said, &read),
        "openclaw" => {
            let database = open(
                home.own("agents/main/agent/openclaw-agent.sqlite"),
                "CREATE TABLE transcript_events (seq INTEGER PRIMARY KEY, session_id, event_json, event_zstd); \
                 CREATE TABLE session_windows (session_id, spawned_by); INSERT INTO session_windows VALUES ('sub', 'a')",
            );
            let insert = "INSERT INTO transcript_events (session_id, event_json, event_zstd) VALUES (?, ?, ?)";
            database.execute(insert, ("sub", said(TIDE).to_string(), None::<&str>)).unwrap();
            for (text, name) in turns {
                database.execute(insert, ("a", said(text).to_string(), None::<&str>)).unwrap();
                let pack = |name| compress_to_vec(read(name).to_string().as_bytes(), CompressionLevel::Fastest);
                database.execute(insert, ("a", None::<&str>, name.map_or(b"torn".to_vec(), pack))).unwrap();
            }
        }
        "opencode" => {
            let database = open(
                "home/.local/share/opencode/opencode.db".to_owned(),
                r#"CREATE TABLE session (id, directory, parent_id, time_updated); INSERT INTO session VALUES ('a', '.', NULL, 1);
                   CREATE TABLE message (id, session_id, data); INSERT INTO message VALUES ('m', 'a', '{"role": "user"}'), ('n', 'a', '{"role": "assistant"}');
                   CREATE TABLE part (id INTEGER PRIMARY KEY, message_id, data, time_created)"#,
            );
            for (text, name) in turns {
                let load =
                    name.map(|name| json!({"type": "tool", "tool": "skill", "state": {"input": {"name": name}}}));
                let reply = name.map(|_| json!({"type": "text", "text": REPLY}).to_string());
                database.execute("INSERT INTO part VALUES (NULL, 'n', ?, 0)", [reply]).unwrap();
                let hint = json!({"type": "text", "text": TIDE, "synthetic": true});
                for part in [json!({"type": "text", "text": text}), hint].into_iter().chain(load) {
                    database
                        .execute("INSERT INTO part VALUES (NULL, 'm', ?, 1767603600500)", [part.to_string()])
                        .unwrap();
                }
            }
        }
        "claude-code" => rows(
            "projects/-work/a.jsonl",
            &|text| json!({"type": "user", "timestamp": TIME, "message": {"role": "user", "content": text}}),
            &|name| json!({"type": "assistant", "message": {"content": [{"type": "text", "text": REPLY}, {"type": "tool_use", "name": "Skill", "input": {"skill": name}}]}}),
        ),
        "codex" => rows(
            "sessions/2026/01/05/rollout-a.jsonl",
            &|text| json!({"type": "response_item", "timestamp": TIME, "payload": {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}}),
            &|name| {
                let arguments = json!({"cmd": format!("cat {}", path(name).display())}).to_string();
                json!({"type": "response_item", "payload": {"type": "function_call", "name": "exec_command", "arguments": arguments}})
            },
        ),
        "gemini" => rows(
            "tmp/work/chats/session-a.jsonl",
            &|text| json!({"type": "user", "timestamp": TIME, "content": [{"text": text}]}),
            &|name| json!({"type": "gemini", "content": REPLY, "toolCalls": [{"name": "activate_skill", "args": {"name": name}}]}),
        ),
        _ => {
            let database = rusqlite::Connection::open(home.path(home.own("state.db"))).unwrap();
            database.execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, tool_calls, timestamp)").unwrap();
            let insert = "INSERT INTO messages (session_id, role, content, tool_calls, timestamp) VALUES ('a', ?, ?, ?, 1767603600.5)";
            for (text, name) in turns {
                let calls = name.map(|name| {
                    json!([{"function": {"name": "skill_view", "arguments": json!({"name": name}).to_string()}}])
                        .to_string()
                });
                database.execute(insert, ("user", text, None::<&str>)).unwrap();
                database.execute(insert, ("assistant", name.map(|_| REPLY), calls)).unwrap();
            }
        }
    }
}

#[test]
fn replies_in_every_hosts_transcripts_show_which_memories_were_used() {
    for home in HOSTS.map(Home::live) {
        let notes = "- Thaddeus at the chandlery mends sails ^sails\n- The van takes diesel\n";
        home.write("notes/MEMORY.md", notes);
        home.run(&["build", "--memory", "notes"]).ok();
        write_history(&home, &[("who mends sails?", Some("loom"))]);
        let status = home.json(&["memory", "status", "--host", home.host]);
        assert_eq!(status["observed"], json!({"used": 1, "chosen": 1}), "{}", home.host);
    }
}

#[test]
fn poor_recall_starts_an_install_in_shadow() {
    for home in HOSTS.map(Home::farm) {
        write_history(
            &home,
            &[(TIDE, None), ("yes, go ahead", Some("tide-report")), ("resize these photos", Some("loom"))],
        );
        assert_has(&home.run(&["install", home.host, "--dry-run"]).ok().stdout, &["unhinted loom", "out of reach"]);
        // Recall matters only where the names do not fit, and two hosts list them whatever the budget.
        home.settings("[catalogue]\nbudget_bytes = 0");
        if ["claude-code", "codex"].contains(&home.host) {
            assert_lacks(&home.install(&[]), &["shadow"]);
            continue;
        }
        let said = home.install(&[]);
        assert_has(
            &said,
            &["Replayed 3 prompts", "Recall 50.0%", "missed loom: resize these photos", "starts in shadow"],
        );
        assert_eq!(home.ask("a", TIDE), "");
        assert_lacks(&home.install(&["--live"]), &["starts in shadow"]);
        assert_has(&home.ask("b", TIDE), &["tide-report"]);
        assert_lacks(&home.install(&[]), &["starts in shadow"]);
    }
}

#[test]
fn good_recall_goes_live_and_another_language_brings_advice() {
    let home = Home::new("claude-code");
    write_history(&home, &[(TIDE, Some("tide-report"))]);
    assert_lacks(&home.install(&[]), &["shadow", "multilingual"]);
    write_history(&home, &[("오늘 항구의 조수 보고서를 써 줘", None), ("사진 크기를 줄여 줘", None)]);
    assert_lacks(&home.install(&[]), &["multilingual"]);
    write_history(&home, &[("напиши отчёт о приливах", None), ("уменьши фотографии", None)]);
    assert_has(&home.install(&[]), &["other than English", "--model sentence-transformers/paraphrase-multilingual"]);
}

#[test]
fn a_history_that_cannot_be_read_does_not_stop_an_install() {
    let home = Home::new("hermes");
    home.write(home.own("state.db"), "not a database, though long enough to be taken for one");
    assert_has(&home.install(&[]), &["No replay was made", "state.db"]);
}

#[test]
fn rows_that_a_resumed_transcript_repeats_count_once() {
    let home = Home::new("claude-code");
    let row = |id: &str| format!("{}\n", json!({"type": "user", "uuid": id, "message": {"content": TIDE}}));
    home.write(home.own("projects/-work/a.jsonl"), ["1", "2", "1", "2", "3"].map(row).concat());
    assert_eq!(home.json(&["learn", "--host", home.host, "--dry-run"])["replay"]["prompts"], 3);
}

#[test]
fn opencode_2_s_conversations_are_read() {
    let home = Home::new("opencode");
    let database = rusqlite::Connection::open(home.write("home/.local/share/opencode/opencode.db", "")).unwrap();
    let tables = "CREATE TABLE session_v2 (id, directory, parent_id, time_created); \
                  INSERT INTO session_v2 VALUES ('a', '.', NULL, 1), ('sub', '.', 'a', 2); \
                  CREATE TABLE session_message (seq INTEGER PRIMARY KEY, session_id, type, data, time_created)";
    database.execute_batch(tables).unwrap();
    let load = json!({"content": [{"type": "tool", "name": "skill", "state": {"input": {"id": "loom"}}}]});
    for row in [("a", "user", json!({"text": TIDE})), ("a", "assistant", load), ("sub", "user", json!({"text": TIDE}))]
    {
        let insert = "INSERT INTO session_message VALUES (NULL, ?, ?, ?, 1767603600500)";
        database.execute(insert, (row.0, row.1, row.2.to_string())).unwrap();
    }
    let replay = &home.json(&["learn", "--host", home.host, "--dry-run"])["replay"];
    assert_eq!([&replay["prompts"], &replay["missed"]], [&json!(1), &json!({"loom": 1})]);
}

#[test]
fn a_load_from_a_codex_script_is_seen() {
    let home = Home::new("codex");
    let file = |name: &str| home.path(home.own(&format!("skills/{name}/SKILL.md"))).display().to_string();
    // A backslash would be an escape in the script.
    let file = |name: &str| file(name).replace('\\', "/");
    let scripts = [
        format!("text(await tools.exec_command({}));", json!({"cmd": format!("cat \"{}\"", file("kiln"))})),
        format!(
            "// it's short\nconst cmd = `cd .\\nsed -n '1,99p' {}`;\nawait tools.exec_command({{cmd}})",
            file("loom")
        ),
        format!("await tools.exec_command({{cmd: 'ls {}'}})", file("beehive")),
        format!("text('cat {}')", file("sourdough")),
    ];
    let prompt = json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": TIDE}]});
    let calls = scripts.map(|input| json!({"type": "custom_tool_call", "name": "exec", "input": input}));
    let rows = [prompt]
        .into_iter()
        .chain(calls)
        .map(|item| format!("{}\n", json!({"type": "response_item", "payload": item})));
    home.write(home.own("sessions/2026/01/05/rollout-a.jsonl"), rows.collect::<String>());
    let said = home.install(&["--dry-run"]);
    assert_has(&said, &["unhinted kiln", "unhinted loom"]);
    assert_lacks(&said, &["unhinted beehive", "unhinted sourdough"]);
}
