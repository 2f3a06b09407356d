//! Where a ranking ends: the shortlist, a miss, or too many equals to choose from.

use super::evidence::Evidence;
use super::rank::Ranking;
use super::tuning::*;
use crate::index::Index;
use crate::settings::ranking::RankingSettings;

pub enum Verdict {
    /// Entry numbers with their scores, best first.
    Shortlist(Vec<(usize, f32)>),
    Nothing,
    Ambiguous,
}

/// How much of the ranking [`cut`] needs to see.
pub fn depth(settings: &RankingSettings) -> usize {
    settings.max_candidates.max(1).saturating_add(10)
}

pub fn cut(index: &Index, ranking: &Ranking, evidence: &Evidence, settings: &RankingSettings) -> Verdict {
    let Some(&(_, best)) = ranking.top.first() else { return Verdict::Nothing };
    if evidence.strength <= settings.miss_below {
        return Verdict::Nothing;
    }
    if ranking.top.get(depth(settings) - 1).is_some_and(|&(_, last)| last >= EQUAL * best) {
        return Verdict::Ambiguous;
    }
    let strictness = (evidence.strength / USUAL_STRENGTH).powf(STRENGTH_POWER)
        * (1.0 + BAR_OF_BODIES * index.meta().summary.wordiness())
        * (1.0 - BAR_OF_TRANSLATION * evidence.translated);
    let bar = best * (settings.keep_ratio * strictness).min(1.0);
    let close = ranking.top.iter().take_while(|(_, score)| *score >= bar).map(|(entry, _)| *entry);
    // When room is short, each intent's entry comes before the runners-up.
    let mut shortlist: Vec<(usize, f32)> = Vec::new();
    for entry in close.clone().take(1).chain(evidence.intents.iter().copied()).chain(close) {
        if shortlist.len() < settings.max_candidates.max(1) && shortlist.iter().all(|(chosen, _)| *chosen != entry) {
            shortlist.push((entry, ranking.score(entry)));
        }
    }
    shortlist.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    Verdict::Shortlist(shortlist)
}
