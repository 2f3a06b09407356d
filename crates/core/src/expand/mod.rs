//! Which other words mean an entry. The only module that knows models.
//!
//! A sentence encoder places entries and single words in one space while the index is built. Each entry keeps its
//! nearest words as further postings, so that a route stays a look-up.

#[cfg(feature = "model")]
mod bert;
#[cfg(feature = "model")]
mod cache;
#[cfg(feature = "model")]
mod encoder;
mod error;
#[cfg(feature = "model")]
mod hub;
#[cfg(feature = "model")]
mod matrix;
#[cfg(feature = "model")]
mod nearest;
#[cfg(feature = "model")]
mod pooling;
#[cfg(feature = "model")]
mod vocabulary;
#[cfg(feature = "model")]
mod weights;

use std::sync::Arc;

pub use error::ExpandError;
#[cfg(feature = "model")]
pub use nearest::expand;

/// Index terms near an entry's meaning, each weighted from 0 to 1.
#[derive(Clone, Debug, Default)]
pub struct Expansion {
    pub words: Vec<(Arc<str>, f32)>,
}

#[cfg(not(feature = "model"))]
pub fn expand(
    _model: &str,
    _entries: &[crate::entry::Entry],
    _progress: crate::progress::OnProgress,
) -> Result<Vec<Expansion>, ExpandError> {
    Err(ExpandError::Unsupported)
}
