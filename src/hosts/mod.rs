//! The agent programs that skillroute knows: where each keeps its skills and settings, and what it sends of them.

// What all hosts share.
mod adapter;
pub(crate) mod catalogue_file;
pub(crate) mod config;
mod discovery;
pub(crate) mod edits;
mod error;
pub(crate) mod folders;
pub(crate) mod history;
mod home;
pub(crate) mod install_record;
mod plugin;
pub(crate) mod prompt;
pub(crate) mod spec;
pub(crate) mod usage;

// The hosts.
mod claude_code;
mod codex;
mod gemini;
mod hermes;
mod openclaw;
mod opencode;
mod pi;
mod table;

// One host, as this user has it.
pub(crate) mod audit;
mod registry;
mod setup;

pub(crate) use adapter::{Deferral, Recorded};
pub(crate) use discovery::Place;
pub(crate) use error::HostError;
pub(crate) use home::{Environment, HostHome};
pub(crate) use install_record::{InstallRecord, Mode};
pub(crate) use registry::HostRegistry;
pub(crate) use setup::Setup;
pub(crate) use spec::Host;
pub(crate) use table::discover_everything;
