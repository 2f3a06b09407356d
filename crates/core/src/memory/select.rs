//! Which memories a request gets: when the hints' model is sure, the best matches that fit a share of the store, each
//! with the later memories that may change it.

use std::cmp::Reverse;

use super::occasion::Occasion;
use super::words::Words;
use crate::entry::Kind;
use crate::index::{Damaged, Index, Record};
use crate::route::{self, Choice, LeftOut, Offer, Outcome, Query, Via, Why};
use crate::settings::Settings;

/// A longer chain of corrections is a cycle, and one of later memories has lost its matter.
const LONGEST_CHAIN: usize = 64;
/// What the newest match gains over the oldest.
const RECENCY: f64 = 0.25;
/// So many of the newest matches follow the best, since many old notes can outrank the one that ended their matter.
const NEWEST: usize = 2;
/// A share of a tiny store would hold no memory at all.
const LEAST_BYTES: usize = 300;
/// Of the matches that had no room, the ledger names so many for whoever labels the request.
const NAMED_WITHOUT_ROOM: usize = 8;

/// A hit, or a miss with no listing. Standing rules are in it only where they match.
pub fn select(index: &Index, asked: Query, occasion: &Occasion, settings: &Settings) -> Result<Choice, Damaged> {
    let records = index.records()?;
    // Other users' memories must neither take up the ranking nor make it sure.
    let is_elsewhere = |entry: &usize| occasion.objection(&records[*entry]) == Some(Why::OtherProject);
    let withheld: &Vec<usize> = &(0..records.len()).filter(is_elsewhere).collect();
    let asked = Query { as_hint: true, today: &occasion.today, withheld, ..asked };
    let mut choice = route::choose(index, asked, settings)?;
    let is_added = |offer: &Offer| matches!(offer.candidate.via, Via::Phase | Via::Requirement);
    let (added, found): (Vec<Offer>, Vec<_>) = std::mem::take(&mut choice.offers).into_iter().partition(is_added);
    if !found.is_empty() {
        let matches = current_matches(index, asked, occasion, settings, &mut choice.left_out)?;
        fill(&mut choice, matches, &Words::new(index, &records, occasion), settings)?;
    }
    add(&mut choice, added.into_iter().filter(|offer| occasion.admits(&offer.record)));
    choice.offers.iter_mut().filter(|it| is_rule(&it.record, settings)).for_each(|it| it.candidate.via = Via::Pin);
    Ok(Choice { outcome: if choice.offers.is_empty() { Outcome::Miss } else { Outcome::Hit }, ..choice })
}

/// The standing rules among `current`.
pub fn rules(current: &[Record], settings: &Settings) -> Vec<Offer> {
    let offer = |record: &Record| Offer::new(Kind::Memory, record.clone(), Via::Pin);
    current.iter().filter(|record| is_rule(record, settings)).map(offer).collect()
}

fn is_rule(record: &Record, settings: &Settings) -> bool {
    !record.manual && (record.facts.as_ref().is_some_and(|facts| facts.pinned) || settings.pin.contains(&record.id))
}

/// Adds those that the choice lacks.
pub fn add(choice: &mut Choice, offers: impl IntoIterator<Item = Offer>) {
    for offer in offers {
        if choice.offers.iter().all(|known| known.record.id != offer.record.id) {
            choice.offers.push(offer);
        }
    }
}

/// The good matches that may be offered, best first.
///
/// A superseded match hands its place to its correction, since people ask in the words of the old fact.
fn current_matches(
    index: &Index,
    asked: Query,
    occasion: &Occasion,
    settings: &Settings,
    left_out: &mut Vec<LeftOut>,
) -> Result<Vec<Offer>, Damaged> {
    let ranking = route::search(index, asked, settings.memory.max_candidates.max(32).saturating_mul(2))?;
    let bar = ranking.first().map_or(0.0, |best| best.candidate.score * settings.memory.keep_ratio);
    let mut matches = Vec::new();
    for mut offer in ranking.into_iter().take_while(|offer| offer.candidate.score >= bar) {
        if let Some(why) = occasion.objection(&offer.record) {
            left_out.push(LeftOut { id: offer.record.id.clone(), why });
            let correction = if why == Why::Superseded { correction_of(index, &offer.record)? } else { None };
            let Some(record) = correction.filter(|record| occasion.admits(record)) else { continue };
            offer.candidate.id.clone_from(&record.id);
            offer.record = record;
        }
        matches.push(offer);
    }
    Ok(matches)
}

