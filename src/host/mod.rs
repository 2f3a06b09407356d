//! How each agent program speaks to the router: where its skills are, how it is wired, and what its hook answers.

// What all hosts share.
mod adapter;
mod carrier;
pub(crate) mod config;
mod discovery;
mod edits;
mod error;
mod folders;
pub(crate) mod history;
mod plugin;
mod prompt;
pub(crate) mod servers;
mod site;
mod spec;
mod usage;
mod wiring;

// The hosts.
mod claude_code;
mod codex;
mod gemini;
mod hermes;
mod openclaw;
mod opencode;
mod pi;
mod table;

// What is done with one.
pub(crate) mod audit;
pub(crate) mod hook;
pub(crate) mod install;
mod library;
pub(crate) mod memory_share;
mod records;
pub(crate) mod replay;
mod rules;
mod session;
pub(crate) mod skills;
pub(crate) mod stats;

pub(crate) use discovery::Place;
pub(crate) use error::HostError;
pub(crate) use library::{Library, Setup};
#[cfg(feature = "mcp")]
pub(crate) use rules::forbidden_tools;
pub(crate) use site::{Environment, Site};
pub(crate) use spec::Host;
pub(crate) use table::discover_everything;
pub(crate) use wiring::Wiring;
