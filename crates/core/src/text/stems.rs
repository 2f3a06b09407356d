//! What is known about each English stem: `common.txt` and `related.txt`, as `build/stems.rs` compiles them.

const STEMS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/stems.fst"));
const NEIGHBOURS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/neighbours"));
const NAMES: &str = include_str!(concat!(env!("OUT_DIR"), "/names"));
const NAME_BYTES: usize = 16;

/// A stem's level of commonness, and its neighbours.
fn look_up(stem: &str) -> Option<(u8, &'static [[u8; 2]])> {
    let value = fst::Map::new(STEMS).ok()?.get(stem)?;
    let (start, count) = ((value >> 16) as usize, usize::from((value >> 8) as u8));
    Some((value as u8, NEIGHBOURS.as_chunks().0.get(start..start + count)?))
}

/// A level from 1 to 9 as a share.
fn share(level: u8) -> f32 {
    f32::from(level) / 10.0
}

/// From 0 for a rare or unknown stem to 0.9 for the commonest.
pub fn commonness(stem: &str) -> f32 {
    look_up(stem).map_or(0.0, |(level, _)| share(level))
}

/// The English terms near `term` in meaning, each with its nearness from 0 to 1.
pub fn related_terms(term: &str) -> impl Iterator<Item = (&'static str, f32)> + use<> {
    let neighbours = look_up(term).map_or(&[][..], |(_, neighbours)| neighbours);
    neighbours.iter().map(|bytes| usize::from(u16::from_le_bytes(*bytes))).filter_map(|packed| {
        let name = NAMES.get(packed / 10 * NAME_BYTES..)?.get(..NAME_BYTES)?;
        Some((name.trim_ascii_end(), share((packed % 10) as u8)))
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::super::{term, terms};
    use super::*;

    #[test]
    fn every_row_reads_back_and_is_in_our_stems() {
        for line in include_str!("related.txt").lines().filter(|line| !line.starts_with('#')) {
            let (term, neighbours) = line.split_once(' ').unwrap();
            let read: Vec<_> = related_terms(term).map(|(term, share)| format!("{term}{:.0}", 10.0 * share)).collect();
            assert_eq!(read.join(" "), neighbours);
        }
        for pair in ["pictures images", "buying purchases", "deleted removal"].map(terms) {
            assert!(
                related_terms(&pair[0]).any(|(term, nearness)| term == pair[pair.len() - 1] && nearness > 0.3),
                "{pair:?}"
            );
        }
        assert_eq!(related_terms("поиск").count(), 0);
    }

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
