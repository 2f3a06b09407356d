//! One definition in the shape of one API. In its own it stays as it is, but for what that API is known to refuse.

use serde_json::{Value, json};

use super::flatten::{dangling, flattened};
use super::schema::{Repair, gathered, has_type, is_openapi};
use crate::files::data::{Object, field, same_key, text_field};
use crate::files::long_numbers;
use crate::source::tool::{Definition, Sort, ToolFormat};

/// What a registry says to us about a tool, and no API would take.
const OUR_FIELDS: [&str; 16] = [
    "id",
    "kind",
    "group",
    "category",
    "tags",
    "keywords",
    "triggers",
    "trigger",
    "when_to_use",
    "metadata",
    "disable-model-invocation",
    "body",
    "content",
    "instructions",
    "text",
    "summary",
];
const GEMINI_FIELDS: [&str; 7] =
    ["name", "description", "parameters", "parametersJsonSchema", "response", "responseJsonSchema", "behavior"];
const MCP_EXTRAS: [&str; 6] = ["title", "outputSchema", "annotations", "icons", "execution", "_meta"];
const MCP_INNER_FIELDS: [&str; 6] =
    ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint", "mimeType", "taskSupport"];

#[derive(Clone)]
pub(super) struct Shaped {
    pub value: Value,
    pub sort: Sort,
    /// The top of its schema was merged, and now allows more.
    pub is_loosened: bool,
    /// A field that may hold its parameters, and could not be read.
    pub unread: Option<String>,
}

impl Shaped {
    pub fn of(value: Value) -> Shaped {
        Shaped { value, sort: Sort::Function, is_loosened: false, unread: None }
    }

    /// Its description and its schema.
    pub fn parts(&self) -> (String, &Value) {
        let Some(written) = self.value.as_object().map(Definition::of) else { return (String::new(), &Value::Null) };
        (text_field(written.fields, &["description"]).unwrap_or_default(), written.schema().unwrap_or(&Value::Null))
    }
}

/// An error says why the API cannot take it.
pub(super) fn shape(definition: &str, name: &str, format: ToolFormat) -> Result<Shaped, String> {
    let item: Object =
        serde_json::from_str(&long_numbers::protect(definition)).map_err(|_| "its definition is nested too deep")?;
    let written = Definition::of(&item);
    let (sort, is_home) = (written.sort, written.home == Some(format));
    let whole = |value: Value| Ok(Shaped { sort, ..Shaped::of(value) });
    match sort {
        Sort::BuiltIn if is_home => whole(without_ours(&item).into_iter().filter(|(_, it)| !it.is_null()).collect()),
        Sort::BuiltIn => Err(format!("it is built into {}", written.home.unwrap_or(format).api())),
        Sort::Custom if is_home => whole(nested(&written, renamed(&written, name))),
        Sort::Custom if format.is_openai() => whole(custom(&written, name, format)),
        Sort::Custom => Err("it is a custom tool, whose input only OpenAI's APIs take as text".to_owned()),
        Sort::Function => function(&written, name, format),
    }
}

fn without_ours(fields: &Object) -> Object {
    let mut fields = fields.clone();
    fields.retain(|key, _| !OUR_FIELDS.iter().any(|ours| same_key(key, ours)));
    fields
}

/// An SDK's dump has null for what is not set, which OpenAI's and Anthropic's APIs take in few places.
fn renamed(written: &Definition, name: &str) -> Object {
    let takes_null = |key: &str| match (written.home, written.sort) {
        (Some(ToolFormat::Gemini | ToolFormat::Mcp), _) => true,
        (Some(ToolFormat::Responses), Sort::Function) => ["description", "parameters", "strict"].contains(&key),
        (Some(ToolFormat::OpenAi), Sort::Function) => key == "strict",
        _ => false,
    };
    let mut fields = without_ours(written.fields);
    fields.retain(|key, value| !value.is_null() || takes_null(key));
    fields.insert("name".into(), name.into());
    fields
}

/// Puts the fields back where the definition had them.
fn nested(written: &Definition, fields: Object) -> Value {
    let Some(nest) = written.nest else { return fields.into() };
    let mut item = without_ours(written.item);
    // A map from names to tools adds one here.
    item.shift_remove("name");
    item.insert(nest.to_owned(), fields.into());
    item.into()
}

/// Chat Completions nests the tool, and its grammar too.
fn custom(written: &Definition, name: &str, format: ToolFormat) -> Value {
    let mut tool =
        if format == ToolFormat::OpenAi { json!({"name": name}) } else { json!({"type": "custom", "name": name}) };
    text_field(written.fields, &["description"]).into_iter().for_each(|text| tool["description"] = text.into());
    if let Some(input) = written.fields.get("format").filter(|input| input["type"] == "grammar") {
        let grammar = input.get("grammar").unwrap_or(input);
        let (syntax, definition) = (&grammar["syntax"], &grammar["definition"]);
        tool["format"] = match format {
            ToolFormat::OpenAi => json!({"type": "grammar", "grammar": {"syntax": syntax, "definition": definition}}),
            _ => json!({"type": "grammar", "syntax": syntax, "definition": definition}),
        };
    }
    if format == ToolFormat::OpenAi { json!({"type": "custom", "custom": tool}) } else { tool }
}

