//! Scores every entry for a query: the sum, over its words, of how much each tells times how strongly the entry holds it.

use super::lists::{Finder, Link, List};
use super::query::QueryWords;
use super::refusal;
use super::tuning::*;
use crate::entry::Kind;
use crate::index::{Damaged, Index, Tier};
use crate::text;

pub struct Ranking<'a> {
    /// Entry numbers with their scores, best first.
    pub top: Vec<(usize, f32)>,
    pub(super) query: QueryWords,
    lists: Vec<List<'a>>,
    /// For each word, from near 0 if every entry holds it to 1 if at most one does.
    pub(super) rarities: Vec<f32>,
    scores: Vec<f32>,
    /// For each 32 words and each entry, one bit for each word that it holds. Saves reading long lists twice.
    held: Vec<Vec<u32>>,
    /// The entries that the request turns down, which score nothing.
    refused: Vec<usize>,
}

/// The words of the query that one entry matched.
#[derive(Clone, Default)]
pub struct Matches {
    pub matched: Vec<String>,
    pub expanded: Vec<String>,
}

/// The best `depth` entries. Equal scores keep the order of the listing.
pub fn rank<'a>(index: &'a Index, query: &str, depth: usize) -> Result<Ranking<'a>, Damaged> {
    rank_by(index, query, depth, |_| true)
}

/// The same, with the memories of the days that the query speaks of in front. `today` is `YYYY-MM-DD`.
pub(super) fn rank_on<'a>(index: &'a Index, query: &str, today: &str, depth: usize) -> Result<Ranking<'a>, Damaged> {
    let mut ranking = rank(index, query, depth)?;
    if index.meta().kind == Kind::Memory {
        for day in text::days_meant(query, today) {
            index.postings(&text::day_term(&day))?.unwrap_or_default().for_each(Tier::Head, |entry, _| {
                ranking.scores.get_mut(entry).into_iter().for_each(|score| *score = DAY_FACTOR * *score + DAY_ALONE);
            });
        }
        ranking.top = best_of(&ranking.scores, depth);
    }
    Ok(ranking)
}

/// The same as [`rank`], with no regard to past requests.
pub(super) fn rank_unlearned<'a>(index: &'a Index, query: &str, depth: usize) -> Result<Ranking<'a>, Damaged> {
    rank_by(index, query, depth, |list| list.tier != Tier::Learned)
}

fn rank_by<'a>(index: &'a Index, query: &str, depth: usize, counts: fn(&List) -> bool) -> Result<Ranking<'a>, Damaged> {
    let wanted = refusal::wanted(query, index.meta().kind);
    let refused = if wanted == query { Vec::new() } else { refusal::refused(index, query)? };
    let mut query = QueryWords::read(&wanted, index)?;
    let mut finder = Finder::new(index);
    let rarities = (0..query.words.len()).map(|at| finder.find(&query.words, at)).collect::<Result<_, _>>()?;
    finder.lists.retain(counts);
    query.readings.append(&mut finder.readings);
    let mut scores = vec![0f32; index.entry_count()];
    let mut held = vec![vec![0u32; scores.len()]; query.words.len().div_ceil(32)];
    let has_senses = |list: &List| !query.words[list.word].senses.is_empty();
    for lists in finder.lists.chunk_by(|a, b| a.word == b.word).filter(|lists| has_senses(&lists[0])) {
        add_best_of_each_sort(lists, &mut scores);
        let (held, bit) = (&mut held[lists[0].word / 32], 1 << (lists[0].word % 32));
        for list in lists.iter().filter(|list| list.link == Link::Literal) {
            list.for_each(|entry, _| held.get_mut(entry).into_iter().for_each(|bits| *bits |= bit));
        }
    }
    for list in finder.lists.iter().filter(|list| list.link != Link::Corrected && !has_senses(list)) {
        let (held, bit) = (&mut held[list.word / 32][..scores.len()], 1 << (list.word % 32));
        match list.link {
            Link::Literal => list.for_each(|entry, strength| {
                if entry < scores.len() {
                    scores[entry] += list.worth * strength;
                    held[entry] |= bit;
                }
            }),
            // A related word only stands in for the word itself.
            link => list.for_each(|entry, strength| {
                if entry < scores.len() && (link != Link::Related || held[entry] & bit == 0) {
                    scores[entry] += list.worth * strength;
                }
            }),
        }
    }
    let mut ranking =
        Ranking { top: Vec::new(), query, lists: finder.lists, rarities, scores: Vec::new(), held, refused };
    ranking.add_corrections(&mut scores);
    ranking.clear_refused(&mut scores);
    ranking.top = best_of(&scores, depth);
    Ok(Ranking { scores, ..ranking })
}

/// Scores a word with several senses, which counts once however many of them an entry holds.
fn add_best_of_each_sort(lists: &[List], scores: &mut [f32]) {
    for lists in lists.chunk_by(|a, b| a.sort() == b.sort()).filter(|lists| lists[0].link != Link::Corrected) {
        let mut gains = vec![0f32; scores.len()];
        for list in lists {
            list.for_each(|entry, strength| {
                if let Some(gain) = gains.get_mut(entry).filter(|gain| **gain < list.worth * strength) {
                    scores[entry] += list.worth * strength - std::mem::replace(gain, list.worth * strength);
                }
            });
        }
    }
}

