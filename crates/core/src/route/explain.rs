//! The bare ranking for inspection, with the words that were looked up as something else too.

use serde::Serialize;

use super::answer::Via;
use super::choice::{Offer, rounded};
use super::choose::{Query, aliases_said, chosen, named_in, offers_of};
use super::named::bounded;
use super::rank::{self, Ranking};
use super::word::{ReadBy, Reading};
use crate::entry::Kind;
use crate::index::{Damaged, Index};
use crate::settings::Settings;

/// What a search offers, and its readings. Those include the user's aliases.
pub fn explain(
    index: &Index,
    asked: Query,
    top: usize,
    settings: &Settings,
) -> Result<(Vec<Offer>, Vec<Reading>), Damaged> {
    let query = bounded(asked.text);
    let mut ranking = rank::rank_on(index, &query, asked.today, top.min(index.entry_count()))?;
    let mut offers = offers_of(index, &ranking, &named_in(index, &ranking.wanted)?, &ranking.top)?;
    offers.truncate(top);
    Ok((offers, take_readings(index, &mut ranking, &query, settings)?))
}

#[derive(Serialize)]
struct Found<'a> {
    candidates: Vec<Shown<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    readings: Vec<Reading>,
}

/// Written just as a [`Candidate`](super::Candidate) is.
#[derive(Serialize)]
struct Shown<'a> {
    id: &'a str,
    kind: Kind,
    score: f64,
    matched: &'a [&'a str],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    expanded: &'a [&'a str],
    via: Via,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    manual: bool,
}

/// The candidates and readings of [`explain`] as a JSON object. It reads no record and copies no word, which would be a
/// fifth of the work.
pub fn explain_as_json(index: &Index, asked: Query, top: usize, settings: &Settings) -> Result<String, Damaged> {
    let query = bounded(asked.text);
    let mut ranking = rank::rank_on(index, &query, asked.today, top.min(index.entry_count()))?;
    let readings = take_readings(index, &mut ranking, &query, settings)?;
    let named = named_in(index, &ranking.wanted)?;
    let mut chosen = chosen(&ranking, &named, &ranking.top);
    chosen.truncate(top);
    let entries: Vec<usize> = chosen.iter().map(|chosen| chosen.0).collect();
    let ids = entries.iter().map(|&entry| index.id(entry)).collect::<Result<Vec<_>, _>>()?;
    let matches = ranking.matches(&entries);
    let shown = |(at, &(_, via, score)): (usize, &(usize, Via, f32))| {
        let (matched, expanded) = matches.of(at);
        // No word leads to a manual entry.
        let manual = named.get(at).is_some_and(|(_, record)| record.manual);
        Shown { id: &ids[at], kind: index.meta().kind, score: rounded(score), matched, expanded, via, manual }
    };
    let found = Found { candidates: chosen.iter().enumerate().map(shown).collect(), readings };
    let mut bytes = Vec::with_capacity(2048);
    Ok(serde_json::to_writer(&mut bytes, &found).ok().and_then(|()| String::from_utf8(bytes).ok()).unwrap_or_default())
}

/// Each once, in the order of the request.
fn take_readings(
    index: &Index,
    ranking: &mut Ranking,
    query: &str,
    settings: &Settings,
) -> Result<Vec<Reading>, Damaged> {
    let mut readings = std::mem::take(&mut ranking.query.readings);
    for (key, alias) in aliases_said(&ranking.wanted, settings) {
        if key.contains('*') || !index.named(key)?.is_empty() {
            readings.push(Reading::new(alias, [key], ReadBy::Alias));
        }
    }
    if readings.len() > 1 {
        let (lower, mut seen) = (query.to_lowercase(), rustc_hash::FxHashSet::default());
        let mut is_first = readings.iter().map(|reading| seen.insert(reading)).collect::<Vec<_>>().into_iter();
        readings.retain(|_| is_first.next() == Some(true));
        readings.sort_by_cached_key(|reading| lower.find(&reading.word.to_lowercase()).unwrap_or(usize::MAX));
    }
    Ok(readings)
}
