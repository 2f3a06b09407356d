//! Compiles what is known about each English stem into a hash table. `src/text/stems.rs` reads what this writes.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

const COMMON: &str = "src/text/common.txt";
const RELATED: &str = "src/text/related.txt";

#[derive(Default)]
struct Stem<'a> {
    number: u16,
    commonness: u8,
    neighbours: Vec<(&'a str, u8)>,
}

pub fn compile(into: &Path) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={COMMON}\ncargo::rerun-if-changed={RELATED}");
    let (common, related) = (fs::read_to_string(COMMON)?, fs::read_to_string(RELATED)?);
    let mut stems = BTreeMap::<&str, Stem>::new();
    for (name, level) in rows(&common) {
        stems.entry(name).or_default().commonness = level.parse()?;
    }
    for (name, neighbours) in rows(&related) {
        for (neighbour, nearness) in neighbours.split_whitespace().map(|it| it.split_at(it.len() - 1)) {
            stems.entry(neighbour).or_default();
            stems.entry(name).or_default().neighbours.push((neighbour, nearness.parse()?));
        }
    }

    let mut slots = vec![u16::MAX; (2 * stems.len()).next_power_of_two()];
    for (number, (name, stem)) in stems.iter_mut().enumerate() {
        stem.number = number.try_into()?;
        let mut places = (0..).map(|step| (xxh3_64(name.as_bytes()) as usize).wrapping_add(step) % slots.len());
        let free = places.find(|&place| slots[place] == u16::MAX).ok_or("no slot is free")?;
        slots[free] = stem.number;
    }

    let (mut names, mut starts, mut neighbours) = (String::new(), Vec::new(), Vec::new());
    // One more row ends the last.
    for (name, stem) in stems.iter().chain([(&"", &Stem::default())]) {
        starts.extend((u32::try_from(names.len() << 8)? | u32::from(stem.commonness)).to_le_bytes());
        starts.extend(u32::try_from(neighbours.len())?.to_le_bytes());
        names += name;
        for (neighbour, nearness) in &stem.neighbours {
            neighbours.extend(stems[neighbour].number.to_le_bytes().into_iter().chain([*nearness]));
        }
    }
    fs::write(into.join("stems.slots"), slots.into_iter().flat_map(u16::to_le_bytes).collect::<Vec<_>>())?;
    fs::write(into.join("stems.rows"), starts)?;
    fs::write(into.join("stems.names"), names)?;
    Ok(fs::write(into.join("stems.neighbours"), neighbours)?)
}

fn rows(table: &str) -> impl Iterator<Item = (&str, &str)> {
    table.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' '))
}
