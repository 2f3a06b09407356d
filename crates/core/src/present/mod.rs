//! Which bytes does the agent read, in this budget? The only module that puts a choice into words.

pub mod catalogue;
pub mod compact;
mod conversation;
mod entries;
mod gloss;
mod hint;
mod memories;
mod page;
mod presenter;
mod surface;
pub mod tools;
mod topics;

pub use conversation::{Asked, Conversation, StandingArray};
pub use entries::{fixed_lines, listing};
pub use hint::further_names;
pub use memories::is_small;
pub use page::{Form, Presented};
pub use presenter::Presenter;
pub use surface::{Has, Repeats, Surface, Wording};
pub use topics::ACCOUNT_BYTES;
