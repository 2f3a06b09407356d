//! Notices when a user writes in another language than the skills are described in, and the lexicon lacks one of the two.

use std::collections::BTreeMap;

pub(crate) const MULTILINGUAL_MODEL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
const UNREAD: &str = "a language other than English";
/// A language counts from this share of the texts.
const NOTABLE_SHARE: f64 = 0.2;
/// A Latin-script sentence this long, with none of [`ENGLISH`] in it, is not English.
const SENTENCE_WORDS: usize = 8;
const ENGLISH: [&str; 22] = [
    "the", "and", "of", "to", "for", "with", "this", "that", "is", "it", "my", "you", "how", "what", "from", "when",
    "or", "on", "can", "are", "use", "please",
];

fn language(text: &str) -> Option<&'static str> {
    let has = |range: std::ops::RangeInclusive<char>| text.chars().filter(|c| range.contains(c)).nth(1).is_some();
    let words = || text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    match () {
        () if has('\u{ac00}'..='\u{d7a3}') => Some("Korean"),
        () if has('\u{3041}'..='\u{30ff}') => Some("Japanese"),
        () if has('\u{4e00}'..='\u{9fff}') => Some("Chinese"),
        () if has('\u{370}'..='\u{fff}') => Some(UNREAD),
        () if words().any(|word| ENGLISH.iter().any(|known| known.eq_ignore_ascii_case(word))) => Some("English"),
        () => words().nth(SENTENCE_WORDS - 1).map(|_| UNREAD),
    }
}

fn notable<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<&'static str> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    texts.filter_map(language).for_each(|found| *counts.entry(found).or_default() += 1);
    let least = NOTABLE_SHARE * counts.values().sum::<usize>() as f64;
    counts.into_iter().filter(|(_, count)| *count as f64 >= least).map(|(found, _)| found).collect()
}

/// A language that many prompts are in, while many descriptions are in another.
pub(super) fn unmatched<'a>(
    prompts: impl Iterator<Item = &'a str>,
    descriptions: impl Iterator<Item = &'a str>,
) -> Option<&'static str> {
    let described = notable(descriptions);
    let is_unread = |used: &str| !described.is_empty() && (used == UNREAD || described.contains(&UNREAD));
    notable(prompts).into_iter().find(|used| is_unread(used) && !described.contains(used))
}
