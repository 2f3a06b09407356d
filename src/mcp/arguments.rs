//! Checks a call's arguments against the tool's schema.
//!
//! The check is a courtesy to the model, not a guard: where a schema cannot be used, the server decides.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use boon::{Compiler, SchemaIndex, Schemas, SchemeUrlLoader};
use serde_json::Value;

use super::config::MASK;
use super::{lock, shorten, wire};

/// Compiled schemas are many times their source's size, and a conversation uses few tools.
const KEPT_SCHEMAS: usize = 64;
const REFERENCE_KEYS: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];
/// Validation recurses through references.
const MAX_REFERENCES: usize = 400;
/// References can make a small schema take exponential time.
const PATIENCE: Duration = Duration::from_secs(2);
const MAX_REPORT_BYTES: usize = 1500;

type Compiled = Option<Arc<(Schemas, SchemaIndex)>>;

#[derive(Clone, Default)]
pub(super) struct Checker {
    /// By the hash of the tool's definition. `None` marks a schema that cannot be used.
    compiled: Arc<Mutex<HashMap<u64, Compiled>>>,
}

impl Checker {
    /// Says how `arguments` fail to fit the `inputSchema` of `definition`, a tool. Both are JSON text.
    pub async fn misfit(&self, definition: &str, arguments: &str) -> Option<String> {
        // A number that is rounded could fall on the wrong side of a bound.
        let arguments: Value = serde_json::from_str(arguments).ok().filter(|_| !wire::has_long_number(arguments))?;
        let key = xxhash_rust::xxh3::xxh3_64(definition.as_bytes());
        let known = lock(&self.compiled).get(&key).cloned();
        // Without references a check is quicker than the hand-over to another thread and back.
        if known.is_some() && !REFERENCE_KEYS.iter().any(|key| definition.contains(key)) {
            return report(known?, &arguments);
        }
        let (checker, definition) = (self.clone(), definition.to_owned());
        let check = tokio::task::spawn_blocking(move || {
            report(known.unwrap_or_else(|| checker.keep(key, compile(&definition))), &arguments)
        });
        match tokio::time::timeout(PATIENCE, check).await {
            Ok(Ok(misfit)) => misfit,
            _ => {
                self.keep(key, None);
                None
            }
        }
    }

    fn keep(&self, key: u64, schema: Compiled) -> Compiled {
        let mut compiled = lock(&self.compiled);
        if compiled.values().flatten().count() >= KEPT_SCHEMAS {
            compiled.retain(|_, schema| schema.is_none());
        }
        compiled.insert(key, schema.clone());
        schema
    }
}

fn report(schema: Compiled, arguments: &Value) -> Option<String> {
    let schema = schema?;
    let report = schema.0.validate(arguments, schema.1).err()?.to_string();
    // The first line only names the schema's made-up address.
    Some(shorten(report.split_once('\n').map_or(&report, |(_, causes)| causes), MAX_REPORT_BYTES))
}

fn compile(definition: &str) -> Compiled {
    const ADDRESS: &str = "tool:///arguments";
    let schema = serde_json::from_str::<Value>(definition).ok()?.get_mut("inputSchema")?.take();
    let text = schema.to_string();
    if text.contains(MASK) || text.matches("\"$ref\"").count() > MAX_REFERENCES {
        return None;
    }
    let mut compiler = Compiler::new();
    // The default loader reads files. This one knows no scheme, so a schema can refer only to itself.
    compiler.use_loader(Box::new(SchemeUrlLoader::new()));
    compiler.add_resource(ADDRESS, without_formats(schema)).ok()?;
    let mut schemas = Schemas::new();
    let index = compiler.compile(ADDRESS, &mut schemas).ok()?;
    Some(Arc::new((schemas, index)))
}

/// Older drafts assert `format`, and servers are laxer than the standards: they take a `date-time` without a zone.
fn without_formats(mut schema: Value) -> Value {
    fn strip(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.retain(|key, field| key != "format" || !field.is_string());
                let subschemas = fields.iter_mut().filter(|(key, _)| !matches!(key.as_str(), "const" | "enum"));
                subschemas.for_each(|(_, field)| strip(field));
            }
            Value::Array(items) => items.iter_mut().for_each(strip),
            _ => {}
        }
    }
    strip(&mut schema);
    schema
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    async fn misfit(schema: Value, arguments: Value) -> Option<String> {
        Checker::default().misfit(&json!({"inputSchema": schema}).to_string(), &arguments.to_string()).await
    }

    #[tokio::test]
    async fn a_misfit_names_the_argument() {
        let schema =
            json!({"properties": {"sheep": {"$ref": "#/$defs/count"}}, "$defs": {"count": {"type": "integer"}}});
        assert_eq!(misfit(schema.clone(), json!({"sheep": 3})).await, None);
        assert!(misfit(schema, json!({"sheep": "three"})).await.unwrap().contains("/sheep"));
    }

    #[tokio::test]
    async fn a_reference_to_a_file_is_not_followed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("nothing-fits.json");
        std::fs::write(&path, "false").unwrap();
        let address = reqwest::Url::from_file_path(&path).unwrap();
        assert_eq!(misfit(json!({"$ref": address.as_str()}), json!({})).await, None);
    }

    #[tokio::test]
    async fn formats_and_broken_schemas_are_left_to_the_server() {
        let dated = json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "properties": {"when": {"type": "string", "format": "date-time"}, "format": {"type": "string"}},
        });
        assert_eq!(misfit(dated.clone(), json!({"when": "2026-03-01T08:00"})).await, None);
        assert!(misfit(dated, json!({"format": 1})).await.is_some());
        assert_eq!(misfit(json!({"type": "strnig"}), json!({})).await, None);
    }
}
