//! Puts a clause into English where it can: by the lexicon, and by the sound of the loanwords that it lacks.

use std::borrow::Cow;

use fst::IntoStreamer;

use super::tuning::*;
use super::word::{ReadBy, Reading, Sense};
use crate::index::{Damaged, Index, Tier};
use crate::text::{self, Loanword, Script, language, lexicon};

/// Each takes a walk through the index's spellings.
const MOST_LOANWORDS: usize = 24;
const MOST_SOUND_ALIKES: usize = 3;

pub(super) enum Part<'a> {
    /// A word as typed, and for each word of its English the terms that may stand there, likeliest first.
    Read(&'a str, Vec<Vec<Sense>>),
    Unread(&'a str),
}

/// Whether names or descriptions hold every term of a word, as it is typed.
pub(super) fn is_described(index: &Index, word: &str) -> Result<bool, Damaged> {
    let postings = text::terms(word).iter().map(|term| index.postings(term)).collect::<Result<Vec<_>, _>>()?;
    Ok(!postings.is_empty() && postings.iter().all(|postings| postings.is_some_and(|it| it.count(Tier::Head) > 0)))
}

/// The term that stands for a word as it is typed: the rarest of its pairs of characters, if the index has them all.
pub(super) fn own_term(index: &Index, word: &str) -> Result<Option<String>, Damaged> {
    let mut pairs = Vec::new();
    for term in text::terms(word).into_iter().filter(|term| !term.is_ascii() && term.chars().count() > 1) {
        let Some(postings) = index.postings(&term)? else { return Ok(None) };
        pairs.push((postings.count(Tier::Head) + postings.count(Tier::Body), term));
    }
    Ok(pairs.into_iter().min().map(|(_, term)| term))
}

pub(super) struct Translator<'a> {
    index: &'a Index,
    loanwords: usize,
    pub readings: Vec<Reading>,
}

impl<'a> Translator<'a> {
    pub fn new(index: &'a Index) -> Self {
        Translator { index, loanwords: 0, readings: Vec::new() }
    }

    pub fn parts<'t>(&mut self, clause: &'t str) -> Result<Vec<Part<'t>>, Damaged> {
        let mut parts = Vec::new();
        // Whole words first, since the lexicon would find short words inside a name.
        for part in self.by_sound(clause)? {
            let Part::Unread(text) = part else {
                parts.push(part);
                continue;
            };
            let pieces = lexicon::cut(text);
            for (at, piece) in pieces.iter().enumerate() {
                if piece.is_known() {
                    parts.push(self.by_lexicon(piece));
                } else {
                    let rest = if at > 0 { text::after_korean_grammar(piece.text) } else { piece.text };
                    let is_part_of_a_word = pieces.len() > 1 && !rest.contains(' ');
                    parts.extend(if is_part_of_a_word { self.by_sound(rest)? } else { vec![Part::Unread(rest)] });
                }
            }
        }
        Ok(parts)
    }

    pub fn by_lexicon<'t>(&mut self, piece: &lexicon::Piece<'t>) -> Part<'t> {
        let senses = piece.senses().map(|(word, is_first)| (word, if is_first { 1.0 } else { LATER_SENSE }));
        self.read(piece.text, senses.collect(), ReadBy::Lexicon)
    }

    fn by_sound<'t>(&mut self, text: &'t str) -> Result<Vec<Part<'t>>, Damaged> {
        let (mut parts, mut done) = (Vec::new(), 0);
        for (start, run) in text::loanword_runs(text) {
            let stem = text::without_korean_ending(run);
            let is_known = || match lexicon::cut(run)[..] {
                [word, rest] if word.is_known() && text::is_korean_ending(rest.text) => true,
                ref pieces if stem == run => pieces.iter().all(lexicon::Piece::is_known),
                _ => lexicon::cut(stem).iter().all(lexicon::Piece::is_known),
            };
            if self.loanwords >= MOST_LOANWORDS || language::FILLER.contains(run) || is_known() {
                continue;
            }
            self.loanwords += 1;
            // What looks like a particle may be the end of the name.
            for word in [run].into_iter().chain((stem != run).then_some(stem)) {
                let alike = self.sound_alikes(word)?;
                if !alike.is_empty() {
                    let read = self.read(word, alike.iter().map(|it| (it.as_str(), 1.0)).collect(), ReadBy::Sound);
                    parts.extend([Part::Unread(&text[done..start]), read]);
                    done = start + run.len();
                    break;
                }
            }
        }
        parts.push(Part::Unread(&text[done..]));
        Ok(parts)
    }

    /// The Latin words of names and descriptions that `word` may spell out.
    fn sound_alikes(&self, word: &str) -> Result<Vec<String>, Damaged> {
        let Some(loanword) = Loanword::new(word) else { return Ok(Vec::new()) };
        // What the registry writes in this very way needs no guess.
        if is_described(self.index, word)? {
            return Ok(Vec::new());
        }
        let mut alike = self.index.spelled(|words| words.search(&loanword).into_stream().into_strs())?;
        // Katakana is kept for loanwords, but most Hangul words are native, and common English is in the lexicon.
        if Script::of(word) == Script::Hangul && word.chars().count() < SURE_LOAN_SYLLABLES {
            alike.retain(|latin| text::term(latin).is_some_and(|term| text::commonness(&term) == 0.0));
        }
        alike.sort_by_key(String::len);
        alike.truncate(MOST_SOUND_ALIKES);
        Ok(alike)
    }

    /// A phrase takes a place for each of its words. No term stands in two places, or it would count twice.
    fn read<'t>(&mut self, word: &'t str, senses: Vec<(&str, f32)>, by: ReadBy) -> Part<'t> {
        let mut english: Vec<&str> = Vec::with_capacity(senses.len());
        senses.iter().for_each(|(sense, _)| english.extend((!english.contains(sense)).then_some(sense)));
        self.readings.push(Reading::new(word, english, by));
        let (mut places, mut terms, mut taken) = (Vec::<Vec<Sense>>::new(), Vec::<String>::new(), Vec::new());
        for &(sense, nearness) in &senses {
            text::words(sense, &mut |word| terms.extend(text::term(word).map(Cow::into_owned)));
            let place_of = |places: &[Vec<Sense>], term: &str| {
                places.iter().position(|it| it.iter().any(|sense| sense.term == term))
            };
            taken.clear();
            taken.extend(terms.iter().filter_map(|term| place_of(&places, term)));
            for term in terms.drain(..) {
                if place_of(&places, &term).is_none() {
                    let free = (0..=places.len()).find(|place| !taken.contains(place)).unwrap_or_default();
                    places.resize_with(places.len().max(free + 1), || Vec::with_capacity(senses.len()));
                    places[free].push(Sense { term, nearness });
                    taken.push(free);
                }
            }
        }
        Part::Read(word, places)
    }
}
