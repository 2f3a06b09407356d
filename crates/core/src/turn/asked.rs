//! What a text asks of a registry of tools: some by their exact names, and the rest in words.

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::files::data::as_text;
use crate::index::Record;
use crate::source::tool::Names;

/// Each is ranked by itself, and adds its own tools.
const MOST_PHRASES: usize = 8;

#[derive(Default)]
pub(super) struct Asked<'a> {
    pub named: Vec<&'a Record>,
    pub phrases: Vec<String>,
}

/// The query of a call, which a caller may pass on as the JSON of its arguments.
pub(super) fn query_of(call: &str) -> String {
    match serde_json::from_str(call) {
        Ok(Value::Object(arguments)) => arguments.values().map(as_text).collect::<Vec<_>>().join(", "),
        Ok(list @ Value::Array(_)) => as_text(&list),
        _ => call.to_owned(),
    }
}

/// Unlike `fetch`, such a word is not in a sentence by chance.
fn is_identifier(word: &str) -> bool {
    word.contains(['_', '-', '/', '.', ':'])
        || word.chars().skip(1).any(char::is_uppercase) && word.chars().any(char::is_lowercase)
}

fn bare(word: &str) -> &str {
    word.trim().trim_matches(|c: char| "\"'`()[]<>.?!:".contains(c))
}

impl<'a> Asked<'a> {
    pub fn read(text: &str, records: &'a [Record], names: &Names) -> Asked<'a> {
        let mut by_name: FxHashMap<String, &Record> = FxHashMap::default();
        // Later spellings win, so an id is never taken for another tool's name.
        let spellings: [&dyn Fn(&Record) -> String; 4] = [
            &|record| record.name().to_lowercase(),
            &|record| record.id.to_lowercase(),
            &|record| names.of(&record.id),
            &|record| record.id.clone(),
        ];
        for spelling in spellings {
            by_name.extend(records.iter().rev().map(|record| (spelling(record), record)));
        }
        let find = |word: &str| {
            // Models put these before a name out of habit.
            let plain = bare(word).trim_start_matches("select:").trim_start_matches("functions.");
            let spellings = [word.trim(), plain, &plain.to_lowercase(), &plain.to_lowercase().replace(' ', "_")];
            spellings.into_iter().find_map(|spelling| by_name.get(spelling).copied())
        };
        let mut asked = Asked::default();
        let parts =
            if find(text).is_some() { vec![text] } else { text.split([',', ';', '\n', '、', '，']).collect() };
        for part in parts.into_iter().filter(|part| !part.trim().is_empty()) {
            let words = || part.split_whitespace();
            let all_named = words().all(|word| find(word).is_some());
            let named = words().filter(|word| all_named || is_identifier(bare(word))).filter_map(find);
            let named: Vec<&Record> = find(part).map_or_else(|| named.collect(), |record| vec![record]);
            if named.is_empty() {
                asked.phrases.push(part.to_owned());
            } else if find(part).is_none() {
                // Beside a name, another word like it is a near miss.
                let missed = words().filter(|word| word.contains('_') && find(word).is_none());
                asked.phrases.extend(missed.map(str::to_owned));
            }
            asked.named.extend(named);
        }
        asked.phrases.truncate(MOST_PHRASES);
        asked
    }

    /// What was meant as a name, and is none. The tools that its words find may do something else.
    pub fn unknown_names(&self) -> Vec<String> {
        let is_a_name = |phrase: &&str| phrase.contains('_') && !phrase.contains(char::is_whitespace);
        self.phrases.iter().map(|phrase| bare(phrase)).filter(is_a_name).map(str::to_owned).collect()
    }
}
