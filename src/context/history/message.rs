//! One message in OpenAI's or Anthropic's shape: its text, its cost and the tool calls that tie it to others.

use serde_json::Value;

use crate::files::data::{as_text, text_field};
use crate::text::Size;

/// The role and the marks around a message.
pub(super) const FRAME_TOKENS: u64 = 4;
/// An image or a file is billed by what it shows, not by its encoded length.
const ATTACHMENT_TOKENS: u64 = 1_000;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Role {
    System,
    #[default]
    User,
    Assistant,
    Tool,
}

#[derive(Default)]
pub(super) struct Message {
    pub value: Value,
    pub role: Role,
    /// Its `name`, or else its role.
    pub speaker: String,
    /// What was said.
    pub words: String,
    /// Tool calls and their results.
    pub work: String,
    pub tokens: u64,
    /// The ids of the calls that it makes or answers.
    pub calls: Vec<String>,
    /// It holds a block that only Anthropic's shape has.
    pub is_anthropic: bool,
}

impl Message {
    pub fn new(value: Value) -> Result<Message, String> {
        let kind = value["type"].as_str().unwrap_or_default();
        let written = value["role"].as_str().unwrap_or_default().trim().to_lowercase();
        let role = match written.as_str() {
            "system" | "developer" => Role::System,
            "user" => Role::User,
            "assistant" => Role::Assistant,
            "tool" | "function" => Role::Tool,
            // The items of OpenAI's Responses API.
            "" if kind.ends_with("_output") => Role::Tool,
            "" if kind.ends_with("_call") || kind == "reasoning" => Role::Assistant,
            "" => return Err("has no `role`; give messages in OpenAI's or Anthropic's shape".to_owned()),
            other => return Err(format!("has the role {other:?}; use system, developer, user, assistant or tool")),
        };
        if !value["parts"].is_null() && value["content"].is_null() {
            return Err("has `parts` and no `content`; give messages in OpenAI's or Anthropic's shape".to_owned());
        }
        let speaker = value["name"].as_str().map_or(written, str::to_owned);
        let mut message = Message { role, speaker, tokens: FRAME_TOKENS, ..Message::default() };
        message.read(&value["content"], role == Role::Tool);
        message.read(&value["output"], true);
        let calls = value["tool_calls"].as_array().into_iter().flatten();
        for work in calls.clone().map(|call| call.get("function").unwrap_or(call)).chain([&value["function_call"]]) {
            message.read(&as_text(work).into(), true);
        }
        for key in ["arguments", "input", "action", "summary", "reasoning_content"] {
            message.read(&as_text(&value[key]).into(), true);
        }
        let ids = calls.map(|call| &call["id"]).chain([&value["tool_call_id"], &value["call_id"]]);
        message.calls.extend(ids.map(as_text).filter(|id| !id.is_empty()));
        let name = value["name"].as_str().unwrap_or_default();
        message.tokens += [name, &message.words, &message.work].map(|text| Size::exact(text).o200k).iter().sum::<u64>();
        Ok(Message { value, ..message })
    }

    fn read(&mut self, content: &Value, is_work: bool) {
        let kind = content["type"].as_str().unwrap_or_default();
        self.is_anthropic |= matches!(kind, "tool_use" | "tool_result" | "thinking" | "image" | "document");
        match content {
            Value::Null => {}
            Value::String(text) if text.is_empty() => {}
            Value::String(text) => {
                let all = if is_work { &mut self.work } else { &mut self.words };
                all.extend([if all.is_empty() { "" } else { "\n" }, text]);
            }
            Value::Array(blocks) => blocks.iter().for_each(|block| self.read(block, is_work)),
            _ if content["text"].is_string() => self.read(&content["text"], is_work),
            _ if kind.ends_with("tool_use") => {
                self.calls.push(as_text(&content["id"]));
                self.read(&format!("{} {}", as_text(&content["name"]), as_text(&content["input"])).into(), true);
            }
            _ if kind.ends_with("tool_result") => {
                self.calls.push(as_text(&content["tool_use_id"]));
                if self.role == Role::User {
                    self.role = Role::Tool;
                }
                self.read(&content["content"], true);
            }
            _ if kind.ends_with("thinking") => self.read(&content["thinking"], true),
            _ if content["source"]["type"] == "text" => self.read(&content["source"]["data"], true),
            _ if ["image", "audio", "file", "document"].iter().any(|word| kind.contains(word)) => {
                self.tokens += ATTACHMENT_TOKENS;
            }
            other => self.read(&as_text(other).into(), is_work),
        }
    }

    pub fn text(&self) -> String {
        let pieces = [self.words.as_str(), &self.work].into_iter().filter(|piece| !piece.is_empty());
        format!("{}: {}", self.speaker, pieces.collect::<Vec<_>>().join("\n"))
    }

    /// `YYYY-MM-DD`, if the caller keeps a date with each message.
    pub fn date(&self) -> Option<String> {
        let written = text_field(self.value.as_object()?, &["date", "timestamp"])?;
        Some(written.get(..10)?.parse::<jiff::civil::Date>().ok()?.to_string())
    }
}
