//! The part of skillroute that builds, routes and loads, without the command and its crates. The `skillroute` crate
//! re-exports every item documented here; start at [`Router`].
//!
//! No feature is on by default. `tokens` counts tokens exactly in a build, where they are otherwise estimated, and
//! `model` lets [`Router::with_model`] run a sentence encoder.
//!
//! The hidden modules serve that command. They are no part of the API, and may change in any release.

// Each module uses only those above it.
#[doc(hidden)]
pub mod limits;

#[doc(hidden)]
pub mod secrets;

#[doc(hidden)]
pub mod entry;

#[doc(hidden)]
pub mod error;

#[doc(hidden)]
pub mod progress;

#[doc(hidden)]
pub mod clock;

#[doc(hidden)]
pub mod files;

#[doc(hidden)]
pub mod settings;

#[doc(hidden)]
pub mod text;

#[doc(hidden)]
pub mod expand;

#[doc(hidden)]
pub mod source;

#[doc(hidden)]
pub mod index;

#[doc(hidden)]
pub mod route;

#[doc(hidden)]
pub mod present;

#[doc(hidden)]
pub mod state;

#[doc(hidden)]
pub mod cost;

#[doc(hidden)]
pub mod store;

#[doc(hidden)]
pub mod memory;

#[doc(hidden)]
pub mod turn;

#[doc(hidden)]
pub mod score;

mod router;

pub use cost::Amount;
pub use entry::{Kind, UnknownKind};
pub use error::{Error, Result};
pub use route::{Answer, Candidate, Cost, Outcome, Reason, Via};
pub use router::Router;
pub use score::interval::Estimate;
pub use score::report::EvalReport;
pub use score::run::CaseResult;
pub use score::stats::{Costs, Hints, Stats, Tally};
pub use settings::Settings;
pub use source::Source;
pub use source::tool::ToolFormat;
pub use state::default_index_folder;
pub use store::{BuildReport, Listed, Repair};
pub use turn::{Loaded, Request};
