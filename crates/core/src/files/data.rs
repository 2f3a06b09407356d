//! JSON, JSON Lines and YAML as one value type, and forgiving access to its fields.

use std::path::Path;

use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use crate::error::Error;
use crate::limits;

pub type Object = Map<String, Value>;

/// A parser's complaint. Line 0 stands for "unknown".
#[derive(Debug)]
pub struct Syntax {
    pub line: usize,
    pub problem: String,
}

impl Syntax {
    pub fn new(line: usize, problem: impl Into<String>) -> Syntax {
        Syntax { line, problem: problem.into() }
    }

    pub fn in_file(self, path: &Path) -> Error {
        Error::invalid(path, Some(self.line).filter(|&line| line > 0), self.problem)
    }

    /// A parsed document takes many times the memory of its text.
    pub fn check_size(document: &str) -> Result<(), Syntax> {
        if document.len() <= limits::TREE_BYTES {
            return Ok(());
        }
        let limit = limits::TREE_BYTES >> 20;
        Err(Syntax::new(0, format!("is over the limit of {limit} MiB; split it, or save it as JSON Lines")))
    }

    pub fn too_many_items() -> Syntax {
        Syntax::new(0, format!("has over {} items; split it", limits::ENTRIES))
    }
}

/// The inside of a text that was saved with the code fence of a chat answer around it. Line numbers stay as they were.
pub fn unfenced(text: &str) -> &str {
    let inside = || {
        let opened = text.trim().strip_prefix("```")?.strip_suffix("\n```")?;
        opened.get(opened.find('\n')?..)
    };
    inside().unwrap_or(text)
}

/// Parses JSON. Comments and trailing commas, as editors allow them, are accepted.
pub fn parse_json(text: &str) -> Result<Value, Syntax> {
    let error = match serde_json::from_str(text) {
        Ok(value) => return Ok(value),
        Err(error) => error,
    };
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    if deepest_nesting(text) >= 128 {
        return Err(Syntax::new(error.line(), "JSON is nested over 128 deep; flatten it"));
    }
    let options = jsonc_parser::ParseOptions { allow_missing_commas: false, ..Default::default() };
    match jsonc_parser::parse_to_serde_value::<Value>(text, &options) {
        Ok(value) if value.is_object() || value.is_array() => Ok(value),
        _ => Err(Syntax::new(
            error.line(),
            format!("not valid JSON ({cause} at column {}); correct it there", error.column()),
        )),
    }
}

/// Counts brackets inside strings too, which only ever errs towards refusing text that is already invalid.
fn deepest_nesting(text: &str) -> usize {
    let depths = text.bytes().scan(0usize, |depth, byte| {
        match byte {
            b'[' | b'{' => *depth += 1,
            b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

/// The lines of a JSON Lines text that hold a value, numbered from 1.
pub fn value_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.lines()
        .enumerate()
        .map(|(index, line)| (index + 1, line.trim_start_matches('\u{feff}').trim().trim_end_matches(',')))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#') && !line.starts_with("//"))
}

/// Whether the text has a JSON value on each line, rather than one value over many. A file's extension is often wrong.
pub fn is_json_lines(text: &str) -> bool {
    let mut whole = value_lines(text).take(8).map(|(_, line)| line.starts_with('{') && line.ends_with('}'));
    let opens_a_document = value_lines(text).next().is_some_and(|(_, line)| line.starts_with('[') || line == "{");
    match whole.next() {
        Some(true) => whole.next().is_some(),
        Some(false) => {
            !opens_a_document && whole.any(|whole| whole) && serde_json::from_str::<IgnoredAny>(text).is_err()
        }
        None => false,
    }
}

/// Parses every document of a YAML text, within budgets that stop alias bombs.
pub fn parse_yaml(text: &str) -> Result<Vec<Value>, Syntax> {
    Syntax::check_size(text)?;
    let mut budget = serde_saphyr::Budget::default();
    // Without aliases a document has fewer nodes than bytes, so this scales with honest input only.
    budget.max_nodes = 10_000 + 2 * text.len();
    budget.max_events = 2 * budget.max_nodes;
    budget.max_total_scalar_bytes = (1 << 20) + 8 * text.len();
    budget.max_documents = budget.max_nodes;
    let mut options = serde_saphyr::Options::default();
    options.budget = Some(budget);
    options.with_snippet = false;
    options.strict_booleans = true;
    options.leading_zero_numbers_as_strings = true;
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
        let message = error.to_string();
        let cause = message.lines().next().unwrap_or_default().split(" at line ").next().unwrap_or_default();
        Syntax::new(
            error.location().map_or(0, |location| location.line() as usize),
            format!("not valid YAML ({cause})"),
        )
    })
}

/// Whether two field names are the same but for case and separators: `when_to_use`, `When to use`, `whenToUse`.
pub fn same_key(written: &str, wanted: &str) -> bool {
    fn letters(key: &str) -> impl Iterator<Item = char> {
        key.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase())
    }
    letters(written).eq(letters(wanted))
}

/// The first of `names` that the object has, not counting nulls.
pub fn field<'a>(object: &'a Object, names: &[&str]) -> Option<&'a Value> {
    names.iter().find_map(|name| {
        let value = object.get(*name).or_else(|| object.iter().find(|(key, _)| same_key(key, name)).map(|(_, v)| v));
        value.filter(|value| !value.is_null())
    })
}

/// A field as trimmed text; `None` when it is absent or blank.
pub fn text_field(object: &Object, names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| Some(as_text(field(object, &[name])?)).filter(|text| !text.is_empty()))
}

/// Any value as text: YAML makes numbers, lists and maps out of what an author meant as a sentence.
pub fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().trim_start_matches(super::long_numbers::MARK).to_owned(),
        Value::Array(items) => items.iter().map(as_text).collect::<Vec<_>>().join(", "),
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| format!("{key}: {}", as_text(value))).collect::<Vec<_>>().join("; ")
        }
        other => other.to_string(),
    }
}

/// A list of texts, from a list or from a single value.
pub fn as_list(value: &Value) -> Vec<String> {
    let items = match value {
        Value::Array(items) => items.iter().map(as_text).collect(),
        single => vec![as_text(single)],
    };
    items.into_iter().filter(|item| !item.is_empty()).collect()
}

/// A yes or no in any usual spelling.
pub fn flag_field(object: &Object, names: &[&str]) -> Option<bool> {
    match text_field(object, names)?.to_lowercase().as_str() {
        "true" | "yes" | "y" | "on" | "1" => Some(true),
        "false" | "no" | "n" | "off" | "0" => Some(false),
        _ => None,
    }
}
