//! Turns a schema as people and SDKs write it into JSON Schema 2020-12. A valid one stays as it is.

use serde_json::{Value, json};

use crate::files::data::{Object, as_text, same_key};
use crate::files::long_numbers;

const TYPES: [(&str, &[&str]); 7] = [
    ("object", &["dict"]),
    ("array", &["list", "tuple"]),
    ("string", &["str"]),
    ("number", &["float", "double"]),
    ("integer", &["int", "long"]),
    ("boolean", &["bool"]),
    ("null", &[]),
];
const ONE_SCHEMA: [&str; 10] = [
    "items",
    "additionalProperties",
    "not",
    "if",
    "then",
    "else",
    "contains",
    "propertyNames",
    "unevaluatedItems",
    "unevaluatedProperties",
];
const LISTS: [&str; 4] = ["anyOf", "oneOf", "allOf", "prefixItems"];
const MAPS: [&str; 5] = ["properties", "patternProperties", "$defs", "definitions", "dependentSchemas"];
const COUNTS: [&str; 6] = ["minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties"];
const BOUNDS: [&str; 5] = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];
const TEXTS: [&str; 5] = ["description", "title", "pattern", "format", "$ref"];
const FLAGS: [&str; 4] = ["uniqueItems", "deprecated", "readOnly", "writeOnly"];
/// All that Gemini's `parameters` may hold, beside [`COUNTS`]. They are a part of OpenAPI.
const OPENAPI: [&str; 19] = [
    "type",
    "format",
    "title",
    "description",
    "nullable",
    "enum",
    "items",
    "properties",
    "required",
    "minimum",
    "maximum",
    "pattern",
    "example",
    "default",
    "anyOf",
    "propertyOrdering",
    "additionalProperties",
    "ref",
    "defs",
];

fn openapi_keyword(key: &str) -> Option<&'static str> {
    OPENAPI.into_iter().chain(COUNTS).find(|known| same_key(key, known)).filter(|_| !key.starts_with('$'))
}

/// Whether Gemini takes it as `parameters`. Only Vertex AI takes `additionalProperties` there.
pub(super) fn is_openapi(schema: &Value) -> bool {
    let is_known = |(key, value): (&String, &Value)| match openapi_keyword(key) {
        Some(_) if value.is_null() => true,
        None | Some("additionalProperties") => false,
        Some("type") => TYPES.iter().any(|(name, _)| value.as_str().is_some_and(|it| it.eq_ignore_ascii_case(name))),
        Some("enum" | "required") => value.as_array().is_some_and(|all| all.iter().all(Value::is_string)),
        Some("items") => is_openapi(value),
        Some("anyOf") => value.as_array().is_some_and(|all| all.iter().all(is_openapi)),
        Some("properties" | "defs") => value.as_object().is_some_and(|all| all.values().all(is_openapi)),
        Some(_) => true,
    };
    let lacks_items = (schema["type"] == "array" || schema["type"] == "ARRAY") && schema["items"].is_null();
    schema.as_object().is_some_and(|node| node.iter().all(is_known)) && !lacks_items
}

#[derive(Clone, Copy)]
pub(super) struct Repair {
    /// It may be spelled as Gemini spells it.
    pub from_openapi: bool,
    /// It was written for another API, which may have taken `nullable`.
    pub is_foreign: bool,
    /// The API refuses an array without `items`.
    pub needs_items: bool,
}

impl Repair {
    /// An error says what cannot be repaired. Returns the references that it met.
    pub fn run(self, schema: &mut Value) -> Result<Vec<String>, String> {
        let mut references = Vec::new();
        self.node(schema, &mut references).map(|()| references)
    }

