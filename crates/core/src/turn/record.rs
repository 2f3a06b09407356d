//! What a turn leaves behind: the conversation's next state, and a line in the ledger.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::request::{Ask, Request};
use super::take::{Turn, take};
use crate::entry::Kind;
use crate::error::{Error, Result};
use crate::present::{Conversation, Surface};
use crate::route::Answer;
use crate::source::skill_folder;
use crate::state::conversation::{self, Locked};
use crate::state::ledger::{self, Line, LoadLine, ReplyLine};
use crate::store::Store;
use crate::text::{self, Size};
use crate::{limits, memory};

/// A turn of a stored conversation that has left no trace yet. Until it is saved or dropped, that conversation waits.
pub struct Pending<'a> {
    pub turn: Turn,
    store: &'a Store,
    locked: Locked<Conversation>,
}

/// Answers a request, and records it.
pub fn serve(store: &Store, request: Request, surface: &Surface) -> Result<Answer> {
    Ok(begin(store, request, surface)?.save())
}

/// Answers a request that follows what the folder keeps of its conversation.
pub fn begin<'a>(store: &'a Store, request: Request, surface: &Surface) -> Result<Pending<'a>> {
    let open = || Locked::<Conversation>::open(&store.folder, request.conversation, store.kind.singular());
    let restarted = request.conversation.filter(|_| request.ask == Ask::Catalogue);
    let has_array = restarted.is_some() && open().state.array.is_some();
    restarted.inspect(|id| conversation::forget(&store.folder, id));
    let (notice, locked) = (memory::notice_of_demotion(store), open());
    let mut turn = take(store, request, surface, &locked.state)?;
    if has_array {
        // Its array names every tool, so it needs no catalogue and is charged for none.
        (turn.answer.text, turn.answer.cost, turn.line.cost, turn.line.catalogue) = Default::default();
    }
    turn.answer.warnings.extend(notice);
    Ok(Pending { turn, store, locked })
}

impl Pending<'_> {
    /// A failure becomes one of the answer's warnings.
    pub fn save(self) -> Answer {
        let Turn { mut answer, line, conversation, .. } = self.turn;
        answer.warnings.extend(self.locked.save(&conversation));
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

/// The ids of the memories that a reply to a conversation's latest request drew on. In shadow they are logged.
pub fn observe(store: &Store, reply: &str, conversation: &str) -> Result<Vec<String>> {
    if store.kind != Kind::Memory {
        return Err(Error::invalid(
            &store.folder,
            None,
            "only replies that had memories are observed; use the kind memory",
        ));
    }
    let asked = Locked::<Conversation>::open(&store.folder, Some(conversation), store.kind.singular()).state.asked;
    let unknown = || {
        let id = text::start_of(conversation, limits::ID_CHARS);
        Error::argument("conversation", format!("{id:?} has made no request for memories; route with this id first"))
    };
    let used = memory::drawn_on(store, &asked.ok_or_else(unknown)?, reply)?;
    // Once live the agent has only what was chosen, so its replies would vouch for any selector.
    if store.logs && !memory::is_live(store) {
        ledger::append(&store.folder, Line::Reply(ReplyLine::new(conversation, used.clone())), &store.settings.ledger)?;
    }
    Ok(used)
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
    /// A skill's own folder, from which its relative paths start.
    #[serde(skip)]
    #[doc(hidden)]
    pub folder: Option<PathBuf>,
    /// The size of `text` in o200k tokens.
    pub tokens: u64,
    /// That count was not stored, and had to be estimated.
    pub estimated: bool,
    /// For the operator, not the agent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// Reads a whole entry from its source, and logs the load against its request.
pub fn load(store: &Store, id: &str, conversation: Option<&str>) -> Result<Loaded> {
    let (record, health) = store.find(id)?;
    let text = store.read_each(&[&record])?.concat();
    let unchanged = record.whole_size.bytes == text.len() as u64;
    let size = if unchanged { record.whole_size } else { Size::estimate(&text) };
    let mut warnings = health.warnings;
    warnings.extend(memory::warn_if_outdated(&record));
    warnings.extend(log(store, Line::Load(LoadLine::new(store.kind, &record.id, conversation, size))));
    let folder = skill_folder::of(&store.recipe.sources, &record.origin()).map(Path::to_owned);
    let (path, tokens, estimated) = (record.file().to_owned(), size.o200k, size.estimated);
    Ok(Loaded { id: record.id, kind: store.kind, text, path, folder, tokens, estimated, warnings })
}
