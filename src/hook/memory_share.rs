//! What promoting memory could change in a host. The hook never takes from what the host sends, so it can only add.

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::error::Result;
use crate::hosts::HostRegistry;
use crate::index::Record;
use crate::state::requests::Log;

#[derive(Default, Serialize)]
pub(crate) struct MemoryShare {
    pub host: &'static str,
    /// The memories that the host puts into every request itself, live or not, and their size.
    pub sent: usize,
    pub sent_bytes: u64,
    /// Those that only a live hook would bring up.
    pub unsent: usize,
    pub unsent_bytes: u64,
    /// The host's logged choices, and those that held an unsent memory.
    pub requests: usize,
    pub requests_with_unsent: usize,
    /// The choices' mean size, as a share of the full listing.
    pub mean_load: Option<f64>,
}

impl MemoryShare {
    /// `None` where the hook finds no memory.
    pub fn of(registry: &HostRegistry, log: &Log) -> Result<Option<MemoryShare>> {
        let Some(store) = registry.memory_store() else { return Ok(None) };
        let (host, records) = (registry.host().id, store.records()?.0);
        let (sent, unsent): (Vec<&Record>, Vec<&Record>) = records.iter().partition(|it| registry.sends_memory(it));
        let bytes = |records: &[&Record]| records.iter().map(|record| record.whole_size.bytes).sum();
        let unsent_ids: FxHashSet<&str> = unsent.iter().map(|record| record.id.as_str()).collect();
        let routes = log.requests.iter().map(|request| &request.route);
        let own = routes.filter(|route| route.host.as_ref().is_some_and(|turn| turn.name == host));
        let turns: Vec<_> = own.filter_map(|route| route.memory.as_ref()).collect();
        let adding =
            turns.iter().filter(|turn| turn.chosen.iter().chain(&turn.rules).any(|id| unsent_ids.contains(&**id)));
        Ok((!records.is_empty()).then(|| MemoryShare {
            host,
            sent: sent.len(),
            sent_bytes: bytes(&sent),
            unsent: unsent.len(),
            unsent_bytes: bytes(&unsent),
            requests: turns.len(),
            requests_with_unsent: adding.count(),
            mean_load: (!turns.is_empty())
                .then(|| turns.iter().map(|turn| turn.load).sum::<f64>() / turns.len() as f64),
        }))
    }
}