    fn node(self, schema: &mut Value, references: &mut Vec<String>) -> Result<(), String> {
        let node = match schema {
            Value::Object(node) => node,
            Value::Bool(_) => return Ok(()),
            Value::String(name) => {
                *schema = json!({"type": name});
                return self.node(schema, references);
            }
            other => return Err(format!("its schema has {} where an object belongs", excerpt(other))),
        };
        if self.from_openapi {
            respell(node);
        }
        node.retain(|key, value| !value.is_null() || key == "default" || key == "const");
        repair_type(node)?;
        if self.from_openapi {
            translate_values(node);
        }
        if self.from_openapi || self.is_foreign {
            translate_nullable(node);
        }
        update_drafts(node);
        if self.needs_items && has_type(node, "array") {
            node.entry("items").or_insert(json!({}));
        }
        for (key, value) in node.iter_mut() {
            let key = key.as_str();
            if let Some(number) = value.as_str().filter(|_| COUNTS.contains(&key) || BOUNDS.contains(&key)) {
                *value = number.parse().map_or_else(|_| value.clone(), Value::Number);
            }
            let is_sound = match &mut *value {
                inner if ONE_SCHEMA.contains(&key) => self.node(inner, references).map(|()| true)?,
                Value::Array(all) if LISTS.contains(&key) && !all.is_empty() => {
                    all.iter_mut().try_for_each(|inner| self.node(inner, references)).map(|()| true)?
                }
                Value::Object(all) if MAPS.contains(&key) => {
                    all.values_mut().try_for_each(|inner| self.node(inner, references)).map(|()| true)?
                }
                _ if LISTS.contains(&key) || MAPS.contains(&key) => false,
                it if BOUNDS.contains(&key) && long_numbers::is_protected(it) => true,
                it if COUNTS.contains(&key) => it.as_f64().is_some_and(|count| count >= 0.0 && count.fract() == 0.0),
                it if BOUNDS.contains(&key) => it.as_f64().is_some_and(|bound| bound > 0.0 || key != "multipleOf"),
                it if TEXTS.contains(&key) => it.is_string(),
                it if FLAGS.contains(&key) => it.is_boolean(),
                it if key == "required" => it.as_array().is_some_and(|all| all.iter().all(Value::is_string)),
                it => it.is_array() || key != "enum" && key != "examples",
            };
            if !is_sound {
                return Err(format!("`{key}` cannot be {} in a schema", excerpt(value)));
            }
        }
        references.extend(node.get("$ref").and_then(Value::as_str).map(str::to_owned));
        Ok(())
    }
}

/// Parameters that are listed, or mapped by their names, become the properties of an object.
pub(super) fn gathered(schema: Value) -> Result<Value, String> {
    let named = |parameter: Value| match parameter {
        Value::String(name) => Ok((name, json!({}))),
        Value::Object(mut fields) if fields.get("name").is_some_and(Value::is_string) => {
            let name = fields.shift_remove("name").as_ref().map(as_text).unwrap_or_default();
            // OpenAPI keeps the type apart from where the parameter goes.
            fields.shift_remove("in");
            let inner = fields.shift_remove("schema");
            fields.extend(inner.as_ref().and_then(Value::as_object).cloned().unwrap_or_default());
            Ok((name, fields.into()))
        }
        other => Err(format!("its parameter {} has no `name`", excerpt(&other))),
    };
    let is_parameter = |(key, value): (&String, &Value)| match value.as_str() {
        Some(name) => key != "type" && TYPES.iter().any(|(known, others)| *known == name || others.contains(&name)),
        None => value.is_object() && ![&ONE_SCHEMA[1..], &MAPS].concat().contains(&key.as_str()),
    };
    let properties: Object = match schema {
        Value::Array(parameters) => parameters.into_iter().map(named).collect::<Result<_, _>>()?,
        Value::Object(map) if !map.is_empty() && map.iter().all(is_parameter) => map,
        schema => return Ok(schema),
    };
    Ok(json!({"type": "object", "properties": properties}))
}

fn excerpt(value: &Value) -> String {
    crate::text::start_of(&value.to_string(), 40).to_owned()
}

pub(super) fn has_type(node: &Object, name: &str) -> bool {
    node.get("type").is_some_and(|it| it == name || it.as_array().is_some_and(|all| all.contains(&name.into())))
}

