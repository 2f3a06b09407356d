//! Stored state is bounded, a failed write tears nothing, and input past a limit is refused in little memory.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use serde_json::{Value, json};
use skillroute::{Kind, Router, Source};

use crate::sandbox::{BINARY, Output, Sandbox};

const ONE_BLOCK: &str = "ulimit -f 1;";
/// macOS cannot limit the address space.
const ONE_GIB: &str = if cfg!(target_os = "linux") { "ulimit -v 1048576;" } else { "" };

/// Runs the binary at the end of a line of shell.
fn after(sandbox: &Sandbox, shell_line: &str, arguments: &[&str], stdin: &str) -> Output {
    let mut shell = Command::new("/bin/sh");
    shell.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", sandbox.path("home")).env("RAYON_NUM_THREADS", "2");
    shell.current_dir(sandbox.path("")).args(["-c", &format!("{shell_line} \"$@\""), "sh", BINARY]);
    Output::of(shell.args(arguments).args(["--index", "index"]), stdin)
}

fn with_cases() -> Sandbox {
    let sandbox = Sandbox::new().with_skills();
    let case = |n| format!("{}\n", json!({"query": format!("weave cloth {n}"), "required": ["loom"]}));
    sandbox.write("cases.jsonl", (0..20).map(case).collect::<String>());
    sandbox
}

#[test]
fn a_capsule_stays_whole_when_it_cannot_be_written() {
    let sandbox = Sandbox::new();
    sandbox.write("plan.md", "abc");
    sandbox.run(&["capsule", "new", "--goal", &"Open the shop. ".repeat(200), "--source", "plan.md"]).ok();
    sandbox.write("plan.md", "changed");
    let (capsule, files) = (sandbox.read("CAPSULE.md"), sandbox.files(""));
    let output = after(&sandbox, ONE_BLOCK, &["capsule", "check"], "");
    assert_eq!((sandbox.read("CAPSULE.md"), sandbox.files("")), (capsule, files));
    output.warns(&["cannot write", "CAPSULE.md"]);
}

#[test]
fn a_baseline_or_page_stays_whole_and_keeps_its_mode_and_links() {
    for (flag, is_hard) in [("--save", false), ("--save", true), ("--html", false)] {
        let sandbox = with_cases();
        let (real, link) = (sandbox.path("real"), sandbox.path("link"));
        sandbox.run(&["eval", "cases.jsonl", flag, "real"]).ok();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        if is_hard { fs::hard_link(&real, &link) } else { symlink("real", &link) }.unwrap();
        let old = sandbox.read("real");

        sandbox.write("cases.jsonl", sandbox.read("cases.jsonl").replace("loom", "kiln"));
        let output = after(&sandbox, ONE_BLOCK, &["eval", "cases.jsonl", flag, "link"], "");
        assert_eq!(sandbox.read("real"), old);
        output.fails(2, &["cannot write"]);

        sandbox.run(&["eval", "cases.jsonl", flag, "link"]).ok();
        assert!(sandbox.read("real") != old && sandbox.read("real") == sandbox.read("link"));
        assert_eq!((link.is_symlink(), real.metadata().unwrap().permissions().mode() & 0o777), (!is_hard, 0o640));
    }
}

#[test]
fn a_report_can_go_to_standard_output() {
    let (sandbox, arguments) = (with_cases(), ["eval", "cases.jsonl", "--html", "/dev/stdout"]);
    assert!(sandbox.run(&arguments).ok().stdout.contains("</html>"));
    after(&sandbox, ">>all.txt", &arguments, "").ok();
    assert!(sandbox.read("all.txt").contains("</html>") && sandbox.read("all.txt").contains("recall"));
}

#[test]
fn a_library_build_from_a_mistyped_path_changes_nothing() {
    let sandbox = Sandbox::new().with_skills();
    let before = (sandbox.read("index/sources.json"), sandbox.files("index"));
    let router = Router::new(sandbox.path("index"), Kind::Skill, [Source::new(sandbox.path("skils"))]);
    assert!(router.build().unwrap_err().to_string().contains("skils"));
    assert_eq!((sandbox.read("index/sources.json"), sandbox.files("index")), before);
}

