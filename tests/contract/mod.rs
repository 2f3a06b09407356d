//! What the manual shows: the library, the commands and the MCP tools.

mod api;
mod commands;
#[cfg(feature = "mcp")]
mod mcp;
