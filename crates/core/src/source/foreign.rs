//! What a file that is no registry seems to be, and what to do instead.

use std::path::Path;

use serde_json::Value;

use super::field_names::{Names, is_phrase};
use crate::entry::Kind;
use crate::files::data::{Object, field, text_field};

const CHAT: &str = "a conversation, not a registry; `skillroute history` reads those";
const EXPORT: &str = "an export of conversations, which holds no memories as such; copy what the app has saved about you \
    into a MEMORY.md, one bullet each, and pass that with --memory";
const CASES: &str = "labelled cases, not a registry; pass it to `skillroute eval`";
const SERVERS: &str = "a file that lists MCP servers; pass it to `skillroute serve --servers`";
const API: &str = "an OpenAPI description, whose operations are not tools yet; run an OpenAPI-to-MCP server on it, \
                   then pass that to `skillroute serve --servers`, or its `tools/list` result to `build`";
const PLUGIN: &str = "a plugin's manifest, which stands for skills; pass it where it lies in its repository, and without \
 --memory, or pass the skills' folder";
const SETTINGS: &str = "a program's settings, not a registry; pass the skills' folder, run `skillroute build` alone to \
                        find those of the installed hosts, or list the entries under `skills`";
const PACKAGE: &str = "a package's manifest or lock file, not a registry; pass the folder that holds the skills";
const SCHEMA: &str = "a JSON Schema, not a registry; a tool needs a `name`, with the schema as its `inputSchema`";
const PIPELINE: &str = "a workflow or deployment file, not a registry; pass the folder that holds the skills";

/// The top-level fields of other formats. `+` joins those that must both be there.
const FIELDS: [(&str, &str); 7] = [
    ("openapi|swagger|asyncapi", API),
    ("mcpServers|mcp_servers|context_servers", SERVERS),
    ("plugins+owner", PLUGIN),
    ("devDependencies|lockfileVersion|name+version+dependencies|name+version+scripts|name+version+main", PACKAGE),
    ("$schema+properties|type+properties|$defs|$schema+definitions", SCHEMA),
    ("on+jobs|name+runs|apiVersion+name|apiVersion+kind|name+body+labels", PIPELINE),
    (
        "compilerOptions|permissions|permission|hooks|theme|provider|$schema+agent|$schema+command|$schema+mcp|agents+gateway|agents+channels",
        SETTINGS,
    ),
];
/// These have a `name` and a `description` of their own, or little else.
const FILE_NAMES: [(&str, &str); 4] =
    [("package.json", PACKAGE), ("composer.json", PACKAGE), ("pubspec.yaml", PACKAGE), ("openai.yaml", SETTINGS)];
const INSTRUCTIONS: Names = Names(
    "agents|agent|claude|claudelocal|agentsoverride|copilotinstructions|cursorrules|windsurfrules|clinerules|soul|identity",
);
const PROJECT_PAPERS: Names = Names("readme|changelog|changes|license|licence|contributing|codeofconduct");
const NOT_PROSE: Names =
    Names("toml|ini|cfg|conf|env|lock|xml|html|css|sql|log|py|js|mjs|ts|tsx|rs|go|rb|java|c|h|sh|ps1");

pub(super) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// Without any language or other suffix, as in `README.ko.md`.
pub(super) fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.trim_start_matches('.').split('.').next().unwrap_or_default().to_owned()
}

pub(super) fn is_data_file(path: &Path) -> bool {
    let is_resource_fork = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
    matches!(extension(path).as_str(), "json" | "jsonc" | "jsonl" | "ndjson" | "yaml" | "yml" | "af")
        && !is_resource_fork
}

/// What a data file is, if its name or its top-level fields are those of another format.
pub(super) fn data(path: &Path, root: &Value) -> Option<&'static str> {
    // A skill, or a category of them, may be called `openapi` or `hooks`.
    let is_entry = |value: &Value| {
        let is_described = |it: &Value| it["description"].is_string();
        value.as_str().is_some_and(is_phrase) || is_described(value) || is_described(&value[0])
    };
    let has = |key: &str| root.get(key).is_some_and(|value| key == "name" || !is_entry(value));
    let by_fields = FIELDS.iter().find(|(keys, _)| keys.split('|').any(|keys| keys.split('+').all(has)));
    FILE_NAMES.iter().find(|(name, _)| path.ends_with(name)).or(by_fields).map(|(_, what)| *what)
}

