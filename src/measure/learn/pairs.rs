//! Where pairs come from, and how they are put in order.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::entry::Kind;
use crate::index::{Damaged, Index};
use crate::metrics::case::Case;
use crate::state::learned::Requests;
use crate::state::redact::Redactor;
use crate::state::requests::{Log, LoggedRequest};
use crate::text;

/// The rest of a longer request is what its author pasted, not how they ask.
pub(crate) const QUERY_CHARS: usize = 400;
/// Older requests give way, which bounds the file and follows a user whose words change.
const REQUESTS_PER_ENTRY: usize = 200;

/// A request, and an entry that was loaded for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Pair {
    pub query: String,
    /// An id, or a name that only one entry has.
    pub id: String,
    /// Pairs with equal times count as older to newer in the order given.
    #[serde(skip)]
    pub time_ms: u64,
}

/// A request with all that it needed. Serialised, it is a case.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Use {
    pub query: String,
    #[serde(rename = "required")]
    pub ids: Vec<String>,
}

pub(super) fn uses_in(log: &Log, kind: Kind) -> impl Iterator<Item = (&LoggedRequest, &String)> {
    let is_use = move |request: &&LoggedRequest| request.route.kind == kind && !request.route.startup;
    log.requests.iter().filter(is_use).filter_map(|request| Some((request, request.route.query.as_ref()?)))
}

pub(crate) fn from_log(log: &Log, kind: Kind) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for (request, query) in uses_in(log, kind) {
        let time_ms = request.route.time_ms;
        pairs.extend(request.loads.iter().map(|load| Pair { query: query.clone(), id: load.id.clone(), time_ms }));
    }
    pairs
}

/// Later cases count as newer.
pub(crate) fn from_cases(cases: &[Case]) -> Vec<Pair> {
    let pair = |case: &Case, id: &String| Pair { query: case.query.clone(), id: id.clone(), time_ms: 0 };
    cases.iter().flat_map(|case| case.required.iter().map(move |id| pair(case, id))).collect()
}

fn id_in(index: &Index, name: &str) -> Result<Option<String>, Damaged> {
    let found = index.named(name)?;
    Ok(found.first().filter(|(_, record)| record.id == name || found.len() == 1).map(|(_, record)| record.id.clone()))
}

pub(crate) fn is_known(index: &Index, pair: &Pair) -> bool {
    id_in(index, &pair.id).is_ok_and(|id| id.is_some())
}

/// The requests, oldest first, and the ids that the index lacks.
///
/// A request that was made twice counts once, or it could be both learned from and held back.
pub(crate) fn uses(
    index: &Index,
    redactor: &Redactor,
    mut pairs: Vec<Pair>,
) -> Result<(Vec<Use>, Vec<String>), Damaged> {
    pairs.sort_by_key(|pair| pair.time_ms);
    let (mut uses, mut unknown) = (Vec::<Use>::new(), BTreeSet::new());
    let mut places: FxHashMap<String, usize> = FxHashMap::default();
    for pair in pairs {
        let query = text::one_line(&redactor.excerpt(&pair.query, QUERY_CHARS));
        let Some(id) = id_in(index, &pair.id)? else {
            unknown.insert(pair.id);
            continue;
        };
        if !query.is_empty() {
            let at = *places.entry(query.to_lowercase()).or_insert(uses.len());
            match uses.get_mut(at) {
                Some(earlier) if earlier.ids.contains(&id) => {}
                Some(earlier) => earlier.ids.push(id),
                None => uses.push(Use { query, ids: vec![id] }),
            }
        }
    }
    Ok((uses, unknown.into_iter().collect()))
}

/// The uses that `known` lacks. Those too old to be kept are dropped first, or each run would find them new again.
pub(super) fn unlearned(mut uses: Vec<Use>, known: &Requests) -> Vec<Use> {
    let learned: FxHashSet<(&String, String)> =
        known.iter().flat_map(|(id, queries)| queries.iter().map(move |query| (id, query.to_lowercase()))).collect();
    let mut newer: FxHashMap<String, usize> = FxHashMap::default();
    for Use { query, ids } in uses.iter_mut().rev() {
        ids.retain(|id| {
            let count = newer.entry(id.clone()).or_default();
            *count += 1;
            *count <= REQUESTS_PER_ENTRY && !learned.contains(&(id, query.to_lowercase()))
        });
    }
    uses.retain(|each| !each.ids.is_empty());
    uses
}

pub(super) fn added(known: &Requests, uses: &[Use]) -> Requests {
    let mut requests = known.clone();
    for Use { query, ids } in uses {
        ids.iter().for_each(|id| requests.entry(id.clone()).or_default().push(query.clone()));
    }
    for queries in requests.values_mut() {
        queries.drain(..queries.len().saturating_sub(REQUESTS_PER_ENTRY));
    }
    requests
}
