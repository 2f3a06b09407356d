//! `search_tools`: its definition, which holds the catalogue, and the result of a call to it.

use serde_json::json;

use super::array::Sent;
use super::shape::{Shaped, plain};
use crate::index::Record;
use crate::present::catalogue::name;
use crate::present::page::{Form, groups, shortened};
use crate::source::tool::{SEARCH_TOOLS, Sort, ToolFormat};
use crate::text::{Size, grouped, inert};

const MOST_GROUP_BYTES: usize = 4_000;
const GLOSS_BYTES: usize = 80;

/// It depends on the registry and the budget alone, so that prompt caches hold.
pub fn search_tool(records: &[&Record], format: ToolFormat, budget_bytes: usize) -> (Sent<'static>, Form) {
    let names = records.iter().map(|record| name(record)).collect::<Vec<_>>().join(",");
    let (form, catalogue) = match groups(records, budget_bytes.min(MOST_GROUP_BYTES)) {
        _ if names.len() <= budget_bytes => (Form::Names, format!("All tools: {names}")),
        groups => {
            let groups = groups.map(|groups| format!(" By group: {groups}")).unwrap_or_default();
            (Form::Groups, format!("There are {} tools, too many to name here.{groups}", grouped(records.len())))
        }
    };
    let description =
        format!("Makes more tools callable. Use it first when none that you have fits the task. {catalogue}");
    let query = json!({"type": "string", "description": "Exact tool names, separated by commas, or a few words"});
    let mut schema = json!({"type": "object", "properties": {"query": query}, "required": ["query"]});
    // The `parse` of OpenAI's SDKs takes no other tools.
    let is_strict = (format == ToolFormat::OpenAi).then_some(true);
    is_strict.inspect(|_| schema["additionalProperties"] = false.into());
    let value = plain(SEARCH_TOOLS, &description, schema, is_strict, format);
    let size = Size::estimate(&format!("{value},"));
    let shaped = Shaped { value, sort: Sort::Function, is_loosened: false };
    (Sent { record: None, name: SEARCH_TOOLS.to_owned(), size, shaped }, form)
}

/// The definitions arrive in the array, so what was found is only named. `others` matched less well.
pub fn search_result(unknown: &[String], found: &[&Sent], others: &[&Record], unavailable: &[&Record]) -> String {
    let mut text = String::new();
    if !unknown.is_empty() {
        text += &format!("No tool is named {}.\n", shortened(&inert(&unknown.join(", ")), 2 * GLOSS_BYTES));
    }
    let callable = |tool: &&Sent| match tool.record.filter(|record| !record.id.is_ascii() && record.id != tool.name) {
        // Little of such an id is left in the name that an API takes.
        Some(record) => format!("{} (for {})", inert(&tool.name), name(record)),
        None => inert(&tool.name).into_owned(),
    };
    match found {
        [] if unavailable.is_empty() => text += "No tool matches. Try other words, or exact names.\n",
        [] => {}
        _ => text += &format!("You can now call: {}\n", found.iter().map(callable).collect::<Vec<_>>().join(", ")),
    }
    if !unavailable.is_empty() {
        let names: Vec<_> = unavailable.iter().map(|record| name(record)).collect();
        text += &format!("Cannot be added here: {}\n", names.join(", "));
    }
    if !others.is_empty() {
        text += "If one of these fits better, search for its name:\n";
    }
    for record in others {
        text += &format!("- {}: {}\n", name(record), shortened(&inert(&record.description), GLOSS_BYTES));
    }
    text
}
