//! The plain mistakes in a call's arguments. The tool itself judges the rest, so that no call which it takes is refused.

use serde_json::Value;

use super::array::Sent;
use super::schema::has_type;
use crate::text::{inert, start_of};

const MOST_FAULTS: usize = 10;

/// Only the top level is looked at. Null passes, since models write it for what they leave out.
pub fn faults(tool: &Sent, arguments: &Value) -> Vec<String> {
    let (_, schema) = tool.shaped.parts();
    let Some(given) = arguments.as_object() else { return vec!["the arguments must be a JSON object".to_owned()] };
    let say = |name: &str, fault: &str| format!("`{}` {fault}", inert(start_of(name, 80)));
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let missing = required.filter(|name| !given.contains_key(*name)).map(|name| say(name, "is required"));
    let is_closed = schema["additionalProperties"] == false && schema.get("patternProperties").is_none();
    let wrong = given.iter().filter_map(|(name, value)| {
        let Some(property) = schema["properties"].get(name) else {
            return is_closed.then(|| say(name, "is not one of its parameters"));
        };
        let types: &[&str] = match value {
            Value::Null => return None,
            Value::Bool(_) => &["boolean"],
            Value::Number(_) => &["number", "integer"],
            Value::String(_) => &["string"],
            Value::Array(_) => &["array"],
            Value::Object(_) => &["object"],
        };
        let property = property.as_object().filter(|property| property.contains_key("type"))?;
        let is_typed = types.iter().any(|name| has_type(property, name) || has_type(property, &name.to_uppercase()));
        let allowed = property.get("enum").and_then(Value::as_array).filter(|_| value.is_string());
        match allowed {
            _ if !is_typed => Some(say(name, &format!("must have the type {}", property["type"]))),
            Some(allowed) if !allowed.contains(value) => Some(say(name, "must be one of the values in its `enum`")),
            _ => None,
        }
    });
    missing.chain(wrong).take(MOST_FAULTS).collect()
}
