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
    let schema = json!({"type": "object", "properties": {"query": query}, "required": ["query"]});
    let value = plain(SEARCH_TOOLS, &description, schema, None, format);
    let size = Size::estimate(&format!("{value},"));
    let shaped = Shaped { value, sort: Sort::Function, is_loosened: false };
    (Sent { record: None, name: SEARCH_TOOLS.to_owned(), size, shaped }, form)
}

/// The definitions arrive in the array, so what was found is only named. `others` matched less well.
pub fn search_result(found: &[&Sent], others: &[&Record], unavailable: &[&Record]) -> String {
    let mut text = match found {
        [] if unavailable.is_empty() => "No tool matches. Try other words, or exact names.\n".to_owned(),
        [] => String::new(),
        _ => {
            format!("You can now call: {}\n", found.iter().map(|tool| inert(&tool.name)).collect::<Vec<_>>().join(", "))
        }
    };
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
