//! What is known about each English stem: `common.txt` and `related.txt`, as `build/stems.rs` compiles them.

use xxhash_rust::xxh3::xxh3_64;

/// The number of a row in two bytes, at its stem's hash or in the next free place.
const SLOTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/stems.slots"));
/// Eight bytes a stem: its commonness, where its name starts, and where its neighbours do.
const ROWS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/stems.rows"));
const NAMES: &str = include_str!(concat!(env!("OUT_DIR"), "/stems.names"));
/// Three bytes each: the number of its row, and its nearness.
const NEIGHBOURS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/stems.neighbours"));

struct Stem {
    name: &'static str,
    commonness: u8,
    neighbours: &'static [u8],
}

impl Stem {
    #[inline]
    fn at(number: [u8; 2]) -> Option<Stem> {
        let rows: &[_; 2] = ROWS.as_chunks().0.get(usize::from(u16::from_le_bytes(number))..)?.first_chunk()?;
        let (row, next) = (u64::from_le_bytes(rows[0]), u64::from_le_bytes(rows[1]));
        Some(Stem {
            name: NAMES.get(row as u32 as usize >> 8..next as u32 as usize >> 8)?,
            commonness: row as u8,
            neighbours: NEIGHBOURS.get((row >> 32) as usize..(next >> 32) as usize)?,
        })
    }

    fn named(name: &str) -> Option<Stem> {
        let (slots, mut place) = (SLOTS.as_chunks().0, xxh3_64(name.as_bytes()) as usize);
        loop {
            // A free slot holds the number of no row.
            let stem = Stem::at(slots[place % slots.len()])?;
            if stem.name == name {
                return Some(stem);
            }
            place = place.wrapping_add(1);
        }
    }
}

/// A level from 1 to 9 as a share.
fn share(level: u8) -> f32 {
    f32::from(level) / 10.0
}

/// From 0 for a rare or unknown stem to 0.9 for the commonest.
pub fn commonness(stem: &str) -> f32 {
    Stem::named(stem).map_or(0.0, |stem| share(stem.commonness))
}

/// The English terms near `term` in meaning, each with its nearness from 0 to 1.
pub fn related_terms(term: &str) -> impl Iterator<Item = (&'static str, f32)> + use<> {
    let neighbours = Stem::named(term).map_or(&[][..], |stem| stem.neighbours.as_chunks().0);
    neighbours.iter().filter_map(|&[low, high, nearness]| Some((Stem::at([low, high])?.name, share(nearness))))
}

#[cfg(test)]
mod tests {
    use super::super::terms;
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
}
