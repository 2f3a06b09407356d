//! The two fixed tools of a constant array, and the ways in which other tools arrive in messages.

use serde_json::{Value, json};

use super::array::Sent;
use super::shape::{Shaped, plain};
use crate::files::long_numbers;
use crate::index::Record;
use crate::present::page::{CLOSE, Form, OPEN, groups, shortened};
use crate::source::tool::{CALL_TOOL, Names, SEARCH_TOOLS, ToolFormat};
use crate::text::{Size, grouped, inert, inert_id};

const MOST_GROUP_BYTES: usize = 4_000;
const GLOSS_BYTES: usize = 80;

fn fixed(name: &str, value: Value) -> Sent<'static> {
    Sent { record: None, name: name.to_owned(), size: Size::estimate(&format!("{value},")), shaped: Shaped::of(value) }
}

fn function(name: &str, description: &str, properties: Value, format: ToolFormat) -> Sent<'static> {
    let required: Vec<&String> = properties.as_object().into_iter().flat_map(|all| all.keys()).collect();
    let mut schema = json!({"type": "object", "properties": properties, "required": required});
    // The `parse` of OpenAI's SDKs takes no other tools.
    let is_strict = format.is_openai().then_some(true);
    is_strict.inspect(|_| schema["additionalProperties"] = false.into());
    if format == ToolFormat::Responses {
        let tool =
            json!({"type": "tool_search", "execution": "client", "description": description, "parameters": schema});
        return fixed(name, tool);
    }
    fixed(name, plain(name, description, schema, is_strict, format))
}

fn listed_name(record: &Record, names: &Names) -> String {
    let name = inert_id(names.spoken(&record.id));
    if name.contains(',') { format!("`{name}`") } else { name.into_owned() }
}

/// The tool that searches, whose description is the catalogue, and the one that calls what was found.
pub fn fixed_tools(
    records: &[&Record],
    names: &Names,
    format: ToolFormat,
    budget_bytes: usize,
) -> (Vec<Sent<'static>>, Form) {
    let all = records.iter().map(|record| listed_name(record, names)).collect::<Vec<_>>().join(",");
    let (form, catalogue) = match groups(records, budget_bytes.min(MOST_GROUP_BYTES)) {
        _ if all.len() <= budget_bytes => (Form::Names, format!("All tools: {all}")),
        groups => {
            let groups = groups.map(|groups| format!(" By group: {groups}")).unwrap_or_default();
            (Form::Groups, format!("There are {} tools, too many to name here.{groups}", grouped(records.len())))
        }
    };
    let description = format!("Gets more tools. Use it first when none that you were given fits the task. {catalogue}");
    let query = json!({"type": "string", "description": "Exact tool names, separated by commas, or a few words"});
    let search = function(SEARCH_TOOLS, &description, json!({"query": query}), format);
    let arguments = match format {
        // A strict tool has no open objects, and Gemini's own schemas have none either.
        ToolFormat::OpenAi | ToolFormat::Gemini => json!({"type": "string", "description": "A JSON object"}),
        _ => json!({"type": "object"}),
    };
    let properties = json!({"name": {"type": "string"}, "arguments": arguments});
    let call = || function(CALL_TOOL, "Runs a tool whose definition you were given as text.", properties, format);
    ([search].into_iter().chain((format != ToolFormat::Responses).then(call)).collect(), form)
}

/// One line of JSON for each. No text in it can close our frame.
fn definitions(tools: &[&Sent]) -> String {
    let line = |tool: &&Sent| {
        let (description, schema) = tool.shaped.parts();
        let definition = json!({"name": tool.name, "description": description, "parameters": schema});
        long_numbers::to_json(&definition).replace("</", "<\\/") + "\n"
    };
    tools.iter().map(line).collect()
}

/// To follow the user's words.
pub fn hint_text(tools: &[&Sent]) -> String {
    format!("\n{OPEN}If one of these tools fits, run it with {CALL_TOOL}:\n{}{}", definitions(tools), CLOSE.trim_end())
}

/// What the API itself expands into definitions: Anthropic's references, or the tools of a `tool_search_output`.
pub fn loaded(tools: &[&Sent], format: ToolFormat) -> Value {
    let load = |tool: &&Sent| match format {
        ToolFormat::Anthropic => json!({"type": "tool_reference", "tool_name": tool.name}),
        _ => tool.deferred(true).shaped.value,
    };
    tools.iter().map(load).collect()
}

/// To follow the user's message. Outside its beta, Anthropic takes references only in a tool's result, so there a hint
/// is a search that has been made already. `serial` tells it from the conversation's others.
pub fn hint_messages(tools: &[&Sent], format: ToolFormat, serial: u64) -> Value {
    if format == ToolFormat::Responses {
        let tools: Vec<Value> = tools.iter().map(|tool| tool.deferred(false).shaped.value).collect();
        return json!([{"type": "additional_tools", "role": "developer", "tools": tools}]);
    }
    let id = format!("toolu_hint_{serial:x}");
    let query = tools.iter().map(|tool| tool.name.as_str()).collect::<Vec<_>>().join(",");
    let call = json!({"type": "tool_use", "id": id, "name": SEARCH_TOOLS, "input": {"query": query}});
    let result = json!({"type": "tool_result", "tool_use_id": id, "content": loaded(tools, format)});
    json!([{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}])
}

/// What a search came to.
#[derive(Default)]
pub struct Found<'a> {
    /// Words that were meant as names.
    pub unknown: Vec<String>,
    /// The array has them already.
    pub at_hand: Vec<&'a Sent<'a>>,
    pub defined: Vec<&'a Sent<'a>>,
    /// The API cannot take them.
    pub unavailable: Vec<&'a Record>,
    /// They matched less well.
    pub others: Vec<Record>,
}

impl Found<'_> {
    pub fn in_words(&self, names: &Names, format: ToolFormat) -> String {
        let Found { unknown, at_hand, defined, unavailable, others } = self;
        let mut text = String::new();
        let mut say = |heading: &str, names: Vec<String>| {
            text.extend((!names.is_empty()).then(|| format!("{heading} {}.\n", names.join(", "))));
        };
        say("No tool is named", unknown.iter().map(|name| shortened(&inert(name), GLOSS_BYTES).to_string()).collect());
        say("Call these directly:", at_hand.iter().map(|tool| inert(&tool.name).into_owned()).collect());
        say("These cannot be used here:", unavailable.iter().map(|record| listed_name(record, names)).collect());
        if !defined.is_empty() {
            text += &match format {
                ToolFormat::Responses => "If you lack one of these, search for its name:\n".to_owned(),
                _ => format!("Run one of these with {CALL_TOOL}:\n"),
            };
            text += &definitions(defined);
        } else if at_hand.is_empty() && unavailable.is_empty() {
            text += "No tool matches. Search with other words, or exact names.\n";
        }
        if !others.is_empty() {
            text += "If one of these fits better, search for its name:\n";
        }
        for record in others {
            let gloss = inert(&record.description);
            text += &format!("- {}: {}\n", listed_name(record, names), shortened(&gloss, GLOSS_BYTES));
        }
        text
    }
}
