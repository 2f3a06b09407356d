//! What is kept of an entry: enough to list it, offer it, cost it and find it again in its source.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::entry::{Entry, Item, Kind, MemoryFacts, Origin};
use crate::limits;
use crate::progress::{OnProgress, Progress};
use crate::text::{self, Size};

/// No path holds a NUL.
const UNDER_SOURCE: char = '\0';
const AT_USUAL_PATH: &str = "\0\0";
/// Ends the text of a memory that is not all there.
pub const CUT: &str = "… [cut; load it for the rest]";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    /// Empty when it equals the id.
    name: String,
    /// On one line, but not yet escaped.
    pub description: String,
    pub group: Option<String>,
    pub manual: bool,
    pub path: String,
    pub source: u32,
    pub item: Option<Item>,
    pub facts: Option<Box<MemoryFacts>>,
    /// Changes whenever the entry does.
    pub hash: u64,
    pub line_size: Size,
    pub offer_size: Size,
    pub whole_size: Size,
}

impl Record {
    pub fn name(&self) -> &str {
        if self.name.is_empty() { &self.id } else { &self.name }
    }

    pub fn origin(&self) -> Origin {
        Origin { source: self.source as usize, path: PathBuf::from(&self.path), item: self.item }
    }

    /// The user whose memory this is, who is both its group and its scope.
    pub fn owner(&self) -> Option<&str> {
        self.facts.as_ref()?.scope.as_deref().filter(|&it| self.group.as_deref() == Some(it))
    }

    /// Whether it has an owner, and a scope is asked for that is not exactly that owner.
    pub fn belongs_to_another(&self, scope: Option<&str>) -> bool {
        self.owner().zip(scope).is_some_and(|(owner, asked)| owner != asked.trim())
    }

    /// A memory that is a file of its own.
    pub fn is_note(&self) -> bool {
        self.item.is_none()
    }

    pub fn is_cut(&self) -> bool {
        self.description.ends_with(CUT)
    }

    /// A memory's own words.
    pub fn text(&self) -> &str {
        self.description.trim_end_matches(CUT)
    }

    /// The day on which its file was last changed.
    pub fn saved_on(&self) -> Option<String> {
        let since = self.file().metadata().ok()?.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
        Some(crate::clock::day_of(since.as_millis() as u64))
    }

    /// A memory's date. A note without one goes by its file's.
    pub fn day(&self) -> Option<String> {
        self.facts.as_ref()?.date.clone().or_else(|| self.is_note().then(|| self.saved_on())?)
    }

    /// Its line in the full listing.
    pub fn line(&self) -> String {
        let separator = if self.description.is_empty() { "" } else { ": " };
        let facts = match (self.facts.as_deref(), self.owner()) {
            (Some(facts), Some(owner)) => {
                format!(" (user {owner}){}", MemoryFacts { scope: None, ..facts.clone() }.remark())
            }
            (facts, _) => facts.map(MemoryFacts::remark).unwrap_or_default(),
        };
        ["- ", &text::inert_id(&self.id), separator, &text::inert(&self.description), &text::inert(&facts), "\n"]
            .concat()
    }

    /// Its line in a shortlist, which adds the file to read where the entry has one of its own.
    pub fn offer(&self) -> String {
        let mut line = self.line();
        line.pop();
        if self.manual {
            line.push_str(" [manual: use it only because the request names it]");
        }
        if self.item.is_none() {
            let path: String =
                self.path.chars().map(|c| if c.is_control() || c == '\u{2028}' { '?' } else { c }).collect();
            line.extend([" (", &text::inert(&path), ")"]);
        }
        line + "\n"
    }

    fn without_sizes(entry: &Entry) -> Record {
        let summary = text::start_of(entry.summary(), limits::SUMMARY_CHARS);
        let ellipsis = if summary.len() < entry.summary().len() { "…" } else { "" };
        let mut record = Record {
            id: entry.id.clone(),
            name: if entry.name == entry.id { String::new() } else { entry.name.clone() },
            description: if entry.kind == Kind::Memory {
                memory_text(entry)
            } else {
                text::one_line(summary) + ellipsis
            },
            group: entry.group.clone(),
            manual: entry.manual,
            path: entry.origin.path.to_string_lossy().into_owned(),
            source: entry.origin.source as u32,
            item: entry.origin.item,
            facts: (entry.kind == Kind::Memory).then(|| Box::new(entry.facts.clone())),
            ..Record::default()
        };
        let mut hasher = Xxh3::new();
        for part in [&record.offer(), &entry.name, &entry.whole].into_iter().chain(&entry.keywords) {
            hasher.update(part.as_bytes());
            hasher.update(&[0]);
        }
        record.hash = hasher.digest();
        record
    }

    /// The form that is written. A path loses what its source, group and name say, which [`Record::restore`] puts back.
    pub(super) fn shortened(&self, roots: &[String]) -> Record {
        let relative = roots.get(self.source as usize).and_then(|root| self.path.strip_prefix(root));
        let path = match relative {
            Some(relative) if relative == self.usual_path() => AT_USUAL_PATH.to_owned(),
            Some(relative) => format!("{UNDER_SOURCE}{relative}"),
            None => self.path.clone(),
        };
        Record { path, ..self.clone() }
    }