/// Gemini's Python SDK dumps every keyword, in snake case, with null for those that are not set.
fn respell(node: &mut Object) {
    let is_dump = node.contains_key("any_of") || node.contains_key("anyOf") && node.contains_key("propertyOrdering");
    for (key, value) in std::mem::take(node) {
        match (openapi_keyword(&key), value) {
            (Some("propertyOrdering"), _) => None,
            (_, Value::Null) if is_dump => None,
            (Some("defs"), value) => node.insert("$defs".into(), value),
            (Some("ref"), Value::String(to)) => node.insert("$ref".into(), to.replace("#/defs/", "#/$defs/").into()),
            (known, value) => node.insert(known.map_or(key, str::to_owned), value),
        };
    }
}

/// Gemini spells every allowed value as a string.
fn translate_values(node: &mut Object) {
    let is_numeric = has_type(node, "integer") || has_type(node, "number");
    node.retain(|key, value| key != "format" || value != "enum");
    if let Some(Value::Array(allowed)) = node.get_mut("enum") {
        for value in allowed.iter_mut().filter(|_| is_numeric) {
            *value = value.as_str().and_then(|it| it.parse().ok()).map_or_else(|| value.clone(), Value::Number);
        }
    }
}

/// OpenAPI has `nullable` for a type.
fn translate_nullable(node: &mut Object) {
    let is_nullable = node.shift_remove("nullable").is_some_and(|flag| flag == true);
    if let Some(Value::Array(allowed)) = node.get_mut("enum") {
        allowed.extend((is_nullable && !allowed.contains(&Value::Null)).then_some(Value::Null));
    }
    if let Some(name) = node.get_mut("type").filter(|name| is_nullable && name.is_string() && **name != "null") {
        *name = json!([name, "null"]);
    } else if let Some(Value::Array(names)) = node.get_mut("type").filter(|_| is_nullable) {
        names.extend((!names.contains(&json!("null"))).then(|| json!("null")));
    } else if let Some(Value::Array(alternatives)) = node.get_mut("anyOf").filter(|_| is_nullable) {
        alternatives.push(json!({"type": "null"}));
    }
}

fn repair_type(node: &mut Object) -> Result<(), String> {
    let Some(written) = node.get_mut("type") else { return Ok(()) };
    let mut names = Vec::new();
    for name in written.as_array().map_or(std::slice::from_ref(&*written), Vec::as_slice) {
        let lower = name.as_str().unwrap_or("null").to_ascii_lowercase();
        match TYPES.iter().find(|(known, others)| *known == lower || others.contains(&lower.as_str())) {
            Some((known, _)) if name.is_string() || name.is_null() => {
                names.extend((!names.contains(known)).then_some(*known))
            }
            _ if lower == "any" || lower == "type_unspecified" => {
                names.clear();
                break;
            }
            _ => return Err(format!("{} is no type in JSON Schema", excerpt(name))),
        }
    }
    match names[..] {
        [] => drop(node.shift_remove("type")),
        [name] if !written.is_array() => *written = name.into(),
        _ => *written = names.into(),
    }
    Ok(())
}

/// What earlier drafts spelled otherwise.
fn update_drafts(node: &mut Object) {
    for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if node.get(exclusive).is_some_and(Value::is_boolean)
            && node.shift_remove(exclusive).is_some_and(|flag| flag == true)
            && let Some(bound) = node.shift_remove(bound)
        {
            node.insert(exclusive.into(), bound);
        }
    }
    if let Some(places) = node.get("items").and_then(Value::as_array).cloned() {
        node["items"] = node.shift_remove("additionalItems").unwrap_or(json!({}));
        node.extend((!places.is_empty()).then(|| ("prefixItems".into(), places.into())));
    }
    // PHP writes an empty map as a list.
    node.get_mut("properties").filter(|it| **it == json!([])).into_iter().for_each(|it| *it = json!({}));
    node.retain(|key, value| key != "required" || !value.is_boolean());
    let properties = node.get("properties").and_then(Value::as_object).into_iter().flatten();
    let marked: Vec<Value> = properties.filter(|(_, it)| it["required"] == true).map(|(name, _)| json!(name)).collect();
    if !marked.is_empty() {
        node.entry("required").or_insert(json!([]));
    }
    if let Some(Value::Array(required)) = node.get_mut("required") {
        let mut seen = rustc_hash::FxHashSet::default();
        required.extend(marked);
        required.retain(|name| seen.insert(name.to_string()));
    }
}
