//! What a release stored opens whole, and what it installed goes on working until it is upgraded or removed.

#[cfg(feature = "mcp")]
pub mod client;
#[cfg(unix)]
mod hosts;
mod stored;
pub mod world;
