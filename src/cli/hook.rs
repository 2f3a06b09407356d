//! `skillroute hook`.

use super::common::Global;

#[derive(clap::Args)]
#[command(hide = true)]
pub(super) struct Args {}

pub(super) fn run(_args: Args, _global: &Global) -> anyhow::Result<()> {
    anyhow::bail!("`hook` is not available in this version")
}

/// Whether the arguments, which did not parse, were meant for this command.
pub(super) fn is_called() -> bool {
    std::env::args_os().nth(1).is_some_and(|word| word == "hook")
}

/// Exit code 2 would block the user's prompt.
pub(super) fn survive_usage_error(error: &clap::Error) -> std::process::ExitCode {
    super::output::tell(error);
    std::process::ExitCode::SUCCESS
}
