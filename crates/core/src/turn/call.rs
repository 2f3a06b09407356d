//! From a model's call to the tool that it means, or to an answer that lets it try again.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::array;
use super::record::{log, serve};
use super::request::{Ask, Request};
use crate::error::{Error, Result};
use crate::index::Record;
use crate::present::{Surface, tools};
use crate::source::tool::{CALL_TOOL, Names, SEARCH_TOOLS, ToolFormat};
use crate::state::ledger::{Line, LoadLine};
use crate::store::Store;
use crate::text::{inert, start_of};

/// What to do about a model's call. As JSON, its `action` is `run` or `reply`.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Call {
    /// Run one of your tools.
    #[non_exhaustive]
    Run {
        /// Its id in the registry.
        id: String,
        /// The name in its own definition.
        name: String,
        /// A JSON object as the model wrote it; for a custom tool, a JSON string.
        arguments: Box<RawValue>,
        /// For the operator, not the agent.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        warnings: Vec<String>,
    },
    /// Hand this to the model as the call's result.
    #[non_exhaustive]
    Reply {
        /// A JSON string; or for a search, Anthropic's content blocks or the `tools` of a `tool_search_output`.
        content: Box<RawValue>,
        /// The call was wrong, and `content` says how to put it right.
        is_error: bool,
        /// For the operator, not the agent.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        warnings: Vec<String>,
    },
}

/// Models write arguments as an object, as a string that holds one, or not at all.
fn unquoted(arguments: &str) -> String {
    let inner = serde_json::from_str::<String>(arguments).unwrap_or_else(|_| arguments.to_owned());
    if matches!(inner.trim(), "" | "null") { "{}".to_owned() } else { inner }
}

/// The name and arguments inside a call of `call_tool`. Values stay text, so that no number is rounded.
fn unwrapped(arguments: &str) -> Option<(String, String)> {
    let mut fields: BTreeMap<String, Box<RawValue>> = serde_json::from_str(&unquoted(arguments)).ok()?;
    let name = serde_json::from_str(fields.remove("name")?.get()).ok()?;
    // Some models put them beside the name.
    Some((name, fields.get("arguments").map_or(serde_json::to_string(&fields).ok()?, |inner| inner.get().to_owned())))
}

/// A name that fits two tools runs neither.
fn meant<'a>(name: &str, records: &'a [Record], names: &Names) -> Option<&'a Record> {
    let plain = name.trim().trim_start_matches("functions.");
    let tests: [&dyn Fn(&Record) -> bool; 3] =
        [&|record| names.of(&record.id) == name, &|record| record.id == name, &|record| {
            [&names.of(&record.id), &record.id, record.name()].iter().any(|known| known.eq_ignore_ascii_case(plain))
        }];
    let fitting = tests.iter().map(|test| records.iter().filter(|record| test(record)).collect::<Vec<_>>());
    fitting.into_iter().find(|fitting| !fitting.is_empty()).filter(|fitting| fitting.len() == 1).map(|only| only[0])
}

/// The request's query is the call's arguments.
pub fn resolve(store: &Store, name: &str, request: Request, format: ToolFormat) -> Result<Call> {
    let raw =
        |json: String| RawValue::from_string(json).map_err(|error| Error::argument("arguments", error.to_string()));
    let reply = |ask: Ask, query: &str, problem: &str| {
        let answer = serve(store, Request { query, ask, ..request }, &Surface::default())?;
        let (text, is_error) = (format!("{problem}{}", answer.text), matches!(ask, Ask::WrongCall(_)));
        let content = raw(if text.starts_with('[') { text } else { json!(text).to_string() })?;
        Ok(Call::Reply { content, is_error, warnings: answer.warnings })
    };
    let wrong =
        |query: &str, problem: &str| reply(Ask::WrongCall(format), query, &format!("Nothing was run: {problem}.\n"));
    let (name, written) = match name {
        CALL_TOOL => match unwrapped(request.query) {
            Some(inner) => inner,
            None => return wrong("", "`call_tool` takes a JSON object with a tool's `name` and its `arguments`"),
        },
        _ => (name.to_owned(), request.query.to_owned()),
    };
    let arguments = unquoted(&written);
    if name == SEARCH_TOOLS {
        return reply(Ask::SearchCall(format), &arguments, "");
    }
    let (records, health) = store.records()?;
    let names = array::names(&records, format, true);
    let Some(record) = meant(&name, &records, &names) else {
        let near = match store.find(&name) {
            Ok((record, _)) if !record.manual => record.id,
            Err(Error::UnknownId { suggestions, .. }) if !suggestions.is_empty() => suggestions.join(","),
            _ => name.replace('_', " "),
        };
        return wrong(&near, &format!("no single tool is named `{}`", inert(start_of(&name, 80))));
    };
    let sent = tools::sendable(&[record], &store.read_each(&[record])?, &names, format).0.pop();
    let Some(tool) = sent else { return wrong(&record.id, "this API cannot take that tool") };
    let arguments = match serde_json::from_str::<Value>(&arguments) {
        _ if tool.is_custom() => json!(written).to_string(),
        Err(error) => return wrong(&record.id, &format!("the arguments are not valid JSON ({error})")),
        Ok(given) => match tools::faults(&tool, &given).join("; ") {
            faults if faults.is_empty() => arguments,
            faults => return wrong(&record.id, &faults),
        },
    };
    let mut warnings = health.warnings;
    warnings.extend(log(store, Line::Load(LoadLine::new(store.kind, &record.id, request.conversation, tool.size))));
    Ok(Call::Run { id: record.id.clone(), name: record.name().to_owned(), arguments: raw(arguments)?, warnings })
}
