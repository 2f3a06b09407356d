use serde_json::{Value, json};

use super::{FORMATS, array_of, functions, holding, names, route, schema, schema_in, tool};
use crate::sandbox::{Sandbox, fixture};

fn sample(format: &str) -> Value {
    serde_json::from_str(&std::fs::read_to_string(fixture(&format!("tool-shapes/{format}.json"))).unwrap()).unwrap()
}

#[test]
fn in_its_own_shape_a_tool_comes_out_as_it_went_in() {
    for format in FORMATS {
        let tools = sample(format);
        let body = match format {
            "bedrock" => {
                json!({"modelId": "m", "messages": [], "toolConfig": {"tools": tools, "toolChoice": {"auto": {}}}})
            }
            "gemini" => {
                json!({"contents": [], "tools": tools, "toolConfig": {"functionCallingConfig": {"mode": "ANY"}}})
            }
            "mcp" => json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": tools}}),
            _ => json!({"model": "m", "messages": [{"role": "user", "content": "hi"}], "tools": tools}),
        };
        for file in [tools.clone(), body] {
            let printed = route(&holding(file), format, &["--all"]);
            assert_eq!((printed.json(), printed.stderr.as_str()), (tools.clone(), ""), "{format}");
        }
    }
}

#[test]
fn what_only_one_api_knows_is_left_out_of_the_others_by_name() {
    let printed =
        route(&holding(sample("anthropic")), "openai", &["--all"]).warns(&["\"bash\"", "built into Anthropic"]);
    assert_eq!(names(&printed.json()), ["feed_goats"]);
    assert!(!printed.stdout.contains("cache_control") && !printed.stdout.contains("input_examples"));

    let sandbox = holding(sample("responses"));
    route(&sandbox, "anthropic", &["--all"]).warns(&["\"write_verse\"", "custom", "\"web_search\""]);
    assert_eq!(route(&sandbox, "openai", &["--all"]).json(), sample("openai"));
    assert_eq!(route(&holding(sample("openai")), "responses", &["write_verse"]).json()[0], sample("responses")[3]);
}

#[test]
fn a_shortlist_that_the_api_cannot_take_is_a_miss() {
    let answer = route(&holding(sample("anthropic")), "bedrock", &["bash", "--json"]).warns(&["\"bash\""]).json();
    assert_eq!((&answer["outcome"], names(&array_of(&answer))), (&json!("miss"), vec!["feed_goats"]));
}

#[test]
fn the_dumps_of_python_sdks_become_json_schema() {
    let node = |fields: Value| {
        let mut node = json!({"any_of": null, "default": null, "min_items": null, "nullable": null, "items": null});
        node.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        node
    };
    let pens =
        node(json!({"type": "ARRAY", "min_items": "1", "items": node(json!({"type": "INTEGER", "nullable": true}))}));
    let parameters = node(json!({"type": "OBJECT", "properties": {"type": pens}, "property_ordering": ["type"]}));
    let declaration =
        json!({"name": "herd", "description": "Herd", "parameters": parameters, "parameters_json_schema": null});
    let sandbox =
        holding(json!({"config": {"tools": [{"function_declarations": [declaration], "google_search": null}]}}));
    let pens = json!({"type": "array", "minItems": 1, "items": {"type": ["integer", "null"]}});
    for format in FORMATS.into_iter().filter(|&format| format != "gemini") {
        let array = route(&sandbox, format, &["--all"]).json();
        assert_eq!(
            schema_in(functions(&array)[0]),
            &json!({"type": "object", "properties": {"type": pens}}),
            "{format}"
        );
    }

    let dumped =
        json!({"type": "function", "name": "herd", "parameters": schema(), "strict": null, "defer_loading": null});
    let sent = json!([{"type": "function", "name": "herd", "parameters": schema(), "strict": null}]);
    assert_eq!(route(&holding(json!([dumped])), "responses", &["--all"]).json(), sent);

    let hints = json!({"read_only_hint": true, "title": null});
    let sandbox =
        holding(json!([{"name": "herd", "title": null, "input_schema": schema(), "annotations": hints, "meta": null}]));
    let listed =
        json!({"name": "herd", "description": "", "inputSchema": schema(), "annotations": {"readOnlyHint": true}});
    assert_eq!(route(&sandbox, "mcp", &["--all"]).json(), json!([listed]));
    assert_eq!(route(&sandbox, "anthropic", &["--all"]).json()[0].as_object().unwrap().len(), 3);
    assert_eq!(route(&sandbox, "bedrock", &["--all"]).json()[0]["toolSpec"]["description"], "herd");
}

