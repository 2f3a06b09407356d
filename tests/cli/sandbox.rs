//! A scratch folder in which the real binary runs, with a throwaway home and an emptied environment.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_skillroute");

/// The interpreter itself: a version manager's shim needs the environment that the tests empty.
pub static PYTHON: LazyLock<String> = LazyLock::new(|| {
    let ask = |name| Command::new(name).args(["-c", "import sys; print(sys.executable)"]).output().ok();
    let answer = ["python3", "python"].into_iter().filter_map(ask).find(|output| output.status.success());
    String::from_utf8(answer.expect("the tests need Python 3").stdout).unwrap().trim().to_owned()
});

pub fn fixture(relative: &str) -> String {
    // Under Wine the folder is written as on the machine that compiled this.
    let path = std::path::absolute(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(relative));
    path.unwrap().to_str().unwrap().to_owned()
}

/// A relative path as this system writes it.
pub fn native(path: &str) -> String {
    path.replace('/', std::path::MAIN_SEPARATOR_STR)
}

/// Empties a command's environment. Windows needs a little of it, and its hosts' shells.
pub fn isolate<'a>(command: &'a mut Command, home: &Path) -> &'a mut Command {
    command.env_clear().env("HOME", home).env("USERPROFILE", home);
    if cfg!(windows) {
        let kept = ["SystemRoot", "PATHEXT", "TEMP", "CLAUDE_CODE_GIT_BASH_PATH"]
            .map(|name| Some((name, std::env::var_os(name)?)));
        let has_shell =
            |folder: &PathBuf| ["pwsh.exe", "powershell.exe"].iter().any(|shell| folder.join(shell).exists());
        let path = std::env::join_paths(std::env::split_paths(&std::env::var_os("PATH").unwrap()).filter(has_shell));
        command.envs(kept.into_iter().flatten()).env("Path", path.unwrap());
    }
    command
}

/// The first word that starts at a drive and has both kinds of slash.
fn mixed_path(text: &str) -> Option<&str> {
    let paths = text.split([' ', '\n', '"', '<', ',']).filter(|word| word.get(1..3) == Some(":\\"));
    paths.map(|path| path.split("\\n").next().unwrap()).find(|path| path.contains('/'))
}

