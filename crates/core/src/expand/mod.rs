//! Which other words mean an entry. The only module that knows models.
//!
//! A sentence encoder places entries and single words in one space while the index is built. Each entry keeps its
//! nearest words as further postings, so that a route stays a look-up.

mod bert;
mod cache;
mod candidates;
mod encoder;
mod error;
mod hub;
mod matrix;
mod nearest;
mod pooling;
mod weights;

use error::ExpandError;
pub use nearest::expand;
