//! `skillroute serve`.

use std::path::PathBuf;

use super::common::Global;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillroute serve --servers ~/mcp.json --deny 'github/delete_*'")]
#[cfg_attr(not(feature = "mcp"), allow(dead_code))]
pub(super) struct Args {
    /// An `mcpServers` JSON file of the servers to put behind the gateway
    #[arg(long, value_name = "FILE")]
    servers: Option<PathBuf>,
    /// List these tools directly: an id, a server or a tool's name, with `*` as a wildcard; repeatable
    #[arg(long, value_name = "PATTERN")]
    pin: Vec<String>,
    /// Neither list nor call these; repeatable
    #[arg(long, value_name = "PATTERN")]
    deny: Vec<String>,
    /// Offer only the tools that their servers mark as read-only
    #[arg(long)]
    read_only: bool,
    /// Ask every server for its tools, even where they are cached
    #[arg(long)]
    refresh: bool,
    /// How the gateway has a large set of tools indexed in a process of its own.
    #[arg(long, hide = true)]
    index_tools: bool,
}

#[cfg(feature = "mcp")]
pub(super) fn run(args: Args, global: &Global) -> anyhow::Result<()> {
    use crate::mcp;

    if args.index_tools {
        return Ok(mcp::index_tools()?);
    }
    let Args { servers, pin, deny, read_only, refresh, .. } = args;
    let refusal = servers.as_deref().and_then(crate::install::moved_servers::refusal);
    let (folder, settings) = (global.folder()?, global.settings()?);
    Ok(mcp::serve(&mcp::Options { folder, settings, servers, pin, deny, read_only, refresh, refusal })?)
}

#[cfg(not(feature = "mcp"))]
pub(super) fn run(_args: Args, _global: &Global) -> anyhow::Result<()> {
    anyhow::bail!("this copy was built without MCP; install it again with the `mcp` feature")
}
