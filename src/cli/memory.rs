//! `skillroute memory`.

use super::common::Global;

#[derive(clap::Args)]
#[command(hide = true)]
pub(super) struct Args {}

pub(super) fn run(_args: Args, _global: &Global) -> anyhow::Result<()> {
    anyhow::bail!("`memory` is not available in this version")
}
