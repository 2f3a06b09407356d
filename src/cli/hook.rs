//! `skillroute hook`. Whatever happens it prints one JSON object and exits 0, since exit 2 blocks the user's prompt.

use std::io::{BufRead, IsTerminal, Read};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::common::Global;
use super::host::HomeArgs;
use super::output;
use crate::hook::{self, Event};
use crate::hosts::Host;

/// Shorter than the time that `install` asks hosts to allow.
const PATIENCE: Duration = Duration::from_secs(8);
/// A host writes its payload at once.
const INPUT_PATIENCE: Duration = Duration::from_secs(2);
/// Some hosts send the whole conversation.
const INPUT_BYTES: u64 = 64 << 20;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  echo '{\"session_id\": \"1\", \"prompt\": \"resize these photos\"}' | skillroute hook claude-code"
)]
pub(super) struct Args {
    host: Host,
    #[command(flatten)]
    home: HomeArgs,
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    let global = global.clone();
    let reply = within(INPUT_PATIENCE, "standard input", read_payload)
        .and_then(|input| within(PATIENCE, "the answer", move || respond(&args, &global, &input)));
    let reply = reply.unwrap_or_else(|error| {
        output::tell(format_args!("skillroute: {error:#}"));
        json!({})
    });
    let _ = output::print_json(&reply);
    Ok(())
}

/// Runs `work` on a thread, so that neither a panic nor a hang in it is ours.
fn within<T: Send + 'static>(
    limit: Duration,
    what: &str,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().stack_size(8 << 20).spawn(move || drop(sender.send(work())))?;
    match receiver.recv_timeout(limit) {
        Ok(result) => result,
        Err(mpsc::RecvTimeoutError::Timeout) => bail!("gave up on {what} after {} seconds", limit.as_secs()),
        Err(mpsc::RecvTimeoutError::Disconnected) => bail!("failed on {what}; please report the message above"),
    }
}

/// Stops at the end of a whole object, in case the host keeps the pipe open.
fn read_payload() -> Result<Vec<u8>> {
    if std::io::stdin().is_terminal() {
        bail!("`hook` reads a host's event from standard input; see `skillroute hook --help`");
    }
    let (mut stdin, mut input) = (std::io::stdin().lock().take(INPUT_BYTES), Vec::new());
    let mut next_try = 0;
    loop {
        let piece = stdin.fill_buf()?;
        let length = piece.len();
        input.extend_from_slice(piece);
        stdin.consume(length);
        if length == 0 {
            return Ok(input);
        }
        if input.len() >= next_try && input.trim_ascii_end().ends_with(b"}") {
            if serde_json::from_slice::<serde::de::IgnoredAny>(&input).is_ok() {
                return Ok(input);
            }
            next_try = input.len() + input.len() / 8;
        }
    }
}

fn respond(args: &Args, global: &Global, input: &[u8]) -> Result<Value> {
    let event = Event::parse(args.host, input).context("standard input is not a host's event")?;
    if !event.is_of_interest() {
        return Ok(json!({}));
    }
    args.home.home(args.host)?;
    let answer = || -> Result<_> {
        let setup = args.home.setup(args.host, global)?;
        let folder = event.working_folder().map_or_else(std::env::current_dir, std::path::absolute)?;
        Ok(hook::answer(&setup, &event, &folder)?)
    };
    let (reply, warnings) = answer().unwrap_or_else(|error| {
        // Hosts do not show a hook's standard error.
        let (mut reply, fault) = (json!({}), format!("skillroute: {error:#}"));
        event.tell(&mut reply, std::slice::from_ref(&fault), false);
        (reply, vec![fault])
    });
    output::warn(warnings);
    Ok(reply)
}

/// Whether the arguments, which did not parse, were meant for this command.
pub(super) fn is_called() -> bool {
    let commands = <super::Cli as clap::CommandFactory>::command();
    let words: Vec<_> = std::env::args_os().collect();
    let is_value = |before: &std::ffi::OsString| before == "--index" || before == "--config";
    let mut named = words
        .windows(2)
        .filter(|pair| !is_value(&pair[0]) || pair[1] == "hook")
        .filter_map(|pair| commands.find_subcommand(&pair[1]));
    named.next().is_some_and(|command| command.get_name() == "hook")
}

pub(super) fn survive_usage_error(error: &clap::Error) -> std::process::ExitCode {
    output::tell(error);
    let _ = output::print("{}\n");
    std::process::ExitCode::SUCCESS
}
