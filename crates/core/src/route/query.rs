//! Reads a request: its words, how much each one tells, and the clauses that may each ask for something.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::translate::{self, Part, Translator};
use super::tuning::*;
use super::word::{Origin, Reading, Sense, Word};
use super::{forms, pasted};
use crate::entry::Kind;
use crate::index::{Damaged, Index, Postings, Tier};
use crate::text::language::{self, Language};
use crate::text::{self, Script, lexicon};

/// Past this many distinct words, the least telling are dropped.
const MOST_WORDS: usize = 256;
const USUAL_WORDS: usize = 24;
const MOST_CLAUSES: usize = 16;
/// So much of a request tells its language.
const LANGUAGE_CHARS: usize = 200;

pub(super) struct QueryWords {
    pub words: Vec<Word>,
    pub clause_count: usize,
    /// Greetings and thanks alone.
    pub is_chat: bool,
    pub readings: Vec<Reading>,
}

impl QueryWords {
    pub fn read(request: &str, index: &Index) -> Result<QueryWords, Damaged> {
        let (kind, mut reader) = (index.meta().kind, Reader::new(index, language_of(request)));
        let lines = pasted::lines(request);
        for (line, _) in lines.iter().filter(|(_, pasted)| !pasted) {
            text::sentences(line).try_for_each(|sentence| reader.read(sentence))?;
        }
        let (own_words, length) = (reader.words.len(), reader.position);
        reader.pasted = true;
        lines.iter().filter(|(_, pasted)| *pasted).try_for_each(|(line, _)| reader.read(line))?;
        let Reader { mut words, clause, translator: Translator { mut readings, .. }, .. } = reader;

        // A model has something near every scrap of grammar.
        let is_held = |of: Postings| [Tier::Head, Tier::Body, Tier::Learned].iter().any(|&tier| of.count(tier) > 0);
        for word in &mut words {
            word.commonness = text::commonness(&word.term);
            word.weight = match word.term.chars().nth(1) {
                _ if word.term.bytes().all(|byte| byte.is_ascii_digit()) => NUMBER_WEIGHT,
                _ if kind != Kind::Memory && language::DATE.contains(&word.term) => DATE_WEIGHT,
                // Memories are full of such nouns, for relatives, pets and things.
                None if kind == Kind::Memory && text::is_noun_alone(&word.text, request) => 1.0,
                None => ONE_CHARACTER_WEIGHT,
                Some(_) => 1.0 - COMMONNESS_COST * word.commonness,
            };
            word.weight *= match word.origin {
                Origin::Translated if word.text.chars().count() == 1 => ONE_CHARACTER_SENSE,
                Origin::Leftover if index.postings(&word.term)?.is_some_and(is_held) => LEFTOVER_WEIGHT,
                Origin::Leftover => UNREAD_WEIGHT,
                _ => 1.0,
            };
            if !word.pasted && kind != Kind::Memory {
                let from_an_end = word.position.min(length.saturating_sub(word.position + 1) + END_HANDICAP);
                word.weight *= (1.0 + from_an_end as f32 / MIDDLE_WORDS).powf(-MIDDLE_DECAY);
            }
        }
        keep_most_telling(&mut words);
        let (own, pasted) = words.split_at_mut(own_words.min(MOST_WORDS));
        let total = |words: &[Word]| words.iter().map(|word| word.weight).sum::<f32>();
        if !own.is_empty() {
            let scale = (PASTED_SHARE * total(own) / total(pasted)).min(PASTED_WEIGHT);
            pasted.iter_mut().for_each(|word| word.weight *= scale);
        } else {
            pasted.iter_mut().for_each(|word| word.pasted = false);
        }
        forms::add_forms(index, &mut words, &mut readings)?;
        let is_chat = words.iter().all(|word| language::CHAT.contains(&word.text) || is_translated_chat(word));
        Ok(QueryWords { words, clause_count: clause.min(MOST_CLAUSES), is_chat, readings })
    }
}

fn language_of(request: &str) -> Option<&'static Language> {
    let mut opening = Vec::new();
    text::words(text::start_of(request, LANGUAGE_CHARS), &mut |word| opening.push(word.to_owned()));
    Language::of(&opening)
}

fn is_translated_chat(word: &Word) -> bool {
    word.origin == Origin::Translated && language::CHAT.contains(&word.term)
}

/// Keeps the user's own words before pasted ones, and of each the heaviest.
fn keep_most_telling(words: &mut Vec<Word>) {
    if words.len() > MOST_WORDS {
        let is_number = |word: &Word| word.term.contains(|c: char| c.is_ascii_digit());
        words.sort_by(|a, b| {
            (a.pasted, is_number(a)).cmp(&(b.pasted, is_number(b))).then(b.weight.total_cmp(&a.weight))
        });
        words.truncate(MOST_WORDS);
        words.iter_mut().for_each(|word| word.previous = None);
    }
}

struct Reader<'a> {
    index: &'a Index,
    translator: Translator<'a>,
    words: Vec<Word>,
    /// The place of each word, by the hash of its term.
    by_term: FxHashMap<u64, usize>,
    position: usize,
    clause: usize,
    pasted: bool,
    /// The word before the next one, if that is in the same clause.
    previous: Option<usize>,
    /// That of the request, if its small words give it away.
    language: Option<&'static Language>,
}

