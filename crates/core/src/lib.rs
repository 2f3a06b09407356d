//! The part of skillroute that builds, routes and loads, without the command and its crates. The `skillroute` crate
//! re-exports every item documented here; start at [`Router`].
//!
//! No feature is on by default. `tokens` counts tokens exactly in a build, where they are otherwise estimated, and
//! `model` lets [`Router::with_model`] run a sentence encoder.

#![allow(missing_docs, reason = "`internal` makes items public that are no part of the API")]

// Each module uses only those above it. The blank lines keep rustfmt from sorting them.
mod limits;

mod secrets;

mod entry;

mod error;

mod progress;

mod clock;

mod files;

mod settings;

mod text;

mod source;

mod index;

#[cfg(feature = "model")]
mod expand;

mod route;

mod present;

mod state;

mod cost;

mod store;

mod memory;

mod turn;

mod metrics;

#[warn(missing_docs)]
mod router;

#[doc(hidden)]
pub mod internal;

pub use cost::{Amount, Priced};
pub use entry::{Kind, UnknownKind};
pub use error::{Error, Result};
pub use metrics::interval::Estimate;
pub use metrics::report::EvalReport;
pub use metrics::run::CaseResult;
pub use metrics::stats::{Costs, Hints, Stats, Tally};
pub use route::{Answer, Candidate, Cost, Outcome, Reason, Via};
pub use router::Router;
pub use settings::Settings;
pub use source::Source;
pub use source::tool::ToolFormat;
pub use state::default_index_folder;
pub use store::{BuildReport, Listed, Repair};
pub use turn::{Call, Loaded, Request};
