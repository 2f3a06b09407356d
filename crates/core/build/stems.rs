//! Compiles what is known about each English stem into a map. `src/text/stems.rs` reads what this writes.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::path::Path;

const COMMON: &str = "src/text/common.txt";
const RELATED: &str = "src/text/related.txt";
const NAME_BYTES: usize = 16;

/// A value has the stem's commonness in its low byte, then its number of neighbours, and then where they start.
///
/// A neighbour is two bytes: ten times the number of its name, plus its nearness. As text they would take three times
/// the room.
pub fn compile(into: &Path) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={COMMON}\ncargo::rerun-if-changed={RELATED}");
    let (common, related) = (fs::read_to_string(COMMON)?, fs::read_to_string(RELATED)?);
    let mut stems = BTreeMap::<&str, u64>::new();
    for (stem, level) in rows(&common) {
        stems.insert(stem, level.parse::<u8>()?.into());
    }
    let (mut numbers, mut names, mut packed) = (BTreeMap::<&str, usize>::new(), String::new(), Vec::new());
    for (stem, neighbours) in rows(&related) {
        let place = (packed.len() as u64) << 8 | neighbours.split(' ').count() as u64;
        *stems.entry(stem).or_default() |= place << 8;
        for (name, level) in neighbours.split(' ').map(|neighbour| neighbour.split_at(neighbour.len() - 1)) {
            let number = *numbers.entry(name).or_insert_with(|| {
                names += &format!("{name:NAME_BYTES$.NAME_BYTES$}");
                names.len() / NAME_BYTES - 1
            });
            packed.push(u16::try_from(10 * number + level.parse::<usize>()?)?.to_le_bytes());
        }
    }
    fs::write(into.join("names"), names)?;
    fs::write(into.join("neighbours"), packed.as_flattened())?;
    Ok(fs::write(into.join("stems.fst"), fst::Map::from_iter(stems)?.as_fst().as_bytes())?)
}

fn rows(table: &str) -> impl Iterator<Item = (&str, &str)> {
    table.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' '))
}
