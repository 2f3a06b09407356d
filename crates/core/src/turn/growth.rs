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

/// A hinted tool joins while the array stays within this share of all schemas.
const SHARE: f64 = 0.02;
/// The best may take this much more, times its lead over the next. Among siblings that tie, it is seldom the right one.
const SHARE_FOR_LEAD: f64 = 0.12;
/// Any share is taken of at least this much: among few tools, a search costs more than a wrong guess.
const LEAST_FULL_BYTES: u64 = 100_000;
/// A search in words adds this many at most, if they have this share of the best score, and names a few more.
const MOST_FOUND: usize = 3;
const CLOSE: f64 = 0.8;
/// Those after the best may take this share of all schemas. A large one is only named.
const SHARE_FOR_CLOSE: f64 = 0.015;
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

/// From 0 to 1: how far the best match is ahead of the next.
fn lead(offers: &[Offer]) -> f64 {
    let mut scores = offers.iter().filter(|it| it.candidate.via == Via::Match).map(|it| it.candidate.score);
    let (best, next) = (scores.next().unwrap_or_default(), scores.next().unwrap_or_default());
    if best > 0.0 { 1.0 - next / best } else { 0.0 }
}

impl Growth<'_> {
    /// Cuts a hint down to what is worth its bytes.
    pub fn by_hint(&self, choice: &mut Choice, asked: Asked) {
        let named = asked.named.iter().filter(|record| !record.manual).map(|record| offer(record, Via::Name));
        let named: Vec<Offer> = named.collect();
        let is_only_names = asked.phrases.is_empty() && !named.is_empty();
        let mut bytes: u64 = self.held.iter().map(|tool| tool.size.bytes).sum();
        let mut share = SHARE + if named.is_empty() { SHARE_FOR_LEAD * lead(&choice.offers) } else { 0.0 };
        choice.offers.retain(|Offer { record, candidate }| match (candidate.via, self.by_id.get(record.id.as_str())) {
            (Via::Requirement, _) => false,
            (Via::Match, _) if is_only_names => false,
            (Via::Match, Some(tool)) => {
                let allowed = self.bytes_of(std::mem::replace(&mut share, SHARE));
                let is_held = self.holds(record);
                let joins = !is_held && bytes + tool.size.bytes <= allowed;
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
            let mut room = self.bytes_of(SHARE_FOR_CLOSE);
            for (place, offer) in ranked.into_iter().enumerate() {
                let is_free = place == 0 || self.holds(&offer.record);
                let bytes = self.by_id.get(offer.record.id.as_str()).filter(|_| !is_free).map_or(0, |it| it.size.bytes);
                if place < MOST_FOUND && offer.candidate.score >= CLOSE * best && bytes <= room {
                    room -= bytes;
                    found.push(offer);
                } else {
                    others.push(offer.record);
                }
            }
        }
        self.complete(&mut found);
        let mut seen: FxHashSet<String> = found.iter().map(|offer| offer.record.id.clone()).collect();
        others.retain(|record| seen.insert(record.id.clone()));
        choice.offers = found;
        Ok(others)
    }

    fn bytes_of(&self, share: f64) -> u64 {
        (share * self.full_bytes.max(LEAST_FULL_BYTES) as f64) as u64
    }

    fn holds(&self, record: &Record) -> bool {
        self.held.iter().any(|held| held.id() == record.id)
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
