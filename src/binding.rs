//! The calls behind Python's and TypeScript's `Router`, as JSON. Those packages add only their types and conveniences.

use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::files::long_numbers;
use crate::{Error, Kind, Request, Result, Router, Settings, Source};

const NOTES_TOLD: usize = 10;
/// An object of strings with none of these leads from ids to descriptions.
const ENTRY_FIELDS: [&str; 7] = ["id", "name", "description", "text", "content", "memory", "type"];

/// A router that threads may share. Its first call is `open`.
pub struct Binding(RwLock<Router>);

impl Binding {
    /// `folder` holds the index and the ledger.
    pub fn new(folder: &Path) -> Binding {
        Binding(RwLock::new(Router::new(folder, Kind::Skill, [])))
    }

    /// What is added to either is not added to the other.
    pub fn copy(&self) -> Binding {
        Binding(RwLock::new(self.read().clone()))
    }

    /// Takes `{"call": NAME, …its arguments}`, and gives `{"done": RESULT}` or `{"error": CLASS, "message": …}`.
    pub fn call(&self, json: &str) -> Value {
        let arguments = serde_json::from_str(&long_numbers::protect(json)).map_err(refuse("arguments"));
        let done = arguments.and_then(|arguments| self.answer(Arguments(arguments)));
        done.map_or_else(failure, |done| Value::from_iter([("done", done)]))
    }

    fn read(&self) -> RwLockReadGuard<'_, Router> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Router> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(&self, mut given: Arguments) -> Result<Value> {
        let (conversation, phase, scope) = (given.text("conversation")?, given.text("phase")?, given.text("scope")?);
        let (query, conversation) = (given.text("query")?.unwrap_or_default(), conversation.as_deref());
        let (phase, scope, with_search) = (phase.as_deref(), scope.as_deref(), given.flag("with_search")?);
        let mut request = Request { conversation, phase, scope, with_search, ..Request::new(&query) };
        request = if given.flag("hint")? { request.hint() } else { request };
        request = if given.flag("everything")? { request.everything() } else { request };
        let logs = !given.flag("unlogged")?;
        // A long call on a copy holds up no change, nor the routes that would wait behind one.
        let copy = || if logs { self.read().clone() } else { self.read().clone().with_ledger(false) };
        match given.take::<String>("call")?.as_str() {
            "open" => plain(open(&mut self.write(), given)?),
            "add" => plain(self.write().add(several(given.take("entries")?))?),
            "remove" => plain(self.write().remove(given.take::<Vec<String>>("ids")?)?),
            "build" => plain(self.read().build()?),
            "startup" => plain(self.read().startup(conversation)?),
            "route" => plain(self.read().route(request)?),
            "search" => plain(self.read().search(&query, given.take("top")?)?),
            "list" => plain(self.read().list()?),
            "load" => plain(self.read().load(&given.take::<String>("id")?, conversation)?),
            "observe" => plain(self.read().observe(&given.take::<String>("reply")?, conversation.unwrap_or(""))?),
            "stats" => plain(self.read().stats()?),
            "evaluate" => plain(copy().evaluate(given.take::<Vec<Value>>("cases")?, request)?),
            // What these two hold of the caller's own stays JSON text, which keeps every digit and every key.
            "tools" => {
                let mut answer = copy().route_tools(request, given.take("format")?)?;
                plain((answer.messages.take(), answer))
            }
            "resolve" => {
                let call = copy().resolve(&given.take::<String>("name")?, request, given.take("format")?)?;
                plain(serde_json::to_string(&call).map_err(refuse("arguments"))?)
            }
            other => Err(Error::argument("call", format!("`{other}` is unknown; install skillroute again"))),
        }
    }
}

/// Without `sources` and `entries`, it has what the folder remembers. Gives the warnings.
fn open(router: &mut Router, mut given: Arguments) -> Result<Vec<String>> {
    let (folder, kind) = (router.store().folder.clone(), given.take("kind")?);
    let (sources, entries): (Option<Vec<PathBuf>>, Option<Value>) = (given.take("sources")?, given.take("entries")?);
    let (model, is_remembered) = (given.text("model")?, sources.is_none() && entries.is_none());
    let source = |path| if kind == Kind::Memory { Source::memory(path) } else { Source::new(path) };
    let mut opened = match is_remembered {
        true => Router::open(&folder, kind)?,
        false => Router::new(&folder, kind, sources.into_iter().flatten().map(source)),
    };
    let mut changes = given.take::<Map<String, Value>>("settings")?.into_iter();
    let settings =
        changes.try_fold(Settings::from_index_folder(&folder)?, |all, (key, value)| all.with(&key, value))?;
    opened = model.iter().fold(opened, Router::with_model).with_settings(settings).with_ledger(given.take("ledger")?);
    let wording = given.take::<Option<[String; 3]>>("wording")?.into_iter();
    *router = wording.fold(opened, |opened, [load, route, list]| opened.with_hints(load, route, list));
    entries.map(|entries| router.add(several(entries))).transpose()?;
    if is_remembered && model.is_none() {
        // Waits for the index, so that the first request does not fall back.
        return router.search("", 1).map(|_| Vec::new());
    }
    let mut notes = router.build()?.notes;
    let untold = notes.drain(NOTES_TOLD.min(notes.len())..).count();
    notes.extend((untold > 0).then(|| format!("{untold} more; the `notes` of `build()` have them all")));
    Ok(notes)
}

fn several(entries: Value) -> Vec<Value> {
    match entries {
        Value::Array(entries) => entries,
        Value::Object(map) if map.iter().all(|(key, text)| text.is_string() && !ENTRY_FIELDS.contains(&&**key)) => {
            map.into_iter().map(|(id, text)| json!({"id": id, "description": text})).collect()
        }
        entry => vec![entry],
    }
}

/// Each is read by itself, so that a message can name it.
struct Arguments(Map<String, Value>);

impl Arguments {
    fn take<T: DeserializeOwned>(&mut self, name: &'static str) -> Result<T> {
        serde_json::from_value(self.0.swap_remove(name).unwrap_or_default()).map_err(refuse(name))
    }

    fn text(&mut self, name: &'static str) -> Result<Option<String>> {
        self.take(name)
    }

    fn flag(&mut self, name: &'static str) -> Result<bool> {
        Ok(self.take::<Option<bool>>(name)? == Some(true))
    }
}

fn plain(result: impl Serialize) -> Result<Value> {
    serde_json::to_value(result).map_err(refuse("result"))
}

fn refuse(name: &'static str) -> impl Fn(serde_json::Error) -> Error {
    move |error| Error::argument(name, format!("{error}; correct it"))
}

fn failure(error: Error) -> Value {
    let (class, message) = match &error {
        Error::Read { .. } if error.is_not_found() => ("MissingSource", error.to_string()),
        Error::Read { .. } | Error::Write { .. } => ("FileError", error.to_string()),
        // These two name commands, which is no help to a program.
        Error::NoSources { kind, folder, .. } => (
            "MissingSource",
            format!("no {kind} is indexed in {}; pass `sources` or `entries`, or another `kind`", folder.display()),
        ),
        Error::UnknownId { kind, id, suggestions, .. } if suggestions.is_empty() => {
            ("UnknownId", format!("no {kind} has the id {id:?}; the listing shows every id"))
        }
        Error::UnknownId { .. } | Error::Excluded { .. } => ("UnknownId", error.to_string()),
        Error::Model(_) => ("ModelError", error.to_string()),
        _ => ("InvalidInput", error.to_string()),
    };
    json!({"error": class, "message": message})
}
