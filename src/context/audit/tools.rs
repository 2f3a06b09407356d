//! Which server or toolset a tool's schema belongs to.

use serde_json::Value;

use super::piece::{Customs, Layer, Piece, Toolset};
use crate::entry::Entry;
use crate::files::data::field;
use crate::settings::matches_pattern;

const BUILT_IN: &str = "built-in ";
const SEARCH_TOOLS_BYTES: u64 = 1_500;

/// "server NAME", "toolset NAME", or for a tool of neither, "built-in NAME".
pub(super) fn group_of(tool: &str, toolsets: &[Toolset]) -> String {
    // Some hosts join with one underscore, and so ask for server names without any.
    let server = tool.strip_prefix("mcp__").map(|rest| rest.split("__").next());
    let server = server.unwrap_or_else(|| tool.strip_prefix("mcp_")?.split('_').next());
    let toolset = toolsets.iter().find(|(_, tools, _)| tools.iter().any(|it| matches_pattern(it, tool)));
    match (server, toolset) {
        (Some(server), _) => format!("server {server}"),
        (_, Some((toolset, ..))) => format!("toolset {toolset}"),
        _ => format!("{BUILT_IN}{tool}"),
    }
}

pub(super) fn is_servers(piece: &Piece) -> bool {
    piece.layer == Layer::Tools && piece.name.starts_with("server ")
}

pub(super) fn is_search(tool: &str) -> bool {
    ["tool_search", "ToolSearch"].iter().any(|name| tool.starts_with(name))
}

/// What a host sends in place of the schemas that it holds back.
pub(crate) fn search_tools() -> Piece {
    Piece::estimated(Layer::Tools, format!("{BUILT_IN}tool search"), SEARCH_TOOLS_BYTES)
}

pub(crate) fn estimated_tool(name: &str, bytes: u64, toolsets: &[Toolset]) -> Piece {
    Piece { tool: Some(name.to_owned()), ..Piece::estimated(Layer::Tools, group_of(name, toolsets), bytes) }
}

/// Hosts respell a server's name in its tools' names.
pub(super) fn is_of_server(tool: &str, server: &str) -> bool {
    let plain = |name: &str| name.to_lowercase().replace(['-', '.'], "_");
    let (tool, server) = (plain(tool), plain(server) + "_");
    ["mcp__", "mcp_", ""].iter().any(|mark| tool.strip_prefix(mark).is_some_and(|rest| rest.starts_with(&server)))
}

/// One piece for each schema in an item of a request's `tools`.
pub(super) fn pieces(tool: &Value, namespace: Option<&str>) -> Vec<Piece> {
    let inner = tool.as_object().and_then(|fields| field(fields, &["functionDeclarations", "tools"]));
    if let Some(Value::Array(members)) = inner {
        let name = tool["name"].as_str();
        let about = name
            .zip(tool["description"].as_str())
            .map(|(name, text)| Piece::new(Layer::Tools, group_of(name, &[]), text));
        return members.iter().flat_map(|member| pieces(member, name)).chain(about).collect();
    }
    let text = tool.to_string();
    let first_key = || tool.as_object()?.keys().next().map(String::as_str);
    let name = [&tool["function"]["name"], &tool["name"], &tool["type"]]
        .into_iter()
        .find_map(Value::as_str)
        .or_else(first_key);
    let name = name.unwrap_or_default();
    if tool["defer_loading"] == true {
        // A host's record may have the name alone.
        let bytes = if tool.as_object().is_some_and(|fields| fields.len() > 2) { text.len() } else { 0 };
        return vec![Piece { tool: Some(name.to_owned()), ..Piece::envelope("deferred tool schemas", bytes) }];
    }
    let group = group_of(namespace.filter(|namespace| namespace.starts_with("mcp_")).unwrap_or(name), &[]);
    vec![Piece { tool: Some(name.to_owned()), ..Piece::new(Layer::Tools, group, text) }]
}

/// Regroups the tools as their host does, if the request shows which of `hosts` made it.
pub(super) fn group_by_toolset(pieces: &mut [Piece], hosts: &[Customs]) {
    let shows = |piece: &Piece, sign: &str| {
        piece.tool.as_deref() == Some(sign)
            || piece.layer == Layer::System && sign.contains(' ') && piece.text.contains(sign)
    };
    let is_its = |host: &&Customs| host.telltales.iter().any(|sign| pieces.iter().any(|piece| shows(piece, sign)));
    let Some(host) = hosts.iter().find(is_its) else { return };
    for piece in pieces.iter_mut().filter(|piece| piece.name.starts_with(BUILT_IN)) {
        piece.name = piece.tool.as_deref().map_or_else(|| piece.name.clone(), |tool| group_of(tool, host.toolsets));
    }
}

/// A tool from a file, which stands for its server unless the tool says otherwise.
pub(super) fn piece_of_entry(entry: &Entry) -> Piece {
    let file = entry.origin.path.file_stem().unwrap_or_default().to_string_lossy();
    let by_name = Some(group_of(&entry.name, &[])).filter(|group| !group.starts_with(BUILT_IN));
    let group = by_name.unwrap_or_else(|| format!("server {}", entry.group.as_deref().unwrap_or(&file)));
    let compact =
        serde_json::from_str::<Value>(&entry.whole).map_or_else(|_| entry.whole.clone(), |tool| tool.to_string());
    Piece { tool: Some(entry.name.clone()), ..Piece::new(Layer::Tools, group, compact) }
}
