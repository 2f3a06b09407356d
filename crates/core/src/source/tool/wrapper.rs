//! Finds definitions in what the APIs put around them.

use serde_json::Value;

use super::definition::{Definition, Sort, is_gemini_tool, looks_like_tool};
use crate::files::data::{Object, field, same_key};

const DECLARATIONS: &str = "functionDeclarations";

/// The definitions in an object that a registry's usual wrappers and items would mistake. `is_expected` says that it
/// stands among tools.
pub(in crate::source) fn definitions_in(object: &Object, is_expected: bool) -> Option<Vec<Object>> {
    // Bedrock's request, and the arguments of Gemini's SDK.
    let configured = ["toolConfig", "config"].iter().find_map(|key| field(object, &[key])?.get("tools")?.as_array());
    if let Some(tools) = configured.filter(|_| !["name", "id", "skills"].iter().any(|key| object.contains_key(*key))) {
        let each = |tool: &Object| definitions_in(tool, true).unwrap_or_else(|| vec![tool.clone()]);
        return Some(tools.iter().filter_map(Value::as_object).flat_map(each).collect());
    }
    if is_gemini_group(object) && (is_expected || field(object, &[DECLARATIONS]).is_some()) {
        let each = |(key, value): (&String, &Value)| match value {
            Value::Null => Vec::new(),
            Value::Array(all) if !is_gemini_tool(key) => all.iter().filter_map(Value::as_object).cloned().collect(),
            _ => vec![Object::from_iter([(key.clone(), value.clone())])],
        };
        return Some(object.iter().flat_map(each).collect());
    }
    // It marks a place in one array, and is no tool.
    if is_expected && is_cache_point(object) {
        return Some(Vec::new());
    }
    let Definition { nest, sort, .. } = Definition::of(object);
    let is_whole = nest.is_some() || sort == Sort::BuiltIn && object.get("type").is_some_and(|it| it == "namespace");
    (is_whole && (is_expected || looks_like_tool(object))).then(|| vec![object.clone()])
}

/// One item of Gemini's `tools`: its declarations and built-in tools, with the nulls of an SDK's dump. A map from names
/// to tools may have such a key too.
fn is_gemini_group(object: &Object) -> bool {
    let is_described =
        |value: &Value| value.get("description").is_some() || value.as_object().is_some_and(looks_like_tool);
    let is_part = |(key, value): (&String, &Value)| match value {
        Value::Null => true,
        Value::Array(_) => same_key(key, DECLARATIONS) || is_gemini_tool(key),
        _ => is_gemini_tool(key) && value.is_object() && !is_described(value),
    };
    object.iter().all(is_part) && object.values().any(|value| !value.is_null())
}

fn is_cache_point(object: &Object) -> bool {
    object.len() == 1 && field(object, &["cachePoint"]).is_some()
}

/// Whether a bare array is an API's, so that those of its items which look like a skill are tools too.
pub(in crate::source) fn is_tools_array(value: &Value) -> bool {
    let items = || value.as_array().into_iter().flatten().filter_map(Value::as_object);
    let is_tool = |item: &Object| {
        let is_plain = item.keys().all(|key| ["type", "name", "description"].contains(&key.as_str()));
        looks_like_tool(item)
            || is_gemini_group(item)
            || Definition::of(item).sort == Sort::Custom && is_plain
            || Definition::of(item).sort == Sort::BuiltIn && item.contains_key("tools")
    };
    // Where the schema is called `parameters`, a function may do without.
    let needs_no_schema = items().any(|item| field(item, &["parameters", "parametersJsonSchema"]).is_some());
    let is_bare = |item: &Object| item.iter().all(|(key, it)| key == "name" || key == "description" || it.is_null());
    let may_be_tool = |item: &Object| {
        is_tool(item)
            || is_cache_point(item)
            || Definition::of(item).sort != Sort::Function
            || needs_no_schema && is_bare(item)
    };
    items().any(is_tool) && items().all(|item| may_be_tool(item) && !item.contains_key("kind"))
}
