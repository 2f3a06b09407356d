//! Runs the installed hook in a fresh process, the way its host will.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::hosts::install_record::command_line;
use crate::hosts::spec::Shrink;
use crate::hosts::{HostError, HostHome, HostRegistry, Place, Setup};
use crate::present::Has;
use crate::text;

/// The hook gives up much sooner, but a shell may hang.
const PATIENCE: Duration = Duration::from_secs(60);
#[cfg(windows)]
const NO_WINDOW: u32 = 0x0800_0000;

/// The program and arguments by which a host runs a line.
fn in_shell(home: &HostHome, line: String) -> Vec<String> {
    let environment = &home.environment;
    let git_bash = || {
        let beside_git = || Some(environment.program("git")?.parent()?.with_file_name("bin").join("bash.exe"));
        let named = environment.variable("CLAUDE_CODE_GIT_BASH_PATH").map(PathBuf::from);
        named.or_else(beside_git).filter(|bash| home.host.id == "claude-code" && bash.is_file())
    };
    let shell = if cfg!(windows) { git_bash() } else { Some("/bin/sh".into()) };
    let powershell = || if environment.program("pwsh").is_some() { "pwsh.exe" } else { "powershell.exe" };
    match shell {
        Some(shell) => vec![shell.to_string_lossy().into_owned(), "-c".to_owned(), line],
        None => [powershell(), "-NoProfile", "-NonInteractive", "-Command", &line].map(str::to_owned).into(),
    }
}

/// Asks for a skill by name, and returns the time that took. The hook answers a trial as if it were live, and records nothing.
pub(super) fn run(setup: &Setup, folder: &Path) -> Result<Duration, HostError> {
    let Some(install) = &setup.install else { return Ok(Duration::ZERO) };
    let line = install.hook_line(setup.home.host);
    let failed = |cause: String| HostError::Trial { command: command_line(&install.hook), cause };
    let registry = HostRegistry::new(setup, Place::at(folder));
    // What `install` wrote may be among the sources, and the first prompt should not pay for that.
    registry.store.index()?;
    let records = registry.store.records()?.0;
    let skill = records.iter().find(|record| !record.manual && registry.has(record) < Has::Everything);
    let prompt =
        skill.map_or_else(|| "hello".to_owned(), |skill| format!("Use /{} now: {}", skill.id, skill.description));
    let payload = json!({"prompt": prompt, "cwd": folder.to_string_lossy(), "skillroute_trial": true});

    let words =
        if setup.home.host.shrink == Shrink::Plugin { install.hook.clone() } else { in_shell(&setup.home, line) };
    let program = words.first().map_or("", String::as_str);
    let mut command = Command::new(program);
    command.args(words.iter().skip(1));
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, NO_WINDOW);
    let started = Instant::now();
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let (sender, ended) = std::sync::mpsc::channel();
    let answer = move |mut child: Child| {
        child.stdin.take().map(|mut stdin| stdin.write_all(payload.to_string().as_bytes()));
        child.wait_with_output()
    };
    let waiting = std::thread::Builder::new().spawn(move || sender.send(child.and_then(answer)));
    let output = waiting.and_then(|_| ended.recv_timeout(PATIENCE).map_err(|_| std::io::ErrorKind::TimedOut)?);
    let output = output.map_err(|error| failed(format!("{program}: {error}")))?;
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let offered =
        reply["context"].as_str().or(reply["hookSpecificOutput"]["additionalContext"].as_str()).unwrap_or_default();
    if !output.status.success() || !reply.is_object() || skill.is_some() && offered.is_empty() {
        let said = text::one_line(&String::from_utf8_lossy(&output.stderr));
        return Err(failed(if said.is_empty() { format!("{program} offered nothing") } else { said }));
    }
    Ok(started.elapsed())
}
