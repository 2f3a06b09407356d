//! Runs a host's past conversations through the hook's own logic: what would it have saved, and what missed?

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::history::Chat;
use super::library::ListingSizes;
use super::offer::{HOST_CAP_BYTES, Held};
use super::stats::{Balance, Seen};
use super::{HostError, Library, Place, Setup};
use crate::index::{Index, Record};
use crate::router::Request;
use crate::source;
use crate::state::host_turn::Bulk;
use crate::text::Size;

/// Only the newest conversations are read, up to this many prompts.
const MOST_PROMPTS: usize = 20_000;

/// A past request, and a skill that the agent loaded for it.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Pair {
    pub query: String,
    pub id: String,
    #[serde(skip)]
    pub time_ms: u64,
}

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

/// An index with what a replay needs of it.
pub(crate) struct Opened {
    index: Arc<Index>,
    pub records: Arc<[Record]>,
    pub sizes: ListingSizes,
}

impl Opened {
    /// Uses the index on disk if it is current, and else builds one in memory. It writes nothing.
    pub fn new(library: &Library) -> Result<Self, HostError> {
        let router = &library.router;
        let index = match router.current().ok().filter(|index| index.verify().is_ok()) {
            Some(index) => index,
            None => {
                let registry =
                    source::read_all(router.kind, &router.recipe.sources, &router.settings.exclude, &router.folder)?;
                Arc::new(router.assemble_fully(&registry, None, &|_| {})?)
            }
        };
        let records = index.records().map_err(|_| router.damaged())?;
        Ok(Self { sizes: library.listing_sizes(&records), index, records })
    }
}

/// `folder` stands in for the working folder of a conversation that names none.
pub(crate) fn replay(setup: &Setup, folder: &Path) -> Result<Replay, HostError> {
    let mut replay = Replay::default();
    let mut indexes: BTreeMap<PathBuf, Opened> = BTreeMap::new();
    for chat in setup.site.host.adapter().history(&setup.site)?.filter(|chat| !chat.turns.is_empty()) {
        let folder = chat.working_folder.as_deref().unwrap_or(folder);
        let mut library = setup.library(Place::at(folder));
        library.router.settings.index.exact_tokens = false;
        let opened = match indexes.entry(library.router.index_path()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Opened::new(&library)?),
        };
        replay.add(&library, opened, &chat, folder)?;
        if replay.balance.prompts >= MOST_PROMPTS {
            break;
        }
    }
    replay.pairs.sort_by_key(|pair| pair.time_ms);
    Ok(replay)
}

impl Replay {
    fn add(&mut self, library: &Library, opened: &Opened, chat: &Chat, folder: &Path) -> Result<(), HostError> {
        let (mut held, mut seen, mut resent) = (Held::default(), Seen::default(), Bulk::default());
        let mut last_request = None;
        self.conversations += 1;
        for turn in &chat.turns {
            if turn.after_compaction {
                held.forget();
                (seen, resent) = (Seen::default(), Bulk::default());
            }
            self.balance.add_request(opened.sizes.native, opened.sizes.shrunk, resent);
            if let Some(request) = &turn.request {
                let decide = |query: &str| library.router.decide_on(&opened.index, Request::new(query));
                let decision = held.decide(library, request, decide)?;
                let offered = held.offer(library, &decision.choice, HOST_CAP_BYTES);
                let injected = Size::estimate(&offered.text).into();
                self.balance.add_injection(injected);
                resent = resent + injected;
                seen.add(&offered.ids, offered.listing);
                self.requests.push(crate::text::start_of(request, 200).to_owned());
                last_request = Some(request);
            }
            // A load after "yes, go on" belongs to the request before it. Skills that are gone by now do not count.
            let Some(query) = last_request else { continue };
            for record in
                turn.uses.iter().filter_map(|used| used.skill(&opened.records, folder)).filter(|record| !record.manual)
            {
                let pair = Pair { query: query.clone(), id: record.id.clone(), time_ms: turn.time_ms };
                let was_offered = seen.holds(&record.id) || library.is_kept(&record.id);
                self.balance.add_load(&record.id, was_offered);
                if !was_offered {
                    self.misses.push(Pair { query: crate::text::start_of(query, 200).to_owned(), ..pair.clone() });
                }
                seen.add(std::slice::from_ref(&record.id), None);
                held.add(record);
                self.pairs.push(pair);
            }
        }
        Ok(())
    }
}