/// The key of its schema, if it has the very shape of this API, and so needs no translation.
fn own_schema_key<'a>(written: &Definition<'a>, format: ToolFormat) -> Option<&'a str> {
    let fields = written.fields;
    let is_declaration =
        || without_ours(fields).keys().all(|key| GEMINI_FIELDS.iter().any(|known| same_key(key, known)));
    let key = match format {
        _ if written.home != Some(format) => return None,
        ToolFormat::OpenAi | ToolFormat::Responses => "parameters",
        ToolFormat::Anthropic => "input_schema",
        ToolFormat::Mcp | ToolFormat::Bedrock => "inputSchema",
        ToolFormat::Gemini if !is_declaration() => return None,
        ToolFormat::Gemini => {
            let mut given = fields.iter().filter(|(key, value)| key.starts_with("parameters") && !value.is_null());
            let key = given.next().map_or("parameters", |(key, _)| key);
            (given.next().is_none() && (key != "parameters" || written.schema().is_none_or(is_openapi)))
                .then_some(key)?
        }
    };
    let in_place = fields.get(key).filter(|it| !it.is_null());
    let in_place = if format == ToolFormat::Bedrock { Some(in_place?.get("json")?) } else { in_place };
    let is_described = match fields.get("description") {
        Some(Value::String(text)) => !text.is_empty() || format != ToolFormat::Bedrock,
        Some(Value::Null) | None => text_field(fields, &["description", "summary"]).is_none(),
        Some(_) => false,
    };
    (in_place == written.schema() && is_described).then_some(key)
}

fn function(written: &Definition, name: &str, format: ToolFormat) -> Result<Shaped, String> {
    let own_key = own_schema_key(written, format);
    let (schema, is_loosened) = match (written.schema(), own_key) {
        (None, Some(_)) => (None, false),
        (Some(schema), Some("parameters")) if format == ToolFormat::Gemini && is_one_object(schema) => (None, false),
        _ => fitted(written, format, own_key.is_some()).map(|(schema, is_loosened)| (Some(schema), is_loosened))?,
    };
    let is_strict = written.fields.get("strict").and_then(Value::as_bool).filter(|_| !is_loosened);
    let value = match own_key.filter(|&key| format != ToolFormat::Gemini || key != "parameters" || schema.is_none()) {
        Some(key) => {
            let mut fields = renamed(written, name);
            fields.get_mut("strict").filter(|_| is_loosened).into_iter().for_each(|flag| *flag = false.into());
            let wrapped = |schema| if format == ToolFormat::Bedrock { json!({"json": schema}) } else { schema };
            fields.extend(schema.map(|schema| (key.to_owned(), wrapped(schema))));
            nested(written, fields)
        }
        None => {
            let schema = schema.unwrap_or_default();
            // Each vendor allows another part of JSON Schema in a strict tool.
            let is_strict = is_strict.filter(|&is_strict| match written.home {
                Some(home) if home == format || home.is_openai() && format.is_openai() => true,
                _ => format.is_openai() && (!is_strict || is_closed(&schema)),
            });
            let description = text_field(written.fields, &["description", "summary"]).unwrap_or_default();
            let mut value = plain(name, &description, schema, is_strict, format);
            value
                .as_object_mut()
                .filter(|_| format == ToolFormat::Mcp)
                .into_iter()
                .for_each(|it| it.extend(mcp_extras(written)));
            value
        }
    };
    Ok(Shaped { is_loosened, unread: written.unread_schema().map(str::to_owned), ..Shaped::of(value) })
}

fn is_one_object(schema: &Value) -> bool {
    schema["type"].as_str().is_some_and(|name| name.eq_ignore_ascii_case("object"))
        && schema["anyOf"].is_null()
        && schema["any_of"].is_null()
}

/// A function with nothing that only one API knows.
pub(super) fn plain(
    name: &str,
    description: &str,
    schema: Value,
    is_strict: Option<bool>,
    format: ToolFormat,
) -> Value {
    let with_strict = |mut fields: Value| {
        is_strict.into_iter().for_each(|flag| fields["strict"] = flag.into());
        fields
    };
    let never_empty = if description.is_empty() { name } else { description };
    match format {
        ToolFormat::OpenAi => {
            let function = with_strict(json!({"name": name, "description": description, "parameters": schema}));
            json!({"type": "function", "function": function})
        }
        // Unless it is told otherwise, this API makes every parameter a required one.
        ToolFormat::Responses => with_strict(
            json!({"type": "function", "name": name, "description": description, "parameters": schema, "strict": false}),
        ),
        ToolFormat::Anthropic => with_strict(json!({"name": name, "description": description, "input_schema": schema})),
        ToolFormat::Mcp => json!({"name": name, "description": description, "inputSchema": schema}),
        ToolFormat::Gemini => json!({"name": name, "description": never_empty, "parametersJsonSchema": schema}),
        ToolFormat::Bedrock => {
            let spec = json!({"name": name, "description": never_empty, "inputSchema": {"json": schema}});
            json!({"toolSpec": with_strict(spec)})
        }
    }
}

