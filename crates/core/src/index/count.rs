//! Counts the terms in each field of a run of entries.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::dictionary::Key;
use super::draft::{Draft, Patching};
use super::fields::{self, FIELD_COUNT, Field};
use crate::entry::Kind;
use crate::settings::matches_pattern;
use crate::text::lexicon::{self, Piece};
use crate::text::{self, Script};

const NO_TERM: u32 = u32::MAX;
const NOT_IN_A_HEAD: u32 = u32::MAX - 1;

/// What one entry adds to the summary of its registry.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Footprint {
    /// A manual-only entry is not: only its name finds it.
    pub is_indexed: bool,
    pub lengths: [u32; FIELD_COUNT],
    /// One bit for each script of its own words, and of its expansion.
    pub written_scripts: u16,
    pub expanded_scripts: u16,
}

/// The terms of one entry.
#[derive(Default)]
pub(super) struct Counts {
    pub footprint: Footprint,
    /// A term's number in the vocabulary, and how often each field holds it.
    pub terms: Vec<(u32, [u8; FIELD_COUNT])>,
    /// A term's number and its impact.
    pub expansion: Vec<(u32, u8)>,
}

/// What a word leads to. Stemming is the slowest step, so this is worked out once.
#[derive(Clone, Copy)]
struct Word {
    term: u32,
    /// Its prefix term, once a name or description holds the word. Only such words are what typos become.
    as_head: u32,
}

/// How often each field of the entry at hand holds each term.
#[derive(Default)]
struct Frequencies {
    by_term: Vec<[u8; FIELD_COUNT]>,
    met: Vec<u32>,
}

impl Frequencies {
    fn add(&mut self, term: u32, field: Field) {
        let Some(frequencies) = self.by_term.get_mut(term as usize) else { return };
        if *frequencies == [0; FIELD_COUNT] {
            self.met.push(term);
        }
        frequencies[field as usize] = frequencies[field as usize].saturating_add(1);
    }

    fn take(&mut self) -> Vec<(u32, [u8; FIELD_COUNT])> {
        self.met.drain(..).map(|term| (term, std::mem::take(&mut self.by_term[term as usize]))).collect()
    }
}

/// Numbers the terms that one thread meets.
#[derive(Default)]
pub(super) struct Vocabulary {
    /// From 0 on, without gaps.
    pub numbers: FxHashMap<Key, u32>,
    /// The terms of names and descriptions, which make pairs.
    head_terms: FxHashMap<u32, Box<str>>,
    /// Whether a word as written is a term too, by which a patch learns that nobody writes it any more.
    counts_spellings: bool,
    /// By key, so that a look-up follows no pointer.
    words: FxHashMap<Key, Word>,
    /// The English terms of each of the lexicon's meanings.
    translations: FxHashMap<usize, Box<[u32]>>,
    /// The words of names and descriptions, as written.
    pub spellings: Vec<Box<str>>,
    tally: Frequencies,
}

impl Vocabulary {
    pub fn count(&mut self, draft: &Draft, at: usize) -> Counts {
        let (mut footprint, entry) = (Footprint { is_indexed: true, ..Footprint::default() }, &draft.entries[at]);
        self.counts_spellings = draft.patching == Patching::Exact;
        let learned = draft.learned.get(&entry.id).map_or(&[][..], Vec::as_slice);
        fields::for_each_text(draft.entries, at, learned, &mut |field, text| {
            self.count_text(entry.kind, field, text, &mut footprint)
        });
        // An alias counts as the name does, and must not dilute it.
        let lengths = footprint.lengths;
        let names = || [&entry.id, &entry.name].map(|name| text::fold_name(name));
        let is_its = |key: &str| matches_pattern(key, &entry.id) || names().contains(&text::fold_name(key));
        for alias in draft.aliases.iter().filter(|(key, _)| is_its(key)).flat_map(|(_, aliases)| aliases) {
            self.count_text(entry.kind, Field::Name, alias, &mut footprint);
        }
        footprint.lengths = lengths;
        if let Some(day) = entry.facts.date.as_deref().and_then(|date| date.get(..10)) {
            let term = self.number_of_term(&text::day_term(day));
            self.tally.add(term, Field::Name);
        }
        let near = draft.expansions.get(at).map_or(&[][..], Vec::as_slice);
        footprint.expanded_scripts = near.iter().fold(0, |bits, (term, _)| bits | Script::of(term).bit());
        let mut expansion = Vec::from_iter(near.iter().map(|(term, impact)| (self.number_of_term(term), *impact)));
        expansion.sort_unstable_by_key(|&(term, impact)| (term, std::cmp::Reverse(impact)));
        expansion.dedup_by_key(|(term, _)| *term);
        Counts { footprint, terms: self.tally.take(), expansion }
    }

