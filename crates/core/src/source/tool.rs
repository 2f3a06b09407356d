//! Tool definitions in MCP, OpenAI and Anthropic shape.

use serde_json::{Value, json};

use crate::files::data::{Object, as_text, field, text_field};

const SCHEMA_FIELDS: [&str; 3] = ["inputSchema", "parameters", "parametersJsonSchema"];

/// Chat Completions nests a definition under `function`; the other shapes do not.
pub(super) fn unwrapped(item: &Object) -> &Object {
    item.get("function").and_then(Value::as_object).unwrap_or(item)
}

pub(super) fn schema_of(definition: &Object) -> Option<&Value> {
    field(definition, &SCHEMA_FIELDS)
}

pub(super) fn looks_like_tool(item: &Object) -> bool {
    schema_of(unwrapped(item)).is_some_and(Value::is_object) || item.get("type").is_some_and(|kind| kind == "function")
}

/// The words of a schema that describe the tool: parameter names, descriptions and allowed values.
pub(super) fn schema_text(schema: &Value, text: &mut String) {
    match schema {
        Value::Array(alternatives) => alternatives.iter().for_each(|schema| schema_text(schema, text)),
        Value::Object(fields) => {
            for (key, value) in fields {
                match (key.as_str(), value) {
                    ("properties" | "$defs" | "definitions", Value::Object(properties)) => {
                        for (name, property) in properties {
                            text.extend([name, " "]);
                            schema_text(property, text);
                        }
                    }
                    ("description" | "enum" | "const", _) => text.extend([as_text(value).as_str(), "\n"]),
                    ("items" | "anyOf" | "oneOf" | "allOf" | "additionalProperties", _) => schema_text(value, text),
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

/// The shapes in which a tools array is sent to a model or a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolFormat {
    /// Chat Completions: `{"type": "function", "function": {…}}`.
    OpenAi,
    /// The Messages API: `{"name", "description", "input_schema"}`.
    Anthropic,
    /// An item of `tools/list`, with its annotations.
    Mcp,
}

/// A stored definition in another shape, under `name`.
pub fn reshape(definition: &str, name: &str, format: ToolFormat) -> Value {
    let item: Object = serde_json::from_str(definition).unwrap_or_default();
    let item = unwrapped(&item);
    let description = text_field(item, &["description"]).unwrap_or_default();
    let schema = schema_of(item).cloned().unwrap_or_else(|| json!({"type": "object", "properties": {}}));
    let with_extras = |mut shaped: Value, extras: &[&str]| {
        for (key, value) in item.iter().filter(|(key, _)| extras.contains(&key.as_str())) {
            shaped[key] = value.clone();
        }
        shaped
    };
    match format {
        ToolFormat::OpenAi => {
            let function = json!({"name": name, "description": description, "parameters": schema});
            json!({"type": "function", "function": with_extras(function, &["strict"])})
        }
        ToolFormat::Anthropic => json!({"name": name, "description": description, "input_schema": schema}),
        ToolFormat::Mcp => with_extras(
            json!({"name": name, "description": description, "inputSchema": schema}),
            &["title", "outputSchema", "annotations", "icons", "_meta"],
        ),
    }
}

/// The name under which a model API accepts a tool. OpenAI and Anthropic allow 64 letters, digits, `_` and `-`, so a
/// qualified id such as `server/tool` becomes `server__tool`, and one that still does not fit ends in its hash.
pub fn callable_name(id: &str, format: ToolFormat) -> String {
    if format == ToolFormat::Mcp {
        return id.to_owned();
    }
    let allowed = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    let joined = id.replace('/', "__");
    let name: String = joined.chars().map(allowed).collect();
    if name.len() <= 64 && name == joined {
        return name;
    }
    format!("{}_{:08x}", &name[..name.len().min(55)], xxhash_rust::xxh3::xxh3_64(id.as_bytes()) as u32)
}
