//! Keeps what was learned from crowding out the entries that were never used.
//!
//! Past requests are full of everyday words, so a much-used entry matches a little of anything. Left alone, it would
//! push the others off the shortlist, and turn the misses that gave them the full listing into wrong hits.

use super::cut::{self, Verdict};
use super::evidence::{Evidence, evidence};
use super::rank::{self, Ranking};
use super::tuning::*;
use crate::index::{Damaged, Index};
use crate::settings::ranking::RankingSettings;

/// The verdict on `ranking`, checked against the one that `query` would get with nothing learned.
pub(super) fn cut(
    index: &Index,
    query: &str,
    ranking: &Ranking,
    found: &Evidence,
    settings: &RankingSettings,
) -> Result<Verdict, Damaged> {
    let mut shortlist = match cut::cut(index, ranking, found, settings) {
        Verdict::Shortlist(shortlist) if ranking.has_learned() => shortlist,
        verdict => return Ok(verdict),
    };
    let plain = rank::rank_unlearned(index, query, cut::depth(settings))?;
    let own: Vec<(usize, f32)> = match cut::cut(index, &plain, &evidence(index, &plain), settings) {
        Verdict::Shortlist(own) => own,
        _ if found.strength > SURER * settings.miss_below => plain.top.clone(),
        verdict => return Ok(verdict),
    };
    // At most half of the room, so that learning can still decide a very short list.
    let own: Vec<usize> = own.into_iter().take(settings.max_candidates / 2).map(|(entry, _)| entry).collect();
    shortlist.retain(|(entry, _)| !own.contains(entry));
    shortlist.truncate(settings.max_candidates.max(1) - own.len());
    shortlist.extend(own.into_iter().map(|entry| (entry, ranking.score(entry))));
    shortlist.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    Ok(Verdict::Shortlist(shortlist))
}