fn correction_of(index: &Index, record: &Record) -> Result<Option<Record>, Damaged> {
    let mut latest = record.clone();
    for _ in 0..LONGEST_CHAIN {
        let Some(id) = latest.facts.as_ref().and_then(|facts| facts.superseded_by.clone()) else {
            return Ok(Some(latest).filter(|latest| !latest.manual));
        };
        match index.named(&id)?.into_iter().next() {
            Some((_, next)) if next.id == id => latest = next,
            _ => break,
        }
    }
    Ok(None)
}

/// Takes matches while there is room. Each comes after the later memories on its matter, or does not come.
fn fill(choice: &mut Choice, matches: Vec<Offer>, words: &Words, settings: &Settings) -> Result<(), Damaged> {
    let (most, matches) = (settings.memory.max_candidates.max(1), in_order(matches, words));
    let bytes = |entry: &usize| words.records[*entry].description.len();
    let store: usize = words.admitted().map(|entry| bytes(&entry)).sum();
    let mut room = LEAST_BYTES.max((settings.memory.max_share * store as f64) as usize);
    let (mut chosen, mut named) = (Vec::new(), 0);
    for (entry, offer) in &matches {
        let mut chain = with_sequels(*entry, &chosen, words)?;
        let size: usize = chain.iter().map(bytes).sum();
        if !chosen.is_empty() && (size > room || chosen.len() + chain.len() > most) {
            named += 1;
            let left = LeftOut { id: offer.record.id.clone(), why: Why::NoRoom };
            choice.left_out.extend((named <= NAMED_WITHOUT_ROOM).then_some(left));
            continue;
        }
        room = room.saturating_sub(size);
        chain.truncate(most);
        chain.sort_by_key(|&entry| Reverse((words.day(entry), entry)));
        for entry in chain {
            let attached = || Offer::new(Kind::Memory, words.records[entry].clone(), Via::Requirement);
            let mut own = matches.iter().find(|(it, _)| *it == entry).map_or_else(attached, |(_, own)| own.clone());
            // Whoever shortens the choice by its scores then drops the older memory first.
            own.candidate.score = own.candidate.score.max(offer.candidate.score);
            choice.offers.push(own);
            chosen.push(entry);
        }
    }
    choice.left_out.retain(|left| choice.offers.iter().all(|offer| offer.record.id != left.id));
    Ok(())
}

/// A memory, its likeliest sequel, and so on, as far as they are not chosen yet. The agent leans most on the best match,
/// so that gets two.
fn with_sequels(entry: usize, chosen: &[usize], words: &Words) -> Result<Vec<usize>, Damaged> {
    let (mut chain, mut at) = (Vec::from_iter((!chosen.contains(&entry)).then_some(entry)), 0);
    while let Some(&older) = chain.get(at).filter(|_| at < LONGEST_CHAIN) {
        for later in words.sequels(older)?.into_iter().take(if at == 0 && chosen.is_empty() { 2 } else { 1 }) {
            chain.extend((!chosen.contains(&later) && !chain.contains(&later)).then_some(later));
        }
        at += 1;
    }
    Ok(chain)
}

/// The matches with their entry numbers, in the order in which they may claim room.
fn in_order(matches: Vec<Offer>, words: &Words) -> Vec<(usize, Offer)> {
    let mut matches: Vec<_> = matches.into_iter().filter_map(|it| Some((words.entry_of(&it.record)?, it))).collect();
    let days: Vec<&str> = matches.iter().filter_map(|(entry, _)| words.day(*entry)).collect();
    for (entry, offer) in &mut matches {
        let older = days.iter().filter(|day| Some(**day) < words.day(*entry)).count();
        let score = offer.candidate.score * (1.0 + RECENCY * older as f64 / days.len().max(1) as f64);
        offer.candidate.score = (1e3 * score).round() / 1e3;
    }
    matches.sort_by(|(_, a), (_, b)| b.candidate.score.total_cmp(&a.candidate.score));
    for place in 1..=NEWEST {
        let follows = |at: &usize| {
            let [(best, first), (entry, offer)] = [&matches[0], &matches[*at]];
            words.is_later(*entry, *best)
                && offer.candidate.matched.iter().any(|it| first.candidate.matched.contains(it))
        };
        let newest = (place..matches.len()).filter(follows).max_by_key(|&at| (words.day(matches[at].0), matches[at].0));
        newest.into_iter().for_each(|at| matches[place..=at].rotate_right(1));
    }
    matches
}
