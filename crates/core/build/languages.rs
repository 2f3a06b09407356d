//! Compiles `languages/*.txt` and the table of simplified characters, so that a route only looks up.
//! `language.rs`, `lexicon.rs` and `script.rs` in `src/text/` read what this writes.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use crate::accents::push_without_accent;

const LANGUAGES: &str = "languages";
const SIMPLIFIED: &str = "src/text/simplified.txt";
const HAN: std::ops::RangeInclusive<char> = '\u{4e00}'..='\u{9fff}';

/// A word's English senses, each after its place among the equivalents of that sense: those of other languages, then
/// those of Japanese, which spells some of its words as Chinese does and means something else by them.
type Senses = [Vec<(usize, String)>; 2];

#[derive(Default)]
struct Tables {
    simplified: BTreeMap<char, char>,
    /// By name, over all languages.
    words: BTreeMap<String, BTreeSet<String>>,
    cues: BTreeMap<String, Vec<String>>,
    /// By language: its small words, and its ambiguous ones.
    small: BTreeMap<String, [BTreeSet<String>; 2]>,
    lexicon: BTreeMap<String, Senses>,
}

pub fn compile(into: &Path) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={LANGUAGES}\ncargo::rerun-if-changed={SIMPLIFIED}");
    let pair = |line: &str| line.chars().next().filter(|c| HAN.contains(c)).zip(line.chars().next_back());
    let simplified = fs::read_to_string(SIMPLIFIED)?.lines().filter_map(pair).collect();
    let mut tables = Tables { simplified, ..Tables::default() };
    let folded = HAN.flat_map(|c| (tables.simplify(c) as u16).to_le_bytes());
    fs::write(into.join("simplified"), folded.collect::<Vec<_>>())?;

    let mut files = fs::read_dir(LANGUAGES)?.map(|file| Ok(file?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "txt"));
    files.sort();
    for file in files {
        let (code, mut section) = (file.file_stem().unwrap_or_default().to_string_lossy(), String::new());
        for (number, line) in fs::read_to_string(&file)?.lines().enumerate() {
            let line = line.trim_start_matches('\u{feff}').trim().to_lowercase();
            if line.starts_with('[') {
                section = line;
            } else if !line.is_empty() && !line.starts_with('#') {
                let place = |problem| format!("{}:{}: {problem}", file.display(), number + 1);
                tables.add(&code, &section, &line).map_err(place)?;
            }
        }
    }
    fs::write(into.join("languages.rs"), tables.constants()?)?;
    tables.write_lexicon(into)
}

fn without_accents(word: &str) -> String {
    let mut plain = String::new();
    word.chars().for_each(|c| push_without_accent(c, &mut plain));
    plain
}

impl Tables {
    fn simplify(&self, c: char) -> char {
        self.simplified.get(&c).copied().unwrap_or(c)
    }

    fn add(&mut self, code: &str, section: &str, line: &str) -> Result<(), &'static str> {
        let (name, items) = line.split_once('=').ok_or("expected `name = items`")?;
        match (section, name.trim()) {
            ("[words]", name @ ("small" | "ambiguous")) => {
                let list = &mut self.small.entry(code.into()).or_default()[usize::from(name == "ambiguous")];
                list.extend(items.split_whitespace().map(without_accents));
            }
            ("[words]", name) => {
                self.words.entry(name.into()).or_default().extend(items.split_whitespace().map(Into::into));
            }
            ("[cues]", _) if items.split('|').any(|cue| cue.trim().is_empty()) => return Err("a cue is empty"),
            ("[cues]", name) => {
                self.cues.entry(name.into()).or_default().extend(items.split('|').map(|cue| cue.trim().into()));
            }
            ("[lexicon]", english) if english.is_ascii() && !english.contains([',', '|']) => {
                for (place, word) in items.split(',').enumerate() {
                    self.add_word(code, word.trim(), (place.min(9), english.into()))?;
                }
            }
            ("[lexicon]", _) => return Err("expected `english = word, word`"),
            _ => return Err("expected [words], [cues] or [lexicon] above this line"),
        }
        Ok(())
    }

    fn add_word(&mut self, code: &str, word: &str, sense: (usize, String)) -> Result<(), &'static str> {
        let key = match without_accents(word) {
            latin if !latin.is_ascii() => {
                word.chars().filter(|c| !" ・".contains(*c)).map(|c| self.simplify(c)).collect()
            }
            _ if !self.small.contains_key(code) => {
                return Err("a lexicon in Latin script needs `small` words above it");
            }
            latin if !latin.is_empty() && latin.bytes().all(|byte| byte.is_ascii_alphabetic()) => {
                format!(":{code}:{latin}")
            }
            _ => return Err("expected single words, in Latin script"),
        };
        // Japanese writes a long last vowel or leaves it out.
        let short = key.strip_suffix('ー').filter(|short| short.chars().count() > 2).map(str::to_owned);
        for key in short.into_iter().chain([key]) {
            self.lexicon.entry(key).or_default()[usize::from(code == "ja")].push(sense.clone());
        }
        Ok(())
    }

    fn constants(&self) -> Result<String, std::fmt::Error> {
        let list = |words: &BTreeSet<String>| format!("Words(&{:?})", Vec::from_iter(words));
        let mut code = String::new();
        for (name, words) in &self.words {
            writeln!(code, "pub const {}: Words = {};", name.to_uppercase(), list(words))?;
        }
        for (name, cues) in &self.cues {
            writeln!(code, "pub const {}: Cues = Cues({:?});", name.to_uppercase(), cues.join("|"))?;
        }
        writeln!(code, "static LANGUAGES: &[Language] = &[")?;
        for (name, [small, ambiguous]) in &self.small {
            writeln!(code, "Language {{ code: {name:?}, small: {}, ambiguous: {} }},", list(small), list(ambiguous))?;
        }
        Ok(code + "];\n")
    }

    fn write_lexicon(self, into: &Path) -> Result<(), Box<dyn Error>> {
        let (mut keys, mut rows) = (fst::MapBuilder::memory(), String::new());
        for (word, senses) in self.lexicon {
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
}
