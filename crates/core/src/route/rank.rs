//! Scores every entry for a query: the sum, over its words, of how much each tells times how strongly the entry holds it.

use std::cell::RefCell;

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
    pub(super) lists: Vec<List<'a>>,
    /// For each word, from near 0 if every entry holds it to 1 if at most one does.
    pub(super) rarities: Vec<f32>,
    scores: Vec<f32>,
    /// Spares a large registry new memory for each clause.
    scratch: RefCell<[Vec<f32>; 2]>,
    /// For each eight words and each entry, one bit for each word that it holds. Saves reading long lists twice.
    held: Vec<Vec<u8>>,
    /// The entries that the request turns down, which score nothing.
    refused: Vec<usize>,
    /// The request without its refusals.
    pub(super) wanted: String,
}

/// The best `depth` entries. Equal scores keep the order of the listing.
pub fn rank<'a>(index: &'a Index, query: &str, depth: usize) -> Result<Ranking<'a>, Damaged> {
    rank_by(index, query, depth, |_| true)
}

/// The same, with the memories of the days that the query speaks of in front. `today` is `YYYY-MM-DD`.
pub(super) fn rank_on<'a>(
    index: &'a Index,
    query: &str,
    today: &str,
    withheld: &[usize],
    depth: usize,
) -> Result<Ranking<'a>, Damaged> {
    let mut ranking = rank(index, query, depth)?;
    if index.meta().kind == Kind::Memory {
        for day in text::days_meant(query, today) {
            index.postings(&text::day_term(&day))?.unwrap_or_default().for_each(Tier::Head, |entry, _| {
                ranking.scores.get_mut(entry).into_iter().for_each(|score| *score = DAY_FACTOR * *score + DAY_ALONE);
            });
        }
        ranking.refused.extend(withheld);
        withheld.iter().for_each(|&entry| ranking.scores.get_mut(entry).into_iter().for_each(|score| *score = 0.0));
        ranking.top = best_of(&ranking.scores, depth);
    }
    Ok(ranking)
}

/// The same as [`rank`], with no regard to past requests.
pub(super) fn rank_unlearned<'a>(index: &'a Index, query: &str, depth: usize) -> Result<Ranking<'a>, Damaged> {
    rank_by(index, query, depth, |list| list.tier != Tier::Learned)
}

fn rank_by<'a>(index: &'a Index, query: &str, depth: usize, counts: fn(&List) -> bool) -> Result<Ranking<'a>, Damaged> {
    let wanted = refusal::wanted(query, index.meta().kind).into_owned();
    let refused = if wanted == query { Vec::new() } else { refusal::refused(index, query)? };
    let mut query = QueryWords::read(&wanted, index)?;
    let mut finder = Finder::new(index, query.words.len());
    let mut rarities = Vec::with_capacity(query.words.len());
    for at in 0..query.words.len() {
        rarities.push(finder.find(&query.words, at)?);
    }
    finder.lists.retain(counts);
    query.readings.append(&mut finder.readings);
    let (mut scores, mut gains) = (Vec::new(), Vec::new());
    fill_with_zeros(&mut scores, index.entry_count());
    let mut held: Vec<_> = (0..query.words.len().div_ceil(8)).map(|_| vec![0u8; scores.len()]).collect();
    let has_senses = |list: &List| !query.words[list.word].senses.is_empty();
    for lists in finder.lists.chunk_by(|a, b| a.word == b.word).filter(|lists| has_senses(&lists[0])) {
        add_best_of_each_sort(lists, &mut scores, &mut gains, &mut held[lists[0].word / 8]);
    }
    for list in finder.lists.iter().filter(|list| list.link != Link::Corrected && !has_senses(list)) {
        add(list, &mut scores, &mut held[list.word / 8]);
    }
    let (lists, scratch) = (finder.lists, RefCell::new([gains, Vec::new()]));
    let mut ranking =
        Ranking { top: Vec::new(), query, lists, rarities, scores: Vec::new(), scratch, held, refused, wanted };
    ranking.add_corrections(&mut scores);
    ranking.clear_refused(&mut scores);
    ranking.top = best_of(&scores, depth);
    Ok(Ranking { scores, ..ranking })
}

/// Fresh zeroed pages would each fault twice, at the first read and at the first write.
#[inline(never)]
fn fill_with_zeros(scores: &mut Vec<f32>, entries: usize) {
    scores.clear();
    scores.resize(entries, 0.0);
}

/// The bit of a list's word in `held`, if the list sets it.
fn bit_of(list: &List) -> u8 {
    u8::from(list.link == Link::Literal) << (list.word % 8)
}

