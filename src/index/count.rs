//! Counts the terms in each field of a run of entries.

use rustc_hash::FxHashMap;

use super::weigh::{self, FIELD_COUNT, Field};
use crate::entry::Entry;
use crate::text;

const STOP_WORD: u32 = u32::MAX;

/// The terms of one entry.
#[derive(Default)]
pub(super) struct Counts {
    pub lengths: [u32; FIELD_COUNT],
    /// A term's number in the vocabulary, and how often each field holds it.
    pub terms: Vec<(u32, [u8; FIELD_COUNT])>,
    /// A term's number and its impact.
    pub expansion: Vec<(u32, u8)>,
}

/// Numbers the terms that one thread meets.
#[derive(Default)]
pub(super) struct Vocabulary {
    pub terms: FxHashMap<Box<str>, u32>,
    /// Stemming is the slowest step, so each distinct word is stemmed once. The flag marks words to correct typos to.
    words: FxHashMap<Box<str>, (u32, bool)>,
    /// For each term, its last place in the `terms` of an entry.
    slots: Vec<u32>,
}

impl Vocabulary {
    pub fn count(&mut self, entries: &[Entry], at: usize, learned: &[String], expansion: &[(String, u8)]) -> Counts {
        let mut counts = Counts::default();
        weigh::for_each_text(entries, at, learned, &mut |field, text| {
            text::words(text, &mut |word| {
                let term = self.number_of_word(word, field.is_spelling_source());
                if term != STOP_WORD {
                    self.add(term, field, &mut counts);
                }
            });
        });
        counts.expansion = expansion.iter().map(|(term, impact)| (self.number_of_term(term), *impact)).collect();
        counts.expansion.sort_unstable_by_key(|&(term, impact)| (term, std::cmp::Reverse(impact)));
        counts.expansion.dedup_by_key(|(term, _)| *term);
        counts
    }

    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        self.words.iter().filter(|(_, (term, wanted))| *wanted && *term != STOP_WORD).map(|(word, _)| &**word)
    }

    fn add(&mut self, term: u32, field: Field, counts: &mut Counts) {
        let slot = &mut self.slots[term as usize];
        if counts.terms.get(*slot as usize).is_none_or(|(found, _)| *found != term) {
            *slot = counts.terms.len() as u32;
            counts.terms.push((term, [0; FIELD_COUNT]));
        }
        let frequency = &mut counts.terms[*slot as usize].1[field as usize];
        *frequency = frequency.saturating_add(1);
        counts.lengths[field as usize] += 1;
    }

    fn number_of_word(&mut self, word: &str, is_spelling: bool) -> u32 {
        if let Some((term, wanted)) = self.words.get_mut(word) {
            *wanted |= is_spelling;
            return *term;
        }
        let term = text::term(word).map_or(STOP_WORD, |term| self.number_of_term(&term));
        self.words.insert(word.into(), (term, is_spelling));
        term
    }

    fn number_of_term(&mut self, term: &str) -> u32 {
        if let Some(&number) = self.terms.get(term) {
            return number;
        }
        let number = self.slots.len() as u32;
        self.slots.push(0);
        self.terms.insert(term.into(), number);
        number
    }
}
