//! Counts the terms in each field of a run of entries.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::dictionary::Key;
use super::draft::{Draft, Patching};
use super::fields::{self, FIELD_COUNT, Field};
use crate::entry::Kind;
use crate::settings::matches_pattern;
use crate::text::{self, Script, lexicon};

const NO_TERM: u32 = u32::MAX;

/// What one entry adds to the summary of its registry.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Shape {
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
    pub shape: Shape,
    /// A term's number in the vocabulary, and how often each field holds it.
    pub terms: Vec<(u32, [u8; FIELD_COUNT])>,
    /// A term's number and its impact.
    pub expansion: Vec<(u32, u8)>,
}

/// What a word leads to. Stemming is the slowest step, so this is worked out once.
#[derive(Clone, Copy)]
struct Word {
    term: u32,
    script_bit: u16,
    /// Set once a name or description holds the word: its prefix term. Only such words are what typos become.
    as_head: Option<u32>,
}

/// Numbers the terms that one thread meets.
#[derive(Default)]
pub(super) struct Vocabulary {
    numbers: FxHashMap<Key, u32>,
    /// By number.
    pub keys: Vec<Key>,
    /// The terms of names and descriptions, which make pairs.
    head_terms: FxHashMap<u32, Box<str>>,
    /// Whether a word as written is a term too, by which a patch learns that nobody writes it any more.
    counts_spellings: bool,
    /// By key, so that a look-up follows no pointer.
    words: FxHashMap<Key, Word>,
    /// The words of names and descriptions, as written.
    spellings: Vec<Box<str>>,
    /// For each term, its last place in the `terms` of an entry.
    slots: Vec<u32>,
}

impl Vocabulary {
    pub fn count(&mut self, draft: &Draft, at: usize) -> Counts {
        let (mut counts, entry) = (Counts::default(), &draft.entries[at]);
        (counts.shape.is_indexed, self.counts_spellings) = (true, draft.patching == Patching::Exact);
        let learned = draft.learned.get(&entry.id).map_or(&[][..], Vec::as_slice);
        fields::for_each_text(draft.entries, at, learned, &mut |field, text| {
            self.count_text(entry.kind, field, text, &mut counts)
        });
        // An alias counts as the name does, and must not dilute it.
        let lengths = counts.shape.lengths;
        let names = || [&entry.id, &entry.name].map(|name| text::fold_name(name));
        let is_its = |key: &str| matches_pattern(key, &entry.id) || names().contains(&text::fold_name(key));
        for alias in draft.aliases.iter().filter(|(key, _)| is_its(key)).flat_map(|(_, aliases)| aliases) {
            self.count_text(entry.kind, Field::Name, alias, &mut counts);
        }
        counts.shape.lengths = lengths;
        if let Some(day) = entry.facts.date.as_deref().and_then(|date| date.get(..10)) {
            let term = self.number_of_term(&text::day_term(day));
            self.add(term, Field::Name, &mut counts);
        }
        let expansion = draft.expansions.get(at).map_or(&[][..], Vec::as_slice);
        counts.shape.expanded_scripts = expansion.iter().fold(0, |bits, (term, _)| bits | Script::of(term).bit());
        counts.expansion = expansion.iter().map(|(term, impact)| (self.number_of_term(term), *impact)).collect();
        counts.expansion.sort_unstable_by_key(|&(term, impact)| (term, std::cmp::Reverse(impact)));
        counts.expansion.dedup_by_key(|(term, _)| *term);
        counts
    }

    fn count_text(&mut self, kind: Kind, field: Field, text: &str, counts: &mut Counts) {
        let (mut previous, mut scripts) = (NO_TERM, 0);
        text::words(text, &mut |written| {
            let word = self.word(written, field.is_head());
            if word.term == NO_TERM {
                return;
            }
            self.add(word.term, field, counts);
            counts.shape.lengths[field as usize] += 1;
            scripts |= word.script_bit;
            if field.is_head() {
                let pair = self.pair(std::mem::replace(&mut previous, word.term), word.term);
                let spelling = self.counts_spellings.then(|| self.number_of(Key::of_spelling(written)));
                for term in [word.as_head, pair, spelling].into_iter().flatten().filter(|&term| term != NO_TERM) {
                    self.add(term, field, counts);
                }
            }
        });
        counts.shape.written_scripts |= scripts;
        if scripts & !Script::Latin.bit() != 0 {
            // Half-width letters count as another script until they are normalised.
            let may_be_read = |c: char| Script::of_char(c) >= Script::Hangul && c.is_alphabetic();
            // A wrong memory costs more than a missed one, and a translation has senses that its author did not mean.
            let field = if kind == Kind::Memory && field.is_head() { Field::Body } else { field };
            text.lines()
                .filter(|line| !line.is_ascii() && line.chars().any(may_be_read))
                .for_each(|line| self.count_english(field, line, counts));
        }
    }

    /// Adds the English of the words that the lexicon knows, so that a request in any of its languages finds them.
    fn count_english(&mut self, field: Field, line: &str, counts: &mut Counts) {
        let mut terms = Vec::new();
        for piece in lexicon::cut(&lexicon::normalised(line)) {
            for (english, _) in piece.senses() {
                text::words(english, &mut |word| terms.push(self.word(word, false).term));
            }
            terms.sort_unstable();
            terms.dedup();
            for term in terms.drain(..).filter(|&term| term != NO_TERM) {
                self.add(term, field, counts);
                counts.shape.written_scripts |= Script::Latin.bit();
            }
        }
    }

    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        self.spellings.iter().map(|text| &**text)
    }

    #[inline]
    fn add(&mut self, term: u32, field: Field, counts: &mut Counts) {
        let slot = &mut self.slots[term as usize];
        if counts.terms.get(*slot as usize).is_none_or(|(found, _)| *found != term) {
            *slot = counts.terms.len() as u32;
            counts.terms.push((term, [0; FIELD_COUNT]));
        }
        let frequency = &mut counts.terms[*slot as usize].1[field as usize];
        *frequency = frequency.saturating_add(1);
    }

    #[inline]
    fn word(&mut self, text: &str, in_head: bool) -> Word {
        match self.words.get(&Key::of(text)) {
            Some(word) if !in_head || word.as_head.is_some() => *word,
            _ => self.new_word(text, in_head),
        }
    }

    #[cold]
    fn new_word(&mut self, text: &str, in_head: bool) -> Word {
        let term = text::term(text);
        let prefix = term.as_deref().filter(|_| in_head).and_then(text::prefix_term);
        let word = Word {
            term: term.as_deref().map_or(NO_TERM, |term| self.number_of_term(term)),
            script_bit: Script::of(text).bit(),
            as_head: in_head.then(|| prefix.map_or(NO_TERM, |prefix| self.number_of_term(&prefix))),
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
            self.slots.push(0);
            self.keys.push(key);
            self.keys.len() as u32 - 1
        })
    }
}
