//! Drives the real binary, one module for each topic.

mod sandbox;

mod context;
mod expansion;
mod hosts;
mod learn;
#[cfg(feature = "mcp")]
mod mcp;
mod memory;
mod ranking;
mod routing;
