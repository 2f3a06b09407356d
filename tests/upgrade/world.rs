//! A sample unpacked into a throwaway folder, and commands run there. `record.py` describes a sample's layout.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_skillroute");
pub const TIDE: &str = "write the harbour tide report";

pub fn recorded(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/upgrade").join(name)
}

/// The files of a sample, such as `cceb843/hints`.
fn parts(sample: &str) -> BTreeMap<String, String> {
    let text = fs::read_to_string(recorded(&format!("{sample}.txt"))).expect(sample);
    let text = format!("\n{}", text.strip_suffix('\n').unwrap());
    let parts = text.split("\n==> ").skip(1).map(|part| part.split_once(" <==\n").unwrap());
    parts.map(|(path, text)| (path.to_owned(), text.to_owned())).collect()
}

pub struct World {
    _scratch: TempDir,
    root: PathBuf,
    /// The sample's files as they were unpacked.
    pub sample: BTreeMap<String, String>,
}

impl World {
    pub fn open(name: &str) -> World {
        let scratch = TempDir::new().unwrap();
        let root = dunce::canonicalize(scratch.path()).unwrap();
        let mut files = parts("inputs");
        files.extend(parts(name));
        for text in files.values_mut() {
            if let Some((sample, path)) = text.strip_prefix("{{same ").and_then(|place| place.split_once(' ')) {
                *text = parts(sample).remove(path.strip_suffix("}}").unwrap()).unwrap();
            }
            *text = text.replace("{{root}}", &root.to_str().unwrap().replace('\\', "/"));
        }
        let sample = files.iter().map(|(path, text)| (with_hashes(path, &files), with_hashes(text, &files))).collect();
        let world = World { _scratch: scratch, root, sample };
        world.sample.iter().for_each(|(path, text)| world.write(path, text));
        // `.git` keeps a search for the project's top inside.
        for folder in ["bin", "home", "project/.git"] {
            fs::create_dir_all(world.path(folder)).unwrap();
        }
        #[cfg(unix)]
        std::os::unix::fs::symlink(PROGRAM, world.path("bin/skillroute")).unwrap();
        world
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    pub fn write(&self, relative: &str, text: &str) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), text).unwrap();
    }

    /// Empty where there is no such file.
    #[cfg(unix)]
    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap_or_default()
    }

    /// Runs in the project, and sees nothing of the real environment.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(self.path("project")).env("PATH", self.path("bin"));
        command.envs(["HOME", "USERPROFILE"].map(|name| (name, self.path("home"))));
        command.envs(["XDG_DATA_HOME", "LOCALAPPDATA"].map(|name| (name, self.path("data"))));
        command
    }

    pub fn skillroute(&self, words: &[&str]) -> Command {
        let mut command = self.command(PROGRAM);
        command.args(words);
        command
    }

    #[track_caller]
    pub fn run(&self, words: &[&str]) -> String {
        output(&mut self.skillroute(words), "", 0)
    }

    #[track_caller]
    pub fn json(&self, words: &[&str]) -> Value {
        parse(&self.run(&[words, &["--json"]].concat()))
    }
}

fn with_hashes(text: &str, files: &BTreeMap<String, String>) -> String {
    let Some((start, rest)) = text.split_once("{{sha256 ") else { return text.to_owned() };
    let (path, rest) = rest.split_once("}}").unwrap();
    let hash: String =
        Sha256::digest(with_hashes(&files[path], files)).iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{start}{hash}{}", with_hashes(rest, files))
}

/// The standard output of a command that must exit with `code`.
#[track_caller]
pub fn output(command: &mut Command, input: &str, code: i32) -> String {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A command may end without reading.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let done = child.wait_with_output().unwrap();
    let (said, warned) = (String::from_utf8(done.stdout).unwrap(), String::from_utf8_lossy(&done.stderr));
    assert_eq!(done.status.code(), Some(code), "{:?}\n{said}{warned}", command.get_args());
    said
}

#[track_caller]
pub fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|error| panic!("{error} in {text}"))
}

/// Any number of JSON values, one after the other.
pub fn parse_all(text: &str) -> Vec<Value> {
    let values = serde_json::Deserializer::from_str(text).into_iter();
    values.map(|value| value.unwrap_or_else(|error| panic!("{error} in {text}"))).collect()
}

/// Objects may have further fields, and arrays further items.
fn holds(found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        (Value::Object(found), Value::Object(wanted)) => {
            wanted.iter().all(|(key, wanted)| found.get(key).is_some_and(|found| holds(found, wanted)))
        }
        (Value::Array(found), Value::Array(wanted)) => {
            wanted.iter().all(|wanted| found.iter().any(|found| holds(found, wanted)))
        }
        _ => found == wanted,
    }
}

#[track_caller]
pub fn assert_holds(found: &Value, wanted: Value) {
    assert!(holds(found, &wanted), "wanted at least {wanted:#}\nand found {found:#}");
}

#[track_caller]
pub fn assert_has(text: &str, words: &[&str]) {
    words.iter().for_each(|word| assert!(text.contains(word), "no {word:?} in {text}"));
}

#[track_caller]
pub fn assert_lacks(text: &str, words: &[&str]) {
    words.iter().for_each(|word| assert!(!text.contains(word), "{word:?} in {text}"));
}
