//! One tool's definition: which API it was written for, and where its parts are.

use serde_json::Value;

use super::format::ToolFormat;
use crate::files::data::{Object, as_text, field, same_key, text_field};

const SCHEMA_FIELDS: [&str; 3] = ["inputSchema", "parameters", "parametersJsonSchema"];
/// Agent frameworks' names for it. Something that is no tool may have these too.
const OTHER_SCHEMA_FIELDS: [&str; 9] =
    ["argsSchema", "paramsJsonSchema", "jsonSchema", "schema", "arguments", "args", "params", "inputs", "input"];
/// MCP's Python SDK dumps `input_schema`, as Anthropic spells it, beside these.
const MCP_FIELDS: [&str; 6] = ["title", "output_schema", "annotations", "icons", "meta", "execution"];
const RESPONSES_TYPES: [&str; 14] = [
    "apply_patch",
    "clock",
    "code_interpreter",
    "computer",
    "file_search",
    "image_generation",
    "local_shell",
    "mcp",
    "namespace",
    "programmatic_tool_calling",
    "shell",
    "tool_search",
    "video_read",
    "web_search",
];
const GEMINI_TOOLS: [&str; 12] = [
    "codeExecution",
    "computerUse",
    "enterpriseWebSearch",
    "exaAiSearch",
    "fileSearch",
    "googleMaps",
    "googleSearch",
    "googleSearchRetrieval",
    "mcpServers",
    "parallelAiSearch",
    "retrieval",
    "urlContext",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Function,
    /// OpenAI's, whose input is free text or follows a grammar.
    Custom,
    /// One that its API defines, under a name that cannot change.
    BuiltIn,
}

#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub item: &'a Object,
    /// The key under which the item nests its `fields`, if it does.
    pub nest: Option<&'a str>,
    pub fields: &'a Object,
    pub sort: Sort,
    /// The API whose shape it has.
    pub home: Option<ToolFormat>,
}

impl<'a> Definition<'a> {
    pub fn of(item: &'a Object) -> Definition<'a> {
        let kind = item.get("type").and_then(Value::as_str);
        for (key, fields) in item.iter().filter_map(|(key, value)| Some((key.as_str(), value.as_object()?))) {
            let (sort, home) = match key {
                "function" => (Sort::Function, kind.filter(|&kind| kind == "function").map(|_| ToolFormat::OpenAi)),
                "custom" if kind == Some("custom") => (Sort::Custom, Some(ToolFormat::OpenAi)),
                "toolSpec" => (Sort::Function, Some(ToolFormat::Bedrock)),
                "tool_spec" => (Sort::Function, None),
                _ if ["name", "description", "parameters"].iter().all(|part| fields.contains_key(*part))
                    && ["json_schema", "definition", "spec", "schema"].contains(&key) =>
                {
                    (Sort::Function, None)
                }
                "systemTool" => (Sort::BuiltIn, Some(ToolFormat::Bedrock)),
                _ => continue,
            };
            return Definition { item, nest: Some(key), fields, sort, home };
        }
        let has = |key: &str| item.get(key).is_some_and(|value| !value.is_null());
        let (sort, home) = match kind {
            Some("function") => (Sort::Function, Some(ToolFormat::Responses)),
            _ if has("inputSchema") => (Sort::Function, Some(ToolFormat::Mcp)),
            None | Some("custom") if has("input_schema") && !MCP_FIELDS.iter().any(|key| item.contains_key(*key)) => {
                (Sort::Function, Some(ToolFormat::Anthropic))
            }
            _ if has("input_schema") => (Sort::Function, None),
            Some(kind) if is_anthropic_type(kind) => (Sort::BuiltIn, Some(ToolFormat::Anthropic)),
            Some("custom") if !has("parameters") => (Sort::Custom, Some(ToolFormat::Responses)),
            Some("namespace") if has("tools") => (Sort::BuiltIn, Some(ToolFormat::Responses)),
            Some(kind) if !has("name") && !has("id") && kind != "object" => {
                (Sort::BuiltIn, Some(ToolFormat::Responses))
            }
            Some(_) => (Sort::Function, None),
            None if item.len() == 1 && item.keys().any(|key| is_gemini_tool(key)) => {
                (Sort::BuiltIn, Some(ToolFormat::Gemini))
            }
            None if field(item, &OTHER_SCHEMA_FIELDS).is_some() => (Sort::Function, None),
            None => (Sort::Function, Some(ToolFormat::Gemini)),
        };
        Definition { item, nest: None, fields: item, sort, home }
    }

    /// A built-in tool may have none, and then goes by its server or its type.
    pub fn name(&self) -> Option<String> {
        let of_built_in = || {
            text_field(self.fields, &["server_label", "mcp_server_name", "type"])
                .or_else(|| self.item.keys().next().cloned())
        };
        text_field(self.fields, &["name", "title"]).or_else(|| (self.sort == Sort::BuiltIn).then(of_built_in)?)
    }

    /// Bedrock keeps it under `json`, and Letta inside a second definition.
    pub fn schema(&self) -> Option<&'a Value> {
        let is_schema =
            |it: &&Value| it.is_object() || it.is_array() || it.as_str().is_some_and(|it| it.starts_with('{'));
        let other = || OTHER_SCHEMA_FIELDS.iter().find_map(|name| field(self.fields, &[name]).filter(is_schema));
        let inside = |it: &'a Value| {
            let inner = field(it.as_object().filter(|it| !it.contains_key("properties"))?, &SCHEMA_FIELDS)?;
            inner.get("properties").map(|_| inner)
        };
        let wrapped = || self.fields.iter().filter(|(key, _)| !is_about_results(key)).find_map(|(_, it)| inside(it));
        let schema = field(self.fields, &SCHEMA_FIELDS).or_else(wrapped).or_else(other)?;
        Some(schema.as_object().filter(|it| it.len() == 1).and_then(|it| it.get("json")).unwrap_or(schema))
    }

    /// Where no schema was found, a field that may have been meant as one.
    pub fn unread_schema(&self) -> Option<&'a str> {
        let seems_one = |(key, value): &(&String, &Value)| {
            let is_named = ["schema", "param", "arg", "input"].iter().any(|word| key.to_lowercase().contains(word));
            (is_named || value.get("properties").is_some()) && !is_about_results(key) && !as_text(value).is_empty()
        };
        self.fields.iter().find(seems_one).filter(|_| self.schema().is_none()).map(|(key, _)| key.as_str())
    }

    /// Adds what describes the tool, beside its name and description.
    pub(in crate::source) fn add_words(&self, text: &mut String) {
        self.schema().inspect(|schema| schema_text(schema, text));
        if self.sort == Sort::BuiltIn {
            let members = self.fields.get("tools").and_then(Value::as_array).into_iter().flatten();
            for part in [self.fields].into_iter().chain(members.filter_map(Value::as_object)) {
                let words = ["name", "description", "server_description"].map(|key| text_field(part, &[key]));
                words.iter().flatten().for_each(|words| text.extend([words, "\n"]));
            }
        }
    }
}

