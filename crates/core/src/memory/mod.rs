//! Which memories does a request get, and may that choice go live? All of memory's policy is here.
//!
//! Selection stays in shadow until it is promoted: the agent gets the full listing, and the ledger gets the choice.

pub mod criteria;
mod demotion;
pub mod labels;
mod observe;
mod occasion;
mod passage;
pub mod promotion;
mod select;
mod trace;
mod words;

pub use demotion::{change_gate, selector, settle};
pub(crate) use demotion::{is_live, notice_of_demotion, review_promotion};
pub(crate) use observe::asked;
pub use observe::drawn_on;
pub(crate) use occasion::Occasion;
pub(crate) use passage::show_what_matched;
pub(crate) use select::{add, rules, select};
pub use trace::note_withheld;
pub(crate) use trace::{trace, warn_if_outdated};
