use serde_json::{Value, json};

use super::{FORMATS, array_of, functions, holding, names, route, schema, schema_in, tool};
use crate::sandbox::fixture;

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
        let array = array_of(&answer);
        assert_eq!((names(&array).len(), names(&array)[0]), (ids.len() + 1, "search_tools"));
        assert_eq!(
            (&answer["tool_ids"]["barn__open"], &answer["tool_ids"]["mill__grind"]),
            (&json!(ids[1]), &json!(ids[2]))
        );
        for name in &names(&array)[1..] {
            assert_eq!(sandbox.json(&["load", name, "--kind", "tool"])["id"], answer["tool_ids"][name], "{name}");
        }
    }
}