/// What one object is, if it is a record of some other sort.
pub(super) fn record(object: &Object, kind: Kind) -> Option<&'static str> {
    let has = |names: &[&str]| names.iter().any(|name| object.contains_key(*name));
    if has(&["name"]) && has(&["description"]) && !object.keys().any(|key| key.starts_with("expect")) {
        return None;
    }
    let has_speaker =
        object.get("role").and_then(Value::as_str).is_some_and(|it| Names("user|assistant|system|tool|model").has(it));
    // Turns that were given ids are kept as memories on purpose.
    let is_kept = kind == Kind::Memory && has(&["id"]);
    if has_speaker && has(&["content", "parts"]) && !is_kept
        || object.get("messages").is_some_and(|messages| messages[0].get("role").is_some())
    {
        return Some(CHAT);
    }
    // `history` does not read these.
    if has(&["mapping", "chat_messages", "parentUuid", "leafUuid"]) || has(&["user"]) && has(&["assistant"]) {
        return Some(EXPORT);
    }
    if has(&["matcher"]) && has(&["hooks"]) {
        return Some(SETTINGS);
    }
    let is_labelled =
        || object.keys().any(|key| key == "required" || key == "should_trigger" || key.starts_with("expect"));
    (has(&["query", "prompt"]) && is_labelled()).then_some(CASES)
}

/// What an object without a name seems to be.
pub(super) fn nameless(object: &Object) -> Option<&'static str> {
    let has_text = text_field(object, &["text", "content", "memory", "fact"]).is_some();
    (has_text && field(object, &["description"]).is_none())
        .then_some("texts without names; if they are memories, pass the file with --memory")
}

pub(super) fn unknown_data(kind: Kind) -> &'static str {
    match kind {
        Kind::Memory => {
            "settings or other data, not memories; give each memory a `text`, or list them under `memories`"
        }
        _ => {
            "settings or other data, not a registry; give each entry a `name` and a `description`, or list them under \
             `skills` or `tools`"
        }
    }
}

/// Such a file mentions skills without being the list of them.
pub(super) fn tells_of_changes(path: &Path) -> bool {
    Names("changelog|changes|contributing").has(&stem(path))
}

/// What a file of text is, by its name alone. Instructions and notes are memories of a kind, so they pass for those.
pub(super) fn text(path: &Path, kind: Kind) -> Option<&'static str> {
    let (mut stem, extension) = (stem(path), extension(path));
    // As in `README_CN.md`.
    if stem.starts_with("README") {
        stem.truncate("README".len());
    }
    match kind {
        _ if Names("csv|tsv").has(&extension) => Some("a spreadsheet; save it as JSON, YAML or a Markdown table"),
        _ if NOT_PROSE.has(&extension) => {
            Some("code or settings, not a registry; pass Markdown, JSON, JSON Lines or YAML")
        }
        Kind::Memory => Names("readme|changelog|license|contributing")
            .has(&stem)
            .then_some("a project's documentation, not memories; to index it anyway, pass its folder"),
        _ if INSTRUCTIONS.has(&stem) => Some(
            "instructions for an agent, with no list of skills; pass the skills' folder, or see what it costs with \
             `skillroute audit`",
        ),
        _ if PROJECT_PAPERS.has(&stem) => Some(PAPER),
        _ if Names("memory|memories|user").has(&stem) => Some("memories; pass it with --memory"),
        _ => None,
    }
}

const PAPER: &str = "a project's documentation, with no list of skills; pass the skills' folder, or put the \
    list under a heading `Skills`";
pub(super) const DOCUMENT: &str = "a document, since under half of its headings or bullets are a name with a description; \
    put its entries under a heading `Skills`, give it frontmatter with a `name` and a `description` if it is one skill, or \
    pass it with --memory if it holds notes";

pub(super) fn refusal(seems: &str) -> String {
    format!("seems to be {seems}")
}