impl<'a> Reader<'a> {
    fn new(index: &'a Index, language: Option<&'static Language>) -> Self {
        let (translator, words) = (Translator::new(index), Vec::with_capacity(USUAL_WORDS));
        let by_term = FxHashMap::with_capacity_and_hasher(USUAL_WORDS, Default::default());
        Reader { index, translator, words, by_term, position: 0, clause: 0, pasted: false, previous: None, language }
    }

    fn read(&mut self, sentence: &str) -> Result<(), Damaged> {
        for clause in sentence.split_inclusive([',', ';', '、', '，', '；']) {
            if clause.is_ascii() || clause.chars().all(|c| Script::of_char(c) == Script::Latin || !c.is_alphabetic()) {
                self.read_as_typed(clause, Origin::Typed);
            } else {
                for clause in text::joined_clauses(&text::normalised(clause)) {
                    self.read_foreign(clause)?;
                    self.end_clause();
                }
            }
            self.end_clause();
        }
        Ok(())
    }

    /// Words in a script that is cut into pairs get the origin `of_pairs`.
    fn read_as_typed(&mut self, text: &str, of_pairs: Origin) {
        text::words(text, &mut |word| {
            if matches!(word, "and" | "then" | "also" | "plus") {
                self.end_clause();
            } else if let Some(term) = text::term(word).filter(|_| !self.language.is_some_and(|it| it.is_small(word))) {
                self.add(word, &term, if Script::of(word).is_translated() { of_pairs } else { Origin::Typed });
                if let Some(piece) = self.language.and_then(|language| lexicon::latin_word(language, word))
                    && let Part::Read(_, places) = self.translator.by_lexicon(&piece)
                {
                    self.attach(word, &places);
                }
            }
        });
    }

    /// Where the entries are in the clause's own language, its words count as typed and their English only stands in.
    /// Elsewhere each counts once, as an English word would, whichever language an entry has it in.
    fn read_foreign(&mut self, clause: &str) -> Result<(), Damaged> {
        let is_usual =
            |script: Script| script != Script::Latin && self.index.meta().summary.share_in(script) >= NATIVE_SHARE;
        let is_native = clause.chars().any(|c| is_usual(Script::of_char(c)) && c.is_alphabetic());
        if is_native {
            self.read_as_typed(clause, Origin::Typed);
        }
        for part in self.translator.parts(clause)? {
            match part {
                Part::Read(typed, places) if is_native => self.attach(typed, &places),
                Part::Read(typed, places) if self.is_remembered(typed)? => {
                    self.read_as_typed(typed, Origin::Typed);
                    self.attach(typed, &places);
                }
                Part::Read(typed, places) => {
                    let own = translate::own_term(self.index, typed)?;
                    places.iter().for_each(|senses| self.add_translated(typed, own.as_deref(), senses));
                }
                Part::Unread(_) if is_native => {}
                Part::Unread(text) => self.read_as_typed(text, Origin::Leftover),
            }
        }
        Ok(())
    }

    /// A memory is asked for by its particulars, so one in the request's very words goes before any translation.
    fn is_remembered(&self, typed: &str) -> Result<bool, Damaged> {
        Ok(self.index.meta().kind == Kind::Memory && translate::is_described(self.index, typed)?)
    }

    /// Gives the senses of `typed` to the words that it was cut into.
    fn attach(&mut self, typed: &str, places: &[Vec<Sense>]) {
        let own = text::terms(typed).into_iter().filter_map(|term| self.by_term.get(&xxh3_64(term.as_bytes())));
        for (&at, senses) in own.zip(places) {
            senses.iter().for_each(|sense| self.words[at].add_sense(&sense.term, NATIVE_SENSE * sense.nearness));
        }
    }

    fn add_translated(&mut self, typed: &str, own: Option<&str>, senses: &[Sense]) {
        let Some(likeliest) = senses.first() else { return };
        let at = self.add(&typed.to_lowercase(), &likeliest.term, Origin::Translated);
        senses.iter().for_each(|sense| self.words[at].add_sense(&sense.term, sense.nearness));
        own.into_iter().for_each(|own| self.words[at].add_sense(own, OWN_WORD));
    }

    fn end_clause(&mut self) {
        self.clause += usize::from(self.previous.take().is_some() && !self.pasted);
    }

    fn add(&mut self, text: &str, term: &str, origin: Origin) -> usize {
        let Reader { pasted, previous, position, .. } = *self;
        let at = *self.by_term.entry(xxh3_64(term.as_bytes())).or_insert_with(|| {
            let (text, term) = (text.to_owned(), term.to_owned());
            self.words.push(Word { text, term, origin, pasted, previous, position, ..Word::default() });
            self.words.len() - 1
        });
        if !pasted {
            // Of very many clauses the first ones stay apart, and the last.
            if self.clause >= MOST_CLAUSES && previous.is_none() {
                self.words.iter_mut().for_each(|word| word.clauses &= u16::MAX >> 1);
            }
            self.words[at].clauses |= 1 << self.clause.min(MOST_CLAUSES - 1);
        }
        // Leftovers must not push the words after them into the middle of the request, nor part two in a row.
        if origin != Origin::Leftover || previous.is_none() {
            (self.position, self.previous) = (position + 1, Some(at));
        }
        at
    }
}
