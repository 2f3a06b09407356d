//! Runs the selector on labelled cases: the built-in samples, or a user's cases about their own memories.

use std::path::Path;

use rayon::prelude::*;

use super::samples;
use crate::clock::{day_of, now_ms};
use crate::entry::Kind;
use crate::error::{Error, Result};
use crate::files::data::{Object, as_list, field, text_field};
use crate::measure::eval::cases::{self, CaseFile};
use crate::memory::evidence::Tally;
use crate::memory::labels::Judgement;
use crate::present::{Conversation, Surface, Wording};
use crate::source::{self, Registry};
use crate::state::learned::Requests;
use crate::store::Store;
use crate::turn::{self, MemoryMode, Request};

/// The tally, and warnings.
pub(super) fn measure(store: &Store, cases: Option<&Path>) -> Result<(Tally, Vec<String>)> {
    let Some(path) = cases else { return Ok((on_samples(store)?, Vec::new())) };
    super::label::require_memories(store)?;
    let file = CaseFile::read(path)?;
    let registries = file.registries(store, &["required", "stale", "overridden"], &|_| false)?;
    let cases: Vec<_> = file.cases.iter().map(|case| (registries.of(case), &case.fields)).collect();
    Ok((tally(&cases, &day_of(now_ms()))?, registries.warnings))
}

/// With the user's model and ranking, but none of their memories, pins or learned requests.
fn on_samples(user: &Store) -> Result<Tally> {
    let mut store = Store::new(&user.folder, Kind::Memory, []).with_settings(user.settings.clone());
    store.recipe.model.clone_from(&user.recipe.model);
    store.settings.pin.clear();
    store.settings.index.exact_tokens = Some(false);
    // The length of the index folder's path must not move the load.
    store.wording = Some(Wording::commands(" --kind memory", None));

    let entries = source::memories_from_texts(samples::NOTES, samples::JSON_LINES);
    let store =
        store.frozen_at(store.trial(&Registry { entries, ..Registry::default() }, Some(&Requests::new()), None)?);
    let rows = cases::rows(samples::CASES, "jsonl")
        .map_err(|syntax| Error::invalid(Path::new("the built-in cases"), Some(syntax.line), syntax.problem))?;
    let cases: Vec<_> = rows.iter().filter_map(|(_, row)| Some((&store, row.as_object()?))).collect();
    tally(&cases, samples::DAY)
}

fn tally(cases: &[(&Store, &Object)], day: &str) -> Result<Tally> {
    let run = |&(store, case): &(&Store, &Object)| {
        let list = |name| field(case, &[name]).map(as_list).unwrap_or_default();
        // Only a case that has something outdated or overridden to offer can show that it is not offered.
        let trap = |name| Some(list(name)).filter(|ids| !ids.is_empty());
        let judgement = Judgement::new(list("required"), trap("stale"), trap("overridden"));
        let (query, scope) = (text_field(case, &["query"]).unwrap_or_default(), text_field(case, &["scope"]));
        let request = Request { scope: scope.as_deref(), memory: MemoryMode::LiveOn(day), ..Request::new(&query) };
        let line = turn::take(store, request, &Surface::default(), &Conversation::default())?.line;
        let mut turn = line.memory.unwrap_or_default();
        crate::memory::note_withheld(&mut turn, &store.records()?.0, &judgement, day);
        Ok((turn, judgement))
    };
    let mut tally = Tally::default();
    let judged = cases.par_iter().map(run).collect::<Result<Vec<_>>>()?;
    judged.iter().for_each(|(turn, judgement)| tally.judge(turn, judgement));
    Ok(tally)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Source;

    #[test]
    fn the_built_in_samples_are_the_fixtures() {
        let folder = Source::memory(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/memories"));
        let on_disk = source::read_all(Kind::Memory, &[folder], &[], Path::new("")).unwrap();
        assert_eq!(on_disk.notes, []);
        let essence = |entries: Vec<crate::entry::Entry>| {
            let mut all: Vec<_> = entries.into_iter().map(|entry| (entry.id, entry.body, entry.facts)).collect();
            all.sort_by(|a, b| a.0.cmp(&b.0));
            all
        };
        assert_eq!(essence(source::memories_from_texts(samples::NOTES, samples::JSON_LINES)), essence(on_disk.entries));
    }
}
