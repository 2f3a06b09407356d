//! Real processes under concurrency, kills, full disks and hostile files. A route always answers or explains.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::sandbox::{BINARY, Output, Sandbox, eventually, ids, kill_at_every_stage};

const ROUTES: usize = 16;

fn many_skills(sandbox: &Sandbox, count: usize) {
    (0..count).for_each(|n| drop(sandbox.skill(&format!("filler-{n}"), &format!("Handle widget{n} and gadget{n}"))));
}

fn at_once<T: Send>(work: impl Fn() -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..ROUTES).map(|_| scope.spawn(&work)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// Runs the binary after a line of shell that limits it.
fn limited(sandbox: &Sandbox, limit: &str, arguments: &[&str]) -> Output {
    let mut shell = Command::new("/bin/sh");
    shell.env_clear().env("RAYON_NUM_THREADS", "2").env("MALLOC_ARENA_MAX", "1").current_dir(sandbox.path(""));
    shell.args(["-c", &format!("{limit}; exec \"$@\""), "sh", BINARY]).args(arguments).args(["--index", "index"]);
    Output::of(&mut shell, "")
}

#[test]
fn sixteen_routes_on_a_stale_index_repair_it_once() {
    let sandbox = Sandbox::new().with_skills();
    many_skills(&sandbox, 100);
    assert!(at_once(|| sandbox.route("weave cloth")).iter().all(|answer| ids(answer) == ["loom"]));
    let ledger = sandbox.ledger();
    assert_eq!((ledger.len(), ledger.iter().filter(|line| line["repaired"] == "stale").count()), (ROUTES, 1));
}

#[test]
fn sixteen_fallbacks_start_one_background_rebuild() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.settings("[index]\nexact_tokens = false\nrepair_budget_ms = 0");
    // With a folder in the index's place no rebuild can succeed, so the job file keeps its count.
    let index = sandbox.index_file("skill");
    fs::remove_file(&index).unwrap();
    fs::create_dir_all(index.join("in-the-way")).unwrap();
    assert!(at_once(|| sandbox.route("weave cloth")).iter().all(|answer| answer["outcome"] == "fallback"));
    let job = sandbox.path("index/locks").join(index.with_extension("job").file_name().unwrap());
    eventually("the rebuild has ended", || sandbox.read(&job).contains("cannot write"));
    assert!(sandbox.read(&job).contains("\"attempts\": 1,"));
}

#[test]
fn no_record_is_torn_or_lost_while_sources_change_and_builds_run() {
    const ROUNDS: usize = 4;
    let sandbox = Sandbox::new().with_skills();
    sandbox.settings("[ledger]\nrotate_bytes = 3000\nkeep_files = 1000");
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for n in (0..200).take_while(|_| !done.load(Ordering::Relaxed)) {
                sandbox.skill(&format!("new-{}", n % 5), &format!("Version {n}"));
                sandbox.run(&["build"]).ok();
            }
        });
        let answers = at_once(|| [(); ROUNDS].map(|()| sandbox.route("weave cloth")));
        done.store(true, Ordering::Relaxed);
        assert!(answers.iter().flatten().all(|answer| answer["text"].as_str().unwrap().contains("- loom")));
    });
    let stats = sandbox.json(&["stats"]);
    assert!(stats["requests"] == ROUTES * ROUNDS && stats["skipped_lines"] == 0, "{stats}");
}

#[test]
fn a_build_killed_at_any_moment_leaves_a_sound_index() {
    let sandbox = Sandbox::new().with_skills();
    many_skills(&sandbox, 150);
    sandbox.write("more.yaml", "canoe: Paddle a canoe\n");
    // With other sources before it, the build rewrites the remembered list too.
    let restore = || drop(sandbox.run(&["build", "skills"]).ok());
    kill_at_every_stage(&sandbox, &["build", "skills", "more.yaml"], restore, || {
        assert_eq!(ids(&sandbox.json(&["route", "weave cloth", "--no-repair"])), ["loom"]);
    });
}

