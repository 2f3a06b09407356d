//! Results go to standard output and everything else to standard error. Neither panics on a closed pipe.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Serialize;

use crate::progress::Progress;
use crate::secrets;
pub(super) use crate::text::grouped;

#[derive(Debug, thiserror::Error)]
#[error("cannot write to standard output: {0}")]
struct OutputError(io::Error);

pub(super) fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    Ok(stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()).map_err(OutputError)?)
}

/// One line of JSON.
pub(super) fn print_json(value: &impl Serialize) -> Result<()> {
    print(&(serde_json::to_string(value)? + "\n"))
}

/// The reader has seen enough, as `head` does.
pub(super) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<OutputError>().is_some_and(|error| error.0.kind() == io::ErrorKind::BrokenPipe)
}

/// A message on standard error, masked. File names in it cannot steer the terminal.
pub(super) fn tell(message: impl Display) {
    let message: String = secrets::mask(&message.to_string())
        .chars()
        .map(|c| if c.is_control() && c != '\n' { '?' } else { c })
        .collect();
    let _ = io::stderr().write_all((message + "\n").as_bytes());
}

pub(super) fn warn(warnings: impl IntoIterator<Item = impl Display>) {
    warnings.into_iter().for_each(|warning| tell(format_args!("warning: {warning}")));
}

pub(super) fn warn_of_skipped(ledger_lines: usize) {
    warn((ledger_lines > 0).then(|| format!("skipped {ledger_lines} torn or unknown ledger lines")));
}

/// A line on the terminal that shows how far long work has come, and is wiped when dropped.
pub(super) struct ProgressLine {
    /// When to draw next, and whether anything is drawn. `None` when standard error is no terminal.
    state: Option<Mutex<(Instant, bool)>>,
}

impl ProgressLine {
    pub fn new() -> ProgressLine {
        let first = Instant::now() + Duration::from_millis(400);
        ProgressLine { state: io::stderr().is_terminal().then(|| Mutex::new((first, false))) }
    }

    pub fn show(&self, Progress { stage, done, total }: Progress) {
        let Some(Ok(mut state)) = self.state.as_ref().map(Mutex::try_lock) else { return };
        if Instant::now() >= state.0 {
            *state = (Instant::now() + Duration::from_millis(100), true);
            let _ = write!(io::stderr(), "\r{:<60}", format!("{stage}: {} of {}", grouped(done), grouped(total)));
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        if self.state.as_mut().is_some_and(|state| state.get_mut().is_ok_and(|state| state.1)) {
            let _ = write!(io::stderr(), "\r{:60}\r", "");
        }
    }
}

/// "-24.2%".
pub(super) fn change(before: u64, after: u64) -> String {
    format!("{:+.1}%", 100.0 * (after as f64 / before.max(1) as f64 - 1.0))
}
