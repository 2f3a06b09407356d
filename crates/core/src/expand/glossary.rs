//! Derives `text/glossary.txt` from the multilingual model.

use super::cache::VectorCache;
use super::encoder::Encoder;
use super::{hub, vocabulary};
use crate::text::{Script, commonness, related_terms};

const MODEL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
const NEIGHBOURS: usize = 4;
/// The cosine that counts as level 0. A translation is less sure than a synonym, so a cosine of 1 is only level 7.
const UNRELATED: f32 = 0.3;
const HEADER: &str = "\
# Each pair of Hangul or Han characters, then its nearest English stems with their nearness. See src/expand/glossary.rs.
# Derived from sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 (Apache-2.0).
";

/// Pairs of kana are left out: they are sounds, and mean nothing alone.
fn derived_rows() -> Vec<String> {
    let mut encoder = Encoder::open(&hub::locate(MODEL, &|_| {}).unwrap()).unwrap();
    let words = vocabulary::words(&encoder);
    let cache = VectorCache::open(encoder.fingerprint().unwrap(), "words", encoder.width());
    let scripts = vocabulary::by_term(&words, cache.vectors(&words, &mut encoder, "", &|_| {}).unwrap());
    let terms = || scripts.iter().flat_map(|script| script.terms.iter().zip(&script.vectors));
    let is_english = |term: &str| commonness(term) > 0.0 && related_terms(term).next().is_some();
    let english: Vec<_> = terms().filter(|(term, _)| is_english(term)).collect();
    let is_listed = |term: &str| matches!(Script::of(term), Script::Hangul | Script::Han) && term.chars().count() == 2;
    let mut rows = Vec::new();
    for (term, vector) in terms().filter(|(term, _)| is_listed(term)) {
        let cosine = |other: &[f32]| vector.iter().zip(other).map(|(a, b)| a * b).sum::<f32>();
        let mut nearest: Vec<_> = english.iter().map(|(stem, other)| (cosine(other), stem)).collect();
        nearest.sort_by(|a, b| b.0.total_cmp(&a.0));
        let level = |cosine: f32| (7.0 * (cosine - UNRELATED) / (1.0 - UNRELATED)).round() as u8;
        let near = nearest.iter().take(NEIGHBOURS).filter(|(cosine, _)| level(*cosine) > 0);
        let near: String = near.map(|(cosine, stem)| format!(" {stem}{}", level(*cosine))).collect();
        rows.extend((!near.is_empty()).then(|| format!("{term}{near}")));
    }
    rows.sort();
    rows
}

#[test]
#[ignore = "downloads a model of 470 MB, and takes minutes"]
fn the_glossary_follows_from_the_model() {
    let (rows, kept) = (derived_rows(), include_str!("../text/glossary.txt").lines().skip(2).collect::<Vec<_>>());
    // Another processor rounds a few cosines the other way.
    if rows.iter().filter(|row| kept.binary_search(&row.as_str()).is_err()).count() * 50 > rows.len() {
        let path = std::env::temp_dir().join("glossary.txt");
        std::fs::write(&path, format!("{HEADER}{}\n", rows.join("\n"))).unwrap();
        panic!("the text chain or the model changed: copy {} to src/text/", path.display());
    }
}
