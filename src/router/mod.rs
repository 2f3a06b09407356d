//! The library's front door: open, check, repair, route, record.

pub(crate) mod background;
mod build;
mod lookup;
mod memory;
mod open;
mod request;
mod serve;
mod trial;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use xxhash_rust::xxh3::xxh3_64;

use crate::entry::Kind;
use crate::error::{Error, Result};
use crate::index::Index;
use crate::route::render::Hints;
use crate::settings::Settings;
use crate::source::{self, Source};
use crate::state::remembered::{self, Recipe};
use crate::state::{self, learned};
use crate::text;
pub use build::BuildReport;
pub use lookup::{Listed, Loaded};
pub(crate) use memory::Beside;
pub(crate) use open::Health;
pub use request::Request;
pub(crate) use serve::Decision;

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

/// Routes requests among the entries of one kind.
///
/// Making one touches no file. Each call checks the sources first, so a router can be kept for the life of an agent and
/// shared between threads.
#[derive(Clone)]
pub struct Router {
    pub(crate) folder: PathBuf,
    pub(crate) kind: Kind,
    pub(crate) recipe: Recipe,
    pub(crate) settings: Settings,
    pub(crate) repair: Repair,
    pub(crate) logs: bool,
    /// The sources were given for this call alone, so their index is kept apart and built on first use.
    pub(crate) transient: bool,
    /// The `skillroute` executable, for rebuilding in a process that outlives this one. Without it a thread is used.
    pub(crate) program: Option<PathBuf>,
    /// Flags that the commands in an answer need, beyond `--index` and `--kind`; each starts with a space.
    pub(crate) extra_flags: String,
    /// Replaces those commands.
    pub(crate) hints: Option<Hints>,
    cached: Arc<Mutex<Option<Arc<Index>>>>,
}

impl std::fmt::Debug for Router {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Router").field("folder", &self.folder).field("kind", &self.kind).finish_non_exhaustive()
    }
}

impl Router {
    /// A router over `sources`, which keeps its index and ledger in `folder`. Settings start at their defaults.
    ///
    /// Markdown notes are read as memories only through [`Source::memory`].
    pub fn new(folder: impl AsRef<Path>, kind: Kind, sources: impl IntoIterator<Item = Source>) -> Router {
        Router {
            folder: Source::new(folder).path,
            kind,
            recipe: Recipe { sources: sources.into_iter().collect(), model: None },
            settings: Settings::default(),
            repair: Repair::default(),
            logs: true,
            transient: false,
            program: None,
            extra_flags: String::new(),
            hints: None,
            cached: Arc::default(),
        }
    }

    /// A router over what `skillroute build` last indexed in `folder`, with that folder's settings.
    pub fn open(folder: impl AsRef<Path>, kind: Kind) -> Result<Router> {
        Ok(Router::remembered(folder.as_ref(), kind)?.with_settings(Settings::from_index_folder(folder)?))
    }

    pub(crate) fn remembered(folder: &Path, kind: Kind) -> Result<Router> {
        let recipe = remembered::recipes(folder)?.remove(&kind);
        let recipe = recipe.ok_or_else(|| Error::NoSources { kind, folder: folder.to_owned() })?;
        Ok(Router { recipe, ..Router::new(folder, kind, []) })
    }

    /// Uses these settings.
    pub fn with_settings(self, settings: Settings) -> Router {
        Router { settings, ..self }
    }

    /// Expands entries with a sentence encoder when building: a Hugging Face name, or a folder.
    pub fn with_model(mut self, model: impl Into<String>) -> Router {
        let model = model.into();
        let is_folder = Path::new(&model).is_dir();
        self.recipe.model =
            Some(if is_folder { Source::new(&model).path.to_string_lossy().into_owned() } else { model });
        self
    }

    /// Chooses what happens when the index cannot be trusted.
    pub fn with_repair(self, repair: Repair) -> Router {
        Router { repair, ..self }
    }

    /// Replaces the `skillroute` commands that an answer names with your agent's own ways to load an entry, route again
    /// and list everything. Each is a phrase that follows "with", such as ``the `load_skill` tool``.
    pub fn with_hints(self, load: impl Into<String>, route: impl Into<String>, list: impl Into<String>) -> Router {
        Router { hints: Some(Hints { load: load.into(), route: route.into(), list: list.into() }), ..self }
    }

    /// Switches the ledger on or off. It is on by default.
    pub fn with_ledger(self, logs: bool) -> Router {
        Router { logs, ..self }
    }

    /// Names the index file and its locks: one for each kind and set of sources, so that projects never evict each other.
    fn index_name(&self) -> String {
        let sources = serde_json::to_vec(&self.recipe.sources).unwrap_or_default();
        format!("{}{}-{:016x}", if self.transient { "from-" } else { "" }, self.kind, xxh3_64(&sources))
    }

    pub(crate) fn index_path(&self) -> PathBuf {
        self.folder.join(self.index_name() + ".idx")
    }

    fn lock_path(&self, purpose: &str) -> PathBuf {
        self.folder.join("locks").join(format!("{}.{purpose}", self.index_name()))
    }

    /// Covers all that shapes an index, except the content of the sources.
    fn fingerprint(&self) -> u64 {
        let learned = source::stamp_of(&learned::path(&self.folder, self.kind));
        let inputs = (self.kind, &self.recipe, &self.settings.exclude, learned, env!("CARGO_PKG_VERSION"));
        xxh3_64(&serde_json::to_vec(&inputs).unwrap_or_default())
    }

    pub(crate) fn hints(&self, conversation: Option<&str>) -> Hints {
        self.hints.clone().unwrap_or_else(|| Hints::commands(&self.flags(), conversation))
    }

    /// What a printed command needs to reach this registry.
    fn flags(&self) -> String {
        let mut flags = self.extra_flags.clone();
        if self.kind != Kind::Skill {
            flags += &format!(" --kind {}", self.kind);
        }
        if state::default_index_folder().as_ref() != Some(&self.folder) {
            flags += &format!(" --index {}", text::shell_word(&self.folder.to_string_lossy()));
        }
        flags
    }
}
