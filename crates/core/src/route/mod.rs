//! Which entries, or the full listing. Pure: no clock, environment or I/O.

mod answer;
pub mod background_terms;
mod choice;
mod choose;
pub mod cut;
pub mod evidence;
mod explain;
mod features;
mod forms;
mod hint;
mod learned;
mod lists;
mod matches;
mod named;
mod pasted;
mod query;
pub mod rank;
mod refusal;
mod table;
#[cfg(test)]
mod tests;
mod translate;
mod tuning;
mod typo;
mod weights;
mod word;

pub use answer::{Answer, Candidate, Cost, Outcome, Reason, Via};
pub use choice::{Choice, LeftOut, Offer, Why, rounded};
pub use choose::{Query, choose, choose_without_index, pinned, search, terms_of};
pub use explain::explain;
pub use named::bounded;
pub use refusal::wanted;
pub use word::Reading;
