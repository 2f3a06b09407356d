//! Whether a capsule is complete, short and current.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::document::{self, Capsule, DECISIONS, OUTDATED_MARK};
use super::pointer::{self, State};
use crate::error::Result;
use crate::files;
use crate::text::language::REASON;
use crate::text::{self, Size};

#[derive(Serialize)]
pub(crate) struct Check {
    pub path: PathBuf,
    /// Of the text that an agent is handed.
    pub tokens: u64,
    pub budget: u64,
    pub missing_sections: Vec<&'static str>,
    pub outdated: bool,
    pub sources: Vec<Source>,
    /// Everything that fails the check, each with its remedy.
    pub problems: Vec<String>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Source {
    path: String,
    line: usize,
    state: State,
}

/// Checks the capsule, and adds or removes its outdated mark. `accept` first stamps each source as it is now.
pub(crate) fn check(path: &Path, budget: Option<u64>, accept: bool) -> Result<Check> {
    let mut capsule = Capsule::read(path)?;
    let mut warnings = Vec::new();
    if accept {
        let mut lines = capsule.lines.clone();
        for pointer in capsule.pointers() {
            if let Ok(bytes) = pointer.read(capsule.folder()) {
                lines[pointer.line] = pointer::restamped(&lines[pointer.line], &pointer::stamp_for(&bytes));
            }
        }
        save(&capsule, &lines)?;
        capsule = Capsule::read(path)?;
    }
    let pointers = capsule.pointers();
    let states: Vec<State> = pointers.iter().map(|pointer| pointer.state(capsule.folder())).collect();
    let changed = pointers.iter().zip(&states).filter(|(_, state)| state.is_outdated());
    let changed: Vec<String> = changed.map(|(pointer, _)| pointer.target.clone()).collect();
    match save(&capsule, &marked(&capsule, &changed)) {
        // The mark moves the lines below it.
        Ok(()) => capsule = Capsule::read(path)?,
        Err(error) => warnings.push(error.to_string()),
    }
    let source =
        |(pointer, state): (pointer::Pointer, State)| Source { path: pointer.target, line: pointer.line + 1, state };
    warnings.extend(unexplained_decisions(&capsule));
    let mut check = Check {
        path: path.to_owned(),
        tokens: Size::exact(&capsule.body()).o200k,
        budget: budget.unwrap_or(capsule.budget),
        missing_sections: capsule.missing_sections(),
        outdated: !changed.is_empty(),
        sources: capsule.pointers().into_iter().zip(states).map(source).collect(),
        problems: Vec::new(),
        warnings,
    };
    check.problems = problems(&check);
    Ok(check)
}

fn marked(capsule: &Capsule, changed: &[String]) -> Vec<String> {
    let mut lines = capsule.lines.clone();
    let is_mark = |line: &String| line.trim_start().starts_with(OUTDATED_MARK);
    let place = lines.iter().position(is_mark).unwrap_or(capsule.body_start);
    lines.retain(|line| !is_mark(line));
    if !changed.is_empty() {
        lines.insert(place, document::outdated_notice(changed));
    }
    lines
}

/// Writes only a change, and with the line ends that the file had.
fn save(capsule: &Capsule, lines: &[String]) -> Result<()> {
    if lines == capsule.lines {
        return Ok(());
    }
    let end = if std::fs::read(&capsule.path).is_ok_and(|bytes| bytes.contains(&b'\r')) { "\r\n" } else { "\n" };
    files::write_named(&capsule.path, &(lines.join(end) + end))
}

fn unexplained_decisions(capsule: &Capsule) -> Vec<String> {
    let mut decisions: Vec<(usize, String)> = Vec::new();
    for (at, line) in capsule.section(DECISIONS) {
        match decisions.last_mut() {
            Some((_, text)) if line.starts_with(char::is_whitespace) || document::bullet(line).is_none() => {
                text.extend([" ", line]);
            }
            _ => decisions.push((at + 1, line.to_owned())),
        }
    }
    let is_explained =
        |text: &str| REASON.are_in(text) || [": ", " — ", "(", ", so "].iter().any(|mark| text.contains(mark));
    let bare = decisions.iter().filter(|(_, text)| !is_explained(text));
    bare.map(|(line, _)| format!("{}: line {line}: the decision seems to give no reason", capsule.path.display()))
        .collect()
}

fn problems(check: &Check) -> Vec<String> {
    let missing = |name| format!("the section `## {name}` is missing or empty; write it");
    let mut problems: Vec<String> = check.missing_sections.iter().map(missing).collect();
    if check.tokens > check.budget {
        let Check { tokens, budget, .. } = check;
        problems.push(format!("{tokens} tokens exceed the budget of {budget}; move detail into a source"));
    }
    for Source { path, line, state } in &check.sources {
        let problem = match state {
            State::Current | State::Remote => continue,
            State::Changed => {
                "has changed, so the capsule is outdated and the source wins; revise it, then check with --accept"
            }
            State::Missing => "is missing, so the capsule is outdated; correct the path or remove the pointer",
            State::Unreadable => "cannot be hashed; point to a readable file of at most 64 MiB",
            State::Unstamped => "has no SHA-256; check with --accept to add it",
        };
        problems.push(format!("line {line}: {} {problem}", text::one_line(path)));
    }
    problems
}
