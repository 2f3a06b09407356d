//! A change record: what must hold, what to measure, when to adopt the change and when to roll it back.

use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::files::data::{self, as_list, as_text, same_key};
use crate::{files, limits, text};

const VERSION: f64 = 1.0;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Section {
    Invariants,
    Measure,
    AdoptWhen,
    RollBackWhen,
}

impl Section {
    const ALL: [Section; 4] = [Section::Invariants, Section::Measure, Section::AdoptWhen, Section::RollBackWhen];

    pub fn key(self) -> &'static str {
        match self {
            Section::Invariants => "invariants",
            Section::Measure => "measure",
            Section::AdoptWhen => "adopt_when",
            Section::RollBackWhen => "roll_back_when",
        }
    }

    fn is_named(self, written: &str) -> bool {
        same_key(written, self.key()) || same_key(written, self.key().trim_end_matches("_when"))
    }
}

pub(crate) struct Change {
    pub(super) title: Option<String>,
    pub(super) lines: Vec<(Section, String)>,
}

/// What is checked when no record is given.
impl Default for Change {
    fn default() -> Change {
        let invariant = |line: &str| (Section::Invariants, line.to_owned());
        Change {
            title: None,
            lines: ["no new steal", "no new miss", "no entry lost", "no new unfindable skill"].map(invariant).into(),
        }
    }
}

impl Change {
    pub fn read(path: &Path) -> Result<Change> {
        let invalid = |problem: String| Error::invalid(path, None, problem);
        let text = files::read_text(path, limits::DOCUMENT_BYTES)?;
        // A record that was pasted from a page or a chat has no-break spaces, or a fence around it.
        let text = data::unfenced(&text).replace('\u{a0}', " ");
        let mut documents = data::parse_yaml(&text).map_err(|error| {
            let problem = format!("{}; indent with spaces, and quote a line that holds `: `", error.problem);
            Error::invalid(path, Some(error.line).filter(|&line| line > 0), problem)
        })?;
        documents.retain(|document| !document.is_null());
        let [Value::Object(fields)] = &documents[..] else {
            return Err(invalid("is not one change record; it needs a list under `invariants:`".to_owned()));
        };
        let mut change = Change { title: None, lines: Vec::new() };
        for (key, value) in fields {
            match Section::ALL.into_iter().find(|section| section.is_named(key)) {
                Some(section) => {
                    change.lines.extend(lines_of(value).iter().map(|line| (section, text::one_line(line))))
                }
                None if same_key(key, "change") => {
                    change.title = Some(text::one_line(&as_text(value))).filter(|title| !title.is_empty())
                }
                None if same_key(key, "notes") => {}
                None if same_key(key, "version") && as_text(value).parse().is_ok_and(|it: f64| it <= VERSION) => {}
                None if same_key(key, "version") => {
                    return Err(invalid(format!("has format version {value}; upgrade skillroute to read it")));
                }
                // A misspelt section must not pass for one with nothing to check.
                None => {
                    let known = Section::ALL.map(Section::key).join(", ");
                    return Err(invalid(format!("has the unknown key {key:?}; use version, change, notes, {known}")));
                }
            }
        }
        if change.lines.iter().all(|(section, _)| *section == Section::Measure) {
            return Err(invalid("has nothing to check; list at least one line under `invariants:`".to_owned()));
        }
        Ok(change)
    }
}

/// A list, a single line, a block of lines, or a map from figure to condition.
fn lines_of(value: &Value) -> Vec<String> {
    match value {
        Value::Object(fields) => fields.iter().map(|(figure, rest)| format!("{figure} {}", as_text(rest))).collect(),
        Value::String(block) => as_list(&block.lines().collect()),
        other => as_list(other),
    }
}
