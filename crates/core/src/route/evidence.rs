//! How sure a ranking is, on a scale that does not depend on the registry's size or the request's length.

use super::lists::{Link, List};
use super::rank::Ranking;
use super::tuning::*;
use super::word::Origin;
use crate::index::Index;
use crate::text::Script;

pub struct Evidence {
    /// Around 0.2 for a doubtful request, and twice that or more for a plain one.
    pub strength: f32,
    /// The best entry of each clause that is sure of it.
    pub intents: Vec<usize>,
    /// How far the request rests on translation, from 0 to 1.
    pub translated: f32,
}

pub fn evidence(index: &Index, ranking: &Ranking) -> Evidence {
    let mut evidence = Evidence { strength: 0.0, intents: Vec::new(), translated: 0.0 };
    let words = &ranking.query.words;
    let Some(&best) = ranking.top.first().filter(|_| !ranking.query.is_chat) else { return evidence };
    let own: Vec<usize> = (0..words.len()).filter(|&at| !words[at].pasted).collect();

    // When most of a request is in a script that the index cannot read, a borrowed word would pick an entry without
    // the rest being understood. Only an entry written in that script can count then.
    let summary = &index.meta().summary;
    let is_foreign = |at: usize| {
        let script = Script::of(&words[at].term);
        !summary.is_written_in(script) && !summary.is_expanded_in(script) && !script.is_translated()
    };
    let foreign_lead: f32 = own.iter().map(|&at| words[at].weight * if is_foreign(at) { 1.0 } else { -1.0 }).sum();
    let is_meant = |list: &List| list.link == Link::Corrected && list.strength_of(best.0) > 0.0;
    let is_held = |at: usize| ranking.holds(best.0, at) || ranking.lists_of(at).iter().any(is_meant);
    if foreign_lead > 0.0 && own.iter().filter(|&&at| is_foreign(at) && is_held(at)).count() < 2 {
        return evidence;
    }
    let whole = judge(index, ranking, best, &own);
    (evidence.strength, evidence.translated) = (whole.strength, whole.translated);

    for clause in (0..ranking.query.clause_count).filter(|_| ranking.query.clause_count > 1 && foreign_lead <= 0.0) {
        let in_clause: Vec<usize> = own.iter().copied().filter(|&at| words[at].clauses >> clause & 1 == 1).collect();
        let Some(best) = ranking.best_for(&in_clause) else { continue };
        let Judgement { strength, coverage, .. } = judge(index, ranking, best, &in_clause);
        if strength * coverage >= SURE_CLAUSE {
            evidence.intents.push(best.0);
            evidence.strength = evidence.strength.max(CLAUSE_DISCOUNT * strength * coverage);
        }
    }
    evidence
}

struct Judgement {
    strength: f32,
    /// The share of the words that the entry accounts for.
    coverage: f32,
    translated: f32,
}

/// Weighs an entry's score against what the `counted` words could have given.
fn judge(index: &Index, ranking: &Ranking, (entry, score): (usize, f32), counted: &[usize]) -> Judgement {
    let (summary, words) = (&index.meta().summary, &ranking.query.words);
    let (mut total, mut reach, mut uncommon, mut covered, mut known, mut held) = (0.0, 0.0, 0.0, 0.0, 0.0, 0);
    let (mut expanded, mut translated, mut looked_up) = (0.0, 0.0, 0.0);
    for &at in counted {
        let (word, script) = (&words[at], Script::of(&words[at].term));
        // Without a model, what the lexicon leaves is as unknown as an English word that no entry holds.
        let is_written = summary.is_written_in(script) || (script.is_translated() && !summary.is_expanded_in(script));
        let (mut literal, mut meaning, mut is_known) = (0f32, 0f32, !is_written);
        for list in ranking.lists_of(at) {
            match list.link {
                Link::Literal | Link::Corrected => (literal, is_known) = (literal.max(list.strength_of(entry)), true),
                Link::Expansion | Link::Related => meaning += list.strength_of(entry),
                Link::Prefix | Link::Pair => {}
            }
        }
        let evidence = literal.max(meaning * if is_written { MEANING_EVIDENCE } else { TRANSLATION_EVIDENCE });
        let covers = if literal > 0.0 { 1.0 } else { (meaning / COVERING_MEANING).min(1.0) };
        total += word.weight;
        expanded += word.weight * f32::from(is_written && summary.is_expanded_in(script));
        translated += word.weight * f32::from(!is_written);
        looked_up += word.weight * f32::from(word.origin == Origin::Translated);
        reach += word.weight * ranking.rarities[at];
        uncommon += word.weight * (1.0 - word.commonness) * evidence.min(1.0);
        covered += word.weight * covers;
        known += word.weight * if is_known { 1.0 } else { covers };
        held += usize::from(literal > 0.0 || (!is_written && meaning > 0.0));
    }
    let doubt = if held > 1 { 1.0 } else { (known / total / LONE_WORD_SHARE).min(1.0).powf(LONE_WORD_POWER) };
    let uncommon_part = UNCOMMON_PART + UNCOMMON_PART_OF_BODIES * summary.wordiness();
    let found = score.powf(1.0 - uncommon_part) * (uncommon + UNCOMMON_FLOOR).powf(uncommon_part);
    let of_expansion = CHANCE_OF_EXPANSION * (1.0 - EXPANSION_OF_BODIES * summary.wordiness()) * expanded / total;
    let chance =
        CHANCE + CHANCE_OF_BODIES * summary.wordiness() + of_expansion + CHANCE_OF_TRANSLATION * translated / total;
    let expected =
        (reach + LENGTH_FLOOR).powf(LENGTH_POWER) * (index.entry_count() as f32 + SIZE_FLOOR).powf(SIZE_POWER);
    let coverage = covered / total;
    let strength = doubt * (2.0 * coverage + COVERAGE_FLOOR).powf(COVERAGE_POWER) * found / (expected * chance);
    Judgement { strength, coverage, translated: (translated + BAR_OF_LEXICON * looked_up) / total }
}
