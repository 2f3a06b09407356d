//! Tells the words of a language from everything else, which may be a secret however it is introduced.

use std::ops::Range;

/// They join words into names, paths and flags. Any other mark inside a word makes it odd.
const JOINERS: &str = "-_./\\':,=()[]\"";
/// `mp4`, `k8s`, `gpt-4`.
const LONGEST_WITH_A_DIGIT: usize = 5;
/// A PIN has four.
const MOST_DIGITS: usize = 3;
const LONGEST_WORD: usize = 32;
/// Acronyms and extensions need no vowel.
const LONGEST_UNSPEAKABLE: usize = 6;

/// The place of each word that is not ordinary, without the punctuation around it.
///
/// Scripts without case, such as Korean, Japanese and Chinese, are ordinary throughout: keys are not written in them.
pub fn odd_words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_in_a_word = |&(at, c): &(usize, char)| {
        // A card's or a telephone's number is written in groups.
        let joins_digits =
            || c == ' ' && text[..at].ends_with(char::is_numeric) && text[at + 1..].starts_with(char::is_numeric);
        c.is_ascii_graphic() || c.is_lowercase() || c.is_uppercase() || c.is_numeric() || joins_digits()
    };
    let mut chars = text.char_indices();
    let words = std::iter::from_fn(move || {
        let (start, _) = chars.find(is_in_a_word)?;
        let end = chars.find(|it| !is_in_a_word(it)).map_or(text.len(), |(at, _)| at);
        let word = text[start..end].trim_start_matches(is_mark);
        let start = end - word.len();
        Some(start..start + word.trim_end_matches(is_mark).len())
    });
    words.filter(|word| !is_ordinary(&text[word.clone()]))
}

fn is_mark(c: char) -> bool {
    !c.is_alphanumeric()
}

pub(super) fn is_ordinary(word: &str) -> bool {
    let word = word.trim_matches(is_mark);
    let digits = word.chars().filter(|c| c.is_numeric()).count();
    match digits {
        0 => word.split(|c| JOINERS.contains(c)).all(is_speakable),
        _ if is_year_or_date(word) => true,
        1..=MOST_DIGITS => word.chars().count() <= LONGEST_WITH_A_DIGIT,
        _ => false,
    }
}

fn is_year_or_date(word: &str) -> bool {
    let is_date = || word.len() == 10 && word.parse::<jiff::civil::Date>().is_ok();
    matches!(word.parse::<u16>(), Ok(2000..2040)) || is_date()
}

/// Random letters change their case often, as `GitHub` does once, and have long runs without a vowel.
fn is_speakable(word: &str) -> bool {
    let humps = word.chars().zip(word.chars().skip(1)).filter(|(a, b)| a.is_lowercase() && b.is_uppercase()).count();
    let mut consonants = word.split(|c: char| !c.is_ascii() || "aeiouyAEIOUY".contains(c));
    word.chars().all(char::is_alphabetic)
        && word.chars().count() <= LONGEST_WORD
        && humps <= 1
        && (word.len() <= LONGEST_UNSPEAKABLE || consonants.all(|run| run.len() <= 4))
}
