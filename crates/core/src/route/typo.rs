//! Finds the word that a request misspelt, among those of the names and descriptions.

use unicode_normalization::UnicodeNormalization;

use super::word::{Origin, Word};
use crate::index::{Damaged, Index, Postings, Tier};
use crate::text::{self, Script};

/// Shorter words are one typo away from too many others.
const SHORTEST_WORD: usize = 4;

/// Whether a word that no entry holds is worth correcting. Known English is taken as meant.
pub(super) fn is_suspect(word: &Word) -> bool {
    let shortest = match Script::of(&word.text) {
        Script::Hangul => 2,
        script if script.is_cut_in_pairs() => return false,
        _ => SHORTEST_WORD,
    };
    !word.pasted
        && word.text.chars().count() >= shortest
        && !word.text.contains(|c: char| c.is_ascii_digit())
        && (word.origin == Origin::Translated
            || (word.commonness == 0.0 && text::related_terms(&word.term).next().is_none()))
}

/// The most used word that is one typo away, with its postings: a letter added, lost, changed or swapped.
pub(super) fn correction<'a>(index: &'a Index, typed: &str) -> Result<Option<(String, Postings<'a>)>, Damaged> {
    let mut near = Vec::new();
    for letters in first_letters(typed) {
        near.extend(index.spelled(|words| Ok(text::one_typo_from(typed, letters, words.as_fst())))?);
    }
    let mut best: Option<(String, Postings)> = None;
    for word in near.iter().filter(|word| is_likely_typo(typed, word)) {
        let postings = text::term(word).map(|term| index.postings(&term)).transpose()?.flatten();
        best = best
            .into_iter()
            .chain(postings.map(|it| (word.clone(), it)))
            .max_by_key(|(_, postings)| postings.count(Tier::Head));
    }
    Ok(best)
}

/// The ranges of characters that the word meant may start with. Trying every start would take most of a query's time.
fn first_letters(typed: &str) -> Vec<(char, char)> {
    const SYLLABLES_OF_A_CONSONANT: u32 = 21 * 28;
    let mut letters = typed.chars();
    match letters.next() {
        Some(syllable @ '가'..='힣') => {
            let start = u32::from(syllable) - (u32::from(syllable) - u32::from('가')) % SYLLABLES_OF_A_CONSONANT;
            char::from_u32(start).zip(char::from_u32(start + SYLLABLES_OF_A_CONSONANT - 1)).into_iter().collect()
        }
        first => first.into_iter().chain(letters.next()).map(|letter| (letter, letter)).collect(),
    }
}

fn is_likely_typo(typed: &str, meant: &str) -> bool {
    let letters = |word: &str| word.nfd().collect::<Vec<_>>();
    let (typed_letters, meant_letters) = (letters(typed), letters(meant));
    if Script::of(typed) == Script::Hangul {
        // A syllable is several keys, and only a vowel is often mistaken.
        let is_vowel = |c: &char| ('\u{1161}'..='\u{1175}').contains(c);
        let differing: Vec<_> = typed_letters.iter().zip(&meant_letters).filter(|(a, b)| a != b).collect();
        return typed_letters.len() == meant_letters.len() && matches!(differing[..], [(a, _)] if is_vowel(a));
    }
    // Changing a letter of a short word, or its first letter, more often gives another real word.
    let is_swap = || strsim::levenshtein(typed, meant) == 2;
    let is_long = typed_letters.len().max(meant_letters.len()) > SHORTEST_WORD;
    (is_long && typed_letters.first() == meant_letters.first()) || typed_letters.len() > 6 || is_swap()
}
