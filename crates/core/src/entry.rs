//! What a skill, a tool and a memory are.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The three things that an agent keeps a registry of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// Instructions for one sort of task, usually a `SKILL.md`.
    #[default]
    Skill,
    /// A function that the model can call.
    Tool,
    /// A fact or preference kept between conversations.
    Memory,
}

impl Kind {
    #[doc(hidden)]
    pub const ALL: [Kind; 3] = [Kind::Skill, Kind::Tool, Kind::Memory];

    #[doc(hidden)]
    pub fn singular(self) -> &'static str {
        match self {
            Kind::Skill => "skill",
            Kind::Tool => "tool",
            Kind::Memory => "memory",
        }
    }

    #[doc(hidden)]
    pub fn plural(self) -> &'static str {
        match self {
            Kind::Skill => "skills",
            Kind::Tool => "tools",
            Kind::Memory => "memories",
        }
    }

    /// "1 skill", "2 skills".
    #[doc(hidden)]
    pub fn counted(self, count: usize) -> String {
        format!("{count} {}", if count == 1 { self.singular() } else { self.plural() })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.singular())
    }
}

/// The text given was not the name of a [`Kind`].
#[derive(Debug, thiserror::Error)]
#[error("unknown kind {0:?}; use skill, tool or memory")]
pub struct UnknownKind(String);

impl FromStr for Kind {
    type Err = UnknownKind;

    fn from_str(text: &str) -> Result<Self, UnknownKind> {
        let word = text.trim().to_lowercase();
        Kind::ALL
            .into_iter()
            .find(|kind| word == kind.singular() || word == kind.plural())
            .ok_or_else(|| UnknownKind(text.to_owned()))
    }
}

/// One skill, tool or memory, as read from its source.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    pub id: String,
    pub kind: Kind,
    pub name: String,
    pub description: String,
    /// Tags and author-given triggers.
    pub keywords: Vec<String>,
    /// The Markdown body, or the words of a tool's schema.
    pub body: String,
    /// The text of its further fields, which counts as the body does.
    pub details: String,
    /// The fields whose text is not indexed.
    pub left_out: Vec<String>,
    /// What `load` returns: the whole file or item, or a tool's JSON definition.
    pub whole: String,
    pub group: Option<String>,
    /// Offered only when a request names it.
    pub manual: bool,
    pub origin: Origin,
    pub facts: MemoryFacts,
}

impl Entry {
    /// The text that stands for this entry in a listing. A memory without a description is its own summary.
    pub fn summary(&self) -> &str {
        if self.kind == Kind::Memory && self.description.is_empty() { &self.body } else { &self.description }
    }
}

/// Where an entry came from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origin {
    /// Position of its source in the list of sources.
    pub source: usize,
    pub path: PathBuf,
    /// `None` when the entry is all of the file at `path`.
    pub item: Option<Item>,
}

/// The place of an entry in a file that holds several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    /// Counts the file's items from 0.
    pub number: u32,
    /// Counts from 1; 0 where the format's parser does not tell.
    pub line: u32,
}

/// What decides whether a memory is still current. Dates are `YYYY-MM-DD`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MemoryFacts {
    pub date: Option<String>,
    /// The project that it belongs to; `None` holds everywhere.
    pub scope: Option<String>,
    pub supersedes: Vec<String>,
    /// Empty when its successor is not known.
    pub superseded_by: Option<String>,
    /// Set when the correction belongs to one project, so that this memory still holds in the others.
    pub superseded_in: Option<String>,
    pub expires: Option<String>,
    /// A standing rule.
    pub pinned: bool,
}

impl MemoryFacts {
    /// What follows a memory in any listing, such as ` (2026-01-26; project atlas)`. It does not depend on today's date.
    pub fn remark(&self) -> String {
        let superseded =
            |by: &String| if by.is_empty() { "superseded".to_owned() } else { format!("superseded by {by}") };
        let parts = [
            self.date.clone(),
            self.pinned.then(|| "standing rule".to_owned()),
            self.scope.as_ref().map(|scope| format!("project {scope}")),
            self.expires.as_ref().map(|day| format!("valid until {day}")),
            self.superseded_by.as_ref().map(|by| match &self.superseded_in {
                Some(project) => format!("{} in project {project}", superseded(by)),
                None => superseded(by),
            }),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        if parts.is_empty() { String::new() } else { format!(" ({})", parts.join("; ")) }
    }
}
