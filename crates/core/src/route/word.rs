//! A word of a request, and the other words that it is read as.

use serde::Serialize;

/// Beside a word's own term.
const MOST_SENSES: usize = 12;

#[derive(Default)]
pub(super) struct Word {
    /// As typed, in lower case.
    pub text: String,
    /// For a translated word, that of its likeliest sense.
    pub term: String,
    /// Other terms that stand for it. An entry gains only by the best of them all.
    pub senses: Vec<Sense>,
    pub origin: Origin,
    /// What it tells before any registry is consulted, from 0 to 1.
    pub weight: f32,
    pub commonness: f32,
    /// Found only in pasted code or logs.
    pub pasted: bool,
    /// One bit for each clause that holds it.
    pub clauses: u16,
    /// The word before its first use, if that is in the same sentence.
    pub previous: Option<usize>,
    pub position: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Origin {
    #[default]
    Typed,
    /// From a language that few entries are written in, by the lexicon or by sound.
    Translated,
    /// Characters of such a language that could not be translated: grammar, or part of an unknown word.
    Leftover,
}

#[derive(Clone)]
pub(super) struct Sense {
    pub term: String,
    /// From 0 to 1: what it counts beside the word's own term.
    pub nearness: f32,
}

impl Word {
    /// Its own term, and then its senses.
    pub fn terms(&self) -> impl Iterator<Item = (&str, f32)> {
        let senses = self.senses.iter().map(|sense| (sense.term.as_str(), sense.nearness));
        [(self.term.as_str(), 1.0)].into_iter().chain(senses)
    }

    pub fn add_sense(&mut self, term: &str, nearness: f32) {
        if self.senses.len() < MOST_SENSES && self.terms().all(|(known, _)| known != term) {
            self.senses.push(Sense { term: term.to_owned(), nearness });
        }
    }
}

/// A word of a request that was looked up as something else too.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Reading {
    pub word: String,
    #[serde(rename = "as")]
    pub read_as: Vec<String>,
    pub by: ReadBy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ReadBy {
    Lexicon,
    Sound,
    /// Written as one word or as two.
    Compound,
    /// The same word with another ending.
    Ending,
    Typo,
    /// The user's own word for an entry.
    Alias,
}

impl Reading {
    pub fn new<T: Into<String>>(word: &str, read_as: impl IntoIterator<Item = T>, by: ReadBy) -> Reading {
        Reading { word: word.to_owned(), read_as: read_as.into_iter().map(Into::into).collect(), by }
    }
}

impl std::fmt::Display for Reading {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} = {} (", self.word, self.read_as.join(", "))?;
        self.by.serialize(&mut *f)?;
        f.write_str(")")
    }
}