#[test]
fn fewer_ledger_files_are_kept_once_the_setting_is_lowered() {
    let sandbox = Sandbox::new().with_skills();
    (1..=6).for_each(|n| drop(sandbox.write(format!("index/ledger.{n}.jsonl"), "\n")));
    sandbox.settings("[ledger]\nrotate_bytes = 1\nkeep_files = 2");
    sandbox.route("weave cloth");
    let ledgers = sandbox.files("index").into_iter().filter(|file| file.extension().is_some_and(|it| it == "jsonl"));
    assert_eq!(ledgers.count(), 2);
}

#[test]
fn old_summaries_go_and_other_files_stay() {
    let sandbox = Sandbox::new();
    (0..2_100).for_each(|n| drop(sandbox.write(format!("index/summaries/{n:064x}.json"), "{}")));
    let own = sandbox.write("index/summaries/minutes.json", "{}");
    let turn = |role| json!({"role": role, "content": "We decided to wait because it rains. ".repeat(9)});
    sandbox.write("chat.json", Value::from_iter((0..12).flat_map(|_| ["user", "assistant"].map(turn))).to_string());
    sandbox.json(&["history", "chat.json", "--strategy", "summary", "--budget", "300"]);
    assert!(own.exists() && (2_001..2_010).contains(&sandbox.files("index/summaries").len()));
}

#[cfg(feature = "mcp")]
#[test]
fn the_catalogs_of_servers_long_gone_are_removed() {
    let sandbox = Sandbox::new();
    (0..200).for_each(|n| drop(sandbox.write(format!("index/gateway/barn-{n:016x}.jsonl"), "# {}")));
    sandbox.write("servers.json", r#"{"mcpServers": {"barn": {"command": "/bin/false"}}}"#);
    sandbox.run(&["serve", "--servers", "servers.json"]).ok();
    assert_eq!(sandbox.files("index/gateway").len(), 128);
}

#[test]
fn the_hook_answers_when_no_file_may_grow() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.claude/skills/loom/SKILL.md", "---\nname: loom\ndescription: Weave cloth\n---\n");
    sandbox.run(&["install", "claude-code", "--yes", "--live"]).ok();
    let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": "a", "prompt": "weave cloth on the loom"});
    let output = after(&sandbox, "ulimit -f 0;", &["hook", "claude-code"], &event.to_string()).ok();
    assert!(output.json().is_object());
    output.warns(&["cannot write"]);
}

#[test]
fn one_entry_too_many_is_refused_in_every_format_of_lines() {
    let sandbox = Sandbox::new();
    for (file, opening, item, closing) in [
        ("a.jsonl", "", "{\"id\":\"s\"}\n", ""),
        ("bullets.md", "", "- s: d\n", ""),
        ("headings.md", "", "# s\nd\n", ""),
        ("table.md", "name|description\n-|-\n", "s|d\n", ""),
        ("MEMORY.md", "", "- s\n", ""),
    ] {
        sandbox.write(file, [opening, &item.repeat(1_000_001), closing].concat());
        let arguments: &[&str] = if file == "MEMORY.md" { &["build", "--memory", file] } else { &["build", file] };
        after(&sandbox, ONE_GIB, arguments, "").fails(2, &[file, "over 1000000"]);
    }
}

#[test]
fn a_document_that_is_too_large_or_too_long_is_refused() {
    let sandbox = Sandbox::new();
    for (file, content, limit) in [
        ("large.json", format!("[{}]", "{\"id\":\"s\"},".repeat(1_600_000)), "limit of 16 MiB"),
        ("large.yaml", "- id: s\n".repeat(2_100_000), "limit of 16 MiB"),
        ("long.json", format!("{{\"skills\": [{}0]}}", "0,".repeat(1_000_000)), "over 1000000"),
    ] {
        sandbox.write(file, content);
        after(&sandbox, ONE_GIB, &["build", file], "").fails(2, &[file, limit]);
    }
}

#[test]
fn endless_input_is_refused() {
    let sandbox = Sandbox::new().with_skills();
    for arguments in [&["route", "--batch", "-"][..], &["route", "-"], &["history", "-", "--budget", "300"]] {
        after(&sandbox, &format!("{ONE_GIB} </dev/zero"), arguments, "")
            .fails(2, &["standard input", "over the limit"]);
    }
}
