//! From sources to a saved index, reusing what the index before it knew.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::Router;
use crate::entry::Entry;
use crate::error::{Error, Result};
use crate::files::{self, Durability, Lock};
use crate::index::{self, Counting, Draft, ExpansionTerms, Index, Provenance, Record, Stopped, Tier, weigh};
use crate::progress::OnProgress;
use crate::route::render;
use crate::source::{self, Registry};
use crate::state::{learned, remembered};
use crate::{expand, text};

/// Builds of one index take turns, to spare the work. After this long one goes ahead anyway, which is safe.
const BUILD_PATIENCE: Duration = Duration::from_secs(600);
const TRANSIENT_INDEXES_KEPT: usize = 24;

type Expansions = Vec<ExpansionTerms>;

/// What [`Router::build`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BuildReport {
    /// How many entries were indexed.
    pub entries: usize,
    /// The size of the index file.
    pub index_bytes: u64,
    /// Each file that was skipped, merged, renamed or read leniently, with the reason.
    pub notes: Vec<String>,
}

/// How much a build may do.
#[derive(Clone, Copy)]
pub(super) enum Effort<'a> {
    /// No tokenizer and no model: stored counts and expansions are reused.
    Quick {
        deadline: Option<Instant>,
    },
    Full(OnProgress<'a>),
}

impl Router {
    /// Indexes the sources now, with the model, if any. On failure the old index stays.
    ///
    /// The folder then remembers the sources, for [`Router::open`] and for the commands that an answer names.
    /// Routing itself needs no call to this, since a route repairs what it finds.
    pub fn build(&self) -> Result<BuildReport> {
        let registry = self.read_registry()?;
        let index = self.build_from(&registry, &|_| {})?;
        remembered::remember(&self.folder, self.kind, self.recipe.clone())?;
        let notes = registry.vanished.iter().cloned().chain(registry.notes.iter().map(ToString::to_string)).collect();
        Ok(BuildReport { entries: index.entry_count(), index_bytes: index.file_bytes().len() as u64, notes })
    }

    pub(crate) fn read_registry(&self) -> Result<Registry> {
        // Creating the folder later would change the stamp of a source that holds it.
        let _ = files::create_private_folder(&self.folder);
        source::read_all(self.kind, &self.recipe.sources, &self.settings.exclude, &self.folder)
    }

    pub(super) fn build_lock(&self) -> Option<Lock> {
        Lock::acquire(&self.lock_path("build"), BUILD_PATIENCE).ok().flatten()
    }

    /// Builds and saves.
    pub(crate) fn build_from(&self, registry: &Registry, progress: OnProgress) -> Result<Index> {
        let _lock = self.build_lock();
        let index = self.assemble_fully(registry, None, progress)?;
        self.save(&index)?;
        Ok(index)
    }

    /// Builds in memory, with these learned pairs in place of the adopted ones if any are given.
    pub(crate) fn assemble_fully(
        &self,
        registry: &Registry,
        learned: Option<&BTreeMap<String, Vec<String>>>,
        progress: OnProgress,
    ) -> Result<Index> {
        let earlier = Index::open(&self.index_path()).ok();
        let records = self.records_of(registry, earlier.as_ref(), Effort::Full(progress));
        let index = self.assemble(registry, &records, earlier.as_ref(), learned, Effort::Full(progress))?;
        index.ok_or_else(|| self.cannot_build(Stopped::OutOfTime))
    }

    fn counting(&self, effort: Effort) -> Counting {
        let exact = matches!(effort, Effort::Full(_)) && self.settings.index.exact_tokens;
        if exact { Counting::Exact } else { Counting::Estimate }
    }

    pub(super) fn records_of(&self, registry: &Registry, earlier: Option<&Index>, effort: Effort) -> Arc<[Record]> {
        let earlier = earlier.and_then(|index| index.records().ok()).unwrap_or_default();
        index::records_of(&registry.entries, &earlier, self.counting(effort), progress_of(effort)).into()
    }

