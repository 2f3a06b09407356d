//! Runs the selector on a user's labelled cases about their own memories.

use std::path::Path;

use rayon::prelude::*;

use crate::clock::{day_of, now_ms};
use crate::error::Result;
use crate::files::data::text_field;
use crate::measure::eval::cases::CaseFile;
use crate::memory::criteria::Scorecard;
use crate::memory::labels::Judgement;
use crate::metrics::case::Case;
use crate::present::{Conversation, Surface};
use crate::store::Store;
use crate::turn::{self, MemoryMode, Request};

/// The scorecard, and warnings.
pub(super) fn measure(store: &Store, path: &Path) -> Result<(Scorecard, Vec<String>)> {
    super::label::require_memories(store)?;
    let file = CaseFile::read(path)?;
    let registries = file.registries(store, &["required", "stale", "overridden"], &|_| false)?;
    let day = &day_of(now_ms());
    let run = |case: &Case| {
        // Only a case that has something outdated or overridden to offer can show that it is not offered.
        let trap = |name| Some(case.list(name)).filter(|ids| !ids.is_empty());
        let judgement = Judgement::new(case.required.clone(), trap("stale"), trap("overridden"));
        let (store, scope) = (registries.of(case), text_field(&case.fields, &["scope"]));
        let request = Request { scope: scope.as_deref(), memory: MemoryMode::LiveOn(day), ..Request::new(&case.query) };
        let line = turn::take(store, request, &Surface::default(), &Conversation::default())?.line;
        let mut turn = line.memory.unwrap_or_default();
        crate::memory::note_withheld(&mut turn, &store.records()?.0, &judgement, day);
        Ok((turn, judgement))
    };
    let mut scorecard = Scorecard::default();
    let judged = file.cases.par_iter().map(run).collect::<Result<Vec<_>>>()?;
    judged.iter().for_each(|(turn, judgement)| scorecard.judge(turn, judgement));
    Ok((scorecard, registries.warnings))
}
