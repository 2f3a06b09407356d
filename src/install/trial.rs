//! Runs the installed hook in a fresh process, the way its host will.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::hosts::install_record::command_line;
use crate::hosts::spec::Shrink;
use crate::hosts::{HostError, HostRegistry, Place, Setup};
use crate::present::Has;
use crate::text;

/// Asks for a skill by name, and returns the time that took. The hook answers a trial as if it were live, and records nothing.
pub(super) fn run(setup: &Setup, folder: &Path) -> Result<Duration, HostError> {
    let words = setup.install.as_ref().map(|install| install.hook.as_slice()).unwrap_or_default();
    let line = command_line(words);
    let failed = |cause: String| HostError::Trial { command: line.clone(), cause };
    let registry = HostRegistry::new(setup, Place::at(folder));
    // What `install` wrote may be among the sources, and the first prompt should not pay for that.
    registry.store.index()?;
    let records = registry.store.records()?.0;
    let skill = records.iter().find(|record| !record.manual && registry.has(record) < Has::Everything);
    let prompt =
        skill.map_or_else(|| "hello".to_owned(), |skill| format!("Use /{} now: {}", skill.id, skill.description));
    let payload = json!({"prompt": prompt, "cwd": folder.to_string_lossy(), "skillroute_trial": true});

    let mut command = match words.split_first() {
        Some((program, arguments)) if cfg!(windows) || setup.home.host.shrink == Shrink::Plugin => {
            let mut direct = Command::new(program);
            direct.args(arguments);
            direct
        }
        _ => {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", &line]);
            shell
        }
    };
    let started = Instant::now();
    let output =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().and_then(|mut child| {
            child.stdin.take().map(|mut stdin| stdin.write_all(payload.to_string().as_bytes()));
            child.wait_with_output()
        });
    let output = output.map_err(|error| failed(error.to_string()))?;
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let offered =
        reply["context"].as_str().or(reply["hookSpecificOutput"]["additionalContext"].as_str()).unwrap_or_default();
    if !output.status.success() || !reply.is_object() || skill.is_some() && offered.is_empty() {
        let said = text::one_line(&String::from_utf8_lossy(&output.stderr));
        return Err(failed(if said.is_empty() { "it offered nothing".to_owned() } else { said }));
    }
    Ok(started.elapsed())
}
