//! Offers an AI agent only the skills, tools and memories that a request needs.
//!
//! A [`Router`] keeps a keyword index of a registry. For each request it serves a shortlist, or the full listing when it
//! cannot tell, and logs what that cost. The sources stay the truth: an index that is missing, damaged or stale is
//! repaired or bypassed, never trusted.
//!
//! ```
//! use skillroute::{Kind, Outcome, Router, Source};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let (index_folder, skills) = (scratch.path().join("index"), scratch.path().join("skills.yaml"));
//! # std::fs::write(&skills, "tide-report: Write the harbour tide report\nimage-resize: Resize photos\n")?;
//! let router = Router::new(&index_folder, Kind::Skill, [Source::new(skills)]);
//!
//! let answer = router.route("do today's tide report")?;
//! assert_eq!(answer.outcome, Outcome::Hit);
//! println!("{}", answer.text); // Hand this to the model in place of the whole registry.
//!
//! let skill = router.load(&answer.candidates[0].id, None)?;
//! assert!(skill.text.contains("harbour"));
//!
//! // After a build, the folder alone is enough. The answer can name your agent's own tools.
//! router.build()?;
//! let router = Router::open(&index_folder, Kind::Skill)?.with_hints("`read_skill`", "`find_skill`", "`all_skills`");
//! assert!(router.route("resize photos")?.text.contains("with `read_skill`"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//!
//! - `model` (default): [`Router::with_model`] can run a sentence encoder while building.
//! - `mcp` (default): the command can serve the Model Context Protocol.

use skillroute_core::internal::{
    clock, cost, entry, error, files, index, limits, memory, metrics, present, progress, route, secrets, settings,
    source, state, store, text, turn,
};

// Each module uses only the core and those above it.
#[doc(hidden)]
pub mod binding;
mod measure;

mod context;
mod report;

mod hosts;

mod hook;

mod install;
#[cfg(feature = "mcp")]
mod mcp;

mod cli;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;

#[doc(hidden)]
pub use cli::run_command_line;
pub use skillroute_core::{
    Amount, Answer, BuildReport, Call, Candidate, CaseResult, Cost, Costs, Error, Estimate, EvalReport, Hints, Kind,
    Listed, Loaded, Outcome, Priced, Reason, Repair, Request, Result, Router, Settings, Source, Stats, Tally,
    ToolFormat, UnknownKind, Via, default_index_folder,
};
