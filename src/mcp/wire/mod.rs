//! MCP as it is on the wire, for both sides of the gateway.
//!
//! Messages stay text, and only their outer fields are read. A tree would round long numbers, refuse `1e400`, and take
//! ten times the memory.

mod json;
mod lines;
mod message;

pub(super) use json::{Object, items, map_strings, mend, messages};
pub(super) use lines::{Frame, QUEUED_MESSAGES, read_line, write_lines};
pub(super) use message::{RpcError, notification, request, response};

/// The revisions that open with a handshake, oldest first.
pub(super) const HANDSHAKE_REVISIONS: [&str; 4] = ["2024-11-05", "2025-03-26", "2025-06-18", LAST_HANDSHAKE_REVISION];
pub(super) const LAST_HANDSHAKE_REVISION: &str = "2025-11-25";
/// It has no sessions: each request says in its `_meta` who sends it.
pub(super) const STATELESS_REVISION: &str = "2026-07-28";

/// The keys of `_meta` that start so describe one hop, and are not passed on.
pub(super) const PROTOCOL_KEYS: &str = "io.modelcontextprotocol/";
pub(super) const REVISION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub(super) const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";

/// The largest message, from the client or from a server.
pub(super) const MAX_MESSAGE_BYTES: usize = crate::limits::LINE_BYTES as usize;

/// Who we are, to the client and to servers.
pub(super) fn identity() -> serde_json::Value {
    serde_json::json!({"name": "skillroute", "version": env!("CARGO_PKG_VERSION")})
}
