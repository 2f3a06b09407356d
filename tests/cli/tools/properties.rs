use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{FORMATS, array_of, functions, holding, names, route, schema_in};

/// Right and wrong keywords with right and wrong values.
fn any_schema() -> impl Strategy<Value = Value> {
    let leaf = select(vec![
        json!({"type": "string"}),
        json!({"type": "STRING", "nullable": true, "enum": ["a"]}),
        json!({"type": "array"}),
        json!({"type": "float", "required": true, "minimum": 0, "exclusiveMinimum": true}),
        json!({"type": ["integer", "null"], "description": null}),
        json!({"type": "sheep"}),
        json!({"$ref": "#"}),
        json!({"$ref": "#/$defs/gone"}),
        json!({"minItems": -1}),
        json!({}),
        json!(true),
        json!(7),
    ]);
    leaf.prop_recursive(3, 12, 3, |inner| {
        let properties = prop::collection::vec((select(vec!["pen", "type", "items", "a b"]), inner.clone()), 0..3);
        let keyword = select(vec!["anyOf", "oneOf", "allOf", "items", "not"]);
        prop_oneof![
            3 => (select(vec!["object", "OBJECT", "dict"]), properties)
                .prop_map(|(name, all)| json!({"type": name, "properties": Value::from_iter(all)})),
            1 => (keyword, prop::collection::vec(inner, 0..3)).prop_map(|(key, all)| json!({key: all})),
        ]
    })
}

fn any_definition() -> impl Strategy<Value = (String, Value)> {
    ("[ab_/.9é-]{1,4}(x{62})?", select(vec!["", "Herd the sheep"]), any_schema(), 0..6).prop_map(
        |(name, about, schema, shape)| {
            let flat = json!({"name": name, "description": about, "parameters": schema});
            let definition = match shape {
                0 => json!({"type": "function", "function": flat}),
                1 => json!({"type": "function", "name": name, "description": about, "parameters": schema}),
                2 => json!({"name": name, "description": about, "input_schema": schema}),
                3 => json!({"functionDeclarations": [flat]}),
                4 => json!({"toolSpec": {"name": name, "description": about, "inputSchema": {"json": schema}}}),
                _ => json!({"name": name, "description": about, "inputSchema": schema}),
            };
            (name, definition)
        },
    )
}

fn has_only_known_types(schema: &Value) -> bool {
    let known = ["object", "array", "string", "number", "integer", "boolean", "null"];
    match schema {
        Value::Array(all) => all.iter().all(has_only_known_types),
        Value::Object(all) => {
            schema["type"].as_str().is_none_or(|name| known.contains(&name)) && all.values().all(has_only_known_types)
        }
        _ => true,
    }
}

proptest! {
    #![proptest_config(Config { cases: 6, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn any_definition_is_valid_or_named_and_then_stays_as_it_is(drawn in prop::collection::vec(any_definition(), 10..30)) {
        let tools: std::collections::BTreeMap<String, Value> = drawn.into_iter().collect();
        let sandbox = holding(json!({"tools": Vec::from_iter(tools.values())}));
        for format in FORMATS {
            let printed = route(&sandbox, format, &["--all", "--json"]);
            let (answer, array) = (printed.json(), array_of(&printed.json()));
            let sent: Vec<&str> = names(&array).iter().map(|name| answer["tool_ids"][name].as_str().unwrap()).collect();
            prop_assert_eq!(BTreeSet::from_iter(&sent).len(), sent.len());
            for id in tools.keys() {
                let is_named = printed.stderr.contains(&format!("{id:?} is left out"));
                prop_assert_ne!(sent.contains(&id.as_str()), is_named, "{} for {}", id, format);
            }
            for function in functions(&array).into_iter().filter(|_| format != "mcp") {
                let (name, schema) = (function["name"].as_str().unwrap(), schema_in(function));
                let marks = if format == "gemini" { "_-." } else { "_-" };
                prop_assert!(name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c)));
                prop_assert!(format != "gemini" || !name.starts_with(['9', '.', '-']));
                prop_assert!(format != "bedrock" || function["description"] != "");
                prop_assert!(["anyOf", "oneOf", "allOf", "not", "$ref"].iter().all(|key| schema.get(key).is_none()));
                let is_left_alone = format == "gemini" && function.get("parameters").is_some() || *schema == json!({});
                prop_assert!(is_left_alone || schema["type"] == "object" && has_only_known_types(schema), "{}", function);
            }
            if !sent.is_empty() {
                let again = route(&holding(array.clone()), format, &["--all"]).json();
                let set = |array| BTreeSet::from_iter(functions(array).into_iter().map(Value::to_string));
                prop_assert_eq!(set(&again), set(&array), "{}", format);
            }
        }
    }
}