fn is_about_results(key: &str) -> bool {
    ["output", "response", "return", "result"].iter().any(|word| key.to_lowercase().contains(word))
}

/// Anthropic ends most types in the date of their version.
fn is_anthropic_type(kind: &str) -> bool {
    let is_date = |end: &str| end.len() == 8 && end.bytes().all(|byte| byte.is_ascii_digit());
    kind.rsplit('_').next().is_some_and(is_date) || kind == "mcp_toolset" || kind.starts_with("tool_search_tool_")
}

pub(super) fn is_gemini_tool(key: &str) -> bool {
    GEMINI_TOOLS.iter().any(|name| same_key(key, name))
}

/// Whether an item is a tool wherever it stands. Some tools look like a skill, and only their place tells.
pub(in crate::source) fn looks_like_tool(item: &Object) -> bool {
    let definition = Definition::of(item);
    let kind = item.get("type").and_then(Value::as_str).unwrap_or_default();
    let is_unmistakable = match (definition.sort, definition.home) {
        (Sort::BuiltIn, Some(ToolFormat::Gemini)) => false,
        (Sort::BuiltIn, Some(ToolFormat::Responses)) => {
            RESPONSES_TYPES.iter().any(|known| kind.starts_with(known)) && !item.contains_key("description")
        }
        (Sort::BuiltIn, _) | (_, Some(ToolFormat::OpenAi | ToolFormat::Bedrock)) => true,
        (Sort::Custom, _) => item.get("format").is_some_and(Value::is_object),
        (Sort::Function, _) => kind == "function",
    };
    let is_wrapped = field(item, &["jsonSchema"]).is_some_and(|inner| inner.get("parameters").is_some());
    is_unmistakable || is_wrapped || field(definition.fields, &SCHEMA_FIELDS).is_some_and(Value::is_object)
}

/// The words of a schema that describe the tool: parameter names, descriptions and allowed values.
fn schema_text(schema: &Value, text: &mut String) {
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
                    ("name" | "description" | "enum" | "const", _) => text.extend([as_text(value).as_str(), "\n"]),
                    ("items" | "anyOf" | "any_of" | "oneOf" | "allOf" | "additionalProperties", _) => {
                        schema_text(value, text)
                    }
                    _ => {}
                }
            }
        }
        _ => {}
    }
}
