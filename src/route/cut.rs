//! Where a ranking ends: the shortlist, a miss, or too many equals to choose from.

use super::rank::Ranking;
use crate::index::Index;
use crate::settings::ranking::RankingSettings;

pub(crate) enum Verdict {
    /// Entry numbers with their scores, best first.
    Shortlist(Vec<(usize, f32)>),
    Nothing,
    Ambiguous,
}

/// How much of the ranking [`cut`] needs to see.
pub(crate) fn depth(settings: &RankingSettings) -> usize {
    settings.max_candidates.max(1).saturating_add(10)
}

pub(crate) fn cut(index: &Index, ranking: &Ranking, settings: &RankingSettings) -> Verdict {
    let Some(&(_, best)) = ranking.top.first() else { return Verdict::Nothing };
    if ranking.top.get(depth(settings) - 1).is_some_and(|&(_, last)| last >= 0.95 * best) {
        return Verdict::Ambiguous;
    }
    let confidence = best / (1.0 + index.entry_count() as f32).ln() / (ranking.query_words as f32).sqrt();
    if confidence < settings.miss_below {
        return Verdict::Nothing;
    }
    let close = ranking.top.iter().take_while(|(_, score)| *score >= settings.keep_ratio * best);
    Verdict::Shortlist(close.take(settings.max_candidates.max(1)).copied().collect())
}
