//! Drives the real binary, one module for each topic.

mod sandbox;

mod catalogue;
mod context;
mod edits;
mod eval;
mod expansion;
#[cfg(unix)]
mod faults;
#[cfg(unix)]
mod growth;
mod help;
mod hints;
mod hosts;
mod inputs;
mod languages;
mod layers;
mod learn;
mod ledger;
mod library;
#[cfg(feature = "mcp")]
mod mcp;
mod memory;
mod phases;
mod price;
mod properties;
mod ranking;
mod registries;
mod repair;
mod repository;
mod requests;
mod routing;
mod secrets;
mod tools;
mod triggers;
