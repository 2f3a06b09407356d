//! Which tools join an array that only grows. A wrong one is sent with every later request, while a missing one costs
//! one search, so it grows sparingly.

use rustc_hash::{FxHashMap, FxHashSet};

use super::asked::Asked;
use crate::entry::Kind;
use crate::error::Result;
use crate::index::Record;
use crate::present::tools::Sent;
use crate::route::Matches;
use crate::route::{self, Choice, Offer, Query, Via};
use crate::store::{Snapshot, Store};

/// A hint's best tool joins while the array stays within this share of all schemas, and a runner-up within the next.
const SHARE_FOR_BEST: f64 = 0.08;
const SHARE_FOR_OTHERS: f64 = 0.02;
/// Any share is taken of at least this much: among few tools, a search costs more than a wrong guess.
const LEAST_FULL_BYTES: u64 = 100_000;
/// A search in words adds this many at most, if they have this share of the best score, and names a few more.
const MOST_FOUND: usize = 3;
const CLOSE: f64 = 0.8;
const MOST_SHOWN: usize = 6;

pub(super) struct Growth<'a> {
    pub store: &'a Store,
    /// The tools that the API can take.
    pub by_id: &'a FxHashMap<&'a str, &'a Sent<'a>>,
    pub held: &'a [&'a Sent<'a>],
    pub full_bytes: u64,
}

fn offer(record: &Record, via: Via) -> Offer {
    Offer::new(Kind::Tool, record.clone(), via, 0.0, Matches::default())
}

impl Growth<'_> {
    /// Cuts a hint down to what is worth its bytes.
    pub fn by_hint(&self, choice: &mut Choice, asked: Asked) {
        let named = asked.named.iter().filter(|record| !record.manual).map(|record| offer(record, Via::Name));
        let named: Vec<Offer> = named.collect();
        let is_only_names = asked.phrases.is_empty() && !named.is_empty();
        let mut bytes: u64 = self.held.iter().map(|tool| tool.size.bytes).sum();
        let mut share = if named.is_empty() { SHARE_FOR_BEST } else { SHARE_FOR_OTHERS };
        choice.offers.retain(|Offer { record, candidate }| match (candidate.via, self.by_id.get(record.id.as_str())) {
            (Via::Requirement, _) => false,
            (Via::Match, _) if is_only_names => false,
            (Via::Match, Some(tool)) => {
                let allowed =
                    std::mem::replace(&mut share, SHARE_FOR_OTHERS) * self.full_bytes.max(LEAST_FULL_BYTES) as f64;
                let is_held = self.held.iter().any(|held| held.id() == record.id);
                let joins = !is_held && (bytes == 0 || (bytes + tool.size.bytes) as f64 <= allowed);
                bytes += if joins { tool.size.bytes } else { 0 };
                is_held || joins
            }
            _ => true,
        });
        let is_new = |named: &Offer| choice.offers.iter().all(|offer| offer.record.id != named.record.id);
        let named: Vec<Offer> = named.into_iter().filter(is_new).collect();
        choice.offers.splice(..0, named);
        self.complete(&mut choice.offers);
    }

    /// Makes the choice that of a model's search. Returns the tools that matched less well.
    pub fn by_search(&self, choice: &mut Choice, asked: Asked, snapshot: &Snapshot) -> Result<Vec<Record>> {
        let mut found: Vec<Offer> = asked.named.iter().map(|record| offer(record, Via::Name)).collect();
        let mut others = Vec::new();
        for text in &asked.phrases {
            let Ok(index) = snapshot.index() else { break };
            let mut ranked = route::search(index, Query { text, ..Query::default() }, 4 * MOST_SHOWN)?;
            ranked.retain(|offer| self.by_id.contains_key(offer.record.id.as_str()));
            ranked.truncate(MOST_SHOWN);
            let best = ranked.first().map_or(0.0, |offer| offer.candidate.score);
            let close =
                ranked.iter().take(MOST_FOUND).take_while(|offer| offer.candidate.score >= CLOSE * best).count();
            others.extend(ranked.split_off(close).into_iter().map(|offer| offer.record));
            found.extend(ranked);
        }
        self.complete(&mut found);
        let mut seen: FxHashSet<String> = found.iter().map(|offer| offer.record.id.clone()).collect();
        others.retain(|record| seen.insert(record.id.clone()));
        choice.offers = found;
        Ok(others)
    }

    /// Drops repeats, and adds what the offers require.
    fn complete(&self, offers: &mut Vec<Offer>) {
        let mut seen = FxHashSet::default();
        offers.retain(|offer| seen.insert(offer.record.id.clone()));
        let mut at = 0;
        while let Some(id) = offers.get(at).map(|offer| offer.record.id.clone()) {
            let required = self.store.settings.requires.get(&id).into_iter().flatten();
            let records = required.filter_map(|id| self.by_id.get(id.as_str())?.record);
            let new = records.filter(|record| !record.manual && seen.insert(record.id.clone()));
            offers.extend(new.map(|record| offer(record, Via::Requirement)));
            at += 1;
        }
    }
}