    /// `None` when the deadline passed.
    pub(super) fn assemble(
        &self,
        registry: &Registry,
        records: &[Record],
        earlier: Option<&Index>,
        learned: Option<&BTreeMap<String, Vec<String>>>,
        effort: Effort,
    ) -> Result<Option<Index>> {
        let fingerprint = self.fingerprint();
        let (expansions, expansion_pending) = match (&self.recipe.model, effort) {
            (None, _) => (Vec::new(), false),
            (Some(model), Effort::Full(progress)) => (expansions_by_model(model, &registry.entries, progress)?, false),
            (Some(_), Effort::Quick { .. }) => self.kept_expansions(records, earlier),
        };
        // Unreadable pairs cost some recall, and `learn` reports them; failing here would cost every route.
        let adopted = learned::requests_by_id(&self.folder, self.kind).unwrap_or_default();
        let fixed_size = |line: String| {
            let stored = earlier.map(|index| index.size_of(&line)).filter(|size| !size.estimated);
            let size = stored.unwrap_or_else(|| self.counting(effort).size(&line));
            (line, size)
        };
        let vanished = registry.vanished.iter().map(|message| text::one_line(message)).collect();
        let draft = Draft {
            kind: self.kind,
            entries: &registry.entries,
            records,
            expansions: &expansions,
            learned: learned.unwrap_or(&adopted),
            roots: self.recipe.sources.iter().map(|source| source.path.to_string_lossy().into_owned()).collect(),
            watch: &registry.watch,
            provenance: Provenance { fingerprint, model: self.recipe.model.clone(), expansion_pending, vanished },
            fixed_texts: render::fixed_lines(self.kind, &self.hints(None)).into_iter().map(fixed_size).collect(),
            deadline: if let Effort::Quick { deadline } = effort { deadline } else { None },
            progress: progress_of(effort),
        };
        match index::build(draft) {
            Ok(index) => Ok(Some(index)),
            Err(Stopped::OutOfTime) => Ok(None),
            Err(stopped) => Err(self.cannot_build(stopped)),
        }
    }

    pub(crate) fn cannot_build(&self, stopped: Stopped) -> Error {
        Error::invalid(&self.index_path(), None, stopped.to_string())
    }

    /// The expansions of unchanged entries, and whether any entry is left without one.
    fn kept_expansions(&self, records: &[Record], earlier: Option<&Index>) -> (Expansions, bool) {
        let same_model = earlier.filter(|index| index.meta().provenance.model == self.recipe.model);
        let Some((index, before, words)) = same_model.and_then(|i| Some((i, i.records().ok()?, i.expansions().ok()?)))
        else {
            return (Vec::new(), true);
        };
        let mut by_hash: FxHashMap<u64, _> = before.iter().map(|record| record.hash).zip(words).collect();
        let pending =
            index.meta().provenance.expansion_pending || records.iter().any(|r| !by_hash.contains_key(&r.hash));
        (records.iter().map(|record| by_hash.remove(&record.hash).unwrap_or_default()).collect(), pending)
    }

    /// Not synced: the checksums find what a power cut leaves, and the index is then rebuilt.
    pub(super) fn save(&self, index: &Index) -> Result<()> {
        files::write_atomically(&self.index_path(), index.file_bytes(), Durability::Cache)?;
        files::remove_abandoned(&self.folder);
        if self.transient {
            self.remove_old_transient_indexes();
        }
        Ok(())
    }

    fn remove_old_transient_indexes(&self) {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let is_transient = |name: &str| name.starts_with("from-") && name.ends_with(".idx");
        let mut by_age: Vec<_> = files
            .filter(|file| file.file_name().to_str().is_some_and(is_transient))
            .filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, file.path())))
            .collect();
        by_age.sort_unstable_by(|a, b| b.cmp(a));
        by_age.iter().skip(TRANSIENT_INDEXES_KEPT).for_each(|(_, path)| drop(fs::remove_file(path)));
    }
}

fn progress_of(effort: Effort<'_>) -> OnProgress<'_> {
    match effort {
        Effort::Full(progress) => progress,
        Effort::Quick { .. } => &|_| {},
    }
}

fn expansions_by_model(model: &str, entries: &[Entry], progress: OnProgress) -> Result<Expansions> {
    let expansions = expand::expand(model, entries, progress).map_err(|error| Error::Model(error.into()))?;
    let quantised = |(term, weight)| (term, weigh::impact(Tier::Expansion, weight));
    Ok(expansions.into_iter().map(|expansion| expansion.words.into_iter().map(quantised).collect()).collect())
}
