//! Snowball's English stemmer, by Martin Porter and others. Indexes store its stems, so the rules must never change.
//!
//! Snowball's generated code takes twice as long, and stemming is a large part of a query. Tests compare the two.

use std::borrow::Cow;

/// Twice the longest word, since a request's words are also tried two at a time.
const LONGEST: usize = 64;
/// The first region of a word that starts so lies after this.
const PREFIXES: [&str; 9] = ["arsen", "commun", "emerg", "gener", "inter", "later", "organ", "past", "univers"];

/// Endings, longest first, each with what replaces it.
type Rules = &'static [(&'static str, &'static str)];

/// `word` is in lower-case ASCII letters and digits.
pub(super) fn stem(word: &str) -> Cow<'_, str> {
    match word {
        "skies" => return "sky".into(),
        "skis" | "idly" | "gently" | "singly" => return word[..word.len() - 1].into(),
        "ugly" | "early" | "only" => return word.replace('y', "i").into(),
        "andes" | "atlas" | "bias" | "cosmos" | "howe" | "news" | "sky" => return word.into(),
        _ if !(3..=LONGEST).contains(&word.len()) || !b"cdegilmnrsty".contains(&word.as_bytes()[word.len() - 1]) => {
            return word.into();
        }
        _ => {}
    }
    let mut stem = Word::new(word);
    stem.drop_plural();
    stem.drop_tense();
    if matches!(*stem.letters(), [_, .., before, b'y' | b'Y'] if !is_vowel(before)) {
        stem.replace(1, "i");
    }
    stem.simplify_suffix();
    stem.shorten_suffix();
    stem.drop_suffix();
    stem.drop_last_letter();
    match word.get(..stem.length) {
        Some(start) if start.as_bytes().eq_ignore_ascii_case(stem.letters()) => start.into(),
        _ => stem.letters().iter().map(|letter| char::from(letter.to_ascii_lowercase())).collect(),
    }
}

fn is_vowel(letter: u8) -> bool {
    matches!(letter, b'a' | b'e' | b'i' | b'o' | b'u' | b'y')
}

fn has_vowel(letters: &[u8]) -> bool {
    letters.iter().any(|&letter| is_vowel(letter))
}

fn ends_in_short_syllable(letters: &[u8]) -> bool {
    match *letters {
        [.., b'p', b'a', b's', b't'] => true,
        [.., before, vowel, last] => !is_vowel(before) && is_vowel(vowel) && !is_vowel(last) && !b"wxY".contains(&last),
        [vowel, last] => is_vowel(vowel) && !is_vowel(last),
        _ => false,
    }
}

struct Word {
    /// A `y` that is a consonant is a `Y` here.
    buffer: [u8; LONGEST],
    length: usize,
    /// Each starts after the next consonant that follows a vowel. Most endings go only if they lie in one.
    regions: [usize; 2],
}

impl Word {
    fn new(word: &str) -> Word {
        let (mut buffer, length, mut after_vowel) = ([0; LONGEST], word.len(), true);
        for (place, letter) in buffer.iter_mut().zip(word.bytes()) {
            *place = if letter == b'y' && after_vowel { b'Y' } else { letter };
            after_vowel = is_vowel(*place);
        }
        let region_after = |start: usize| {
            (start + 2..=length).find(|&at| is_vowel(buffer[at - 2]) && !is_vowel(buffer[at - 1])).unwrap_or(length)
        };
        let prefix = PREFIXES.iter().find(|prefix| prefix.as_bytes()[0] == buffer[0] && word.starts_with(**prefix));
        let first = prefix.map_or_else(|| region_after(0), |prefix| prefix.len());
        Word { buffer, length, regions: [first, region_after(first)] }
    }

