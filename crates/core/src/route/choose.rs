//! Joins what a request names, what its words match and what the settings add into one choice.

use std::cell::LazyCell;
use std::sync::Arc;

use super::answer::{Outcome, Reason, Via};
use super::background_terms::BackgroundTerms;
use super::choice::{Choice, Offer, rounded};
use super::cut::{self, Verdict};
use super::named::{bounded, mentions};
use super::rank::{self, Ranking};
use super::{hint, learned, refusal};
use crate::entry::Kind;
use crate::index::{Damaged, Index, Record};
use crate::settings::{Settings, matches_pattern};
use crate::text;

/// What is asked of the index.
#[derive(Clone, Copy, Default)]
pub struct Query<'a> {
    pub text: &'a str,
    /// The ids of the phase asked for.
    pub phase: &'a [String],
    /// Pinned entries come with the first shortlist of a conversation.
    pub with_pins: bool,
    /// The caller has the catalogue, so precision matters more than recall, and a miss needs no listing.
    pub as_hint: bool,
    /// `YYYY-MM-DD`, for a request that says "yesterday"; or empty.
    pub today: &'a str,
    pub background: BackgroundTerms<'a>,
    /// The numbers of the entries that are not this request's to see.
    pub withheld: &'a [usize],
}

pub fn choose(index: &Index, asked: Query, settings: &Settings) -> Result<Choice, Damaged> {
    let (kind, query) = (index.meta().kind, bounded(asked.text));
    let ranking = rank::rank_on(index, &query, asked.today, asked.withheld, cut::depth(&settings.ranking))?;
    let named = named_in(index, &ranking.wanted)?;
    let mut appraisal = hint::appraise(index, &ranking, &query, asked.background)?;
    if leads_by_alias(index, &ranking, settings)? {
        appraisal.confidence = 1.0;
    }
    let confidence = if named.is_empty() { appraisal.confidence } else { 1.0 };
    let verdict = match asked.as_hint {
        true if appraisal.confidence > 0.0 && appraisal.confidence >= settings.hint.min_confidence => {
            let named: Vec<usize> = named.iter().map(|(entry, _)| *entry).collect();
            Verdict::Shortlist(appraisal.cut(&ranking, &named, settings.ranking.max_candidates))
        }
        true => Verdict::Nothing,
        false => learned::cut(index, &query, &ranking, &appraisal.evidence, &settings.ranking)?,
    };
    let (matched, reason) = match verdict {
        // Whoever names a manual entry wants that one, and a near name in its place could do harm.
        Verdict::Shortlist(_) if named.iter().any(|(_, record)| record.manual) => (Vec::new(), None),
        Verdict::Shortlist(matched) => (matched, None),
        Verdict::Nothing => (Vec::new(), None),
        Verdict::Ambiguous => (Vec::new(), Some(Reason::Ambiguous)),
    };
    let mut offers = offers_of(index, &ranking, named, &matched)?;
    let found = !offers.is_empty();
    add(index, asked.phase, Via::Phase, &mut offers)?;
    // A phase alone answers a request without words, but must not hide that a query found nothing.
    let is_hit = found || (query.trim().is_empty() && !offers.is_empty());
    add(index, if asked.with_pins && !asked.as_hint && is_hit { &settings.pin } else { &[] }, Via::Pin, &mut offers)?;
    add_required(index, settings, &mut offers)?;
    let hit = Choice { confidence, features: appraisal.features, ..Choice::hit(kind, offers, index.meta().totals) };
    Ok(match (is_hit, asked.as_hint) {
        (true, _) => hit,
        // The catalogue has not been hidden, so a phase's entries are a hint by themselves.
        (false, true) if !hit.offers.is_empty() => hit,
        (false, true) => Choice { outcome: Outcome::Miss, ..hit },
        (false, false) => {
            Choice { offers: hit.offers, confidence, ..Choice::everything(kind, index.records()?, reason) }
        }
    })
}

/// The full listing from records alone. It leaves out manual entries, so those that the request names come with it.
pub fn choose_without_index(kind: Kind, records: Arc<[Record]>, query: &str, reason: Reason) -> Choice {
    let names: Vec<String> =
        mentions(&refusal::wanted(&bounded(query), kind)).concat().into_iter().map(text::fold_name).collect();
    let is_named =
        |record: &Record| [&record.id, record.name()].iter().any(|name| names.contains(&text::fold_name(name)));
    let offer = |record: &Record| Offer::new(kind, record.clone(), Via::Name);
    let offers = records.iter().filter(|record| record.manual && is_named(record)).map(offer).collect();
    Choice { offers, ..Choice::everything(kind, records, Some(reason)) }
}

