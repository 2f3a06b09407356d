//! All that a run has to say about each entry: what its files, its text and its tests show.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::cases::CaseFile;
use super::finding::{Concern, Finding};
use super::flaws;
use super::triggers::report::{self, SkillReport};
use crate::entry::{Entry, Kind};
use crate::error::{Action, Note, Result};
use crate::metrics::run::CaseResult;
use crate::source::Registry;
use crate::store::Store;

pub(crate) struct Review {
    pub kind: Kind,
    pub entries: Vec<Entry>,
    pub tests: Vec<SkillReport>,
    pub findings: Vec<Finding>,
    pub untested: Vec<String>,
}

/// One entry of a report.
#[derive(Default)]
pub(crate) struct Row<'a> {
    pub skill: &'a str,
    pub tests: Option<&'a SkillReport>,
    /// New ones first, and then the worst.
    pub findings: Vec<&'a Finding>,
}

impl Review {
    pub fn of(store: &Store, file: &CaseFile, results: &[CaseResult]) -> Result<Review> {
        let Registry { entries, notes, .. } = store.read_registry()?;
        let mut tests = report::by_skill(&file.cases, results);
        report::drop_accidents(&mut tests, &entries);
        let mut findings = report::findings(&tests);
        if store.kind == Kind::Skill {
            // A namesake elsewhere is a translation, or a copy for another host, and the first stands for all.
            let renamed = notes.iter().filter(|note| note.action == Action::Renamed && note.line.is_none());
            let renamed: BTreeSet<&Path> = renamed.map(|note| &*note.path).collect();
            let is_judged = |entry: &&Entry| entry.origin.item.is_some() || !renamed.contains(&*entry.origin.path);
            findings.extend(flaws::of(&*store.index()?, entries.iter().filter(is_judged).collect())?);
        }
        let files: BTreeMap<&str, &Path> = entries.iter().map(|entry| (&*entry.id, &*entry.origin.path)).collect();
        for finding in &mut findings {
            finding.file = files.get(&*finding.skill).map(|path| shown(path)).unwrap_or_default();
        }
        findings.extend(notes.iter().filter_map(|note| of_file(note, &entries, store)));
        // Otherwise a slip in a victim's tests would let its thief through.
        findings.extend(file.unreadable.iter().map(|path| {
            let place = path.strip_prefix(&file.path).unwrap_or(path).to_string_lossy().replace('\\', "/");
            let remedy = "mend the file; a warning names the line";
            Finding {
                file: shown(path),
                ..Finding::new(Concern::Broken, &place, "has tests that cannot be read", remedy)
            }
        }));
        let tested: BTreeSet<&String> = tests.iter().filter(|it| it.total() > 0).map(|it| &it.skill).collect();
        let untested = entries.iter().map(|entry| &entry.id).filter(|id| !tested.contains(id)).cloned().collect();
        Ok(Review { kind: store.kind, entries, tests, findings, untested })
    }

    /// The entries that have tests or any of these findings, worst first.
    pub fn rows(&self, only_new: bool) -> Vec<Row<'_>> {
        let mut findings: Vec<&Finding> = self.findings.iter().filter(|finding| finding.new || !only_new).collect();
        findings.sort_by_key(|finding| (!finding.new, finding.kind));
        let mut rows: BTreeMap<&str, Row> = BTreeMap::new();
        findings.into_iter().for_each(|finding| rows.entry(&finding.skill).or_default().findings.push(finding));
        for tests in self.tests.iter().filter(|tests| tests.total() > 0) {
            rows.entry(&tests.skill).or_default().tests = Some(tests);
        }
        let mut rows: Vec<Row> = rows.into_iter().map(|(skill, row)| Row { skill, ..row }).collect();
        rows.sort_by_key(|row| {
            let worst = row.findings.first().map(|finding| (!finding.new, finding.kind));
            (worst.is_none(), worst, Reverse(row.findings.len()))
        });
        rows
    }
}

impl Row<'_> {
    pub fn file(&self) -> Option<&str> {
        self.findings.first().map(|finding| &*finding.file).filter(|file| !file.is_empty())
    }

    /// Each once.
    pub fn remedies(&self) -> Vec<&'static str> {
        let mut seen = BTreeSet::new();
        self.findings.iter().map(|finding| finding.remedy).filter(|remedy| seen.insert(*remedy)).collect()
    }
}

fn of_file(note: &Note, entries: &[Entry], store: &Store) -> Option<Finding> {
    let paths = || entries.iter().map(|entry| (entry, &entry.origin.path));
    let own = || paths().find(|(entry, path)| **path == note.path && entry.origin.item.is_none());
    let within = store.recipe.sources.iter().find_map(|source| note.path.strip_prefix(&source.path).ok());
    let place = within.filter(|path| path.file_name().is_some()).or(note.path.file_name().map(Path::new))?;
    let skill = || own().map_or_else(|| place.to_string_lossy().replace('\\', "/"), |(entry, _)| entry.id.clone());
    let as_noted = |kind, problem, remedy| Finding {
        detail: Some(note.line.map(|line| format!("line {line}: ")).unwrap_or_default() + &note.reason),
        ..Finding::new(kind, &skill(), problem, remedy)
    };
    let finding = match note.action {
        Action::Skipped => as_noted(Concern::Broken, "was skipped", "mend the file, or remove it"),
        Action::Lenient if note.reason.starts_with("has no `description`") => {
            Finding::new(Concern::Broken, &skill(), "has no description, so some hosts pass over it", flaws::SAY_MORE)
        }
        Action::Lenient => as_noted(Concern::Malformed, "is malformed", "mend the file, which hosts may misread"),
        // Side by side, one name is a folder that was copied and not renamed.
        Action::Renamed | Action::Merged if note.line.is_none() => {
            let around = note.path.ancestors().nth(2).filter(|it| note.reason.contains(&*it.to_string_lossy()))?;
            let is_beside = |path: &Path| path.ancestors().nth(2) == Some(around);
            let (first, _) =
                paths().find(|(_, path)| is_beside(path) && note.reason.contains(&*path.to_string_lossy()))?;
            let finding = Finding::new(Concern::Broken, &skill(), "has the same name as", "rename one, or remove it");
            Finding { others: vec![shown(&first.origin.path)], ..finding }
        }
        _ => return None,
    };
    Some(Finding { file: shown(&note.path), ..finding })
}

/// From the working folder, which in CI is the repository's root.
fn shown(path: &Path) -> String {
    let relative = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
    relative.unwrap_or(path).display().to_string()
}
