//! How sure a ranking is, on a scale that does not depend on the registry's size or the request's length.

use super::rank::{Link, Ranking, best_of};
use crate::entry::Kind;
use crate::index::Index;
use crate::text::Script;

/// A longer request scores more by chance, but less than in proportion.
const LENGTH_POWER: f32 = 0.35;
const COVERAGE_POWER: f32 = 0.7;
const COVERAGE_FLOOR: f32 = 0.1;
/// What a full-strength synonym or expansion covers of its word.
const MEANING_COVERS: f32 = 0.5;
/// The same in a script that only the model reads.
const TRANSLATION_COVERS: f32 = 3.0;
/// A clause is an intent of its own when it is this sure of its best entry.
const SURE_CLAUSE: f32 = 0.6;
/// A request has many clauses, so one of them is sure by chance more often than the whole is.
const CLAUSE_DISCOUNT: f32 = 0.3;

/// What a doubtful request scores. Chance matches add up faster over long bodies, and over expansion terms.
fn chance(index: &Index) -> f32 {
    match (index.meta().kind, index.meta().summary.is_expanded_in(Script::Latin)) {
        (Kind::Skill, false) => 1.0,
        (Kind::Skill, true) => 1.1,
        (Kind::Tool, false) => 0.37,
        (Kind::Tool, true) => 0.55,
        (Kind::Memory, _) => 0.5,
    }
}

pub(crate) struct Evidence {
    /// Around 0.2 for a doubtful request; above 1 for a plain one.
    pub confidence: f32,
    /// The best entry of each clause that is sure of it.
    pub intents: Vec<usize>,
}

pub(crate) fn evidence(index: &Index, ranking: &Ranking) -> Evidence {
    let mut evidence = Evidence { confidence: 0.0, intents: Vec::new() };
    let words = &ranking.query.words;
    let Some(&best) = ranking.top.first().filter(|_| !ranking.query.is_chat) else { return evidence };

    // Most of the request is in a script that the index cannot read. A borrowed word or a synonym would then pick
    // an entry without the rest being understood, so only an entry written in that script can count.
    let summary = &index.meta().summary;
    let is_foreign = |at: usize| {
        let script = Script::of(&words[at].term);
        !summary.is_written_in(script) && !summary.is_expanded_in(script)
    };
    let own = || (0..words.len()).filter(|&at| !words[at].pasted);
    let foreign_lead: f32 = own().map(|at| if is_foreign(at) { words[at].weight } else { -words[at].weight }).sum();
    if foreign_lead > 0.0 {
        if own().filter(|&at| is_foreign(at) && ranking.holds(best.0, at)).count() > 1 {
            evidence.confidence = confidence(index, ranking, best, &|at| !words[at].pasted);
        }
        return evidence;
    }

    evidence.confidence = confidence(index, ranking, best, &|at| !words[at].pasted);
    for clause in (0..ranking.query.clause_count).filter(|_| ranking.query.clause_count > 1) {
        let in_clause = |at: usize| words[at].clauses >> clause & 1 == 1;
        let mut scores = vec![0.0; index.entry_count()];
        for list in ranking.lists.iter().filter(|list| in_clause(list.word)) {
            list.for_each(|entry, strength| {
                scores.get_mut(entry).into_iter().for_each(|s| *s += list.worth * strength)
            });
        }
        let Some(&best) = best_of(&scores, 1).first() else { continue };
        let sureness = confidence(index, ranking, best, &in_clause) * chance(index);
        if sureness >= SURE_CLAUSE {
            evidence.intents.push(best.0);
            evidence.confidence = evidence.confidence.max(CLAUSE_DISCOUNT * sureness / chance(index));
        }
    }
    evidence
}

/// An entry's score against what the words that `count` could give, times the share of them that it accounts for.
fn confidence(index: &Index, ranking: &Ranking, (entry, score): (usize, f32), count: &dyn Fn(usize) -> bool) -> f32 {
    let words = &ranking.query.words;
    let mut covered: Vec<f32> = (0..words.len()).map(|at| f32::from(ranking.holds(entry, at))).collect();
    for list in &ranking.lists {
        let covers = match list.link {
            _ if !count(list.word) || covered[list.word] >= 1.0 => continue,
            Link::Meaning if index.meta().summary.is_written_in(Script::of(&words[list.word].term)) => MEANING_COVERS,
            Link::Meaning => TRANSLATION_COVERS,
            Link::Corrected => 2.0,
            _ => continue,
        };
        list.for_each(|found, strength| covered[list.word] += if found == entry { covers * strength } else { 0.0 });
    }
    let sum = |of: &dyn Fn(usize) -> f32| {
        (0..words.len()).filter(|&at| count(at)).map(|at| words[at].weight * of(at)).sum::<f32>()
    };
    // The constant keeps one stray word from looking like a whole request.
    let coverage = sum(&|at| covered[at].min(1.0)) / (sum(&|_| 1.0) + 0.3);
    let reach = sum(&|at| ranking.rarities[at]) + 0.3;
    score / reach.powf(LENGTH_POWER) * (coverage + COVERAGE_FLOOR).powf(COVERAGE_POWER) / chance(index)
}