#[test]
fn bedrocks_schema_is_unwrapped_and_its_cache_point_is_no_tool() {
    let sandbox = holding(json!([sample("bedrock")[0], {"cachePoint": {"type": "default"}}]));
    let array = route(&sandbox, "anthropic", &["--all"]).json();
    assert_eq!((names(&array), &array[0]["input_schema"]["type"]), (vec!["feed_goats"], &json!("object")));
}

#[test]
fn a_registrys_own_fields_reach_no_api_and_its_skills_stay_skills() {
    let sandbox = holding(json!([
        {"id": "herd", "kind": "tool", "tags": ["sheep"], "group": "farm", "description": "Herd", "input_schema": schema()},
        {"name": "shear", "description": "How to shear", "type": "custom"},
    ]));
    let sent = json!([{"name": "herd", "description": "Herd", "input_schema": schema()}]);
    assert_eq!(route(&sandbox, "anthropic", &["--all"]).json(), sent);
    assert!(sandbox.run(&["list"]).ok().stdout.contains("shear"));
}

#[test]
fn alternatives_at_the_top_are_merged() {
    let by =
        |key: &str| json!({"properties": {key: {"type": "string"}, "pen": {"const": key}}, "required": ["pen", key]});
    let either = json!({"oneOf": [{"$ref": "#/$defs/tag"}, by("name")], "$defs": {"tag": by("tag")}});
    let endless = json!({"allOf": [{"$ref": "#"}]});
    let sandbox = holding(json!([{"name": "find", "input_schema": either}, {"name": "spin", "input_schema": endless}]));
    for format in FORMATS.into_iter().filter(|&format| format != "mcp") {
        let array =
            route(&sandbox, format, &["--all"]).warns(&["\"find\" has alternatives", "\"spin\" is left out"]).json();
        let merged = schema_in(functions(&array)[0]);
        assert_eq!(
            (merged.get("oneOf"), &merged["type"], &merged["required"]),
            (None, &json!("object"), &json!(["pen"]))
        );
        assert_eq!(merged["properties"]["pen"], json!({"anyOf": [{"const": "tag"}, {"const": "name"}]}));
        assert_eq!(merged["description"], "Give pen and tag, or pen and name.");
    }
}

#[test]
fn a_miss_stays_within_the_apis_limit_and_names_the_rest() {
    let sandbox = holding(Vec::from_iter((0..200).map(|n| tool(&format!("tool_{n:03}"), "Does a chore"))));
    sandbox.settings("pin = [\"tool_199\"]");
    let array = route(&sandbox, "openai", &["zzzz"]).warns(&["at most 128", "tool_127", "tool_198"]).json();
    assert_eq!((names(&array).len(), names(&array)[0]), (128, "tool_199"));
    assert_eq!(names(&route(&sandbox, "anthropic", &["zzzz"]).json()).len(), 200);
}

