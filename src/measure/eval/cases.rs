//! Labelled cases, from JSON Lines, JSON, YAML or CSV.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::csv_cases;
use crate::error::{Error, Result};
use crate::files::data::{self, Syntax, field};
use crate::metrics::case::{Case, to_case};
use crate::metrics::registries::Registries;
use crate::store::Store;
use crate::{files, limits, text};

pub(crate) struct CaseFile {
    pub path: PathBuf,
    pub cases: Vec<Case>,
    /// Such as that some rows were passed over.
    pub caveats: Vec<String>,
    /// Files of skills' own tests that could not be parsed.
    pub unreadable: Vec<PathBuf>,
    text: String,
}

impl CaseFile {
    pub fn read(path: &Path) -> Result<CaseFile> {
        CaseFile::parse(path, files::read_text(path, limits::DATA_FILE_BYTES)?)
    }

    /// Cases that were made from other files, in or under `path`.
    pub fn gathered(path: &Path, cases: Vec<Case>, caveats: Vec<String>) -> CaseFile {
        CaseFile { path: path.to_owned(), cases, caveats, unreadable: Vec::new(), text: String::new() }
    }

    pub fn parse(path: &Path, text: String) -> Result<CaseFile> {
        let invalid = |syntax: Syntax| syntax.in_file(path);
        let rows = rows(data::unfenced(&text), &extension(path)).map_err(invalid)?;
        let case = |(at, (line, row))| {
            let place = if line == 0 { format!("case {} ", at + 1) } else { "the case ".to_owned() };
            to_case(at, line, row).map_err(|problem| invalid(Syntax { line, problem: place + &problem }))
        };
        let cases: Vec<Case> = rows.into_iter().enumerate().map(case).collect::<Result<_>>()?;
        if cases.is_empty() {
            return Err(Error::invalid(path, None, "holds no cases; each needs a `query` and a `required` list"));
        }
        Ok(CaseFile { path: path.to_owned(), cases, caveats: Vec::new(), unreadable: Vec::new(), text })
    }

    /// Fails on the first id, in any of the `lists` of a case, that its registry lacks and `may_lack` does not accept.
    pub fn registries(&self, store: &Store, lists: &[&str], may_lack: &dyn Fn(&str) -> bool) -> Result<Registries> {
        let blame = |case: &Case, word: &str, problem| self.error_at(case, word, problem);
        let mut registries = Registries::open(store, &self.cases, lists, may_lack, &blame)?;
        registries.warnings.extend(self.caveats.clone());
        Ok(registries)
    }

    /// An error about `word` in a case, with the line on which it stands.
    pub fn error_at(&self, case: &Case, word: &str, problem: String) -> Error {
        let in_id = |c: char| c.is_alphanumeric() || "-_/".contains(c);
        let has_word = |line: &str| {
            line.match_indices(word)
                .any(|(at, _)| !line[..at].ends_with(in_id) && !line[at + word.len()..].starts_with(in_id))
        };
        let lines = || self.text.lines().enumerate();
        let opening = text::start_of(case.query.lines().next().unwrap_or_default(), 24);
        let start = lines().find(|(_, line)| line.contains(opening)).map_or(0, |(at, _)| at);
        let nearest = lines()
            .filter(|(_, line)| has_word(line))
            .min_by_key(|(at, line)| (line.contains("query"), at.abs_diff(start)));
        let line = Some(case.line).filter(|&line| line > 0).or(nearest.map(|(at, _)| at + 1));
        Error::invalid(&self.path, line, problem)
    }
}

pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The rows of a file in any of these formats, each with its line, or 0 where the parser does not tell.
pub(crate) fn rows(text: &str, extension: &str) -> Result<Vec<(usize, Value)>, Syntax> {
    let rows_of = |(line, value)| if line == 0 { unwrapped(value) } else { vec![(line, value)] };
    Ok(documents(text, extension)?.into_iter().flat_map(rows_of).collect())
}

/// The values of its lines or rows, or else, with the line 0, its whole documents.
pub(super) fn documents(text: &str, extension: &str) -> Result<Vec<(usize, Value)>, Syntax> {
    let by_line = || {
        if data::value_lines(text).nth(limits::ENTRIES).is_some() {
            return Err(Syntax::too_many_items());
        }
        let parse = |(line, text)| data::parse_json(text).map(|row| (line, row)).map_err(|e| Syntax { line, ..e });
        data::value_lines(text).map(parse).collect()
    };
    let looks_like_json = text.trim_start().starts_with(['{', '[']);
    match extension {
        "yaml" | "yml" => Ok(data::parse_yaml(text)?.into_iter().map(|document| (0, document)).collect()),
        "csv" | "tsv" => csv_cases::rows(text),
        _ if !looks_like_json && !extension.contains("json") => csv_cases::rows(text),
        _ if data::is_json_lines(text) || text.trim().is_empty() => by_line(),
        _ if data::value_lines(text).count() == 1 && extension == "jsonl" && !text.trim_start().starts_with('[') => {
            by_line()
        }
        _ => Ok(vec![(0, data::parse_json(text)?)]),
    }
}

/// The cases in a list, in `{"cases": […]}`, or a single one.
fn unwrapped(value: Value) -> Vec<(usize, Value)> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(rows) => rows.into_iter().filter(|row| !row.is_null()).map(|row| (0, row)).collect(),
        Value::Object(object) => match field(&object, &["cases", "test_cases", "tests", "evals"]) {
            Some(cases) => unwrapped(cases.clone()),
            None => vec![(0, object.into())],
        },
        other => vec![(0, other)],
    }
}
