//! The other ways in which a registry writes a word of the request: joined, split, or with another ending.

use fst::IntoStreamer;

use super::tuning::*;
use super::word::{Origin, ReadBy, Reading, Word};
use crate::index::{Damaged, Index, Tier};
use crate::text::{self, Script};

/// The words of a longer request are enough as they are.
const MOST_WORDS: usize = 48;
/// A word that more descriptions hold as it is would gain too little from being split in every place.
const FEW_HOLDERS: usize = 2;
const SHORTEST_HALF: usize = 3;
/// In letters: what two forms of a word share at least, and what each may add.
const SHORTEST_ROOT: usize = 4;
const SHORTEST_LATIN_ROOT: usize = 6;
const LONGEST_ENDING: usize = 3;

/// Gives each word its other forms as senses.
pub(super) fn add_forms(index: &Index, words: &mut [Word], readings: &mut Vec<Reading>) -> Result<(), Damaged> {
    let is_described = |term: &str| Ok(index.postings(term)?.is_some_and(|postings| postings.count(Tier::Head) > 0));
    let is_plain = |word: &Word| {
        let is_spelt = || !Script::of(&word.text).is_cut_in_pairs() && !word.text.contains(char::is_numeric);
        word.origin == Origin::Typed && !word.pasted && word.text.len() >= SHORTEST_HALF && is_spelt()
    };
    let (mut typed, mut joined) = (String::with_capacity(64), String::with_capacity(64));
    let mut are_plain = [false; MOST_WORDS];
    for at in 0..words.len().min(MOST_WORDS) {
        are_plain[at] = is_plain(&words[at]);
        if !are_plain[at] {
            continue;
        }
        typed.clone_from(&words[at].text);
        if let Some(before) = words[at].previous.filter(|&before| are_plain[before]) {
            joined.clone_from(&words[before].text);
            joined.push_str(&typed);
            // An identifier gives its parts and then the whole, which must not count again.
            if let Some(term) = text::term(&joined)
                && is_described(&term)?
                && words.iter().all(|word| word.term != *term)
            {
                [before, at].into_iter().for_each(|half| words[half].add_sense(&term, JOINED_HALF));
                readings.push(Reading::new(&format!("{} {typed}", words[before].text), [&joined], ReadBy::Compound));
            }
        }
        let own = index.postings(&words[at].term)?;
        if typed.is_ascii() && own.is_none_or(|own| own.count(Tier::Head) <= FEW_HOLDERS) {
            for (first, second) in (SHORTEST_HALF..=typed.len() - SHORTEST_HALF).map(|middle| typed.split_at(middle)) {
                // Stemming takes longer than a look-up, and most first halves are no word.
                if let Some(start) = text::term(first)
                    && is_described(&start)?
                    && let Some(pair) = text::term(second).and_then(|end| text::pair_term(&start, &end))
                    && is_described(&pair)?
                    && words.iter().all(|word| word.text != first)
                {
                    words[at].add_sense(&pair, SPLIT_WORD);
                    readings.push(Reading::new(&typed, [format!("{first} {second}")], ReadBy::Compound));
                }
            }
        }
        // English has its stemmer, and its known words are taken as they are.
        let is_english = || words[at].commonness > 0.0 || text::related_terms(&words[at].term).next().is_some();
        if !typed.is_ascii() || (own.is_none() && !is_english()) {
            let forms = with_other_endings(index, &typed)?;
            forms.iter().filter_map(|form| text::term(form)).for_each(|term| words[at].add_sense(&term, OTHER_ENDING));
            readings.extend((!forms.is_empty()).then(|| Reading::new(&typed, forms, ReadBy::Ending)));
        }
    }
    Ok(())
}

/// The words of names and descriptions that differ from `typed` only in their last letters.
fn with_other_endings(index: &Index, typed: &str) -> Result<Vec<String>, Damaged> {
    let shortest = if typed.is_ascii() { SHORTEST_LATIN_ROOT } else { SHORTEST_ROOT };
    let length = typed.chars().count();
    if length < shortest {
        return Ok(Vec::new());
    }
    let root = text::start_of(typed, shortest.max(length - LONGEST_ENDING));
    let last = format!("{root}{}", char::MAX);
    let mut forms = index.spelled(|words| words.range().ge(root).le(&last).into_stream().into_strs())?;
    let shared = |form: &str| form.chars().zip(typed.chars()).take_while(|(a, b)| a == b).count();
    // A Latin word that is one edit away is a typo, which counts for less.
    let is_typo = |form: &str| typed.is_ascii() && strsim::damerau_levenshtein(typed, form) == 1;
    if forms.iter().any(|form| is_typo(form)) {
        return Ok(Vec::new());
    }
    forms.retain(|form| form != typed && form.chars().count() <= shared(form) + LONGEST_ENDING);
    Ok(forms)
}
