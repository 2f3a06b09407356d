//! A tools array that its API accepts: each tool's shape and schema, the rules for the whole, and the tools that reach
//! the rest.

mod arguments;
mod array;
mod flatten;
mod schema;
mod search;
mod shape;

pub use arguments::faults;
pub use array::{Sent, Unsent, sendable, write};
pub use search::{Found, fixed_tools, hint_messages, hint_text, loaded};