/// The bare ranking, with named entries first.
pub fn search(index: &Index, asked: Query, top: usize) -> Result<Vec<Offer>, Damaged> {
    Ok(ranked(index, asked, top)?.0)
}

pub(super) fn ranked<'a>(index: &'a Index, asked: Query, top: usize) -> Result<(Vec<Offer>, Ranking<'a>), Damaged> {
    let ranking =
        rank::rank_on(index, &bounded(asked.text), asked.today, asked.withheld, top.min(index.entry_count()))?;
    let mut offers = offers_of(index, &ranking, named_in(index, &ranking.wanted)?, &ranking.top)?;
    offers.truncate(top);
    Ok((offers, ranking))
}

/// The distinct terms that this index reads a request as, without what was pasted into it.
pub fn terms_of(index: &Index, query: &str) -> Result<Vec<String>, Damaged> {
    let words = rank::rank(index, &bounded(query), 0)?.query.words;
    Ok(words.into_iter().filter(|word| !word.pasted).map(|word| word.term).collect())
}

/// Each alias that the request holds, after its key.
pub(super) fn aliases_said<'s>(wanted: &str, settings: &'s Settings) -> Vec<(&'s String, &'s String)> {
    let said = LazyCell::new(|| text::terms(wanted));
    let all = settings.aliases.iter().flat_map(|(key, aliases)| aliases.iter().map(move |alias| (key, alias)));
    let is_said = |terms: Vec<String>| !terms.is_empty() && terms.iter().all(|term| said.contains(term));
    all.filter(|(_, alias)| is_said(text::terms(alias))).collect()
}

/// The user has chosen such a word for this entry, which outweighs a fit on other people's requests.
fn leads_by_alias(index: &Index, ranking: &Ranking, settings: &Settings) -> Result<bool, Damaged> {
    let Some(&(best, _)) = ranking.top.first() else { return Ok(false) };
    for (key, _) in aliases_said(&ranking.wanted, settings) {
        if matches_pattern(key, &index.id(best)?) || index.named(key)?.iter().any(|(entry, _)| *entry == best) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn named_in(index: &Index, wanted: &str) -> Result<Vec<(usize, Record)>, Damaged> {
    let mut named: Vec<(usize, Record)> = Vec::new();
    for spellings in mentions(wanted) {
        for spelling in spellings {
            let mut found = index.named(spelling)?;
            if !found.is_empty() {
                found.retain(|(entry, _)| named.iter().all(|(known, _)| known != entry));
                named.extend(found);
                break;
            }
        }
    }
    Ok(named)
}

/// The named entries, and then the other matched ones.
fn offers_of(
    index: &Index,
    ranking: &Ranking,
    named: Vec<(usize, Record)>,
    matched: &[(usize, f32)],
) -> Result<Vec<Offer>, Damaged> {
    let offer = |record, via, score| {
        let mut offer = Offer::new(index.meta().kind, record, via);
        offer.candidate.score = rounded(score);
        offer
    };
    let above_all = ranking.top.first().map_or(0.0, |(_, best)| *best) + 1.0;
    let (mut entries, mut offers): (Vec<_>, Vec<_>) =
        named.into_iter().map(|(entry, record)| (entry, offer(record, Via::Name, above_all))).unzip();
    let named = entries.len();
    for &(entry, score) in matched {
        if !entries[..named].contains(&entry) {
            entries.push(entry);
            offers.push(offer(index.record(entry)?, Via::Match, score));
        }
    }
    if !offers.is_empty() {
        ranking.note_matches(&entries, &mut offers);
    }
    Ok(offers)
}

/// Adds the entries with these ids. Settings serve every kind, so an id that this index lacks is no fault.
fn add(index: &Index, ids: &[String], via: Via, offers: &mut Vec<Offer>) -> Result<(), Damaged> {
    for id in ids {
        let Some((_, record)) = index.named(id)?.into_iter().next() else { continue };
        if !record.manual && offers.iter().all(|offer| offer.record.id != record.id) {
            offers.push(Offer::new(index.meta().kind, record, via));
        }
    }
    Ok(())
}

/// The list grows as it is walked, which follows chains and ends at cycles.
fn add_required(index: &Index, settings: &Settings, offers: &mut Vec<Offer>) -> Result<(), Damaged> {
    let mut at = 0;
    while let Some(offer) = offers.get(at) {
        add(index, settings.requires.get(&offer.record.id).map_or(&[], Vec::as_slice), Via::Requirement, offers)?;
        at += 1;
    }
    Ok(())
}

/// The pinned entries, and what they require.
pub fn pinned(index: &Index, settings: &Settings) -> Result<Vec<Offer>, Damaged> {
    let mut offers = Vec::new();
    add(index, &settings.pin, Via::Pin, &mut offers)?;
    add_required(index, settings, &mut offers)?;
    Ok(offers)
}
