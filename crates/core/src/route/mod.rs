//! Which entries, or the full listing. Pure: no clock, environment or I/O.

mod answer;
mod choice;
mod choose;
mod clues;
pub mod cut;
pub mod evidence;
mod forms;
mod hint;
mod learned;
mod lists;
mod named;
mod query;
pub mod rank;
mod refusal;
pub mod talk;
#[cfg(test)]
mod tests;
mod translate;
mod tuning;
mod typo;
mod weights;
mod word;

pub use answer::{Answer, Candidate, Cost, Outcome, Reason, Via};
pub use choice::{Choice, LeftOut, Offer, Why};
pub use choose::{Query, choose, choose_without_index, explain, pinned, search, terms_of};
pub use named::bounded;
pub use word::Reading;
