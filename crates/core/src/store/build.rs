//! From sources to a saved index, reusing what the index before it knew.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::Store;
use crate::entry::Entry;
use crate::error::{Error, Result};
use crate::files::{self, Durability, Lock};
use crate::index::{self, Counting, Draft, ExpansionTerms, Index, Patching, Provenance, Record, Stopped};
use crate::present;
use crate::progress::OnProgress;
use crate::source::{self, Registry, Source};
use crate::state::learned::{self, Requests};
use crate::state::remembered;
use crate::text;

/// Builds of one index take turns, to spare the work. After this long one goes ahead anyway, which is safe.
const BUILD_PATIENCE: Duration = Duration::from_secs(600);
/// Of the entries' whole texts, or failing that of their descriptions.
const BYTES_COUNTED: usize = 1 << 20;

type Expansions = Vec<ExpansionTerms>;

/// What [`Router::build`](crate::Router::build) did.
#[derive(Clone, Debug, serde::Serialize)]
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

impl Effort<'_> {
    pub const QUICK: Self = Effort::Quick { deadline: None };
}

/// An index that was just built and remembered.
pub struct Built {
    pub index: Arc<Index>,
    /// What the user should know of the sources that were remembered before.
    pub notes: Vec<String>,
}

impl Store {
    pub fn read_registry(&self) -> Result<Registry> {
        // Creating the folder later would change the stamp of a source that holds it.
        let _ = self.given.is_none().then(|| files::create_private_folder(&self.folder));
        self.peek_at_registry()
    }

    /// Reads the sources without creating the index folder.
    pub fn peek_at_registry(&self) -> Result<Registry> {
        let given = self.given.clone().unwrap_or_default();
        source::read_with(self.kind, &self.recipe.sources, &self.settings.exclude, &self.folder, &given)
    }

    /// Builds, and unless entries are held in memory, makes these the sources that the folder remembers. On failure nothing has changed.
    pub fn build(&self, registry: &Registry, progress: OnProgress) -> Result<Built> {
        let known = remembered::recipes(&self.folder).ok().and_then(|mut recipes| recipes.remove(&self.kind));
        let is_new =
            |source: &&Source| !source.optional && known.as_ref().is_none_or(|it| !it.sources.contains(source));
        self.recipe.sources.iter().filter(is_new).try_for_each(Source::require)?;
        if registry.entries.is_empty() && !registry.vanished.is_empty() {
            let (plural, causes) = (self.kind.plural(), registry.vanished.join("; "));
            let problem = format!("no source of {plural} can be read, so nothing was built: {causes}");
            return Err(Error::invalid(&self.folder, None, problem));
        }
        if self.given.is_some() {
            return Ok(Built { index: self.hold(registry, Effort::Full(progress))?, notes: Vec::new() });
        }
        let index = self.keep(self.rebuild(registry, progress)?);
        let replaced = remembered::remember(&self.folder, self.kind, self.recipe.clone())?;
        let mut notes = Vec::from_iter(replaced.warning);
        if let Some(before) = replaced.recipe.filter(|before| before.sources != self.recipe.sources) {
            notes.extend(before.sources.iter().filter(|source| !self.recipe.sources.contains(source)).map(|source| {
                format!("{} is no longer indexed; to keep it, name it beside the new sources", source.path.display())
            }));
            self.remove_index(&Store::new(&self.folder, self.kind, before.sources).index_path());
        }
        Ok(Built { index, notes })
    }

    /// Builds and saves the index alone.
    pub fn rebuild(&self, registry: &Registry, progress: OnProgress) -> Result<Index> {
        let _lock = self.build_lock();
        let index = self.assemble_whole(registry, self.saved().as_ref(), None, Effort::Full(progress))?;
        self.save(&index)?;
        Ok(index)
    }

    /// An index in memory, with these `learned` requests in place of the adopted ones if any are given.
    /// One made `like` another reuses its counts and expansions, so that no model runs.
    pub fn trial(&self, registry: &Registry, learned: Option<&Requests>, like: Option<&Index>) -> Result<Arc<Index>> {
        Ok(Arc::new(match like {
            Some(_) => self.assemble_whole(registry, like, learned, Effort::QUICK)?,
            None => self.assemble_whole(registry, self.saved().as_ref(), learned, Effort::Full(&|_| {}))?,
        }))
    }

    /// The index on disk, however stale.
    pub fn saved(&self) -> Option<Index> {
        Index::open(&self.index_path()).ok()
    }

    pub(super) fn build_lock(&self) -> Option<Lock> {
        Lock::acquire(&self.lock_path("build"), BUILD_PATIENCE).ok().flatten()
    }

    pub(super) fn assemble_whole(
        &self,
        registry: &Registry,
        earlier: Option<&Index>,
        learned: Option<&Requests>,
        effort: Effort,
    ) -> Result<Index> {
        let records = self.records_of(registry, earlier, effort);
        self.assemble(registry, &records, earlier, learned, effort)?
            .ok_or_else(|| self.cannot_build(Stopped::OutOfTime))
    }