    fn letters(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    fn last(&self) -> u8 {
        self.letters().last().copied().unwrap_or_default()
    }

    /// No rule makes a word longer than it was at first.
    fn replace(&mut self, ending: usize, with: &str) {
        let start = self.length - ending;
        self.length = start + with.len();
        self.buffer[start..self.length].copy_from_slice(with.as_bytes());
    }

    /// The first rule that fits, after the letters before its ending.
    fn find(&self, rules: Rules) -> Option<(&[u8], &'static str, &'static str)> {
        let letters = self.letters();
        let fits = |ending: &str| {
            ending.len() <= letters.len() && ending.bytes().rev().zip(letters.iter().rev()).all(|(a, &b)| a == b)
        };
        let &(ending, with) = rules.iter().find(|(ending, _)| fits(ending))?;
        Some((&letters[..letters.len() - ending.len()], ending, with))
    }

    fn drop_plural(&mut self) {
        match self.letters() {
            [.., b's', b's', b'e', b's'] => self.length -= 2,
            [start @ .., b'i', b'e', b'd' | b's'] => self.length -= if start.len() > 1 { 2 } else { 1 },
            [.., b's' | b'u', b's'] => {}
            [start @ .., _, b's'] if has_vowel(start) => self.length -= 1,
            _ => {}
        }
    }

    fn drop_tense(&mut self) {
        let rules: Rules = match self.last() {
            b'd' => &[("eed", "ee"), ("ed", "")],
            b'g' => &[("ing", "")],
            b'y' => &[("eedly", "ee"), ("ingly", ""), ("edly", "")],
            _ => return,
        };
        let Some((start, ending, with)) = self.find(rules) else { return };
        match (start, ending, with) {
            (b"succ" | b"proc" | b"exc", _, "ee") => {}
            (_, _, "ee") if start.len() < self.regions[0] => {}
            (_, _, "ee") => self.replace(ending.len(), with),
            (&[first, b'y'], "ing", _) if !is_vowel(first) => self.replace(4, "ie"),
            (b"even" | b"cann" | b"inn" | b"earr" | b"herr" | b"out", "ing", _) => {}
            _ if !has_vowel(start) => {}
            ([.., b'a', b't'] | [.., b'b', b'l'] | [.., b'i', b'z'], ..) => self.replace(ending.len(), "e"),
            ([.., before, last], ..) if before == last && b"bdfgmnprt".contains(last) => {
                self.length = start.len() - usize::from(!matches!(start, [b'a' | b'e' | b'o', _, _]));
            }
            _ if start.len() == self.regions[0] && ends_in_short_syllable(start) => self.replace(ending.len(), "e"),
            _ => self.length = start.len(),
        }
    }

    #[rustfmt::skip]
    fn simplify_suffix(&mut self) {
        let rules: Rules = match self.last() {
            b'i' => &[
                ("lessli", "less"), ("biliti", "ble"), ("fulli", "ful"), ("ousli", "ous"), ("entli", "ent"), ("aliti", "al"),
                ("iviti", "ive"), ("anci", "ance"), ("enci", "ence"), ("alli", "al"), ("abli", "able"), ("bli", "ble"),
                ("ogi", "og"), ("li", ""),
            ],
            b'l' => &[("ational", "ate"), ("tional", "tion")],
            b'm' => &[("alism", "al")],
            b'n' => &[("ization", "ize"), ("ation", "ate")],
            b'r' => &[("izer", "ize"), ("ator", "ate")],
            b's' => &[("iveness", "ive"), ("fulness", "ful"), ("ousness", "ous")],
            b't' => &[("ogist", "og")],
            _ => return,
        };
        match self.find(rules).filter(|(start, ..)| start.len() >= self.regions[0]) {
            Some((start, "ogi", _)) if !start.ends_with(b"l") => {}
            Some((start, "li", _)) if !start.last().is_some_and(|last| b"cdeghkmnrt".contains(last)) => {}
            Some((_, ending, with)) => self.replace(ending.len(), with),
            None => {}
        }
    }

    fn shorten_suffix(&mut self) {
        let rules: Rules = match self.last() {
            b'e' => &[("icate", "ic"), ("ative", ""), ("alize", "al")],
            b'i' => &[("iciti", "ic")],
            b'l' => &[("ational", "ate"), ("tional", "tion"), ("ical", "ic"), ("ful", "")],
            b's' => &[("ness", "")],
            _ => return,
        };
        if let Some((start, ending, with)) = self.find(rules)
            && start.len() >= self.regions[usize::from(ending == "ative")]
        {
            self.replace(ending.len(), with);
        }
    }

    fn drop_suffix(&mut self) {
        let ending = match self.letters() {
            [.., b'e', b'm', b'e', b'n', b't'] => 5,
            [.., b'm', b'e', b'n', b't']
            | [.., b'a' | b'e', b'n', b'c', b'e']
            | [.., b'a' | b'i', b'b', b'l', b'e'] => 4,
            [.., b'a' | b'e', b'n', b't'] | [.., b'a', b't', b'e'] | [.., b'i', b'v' | b'z', b'e'] => 3,
            [.., b'i', b't', b'i'] | [.., b'i', b's', b'm'] | [.., b'o', b'u', b's'] => 3,
            [.., b's' | b't', b'i', b'o', b'n'] => 3,
            [.., b'i', b'c'] | [.., b'a', b'l'] | [.., b'e', b'r'] => 2,
            _ => return,
        };
        if self.length - ending >= self.regions[1] {
            self.length -= ending;
        }
    }

    fn drop_last_letter(&mut self) {
        let [in_first, in_second] = self.regions.map(|start| self.length > start);
        self.length -= usize::from(match self.letters() {
            [start @ .., b'e'] => in_second || (in_first && !ends_in_short_syllable(start)),
            [.., b'l', b'l'] => in_second,
            _ => false,
        });
    }
}

#[cfg(test)]
mod tests {
    use frostem::{Algorithm, Stemmer};
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn english_words_get_snowballs_stems() {
        let special =
            "skis skies idly gently ugly early only singly andes atlas bias cosmos howe news sky dying evening";
        let words = (0..60_000).filter_map(|rank| tiktoken_rs::o200k_base_singleton().decode(&[rank]).ok());
        for word in words.map(|word| word.trim().to_lowercase()).chain(special.split(' ').map(String::from)) {
            if word.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
                assert_eq!(stem(&word), Stemmer::new(Algorithm::English).stem(&word), "{word}");
            }
        }
    }

    proptest! {
        #![proptest_config(Config { cases: 5000, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_word_gets_snowballs_stem(
            word in "(past|gener|exc|inn|)[aeybdlstwx1]{0,5}(al|at|bl|iz|ic|ive|ous|ful|ent|log|tion|ness|e|i|y){0,3}(e?ed|ing|)(ly|s|)",
        ) {
            prop_assert_eq!(stem(&word), Stemmer::new(Algorithm::English).stem(&word));
        }
    }
}
