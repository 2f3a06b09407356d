//! Compiles `lexicon/*.txt` and the table of simplified characters, so that a route only looks up.
//! `src/text/lexicon.rs` and `src/text/script.rs` read what this writes.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::path::Path;

const LANGUAGES: &str = "lexicon";
const SIMPLIFIED: &str = "src/text/simplified.txt";
const HAN: std::ops::RangeInclusive<char> = '\u{4e00}'..='\u{9fff}';

/// A word's English senses, each after its place among the equivalents of that sense: those of other languages, then
/// those of Japanese, which spells some of its words as Chinese does and means something else by them.
type Senses = [Vec<(usize, String)>; 2];

pub fn compile(into: &Path) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={LANGUAGES}\ncargo::rerun-if-changed={SIMPLIFIED}");
    let table = fs::read_to_string(SIMPLIFIED)?;
    let pair = |line: &str| line.chars().next().filter(|c| HAN.contains(c)).zip(line.chars().next_back());
    let simplified: BTreeMap<char, char> = table.lines().filter_map(pair).collect();
    let fold = |c: char| simplified.get(&c).copied().unwrap_or(c);
    fs::write(into.join("simplified"), HAN.map(fold).flat_map(|c| (c as u16).to_le_bytes()).collect::<Vec<_>>())?;

    let mut files = fs::read_dir(LANGUAGES)?.map(|file| Ok(file?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "txt"));
    files.sort();
    let mut words = BTreeMap::<String, Senses>::new();
    for file in files {
        let is_japanese = file.ends_with("ja.txt");
        for (number, line) in fs::read_to_string(&file)?.lines().enumerate() {
            let line = line.trim_start_matches('\u{feff}').trim().to_lowercase();
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let is_sound = |(english, others): &(&str, &str)| {
                english.is_ascii() && !english.contains([',', '|']) && !others.split(',').any(str::is_ascii)
            };
            let (english, others) = line.split_once('=').filter(is_sound).ok_or_else(|| {
                format!("{}:{}: expected `english = word, word`, in another script", file.display(), number + 1)
            })?;
            for (place, word) in others.split(',').enumerate() {
                let word: String = word.chars().filter(|c| !" ・".contains(*c)).map(fold).collect();
                // Japanese writes a long last vowel or leaves it out.
                let short = word.strip_suffix('ー').filter(|short| short.chars().count() > 2).map(str::to_owned);
                for key in short.into_iter().chain([word]) {
                    let senses = &mut words.entry(key).or_default()[usize::from(is_japanese)];
                    senses.push((place.min(9), english.trim().to_owned()));
                }
            }
        }
    }

    let (mut keys, mut rows) = (fst::MapBuilder::memory(), String::new());
    for (word, senses) in words {
        keys.insert(word, rows.len() as u64)?;
        let halves = senses.map(|mut senses| {
            senses.sort_by_key(|(place, _)| *place);
            senses.iter().map(|(place, english)| format!("{place}{english}")).collect::<Vec<_>>().join(",")
        });
        rows += &(halves.join("|") + "\n");
    }
    fs::write(into.join("lexicon.fst"), keys.into_inner()?)?;
    Ok(fs::write(into.join("lexicon.rows"), rows)?)
}
