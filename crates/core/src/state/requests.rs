//! Events as requests, each with the loads that followed it. They come from the ledger, or from `eval` or a replay.
//!
//! A load joins the latest request of its kind in its conversation. One that names no conversation joins the latest
//! request of its kind, if that was made within the hour.

use std::collections::BTreeSet;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::host_turn::{HostTurn, ListingLine};
use super::ledger::{self, Line, LoadLine, RouteLine};
use crate::entry::Kind;
use crate::error::Result;
use crate::present::Form;
use crate::route::Outcome;

const JOIN_WITHIN_MS: u64 = 60 * 60 * 1000;

#[derive(Clone, Debug, Default)]
pub struct LoggedRequest {
    pub route: RouteLine,
    pub loads: Vec<LoadLine>,
    /// The memories that its reply drew on, if that was observed.
    pub used: Option<BTreeSet<String>>,
    /// The model's calls of `search_tools`. They join a request as loads do.
    pub searches: Vec<RouteLine>,
    /// Loaded ids that the conversation had not been offered. In a host's shadow: that it would not have been.
    pub omitted: Vec<String>,
    /// The same where the catalogue had named them, so that nothing was lost.
    pub unhinted: Vec<String>,
    /// Its conversation loaded an entry that this request was the first to offer.
    pub followed: bool,
    /// It served a catalogue that later requests are charged for, since it stands in each of them.
    pub is_carried: bool,
}

#[derive(Debug, Default)]
pub struct Log {
    /// Oldest first, start-up lines included.
    pub requests: Vec<LoggedRequest>,
    /// Loads with no request before them.
    pub unjoined: Vec<LoadLine>,
    pub skipped_lines: usize,
    threads: FxHashMap<(Kind, String), Thread>,
    latest: FxHashMap<Kind, usize>,
    /// The last request that served each kind's catalogue, which is the same in every conversation.
    catalogues: FxHashMap<Kind, usize>,
}

#[derive(Debug, Default)]
struct Thread {
    latest: usize,
    /// Each id with the request that first offered it, or before which it was loaded.
    offered: FxHashMap<String, Option<usize>>,
    /// A hook has sent it every description.
    has_listing: bool,
}

pub fn read(folder: &Path) -> Result<Log> {
    let mut log = Log::default();
    log.skipped_lines = ledger::read(folder, |line| log.push(line))?;
    Ok(log)
}

/// The host's turn of a line about skills. Its misses do not bring the full listing.
fn hooked(route: &RouteLine) -> Option<&HostTurn> {
    route.host.as_ref().filter(|_| route.kind == Kind::Skill)
}

fn candidates(route: &RouteLine) -> &[String] {
    hooked(route).and(route.shadow.as_ref()).map_or(&route.candidates, |shadow| &shadow.candidates)
}

impl Log {
    /// Once every event is in.
    pub fn keep_only(&mut self, kind: Kind) {
        self.requests.retain(|request| request.route.kind == kind);
        self.unjoined.retain(|load| load.kind == kind);
    }

    pub fn push(&mut self, line: Line) {
        match line {
            Line::Route(route) => self.push_route(*route),
            Line::Load(load) => self.push_load(load),
            Line::Listing(listing) => self.push_listing(listing),
            Line::Reply(reply) => {
                if let Some(at) = self.latest_of(Kind::Memory, &Some(reply.conversation), reply.time_ms) {
                    self.requests[at].used.get_or_insert_default().extend(reply.used);
                }
            }
        }
    }

    fn push_listing(&mut self, ListingLine { conversation, sizes }: ListingLine) {
        let Some(thread) = self.threads.get(&(Kind::Skill, conversation.clone())) else { return };
        let routes = self.requests[..=thread.latest].iter_mut().rev().map(|request| &mut request.route);
        let mut own = routes.filter(|route| route.conversation.as_ref() == Some(&conversation));
        if let Some(route) = own.find(|route| hooked(route).is_some_and(|turn| !turn.mid_turn))
            && let Some(turn) = &mut route.host
        {
            (route.cost, turn.measured) = (sizes.cost(turn.resent + turn.injected), sizes.measured);
        }
    }

    fn push_route(&mut self, mut route: RouteLine) {
        let is_search = route.array.is_some_and(|turn| turn.is_search);
        if let Some(at) = self.latest_of(route.kind, &route.conversation, route.time_ms).filter(|_| is_search) {
            return self.requests[at].searches.push(route);
        }
        if route.catalogue.is_some() && route.host.is_none() && route.array.is_none() {
            if route.startup {
                self.catalogues.insert(route.kind, self.requests.len());
            } else if let Some(served) = self.catalogues.get(&route.kind).map(|&at| &mut self.requests[at]) {
                (route.catalogue, served.is_carried) = (served.route.catalogue, true);
            }
        }
        if let Some(conversation) = &route.conversation {
            let thread = self.threads.entry((route.kind, conversation.clone())).or_default();
            if route.startup || hooked(&route).is_some_and(|turn| turn.after_compaction) {
                *thread = Thread::default();
            }
            thread.latest = self.requests.len();
            for id in candidates(&route) {
                thread.offered.entry(id.clone()).or_insert(Some(thread.latest));
            }
            thread.has_listing |= hooked(&route).is_some_and(|turn| turn.listing == Some(Form::Descriptions));
        }
        self.latest.insert(route.kind, self.requests.len());
        self.requests.push(LoggedRequest { route, ..LoggedRequest::default() });
    }

    fn latest_of(&self, kind: Kind, conversation: &Option<String>, time_ms: u64) -> Option<usize> {
        let is_recent = |at: &usize| time_ms.saturating_sub(self.requests[*at].route.time_ms) <= JOIN_WITHIN_MS;
        match conversation {
            Some(id) => self.threads.get(&(kind, id.clone())).map(|thread| thread.latest),
            None => self.latest.get(&kind).copied().filter(is_recent),
        }
    }

    fn push_load(&mut self, load: LoadLine) {
        let Some(at) = self.latest_of(load.kind, &load.conversation, load.time_ms) else {
            return self.unjoined.push(load);
        };
        let LoggedRequest { route, loads, omitted, unhinted, .. } = &mut self.requests[at];
        let mut thread = route.conversation.clone().and_then(|id| self.threads.get_mut(&(load.kind, id)));
        // Once it is loaded the conversation has it, so only the first load can be an omission.
        let held = thread.as_mut().and_then(|thread| thread.offered.insert(load.id.clone(), None));
        let offered_by = held.unwrap_or(candidates(route).contains(&load.id).then_some(at));
        let is_listed = match (route.catalogue, hooked(route)) {
            _ if route.startup || thread.is_some_and(|thread| thread.has_listing) => true,
            (Some(_), _) => false,
            (None, Some(turn)) => turn.listing == Some(Form::Descriptions),
            (None, None) => route.outcome != Outcome::Hit,
        };
        let is_named = route.array.is_some() || route.catalogue.is_some_and(|it| it.form != Form::Groups);
        let lacking = if is_named { unhinted } else { omitted };
        if held.is_none() && offered_by.is_none() && !is_listed && !lacking.contains(&load.id) {
            lacking.push(load.id.clone());
        }
        loads.push(load);
        offered_by.inspect(|&by| self.requests[by].followed = true);
    }
}
