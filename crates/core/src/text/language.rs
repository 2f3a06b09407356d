//! The word lists and cues of `languages/*.txt`. Each name there is a constant here, with the items of every language.

use super::cues::Cues;

include!(concat!(env!("OUT_DIR"), "/languages.rs"));

/// A sorted list of whole words in lower case.
#[derive(Clone, Copy)]
pub struct Words(&'static [&'static str]);

impl Words {
    pub fn contains(self, word: &str) -> bool {
        self.0.binary_search(&word).is_ok()
    }

    pub fn items(self) -> &'static [&'static str] {
        self.0
    }

    pub fn contains_char(self, c: char) -> bool {
        self.contains(c.encode_utf8(&mut [0; 4]))
    }
}

/// A language with spaces between its words. Its small words may be another language's topics, so every index holds them.
pub struct Language {
    /// The name of its file.
    pub code: &'static str,
    small: Words,
    /// Small words that are English words or names too, and so give no language away.
    ambiguous: Words,
}

impl Language {
    /// The one that most of these words are small words of, unless more are English ones.
    pub fn of(words: &[String]) -> Option<&'static Language> {
        let lead_of = |language: &Language| {
            let small = words.iter().filter(|word| language.is_small(word)).count();
            // Two letters alone may well be initials.
            words.iter().find(|word| language.small.contains(word) && (small > 1 || word.len() > 2))?;
            let english = words.iter().filter(|word| STOP.contains(word) && !language.is_small(word)).count();
            small.checked_sub(english + 1)
        };
        let leads = LANGUAGES.iter().filter_map(|language| Some((lead_of(language)?, language)));
        leads.max_by_key(|(lead, _)| *lead).map(|(_, language)| language)
    }

    pub fn is_small(&self, word: &str) -> bool {
        self.small.contains(word) || self.ambiguous.contains(word)
    }
}
