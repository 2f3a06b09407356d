//! Which bytes does the agent read, in this budget? The only module that puts a choice into words.

mod brief;
pub mod catalogue;
pub mod compact;
mod conversation;
mod entries;
mod gloss;
mod memories;
mod page;
mod presenter;
mod surface;
pub mod tools;

pub use brief::{further_names, reminder};
pub use conversation::{Conversation, Described};
pub use entries::{fixed_lines, listing};
pub use page::{Form, Presented};
pub use presenter::Presenter;
pub use surface::{Has, Repeats, Shape, Surface, Wording};
