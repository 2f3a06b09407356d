//! The command line: one file for each command. `docs/commands.md` is its manual.

mod audit;
mod batch;
mod binding;
mod build;
mod calibrate;
mod capsule;
mod common;
mod eval;
mod history;
mod hook;
mod host;
mod install;
mod learn;
mod list;
mod load;
mod memory;
mod output;
mod plan;
mod review;
mod route;
mod search;
mod serve;
mod skills;
mod sources;
mod stats;
mod tool_format;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::Error;
use crate::store::background;
use common::{Global, Refusal};

const EXIT_CODES: &str = "\
Example:
  skillroute route \"resize these photos\" --from ~/.agents/skills

Exit codes:
  0  an answer, be it a hit, a miss or a fallback; `hook` always exits 0
  1  the answer is no: an unknown id, a failed gate or check, a refused promotion
  2  wrong usage, or a file that cannot be used";

/// Helps an AI agent pick the skills, tools and memories that a request needs, and gives it less to read
#[derive(Parser)]
#[command(name = "skillroute", version, after_help = EXIT_CODES)]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Command,
}

// Only the command that is called has its arguments set up: a hook starts on every prompt.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Index skills, tools and memories, and remember where they are
    Build(build::Args),
    /// Serve a shortlist for a request, or the full listing when nothing clearly fits
    Route(route::Args),
    /// Show the bare ranking, with no cut, fallback, shadow or ledger
    Search(search::Args),
    /// Print the full listing
    List(list::Args),
    /// Print a whole entry, read from its source
    Load(load::Args),
    /// Measure recall and load on labelled cases
    Eval(Box<eval::Args>),
    /// Show what real requests cost and saved, from the ledger
    Stats(stats::Args),
    /// Give a host hints, and shorten its skill listing where that is safe; with no host, show what would gain
    Install(install::Args),
    /// Take out what `install` put into a host, and nothing else
    Uninstall(install::UninstallArgs),
    /// Answer one of a host's events, given as JSON on standard input; `install` sets this up
    Hook(hook::Args),
    /// Search or read the skills that a host can load here; its agent runs this in mid-turn
    Skills(skills::Args),
    /// Serve skills and memories over MCP on stdio, and front other MCP servers' tools
    Serve(serve::Args),
    /// Compare memory selection with the full listing, and let it go live once the evidence allows
    Memory(memory::Args),
    /// Pick up your own words, and the hints that you have no use for, from past requests
    Learn(learn::Args),
    /// Show where an agent's fixed input goes, and what could be trimmed; changes nothing
    Audit(audit::Args),
    /// Keep a project's goal, decisions and next action in one short file
    Capsule(capsule::Args),
    /// Choose which messages of a long conversation to send
    History(history::Args),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  skillroute completions zsh > ~/.zfunc/_skillroute")]
    Completions { shell: clap_complete::Shell },
    #[command(name = background::SUBCOMMAND, hide = true)]
    Background { job: PathBuf },
    #[command(hide = true)]
    Binding,
}

/// The whole of the `skillroute` executable. It is not part of the library's API.
pub fn run_command_line() -> ExitCode {
    #[cfg(unix)]
    survive_file_size_limit();
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && hook::is_called() => return hook::survive_usage_error(&error),
        Err(error) => error.exit(),
    };
    match run(cli.command, &cli.global) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if output::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::tell(format_args!("skillroute: {error}"));
            let is_no = matches!(error.downcast_ref(), Some(Error::UnknownId { .. } | Error::Excluded { .. }));
            ExitCode::from(if is_no || error.is::<Refusal>() { 1 } else { 2 })
        }
    }
}

/// Makes a write past `ulimit -f` fail like any other. Unlike ignoring the signal, a handler is not inherited by the
/// programs that we start.
#[cfg(unix)]
#[allow(unsafe_code)]
fn survive_file_size_limit() {
    extern "C" fn carry_on(_: libc::c_int) {}
    // SAFETY: the handler does nothing, so it may run at any moment.
    unsafe { libc::signal(libc::SIGXFSZ, carry_on as extern "C" fn(libc::c_int) as libc::sighandler_t) };
}

fn run(command: Command, global: &Global) -> anyhow::Result<()> {
    match command {
        Command::Build(args) => build::run(args, global),
        Command::Route(args) => route::run(args, global),
        Command::Search(args) => search::run(args, global),
        Command::List(args) => list::run(args, global),
        Command::Load(args) => load::run(args, global),
        Command::Eval(args) => eval::run(*args, global),
        Command::Stats(args) => stats::run(args, global),
        Command::Install(args) => install::run(args, global),
        Command::Uninstall(args) => install::uninstall(args, global),
        Command::Hook(args) => hook::run(args, global),
        Command::Skills(args) => skills::run(args, global),
        Command::Serve(args) => serve::run(args, global),
        Command::Memory(args) => memory::run(args, global),
        Command::Learn(args) => learn::run(args, global),
        Command::Audit(args) => audit::run(args, global),
        Command::Capsule(args) => capsule::run(args, global),
        Command::History(args) => history::run(args, global),
        Command::Binding => binding::run(global),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "skillroute", &mut script);
            output::print(&String::from_utf8_lossy(&script))
        }
        Command::Background { job } => {
            background::run_job(&job);
            Ok(())
        }
    }
}