/// Its schema as the API takes it, and whether that allows more than it did.
fn fitted(written: &Definition, format: ToolFormat, is_own: bool) -> Result<(Value, bool), String> {
    let mut schema = gathered(match written.schema() {
        None => json!({"type": "object", "properties": {}}),
        Some(Value::String(text)) => serde_json::from_str(&long_numbers::protect(text)).unwrap_or_default(),
        Some(schema) => schema.clone(),
    })?;
    let is_shouted = schema["type"] == "OBJECT";
    if is_own && format == ToolFormat::Mcp && schema["type"] == "object"
        || is_own && format.is_openai() && schema == json!({})
    {
        return Ok((schema, false));
    }
    let is_declared = written.home == Some(ToolFormat::Gemini) && field(written.fields, &["parameters"]).is_some();
    let needs_items = format.is_openai() || format == ToolFormat::Gemini && !is_own;
    let repair = Repair { from_openapi: is_shouted || is_declared, is_foreign: !is_own, needs_items };
    let mut references = repair.run(&mut schema)?;
    let merged = if format == ToolFormat::Mcp { None } else { flattened(&schema)? };
    let is_loosened =
        merged.is_some() && ["anyOf", "oneOf", "not", "enum", "const"].iter().any(|key| schema.get(key).is_some());
    if let Some(merged) = merged {
        schema = merged;
        references = repair.run(&mut schema)?;
    }
    let is_lost = |to: &&String| match to.strip_prefix('#') {
        Some(path) => path.starts_with('/') && !path.contains('%') && schema.pointer(path).is_none(),
        None => !is_own,
    };
    references.iter().find(is_lost).map_or(Ok(()), |to| Err(dangling(to)))?;
    let top = schema.as_object_mut().filter(|top| !top.contains_key("type") || has_type(top, "object"));
    let top = top.ok_or("its schema is not that of an object")?;
    top.insert("type".into(), "object".into());
    if !is_own && format.is_openai() {
        top.entry("properties").or_insert(json!({}));
    } else if !is_own && format == ToolFormat::Gemini {
        top.shift_remove("$schema");
    }
    // Bedrock's most used models are Anthropic's.
    if format == ToolFormat::Anthropic || format == ToolFormat::Bedrock && !is_own {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        let mut names = top.get("properties").and_then(Value::as_object).into_iter().flat_map(Object::keys);
        if let Some(name) = names.find(|name| !(1..=64).contains(&name.len()) || !name.chars().all(is_allowed)) {
            let name = crate::text::start_of(name, 80);
            return Err(format!("its parameter {name:?} must have 1 to 64 ASCII letters, digits, `_`, `.` or `-`"));
        }
    }
    Ok((schema, is_loosened))
}

/// OpenAI's rule for a strict tool: each object requires all its properties and allows no other.
fn is_closed(schema: &Value) -> bool {
    match schema {
        Value::Array(all) => all.iter().all(is_closed),
        Value::Object(node) => {
            let is_required =
                |name: &String| schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
            let mut names = schema["properties"].as_object().into_iter().flat_map(Object::keys);
            (!has_type(node, "object") || schema["additionalProperties"] == false && names.all(is_required))
                && ["oneOf", "allOf", "not", "if"].iter().all(|key| !node.contains_key(*key))
                && node.values().all(is_closed)
        }
        _ => true,
    }
}

/// MCP's further fields, as the protocol spells them even where an SDK dumped them in snake case.
fn mcp_extras(written: &Definition) -> impl Iterator<Item = (String, Value)> {
    fn respelled(value: &Value) -> Value {
        let spelled =
            |key: &str| MCP_INNER_FIELDS.into_iter().find(|known| same_key(key, known)).unwrap_or(key).to_owned();
        match value {
            Value::Array(all) => all.iter().map(respelled).collect(),
            Value::Object(all) => {
                all.iter().filter(|(_, it)| !it.is_null()).map(|(key, it)| (spelled(key), it.clone())).collect()
            }
            other => other.clone(),
        }
    }
    let fields = written.fields;
    MCP_EXTRAS.into_iter().filter_map(move |key| {
        let value = field(fields, &[key])?;
        Some((key.to_owned(), if key == "outputSchema" || key == "_meta" { value.clone() } else { respelled(value) }))
    })
}