#[test]
fn marks_that_a_request_may_have_few_of_stay_on_the_first_tools() {
    let marked = |n: usize| {
        let mark = json!({"type": "ephemeral", "ttl": if n == 1 { "1h" } else { "5m" }});
        json!({"name": format!("t{n:02}"), "input_schema": schema(), "strict": true, "cache_control": mark, "defer_loading": true})
    };
    let printed = route(&holding(Vec::from_iter((0..21).map(marked))), "anthropic", &["--all"]);
    let array = printed.warns(&["\"t05\" is sent without `cache_control`", "\"t20\" is sent without `strict`"]).json();
    let with = |key: &str| Vec::from_iter((0..21).filter(|&n| array[n].get(key).is_some()));
    assert_eq!((with("cache_control"), with("strict").len(), with("defer_loading")), (vec![0, 2, 3, 4], 20, vec![]));
}

#[test]
fn every_sent_name_is_distinct_and_leads_back_to_its_id() {
    let long = "x".repeat(70);
    let ids = ["barn/open", "barn__open", "mill/grind", "gate.open", "9lives", "문 열기", "search_tools", &long];
    let sandbox = holding(Vec::from_iter(ids.map(|id| tool(id, "A chore"))));
    for format in ["openai", "gemini"] {
        let answer = route(&sandbox, format, &["--all", "--with-search", "--json"]).json();
        let sent = answer["tool_ids"].as_object().unwrap();
        assert_eq!((sent.len(), sent.get("search_tools")), (ids.len(), None));
        assert_eq!(
            (&answer["tool_ids"]["barn__open"], &answer["tool_ids"]["mill__grind"]),
            (&json!(ids[1]), &json!(ids[2]))
        );
        for name in sent.keys() {
            assert_eq!(sandbox.json(&["load", name, "--kind", "tool"])["id"], answer["tool_ids"][name], "{name}");
        }
    }
}

#[test]
fn a_schema_is_found_wherever_a_framework_keeps_it() {
    let (name, description) = ("cancel_order", "Cancel an order");
    let listed = json!([{"name": "field", "type": "string", "required": true}]);
    for mut written in [
        json!({"id": "tool-0", "json_schema": {"parameters": schema()}}),
        json!({"id": "tool-5f0c1a9e-77b2", "json_schema": {"name": name, "description": description, "parameters": schema()}}),
        json!({"kind": "function", "parameters_json_schema": schema()}),
        json!({"parameters": listed}),
        json!({"arguments": listed}),
        json!({"parameters": [{"name": "field", "in": "query", "required": true, "schema": {"type": "string"}}]}),
        json!({"inputs": {"field": {"type": "string", "required": true}}}),
    ] {
        (written["name"], written["description"]) = (name.into(), description.into());
        let sandbox = holding(json!({"tools": [written]}));
        for format in FORMATS {
            let array = route(&sandbox, format, &["--all"]).json();
            assert_eq!((names(&array), schema_in(functions(&array)[0])), (vec![name], &schema()), "{written}");
        }
    }
    let unread = holding(json!({"tools": [{"name": name, "description": description, "param_spec": "order: int"}]}));
    route(&unread, "openai", &["--all"]).warns(&["without parameters", "param_spec"]);
}

#[test]
fn a_long_number_is_kept_and_nullable_is_rewritten() {
    let long = "123456789012345678901234";
    let properties = format!(r#""serial":{{"enum":[{long}],"minimum":-{long},"title":"{long}"}}"#);
    let sandbox = Sandbox::new();
    let schema =
        format!(r#"{{"type":"object","properties":{{{properties},"note":{{"type":"string","nullable":true}}}}}}"#);
    sandbox.write("tools.json", format!(r#"[{{"name": "stamp", "description": "Stamp", "inputSchema": {schema}}}]"#));
    sandbox.run(&["build", "tools.json"]).ok();
    for format in FORMATS {
        let array = route(&sandbox, format, &["--all"]).stdout;
        assert!(array.contains(&properties), "{array}");
        assert_eq!(array.contains(r#""note":{"type":["string","null"]}"#), format != "mcp", "{array}");
    }
    assert!(route(&sandbox, "openai", &["stamp", "--search-call"]).stdout.contains(&properties));
    assert!(sandbox.run(&["load", "stamp", "--kind", "tool"]).ok().stdout.contains(&properties));
}
