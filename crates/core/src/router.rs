//! What the library promises.

use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use crate::entry::Kind;
use crate::error::{Error, Result};
use crate::present::{Shape, Surface, Wording};
use crate::route::{Answer, Candidate};
use crate::score::run::Caller;
use crate::score::stats::{Counter, Stats};
use crate::score::{self, report::EvalReport};
use crate::settings::Settings;
use crate::source::Source;
use crate::source::tool::ToolFormat;
use crate::state::requests;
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

    /// Adds entries from memory, and returns their ids. On failure none is added.
    ///
    /// Each has the fields of an item in a registry file: an `id` or `name`, a `description`, and perhaps `keywords` and
    /// a `body`. A tool may have any API's shape, and a memory may be a plain string. One replaces any entry with its id.
    ///
    /// From then on the index stays in memory, and is made again at the first call after a change. Since no command can
    /// reach these entries, answers name the tools `load_skill`, `search_skills` and `list_skills`, or their like for
    /// the kind; see [`Router::with_hints`]. Clones of this router keep what they had.
    ///
    /// ```
    /// # use skillroute_core::{Kind, Router};
    /// # let folder = tempfile::tempdir()?;
    /// let mut router = Router::new(&folder, Kind::Skill, []);
    /// router.add([serde_json::json!({"id": "tide", "description": "Tide tables"})])?;
    /// assert_eq!(router.route("when is high tide?")?.candidates[0].id, "tide");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn add(&mut self, entries: impl IntoIterator<Item = impl Serialize>) -> Result<Vec<String>> {
        self.0.add(values_of("entries", entries)?)
    }

    /// Takes entries out of this router, with the same effects as [`Router::add`]. A source's file is left as it is.
    pub fn remove(&mut self, ids: impl IntoIterator<Item = impl Into<String>>) -> Result<()> {
        self.0.remove(ids.into_iter().map(Into::into))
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
    /// The folder then remembers the sources, for [`Router::open`] and for the commands that an answer names, unless
    /// entries were added or removed in memory.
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
    /// A miss or a fallback gives every tool that the API takes, unless the request is [`Request::with_search`]. The array
    /// is always whole, since each model call needs its own. [`Answer::tool_ids`] leads from a called name to its id.
    pub fn route_tools<'a>(&self, request: impl Into<Request<'a>>, format: ToolFormat) -> Result<Answer> {
        turn::serve(&self.0, request.into(), &Surface { shape: Shape::Schemas(format), ..Surface::default() })
    }

    /// Answers a model's call of `search_tools`, given as its `query` or as the JSON of its arguments.
    ///
    /// The answer's `text` is the tool result, and its [`tools`](Answer::tools) is the conversation's grown array, for the
    /// next model call. The ledger charges that call to the request before it. Without a conversation nothing is
    /// remembered, so the array holds only `search_tools`, the pinned tools and what was found.
    pub fn search_tools<'a>(&self, call: impl Into<Request<'a>>, format: ToolFormat) -> Result<Answer> {
        self.route_tools(call.into().search_call(), format)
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

    /// Scores labelled cases as `skillroute eval` does, and logs nothing. Each has a `query`, the ids that are
    /// `required`, and perhaps some that are `forbidden`.
    ///
    /// They are routed as `like` would be. `Request::default().hint()` scores hints, and charges the catalogue;
    /// `with_search()` scores Chat Completions' tools arrays, and charges each search.
    pub fn evaluate(&self, cases: impl IntoIterator<Item = impl Serialize>, like: Request) -> Result<EvalReport> {
        let caller = match like {
            Request { with_search: true, .. } => Caller::Searching(ToolFormat::OpenAi),
            Request { as_hint: true, .. } if self.0.kind != Kind::Memory => Caller::Hinted,
            _ => Caller::Route,
        };
        score::evaluate(&self.0, values_of("cases", cases)?, caller)
    }

    /// What this kind's requests have cost and saved, by the folder's ledger, as `skillroute stats --kind` says.
    pub fn stats(&self) -> Result<Stats> {
        let mut counter = Counter::default();
        requests::read_in_parts(&self.0.folder, &mut |mut part| {
            part.keep_only(self.0.kind);
            counter.add(&part);
        })?;
        Ok(counter.finish())
    }
}

fn values_of(name: &'static str, items: impl IntoIterator<Item = impl Serialize>) -> Result<Vec<Value>> {
    let value = |(at, item)| {
        let refuse = |error| Error::argument(name, format!("item {} is not JSON ({error}); correct it", at + 1));
        serde_json::to_value(item).map_err(refuse)
    };
    items.into_iter().enumerate().map(value).collect()
}
