//! Puts a request together again from Claude Code's transcript, which keeps its parts in rows of their own.

use std::path::Path;

use serde_json::{Value, json};

use crate::hosts::{config, history};

const TRANSCRIPTS_TRIED: usize = 5;
const ROWS_SEARCHED: usize = 60;

/// The first request of the latest conversation under `folder`.
pub(super) fn latest(folder: &Path) -> Option<Value> {
    let files = history::newest_first(folder);
    let is_main = |file: &&std::path::PathBuf| !file.parent().is_some_and(|folder| folder.ends_with("subagents"));
    files.iter().filter(is_main).take(TRANSCRIPTS_TRIED).find_map(|file| first_in(file))
}

fn first_in(file: &Path) -> Option<Value> {
    let rows: Vec<Value> = history::rows(file).take(ROWS_SEARCHED).collect();
    // A request for a title has no tools.
    let shape = rows.iter().find(|row| !config::items(&row["shape"]["tools"]).is_empty())?;
    let request = rows.iter().find(|row| row["type"] == "api-request" && row["shapeHash"] == shape["shapeHash"])?;
    let message = |hash: &Value| Some(&rows.iter().find(|row| row["hash"] == *hash)?["message"]);
    let messages: Vec<&Value> = config::items(&request["tail"]).iter().filter_map(message).collect();
    let deferred = rows.iter().filter(|row| row["attachment"]["type"] == "deferred_tools_delta");
    let deferred = deferred.flat_map(|row| config::items(&row["attachment"]["addedNames"]));
    let sent = config::items(&shape["shape"]["tools"]).iter().filter(|tool| tool["defer_loading"] != true).cloned();
    let tools: Vec<Value> = sent.chain(deferred.map(|name| json!({"name": name, "defer_loading": true}))).collect();
    Some(json!({"system": shape["shape"]["system"], "tools": tools, "messages": messages}))
}
