//! Skill authors' own tests: requests that should, or should not, trigger a skill.

mod file;
mod owners;
pub(crate) mod report;
mod walk;

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::cases::CaseFile;
use crate::error::{Error, Result};
use crate::metrics::case::Case;
use crate::store::Store;
use file::Row;
use owners::Owners;
pub(crate) use walk::neighbourhood;

/// The field of a case that names the skill which should get a request that this one should not.
const RIGHTFUL: &str = "expected_skill";
pub(crate) const SHAPE: &str = r#"[{"query": "…", "should_trigger": true}]"#;

/// The rows of one file.
pub(crate) struct TriggerFile {
    path: PathBuf,
    rows: Vec<Row>,
    warnings: Vec<String>,
}

impl TriggerFile {
    /// `None` for a file of another kind.
    pub fn parse(path: &Path, text: &str) -> Result<Option<TriggerFile>> {
        let file::Contents { rows, undecided, without_query, .. } = file::parse(path, text)?;
        let faults = [
            (undecided, "whose `should_trigger` is neither true nor false"),
            (without_query, "with no `query` or `prompt`"),
        ];
        let passed_over = faults.iter().filter(|it| it.0 > 0).map(|(count, why)| format!("passed over {count} {why}"));
        let warnings = passed_over.map(|warning| format!("{}: {warning}", path.display())).collect();
        Ok((!rows.is_empty()).then(|| TriggerFile { path: path.to_owned(), rows, warnings }))
    }

    pub fn into_cases(self, store: &Store) -> Result<CaseFile> {
        let mut tests = Tests::default();
        tests.add(&self, &Owners::of(store)?)?;
        Ok(CaseFile::gathered(&self.path, tests.cases, tests.warnings))
    }
}

/// The tests of every skill in the store. A file that cannot be used costs only itself, and is named.
pub(crate) fn discover(store: &Store) -> Result<CaseFile> {
    let (owners, mut tests) = (Owners::of(store)?, Tests::default());
    let mut unreadable = Vec::new();
    for (path, text) in walk::candidates(store, owners.folders()) {
        let parsed = text.and_then(|text| Ok((TriggerFile::parse(&path, &text)?, text)));
        unreadable.extend(parsed.is_err().then(|| path.clone()));
        let added = parsed.and_then(|(file, text)| match file {
            Some(file) => tests.add(&file, &owners),
            None if file::holds_results(&text) => Ok(()),
            None => Err(Error::invalid(&path, None, format!("holds no test in a known shape, such as {SHAPE}"))),
        });
        tests.warnings.extend(added.err().map(|error| format!("{error}; the file was passed over")));
    }
    let place = store.recipe.sources.first().map_or(&store.folder, |source| &source.path);
    let mut file = CaseFile::gathered(place, tests.cases, tests.warnings);
    file.unreadable = unreadable;
    Ok(file)
}

#[derive(Default)]
struct Tests {
    cases: Vec<Case>,
    /// Authors keep copies of a file, such as its split for training.
    seen: FxHashSet<(String, String, bool)>,
    warnings: Vec<String>,
}

impl Tests {
    fn add(&mut self, file: &TriggerFile, owners: &Owners) -> Result<()> {
        let (home, mut unknown) = (owners.of_file(&file.path), Vec::new());
        let subject = |row: &Row| match row.skill.as_ref().or(row.expected.as_ref().filter(|_| row.should_trigger)) {
            Some(name) => owners.named(name),
            None => owners.of_row(&home, &row.headings),
        };
        // In a file for several skills, a request that names none must trigger none of them.
        let mut tested: Vec<String> = file.rows.iter().filter(|row| row.should_trigger).filter_map(subject).collect();
        tested.sort_unstable();
        tested.dedup();
        let mut usable = 0;
        for (at, row) in file.rows.iter().enumerate() {
            let rightful = row.expected.as_ref().filter(|_| !row.should_trigger).and_then(|name| owners.named(name));
            let mut skills = match subject(row) {
                None if !row.should_trigger && row.skill.is_none() => tested.clone(),
                skill => Vec::from_iter(skill),
            };
            skills.retain(|skill| Some(skill) != rightful.as_ref() || row.skill.is_some() || tested.len() < 2);
            if skills.is_empty() {
                unknown.push(row);
                continue;
            }
            usable += 1;
            let owner = if let [only] = &skills[..] { only.clone() } else { "any".to_owned() };
            skills.retain(|skill| self.seen.insert((skill.clone(), row.query.clone(), row.should_trigger)));
            if !skills.is_empty() {
                let (required, forbidden) =
                    if row.should_trigger { (skills, Vec::new()) } else { (Vec::new(), skills) };
                self.cases.push(Case {
                    id: format!("{owner}#{}", row.id.clone().unwrap_or_else(|| (at + 1).to_string())),
                    query: row.query.clone(),
                    required,
                    forbidden,
                    is_partial: !row.should_trigger,
                    fields: rightful.into_iter().map(|id| (RIGHTFUL.to_owned(), id.into())).collect(),
                    ..Case::default()
                });
            }
        }
        self.warnings.extend(file.warnings.iter().cloned());
        let Some(first) = unknown.first() else { return Ok(()) };
        let problem = match first.skill.as_ref().or(first.expected.as_ref()) {
            Some(name) => {
                format!("tests {name:?}, which is no skill here; correct the name, or add the skill with --from")
            }
            None => {
                "is in the folder of no skill here, and names none; move it there, or add a `skill` field".to_owned()
            }
        };
        let error = Error::invalid(&file.path, None, problem);
        if usable == 0 {
            return Err(error);
        }
        self.warnings.push(format!("{error}; {} of its {} requests were passed over", unknown.len(), file.rows.len()));
        Ok(())
    }
}