    /// Unless the settings say otherwise, tokens are counted where that takes about a second.
    fn counting(&self, registry: &Registry, effort: Effort) -> Counting {
        let is_small = |text: fn(&Entry) -> &str| {
            registry.entries.iter().map(|entry| text(entry).len()).sum::<usize>() <= BYTES_COUNTED
        };
        match self.settings.index.exact_tokens {
            _ if !cfg!(feature = "tokens") || matches!(effort, Effort::Quick { .. }) => Counting::Estimate,
            Some(true) => Counting::Exact,
            None if is_small(|entry| &entry.whole) => Counting::Exact,
            None if is_small(Entry::summary) => Counting::Listing,
            _ => Counting::Estimate,
        }
    }

    pub(super) fn records_of(&self, registry: &Registry, earlier: Option<&Index>, effort: Effort) -> Arc<[Record]> {
        let earlier = earlier.and_then(|index| index.records().ok()).unwrap_or_default();
        index::records_of(&registry.entries, &earlier, self.counting(registry, effort), progress_of(effort)).into()
    }

    /// Unreadable pairs cost some recall, and `learn` reports them; failing here would cost every route.
    pub(super) fn adopted(&self) -> Requests {
        learned::requests_by_id(&self.folder, self.kind).unwrap_or_default()
    }

    /// With no model, and none of the fixed texts.
    pub(super) fn draft<'a>(
        &'a self,
        registry: &'a Registry,
        records: &'a [Record],
        learned: &'a Requests,
        effort: Effort<'a>,
    ) -> Draft<'a> {
        Draft {
            kind: self.kind,
            entries: &registry.entries,
            records,
            expansions: &[],
            learned,
            aliases: &self.settings.aliases,
            roots: self.recipe.sources.iter().map(|source| source.path.to_string_lossy().into_owned()).collect(),
            watch: &registry.watch,
            provenance: Provenance::default(),
            patching: Patching::of(self.kind, records.len(), &registry.watch),
            fixed_texts: Vec::new(),
            deadline: if let Effort::Quick { deadline } = effort { deadline } else { None },
            progress: progress_of(effort),
        }
    }

    /// `None` when the deadline passed.
    pub(super) fn assemble(
        &self,
        registry: &Registry,
        records: &[Record],
        earlier: Option<&Index>,
        learned: Option<&Requests>,
        effort: Effort,
    ) -> Result<Option<Index>> {
        let fingerprint = self.fingerprint();
        let (expansions, provisional) = match (&self.recipe.model, effort) {
            (None, _) => (Vec::new(), false),
            (Some(model), Effort::Full(progress)) => (expansions_by_model(model, &registry.entries, progress)?, false),
            (Some(_), Effort::Quick { .. }) => self.kept_expansions(records, earlier),
        };
        let (adopted, counting) = (self.adopted(), self.counting(registry, effort));
        let fixed_size = |line: String| {
            let stored = earlier.map(|index| index.size_of(&line)).filter(|size| !size.estimated);
            let size = stored.unwrap_or_else(|| counting.size(&line));
            (line, size)
        };
        let vanished = registry.vanished.iter().map(|message| text::one_line(message)).collect();
        let draft = Draft {
            expansions: &expansions,
            provenance: Provenance { fingerprint, model: self.recipe.model.clone(), provisional, vanished },
            fixed_texts: present::fixed_lines(self.kind, &self.wording(None)).into_iter().map(fixed_size).collect(),
            ..self.draft(registry, records, learned.unwrap_or(&adopted), effort)
        };
        match index::build(draft) {
            Ok(index) => Ok(Some(index)),
            Err(Stopped::OutOfTime) => Ok(None),
            Err(stopped) => Err(self.cannot_build(stopped)),
        }
    }

    pub fn cannot_build(&self, stopped: Stopped) -> Error {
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
        let pending = index.meta().provenance.provisional || records.iter().any(|r| !by_hash.contains_key(&r.hash));
        (records.iter().map(|record| by_hash.remove(&record.hash).unwrap_or_default()).collect(), pending)
    }

    /// Not synced: the checksums find what a power cut leaves, and the index is then rebuilt.
    pub(super) fn save(&self, index: &Index) -> Result<()> {
        files::write_atomically(&self.index_path(), index.file_bytes(), Durability::Cache)?;
        files::remove_abandoned(&self.folder);
        self.remove_unused_indexes();
        Ok(())
    }
}

fn progress_of(effort: Effort<'_>) -> OnProgress<'_> {
    match effort {
        Effort::Full(progress) => progress,
        Effort::Quick { .. } => &|_| {},
    }
}

#[cfg(feature = "model")]
fn expansions_by_model(model: &str, entries: &[Entry], progress: OnProgress) -> Result<Expansions> {
    crate::expand::expand(model, entries, progress).map_err(|error| Error::Model(error.into()))
}

#[cfg(not(feature = "model"))]
fn expansions_by_model(_: &str, _: &[Entry], _: OnProgress) -> Result<Expansions> {
    let problem =
        "this skillroute was built without the `model` feature; install the default build, or leave out --model";
    Err(Error::Model(problem.into()))
}
