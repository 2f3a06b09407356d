//! A host's settings file: read as one JSON value whatever its format, and edited with its comments and order kept.
//!
//! Every edit is made twice, on the text and on the plain value. The text is used only if it parses to that value.

mod change;
mod json;
mod merge;
mod toml;
mod yaml;

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use serde_json::{Map, Value};

use change::Edit;
pub(crate) use change::{Change, Step, place_of_hook};

use super::HostError;

const BYTE_ORDER_MARK: &str = "\u{feff}";
/// Claude Code's state file, the largest that we read, stays far below this.
const MAX_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy)]
enum Format {
    Json,
    Toml,
    Yaml,
}

impl Format {
    fn of(path: &Path) -> Self {
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("toml") => Self::Toml,
            Some("yaml" | "yml") => Self::Yaml,
            _ => Self::Json,
        }
    }
}

/// The file's text, or `None` if it does not exist.
pub(crate) fn read_text(path: &Path) -> Result<Option<String>, HostError> {
    match fs::metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        Err(error) => return Err(HostError::io("read", path, error)),
        Ok(found) if !found.is_file() => return Err(HostError::unreadable(path, "it is not a regular file")),
        Ok(found) if found.len() > MAX_BYTES => return Err(HostError::unreadable(path, "it is larger than 64 MiB")),
        Ok(_) => {}
    }
    let bytes = fs::read(path).map_err(|error| HostError::io("read", path, error))?;
    String::from_utf8(bytes).map(Some).map_err(|_| HostError::unreadable(path, "it is not saved as UTF-8"))
}

/// The settings in `path`. A host runs on its defaults when a file is missing or broken, and so do we.
pub(crate) fn read_or_empty(path: &Path) -> Value {
    read_text(path).ok().flatten().and_then(|text| parse(path, &text).ok()).unwrap_or_default()
}

/// The settings in `text`, always an object. `path` tells the format.
pub(crate) fn parse(path: &Path, text: &str) -> Result<Value, HostError> {
    let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    let parsed = match Format::of(path) {
        Format::Json => json::parse(text, true),
        Format::Toml => toml::parse(text),
        Format::Yaml => yaml::parse(text),
    };
    match parsed.map_err(|cause| HostError::unreadable(path, cause))? {
        Value::Null => Ok(Value::Object(Map::new())),
        object @ Value::Object(_) => Ok(object),
        _ => Err(HostError::unreadable(path, "its top level is not a set of keys and values")),
    }
}

/// Any JSON is read as JSON5, which most hosts reject. An edit of such a file would have no effect there.
pub(crate) fn refuse_json5(path: &Path) -> Result<(), HostError> {
    let text = read_text(path).ok().flatten().filter(|text| parse(path, text).is_ok()).unwrap_or_default();
    match Format::of(path) {
        Format::Json => json::parse(text.trim_start_matches(BYTE_ORDER_MARK), false).map(drop),
        Format::Toml | Format::Yaml => Ok(()),
    }
    .map_err(|cause| HostError::unreadable(path, cause))
}

/// Makes the changes that do not hold yet. Returns the new text, and how to take each of them back.
pub(crate) fn apply<'a>(
    path: &Path,
    text: &str,
    changes: impl IntoIterator<Item = &'a Change>,
) -> Result<(String, Vec<Step>), HostError> {
    let mut model = parse(path, text)?;
    let (mut edits, mut steps) = (Vec::new(), Vec::new());
    for change in changes {
        steps.extend(change.make(&mut model, &mut edits).map_err(|cause| HostError::unreadable(path, cause))?);
    }
    Ok((rewrite(path, text, &edits, &model)?, steps))
}

/// Takes back those of `steps` that still stand. What the user has changed since is left as it is.
pub(crate) fn undo(path: &Path, text: &str, steps: &[Step]) -> Result<String, HostError> {
    let mut model = parse(path, text)?;
    let mut edits = Vec::new();
    for step in steps.iter().rev() {
        step.take_back(&mut model, &mut edits);
    }
    rewrite(path, text, &edits, &model)
}

/// The same, where `original` is the text that the steps were made in. What they removed then comes back as it was
/// written, comments included.
pub(crate) fn restore(path: &Path, text: &str, original: &str, steps: &[Step]) -> Result<String, HostError> {
    let undone = undo(path, text, steps)?;
    let written = apply(path, original, steps.iter().map(|step| &step.change)).ok();
    let merged = written.and_then(|(written, _)| merge::lines(&written, [original, text]));
    Ok(merged.filter(|merged| parse(path, merged).ok() == parse(path, &undone).ok()).unwrap_or(undone))
}

fn rewrite(path: &Path, text: &str, edits: &[Edit], expected: &Value) -> Result<String, HostError> {
    if edits.is_empty() {
        return Ok(text.to_owned());
    }
    let (mark, body) = text.strip_prefix(BYTE_ORDER_MARK).map_or(("", text), |body| (BYTE_ORDER_MARK, body));
    let crlf = body.contains("\r\n") && body.matches('\n').count() == body.matches("\r\n").count();
    let body = if crlf { body.replace("\r\n", "\n") } else { body.to_owned() };
    let edited = match Format::of(path) {
        Format::Json => json::edit(&body, edits),
        Format::Toml => toml::edit(&body, edits),
        Format::Yaml => yaml::edit(&body, edits),
    };
    edited
        .filter(|edited| parse(path, edited).is_ok_and(|found| found == *expected))
        .map(|edited| format!("{mark}{}", if crlf { edited.replace('\n', "\r\n") } else { edited }))
        .ok_or_else(|| HostError::Uneditable { path: path.to_owned(), keys: edits[0].keys().join(".") })
}

/// A setting that hosts accept as one string or as a list of them.
pub(crate) fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(one) => vec![one],
        Value::Array(many) => many.iter().filter_map(Value::as_str).collect(),
        _ => Vec::new(),
    }
}

/// What `keys` lead to, or null.
pub(crate) fn at<'a>(settings: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().fold(settings, |value, key| &value[key])
}

/// The members of an object, or none.
pub(crate) fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The items of a list, or none.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests;
