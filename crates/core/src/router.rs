//! What the library promises.

use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use crate::entry::Kind;
use crate::error::{Error, Result};
use crate::metrics::run::Caller;
use crate::metrics::stats::Stats;
use crate::metrics::{self, report::EvalReport};
use crate::present::{Surface, Wording, compact};
use crate::route::{self, Answer, Candidate, Offer, Query, Reading};
use crate::settings::Settings;
use crate::source::Source;
use crate::source::tool::ToolFormat;
use crate::state::requests;
use crate::store::{BuildReport, Built, Health, Listed, Need, Repair, Snapshot, Store};
use crate::turn::{self, Ask, Call, Loaded, Request};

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
    pub fn with_repair(self, repair: Repair) -> Router {
        Router(self.0.with_repair(repair))
    }

    /// Replaces the `skillroute` commands that an answer names with your agent's own ways to load an entry, route again
    /// and list everything. Each is a phrase that follows "with", such as ``the `load_skill` tool``.
    pub fn with_hints(self, load: impl Into<String>, route: impl Into<String>, list: impl Into<String>) -> Router {
        Router(self.0.with_wording(Wording::new(load, route, list)))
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
        self.route(request.into().tools(format))
    }

    /// Answers a model's call of `search_tools`, given as its `query` or as the JSON of its arguments.
    ///
    /// [`Router::resolve`] does this too. The answer's `text` is the tool result: words, or the JSON array of Anthropic's
    /// content blocks or of the `tools` of a `tool_search_output`. The ledger charges it to the request before it.
    pub fn search_tools<'a>(&self, call: impl Into<Request<'a>>, format: ToolFormat) -> Result<Answer> {
        self.route(call.into().asking(Ask::SearchCall(format)))
    }

    /// Turns a model's call into the tool to run, or into the reply to a search or to a wrong call, and logs it.
    ///
    /// `name` is what it called, or `search_tools` for a `tool_search_call`. `arguments` is their JSON text.
    ///
    /// ```
    /// # use skillroute_core::{Call, Kind, Router, ToolFormat};
    /// # let folder = tempfile::tempdir()?;
    /// let mut router = Router::new(&folder, Kind::Tool, []);
    /// router.add([serde_json::json!({"name": "tide", "description": "Tide tables"})])?;
    /// let call = router.resolve("call_tool", r#"{"name": "tide", "arguments": "{}"}"#, ToolFormat::OpenAi)?;
    /// assert!(matches!(call, Call::Run { id, .. } if id == "tide"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn resolve<'a>(&self, name: &str, arguments: impl Into<Request<'a>>, format: ToolFormat) -> Result<Call> {
        turn::resolve(&self.0, name, arguments.into(), format)
    }

    /// The catalogue, for the standing part of a prompt: every id, a few glosses, and how to load, search and list.
    /// For memories it has the standing rules and the topics of the rest, or in shadow every memory.
    ///
    /// Its text is the same for every conversation. Route with [`Request::hint`] once the agent has it.
    pub fn startup(&self, conversation: Option<&str>) -> Result<Answer> {
        self.route(Request { conversation, ask: Ask::Catalogue, ..Request::default() })
    }

    /// The bare ranking, for inspection: no cut, fallback, shadow or ledger. It waits for a rebuild if one is needed.
    pub fn search(&self, query: &str, top: usize) -> Result<Vec<Candidate>> {
        Ok(self.explain(query, top)?.0.into_iter().map(|offer| offer.candidate).collect())
    }

    /// The full listing, which leaves out manual-only entries.
    pub fn list(&self) -> Result<Vec<Listed>> {
        Ok(self.0.listing()?.0.iter().map(|record| Listed::new(self.0.kind, record)).collect())
    }

    /// Reads a whole entry from its source, and logs the load against its request.
    pub fn load(&self, id: &str, conversation: Option<&str>) -> Result<Loaded> {
        turn::load(&self.0, id, conversation)
    }

    /// Takes the agent's reply to a conversation's latest request for memories, and gives the ids of those that it drew on.
    ///
    /// In shadow the ledger keeps these ids, and nothing else of the reply, as evidence for `skillroute memory status`.
    pub fn observe(&self, reply: &str, conversation: &str) -> Result<Vec<String>> {
        turn::observe(&self.0, reply, conversation)
    }

    /// Scores labelled cases as `skillroute eval` does, and logs nothing. Each has a `query`, the ids that are
    /// `required`, and perhaps some that are `forbidden`.
    ///
    /// They are routed as `like` would be. `Request::default().hint()` scores hints, and charges the catalogue;
    /// `with_search()` scores Chat Completions' tools arrays, and charges each search.
    pub fn evaluate(&self, cases: impl IntoIterator<Item = impl Serialize>, like: Request) -> Result<EvalReport> {
        let caller = match like {
            Request { with_search: true, .. } => Caller::Searching(ToolFormat::OpenAi),
            Request { ask: Ask::Hint, .. } if self.0.kind != Kind::Memory => Caller::Hinted,
            _ => Caller::Route,
        };
        metrics::evaluate(&self.0, values_of("cases", cases)?, caller)
    }

    /// What this kind's requests have cost and saved, by the folder's ledger, as `skillroute stats --kind` says.
    pub fn stats(&self) -> Result<Stats> {
        let mut log = requests::read(&self.0.folder)?;
        log.keep_only(self.0.kind);
        Ok(Stats::of(&log, self.0.settings.price))
    }
}

/// What the command needs beyond the API. It prints warnings where a program has no use for them.
#[doc(hidden)]
impl Router {
    pub fn over(store: Store) -> Router {
        Router(store)
    }

    pub fn store(&self) -> &Store {
        &self.0
    }

    /// This router as it is now, for a batch. It checks nothing and leaves no trace.
    pub fn freeze(&self) -> Result<(Router, Health)> {
        self.0.freeze(Need::Verified).map(|(store, health)| (Router(store), health))
    }

    /// What [`Router::search`] finds, and which words of the query were read as others.
    pub fn explain(&self, query: &str, top: usize) -> Result<(Vec<Offer>, Vec<Reading>, Health)> {
        let query = Query { text: query, today: &self.0.today(), ..Query::default() };
        let explain = |snapshot: &Snapshot| Ok(route::explain(snapshot.index()?, query, top, &self.0.settings)?);
        let ((offers, readings), health) = self.0.ask(Need::Index, explain)?;
        Ok((offers, readings, health))
    }

    /// One `id: keyword keyword` line for each entry of the listing.
    pub fn compact_listing(&self) -> Result<(String, Health)> {
        self.0.ask(Need::Index, |snapshot| Ok(compact::listing(snapshot.index()?)?))
    }
}

fn values_of(name: &'static str, items: impl IntoIterator<Item = impl Serialize>) -> Result<Vec<Value>> {
    let value = |(at, item)| {
        let refuse = |error| Error::argument(name, format!("item {} is not JSON ({error}); correct it", at + 1));
        serde_json::to_value(item).map_err(refuse)
    };
    items.into_iter().enumerate().map(value).collect()
}
