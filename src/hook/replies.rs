//! Which memories the agent used in a host, by its transcripts, and what the selector chooses for the same prompts.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use crate::clock::{day_of, now_ms};
use crate::error::Result;
use crate::hosts::history::Chat;
use crate::hosts::{HostError, HostRegistry, Place, Setup};
use crate::index::Record;
use crate::memory;
use crate::present::{Conversation, Surface};
use crate::state::ledger::{Line, ReplyLine};
use crate::state::requests::Log;
use crate::store::{Need, Store};
use crate::turn::{self, MemoryMode, Request};

/// Only the newest conversations are read, up to this many replies.
const MOST_REPLIES: usize = 500;

/// The events that a program which observes its replies would have left. Nothing is stored.
///
/// `folder` stands in for the working folder of a conversation that names none.
pub(crate) fn observe(setup: &Setup, folder: &Path) -> Result<Log, HostError> {
    let (mut log, mut stores) = (Log::default(), BTreeMap::<PathBuf, Option<Store>>::new());
    for (number, chat) in setup.home.host.adapter().history(&setup.home)?.take(MOST_REPLIES).enumerate() {
        let folder = chat.working_folder.as_deref().unwrap_or(folder);
        let store = match stores.entry(folder.to_owned()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let frozen = HostRegistry::new(setup, Place::at(folder)).memory_store().map(|mut store| {
                    store.settings.index.exact_tokens = Some(false);
                    store.freeze(Need::Unsaved)
                });
                new.insert(frozen.transpose()?.map(|(store, _)| store))
            }
        };
        store.iter().try_for_each(|store| add(&mut log, store, &chat, &number.to_string(), folder))?;
        if log.requests.len() >= MOST_REPLIES {
            break;
        }
    }
    Ok(log)
}

fn add(log: &mut Log, store: &Store, chat: &Chat, id: &str, folder: &Path) -> Result<()> {
    let (records, scope, mut part) = (store.records()?.0, folder.to_string_lossy(), 0);
    for past in chat.turns.iter().filter(|turn| !turn.reply.is_empty()).take(MOST_REPLIES) {
        part += usize::from(past.after_compaction);
        let Some(query) = &past.request else { continue };
        let (id, day) = (format!("{id}.{part}"), day_of(if past.time_ms > 0 { past.time_ms } else { now_ms() }));
        let request = Request { memory: MemoryMode::LiveOn(&day), ..Request::new(query) };
        let request = request.conversation(&id).scope(&scope).hint();
        let turn = turn::take(store, request, &Surface::default(), &Conversation::default())?;
        let mut used = memory::drawn_on(store, &turn.conversation.asked.unwrap_or_default(), &past.reply)?;
        // A memory of a later day may have been made from this very reply.
        let is_later = |record: &Record| record.facts.as_ref().is_some_and(|it| it.date.as_ref() > Some(&day));
        used.retain(|id| !records.iter().any(|record| record.id == *id && is_later(record)));
        log.push(turn.line.into());
        log.push(Line::Reply(ReplyLine::new(&id, used)));
    }
    Ok(())
}
