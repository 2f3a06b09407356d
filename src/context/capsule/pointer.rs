//! A bullet that points to a source, with the SHA-256 that the source had when the capsule was last reviewed.

use std::ops::Range;
use std::path::Path;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::files;

const SOURCE_BYTES: u64 = 64 << 20;
const LABELS: [&str; 2] = ["sha256", "sha-256"];

pub(super) struct Pointer {
    /// Counts from 0.
    pub line: usize,
    pub target: String,
    pub hash: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum State {
    Current,
    Changed,
    Missing,
    /// A folder, or a file that is too large or may not be read.
    Unreadable,
    Unstamped,
    /// An address, which is never fetched.
    Remote,
}

impl State {
    pub fn is_outdated(self) -> bool {
        matches!(self, State::Changed | State::Missing)
    }
}

impl Pointer {
    /// `item` is a bullet's text: a path, bare, in backticks or as a link, then its hash and any note.
    pub fn parse(line: usize, item: &str) -> Option<Pointer> {
        let stamp = stamp_in(item);
        let hash = stamp.clone().map(|range| {
            let digits = item[range].rsplit(|c: char| !c.is_ascii_hexdigit()).find(|run| !run.is_empty());
            digits.unwrap_or_default().to_ascii_lowercase()
        });
        let before = item[..stamp.map_or(item.len(), |range| range.start)].trim();
        let between = |open, close| Some(before.split_once(open)?.1.split_once(close)?.0);
        let linked = between("](", ")").map(|target| target.trim_matches(['<', '>']).replace("%20", " "));
        let bare =
            || [" — ", " – ", " - ", ": "].iter().fold(before, |text, mark| text.split(mark).next().unwrap_or(text));
        let target = linked.unwrap_or_else(|| between("`", "`").unwrap_or_else(bare).to_owned());
        let target = target.trim().trim_end_matches([',', ':', '—', '-', ' ']).trim_matches(['"', '“', '”']);
        (!target.is_empty()).then(|| Pointer { line, target: target.to_owned(), hash })
    }

    pub fn read(&self, folder: &Path) -> Result<Vec<u8>> {
        let written = self.target.replace('\\', "/");
        let whole = folder.join(&written);
        let without_anchor = || folder.join(written.split('#').next().unwrap_or_default());
        files::read_bytes(&if whole.exists() { whole } else { without_anchor() }, SOURCE_BYTES)
    }

    pub fn state(&self, folder: &Path) -> State {
        if self.target.contains("://") {
            return State::Remote;
        }
        match (self.read(folder), &self.hash) {
            (Err(error), _) if error.is_not_found() => State::Missing,
            (Err(_), _) => State::Unreadable,
            (Ok(_), None) => State::Unstamped,
            (Ok(bytes), Some(hash)) if has_hash(&bytes, hash) => State::Current,
            (Ok(_), Some(_)) => State::Changed,
        }
    }
}

/// Git changes a text's line ends from one checkout to the next, which is no change of the source.
fn has_hash(bytes: &[u8], hash: &str) -> bool {
    let matches = |bytes: &[u8]| files::sha256(bytes) == hash;
    matches(bytes)
        || str::from_utf8(bytes).is_ok_and(|text| {
            let unix = text.replace("\r\n", "\n");
            matches(unix.as_bytes()) || matches(unix.replace('\n', "\r\n").as_bytes())
        })
}

/// Where `sha256:…` stands in a line, with the space and any brackets or backticks around it.
fn stamp_in(line: &str) -> Option<Range<usize>> {
    let lower = line.to_ascii_lowercase();
    LABELS.iter().flat_map(|label| lower.rmatch_indices(label)).find_map(|(at, label)| {
        let after = &line[at + label.len()..];
        let digits = after.trim_start_matches([':', '=', ' ', '`', '\u{a0}', '：']);
        let rest = digits.trim_start_matches(|c: char| c.is_ascii_hexdigit());
        let opened = line[..at].trim_end_matches(['(', '[', '`']);
        let start = if opened.ends_with(char::is_whitespace) { opened.trim_end().len() } else { at };
        (digits.len() < after.len() && digits.len() - rest.len() >= 8)
            .then(|| start..line.len() - rest.trim_start_matches([')', ']', '`']).len())
    })
}

/// The line with `stamp` in place of its hash, or after it if it has none.
pub(super) fn restamped(line: &str, stamp: &str) -> String {
    let range = stamp_in(line).unwrap_or(line.trim_end().len()..line.len());
    [&line[..range.start], stamp, &line[range.end..]].concat()
}

pub(super) fn stamp_for(bytes: &[u8]) -> String {
    format!(" sha256:{}", files::sha256(bytes))
}

/// The bullet for `source`, which is looked for from the working folder and then from the project's.
pub(super) fn line_for(folder: &Path, source: &Path) -> Result<String> {
    if let Some(address) = source.to_str().filter(|text| text.contains("://")) {
        return Ok(format!("- {}\n", crate::text::one_line(address)));
    }
    let path = dunce::canonicalize(source).or_else(|_| dunce::canonicalize(folder.join(source)));
    let path = path.map_err(|cause| Error::read(source, cause))?;
    let written = path.strip_prefix(folder).unwrap_or(&path).to_string_lossy().replace('\\', "/");
    if written.contains(['`', '\n']) {
        return Err(Error::invalid(source, None, "has a backtick or line break in its name; rename it"));
    }
    Ok(format!("- `{written}`{}\n", stamp_for(&files::read_bytes(&path, SOURCE_BYTES)?)))
}
