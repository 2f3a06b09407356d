//! The words that an entry can be expanded with, and a vector for each of their index terms.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::cache::unit;
use super::encoder::Encoder;
use crate::text::{Script, cl100k_tokens, terms};

/// The terms of one script. Each script competes only with itself, or an entry's own language would take every place.
pub(super) struct Terms {
    pub terms: Vec<Arc<str>>,
    pub vectors: Vec<Vec<f32>>,
}

/// The model's own whole words in each script that it knows well, and technical words that it can spell.
pub(super) fn words(encoder: &Encoder) -> Vec<String> {
    let pieces = encoder.pieces();
    let marks_starts = pieces.iter().any(|piece| piece.starts_with('▁'));
    let mut by_script = BTreeMap::<Script, Vec<String>>::new();
    let mut seen = FxHashSet::default();
    for piece in &pieces {
        let word = piece.trim_start_matches('▁').to_lowercase();
        let script = Script::of(&word);
        let is_whole = script.is_cut_in_pairs() || (word.chars().count() > 2 && piece.starts_with('▁') == marks_starts);
        let is_letter = |c: char| Script::of_char(c) == script && (c.is_alphabetic() || script > Script::Arabic);
        if is_whole && word.chars().all(is_letter) && !terms(&word).is_empty() && seen.insert(word.clone()) {
            by_script.entry(script).or_default().push(word);
        }
    }
    // An English model lists single foreign characters that it has learned nothing about.
    by_script.retain(|_, words| words.iter().filter(|word| word.chars().count() > 1).count() * 200 > pieces.len());
    let mut words: Vec<String> =
        by_script.into_iter().flat_map(|(script, words)| words.into_iter().take(most_words(script))).collect();
    let mut known: FxHashSet<String> = words.iter().flat_map(|word| terms(word)).collect();
    let mut is_new = |word: &str| terms(word).pop().is_some_and(|term| known.insert(term));
    words.extend(technical_words().filter(|word| is_new(word) && encoder.can_spell(word)));
    words
}

/// Encoding the vocabulary is most of a first build.
fn most_words(script: Script) -> usize {
    match script {
        Script::Latin => 22_000,
        Script::Han => 16_000,
        Script::Hangul | Script::Kana => 6000,
        _ => 2500,
    }
}

/// The whole words of the cl100k tokenizer, which has met names and jargon that older vocabularies lack.
fn technical_words() -> impl Iterator<Item = String> {
    cl100k_tokens().take(100_000).filter_map(|token| {
        let token = String::from_utf8(token).ok()?;
        let word = token.strip_prefix(' ').filter(|w| w.len() > 2 && w.bytes().all(|b| b.is_ascii_alphabetic()))?;
        let is_identifier = word.starts_with(char::is_lowercase) && word.contains(char::is_uppercase);
        (!is_identifier).then(|| word.to_ascii_lowercase())
    })
}

/// Averages the words that hold each term, then takes away what all of a script's terms share.
pub(super) fn by_term(words: &[String], vectors: Vec<Vec<f32>>) -> Vec<Terms> {
    let mut sums = BTreeMap::<Script, BTreeMap<String, Vec<f32>>>::new();
    for (word, vector) in words.iter().zip(vectors) {
        let held = terms(word);
        for term in &held {
            let share = match term.chars().count() {
                _ if held.len() == 1 || term == word => 1.0,
                1 => 0.1,
                _ => 0.4,
            };
            let of_script = sums.entry(Script::of(term)).or_default();
            let sum = of_script.entry(term.clone()).or_insert_with(|| vec![0.0; vector.len()]);
            sum.iter_mut().zip(&vector).for_each(|(sum, x)| *sum += share * x);
        }
    }
    let centred = |sums: BTreeMap<String, Vec<f32>>| {
        let (terms, vectors): (_, Vec<_>) = sums.into_iter().map(|(term, sum)| (Arc::from(term), unit(sum))).unzip();
        Terms { terms, vectors: centre(vectors, 1.0) }
    };
    sums.into_values().map(centred).collect()
}

/// Takes `share` of the mean from each vector, and makes it a unit vector again.
pub(super) fn centre(vectors: Vec<Vec<f32>>, share: f32) -> Vec<Vec<f32>> {
    let mut shift = vec![0.0; vectors.first().map_or(0, Vec::len)];
    for vector in &vectors {
        shift.iter_mut().zip(vector).for_each(|(shift, x)| *shift += share * x / vectors.len() as f32);
    }
    vectors.into_iter().map(|vector| unit(vector.iter().zip(&shift).map(|(x, shift)| x - shift).collect())).collect()
}
