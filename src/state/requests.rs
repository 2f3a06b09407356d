//! The ledger as requests, each with the loads that followed it.
//!
//! A load joins the latest request of its kind in its conversation. One that names no conversation joins the latest
//! request of its kind, if that was made within the hour.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ledger::{self, Line, LoadLine, RouteLine};
use crate::entry::Kind;
use crate::error::Result;
use crate::route::Outcome;

const JOIN_WITHIN_MS: u64 = 60 * 60 * 1000;

#[derive(Clone, Debug)]
pub(crate) struct LoggedRequest {
    pub route: RouteLine,
    pub loads: Vec<LoadLine>,
    /// Ids loaded after a hit that neither it nor an earlier shortlist of its conversation offered.
    pub omitted: Vec<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Log {
    /// Oldest first, start-up lines included.
    pub requests: Vec<LoggedRequest>,
    /// Loads with no request before them.
    pub unjoined: Vec<LoadLine>,
    pub skipped_lines: usize,
}

#[derive(Default)]
struct Thread {
    latest: usize,
    offered: FxHashSet<String>,
}

pub(crate) fn read(folder: &Path) -> Result<Log> {
    let mut log = Log::default();
    let mut threads: FxHashMap<(Kind, String), Thread> = FxHashMap::default();
    let mut latest: FxHashMap<Kind, usize> = FxHashMap::default();
    log.skipped_lines = ledger::read(folder, |line| match line {
        Line::Route(route) => {
            if let Some(conversation) = &route.conversation {
                let thread = threads.entry((route.kind, conversation.clone())).or_default();
                thread.latest = log.requests.len();
                thread.offered.extend(route.candidates.iter().cloned());
            }
            latest.insert(route.kind, log.requests.len());
            log.requests.push(LoggedRequest { route: *route, loads: Vec::new(), omitted: Vec::new() });
        }
        Line::Load(load) => {
            let thread_of = |conversation: &Option<String>| threads.get(&(load.kind, conversation.clone()?));
            let is_recent = |at: &usize| load.time_ms.saturating_sub(log.requests[*at].route.time_ms) <= JOIN_WITHIN_MS;
            let joined = match load.conversation {
                Some(_) => thread_of(&load.conversation).map(|thread| thread.latest),
                None => latest.get(&load.kind).copied().filter(is_recent),
            };
            let Some(request) = joined.map(|at| &mut log.requests[at]) else { return log.unjoined.push(load) };
            let route = &request.route;
            let offered = route.candidates.contains(&load.id)
                || thread_of(&route.conversation).is_some_and(|thread| thread.offered.contains(&load.id));
            if route.outcome == Outcome::Hit && !route.startup && !offered && !request.omitted.contains(&load.id) {
                request.omitted.push(load.id.clone());
            }
            request.loads.push(load);
        }
    })?;
    Ok(log)
}