    fn count_text(&mut self, kind: Kind, field: Field, text: &str, footprint: &mut Footprint) {
        let (mut previous, mut length, mut scripts) = (NO_TERM, 0, 0);
        text::words(text, &mut |written| {
            let word = self.word(written, field.is_head());
            self.tally.add(word.term, field);
            length += u32::from(word.term != NO_TERM);
            scripts |= Script::of(written).bit() * u16::from(word.term != NO_TERM);
            if field.is_head() && word.term != NO_TERM {
                self.count_in_head(field, written, word, std::mem::replace(&mut previous, word.term));
            }
        });
        footprint.lengths[field as usize] += length;
        footprint.written_scripts |= scripts;
        if scripts & !Script::Latin.bit() != 0 {
            // Half-width letters count as another script until they are normalised.
            let may_be_read = |c: char| Script::of_char(c) >= Script::Hangul && c.is_alphabetic();
            // A wrong memory costs more than a missed one, and a translation has senses that its author did not mean.
            let field = if kind == Kind::Memory && field.is_head() { Field::Body } else { field };
            text.lines()
                .filter(|line| !line.is_ascii() && line.chars().any(may_be_read))
                .for_each(|line| self.count_english(field, line, footprint));
        }
    }

    fn count_in_head(&mut self, field: Field, written: &str, word: Word, previous: u32) {
        let pair = self.pair(previous, word.term);
        let spelling = self.counts_spellings.then(|| self.number_of(Key::of_spelling(written)));
        [Some(word.as_head), pair, spelling].into_iter().flatten().for_each(|term| self.tally.add(term, field));
    }

    /// Adds the English of the words that the lexicon knows, so that a request in any of its languages finds them.
    fn count_english(&mut self, field: Field, line: &str, footprint: &mut Footprint) {
        for piece in lexicon::cut(&text::normalised(line)).into_iter().filter(Piece::is_known) {
            if !self.translations.contains_key(&piece.meaning()) {
                let mut terms = BTreeSet::new();
                for (english, _) in piece.senses() {
                    text::words(english, &mut |word| terms.extend([self.word(word, false).term]));
                }
                self.translations.insert(piece.meaning(), terms.into_iter().filter(|&it| it != NO_TERM).collect());
            }
            for &term in &self.translations[&piece.meaning()] {
                self.tally.add(term, field);
                footprint.written_scripts |= Script::Latin.bit();
            }
        }
    }

    #[inline(always)]
    fn word(&mut self, text: &str, in_head: bool) -> Word {
        match self.words.get(&Key::of(text)) {
            Some(word) if !in_head || word.as_head != NOT_IN_A_HEAD => *word,
            _ => self.new_word(text, in_head),
        }
    }

    #[cold]
    fn new_word(&mut self, text: &str, in_head: bool) -> Word {
        let term = text::term(text);
        let prefix = term.as_deref().filter(|_| in_head).and_then(text::prefix_term);
        let mut number_of = |term: Option<&str>| term.map_or(NO_TERM, |term| self.number_of_term(term));
        let word = Word {
            term: number_of(term.as_deref()),
            as_head: if in_head { number_of(prefix.as_deref()) } else { NOT_IN_A_HEAD },
        };
        self.words.insert(Key::of(text), word);
        if let Some(term) = term.filter(|_| in_head) {
            self.spellings.push(text.into());
            self.head_terms.insert(word.term, term.into());
        }
        word
    }

    fn pair(&mut self, first: u32, second: u32) -> Option<u32> {
        let pair = text::pair_term(self.head_terms.get(&first)?, self.head_terms.get(&second)?)?;
        Some(self.number_of_term(&pair))
    }

    fn number_of_term(&mut self, term: &str) -> u32 {
        self.number_of(Key::of(term))
    }

    fn number_of(&mut self, key: Key) -> u32 {
        *self.numbers.entry(key).or_insert_with(|| {
            self.tally.by_term.push([0; FIELD_COUNT]);
            self.tally.by_term.len() as u32 - 1
        })
    }
}
