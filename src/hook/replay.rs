//! Runs conversations through the hook's own logic, leaving no trace: what would it have saved, and what missed?

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::balance::Balance;
use super::session::Session;
use super::state::SessionState;
use crate::cost::PromptCache;
use crate::error::Result;
use crate::hosts::history::Chat;
use crate::hosts::{HostError, Place, prompt};
use crate::hosts::{HostRegistry, Setup};
use crate::index::Record;
use crate::measure::learn::Pair;
use crate::measure::learn::pairs::QUERY_CHARS;
use crate::secrets;
use crate::state::ledger::Line;
use crate::state::requests::Log;
use crate::store::{Need, Store};
use crate::text;

/// Only the newest conversations are read, up to this many prompts.
const MOST_PROMPTS: usize = 20_000;
const SHOWN_CHARS: usize = 200;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Replay {
    pub conversations: usize,
    #[serde(flatten)]
    pub balance: Balance,
    /// The loads that would have been missed, with their requests.
    pub misses: Vec<Pair>,
    /// Oldest first.
    #[serde(skip)]
    pub pairs: Vec<Pair>,
    #[serde(skip)]
    pub requests: Vec<String>,
}

/// `folder` stands in for the working folder of a conversation that names none.
pub(crate) fn replay(setup: &Setup, folder: &Path) -> Result<Replay, HostError> {
    let mut replay = Replay::default();
    let mut stores: BTreeMap<PathBuf, Store> = BTreeMap::new();
    for chat in setup.home.host.adapter().history(&setup.home)?.filter(|chat| !chat.turns.is_empty()) {
        let folder = chat.working_folder.as_deref().unwrap_or(folder);
        let mut registry = HostRegistry::new(setup, Place::at(folder));
        registry.store.settings.index.exact_tokens = Some(false);
        let store = match stores.entry(registry.store.index_path()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(registry.store.freeze(Need::Unsaved)?.0),
        };
        replay.add(&registry.live_over(store), &chat, folder)?;
        if replay.balance.prompts >= MOST_PROMPTS {
            break;
        }
    }
    replay.pairs.sort_by_key(|pair| pair.time_ms);
    Ok(replay)
}

/// The events of a conversation in which `query` is the first prompt, and the agent then loads `needed`.
pub(crate) fn first_prompt(registry: &HostRegistry, query: &str, needed: &[Record]) -> Result<Vec<Line>> {
    let mut session = Session::new(registry, Some("case"), SessionState::default());
    match prompt::request(query) {
        Some(request) => drop(session.prompt(&request)?),
        None => session.acknowledge(),
    }
    session.end()?;
    needed.iter().for_each(|record| session.load(record));
    Ok(session.events)
}

impl Replay {
    fn add(&mut self, registry: &HostRegistry, chat: &Chat, folder: &Path) -> Result<()> {
        let mut session = Session::new(registry, Some("replay"), SessionState::default());
        let (mut log, mut query, records) = (Log::default(), None, registry.store.records()?.0);
        let omissions =
            |log: &Log| log.requests.last().map_or(0, |request| request.omitted.len() + request.unhinted.len());
        for turn in &chat.turns {
            if turn.after_compaction {
                session.compact();
            }
            match &turn.request {
                Some(request) => {
                    session.prompt(request)?;
                    self.requests.push(query.insert(secrets::excerpt(request, QUERY_CHARS)).clone());
                }
                None => session.acknowledge(),
            }
            // A load after "yes, go on" belongs to the request before it. Skills that are gone by now do not count.
            let Some(query) = &query else { continue };
            for used in turn.uses.iter().filter(|used| !used.skill(&records, folder).is_some_and(|it| it.manual)) {
                session.observe(used, folder)?;
            }
            for event in session.events.drain(..) {
                let pair = |id: &String| Pair { query: query.clone(), id: id.clone(), time_ms: turn.time_ms };
                let loaded = if let Line::Load(load) = &event { Some(pair(&load.id)) } else { None };
                let before = omissions(&log);
                log.push(event);
                let Some(pair) = loaded else { continue };
                if omissions(&log) > before {
                    self.misses.push(Pair { query: text::start_of(query, SHOWN_CHARS).to_owned(), ..pair.clone() });
                }
                self.pairs.push(pair);
            }
        }
        session.end()?;
        session.events.into_iter().for_each(|event| log.push(event));
        let mut cache = PromptCache::new(registry.store.settings.price);
        log.requests.iter().for_each(|request| self.balance.add(request, &mut cache));
        self.conversations += 1;
        Ok(())
    }
}