pub(super) fn best_of(scores: &[f32], depth: usize) -> Vec<(usize, f32)> {
    const SCAN: usize = 32;
    let keep_best = |top: &mut Vec<(usize, f32)>| {
        top.sort_by(|a, b| b.1.total_cmp(&a.1));
        top.truncate(depth);
    };
    let (mut top, mut floor) = (Vec::new(), 0.0);
    for (number, chunk) in scores.chunks(SCAN).enumerate() {
        // Few chunks hold a contender, and this test needs no branch.
        if !chunk.iter().fold(false, |any, &score| any | (score > floor)) {
            continue;
        }
        top.extend((number * SCAN..).zip(chunk.iter().copied()).filter(|&(_, score)| score > floor));
        if top.len() > depth.saturating_mul(2) {
            keep_best(&mut top);
            floor = top.last().map_or(f32::INFINITY, |last| last.1);
        }
    }
    keep_best(&mut top);
    top
}

impl<'a> Ranking<'a> {
    pub(super) fn lists_of(&self, word: usize) -> &[List<'a>] {
        let before = |word: usize| self.lists.partition_point(|list| list.word < word);
        &self.lists[before(word)..before(word + 1)]
    }

    /// Every entry's score for some of the words alone.
    pub(super) fn scores_for(&self, words: &[usize]) -> Vec<f32> {
        let mut scores = vec![0.0; self.scores.len()];
        let (plain, with_senses): (Vec<usize>, _) =
            words.iter().partition(|&&at| self.query.words[at].senses.is_empty());
        with_senses.iter().for_each(|&word| add_best_of_each_sort(self.lists_of(word), &mut scores));
        for list in plain.iter().flat_map(|&word| self.lists_of(word)) {
            list.for_each(|entry, strength| {
                if entry < scores.len() && !(list.link == Link::Related && self.holds(entry, list.word)) {
                    scores[entry] += list.worth * strength;
                }
            });
        }
        self.clear_refused(&mut scores);
        scores
    }

    fn clear_refused(&self, scores: &mut [f32]) {
        self.refused.iter().for_each(|&entry| scores.get_mut(entry).into_iter().for_each(|score| *score = 0.0));
    }

    pub(super) fn has_learned(&self) -> bool {
        self.lists.iter().any(|list| list.tier == Tier::Learned)
    }

    pub(super) fn score(&self, entry: usize) -> f32 {
        self.scores.get(entry).copied().unwrap_or_default()
    }

    pub(super) fn holds(&self, entry: usize, word: usize) -> bool {
        self.held[word / 32].get(entry).is_some_and(|bits| bits >> (word % 32) & 1 == 1)
    }

    /// An entry that matches only by a correction stays behind the best one described by a telling word as typed.
    fn add_corrections(&self, scores: &mut [f32]) {
        let mut corrected = self.lists.iter().filter(|list| list.link == Link::Corrected).peekable();
        if corrected.peek().is_none() {
            return;
        }
        let is_telling = |list: &&List| self.query.words[list.word].commonness < TELLING_COMMONNESS;
        let mut best_real = 0f32;
        for list in
            self.lists.iter().filter(|list| (list.link, list.tier) == (Link::Literal, Tier::Head)).filter(is_telling)
        {
            list.for_each(|entry, _| best_real = scores.get(entry).map_or(best_real, |score| score.max(best_real)));
        }
        for list in corrected {
            list.for_each(|entry, strength| {
                let Some(score) = scores.get_mut(entry) else { return };
                let is_capped = best_real > 0.0 && self.held.iter().all(|held| held[entry] == 0);
                *score = (*score + list.worth * strength).min(if is_capped { 0.99 * best_real } else { f32::MAX });
            });
        }
    }

    /// One result for each of `entries`.
    pub fn matches(&self, entries: &[usize]) -> Vec<Matches> {
        let mut by_entry: Vec<(usize, usize)> = entries.iter().copied().zip(0..).collect();
        by_entry.sort_unstable();
        let mut loose = vec![Vec::new(); entries.len()];
        for list in self.lists.iter().filter(|list| !matches!(list.link, Link::Literal | Link::Pair)) {
            if entries.iter().all(|&entry| self.holds(entry, list.word)) {
                continue;
            }
            let mut wanted = by_entry.iter().peekable();
            list.for_each(|entry, _| {
                while let Some(&(found, at)) = wanted.next_if(|(wanted, _)| *wanted <= entry) {
                    loose[at].extend((found == entry).then_some((list.word, list.link)));
                }
            });
        }
        let matches_of = |(&entry, loose): (&usize, &Vec<(usize, Link)>)| {
            let mut matches = Matches::default();
            for (at, word) in self.query.words.iter().enumerate() {
                let links = loose.iter().filter(|(word, _)| *word == at).map(|(_, link)| *link);
                if let Some(link) = links.chain(self.holds(entry, at).then_some(Link::Literal)).min() {
                    matches.matched.push(word.text.clone());
                    matches.expanded.extend(matches!(link, Link::Expansion | Link::Related).then(|| word.text.clone()));
                }
            }
            // The words of a translated phrase share its text.
            matches.matched.dedup();
            matches.expanded.dedup();
            matches
        };
        entries.iter().zip(&loose).map(matches_of).collect()
    }
}
