//! One file that holds many entries: JSON Lines, JSON, YAML or Markdown.

use std::path::Path;

use rayon::prelude::*;
use serde_json::Value;

use super::item::Read;
use super::{Parsed, Source, frontmatter, item, markdown, skill, tool};
use crate::entry::{Item, Kind, Origin};
use crate::error::{Error, Note, Result};
use crate::files::data::{self, Object, Syntax};
use crate::{files, limits};

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

pub(super) fn is_data_file(path: &Path) -> bool {
    let is_resource_fork = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
    matches!(extension(path).as_str(), "json" | "jsonc" | "jsonl" | "ndjson" | "yaml" | "yml") && !is_resource_fork
}

pub(super) fn read(source: &Source, path: &Path) -> Result<Parsed> {
    let extension = extension(path);
    let named_lines = matches!(extension.as_str(), "jsonl" | "ndjson");
    let text = files::read_text(path, if named_lines { limits::LINES_FILE_BYTES } else { limits::DATA_FILE_BYTES })?;
    let content = data::unfenced(&text.content);
    let usual = if source.memory { Kind::Memory } else { Kind::Skill };
    let invalid = |syntax: Syntax| Error::invalid(path, Some(syntax.line).filter(|&line| line > 0), syntax.problem);

    let is_json = named_lines || extension.starts_with("json") || content.trim_start().starts_with('{');
    let items = if content.trim().is_empty() {
        Vec::new()
    } else if matches!(extension.as_str(), "yaml" | "yml") {
        from_values(data::parse_yaml(content).map_err(invalid)?, usual)
    } else if is_json && data::is_json_lines(content) {
        from_lines(content, usual).map_err(invalid)?
    } else if is_json {
        match data::parse_json(content) {
            Ok(value) if value.get("mcpServers").is_some() => {
                return Err(Error::invalid(path, None, "lists MCP servers; pass it to `skillroute serve --servers`"));
            }
            Ok(value) => from_values(vec![value], usual),
            Err(_) if named_lines => from_lines(content, usual).map_err(invalid)?,
            Err(syntax) => return Err(invalid(syntax)),
        }
    } else if is_single_skill(content) {
        return skill::read(source, path);
    } else {
        markdown::items(content).map_err(invalid)?
    };
    if items.len() > limits::ENTRIES {
        return Err(invalid(Syntax::too_many_items()));
    }

    let mut parsed = Parsed::default();
    parsed.notes.extend(text.caveat.map(|caveat| Note::lenient(path, caveat)));
    if items.is_empty() && !source.optional && !source.memory {
        let problem = "holds no entries; a registry has one heading, bullet, row or object for each, with a name";
        return Err(Error::invalid(path, None, problem));
    }
    for (number, (line, item)) in items.into_iter().enumerate() {
        match item {
            Ok((mut entry, pointer)) => {
                let item = Some(Item { number: number as u32, line: line as u32 });
                entry.origin = Origin { source: 0, path: path.to_owned(), item };
                pointer.inspect(|pointer| skill::follow_pointer(source, &mut entry, pointer, &mut parsed));
                parsed.entries.push(entry);
            }
            Err(problem) if line == 0 => {
                parsed.notes.push(Note::skipped(path, format!("item {} {problem}", number + 1)))
            }
            Err(problem) => parsed.notes.push(Note::skipped(path, problem).at(line)),
        }
    }
    Ok(parsed)
}

/// A skill saved under another file name, whose headings are its own sections.
fn is_single_skill(content: &str) -> bool {
    let fields = frontmatter::parse(content).fields;
    ["name", "description"].iter().all(|name| data::field(&fields, &[name]).is_some())
}

fn from_lines(content: &str, usual: Kind) -> Result<Vec<Read>, Syntax> {
    let lines: Vec<(usize, &str)> = data::value_lines(content).take(limits::ENTRIES + 1).collect();
    if lines.len() > limits::ENTRIES {
        return Err(Syntax::too_many_items());
    }
    let read = |&(line, text): &(usize, &str)| match data::parse_json(text) {
        Ok(value) => from_values(vec![value], usual).into_iter().map(|(_, item)| (line, item)).collect(),
        Err(syntax) => vec![(line, Err(syntax.problem))],
    };
    Ok(lines.par_iter().flat_map_iter(read).collect())
}

pub(super) fn from_values(values: Vec<Value>, usual: Kind) -> Vec<Read> {
    let mut items = Vec::new();
    for value in values {
        let usual = if tool::is_tools_array(&value) { Kind::Tool } else { usual };
        collect(value, None, usual, &mut items);
    }
    items
}

/// The kind of the items in a field that wraps them.
fn container_kind(key: &str, usual: Kind) -> Option<Kind> {
    match key.to_ascii_lowercase().as_str() {
        "skills" => Some(Kind::Skill),
        "tools" | "functions" | "functiondeclarations" | "function_declarations" => Some(Kind::Tool),
        "memories" => Some(Kind::Memory),
        "result" | "entries" | "items" | "registry" | "data" => Some(usual),
        _ => None,
    }
}

/// Finds the items in a list, in a wrapper such as `{"tools": […]}`, or in a map from names to items.
fn collect(value: Value, key: Option<&str>, usual: Kind, items: &mut Vec<Read>) {
    let in_api_shape = |object| tool::definitions_in(object, usual == Kind::Tool);
    if let Some(tools) = value.as_object().filter(|_| key.is_none()).and_then(in_api_shape) {
        return items.extend(tools.iter().map(|tool| (0, item::to_entry(tool, Kind::Tool))));
    }
    match (value, key) {
        (Value::Null, _) => {}
        (Value::Array(values), _) => values.into_iter().for_each(|value| collect(value, None, usual, items)),
        (Value::Object(object), _) if is_wrapper(&object) => {
            for (key, value) in object.into_iter().filter(|(_, value)| value.is_array() || value.is_object()) {
                container_kind(&key, usual).inspect(|&kind| collect(value, None, kind, items));
            }
        }
        (Value::Object(mut object), _) if is_item(&object) => {
            if let Some(key) = key.filter(|_| data::field(&object, &["id", "name"]).is_none()) {
                object.shift_insert(0, "name".to_owned(), key.into());
            }
            items.push((0, item::to_entry(&object, usual)));
        }
        (Value::Object(map), _) => map.into_iter().for_each(|(key, value)| collect(value, Some(&key), usual, items)),
        (Value::String(description), Some(key)) => {
            let object = Object::from_iter([("name".into(), key.into()), ("description".into(), description.into())]);
            items.push((0, item::to_entry(&object, usual)));
        }
        _ => items.push((0, Err("is not an object; give it a `name` and a `description`".to_owned()))),
    }
}

fn is_wrapper(object: &Object) -> bool {
    let holds_items = |value: &Value| match value {
        Value::Array(values) => values.iter().any(Value::is_object) || (values.is_empty() && !is_item(object)),
        Value::Object(inner) => !is_item(object) && !is_item(inner),
        _ => false,
    };
    !object.contains_key("kind")
        && object.iter().any(|(key, value)| container_kind(key, Kind::Skill).is_some() && holds_items(value))
}

fn is_item(object: &Object) -> bool {
    let has_text = |name: &&str| data::field(object, &[name]).is_some_and(|value| !value.is_object());
    let is_reply = object.contains_key("jsonrpc");
    let mut telling = ["id", "name", "description", "kind", "body", "type"].iter().chain(&item::POINTER_FIELDS);
    !is_reply && (telling.any(has_text) || object.contains_key("function"))
}
