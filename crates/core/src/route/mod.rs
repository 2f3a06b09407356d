//! Which entries, or the full listing. Pure: no clock, environment or I/O.

mod answer;
mod choice;
mod choose;
pub mod cut;
pub mod evidence;
mod hint;
mod learned;
mod lists;
mod named;
mod query;
pub mod rank;
#[cfg(test)]
mod tests;
mod tuning;
mod typo;

pub use answer::{Answer, Candidate, Cost, Outcome, Reason, Via};
pub use choice::{Choice, LeftOut, Offer, Why};
pub use choose::{Query, choose, choose_without_index, pinned, search};
pub use named::bounded;
