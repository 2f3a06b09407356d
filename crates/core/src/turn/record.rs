//! What a turn leaves behind: the conversation's next state, and a line in the ledger.

use std::path::PathBuf;

use serde::Serialize;

use super::request::Request;
use super::take::{Turn, take};
use crate::entry::Kind;
use crate::error::Result;
use crate::memory;
use crate::present::{Conversation, Described, Surface};
use crate::route::Answer;
use crate::state::conversation::{self, Kept};
use crate::state::ledger::{self, Line, LoadLine};
use crate::store::Store;
use crate::text::Size;

/// A turn of a stored conversation that has left no trace yet. Until it is saved or dropped, that conversation waits.
pub struct Pending<'a> {
    pub turn: Turn,
    store: &'a Store,
    kept: Kept<Described>,
}

/// Answers a request, and records it.
pub fn serve(store: &Store, request: Request, surface: &Surface) -> Result<Answer> {
    Ok(begin(store, request, surface, Conversation::default())?.save())
}

/// `known` is what the caller keeps of the conversation by itself. What was described in it is read from the folder.
pub fn begin<'a>(
    store: &'a Store,
    request: Request,
    surface: &Surface,
    mut known: Conversation,
) -> Result<Pending<'a>> {
    request.conversation.filter(|_| request.startup).inspect(|id| conversation::forget(&store.folder, id));
    let notice = memory::notice_of_demotion(store);
    let kept = Kept::<Described>::open(&store.folder, request.conversation, store.kind.singular());
    known.described.clone_from(&kept.state);
    let mut turn = take(store, request, surface, &known)?;
    turn.answer.warnings.extend(notice);
    Ok(Pending { turn, store, kept })
}

impl Pending<'_> {
    /// A failure becomes one of the answer's warnings.
    pub fn save(self) -> Answer {
        let Turn { mut answer, line, conversation, .. } = self.turn;
        answer.warnings.extend(self.kept.save(&conversation.described));
        answer.warnings.extend(log(self.store, line.into()));
        answer
    }
}

/// Returns a warning if the line could not be written.
pub fn log(store: &Store, line: Line) -> Option<String> {
    let is_evidence = matches!(&line, Line::Load(load) if load.kind == Kind::Memory);
    match store.logs.then(|| ledger::append(&store.folder, line, &store.settings.ledger))? {
        Ok(()) => is_evidence.then(|| memory::review_promotion(store)).flatten(),
        Err(error) => Some(format!("this was not logged: {error}")),
    }
}

/// A whole entry.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Loaded {
    /// Its id, as listed.
    pub id: String,
    /// Its kind.
    pub kind: Kind,
    /// The whole file or item; for a tool, its JSON definition.
    pub text: String,
    /// The file that it was read from; empty if it was handed over in memory.
    pub path: PathBuf,
    /// The size of `text` in o200k tokens.
    pub tokens: u64,
    /// That count was not stored, and had to be estimated.
    pub estimated: bool,
    /// For the operator, not the agent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// A tool that a conversation has used stays in its array. Returns a warning if that could not be noted.
fn join_array(store: &Store, id: &str, conversation: Option<&str>) -> Option<String> {
    let conversation = conversation.filter(|_| store.kind == Kind::Tool)?;
    let kept = Kept::<Described>::open(&store.folder, Some(conversation), store.kind.singular());
    let mut described = kept.state.clone();
    described.array.as_mut().filter(|array| array.ids.iter().all(|held| held != id))?.ids.push(id.to_owned());
    kept.save(&described)
}

/// Reads a whole entry from its source, and logs the load against its request.
pub fn load(store: &Store, id: &str, conversation: Option<&str>) -> Result<Loaded> {
    let (record, health) = store.find(id)?;
    let text = store.read_each(&[&record])?.concat();
    let unchanged = record.whole_size.bytes == text.len() as u64;
    let size = if unchanged { record.whole_size } else { Size::estimate(&text) };
    let mut warnings = health.warnings;
    warnings.extend(memory::warn_if_outdated(&record));
    warnings.extend(join_array(store, &record.id, conversation));
    warnings.extend(log(store, Line::Load(LoadLine::new(store.kind, &record.id, conversation, size))));
    let (path, tokens, estimated) = (record.file().to_owned(), size.o200k, size.estimated);
    Ok(Loaded { id: record.id, kind: store.kind, text, path, tokens, estimated, warnings })
}
