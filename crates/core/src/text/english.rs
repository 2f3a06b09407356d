//! What English alone says about a word, before any registry is seen: grammar and chat.

/// Grammar and courtesy, which say nothing about the task.
#[rustfmt::skip]
pub(super) fn is_stop_word(word: &str) -> bool {
    (word.len() == 1 && !matches!(word.as_bytes()[0], b'0'..=b'9' | b'c' | b'r' | b'x')) || matches!(word,
        "about" | "above" | "after" | "again" | "all" | "also" | "am" | "an" | "and" | "any" | "are" | "aren" | "as"
        | "at" | "be" | "because" | "been" | "before" | "being" | "below" | "between" | "both" | "but" | "by" | "can"
        | "could" | "couldn" | "did" | "didn" | "do" | "does" | "doesn" | "doing" | "don" | "down" | "during" | "each"
        | "either" | "else" | "few" | "for" | "from" | "further" | "had" | "hadn" | "has" | "hasn" | "have" | "haven"
        | "having" | "he" | "hello" | "her" | "here" | "hers" | "herself" | "hey" | "hi" | "him" | "himself" | "his"
        | "how" | "however" | "if" | "in" | "into" | "is" | "isn" | "it" | "its" | "itself" | "just" | "kindly" | "ll"
        | "me" | "might" | "more" | "most" | "much" | "must" | "my" | "myself" | "no" | "nor" | "not" | "of" | "off"
        | "ok" | "okay" | "on" | "once" | "only" | "onto" | "or" | "other" | "our" | "ours" | "ourselves" | "out"
        | "over" | "own" | "per" | "please" | "pls" | "re" | "same" | "shall" | "she" | "should" | "shouldn" | "so"
        | "some" | "such" | "than" | "thank" | "thanks" | "that" | "the" | "their" | "theirs" | "them" | "themselves"
        | "then" | "there" | "these" | "they" | "this" | "those" | "though" | "through" | "thus" | "to" | "too"
        | "under" | "until" | "up" | "upon" | "us" | "ve" | "very" | "via" | "was" | "wasn" | "we" | "were" | "weren"
        | "what" | "whatever" | "when" | "where" | "whether" | "which" | "while" | "who" | "whom" | "whose" | "why"
        | "will" | "with" | "within" | "without" | "would" | "wouldn" | "yeah" | "yes" | "yet" | "you" | "your"
        | "yours" | "yourself")
}

/// Words that are small talk when a request holds nothing else.
#[rustfmt::skip]
pub fn is_chat(word: &str) -> bool {
    matches!(word,
        "afternoon" | "agreed" | "ahead" | "alright" | "amazing" | "appreciate" | "awesome" | "bye" | "carry"
        | "cheers" | "continue" | "cool" | "day" | "done" | "evening" | "exactly" | "excellent" | "fine" | "go"
        | "going" | "good" | "goodbye" | "got" | "great" | "haha" | "hmm" | "keep" | "later" | "let" | "lgtm" | "lol"
        | "looks" | "lot" | "makes" | "many" | "meet" | "mind" | "morning" | "never" | "nice" | "night" | "nope"
        | "now" | "oh" | "perfect" | "proceed" | "really" | "right" | "see" | "sense" | "sorry" | "sounds" | "sure"
        | "thx" | "today" | "tomorrow" | "try" | "understood" | "wait" | "welcome" | "well" | "worked" | "works"
        | "wow" | "yep")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::super::{commonness, term};

    /// One line a stem, sorted, each ending in a space and its level of commonness from 1 to 9.
    const COMMON: &str = include_str!("common.txt");

    /// A word's frequency is taken as 1 / rank, and a stem as frequent as the 4,000th token is half common.
    fn derived_levels() -> BTreeMap<String, u8> {
        let mut frequencies = BTreeMap::<String, f64>::new();
        for rank in 1..100_000 {
            let token = tiktoken_rs::o200k_base_singleton().decode(&[rank]).unwrap_or_default();
            let word = token.strip_prefix(' ').filter(|w| w.len() > 1 && w.bytes().all(|b| b.is_ascii_lowercase()));
            if let Some(stem) = word.and_then(term) {
                *frequencies.entry(stem.into_owned()).or_default() += 1.0 / f64::from(rank);
            }
        }
        let level = |frequency: f64| (10.0 * frequency / (frequency + 1.0 / 4000.0)).round().min(9.0) as u8;
        frequencies.into_iter().filter(|&(_, f)| f > 1.0 / 25_000.0).map(|(stem, f)| (stem, level(f))).collect()
    }

    #[test]
    fn the_common_words_follow_from_the_tokenizer_and_can_all_be_found() {
        let levels = derived_levels();
        let rows: String = levels.iter().map(|(stem, level)| format!("{stem} {level}\n")).collect();
        let expected = format!("{}\n{rows}", COMMON.lines().next().unwrap());
        if !COMMON.lines().eq(expected.lines()) {
            let path = std::env::temp_dir().join("common.txt");
            std::fs::write(&path, expected).unwrap();
            panic!("the stemmer or the stop words changed: copy {} to src/text/", path.display());
        }
        for (stem, level) in levels {
            assert_eq!(commonness(&stem), f32::from(level) / 10.0);
        }
        assert_eq!(commonness("sourdough"), 0.0);
    }
}