    pub(super) fn restore(mut self, roots: &[String]) -> Record {
        if let Some((root, rest)) = roots.get(self.source as usize).zip(self.path.strip_prefix(UNDER_SOURCE)) {
            self.path =
                if self.path == AT_USUAL_PATH { [root, &*self.usual_path()].concat() } else { [root, rest].concat() };
        }
        self
    }

    fn usual_path(&self) -> String {
        let group = self.group.as_deref().unwrap_or_default();
        let path = [if group.is_empty() { "" } else { "/" }, group, "/", self.name(), "/SKILL.md"].concat();
        if cfg!(windows) { path.replace('/', "\\") } else { path }
    }

    pub fn file(&self) -> &Path {
        Path::new(&self.path)
    }
}

/// A memory's content is its point, so a listing has the body as well as the description, or says that it does not.
fn memory_text(entry: &Entry) -> String {
    let (description, body) = (entry.description.as_str(), entry.body.as_str());
    let (text, room) = match description {
        "" if body.is_empty() => (entry.name.clone(), limits::MEMORY_CHARS),
        "" => (body.to_owned(), limits::MEMORY_CHARS),
        _ if description.contains(body) => (description.to_owned(), limits::MEMORY_CHARS),
        _ if body.contains(description) => (body.to_owned(), limits::MEMORY_CHARS),
        _ => (format!("{description} — {body}"), description.chars().count() + limits::DESCRIBED_MEMORY_CHARS),
    };
    let start = text::start_of(&text, room.min(limits::MEMORY_CHARS));
    text::one_line(start) + if start.len() < text.len() { CUT } else { "" }
}

/// How to size a text whose count is not already stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counting {
    Exact,
    /// Exactly, but for whole entries, which are long and seldom loaded.
    Listing,
    Estimate,
}

impl Counting {
    pub fn size(self, text: &str) -> Size {
        match self {
            Counting::Exact | Counting::Listing => Size::exact(text),
            Counting::Estimate => Size::estimate(text),
        }
    }
}

/// One record for each entry. Sizes come from `earlier` records where the entry has not changed.
pub fn records_of(entries: &[Entry], earlier: &[Record], counting: Counting, progress: OnProgress) -> Vec<Record> {
    let of_wholes = if counting == Counting::Exact { counting } else { Counting::Estimate };
    let will_do = |size: Size, counting| counting == Counting::Estimate || !size.estimated;
    let reusable = |record: &&Record| will_do(record.line_size, counting) && will_do(record.whole_size, of_wholes);
    let earlier: FxHashMap<u64, &Record> =
        earlier.iter().filter(reusable).map(|record| (record.hash, record)).collect();
    let done = std::sync::atomic::AtomicUsize::new(0);
    let record = |entry: &Entry| {
        let mut record = Record::without_sizes(entry);
        (record.line_size, record.offer_size, record.whole_size) = match earlier.get(&record.hash) {
            Some(same) => (same.line_size, same.offer_size, same.whole_size),
            None => (counting.size(&record.line()), counting.size(&record.offer()), of_wholes.size(&entry.whole)),
        };
        let done = done.fetch_add(1, std::sync::atomic::Ordering::Relaxed) + 1;
        progress(Progress { stage: "counting tokens", done, total: entries.len() });
        record
    };
    #[cfg(feature = "tokens")]
    if counting != Counting::Estimate && earlier.len() < entries.len() {
        text::load_tokenizers_early();
    }
    // Starting threads would take longer than a patch's few entries.
    if entries.len() < 8 { entries.iter().map(record).collect() } else { entries.par_iter().map(record).collect() }
}

/// Sums over the entries that are listed, which manual-only ones are not.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Totals {
    pub listed: u32,
    pub listing: Size,
    /// What an agent sends without us: the listing, or for tools every schema.
    pub full: Size,
}

impl Totals {
    pub fn of(kind: Kind, records: &[Record]) -> Totals {
        let listed = || records.iter().filter(|record| !record.manual);
        let listing = listed().map(|record| record.line_size).sum();
        let full = if kind == Kind::Tool { listed().map(|record| record.whole_size).sum() } else { listing };
        Totals { listed: listed().count() as u32, listing, full }
    }

    pub(super) fn changed(self, added: Totals, removed: Totals) -> Totals {
        let size = |of: fn(&Totals) -> Size| {
            let (all, gone) = (of(&self) + of(&added), of(&removed));
            let [bytes, cl100k, o200k] = [(all.bytes, gone.bytes), (all.cl100k, gone.cl100k), (all.o200k, gone.o200k)]
                .map(|(all, gone)| all.saturating_sub(gone));
            Size { bytes, cl100k, o200k, ..all }
        };
        let listed = self.listed.saturating_add(added.listed).saturating_sub(removed.listed);
        Totals { listed, listing: size(|it| it.listing), full: size(|it| it.full) }
    }
}
