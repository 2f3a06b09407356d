//! How `build` read each source, with a sample, so that a misreading is seen at once.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;

use crate::entry::{Entry, Kind};
use crate::source::Source;
use crate::{secrets, text};

/// Past these, a source is shown only if it was read in a new way.
const SHOWN: usize = 8;
const SAMPLE_CHARS: usize = 100;

type Formats = BTreeSet<(Kind, &'static str)>;

/// What one source gave of one kind.
#[derive(Serialize)]
pub(super) struct SourceReport {
    path: PathBuf,
    kind: Kind,
    read_as: String,
    entries: usize,
    sample: Sample,
}

#[derive(Serialize)]
struct Sample {
    id: String,
    description: String,
}

/// `formats` has those of each source. One that gave nothing has no report.
pub(super) fn reports(kind: Kind, sources: &[Source], formats: &[Formats], entries: &[Entry]) -> Vec<SourceReport> {
    let mut reports = Vec::new();
    for (at, (source, formats)) in sources.iter().zip(formats).enumerate() {
        let mut own = entries.iter().filter(|entry| entry.origin.source == at);
        let Some(entry) = own.next() else { continue };
        let entries = 1 + own.count();
        let sample = Sample { id: shortened(&entry.id), description: shortened(entry.summary()) };
        let formats: Vec<&str> = formats.iter().filter(|(of, _)| *of == kind).map(|(_, format)| *format).collect();
        reports.push(SourceReport { path: source.path.clone(), kind, read_as: formats.join(" and "), entries, sample });
    }
    reports
}

/// Hidden characters go first, since one inside a key would keep it from being recognised.
fn shortened(text: &str) -> String {
    let excerpt = secrets::excerpt(&text::one_line(text), SAMPLE_CHARS + 1);
    let start = text::start_of(&excerpt, SAMPLE_CHARS);
    [start, if start.len() < excerpt.len() { "…" } else { "" }].concat()
}

pub(super) fn in_words(reports: &[SourceReport]) -> String {
    let (mut words, mut ways, mut more) = (String::new(), BTreeSet::new(), 0);
    for (at, SourceReport { path, kind, read_as, entries, sample }) in reports.iter().enumerate() {
        if !ways.insert((kind, read_as)) && at >= SHOWN {
            more += 1;
            continue;
        }
        let path = secrets::mask(&text::one_line(&path.to_string_lossy())).into_owned();
        let separator = if sample.description.is_empty() { "" } else { ": " };
        words += &format!("  {path}: {} from {read_as}, such as\n", kind.counted(*entries));
        words += &format!("    {}{separator}{}\n", sample.id, sample.description);
    }
    if more > 0 {
        words += &format!("  and {more} more read in the same ways; --json shows each\n");
    }
    words
}
