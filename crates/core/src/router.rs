//! What the library promises.

use std::path::Path;

use crate::entry::Kind;
use crate::error::Result;
use crate::present::{Shape, Surface, Wording};
use crate::route::{Answer, Candidate};
use crate::settings::Settings;
use crate::source::Source;
use crate::source::tool::ToolFormat;
use crate::store::{BuildReport, Built, Listed, Repair, Store};
use crate::turn::{self, Loaded, Request};

/// Routes requests among the entries of one kind.
///
/// Making one touches no file. Each call checks the sources first, so a router can be kept for the life of an agent and
/// shared between threads.
#[derive(Clone)]
pub struct Router(Store);

impl std::fmt::Debug for Router {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Router").field("folder", &self.0.folder).field("kind", &self.0.kind).finish_non_exhaustive()
    }
}

impl Router {
    /// A router over `sources`, which keeps its index and ledger in `folder`. Settings start at their defaults.
    ///
    /// Markdown notes are read as memories only through [`Source::memory`].
    pub fn new(folder: impl AsRef<Path>, kind: Kind, sources: impl IntoIterator<Item = Source>) -> Router {
        Router(Store::new(folder, kind, sources))
    }

    /// A router over what `skillroute build` last indexed in `folder`, with that folder's settings.
    pub fn open(folder: impl AsRef<Path>, kind: Kind) -> Result<Router> {
        Ok(Router(Store::remembered(folder.as_ref(), kind)?).with_settings(Settings::from_index_folder(folder)?))
    }

    /// Uses these settings.
    pub fn with_settings(self, settings: Settings) -> Router {
        Router(self.0.with_settings(settings))
    }

    /// Expands entries with a sentence encoder when building: a Hugging Face name, or a folder.
    pub fn with_model(self, model: impl Into<String>) -> Router {
        Router(self.0.with_model(model))
    }

    /// Chooses what happens when the index cannot be trusted.
    pub fn with_repair(mut self, repair: Repair) -> Router {
        self.0.repair = repair;
        self
    }

    /// Replaces the `skillroute` commands that an answer names with your agent's own ways to load an entry, route again
    /// and list everything. Each is a phrase that follows "with", such as ``the `load_skill` tool``.
    pub fn with_hints(mut self, load: impl Into<String>, route: impl Into<String>, list: impl Into<String>) -> Router {
        self.0.wording = Some(Wording::new(load, route, list));
        self
    }

    /// Switches the ledger on or off. It is on by default.
    pub fn with_ledger(self, logs: bool) -> Router {
        Router(self.0.with_ledger(logs))
    }

    /// Indexes the sources now, with the model, if any. On failure, as for a mistyped path, nothing has changed.
    ///
    /// The folder then remembers the sources, for [`Router::open`] and for the commands that an answer names.
    /// Routing itself needs no call to this, since a route repairs what it finds.
    pub fn build(&self) -> Result<BuildReport> {
        let registry = self.0.read_registry()?;
        let Built { index, mut notes } = self.0.build(&registry, &|_| {})?;
        notes.splice(..0, registry.vanished.into_iter().chain(registry.notes.iter().map(ToString::to_string)));
        Ok(BuildReport { entries: index.entry_count(), index_bytes: index.file_bytes().len() as u64, notes })
    }

    /// Serves a shortlist for the request, or the full listing when it cannot tell, and logs the cost.
    ///
    /// Trouble with the index or the ledger never fails a route; it shows in the answer's `reason` and `warnings`.
    pub fn route<'a>(&self, request: impl Into<Request<'a>>) -> Result<Answer> {
        turn::serve(&self.0, request.into(), &Surface::default())
    }

    /// Like [`Router::route`], but the answer's text is a JSON array of tool definitions, ready to send to a model.
    ///
    /// A miss or a fallback gives every tool. The array is always whole, since each model call needs its own.
    pub fn route_tools<'a>(&self, request: impl Into<Request<'a>>, format: ToolFormat) -> Result<Answer> {
        turn::serve(&self.0, request.into(), &Surface { shape: Shape::Schemas(format), ..Surface::default() })
    }

    /// The catalogue, for the standing part of a prompt: every id, a few glosses, and how to load, search and list.
    ///
    /// Its text is the same for every conversation. Route with [`Request::hint`] once the agent has it.
    pub fn startup(&self, conversation: Option<&str>) -> Result<Answer> {
        self.route(Request { conversation, startup: true, ..Request::default() })
    }

    /// The bare ranking, for inspection: no cut, fallback, shadow or ledger. It waits for a rebuild if one is needed.
    pub fn search(&self, query: &str, top: usize) -> Result<Vec<Candidate>> {
        Ok(self.0.search(query, top)?.0.into_iter().map(|offer| offer.candidate).collect())
    }

    /// The full listing, which leaves out manual-only entries.
    pub fn list(&self) -> Result<Vec<Listed>> {
        let (records, _) = self.0.records()?;
        Ok(records.iter().filter(|record| !record.manual).map(|record| Listed::new(self.0.kind, record)).collect())
    }

    /// Reads a whole entry from its source, and logs the load against its request.
    pub fn load(&self, id: &str, conversation: Option<&str>) -> Result<Loaded> {
        turn::load(&self.0, id, conversation)
    }
}
