//! How sure a ranking is, and the few entries that are worth pointing out to an agent that has the catalogue.

use super::clues::{Clues, clues};
use super::evidence::{Evidence, evidence};
use super::rank::Ranking;
use super::talk::Talk;
use super::weights::{BIAS, WEIGHTS};
use crate::entry::Kind;
use crate::index::{Damaged, Index};

const MOST_HINTED: usize = 3;
/// A runner-up with less than this share of the best score is seldom the one.
const FAR_BEHIND: f32 = 0.35;

/// What is known about a request before any entry is offered.
pub(super) struct Appraisal {
    /// The chance that the first three entries hold a needed one.
    pub confidence: f32,
    /// Empty when there is nothing to judge: no match, small talk, or a script that the index cannot read.
    pub clues: Clues,
    pub evidence: Evidence,
}

pub(super) fn appraise(index: &Index, ranking: &Ranking, request: &str, talk: Talk) -> Result<Appraisal, Damaged> {
    let evidence = evidence(index, ranking);
    let Some(&(best, _)) = ranking.top.first().filter(|_| evidence.confidence > 0.0) else {
        return Ok(Appraisal { confidence: 0.0, clues: Clues::new(), evidence });
    };
    let clues = clues(index, ranking, request, evidence.confidence, talk);
    // A memory is as short as a tool.
    let column = usize::from(index.meta().kind != Kind::Skill);
    let fitted: f32 = clues.iter().zip(WEIGHTS).map(|((_, clue), (_, weights))| clue * weights[column]).sum();
    let lean = if talk.habits.is_empty() { 0.0 } else { talk.lean(&index.id(best)?) };
    let confidence = 1.0 / (1.0 + (-BIAS[column] - fitted - lean).exp());
    Ok(Appraisal { confidence, clues, evidence })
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
    fn the_weights_were_fitted_to_these_clues() {
        let entry = Entry { id: "tide".into(), name: "tide".into(), ..Entry::default() };
        let index = build_plain(Kind::Skill, &[entry], Counting::Estimate).unwrap();
        let clues = appraise(&index, &rank(&index, "tide", 10).unwrap(), "tide", Talk::default()).unwrap().clues;
        let is_same = clues.iter().map(|(name, _)| name).eq(WEIGHTS.iter().map(|(name, _)| name));
        assert!(is_same, "run eval/hints/fit.py");
    }
}
