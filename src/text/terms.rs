//! From text to words, and from a word to its index term.

use std::borrow::Cow;

use frostem::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;

/// Stored in every index: another chain, stemmer included, means other terms.
pub(crate) const CHAIN_VERSION: u32 = 1;

const LONGEST_WORD: usize = 32;

/// Calls `emit` with each lower-case word. Identifiers are split; Hangul, kana and Han become bigrams.
pub(crate) fn words(text: &str, emit: &mut impl FnMut(&str)) {
    let text: Cow<str> = if text.is_ascii() { text.into() } else { text.nfkc().collect::<String>().into() };
    let mut word = String::new();
    let mut previous = ' ';
    for c in text.chars().chain([' ']) {
        let boundary = !c.is_alphanumeric()
            || is_unspaced(c) != is_unspaced(previous)
            || (c.is_uppercase() && previous.is_lowercase());
        if boundary && !word.is_empty() {
            finish(&word, emit);
            word.clear();
        }
        if c.is_alphanumeric() {
            word.extend(c.to_lowercase());
        }
        previous = c;
    }
}

fn finish(word: &str, emit: &mut impl FnMut(&str)) {
    if !word.starts_with(is_unspaced) || word.chars().count() == 1 {
        if word.len() <= LONGEST_WORD {
            emit(word);
        }
        return;
    }
    let starts: Vec<usize> = word.char_indices().map(|(at, _)| at).chain([word.len()]).collect();
    starts.windows(3).for_each(|pair| emit(&word[pair[0]..pair[2]]));
}

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}')
}

/// The index term of a word from [`words`], or `None` for a stop word.
pub(crate) fn term(word: &str) -> Option<Cow<'_, str>> {
    match word {
        "a" | "an" | "and" | "are" | "as" | "at" | "be" | "by" | "can" | "do" | "for" | "from" | "how" | "i" | "in"
        | "is" | "it" | "me" | "my" | "of" | "on" | "or" | "our" | "please" | "s" | "that" | "the" | "these"
        | "this" | "to" | "we" | "what" | "when" | "with" | "you" | "your" => None,
        _ if word.is_ascii() => Some(Stemmer::new(Algorithm::English).stem(word)),
        _ => Some(word.into()),
    }
}

/// The form in which ids and names are compared with a query.
pub(crate) fn fold_name(name: &str) -> String {
    let name = name.trim();
    if name.is_ascii() { name.to_ascii_lowercase() } else { name.nfkc().collect::<String>().to_lowercase() }
}
