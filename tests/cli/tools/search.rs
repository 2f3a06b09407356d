use serde_json::{Value, json};
use skillroute::{Kind, Request, Router, ToolFormat};

use super::{FORMATS, array_of, functions, holding, names, route, tool};
use crate::sandbox::Sandbox;

fn farm() -> Vec<Value> {
    vec![
        tool("count_sheep", "Count the sheep in a field"),
        tool("ship_parcel", "Ship a parcel by post"),
        tool("ring_bell", "Ring the dinner bell"),
        tool("milk_cows", "Milk the dairy herd"),
        tool("mend_fence", "Repair a broken fence"),
    ]
}

fn ask(sandbox: &Sandbox, format: &str, query: &str) -> Value {
    route(sandbox, format, &[query, "--with-search", "--conversation", format, "--json"]).json()
}

fn search(sandbox: &Sandbox, format: &str, query: &str) -> Value {
    route(sandbox, format, &[query, "--search-call", "--conversation", format, "--json"]).json()
}

#[test]
fn an_array_starts_as_the_catalogue_and_only_grows_at_its_end() {
    let sandbox = holding(farm());
    for format in FORMATS {
        let answers = [
            ask(&sandbox, format, "good morning"),
            ask(&sandbox, format, "ship a parcel by post"),
            search(&sandbox, format, "ring_bell, count_sheep"),
            search(&sandbox, format, r#"{"query": "repair the fence"}"#),
            ask(&sandbox, format, "thanks"),
        ];
        let arrays = answers.each_ref().map(array_of);
        assert_eq!((&answers[0]["outcome"], names(&arrays[0])), (&json!("miss"), vec!["search_tools"]));
        let catalogue = functions(&arrays[0])[0]["description"].as_str().unwrap();
        assert!(catalogue.ends_with("count_sheep,mend_fence,milk_cows,ring_bell,ship_parcel"), "{catalogue}");
        assert_eq!(answers[2]["text"], "You can now call: ring_bell, count_sheep\n");
        assert_eq!(names(&arrays[4]), ["search_tools", "ship_parcel", "ring_bell", "count_sheep", "mend_fence"]);
        assert!(arrays.windows(2).all(|pair| functions(&pair[1]).starts_with(&functions(&pair[0]))), "{format}");
    }
}

#[test]
fn a_search_reads_names_as_models_write_them() {
    let sandbox = holding(farm());
    let both = ["search_tools", "ring_bell", "milk_cows"];
    for query in [
        "ring_bell milk_cows",
        "select:ring_bell,milk_cows",
        "`Ring_Bell` and functions.milk_cows",
        "ring_bell, dairy herd",
        "ring_bell milk_cow",
        r#"["ring_bell", "milk_cows"]"#,
    ] {
        assert_eq!(
            names(&route(&sandbox, "mcp", &[query, "--search-call", "--json"]).json()["tools"]),
            both,
            "{query}"
        );
    }
    for query in ["zzzz", "", "{}"] {
        assert!(route(&sandbox, "mcp", &[query, "--search-call"]).stdout.starts_with("No tool matches"), "{query}");
    }
}

#[test]
fn a_request_adds_the_tools_that_it_names_unless_it_turns_them_down() {
    let answer = ask(&holding(farm()), "openai", "use milk_cows, and don't use ring_bell");
    assert_eq!(names(&array_of(&answer)), ["search_tools", "milk_cows"]);
}

#[test]
fn pins_requirements_and_loaded_tools_join() {
    let sandbox = holding(farm());
    sandbox.settings("pin = [\"ring_bell\"]\n[requires]\nmilk_cows = [\"mend_fence\"]");
    assert_eq!(names(&array_of(&ask(&sandbox, "openai", "hello"))), ["search_tools", "ring_bell"]);
    sandbox.run(&["load", "count_sheep", "--kind", "tool", "--conversation", "openai"]).ok();
    let grown = search(&sandbox, "openai", "milk_cows");
    assert_eq!(names(&grown["tools"]), ["search_tools", "ring_bell", "count_sheep", "milk_cows", "mend_fence"]);
}

#[test]
fn a_tool_that_leaves_the_registry_leaves_the_array_with_one_warning() {
    let sandbox = holding(farm());
    search(&sandbox, "openai", "ring_bell count_sheep milk_cows");
    sandbox.write("tools.json", json!(farm()[1..]).to_string());
    let answer = ask(&sandbox, "openai", "hello");
    assert_eq!(names(&array_of(&answer)), ["search_tools", "ring_bell", "milk_cows"]);
    assert!(answer["warnings"][0].as_str().unwrap().contains("\"count_sheep\" has left"));
    assert_eq!(ask(&sandbox, "openai", "hello").get("warnings"), None);
}

#[test]
fn without_an_index_a_request_costs_the_catalogue_and_a_name_is_still_found() {
    let sandbox = holding(farm());
    std::fs::remove_file(sandbox.index_file("tool")).unwrap();
    let answer = route(&sandbox, "openai", &["count the sheep", "--with-search", "--no-repair", "--json"]).json();
    assert_eq!((&answer["reason"], names(&array_of(&answer))), (&json!("missing"), vec!["search_tools"]));
    let result = route(&sandbox, "openai", &["milk_cows", "--search-call", "--no-repair"]).stdout;
    assert_eq!(result, "You can now call: milk_cows\n");
}

#[test]
fn at_the_apis_limit_the_oldest_tool_gives_way_to_a_search_and_never_to_a_guess() {
    let chores = Vec::from_iter((0..127).map(|n| format!("chore_{n:03}")));
    let sandbox = holding(Vec::from_iter(chores.iter().map(|name| tool(name, "Odd job")).chain(farm())));
    let full = search(&sandbox, "openai", &chores.join(","))["tools"].clone();
    assert_eq!(array_of(&ask(&sandbox, "openai", "ship a parcel by post")), full);
    let answer = search(&sandbox, "openai", "ship_parcel");
    let held = names(&answer["tools"]);
    assert_eq!((held.len(), held[1], held[127]), (128, "chore_001", "ship_parcel"));
    assert!(answer["warnings"][0].as_str().unwrap().ends_with("chore_000"));
    assert_eq!(array_of(&ask(&sandbox, "openai", "hello")), answer["tools"]);
}

#[test]
fn past_its_budget_the_catalogue_gives_groups() {
    let sandbox = holding(Vec::from_iter((0..40).map(|n| tool(&format!("chore_{n}"), "Odd job")).chain(farm())));
    sandbox.settings("[catalogue]\nbudget_bytes = 100");
    let answer = search(&sandbox, "mcp", "dairy herd");
    assert!(
        answer["tools"][0]["description"]
            .as_str()
            .unwrap()
            .contains("45 tools, too many to name here. By group: chore (40)")
    );
    assert_eq!(names(&answer["tools"])[1], "milk_cows");
}

#[test]
fn stats_and_eval_charge_every_array_and_result_that_is_sent() {
    let sandbox = holding(farm());
    let first = ask(&sandbox, "anthropic", "good morning");
    let found = search(&sandbox, "anthropic", "milk_cows");
    sandbox.run(&["load", "milk_cows", "--kind", "tool", "--conversation", "anthropic"]).ok();
    let bytes = |answer: &Value| array_of(answer).to_string().len() + 1;
    let said = "milk_cows".len() + found["text"].as_str().unwrap().len();
    let sent = bytes(&first) + bytes(&found) + said;
    let stats = sandbox.json(&["stats"]);
    assert_eq!([&stats["requests"], &stats["searches"], &stats["omissions"]], [1, 1, 0]);
    assert_eq!(stats["cost"]["total"]["charged"]["bytes"], sent);
    let full =
        route(&sandbox, "anthropic", &["--all", "--from", "tools.json", "--json"]).json()["cost"]["full_bytes"].clone();
    assert!(
        full.as_u64().unwrap().abs_diff(stats["cost"]["total"]["full"]["bytes"].as_u64().unwrap()) <= 2,
        "the brackets"
    );

    sandbox.write("cases.jsonl", json!({"query": "good morning", "required": ["milk_cows"]}).to_string());
    let report = sandbox.json(&["eval", "cases.jsonl", "--kind", "tool", "--with-search", "--format", "anthropic"]);
    assert_eq!(report["failures"][0]["charged_bytes"], sent);

    let charged = || sandbox.json(&["stats"])["cost"]["total"]["charged"]["bytes"].as_u64().unwrap() as usize;
    let (before, next) = (charged(), ask(&sandbox, "anthropic", "thanks"));
    assert_eq!(charged() - before, bytes(&next) + said);
}

#[test]
fn the_library_answers_a_search_and_gives_the_next_array_in_one_call() {
    let sandbox = holding(farm());
    let router = Router::open(sandbox.path("index"), Kind::Tool).unwrap();
    let request = Request::new("hello").conversation("chat").with_search();
    assert!(router.route_tools(request, ToolFormat::Responses).unwrap().tool_ids.is_empty());
    let found = router.search_tools(Request::new("dinner bell").conversation("chat"), ToolFormat::Responses).unwrap();
    assert_eq!(
        (found.text.as_str(), found.tool_ids["ring_bell"].as_str()),
        ("You can now call: ring_bell\n", "ring_bell")
    );
    assert_eq!(found.tools, Some(router.route_tools(request, ToolFormat::Responses).unwrap().text));
}
