//! How sure a ranking is, and the few entries that are worth pointing out to an agent that has the catalogue.

use super::background_terms::BackgroundTerms;
use super::evidence::{Evidence, evidence};
use super::features::{Features, features};
use super::rank::Ranking;
use super::weights::{BIAS, WEIGHTS};
use crate::entry::Kind;
use crate::index::{Damaged, Index, Tier};

const MOST_HINTED: usize = 3;
/// A runner-up with less than this share of the best score is seldom the one.
const FAR_BEHIND: f32 = 0.58;
/// One with this share cannot be told from the best.
const TIED: f32 = 0.9;
/// These three were chosen on the memory sets of `eval/DATA.md`. A wrong memory costs more than a wrong tool, hence the doubt.
const TOPIC_WEIGHT: f32 = 13.0;
const MEMORY_DOUBT: f32 = 3.0;
const MOST_TOPIC_HOLDERS: usize = 30;

/// What is known about a request before any entry is offered.
pub(super) struct Appraisal {
    /// The chance that a hint would hold a needed entry.
    pub confidence: f32,
    /// Empty when there is nothing to judge: no match, small talk, or a script that the index cannot read.
    pub features: Features,
    pub evidence: Evidence,
}

pub(super) fn appraise(
    index: &Index,
    ranking: &Ranking,
    request: &str,
    background: BackgroundTerms,
) -> Result<Appraisal, Damaged> {
    let evidence = evidence(index, ranking);
    let Some(&(best, _)) = ranking.top.first().filter(|_| evidence.strength > 0.0) else {
        return Ok(Appraisal { confidence: 0.0, features: Features::new(), evidence });
    };
    let features = features(index, ranking, request, evidence.strength, background);
    // A memory is as short as a tool.
    let column = usize::from(index.meta().kind != Kind::Skill);
    let fitted: f32 = features.iter().zip(WEIGHTS).map(|((_, feature), (_, weights))| feature * weights[column]).sum();
    let lean = if background.habits.is_empty() { 0.0 } else { background.lean(&index.id(best)?) };
    let topic = if index.meta().kind == Kind::Memory { topic_odds(index, ranking, background)? } else { 0.0 };
    let confidence = 1.0 / (1.0 + (-BIAS[column] - fitted - lean - topic).exp());
    // Sibling tools share most of their words. Among those that tie, the first three are no likelier than the rest.
    let tied = ranking.top.iter().filter(|(_, score)| *score >= TIED * ranking.top[0].1).count();
    let by_chance = if index.meta().kind == Kind::Tool { MOST_HINTED as f32 / tied as f32 } else { 1.0 };
    Ok(Appraisal { confidence: confidence.min(by_chance), features, evidence })
}

/// A word that many skills share leaves doubt about which is meant. One that many memories share, and that is not
/// ordinary in talk to an agent, is a topic of the user's. This is what that adds to the log odds.
fn topic_odds(index: &Index, ranking: &Ranking, background: BackgroundTerms) -> Result<f32, Damaged> {
    let (mut topic, mut length) = (0f32, 1.0);
    for word in &ranking.query.words {
        let holders = index.postings(&word.term)?.unwrap_or_default().count(Tier::Head).min(MOST_TOPIC_HOLDERS);
        topic = topic.max(word.weight * (1.0 - background.ordinariness(&word.term)).powi(2) * (holders as f32).ln_1p());
        length += word.weight;
    }
    Ok(TOPIC_WEIGHT * topic / length - MEMORY_DOUBT)
}

impl Appraisal {
    /// Entry numbers with their scores, best first, to stand after the entries that the request names.
    pub(super) fn cut(&self, ranking: &Ranking, named: &[usize], most: usize) -> Vec<(usize, f32)> {
        let Some(&(best, best_score)) = ranking.top.first() else { return Vec::new() };
        let mut chosen = named.to_vec();
        let mut add = |entry: usize, room: usize| {
            if chosen.len() < room && !chosen.contains(&entry) {
                chosen.push(entry);
            }
        };
        // The best of the whole request may be no clause's best, and that alone is no reason for a longer hint.
        let mut asked: Vec<usize> = named.iter().chain(&self.evidence.intents).copied().collect();
        asked.sort_unstable();
        asked.dedup();
        let room = asked.len().max(MOST_HINTED).min(most.max(1));
        let close = ranking.top.iter().take_while(|(_, score)| *score >= FAR_BEHIND * best_score);
        add(best, room);
        self.evidence.intents.iter().filter(|_| asked.len() > 1).for_each(|&entry| add(entry, room));
        close.for_each(|&(entry, _)| add(entry, room.min(MOST_HINTED)));
        let mut matched: Vec<_> = chosen[named.len()..].iter().map(|&entry| (entry, ranking.score(entry))).collect();
        matched.sort_by(|a, b| b.1.total_cmp(&a.1));
        matched
    }
}

#[cfg(test)]
mod tests {
    use super::super::rank::rank;
    use super::*;
    use crate::entry::Entry;
    use crate::index::{Counting, build_plain};

    #[test]
    fn the_weights_were_fitted_to_these_features() {
        let entry = Entry { id: "tide".into(), name: "tide".into(), ..Entry::default() };
        let index = build_plain(Kind::Skill, &[entry], Counting::Estimate).unwrap();
        let features =
            appraise(&index, &rank(&index, "tide", 10).unwrap(), "tide", BackgroundTerms::default()).unwrap().features;
        let is_same = features.iter().map(|(name, _)| name).eq(WEIGHTS.iter().map(|(name, _)| name));
        assert!(is_same, "run eval/hints/fit.py");
    }
}
