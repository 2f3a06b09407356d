//! Runs the selector on labelled cases: the built-in samples, or a user's cases about their own memories.

use std::path::Path;

use rayon::prelude::*;

use super::samples;
use crate::entry::Kind;
use crate::error::{Error, Result};
use crate::eval::cases::{self, CaseFile};
use crate::eval::run::Registries;
use crate::files::data::{Object, as_list, field, text_field};
use crate::index::Index;
use crate::route::render::Hints;
use crate::router::{Request, Router};
use crate::source::{self, Registry};
use crate::state::evidence::Tally;
use crate::state::labels::Judgement;
use crate::state::learned::Requests;
use crate::state::{day_of, now_ms};

/// The tally, and warnings.
pub(super) fn measure(router: &Router, cases: Option<&Path>) -> Result<(Tally, Vec<String>)> {
    let Some(path) = cases else { return Ok((on_samples(router)?, Vec::new())) };
    super::label::require_memories(router)?;
    let file = CaseFile::read(path)?;
    let registries = Registries::open(router, &file, &["required", "stale", "overridden"])?;
    let cases: Vec<_> = file.cases.iter().map(|case| (&**registries.of(case), &case.fields)).collect();
    Ok((tally(router, &cases, &day_of(now_ms()))?, registries.warnings))
}

/// With the user's model and ranking, but none of their memories, pins or learned requests.
fn on_samples(user: &Router) -> Result<Tally> {
    let mut router = Router::new(&user.folder, Kind::Memory, []).with_settings(user.settings.clone());
    router.recipe.model.clone_from(&user.recipe.model);
    router.settings.pin.clear();
    router.settings.index.exact_tokens = false;
    // The length of the index folder's path must not move the load.
    router.hints = Some(Hints::commands(" --kind memory", None));

    let entries = source::memory::from_texts(samples::NOTES, samples::JSON_LINES);
    let index = router.assemble_fully(&Registry { entries, ..Registry::default() }, Some(&Requests::new()), &|_| {})?;
    let rows = cases::rows(samples::CASES, "jsonl")
        .map_err(|syntax| Error::invalid(Path::new("the built-in cases"), Some(syntax.line), syntax.problem))?;
    let cases: Vec<_> = rows.iter().filter_map(|(_, row)| Some((&index, row.as_object()?))).collect();
    tally(&router, &cases, samples::DAY)
}

fn tally(router: &Router, cases: &[(&Index, &Object)], day: &str) -> Result<Tally> {
    let run = |&(index, case): &(&Index, &Object)| {
        let list = |name| field(case, &[name]).map(as_list).unwrap_or_default();
        // Only a case that has something outdated or overridden to offer can show that it is not offered.
        let trap = |name| Some(list(name)).filter(|ids| !ids.is_empty());
        let judgement = Judgement::new(list("required"), trap("stale"), trap("overridden"));
        let (query, scope) = (text_field(case, &["query"]).unwrap_or_default(), text_field(case, &["scope"]));
        let mut turn =
            router.memory_turn_on(index, Request { scope: scope.as_deref(), ..Request::new(&query) }, day)?;
        Router::note_withheld(&mut turn, &index.records().map_err(|_| router.damaged())?, &judgement, day);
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
        assert_eq!(essence(source::memory::from_texts(samples::NOTES, samples::JSON_LINES)), essence(on_disk.entries));
    }
}
