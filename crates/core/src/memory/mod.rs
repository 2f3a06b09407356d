//! Which memories does a request get, and may that choice go live? All of memory's policy is here.
//!
//! Selection stays in shadow until it is promoted: the agent gets the full listing, and the ledger gets the choice.

pub mod evidence;
pub mod labels;
mod overrule;
pub mod promotion;
mod select;
mod standing;
mod trace;

pub(crate) use select::{Occasion, rules_alone, select};
pub use standing::{change_gate, selector, settle};
pub(crate) use standing::{is_live, notice_of_demotion, review_promotion};
pub use trace::note_withheld;
pub(crate) use trace::{trace, warn_if_outdated};
