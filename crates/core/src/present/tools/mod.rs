//! A tools array that its API accepts: each tool's shape and schema, the rules for the whole, and the tool that asks
//! for more.

mod array;
mod flatten;
mod schema;
mod search;
mod shape;

pub use array::{Sent, Unsent, sendable, write};
pub use search::{search_result, search_tool};
