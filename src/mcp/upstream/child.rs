//! A server's process: starting it, learning why it ended, and ending it with everything that it started.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::mcp::config::{Program, Secrets};
use crate::mcp::{lock, shorten};

/// How long a server gets to leave, first after its input closes and again after it is asked to. The official
/// Python and TypeScript clients give the same.
pub(super) const GRACE: Duration = Duration::from_secs(2);
/// For what follows at once if it comes at all: an exit after a closed pipe or a kill, and the last of stderr.
const MOMENT: Duration = Duration::from_millis(500);
const KEPT_STDERR_BYTES: usize = 16 << 10;
const SHOWN_STDERR_LINES: usize = 6;
const SHOWN_LINE_BYTES: usize = 200;

pub(super) struct Child {
    process: tokio::process::Child,
    family: family::Family,
    stderr: Arc<Mutex<VecDeque<u8>>>,
    stderr_reader: JoinHandle<()>,
}

impl Child {
    /// Starts `program` with `marker` added to its environment.
    pub fn spawn(program: &Program, marker: &(String, String)) -> Result<(Self, ChildStdout, ChildStdin), String> {
        let mut command = Command::new(executable(program));
        for variable in &program.withheld_variables {
            command.env_remove(variable);
        }
        command.args(&program.args).envs(program.env.iter().chain([marker]).cloned());
        if let Some(folder) = &program.cwd {
            if !folder.is_dir() {
                return Err(format!("its `cwd`, {}, is not a folder", folder.display()));
            }
            command.current_dir(folder);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);

        let (mut process, family) = family::spawn(&mut command).map_err(|error| {
            let spaced = program.command.contains(' ') && program.args.is_empty();
            let hint = if spaced { "; arguments belong in `args`" } else { "" };
            format!("cannot run `{}`: {error}{hint}", program.command)
        })?;
        let (Some(output), Some(input), Some(errors)) =
            (process.stdout.take(), process.stdin.take(), process.stderr.take())
        else {
            return Err("its standard streams could not be opened".into());
        };
        let stderr = Arc::default();
        let stderr_reader = tokio::spawn(keep_tail(errors, Arc::clone(&stderr)));
        Ok((Self { process, family, stderr, stderr_reader }, output, input))
    }

    /// Waits for the process to end by itself, and says how it did.
    pub async fn exited(&mut self) -> String {
        match self.process.wait().await {
            Ok(status) => match status.code() {
                Some(code) => format!("it exited with status {code}"),
                None => format!("it was ended by {status}"),
            },
            Err(error) => format!("it was lost: {error}"),
        }
    }

    /// Like [`Self::exited`], for a process that has just closed its output and may be about to exit.
    pub async fn exited_soon(&mut self) -> Option<String> {
        timeout(MOMENT, self.exited()).await.ok()
    }

    /// The end of what it wrote to stderr, as a clause to follow a cause.
    pub async fn last_words(&mut self, secrets: &Secrets) -> String {
        if !self.stderr_reader.is_finished() {
            let _ = timeout(MOMENT / 5, &mut self.stderr_reader).await;
        }
        let bytes: Vec<u8> = lock(&self.stderr).iter().copied().collect();
        let text = secrets.scrub(&String::from_utf8_lossy(&bytes));
        // A full buffer starts in mid-line, perhaps in mid-secret, where the mask would not match.
        let whole_lines = text.lines().skip(usize::from(bytes.len() == KEPT_STDERR_BYTES)).map(str::trim);
        // Stack frames would crowd out the message above them.
        let lines: Vec<_> = whole_lines.filter(|line| !line.is_empty() && !line.starts_with("at ")).collect();
        let shown = lines[lines.len().saturating_sub(SHOWN_STDERR_LINES)..].iter();
        let shown: Vec<_> = shown.map(|line| shorten(line, SHOWN_LINE_BYTES)).collect();
        if shown.is_empty() { String::new() } else { format!("; its stderr ends: {}", shown.join(" | ")) }
    }

    /// A launcher may exit before the server that it started, which then still holds stderr.
    async fn gone(&mut self) {
        self.exited().await;
        if !self.stderr_reader.is_finished() {
            let _ = (&mut self.stderr_reader).await;
        }
    }