pub struct Sandbox {
    folder: tempfile::TempDir,
}

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command, stdin: impl AsRef<[u8]>) -> Output {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut pipe, input) = (child.stdin.take().unwrap(), stdin.as_ref().to_vec());
        let writer = std::thread::spawn(move || pipe.write_all(&input));
        let output = child.wait_with_output().unwrap();
        // A command that does not read its input closes the pipe early.
        let _ = writer.join().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let output = Output { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) };
        for text in [&output.stdout, &output.stderr].iter().filter(|_| cfg!(windows)) {
            assert_eq!(mixed_path(text), None, "{command:?}");
            assert!(!text.contains(r"\\?\"), "a verbatim path in {text}");
        }
        output
    }

    #[track_caller]
    pub fn ok(self) -> Output {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self
    }

    /// Asserts the exit code, and that the message holds each of `words`.
    #[track_caller]
    pub fn fails(self, code: i32, words: &[&str]) -> Output {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self.warns(words)
    }

    #[track_caller]
    pub fn warns(self, words: &[&str]) -> Output {
        for word in words {
            assert!(self.stderr.contains(word), "no {word:?} in {self:#?}");
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:#?}"))
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Sandbox {
    /// Token counts are estimated, which spares each build the loading of two vocabularies.
    pub fn new() -> Sandbox {
        let sandbox = Sandbox::bare();
        sandbox.settings("");
        sandbox
    }

    /// With no settings file.
    pub fn bare() -> Sandbox {
        let sandbox = Sandbox { folder: tempfile::tempdir().unwrap() };
        fs::create_dir(sandbox.path("home")).unwrap();
        sandbox
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        // A temporary folder is behind a link on macOS, and may have a short name on Windows.
        let (root, relative) = (dunce::canonicalize(self.folder.path()).unwrap(), relative.as_ref());
        match relative.strip_prefix("home/.hermes") {
            _ if cfg!(unix) => root.join(relative),
            Ok(within) => root.join("home/AppData/Local/hermes").join(within).components().collect(),
            Err(_) => root.join(relative).components().collect(),
        }
    }

    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, relative: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// What a folder holds, sorted.
    pub fn files(&self, relative: &str) -> Vec<PathBuf> {
        let mut files: Vec<_> = fs::read_dir(self.path(relative)).unwrap().map(|file| file.unwrap().path()).collect();
        files.sort();
        files
    }

    /// Writes `index/skillroute.toml`. An `[index]` section that suits tests is added unless `toml` has one.
    pub fn settings(&self, toml: &str) {
        let index =
            if toml.contains("[index]") { "" } else { "[index]\nexact_tokens = false\nrepair_budget_ms = 60000\n" };
        self.write("index/skillroute.toml", format!("{toml}\n{index}"));
    }

    /// Writes `skills/NAME/SKILL.md`.
    pub fn skill(&self, name: &str, description: &str) -> PathBuf {
        let text = format!("---\nname: {name}\ndescription: {}\n---\nSteps go here.\n", Value::from(description));
        self.write(format!("skills/{name}/SKILL.md"), text)
    }

    /// A few unrelated skills under `skills/`, built.
    pub fn with_skills(self) -> Sandbox {
        self.skill("tide-report", "Write the harbour tide report");
        self.skill("image-resize", "Resize and compress photos");
        self.skill("sourdough", "Feed a sourdough starter and bake bread");
        self.skill("beehive", "Inspect hives and harvest honey");
        self.skill("kiln", "Fire pottery in an electric kiln");
        self.skill("loom", "Weave cloth on a floor loom");
        self.run(&["build", "skills"]).ok();
        self
    }

    /// The binary with no arguments, in the scratch folder.
    pub fn bare_command(&self) -> Command {
        let mut command = Command::new(BINARY);
        isolate(&mut command, &self.path("home")).current_dir(self.path(""));
        command
    }

    /// The binary with these arguments and `--index index`.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.bare_command();
        command.args(arguments).args(["--index", "index"]);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.pipe(arguments, "")
    }

    pub fn pipe(&self, arguments: &[&str], stdin: impl AsRef<[u8]>) -> Output {
        Output::of(&mut self.command(arguments), stdin)
    }

    /// Runs with `--json`, expecting success.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.run(&[arguments, &["--json"]].concat()).ok().json()
    }

    #[track_caller]
    pub fn route(&self, query: &str) -> Value {
        self.json(&["route", query])
    }

    pub fn ledger(&self) -> Vec<Value> {
        self.read("index/ledger.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The only index file of a kind.
    pub fn index_file(&self, kind: &str) -> PathBuf {
        let is_index = |path: &PathBuf| {
            path.file_name().unwrap().to_str().is_some_and(|n| n.starts_with(kind) && n.ends_with(".idx"))
        };
        fs::read_dir(self.path("index")).unwrap().map(|file| file.unwrap().path()).find(is_index).unwrap()
    }
}

/// The ids of an answer's candidates.
pub fn ids(answer: &Value) -> Vec<&str> {
    answer["candidates"].as_array().unwrap().iter().map(|candidate| candidate["id"].as_str().unwrap()).collect()
}

/// Waits for something that another process does. The limit only keeps a broken test from hanging.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// Runs a command many times, killing it at moments spread over its whole run and most thickly near the end, where it
/// writes. `restore` runs before each start, and `check` after each kill.
pub fn kill_at_every_stage(sandbox: &Sandbox, arguments: &[&str], restore: impl Fn(), check: impl Fn()) {
    let start = || {
        restore();
        sandbox.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    let (mut child, started) = (start(), Instant::now());
    assert!(child.wait().unwrap().success());
    let mut whole = started.elapsed();
    let mut killed = 0;
    for step in 1..=30 {
        let mut child = start();
        let scattered = (f64::from(step) * 0.618_034).fract();
        let delay = whole.mul_f64(1.2 * scattered.sqrt());
        std::thread::sleep(delay);
        child.kill().unwrap();
        let status = child.wait().unwrap();
        // Windows gives a killed process the code 1, and Unix none.
        if status.code() == cfg!(windows).then_some(1) {
            killed += 1;
        } else {
            assert!(status.success(), "it ended by itself with {status}");
            // The run that was timed may have been a slow one.
            whole = whole.min(delay);
        }
        check();
    }
    assert!(killed >= 10, "only {killed} of 30 kills came before the exit");
}
