//! Settings in JSON, with comments, or in JSON5.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::Value;

use super::Edit;

/// The parser's defaults would accept files that every host rejects.
fn options(is_json5: bool) -> ParseOptions {
    ParseOptions {
        allow_loose_object_property_names: is_json5,
        allow_missing_commas: false,
        allow_single_quoted_strings: is_json5,
        ..ParseOptions::default()
    }
}

pub(super) fn parse(text: &str, is_json5: bool) -> Result<Value, String> {
    jsonc_parser::parse_to_serde_value(text, &options(is_json5)).map_err(|error| error.to_string())
}

pub(super) fn edit(text: &str, edits: &[Edit]) -> Option<String> {
    let root = CstRootNode::parse(text, &options(true)).ok()?;
    for edit in edits {
        let (last, parents) = edit.keys().split_last()?;
        let parent = parents.iter().try_fold(root.object_value_or_set(), |object, key| object.object_value(key))?;
        match edit {
            Edit::Put(_, value) => match parent.get(last) {
                Some(property) => property.set_value(input(value)),
                None => drop(parent.append(last, input(value))),
            },
            Edit::Delete(_) => parent.get(last)?.remove(),
            Edit::Append(_, value) => drop(parent.array_value(last)?.append(input(value))),
            Edit::DeleteItem(_, index) => parent.array_value(last)?.elements().into_iter().nth(*index)?.remove(),
        }
    }
    Some(root.to_string())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
