//! Past requests, with those that led to no load: they show how this user talks when no entry is needed.

use rustc_hash::FxHashMap;

use super::pairs::{Pair, QUERY_CHARS, uses_in};
use crate::entry::Kind;
use crate::metrics::case::Case;
use crate::state::redact::Redactor;
use crate::state::requests::{Log, LoggedRequest};
use crate::text;

/// Bounds the time that a long history takes, and follows a user whose words change.
const MOST_REQUESTS: usize = 5_000;

#[derive(Clone, Debug, Default)]
pub(crate) struct Past {
    pub query: String,
    pub loaded: Vec<String>,
    /// Loaded at another point of its conversation, so that a hint of one was neither needed nor wrong.
    pub at_hand: Vec<String>,
}

pub(crate) fn from_log(log: &Log, kind: Kind) -> Vec<Past> {
    let loaded = |request: &LoggedRequest| Vec::from_iter(request.loads.iter().map(|load| load.id.clone()));
    let mut by_conversation: FxHashMap<&String, Vec<String>> = FxHashMap::default();
    for (request, _) in uses_in(log, kind) {
        if let Some(conversation) = &request.route.conversation {
            by_conversation.entry(conversation).or_default().extend(loaded(request));
        }
    }
    let past = uses_in(log, kind).map(|(request, query)| {
        let at_hand = request.route.conversation.as_ref().map(|it| by_conversation[it].clone()).unwrap_or_default();
        Past { query: query.clone(), loaded: loaded(request), at_hand }
    });
    past.collect()
}

pub(crate) fn from_cases(cases: &[Case]) -> Vec<Past> {
    let past = |case: &Case| Past { query: case.query.clone(), loaded: case.required.clone(), ..Past::default() };
    cases.iter().map(past).collect()
}

/// A host gives its newest conversation first.
pub(crate) fn from_host(requests: &[String], pairs: &[Pair]) -> Vec<Past> {
    let loads = pairs.iter().map(|it| Past { query: it.query.clone(), loaded: vec![it.id.clone()], ..Past::default() });
    requests.iter().rev().map(|query| Past { query: query.clone(), ..Past::default() }).chain(loads).collect()
}

/// The newest, redacted and cut to `chars`. One made twice counts once, or it could be both learned from and held back.
pub(super) fn distinct(history: Vec<Past>, redactor: &Redactor, chars: usize) -> Vec<Past> {
    let mut distinct: Vec<Past> = Vec::new();
    let mut places: FxHashMap<String, usize> = FxHashMap::default();
    for past in history.into_iter().rev() {
        let query = redactor.excerpt(&past.query, chars.min(QUERY_CHARS));
        let at = *places.entry(text::one_line(&query).to_lowercase()).or_insert(distinct.len());
        match distinct.get_mut(at) {
            Some(same) => same.loaded.extend(past.loaded),
            None => distinct.push(Past { query, ..past }),
        }
    }
    distinct.retain(|past| !past.query.trim().is_empty());
    distinct.into_iter().take(MOST_REQUESTS).rev().collect()
}
