//! The text of an answer, with its size added up as it is written.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::index::Record;
use crate::text::{self, Size};

pub(super) const OPEN: &str = "<skillroute>\n";
pub(super) const CLOSE: &str = "</skillroute>\n";

/// How the whole registry is put before an agent, richest first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    Descriptions,
    Names,
    Groups,
    /// A line that says how to search. Only stored ledger lines have it.
    Pointer,
}

#[derive(Debug, Default)]
pub struct Presented {
    pub text: String,
    pub size: Size,
    /// Set for a catalogue.
    pub form: Option<Form>,
}

impl From<String> for Presented {
    fn from(text: String) -> Presented {
        Presented { size: Size::estimate(&text), text, ..Presented::default() }
    }
}

/// Tokenizers never join text across these line ends, so the sum of the lines is exact.
pub(super) struct Page<'a> {
    text: String,
    size: Size,
    size_of: &'a dyn Fn(&str) -> Size,
}

impl<'a> Page<'a> {
    /// `size_of` sizes the lines that are not entries.
    pub fn open(size_of: &'a dyn Fn(&str) -> Size) -> Page<'a> {
        Page { text: OPEN.to_owned(), size: size_of(OPEN), size_of }
    }

    pub fn line(&mut self, line: &str) {
        self.sized_line(line, (self.size_of)(line));
    }

    pub fn sized_line(&mut self, line: &str, size: Size) {
        self.text.push_str(line);
        self.size += size;
    }

    /// Nothing, if there are no ids.
    pub fn names<'i>(&mut self, label: &str, ids: impl Iterator<Item = &'i str>) {
        let ids: Vec<_> = ids.map(text::inert_id).collect();
        if !ids.is_empty() {
            self.line(&format!("{label}: {}\n", ids.join(", ")));
        }
    }

    pub fn close(mut self) -> Presented {
        self.line(CLOSE);
        Presented { text: self.text, size: self.size, ..Presented::default() }
    }
}

/// At most `most` bytes of a text, cut at a word where one ends near enough, with an ellipsis if anything was cut.
pub(super) fn shortened(text: &str, most: usize) -> String {
    let end = text.floor_char_boundary(most);
    match text[..end].rfind(' ') {
        _ if end == text.len() => text.to_owned(),
        Some(space) if space > end * 3 / 4 => format!("{}…", &text[..space]),
        _ => format!("{}…", &text[..end]),
    }
}

/// The largest groups that fit `room`, with their counts. Entries in no group go by their first word.
pub(super) fn groups(records: &[&Record], room: usize) -> Option<String> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for record in records {
        let group =
            record.group.as_deref().unwrap_or_else(|| record.id.split(['-', '_', ':']).next().unwrap_or_default());
        *counts.entry(group.split('/').next().unwrap_or_default()).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let (mut text, mut others) = (String::new(), 0);
    for (group, count) in counts {
        let item = format!("{} ({count}), ", text::inert_id(group));
        if text.len() + item.len() <= room { text += &item } else { others += count }
    }
    let named = text.strip_suffix(", ")?;
    Some(if others == 0 { named.to_owned() } else { format!("{named}, others ({others})") })
}