    /// Ends the process, whose input the caller has closed, and its descendants.
    pub async fn stop(mut self) {
        if timeout(GRACE, self.gone()).await.is_err() {
            self.family.ask_to_leave(&self.process).await;
            let _ = timeout(GRACE, self.gone()).await;
        }
        #[cfg(unix)]
        drop(self.family);
        let _ = timeout(MOMENT, self.process.kill()).await;
        self.stderr_reader.abort();
    }
}

async fn keep_tail(mut stream: ChildStderr, tail: Arc<Mutex<VecDeque<u8>>>) {
    let mut chunk = vec![0; KEPT_STDERR_BYTES];
    while let Ok(count @ 1..) = stream.read(&mut chunk).await {
        {
            let mut tail = lock(&tail);
            tail.extend(&chunk[..count]);
            let excess = tail.len().saturating_sub(KEPT_STDERR_BYTES);
            tail.drain(..excess);
        }
        if count == chunk.len() {
            // Slows a server that writes without end, so that it cannot keep us busy.
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }
}

/// The file to run. Windows finds only `.exe` files by itself, and `npx` is `npx.cmd` there.
fn executable(program: &Program) -> PathBuf {
    let command = PathBuf::from(&program.command);
    if command.components().count() > 1 {
        // Platforms differ on whether a relative path starts from the child's folder.
        let in_folder = program.cwd.as_ref().and_then(|folder| std::path::absolute(folder.join(&command)).ok());
        return in_folder.unwrap_or(command);
    }
    if !cfg!(windows) || command.extension().is_some() {
        return command;
    }
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates = std::env::split_paths(&folders)
        .flat_map(|folder| ["exe", "cmd", "bat"].map(|extension| folder.join(&command).with_extension(extension)));
    let found = candidates.find(|candidate| candidate.is_file());
    found.unwrap_or_else(|| program.command.clone().into())
}

/// A server and its descendants share a process group, which is killed when the [`Family`] is dropped.
#[cfg(unix)]
mod family {
    use std::process::Stdio;

    use rustix::process::{Pid, Signal, kill_process_group};
    use tokio::process::{Child, Command};

    /// Leads the group and waits on a pipe that only we hold. However we end, even by SIGKILL, the pipe closes and
    /// the group follows, after the same grace. While it lives, the group's id cannot pass to another process.
    const KEEPER: &str = "trap '' TERM; read _; sleep 2; kill -TERM 0; sleep 2; kill -KILL 0";

    pub struct Family {
        group: Option<Pid>,
        _keeper: Option<Child>,
    }

    pub fn spawn(command: &mut Command) -> std::io::Result<(Child, Family)> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", KEEPER]).env_clear().env("PATH", "/usr/bin:/bin").process_group(0);
        // Without a shell the server leads its own group, and only our SIGKILL goes unnoticed.
        let keeper = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
        let pid = |child: &Child| Pid::from_raw(i32::try_from(child.id()?).ok()?);
        let mut family = Family { group: keeper.as_ref().and_then(pid), _keeper: keeper };
        let child = command.process_group(Pid::as_raw(family.group)).spawn()?;
        family.group = family.group.or_else(|| pid(&child));
        Ok((child, family))
    }

    impl Family {
        pub async fn ask_to_leave(&self, _server: &Child) {
            self.signal(Signal::TERM);
        }

        fn signal(&self, signal: Signal) {
            if let Some(group) = self.group {
                // It fails only when the group is already empty.
                let _ = kill_process_group(group, signal);
            }
        }
    }

    impl Drop for Family {
        fn drop(&mut self) {
            self.signal(Signal::KILL);
        }
    }
}

/// Windows has no process groups to signal; `taskkill` walks the tree.
#[cfg(not(unix))]
mod family {
    use tokio::process::{Child, Command};

    pub struct Family;

    pub fn spawn(command: &mut Command) -> std::io::Result<(Child, Family)> {
        Ok((command.spawn()?, Family))
    }

    impl Family {
        pub async fn ask_to_leave(&self, server: &Child) {
            if let Some(id) = server.id() {
                let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &id.to_string()]).output().await;
            }
        }
    }
}
