//! Tools arrays: their shapes, and the way back through `search_tools`.

mod calls;
mod properties;
mod search;
mod shapes;

use serde_json::{Value, json};

use crate::sandbox::{Output, Sandbox};

const FORMATS: [&str; 6] = ["openai", "responses", "anthropic", "gemini", "bedrock", "mcp"];

fn schema() -> Value {
    json!({"type": "object", "properties": {"field": {"type": "string"}}, "required": ["field"]})
}

fn tool(name: &str, about: &str) -> Value {
    json!({"name": name, "description": about, "inputSchema": schema()})
}

fn farm() -> Vec<Value> {
    vec![
        tool("count_sheep", "Count the sheep in a field"),
        tool("ship_parcel", "Ship a parcel by post"),
        tool("ring_bell", "Ring the dinner bell"),
        tool("milk_cows", "Milk the dairy herd"),
        tool("mend_fence", "Repair a broken fence"),
    ]
}

fn holding(tools: impl Into<Value>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("tools.json", tools.into().to_string());
    sandbox.run(&["build", "tools.json"]).ok();
    sandbox
}

fn route(sandbox: &Sandbox, format: &str, arguments: &[&str]) -> Output {
    sandbox.run(&[&["route", "--kind", "tool", "--format", format], arguments].concat()).ok()
}

/// The fields of each tool in an array of any shape.
fn functions(array: &Value) -> Vec<&Value> {
    fn inner(item: &Value) -> Vec<&Value> {
        match item["functionDeclarations"].as_array() {
            Some(declarations) => declarations.iter().collect(),
            None => vec![["function", "toolSpec", "custom"].iter().find_map(|key| item.get(key)).unwrap_or(item)],
        }
    }
    array.as_array().unwrap().iter().flat_map(inner).collect()
}

fn names(array: &Value) -> Vec<&str> {
    functions(array).into_iter().filter_map(|function| function["name"].as_str()).collect()
}

fn schema_in(function: &Value) -> &Value {
    let places = [
        "/inputSchema/json",
        "/inputSchema",
        "/input_schema",
        "/parametersJsonSchema",
        "/parameters_json_schema",
        "/parameters",
    ];
    places.iter().find_map(|place| function.pointer(place)).unwrap()
}

fn array_of(answer: &Value) -> Value {
    answer.get("tools").cloned().unwrap_or_else(|| serde_json::from_str(answer["text"].as_str().unwrap()).unwrap())
}
