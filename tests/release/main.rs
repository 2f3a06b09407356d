//! What release a35200e promised: its stored formats, library, commands and MCP tools keep working.

mod api;
mod commands;
#[cfg(unix)]
mod hosts;
#[cfg(feature = "mcp")]
mod mcp;
mod sha256;
mod stored;
mod world;
