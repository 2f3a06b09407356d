//! The bare ranking for inspection, with the words that were looked up as something else too.

use super::choice::Offer;
use super::choose::{Query, aliases_said, ranked};
use super::named::bounded;
use super::word::{ReadBy, Reading};
use crate::index::{Damaged, Index};
use crate::settings::Settings;

/// What a search offers, and its readings. Those include the user's aliases, and come in the request's order.
pub fn explain(
    index: &Index,
    asked: Query,
    top: usize,
    settings: &Settings,
) -> Result<(Vec<Offer>, Vec<Reading>), Damaged> {
    let (offers, ranking) = ranked(index, asked, top)?;
    let mut readings = ranking.query.readings;
    for (key, alias) in aliases_said(&ranking.wanted, settings) {
        if key.contains('*') || !index.named(key)?.is_empty() {
            readings.push(Reading::new(alias, [key], ReadBy::Alias));
        }
    }
    let (lower, mut seen) = (bounded(asked.text).to_lowercase(), rustc_hash::FxHashSet::default());
    readings.retain(|reading| seen.insert(reading.clone()));
    readings.sort_by_cached_key(|reading| lower.find(&reading.word.to_lowercase()).unwrap_or(usize::MAX));
    Ok((offers, readings))
}