#[test]
fn when_no_byte_can_be_written_a_route_answers_and_a_build_explains() {
    // A file size limit of zero fails every write as a full disk does, and needs no privileges.
    const FULL: &str = "ulimit -f 0";
    let sandbox = Sandbox::new().with_skills();
    let index = fs::read(sandbox.index_file("skill")).unwrap();
    sandbox.skill("canoe", "Paddle a canoe");
    let routed = limited(&sandbox, FULL, &["route", "canoe", "--conversation", "a"]).ok();
    assert!(routed.warns(&["cannot write", "not logged"]).stdout.contains("- canoe"));
    limited(&sandbox, FULL, &["build"]).fails(2, &["cannot write", "free space"]);
    assert_eq!(fs::read(sandbox.index_file("skill")).unwrap(), index);
    assert_eq!(ids(&sandbox.route("canoe")), ["canoe"]);
}

#[test]
fn a_read_only_index_folder_still_answers() {
    let sandbox = Sandbox::new().with_skills();
    sandbox.skill("canoe", "Paddle a canoe");
    let binary = sandbox.path("skillroute");
    assert!(Command::new("cp").arg(BINARY).arg(&binary).status().unwrap().success());
    let chmod = |mode: &str| {
        assert!(Command::new("chmod").args(["-R", mode]).arg(sandbox.path("")).status().unwrap().success())
    };
    chmod("a+rX,a-w");
    let mut route = Command::new(binary);
    route.env_clear().current_dir(sandbox.path("")).args(["route", "canoe", "--index", "index"]);
    if rustix::process::geteuid().is_root() {
        const NOBODY: u32 = 65534;
        route.uid(NOBODY).gid(NOBODY);
    }
    let routed = Output::of(&mut route, "");
    chmod("u+w");
    assert!(routed.ok().warns(&["cannot write", "not logged"]).stdout.contains("- canoe"));
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let sandbox = Sandbox::new().with_skills();
    for arguments in [&["list"][..], &["route", "zzzz"], &["load", "loom"], &["stats"], &["completions", "bash"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = sandbox.command(arguments).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{arguments:?}: {output:?}");
    }
}

#[test]
fn a_pipe_or_a_huge_file_in_a_skills_place_is_skipped_at_once() {
    let sandbox = Sandbox::new().with_skills();
    fs::File::create(sandbox.write("skills/huge/SKILL.md", "")).unwrap().set_len(40 << 30).unwrap();
    fs::create_dir(sandbox.path("skills/pipe")).unwrap();
    assert!(Command::new("mkfifo").arg(sandbox.path("skills/pipe/SKILL.md")).status().unwrap().success());
    let routed = sandbox.run(&["route", "weave cloth"]).ok();
    assert!(
        routed
            .warns(&["huge/SKILL.md", "over the limit of 8 MiB", "pipe/SKILL.md", "a pipe"])
            .stdout
            .contains("- loom")
    );
}

#[cfg(target_os = "linux")]
#[test]
fn alias_bombs_and_deep_nesting_are_refused_under_a_memory_cap() {
    const CAP: &str = "ulimit -d 300000";
    let sandbox = Sandbox::new().with_skills();
    let level = |n: usize| format!("l{n}: &l{n} [{}]\n", vec![format!("*l{}", n - 1); 10].join(","));
    let bomb = format!("l0: &l0 \"{}\"\n{}", "x".repeat(1000), (1..12).map(level).collect::<String>());
    sandbox.write("skills/bomb/SKILL.md", format!("---\nname: bomb\ndescription: Defuse it\n{bomb}---\n"));
    sandbox.write("skills/nest/SKILL.md", format!("---\ndescription: Nested\nx: {}\n---\n", "[".repeat(200_000)));
    sandbox.write("bomb.yaml", bomb);
    sandbox.write("deep.json", "[".repeat(2_000_000));
    sandbox.write("deep.jsonl", "{\"a\":".repeat(500_000));
    let built = limited(&sandbox, CAP, &["build", "skills", "bomb.yaml", "deep.json", "deep.jsonl"]).ok();
    built.warns(&["bomb/SKILL.md", "nest/SKILL.md", "bomb.yaml", "deep.json:", "deep.jsonl", "nested over 128"]);
    assert_eq!(ids(&sandbox.route("defuse it")), ["bomb"]);
    for cases in ["bomb.yaml", "deep.json"] {
        limited(&sandbox, CAP, &["eval", cases]).fails(2, &[cases]);
    }
}
