//! The bare ranking for inspection, with the words that were looked up as something else too.

use super::choice::Offer;
use super::choose::{Query, aliases_said, named_in, offers_of};
use super::named::bounded;
use super::rank::{self, Ranking};
use super::word::{ReadBy, Reading};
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
    let mut ranking = rank::rank_on(index, &query, asked.today, asked.withheld, top.min(index.entry_count()))?;
    let mut offers = offers_of(index, &ranking, &named_in(index, &ranking.wanted)?, &ranking.top)?;
    offers.truncate(top);
    Ok((offers, take_readings(index, &mut ranking, &query, settings)?))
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