fn add(list: &List, scores: &mut [f32], held: &mut [u8]) {
    let (worth, held) = (list.worth, &mut held[..scores.len()]);
    if list.link != Link::Literal {
        return add_without_holding(list, scores, held);
    }
    let bit = bit_of(list);
    list.for_each(|entry, strength| {
        if entry < scores.len() {
            scores[entry] += worth * strength;
            held[entry] |= bit;
        }
    });
}

fn add_without_holding(list: &List, scores: &mut [f32], held: &[u8]) {
    let (worth, held, bit) = (list.worth, &held[..scores.len()], 1 << (list.word % 8));
    match list.link {
        // A related word only stands in for the word itself.
        Link::Related => list.for_each(|entry, strength| {
            if entry < scores.len() {
                scores[entry] += worth * strength * f32::from(held[entry] & bit == 0);
            }
        }),
        _ => list.for_each(|entry, strength| scores.get_mut(entry).into_iter().for_each(|it| *it += worth * strength)),
    }
}

/// Scores a word with several senses, which counts once however many of them an entry holds. `held` may be empty.
fn add_best_of_each_sort(lists: &[List], scores: &mut [f32], gains: &mut Vec<f32>, held: &mut [u8]) {
    for lists in lists.chunk_by(|a, b| a.sort() == b.sort()).filter(|lists| lists[0].link != Link::Corrected) {
        fill_with_zeros(gains, scores.len());
        let gains = &mut gains[..scores.len()];
        for list in lists {
            let (worth, bit) = (list.worth, bit_of(list));
            list.for_each(|entry, strength| {
                if entry < scores.len() {
                    let (before, gain) = (gains[entry], worth * strength);
                    gains[entry] = if gain > before { gain } else { before };
                    scores[entry] += gains[entry] - before;
                    held.get_mut(entry).into_iter().for_each(|bits| *bits |= bit);
                }
            });
        }
    }
}

pub(super) fn best_of(scores: &[f32], depth: usize) -> Vec<(usize, f32)> {
    // A positive score sorts as its bits do, so the least key is the best entry, and of equals the first.
    let key = |entry: usize, score: f32| u64::from(!score.to_bits()) << 32 | entry as u64;
    let score_of = |key: u64| f32::from_bits(!(key >> 32) as u32);
    let Some(last) = depth.checked_sub(1) else { return Vec::new() };
    let (mut top, mut floor) = (Vec::with_capacity(64), 0.0);
    let mut consider = |first: usize, scores: &[f32], floor: &mut f32| {
        for (entry, &score) in (first..).zip(scores) {
            if score > *floor {
                top.push(key(entry, score));
            }
        }
        if top.len() > depth.saturating_mul(2) {
            *floor = score_of(*top.select_nth_unstable(last).1);
            top.truncate(depth);
        }
    };
    let (chunks, rest) = scores.as_chunks();
    for (number, chunk @ &[a, b, c, d, e, f, g, h]) in chunks.iter().enumerate() {
        // Few chunks hold a contender, and this test needs one branch.
        let max = |a: f32, b: f32| if a > b { a } else { b };
        if max(max(max(a, b), max(c, d)), max(max(e, f), max(g, h))) > floor {
            consider(8 * number, chunk, &mut floor);
        }
    }
    consider(8 * chunks.len(), rest, &mut floor);
    top.sort_unstable();
    top.into_iter().take(depth).map(|key| (key as u32 as usize, score_of(key))).collect()
}

impl<'a> Ranking<'a> {
    pub(super) fn lists_of(&self, word: usize) -> &[List<'a>] {
        let before = |word: usize| self.lists.partition_point(|list| list.word < word);
        &self.lists[before(word)..before(word + 1)]
    }

    /// The best entry by some of the words alone.
    pub(super) fn best_for(&self, words: &[usize]) -> Option<(usize, f32)> {
        let [scores, gains] = &mut *self.scratch.borrow_mut();
        fill_with_zeros(scores, self.scores.len());
        let has_senses = |word: &&usize| !self.query.words[**word].senses.is_empty();
        for &word in words.iter().filter(has_senses) {
            add_best_of_each_sort(self.lists_of(word), scores, gains, &mut []);
        }
        for list in words.iter().filter(|word| !has_senses(word)).flat_map(|&word| self.lists_of(word)) {
            add_without_holding(list, scores, &self.held[list.word / 8]);
        }
        self.clear_refused(scores);
        best_of(scores, 1).pop()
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
        self.held[word / 8].get(entry).is_some_and(|bits| bits >> (word % 8) & 1 == 1)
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
}
