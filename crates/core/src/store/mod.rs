//! Which index is sound? One registry in one index folder: its sources, its settings, and the index that caches them.

mod ask;
pub mod background;
mod build;
mod current;
mod held;
mod lookup;
mod patch;
mod repair;
mod snapshot;
mod sweep;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::entry::Kind;
use crate::error::{Error, Result};
use crate::index::Index;
use crate::present::Wording;
use crate::settings::Settings;
use crate::source::{self, InMemoryEntries, Source};
use crate::state::remembered::{self, Recipe};
use crate::state::{self, learned};
use crate::text;
pub use build::{BuildReport, Built};
pub use lookup::Listed;
pub use snapshot::{Health, Need, Snapshot};

/// What a route does when it finds the index missing, damaged or stale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Repair {
    /// Rebuild if that fits the repair budget; else fall back, and rebuild in the background.
    #[default]
    Quick,
    /// Rebuild, however long it takes.
    Wait,
    /// Fall back, and change nothing.
    Never,
}

/// Making one touches no file, and each call checks the sources first.
#[derive(Clone)]
pub struct Store {
    pub folder: PathBuf,
    pub kind: Kind,
    pub recipe: Recipe,
    pub settings: Settings,
    pub repair: Repair,
    pub logs: bool,
    /// The sources were given for this call alone, so their index is kept apart and built on first use.
    pub transient: bool,
    /// The `skillroute` executable, for rebuilding in a process that outlives this one. Without it a thread is used.
    pub program: Option<PathBuf>,
    /// Flags that the commands in an answer need, beyond `--index` and `--kind`; each starts with a space.
    pub extra_flags: String,
    /// Replaces those commands.
    pub wording: Option<Wording>,
    /// The user has named the sources just now, so one that cannot be used is an error and not a warning.
    needs_every_source: bool,
    /// Set once a program has added or removed entries.
    given: Option<Arc<InMemoryEntries>>,
    cached: Arc<Mutex<Option<Arc<Index>>>>,
    /// Answers everything in place of the index on disk, with no further check.
    frozen: Option<Arc<Index>>,
}

impl Store {
    pub fn new(folder: impl AsRef<Path>, kind: Kind, sources: impl IntoIterator<Item = Source>) -> Store {
        Store {
            folder: Source::new(folder).path,
            kind,
            recipe: Recipe { sources: sources.into_iter().collect(), model: None },
            settings: Settings::default(),
            repair: Repair::default(),
            logs: true,
            transient: false,
            program: None,
            extra_flags: String::new(),
            wording: None,
            needs_every_source: false,
            given: None,
            frozen: None,
            cached: Arc::default(),
        }
    }

    /// Over what `build` last indexed in `folder`, with the default settings.
    pub fn remembered(folder: &Path, kind: Kind) -> Result<Store> {
        let recipe = remembered::recipes(folder)?.remove(&kind);
        let recipe = recipe.ok_or_else(|| Error::no_sources(kind, folder))?;
        Ok(Store::new(folder, kind, []).with_recipe(recipe))
    }

    /// Over the sources that `--from` names.
    pub fn for_one_command(folder: &Path, kind: Kind, sources: Vec<Source>) -> Result<Store> {
        sources.iter().try_for_each(Source::require)?;
        let extra_flags = sources.iter().map(|source| flag("--from", &source.path)).collect();
        Ok(Store { extra_flags, needs_every_source: true, ..Store::new(folder, kind, sources).transient() })
    }

    /// For the `skillroute` executable, which was given `config` as `--config`.
    pub fn in_command(mut self, config: Option<&Path>) -> Store {
        self.extra_flags.extend(config.map(|file| flag("--config", &Source::new(file).path)));
        Store { program: std::env::current_exe().ok(), ..self }
    }

    pub fn transient(self) -> Store {
        Store { transient: true, ..self }
    }

    pub fn with_recipe(self, recipe: Recipe) -> Store {
        Store { recipe, ..self }
    }

    pub fn with_repair(self, repair: Repair) -> Store {
        Store { repair, ..self }
    }

    pub fn with_wording(self, wording: Wording) -> Store {
        Store { wording: Some(wording), ..self }
    }

    pub fn with_settings(self, settings: Settings) -> Store {
        Store { settings, ..self }
    }

    /// `model` is a Hugging Face name, or a folder.
    pub fn with_model(mut self, model: impl Into<String>) -> Store {
        let model = model.into();
        let is_folder = Path::new(&model).is_dir();
        self.recipe.model =
            Some(if is_folder { Source::new(&model).path.to_string_lossy().into_owned() } else { model });
        self
    }

    pub fn with_ledger(self, logs: bool) -> Store {
        Store { logs, ..self }
    }

    /// Answers from `index` alone. It checks nothing and leaves no trace.
    pub fn frozen_at(&self, index: Arc<Index>) -> Store {
        Store { frozen: Some(index), logs: false, ..self.clone() }
    }

    pub(crate) fn is_frozen(&self) -> bool {
        self.frozen.is_some()
    }

    /// Names the index file and its locks: one for each kind and set of sources, so that projects never evict each other.
    fn index_name(&self) -> String {
        let sources = serde_json::to_vec(&self.recipe.sources).unwrap_or_default();
        format!("{}{}-{:016x}", if self.transient { "from-" } else { "" }, self.kind, xxh3_64(&sources))
    }

    pub fn index_path(&self) -> PathBuf {
        self.folder.join(self.index_name() + ".idx")
    }

    fn lock_path(&self, purpose: &str) -> PathBuf {
        self.folder.join("locks").join(format!("{}.{purpose}", self.index_name()))
    }

    /// Covers all that shapes an index, except the content of the sources.
    fn fingerprint(&self) -> u64 {
        let learned = source::stamp_of(&learned::path(&self.folder, self.kind));
        let Settings { exclude, aliases, .. } = &self.settings;
        let versions = (env!("CARGO_PKG_VERSION"), source::READER_VERSION);
        let inputs = (self.kind, &self.recipe, exclude, aliases, learned, versions);
        let changes = self.given.as_ref().map_or(0, |given| given.revision);
        xxh3_64_with_seed(&serde_json::to_vec(&inputs).unwrap_or_default(), changes)
    }

    pub fn wording(&self, conversation: Option<&str>) -> Wording {
        self.own_wording().unwrap_or_else(|| Wording::commands(&self.flags(), conversation))
    }

    /// The caller's, or else tools' names where no command could reach the entries.
    pub fn own_wording(&self) -> Option<Wording> {
        self.wording.clone().or_else(|| self.given.as_ref().map(|_| Wording::tools(self.kind)))
    }

    /// What a printed command needs to reach this registry.
    pub(crate) fn flags(&self) -> String {
        let mut flags = self.extra_flags.clone();
        if self.kind != Kind::Skill {
            flags += &format!(" --kind {}", self.kind);
        }
        if state::default_index_folder().as_ref() != Some(&self.folder) {
            flags += &flag("--index", &self.folder);
        }
        flags
    }
}

fn flag(name: &str, path: &Path) -> String {
    format!(" {name} {}", text::shell_word(&path.to_string_lossy()))
}
