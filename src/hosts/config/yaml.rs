//! Settings in YAML.

use std::str::FromStr;

use serde_json::Value;
use yaml_edit::{YamlFile, YamlValue};

use super::Edit;

pub(super) fn parse(text: &str) -> Result<Value, String> {
    if is_blank(text) {
        return Ok(Value::Null);
    }
    // Hermes takes the last of a repeated key, as a pasted snippet often leaves one.
    let mut options = serde_saphyr::Options::default();
    options.duplicate_keys = serde_saphyr::DuplicateKeyPolicy::LastWins;
    // The lines after the first quote the file, which may hold a secret.
    serde_saphyr::from_str_with_options(text, options)
        .map_err(|error| error.to_string().lines().next().unwrap_or_default().to_owned())
}

fn is_blank(text: &str) -> bool {
    text.lines().map(str::trim).all(|line| line.is_empty() || line == "---" || line.starts_with('#'))
}

pub(super) fn edit(text: &str, edits: &[Edit]) -> Option<String> {
    // The editor is parsed afresh for each edit, since nodes that it has just made lack their indentation.
    edits.iter().try_fold(text.to_owned(), |text, edit| edit_once(&text, edit))
}

fn edit_once(text: &str, edit: &Edit) -> Option<String> {
    let (last, parents) = edit.keys().split_last()?;
    if is_blank(text) {
        let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        return edit_once(&format!("{text}{end}{last}: null\n"), edit);
    }
    let file = YamlFile::from_str(text).ok()?;
    let top = file.documents().next()?.as_mapping()?;
    let parent = parents.iter().try_fold(top, |mapping, key| mapping.get_mapping(key.as_str()))?;
    let last = last.as_str();
    match edit {
        Edit::Put(_, value) => parent.set(last, node(value)),
        Edit::Delete(_) => drop(parent.remove(last)?),
        Edit::Append(_, value) => parent.get_sequence(last)?.push(node(value)),
        Edit::DeleteItem(_, index) => drop(parent.get_sequence(last)?.remove(*index)?),
    }
    Some(file.to_string())
}

fn node(value: &Value) -> YamlValue {
    match value {
        Value::Null => YamlValue::Scalar(yaml_edit::ScalarValue::null()),
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Into::into),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => YamlValue::Sequence(items.iter().map(node).collect()),
        Value::Object(members) => {
            YamlValue::Mapping(members.iter().map(|(key, value)| (key.clone(), node(value))).collect())
        }
    }
}
