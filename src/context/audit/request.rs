//! Sorts every byte of a captured request, in OpenAI's, Anthropic's or Gemini's shape, into pieces.

use std::path::Path;

use serde_json::Value;

use super::piece::{Customs, Layer, Piece};
use super::{markers, tools};
use crate::error::{Error, Result};
use crate::files::data::{self, same_key};
use crate::{files, limits};

const MESSAGE_KEYS: [&str; 3] = ["messages", "input", "contents"];
const SYSTEM_KEYS: [&str; 3] = ["system", "instructions", "systemInstruction"];
/// Hosts send some standing text as the user's, inside one of these.
const HOST_TAGS: [&str; 4] = ["<system-reminder>", "<environment_context>", "<session_context>", "<user_instructions>"];
/// Fields of a message or block that steer the API.
const LABELS: [&str; 8] = ["role", "type", "id", "call_id", "tool_call_id", "cache_control", "status", "output_config"];
/// Fields whose length says nothing about their tokens.
const OPAQUE: [&str; 8] = [
    "image_url",
    "source",
    "inline_data",
    "file_data",
    "input_audio",
    "signature",
    "thought_signature",
    "encrypted_content",
];
const SYSTEM_PROMPT: &str = "system prompt";

/// The sizes of the pieces add up to that of the file.
pub(crate) fn read(path: &Path, hosts: &[Customs]) -> Result<Vec<Piece>> {
    let bytes = files::read_bytes(path, limits::DATA_FILE_BYTES)?;
    let length = bytes.len() as u64;
    let text = files::decode(&bytes).map_err(|problem| Error::invalid(path, None, problem))?;
    let value = data::parse_json(data::unfenced(&text)).map_err(|syntax| syntax.in_file(path))?;
    let is_body = |value: &&Value| MESSAGE_KEYS.iter().any(|key| value[key].is_array() || value[key].is_string());
    // Proxies and some hosts' own dumps wrap the body.
    let body = [&value, &value["body"], &value["request"], &value["request"]["body"]].into_iter().find(is_body);
    let Some(Value::Object(body)) = body else {
        let problem = "has no `messages`, `input` or `contents`; give the JSON body of one request to a model";
        return Err(Error::invalid(path, None, problem));
    };
    let mut pieces = pieces_of(body, hosts);
    let sorted: u64 = pieces.iter().map(|piece| piece.size.bytes).sum();
    pieces.push(Piece::envelope("JSON syntax, labels and escapes", length.saturating_sub(sorted) as usize));
    Ok(pieces)
}

pub(super) fn pieces_of(body: &data::Object, hosts: &[Customs]) -> Vec<Piece> {
    let mut sorter = Sorter::default();
    for (key, value) in body {
        match key.as_str() {
            _ if SYSTEM_KEYS.iter().any(|name| same_key(key, name)) => {
                // It may follow the messages in the file, but never in the prompt.
                let mut first = Sorter::default();
                first.content(value, "system");
                sorter.pieces.extend(first.pieces);
            }
            _ if MESSAGE_KEYS.contains(&key.as_str()) => items(value).for_each(|message| sorter.message(message)),
            "tools" | "functions" => items(value).for_each(|tool| sorter.pieces.extend(tools::pieces(tool, None))),
            _ => sorter.pieces.push(Piece::envelope("settings", key.len() + value.to_string().len())),
        }
    }
    tools::group_by_toolset(&mut sorter.pieces, hosts);
    sorter.pieces
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter(|item| !item.is_null())
}

#[derive(Default)]
struct Sorter {
    pieces: Vec<Piece>,
    /// The model has spoken, so what a host adds from here on is no longer in every conversation.
    has_replied: bool,
}

impl Sorter {
    fn message(&mut self, message: &Value) {
        if message["type"] == "additional_tools" {
            return items(&message["tools"]).for_each(|tool| self.pieces.extend(tools::pieces(tool, None)));
        }
        let is_item = message["type"].as_str().is_some_and(|kind| kind != "message");
        let role = message["role"].as_str().unwrap_or(if is_item { "tool" } else { "user" });
        let role = &*role.trim().to_lowercase();
        self.has_replied |= !matches!(role, "system" | "developer" | "user");
        self.content(message, role);
    }

    fn content(&mut self, value: &Value, role: &str) {
        match value {
            Value::String(text) => self.text(text, role),
            Value::Array(blocks) => blocks.iter().for_each(|block| self.content(block, role)),
            Value::Object(fields) => {
                let is_work = value["type"].as_str().is_some_and(|kind| kind.contains("tool"));
                for (key, inner) in fields.iter().filter(|(key, _)| !LABELS.contains(&key.as_str())) {
                    let is_any = |names: &[&str]| names.iter().any(|name| same_key(key, name));
                    if is_any(&OPAQUE) && inner["type"] != "text" {
                        self.pieces.push(Piece::envelope("attachments and opaque data", inner.to_string().len()));
                    } else if is_work || is_any(&["tool_calls", "function_call", "function_response"]) {
                        self.content(inner, "tool");
                    } else {
                        self.content(inner, role);
                    }
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    fn text(&mut self, text: &str, role: &str) {
        let is_hosts = role != "user" || HOST_TAGS.iter().any(|tag| text.trim_start().starts_with(tag));
        self.pieces.extend(match role {
            "system" | "developer" | "user" if is_hosts && !self.has_replied => {
                markers::cut(text, Layer::System, if role == "user" { "reminders" } else { SYSTEM_PROMPT })
            }
            "system" | "developer" | "user" => {
                markers::cut(text, Layer::Conversation, if is_hosts { "reminders" } else { "user" })
            }
            "assistant" | "model" => vec![Piece::new(Layer::Conversation, "assistant", text)],
            "tool" | "function" => vec![Piece::new(Layer::Conversation, "tool calls and results", text)],
            other => vec![Piece::new(Layer::Conversation, format!("unknown role {other:?}"), text)],
        });
    }
}
