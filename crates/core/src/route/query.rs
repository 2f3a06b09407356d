//! Reads a request: its words, how much each one tells, and the clauses that may each ask for something.

use rustc_hash::FxHashMap;

use super::tuning::*;
use crate::entry::Kind;
use crate::text::{self, Script};

/// Past this many distinct words, the least telling are dropped.
const MOST_WORDS: usize = 256;
const MOST_CLAUSES: usize = 16;

pub(super) struct Word {
    /// As typed, in lower case.
    pub text: String,
    pub term: String,
    /// What it tells before any registry is consulted, from 0 to 1.
    pub weight: f32,
    pub commonness: f32,
    /// Found only in pasted code or logs.
    pub pasted: bool,
    /// One bit for each clause that holds it.
    pub clauses: u16,
    /// The word before its first use, if that is in the same sentence.
    pub previous: Option<usize>,
    position: usize,
}

pub(super) struct QueryWords {
    pub words: Vec<Word>,
    pub clause_count: usize,
    /// Greetings and thanks alone.
    pub is_chat: bool,
}

impl QueryWords {
    pub fn read(request: &str, kind: Kind) -> QueryWords {
        let mut reader = Reader::default();
        let lines = mark_pasted(request);
        for (line, _) in lines.iter().filter(|(_, pasted)| !pasted) {
            text::sentences(line).for_each(|sentence| reader.read(sentence, false));
        }
        let (own_words, length) = (reader.words.len(), reader.position);
        lines.iter().filter(|(_, pasted)| *pasted).for_each(|(line, _)| reader.read(line, true));
        let Reader { mut words, clause, .. } = reader;

        for word in &mut words {
            word.commonness = text::commonness(&word.term);
            word.weight = match word.term.chars().nth(1) {
                _ if word.term.bytes().all(|byte| byte.is_ascii_digit()) => NUMBER_WEIGHT,
                None => ONE_CHARACTER_WEIGHT,
                Some(_) => 1.0 - COMMONNESS_COST * word.commonness,
            };
            if !word.pasted && kind != Kind::Memory {
                let from_an_end = word.position.min(length - 1 - word.position + END_HANDICAP);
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
        let is_chat = words.iter().all(|word| text::is_chat(&word.text));
        QueryWords { words, clause_count: clause.min(MOST_CLAUSES), is_chat }
    }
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

#[derive(Default)]
struct Reader {
    words: Vec<Word>,
    by_term: FxHashMap<String, usize>,
    position: usize,
    clause: usize,
}

impl Reader {
    fn read(&mut self, sentence: &str, pasted: bool) {
        for clause in sentence.split_inclusive([',', ';', '、', '，', '；']) {
            let mut previous = None;
            for chunk in clause.split_whitespace() {
                text::words(chunk, &mut |word| {
                    if matches!(word, "and" | "then" | "also" | "plus") {
                        self.end_clause(pasted, &mut previous);
                    } else if let Some(term) = text::term(word) {
                        previous = Some(self.add(word, &term, pasted, previous));
                    }
                });
                // Korean joins clauses with a verb ending.
                if chunk.ends_with('고') && Script::of(chunk) == Script::Hangul {
                    self.end_clause(pasted, &mut previous);
                }
            }
            self.end_clause(pasted, &mut previous);
        }
    }

    fn end_clause(&mut self, pasted: bool, previous: &mut Option<usize>) {
        self.clause += usize::from(previous.take().is_some() && !pasted);
    }

    fn add(&mut self, text: &str, term: &str, pasted: bool, previous: Option<usize>) -> usize {
        let at = self.by_term.get(term).copied().unwrap_or_else(|| {
            self.by_term.insert(term.to_owned(), self.words.len());
            let (text, term, position) = (text.to_owned(), term.to_owned(), self.position);
            self.words.push(Word { text, term, weight: 0.0, commonness: 0.0, pasted, clauses: 0, previous, position });
            self.words.len() - 1
        });
        if !pasted {
            // Of very many clauses the first ones stay apart, and the last.
            if self.clause >= MOST_CLAUSES && previous.is_none() {
                self.words.iter_mut().for_each(|word| word.clauses &= u16::MAX >> 1);
            }
            self.words[at].clauses |= 1 << self.clause.min(MOST_CLAUSES - 1);
        }
        self.position += 1;
        at
    }
}

/// Each line, and whether it is code or a log: fenced, indented, or thick with digits and symbols.
fn mark_pasted(request: &str) -> Vec<(&str, bool)> {
    let several = request.trim().contains('\n');
    let mut fenced = false;
    let is_symbol = |byte: &u8| byte.is_ascii_digit() || b"{}[]()<>=;:/\\_|$#*\"".contains(byte);
    let mark = |line| {
        let text = str::trim(line);
        let is_fence = text.starts_with("```") || text.starts_with("~~~");
        fenced ^= is_fence && text.matches("```").count() < 2;
        let is_indented = (line.starts_with("    ") || line.starts_with('\t')) && !text.starts_with(['-', '*']);
        let is_dense = 5 * text.bytes().filter(is_symbol).count() > text.len();
        (line, several && (fenced || is_fence || is_indented || is_dense))
    };
    request.lines().map(mark).collect()
}
