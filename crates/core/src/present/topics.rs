//! A brief account of a store of memories, which tells an agent when a search is worth making.

use std::collections::{BTreeMap, BTreeSet};

use crate::index::Record;
use crate::route::background_terms::BackgroundTerms;
use crate::text::{self, Script};

/// About what a catalogue of memories takes beside its rules.
pub const ACCOUNT_BYTES: u64 = 750;
const TOPICS: usize = 40;
/// A long note says what it is about early on.
const OPENING_CHARS: usize = 300;

/// It goes by the oldest memories alone, up to a round count, so that a new memory seldom voids the prompt cache.
pub(super) fn account<'r>(records: impl Iterator<Item = &'r Record>) -> String {
    let mut records = Vec::from_iter(records);
    records.sort_by_cached_key(|record| (record.day(), record.item.map(|item| item.number)));
    // Each step is at most a quarter more than the one before.
    let step = 1 << records.len().max(4).ilog2().saturating_sub(2);
    records.truncate(records.len() / step * step);
    let mut topics = BTreeMap::<String, (f32, String)>::new();
    for record in &records {
        let mut seen = BTreeSet::new();
        for word in words_of(&format!("{} {}", title(record), text::start_of(record.text(), OPENING_CHARS))) {
            let Some(term) = text::term(&word).map(String::from).filter(|term| seen.insert(term.clone())) else {
                continue;
            };
            let telling =
                (1.0 - 0.7 * text::commonness(&term)).sqrt() * (1.0 - BackgroundTerms::default().ordinariness(&term));
            topics.entry(term).or_insert((0.0, word)).0 += telling.powi(2);
        }
    }
    let mut topics = Vec::from_iter(topics.into_values());
    topics.sort_by(|a, b| b.0.total_cmp(&a.0));
    let topics: Vec<String> = topics.into_iter().take(TOPICS).map(|(_, word)| word).collect();
    format!("At least {} more memories are kept. Their commonest topics: {}.\n", records.len(), topics.join(", "))
}

fn title(record: &Record) -> &str {
    if record.is_note() { record.name() } else { "" }
}

/// Words that can be read, where the index has only pairs of Hangul or katakana.
fn words_of(text: &str) -> Vec<String> {
    let runs = text::loanword_runs(text).map(|(_, run)| text::without_korean_ending(run));
    // What still ends so is a verb.
    let mut words: Vec<String> =
        runs.filter(|run| !run.ends_with(['다', '고', '서', '요'])).map(str::to_owned).collect();
    text::words(text, &mut |word| {
        let is_whole =
            !matches!(Script::of(word), Script::Hangul | Script::Kana) && word.chars().all(char::is_alphabetic);
        words.extend((is_whole && word.len() > 2).then(|| word.to_owned()));
    });
    words.retain(|word| word.chars().nth(1).is_some());
    words
}
