//! How sure a ranking is, and the few entries that are worth pointing out to an agent that has the catalogue.

use super::evidence::evidence;
use super::rank::Ranking;
use crate::index::Index;

const MOST_HINTED: usize = 3;

/// The chance that the first three entries hold a needed one.
pub(super) fn confidence(index: &Index, ranking: &Ranking) -> f32 {
    evidence(index, ranking).confidence.min(1.0)
}

/// Entry numbers with their scores, best first.
pub(super) fn cut(ranking: &Ranking) -> Vec<(usize, f32)> {
    ranking.top.iter().take(MOST_HINTED).copied().collect()
}
