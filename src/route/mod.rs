//! Which entries, or the full listing, and at what cost. Pure: no clock, environment or I/O.

mod answer;
mod choose;
pub(crate) mod compact;
pub(crate) mod cut;
pub(crate) mod evidence;
mod learned;
mod lists;
mod named;
mod query;
pub(crate) mod rank;
pub(crate) mod render;
mod typo;

pub use answer::{Answer, Candidate, Cost, Outcome, Reason, Via};
pub(crate) use choose::{Choice, Offer, Wish, choose, choose_without_index, pinned, search};
pub(crate) use named::bounded;
