//! The requests that wait for a label, each with the texts that one must read to judge it: as JSON, or as a table.

use serde_json::{Value, json};

use super::label::Decision;
use crate::clock::day_of;
use crate::error::Result;
use crate::files::data::{Object, text_field};
use crate::index::Record;
use crate::store::Store;
use crate::{secrets, text};

/// In a table an empty cell says "none", so this stands for a list that is still to be filled in.
pub(super) const UNFILLED: &str = "?";
/// Put before a request's id, which a spreadsheet could take for a number.
pub(super) const REQUEST_MARK: &str = "r:";
const COLUMNS: [&str; 8] = ["request", "date", "scope", "query", "memories", "required", "stale", "overridden"];
/// The best matches are shown even when they were not chosen, since one of them may be what was needed.
const NEAR_MATCHES: usize = 5;
/// So many letters of so many characters fit in a spreadsheet's cell.
const LETTERS: std::ops::RangeInclusive<char> = 'A'..='Z';
const CELL_TEXT_CHARS: usize = 900;

/// One memory, as it is now.
struct Shown {
    id: String,
    standing: &'static str,
    /// `None` once it has been removed or reworded.
    text: Option<String>,
}

pub(crate) struct Entry<'a> {
    decision: &'a Decision,
    query: &'a str,
    memories: Vec<Shown>,
}

pub(crate) fn entries<'a>(store: &Store, pending: &'a [Decision]) -> Result<Vec<Entry<'a>>> {
    // A hook logs choices without any `build`.
    let has_memories = !store.recipe.sources.is_empty();
    let records = if has_memories { store.records()?.0 } else { Default::default() };
    let entry = |decision: &'a Decision| {
        let query = decision.query.as_deref().unwrap_or_default();
        let near = if has_memories { store.search(query, NEAR_MATCHES)?.0 } else { Vec::new() };
        let mut ids = decision.ids();
        let near = near.iter().filter(|offer| !offer.record.belongs_to_another(decision.turn.scope.as_deref()));
        let others: Vec<_> = near.map(|offer| offer.record.id.as_str()).filter(|id| !ids.contains(id)).collect();
        ids.extend(others);
        let words = |record: &Record| {
            let facts = record.facts.as_ref().map(|facts| facts.remark()).unwrap_or_default();
            secrets::mask(&(record.description.clone() + &facts)).into_owned()
        };
        let show = |id: &str| Shown {
            id: id.to_owned(),
            standing: decision.standing(id),
            text: records.iter().find(|record| record.id == id).map(words),
        };
        Ok(Entry { decision, query, memories: ids.into_iter().map(show).collect() })
    };
    pending.iter().map(entry).collect()
}

impl Entry<'_> {
    /// The lists are null rather than the selector's choice, so that an untouched row vouches for nothing.
    pub fn json(&self) -> Value {
        let Decision { request, turn, loaded, time_ms, .. } = self.decision;
        let memories = self.memories.iter().map(|it| json!({"id": it.id, "standing": it.standing, "text": it.text}));
        json!({
            "request": request, "date": day_of(*time_ms), "scope": turn.scope, "query": self.query, "chosen": turn.chosen,
            "loaded": loaded, "required": null, "stale": null, "overridden": null, "memories": Vec::from_iter(memories),
        })
    }

    fn cells(&self) -> [String; 8] {
        let Decision { request, turn, time_ms, .. } = self.decision;
        let line = |(letter, Shown { id, standing, text }): (char, &Shown)| {
            let whole = text.as_deref().unwrap_or("(no longer among the memories)");
            let start = text::start_of(whole, CELL_TEXT_CHARS);
            let cut = if start.len() < whole.len() { "…" } else { "" };
            inert_cell(&format!("{letter} [{standing}] {id}: {start}{cut}"))
        };
        let mut memories: Vec<String> = LETTERS.zip(&self.memories).map(line).collect();
        if turn.is_listing() {
            memories.insert(0, "(nothing was chosen, which stands for every current memory)".to_owned());
        }
        [
            inert_cell(&format!("{REQUEST_MARK}{request}")),
            day_of(*time_ms),
            inert_cell(turn.scope.as_deref().unwrap_or_default()),
            inert_cell(self.query),
            memories.join("\n"),
            UNFILLED.to_owned(),
            String::new(),
            String::new(),
        ]
    }
}

/// CSV, with the mark by which Excel knows it for UTF-8.
pub(crate) fn table(entries: &[Entry]) -> String {
    let quoted = |cell: &String| format!("\"{}\"", cell.replace('"', "\"\""));
    let rows = entries.iter().map(|entry| entry.cells().each_ref().map(quoted).join(",") + "\r\n");
    format!("\u{feff}{}\r\n{}", COLUMNS.join(","), rows.collect::<String>())
}

/// One line that no spreadsheet runs as a formula, even one that splits cells at semicolons.
fn inert_cell(text: &str) -> String {
    let line = text::one_line(&text.replace(';', "; "));
    if line.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) { format!("'{line}") } else { line }
}

/// The memory that a letter stands for in this row of a table. Letters are used since a spreadsheet rewrites `1,2`.
pub(super) fn lettered(row: &Object, letter: &str) -> Option<String> {
    let memories = text_field(row, &["memories"]).filter(|_| letter.len() == 1)?;
    let opening = format!("{} [", letter.to_ascii_uppercase());
    let line = memories.lines().find_map(|line| line.trim_start().strip_prefix(&opening))?;
    Some(line.split_once("] ")?.1.split_once(": ")?.0.to_owned())
}
