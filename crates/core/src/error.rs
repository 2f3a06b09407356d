//! What stops a call, and what is only worth a word.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::entry::Kind;
use crate::secrets;

/// The result of a library call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. A missing, damaged or stale index is never an error: the router repairs it or falls back.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named by their messages")]
pub enum Error {
    /// A file or folder could not be read.
    #[error("cannot read {}: {cause}; check the path and its permissions", path.display())]
    #[non_exhaustive]
    Read { path: PathBuf, cause: io::Error },

    /// A file or folder could not be written.
    #[error("cannot write {}: {cause}; check the folder's permissions and free space", path.display())]
    #[non_exhaustive]
    Write { path: PathBuf, cause: io::Error },

    /// A file's content cannot be used, or is past a stated limit.
    #[error("{}: {problem}", Place(path, *line))]
    #[non_exhaustive]
    Invalid { path: PathBuf, line: Option<usize>, problem: String },

    /// Entries, cases or settings that were given in code cannot be used.
    #[error("{name}: {problem}")]
    #[non_exhaustive]
    Argument { name: &'static str, problem: String },

    /// Nothing has been built for this kind in this folder.
    #[error("no {} are indexed in {}; run `skillroute build {}`, or pass `--from SOURCE`",
        kind.plural(), folder.display(), if *kind == Kind::Memory { "--memory PATH" } else { "SOURCE" })]
    #[non_exhaustive]
    NoSources { kind: Kind, folder: PathBuf },

    /// No enabled entry has this id.
    #[error("no {kind} has the id {id:?}; {}", suggest(*kind, suggestions))]
    #[non_exhaustive]
    UnknownId { kind: Kind, id: String, suggestions: Vec<String> },

    /// The entry is switched off by the `exclude` setting.
    #[error("{id:?} is excluded by the settings; remove it from `exclude` to use it")]
    #[non_exhaustive]
    Excluded { id: String },

    /// The settings name no such phase.
    #[error("the settings have no phase {name:?} (they have: {}); add it under [phases]",
        if known.is_empty() { "none".to_owned() } else { known.join(", ") })]
    #[non_exhaustive]
    UnknownPhase { name: String, known: Vec<String> },

    /// The sentence encoder could not be fetched or run.
    #[error("{0}")]
    Model(Box<dyn std::error::Error + Send + Sync>),

    /// A read of the index met damage. The store repairs it and asks again.
    #[doc(hidden)]
    #[error("the index changed while it was in use; try again")]
    Damaged,
}

impl Error {
    #[doc(hidden)]
    pub fn read(path: &Path, cause: io::Error) -> Self {
        Error::Read { path: path.to_owned(), cause }
    }

    #[doc(hidden)]
    pub fn write(path: &Path, cause: io::Error) -> Self {
        Error::Write { path: path.to_owned(), cause }
    }

    /// `problem` may quote the file.
    #[doc(hidden)]
    pub fn invalid(path: &Path, line: Option<usize>, problem: impl Into<String>) -> Self {
        Error::Invalid { path: path.to_owned(), line, problem: secrets::mask(&problem.into()).into_owned() }
    }

    #[doc(hidden)]
    pub fn argument(name: &'static str, problem: String) -> Self {
        Error::Argument { name, problem: secrets::mask(&problem).into_owned() }
    }

    #[doc(hidden)]
    pub fn no_sources(kind: Kind, folder: &Path) -> Self {
        Error::NoSources { kind, folder: folder.to_owned() }
    }

    #[doc(hidden)]
    pub fn is_not_found(&self) -> bool {
        matches!(self, Error::Read { cause, .. } if cause.kind() == io::ErrorKind::NotFound)
    }
}

fn suggest(kind: Kind, suggestions: &[String]) -> String {
    match (suggestions, kind) {
        ([], Kind::Skill) => "`skillroute list` shows every id, and a tool or memory needs `--kind`".to_owned(),
        ([], _) => format!("`skillroute list --kind {kind}` shows every id"),
        _ => format!("did you mean {}?", suggestions.join(", ")),
    }
}

/// `path` or `path:line`.
struct Place<'a>(&'a Path, Option<usize>);

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.1 {
            Some(line) => write!(f, "{}: line {line}", self.0.display()),
            None if self.0.as_os_str().is_empty() => f.write_str("entries"),
            None => write!(f, "{}", self.0.display()),
        }
    }
}

/// Something that reading a source has to say about one file or item.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Note {
    pub action: Action,
    pub path: PathBuf,
    pub line: Option<usize>,
    pub reason: String,
}

/// What became of the file or item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Skipped,
    /// Indexed, though not as written.
    Lenient,
    /// An exact copy of an indexed entry.
    Merged,
    /// Indexed under a qualified id.
    Renamed,
    Excluded,
    /// Text beside what was indexed.
    Unindexed,
}

impl Note {
    pub fn new(action: Action, path: &Path, reason: impl Into<String>) -> Self {
        Note { action, path: path.to_owned(), line: None, reason: secrets::mask(&reason.into()).into_owned() }
    }

    pub fn skipped(path: &Path, reason: impl Into<String>) -> Self {
        Note::new(Action::Skipped, path, reason)
    }

    pub fn lenient(path: &Path, reason: impl Into<String>) -> Self {
        Note::new(Action::Lenient, path, reason)
    }

    /// Names each field or part once. `None` when there are none.
    pub fn unindexed<'a>(path: &Path, why: &str, names: impl Iterator<Item = &'a String>) -> Option<Self> {
        const NAMED: usize = 40;
        let names: BTreeSet<&String> = names.collect();
        let shown: Vec<String> = names.iter().take(NAMED).map(|it| format!("{:?}", secrets::excerpt(it, 60))).collect();
        let more = if names.len() > NAMED { format!(" and {} more", names.len() - NAMED) } else { String::new() };
        (!names.is_empty()).then(|| Note::new(Action::Unindexed, path, format!("{}{more} ({why})", shown.join(", "))))
    }

    /// Line 0 stands for "unknown".
    pub fn at(self, line: usize) -> Self {
        Note { line: Some(line).filter(|&line| line > 0), ..self }
    }

    /// The file at `path` was left out because of `error`.
    pub fn from_error(path: &Path, error: Error) -> Self {
        match error {
            Error::Invalid { path, line, problem } => Note::skipped(&path, problem).at(line.unwrap_or(0)),
            Error::Read { path, cause } => Note::skipped(&path, format!("{cause}; check it and its permissions")),
            other => Note::skipped(path, other.to_string()),
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let action = match self.action {
            Action::Skipped => "skipped",
            Action::Lenient => "read leniently",
            Action::Merged => "merged",
            Action::Renamed => "renamed",
            Action::Excluded => "excluded",
            Action::Unindexed => "not indexed",
        };
        write!(f, "{}: {action}: {}", Place(&self.path, self.line), self.reason)
    }
}
