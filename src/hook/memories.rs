//! Memories in a host. It goes on sending its own, so all that we serve is extra.

use std::path::Path;

use super::session::{HIT_BYTES, Session};
use crate::cost::Meter;
use crate::entry::Kind;
use crate::hosts::Mode;
use crate::hosts::usage::Use;
use crate::index::Record;
use crate::present::{Has, Surface};
use crate::state::host_turn::HostTurn;
use crate::state::ledger::{Line, LoadLine};
use crate::store::Store;
use crate::turn::{self, MemoryMode, Request};

/// Records a choice for the prompt. Only memory that has been promoted gives any text, and it leaves room for skills.
pub(super) fn offer(session: &mut Session, query: &str, folder: &Path, room: usize) -> String {
    let registry = session.registry;
    let Some(store) = registry.memory_store() else { return String::new() };
    let (project, room) = (folder.to_string_lossy(), room.saturating_sub(HIT_BYTES));
    let memory = MemoryMode::InHost { may_serve: registry.mode != Mode::Shadow && room > 0 };
    let request = Request { conversation: session.id, memory, ..Request::new(query).scope(&project).hint() };
    let has = |record: &Record| if registry.sends_memory(record) { Has::Everything } else { Has::Nothing };
    let surface = Surface { has: &has, room, ..Surface::default() };
    match turn::begin(&store, request, &surface) {
        Ok(mut pending) => {
            let beside = HostTurn { name: registry.host().id.to_owned(), mid_turn: true, ..HostTurn::default() };
            Meter::default().bill(&mut pending.turn.line, beside);
            let answer = pending.save();
            session.warnings.extend(answer.warnings);
            answer.text
        }
        Err(error) => {
            session.warnings.push(error.to_string());
            String::new()
        }
    }
}

/// Logs the load of a memory that the host does not send anyway.
pub(super) fn observe(session: &mut Session, used: &Use, folder: &Path) {
    let store = || session.registry.memory_store();
    let loaded = match used {
        Use::Memory(id) => store().and_then(|store| Some((store.find(id).ok()?.0, store))),
        Use::Note(path) => store().and_then(|store| Some((only_memory_in(&store, &folder.join(path))?, store))),
        _ => None,
    };
    if let Some((record, store)) = loaded.filter(|(record, _)| !session.registry.sends_memory(record)) {
        let line = LoadLine::new(Kind::Memory, &record.id, session.id, record.whole_size);
        session.warnings.extend(turn::log(&store, Line::Load(line)));
    }
}

/// Reading a file that holds a single memory shows that it was needed. One of many memories shows nothing.
fn only_memory_in(store: &Store, file: &Path) -> Option<Record> {
    let real = |path: &Path| dunce::canonicalize(path).ok();
    let read = real(file)?;
    store.recipe.sources.iter().filter_map(|source| real(&source.path)).find(|source| read.starts_with(source))?;
    let is_it =
        |record: &&Record| record.file().file_name() == read.file_name() && real(record.file()).as_ref() == Some(&read);
    let records = store.records().ok()?.0;
    match records.iter().filter(is_it).collect::<Vec<_>>()[..] {
        [only] => Some(only.clone()),
        _ => None,
    }
}
