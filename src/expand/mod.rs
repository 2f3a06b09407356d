//! Which other words mean an entry. The only module that knows models.

use crate::entry::Entry;
use crate::progress::OnProgress;

/// Index terms near an entry's meaning, each weighted from 0 to 1.
#[derive(Clone, Debug, Default)]
pub(crate) struct Expansion {
    pub words: Vec<(String, f32)>,
}

#[derive(Debug, thiserror::Error)]
#[error("this build of skillroute cannot run the model {0:?}; build without --model")]
pub(crate) struct ExpandError(String);

pub(crate) fn expand(model: &str, _entries: &[Entry], _progress: OnProgress) -> Result<Vec<Expansion>, ExpandError> {
    Err(ExpandError(model.to_owned()))
}
