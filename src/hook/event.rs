//! Reads what a host sends to its hook, and writes the reply in the shape that the host expects.

use std::path::PathBuf;

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use crate::hosts::config;
use crate::hosts::spec::{EventKind, Host, Shrink};
use crate::hosts::usage::{Use, uses};
use crate::{secrets, text};

pub(super) enum Moment {
    Prompt(String),
    /// The agent is about to hand this task to a subagent, whose own prompt fires no hook.
    Delegation(String),
    /// The conversation no longer holds what we injected.
    Compaction,
    Tool(Vec<Use>),
    /// A plugin says what it made of the listing.
    Report,
    TurnEnd,
    Other,
}

pub(crate) struct Event {
    host: Host,
    pub(super) payload: Value,
}

impl Event {
    pub fn parse(host: Host, input: &[u8]) -> Result<Self, serde_json::Error> {
        let text = String::from_utf8_lossy(input);
        let text = text.trim_start_matches('\u{feff}');
        let payload = serde_json::from_str(text).or_else(|_| serde_json::from_str(&without_surrogates(text)))?;
        Ok(Self { host, payload })
    }

    fn text(&self, pointer: &str) -> Option<&str> {
        self.payload.pointer(pointer)?.as_str().filter(|text| !text.is_empty())
    }

    fn name(&self) -> &str {
        self.text("/hook_event_name").or(self.host.0.hook.events.first().map(|(name, _)| *name)).unwrap_or_default()
    }

    fn kind(&self) -> Option<EventKind> {
        self.host.hook.events.iter().find(|(name, _)| *name == self.name()).map(|(_, kind)| *kind)
    }

    /// A subagent has a conversation of its own, though hosts give it the parent's id.
    pub fn conversation(&self) -> Option<String> {
        let session = self.text("/session_id")?;
        Some(self.text("/agent_id").map_or_else(|| session.to_owned(), |agent| format!("{session}/{agent}")))
    }

    pub fn working_folder(&self) -> Option<PathBuf> {
        self.text("/cwd").map(PathBuf::from)
    }

    pub fn transcript(&self) -> Option<PathBuf> {
        self.text("/transcript_path").map(PathBuf::from)
    }

    /// The chat channel, such as `telegram`.
    pub fn platform(&self) -> Option<&str> {
        self.text("/extra/platform")
    }

    /// `install` is trying the hook out.
    pub fn is_trial(&self) -> bool {
        self.payload["skillroute_trial"] == true
    }

    /// Most tool calls have nothing to do with skills, and are answered before any file is read.
    pub fn is_of_interest(&self) -> bool {
        !matches!(self.moment(), Moment::Other)
    }

    /// Of the latest summary in the payload, which changes with each compaction.
    pub fn summary_hash(&self, mark: &str) -> Option<u64> {
        let history = config::items(&self.payload["extra"]["conversation_history"]);
        let mut contents = history.iter().rev().filter_map(|message| message["content"].as_str());
        contents.find(|content| content.contains(mark)).map(|summary| xxh3_64(summary.as_bytes()))
    }

    pub(super) fn moment(&self) -> Moment {
        let tool = self.text("/tool_name").unwrap_or_default();
        let found = match self.kind() {
            Some(EventKind::Prompt) => {
                let prompt = self.payload.get("prompt").unwrap_or(&self.payload["extra"]["user_message"]);
                Some(Moment::Prompt(crate::hosts::history::message_text(prompt)))
            }
            Some(EventKind::BeforeTool) if self.host.tools.delegate.contains(&tool) => {
                self.text("/tool_input/prompt").map(|task| Moment::Delegation(task.to_owned()))
            }
            Some(EventKind::Start { .. }) => {
                matches!(self.text("/source"), Some("compact" | "clear")).then_some(Moment::Compaction)
            }
            Some(EventKind::Report) => Some(Moment::Report),
            Some(EventKind::TurnEnd) => Some(Moment::TurnEnd),
            Some(EventKind::Compacted) => Some(Moment::Compaction),
            Some(EventKind::Compacting) => (self.text("/trigger") != Some("auto")).then_some(Moment::Compaction),
            Some(EventKind::AfterTool) if !self.tool_failed() => {
                Some(uses(&self.host.tools, tool, &self.payload["tool_input"]))
                    .filter(|found| !found.is_empty())
                    .map(Moment::Tool)
            }
            _ => None,
        };
        found.unwrap_or(Moment::Other)
    }

    fn tool_failed(&self) -> bool {
        let as_text = self.text("/extra/result").and_then(|text| serde_json::from_str::<Value>(text).ok());
        let result = as_text.as_ref().unwrap_or(&self.payload["tool_response"]);
        result["success"] == false || !result["error"].is_null()
    }

    /// Whether the host takes text in reply to this event.
    pub fn accepts_text(&self) -> bool {
        !matches!(
            self.kind(),
            Some(EventKind::Compacted | EventKind::Compacting | EventKind::Start { takes_text: false })
        )
    }

    pub(super) fn reply(&self, text: &str) -> Value {
        match (self.host.shrink, self.moment()) {
            _ if text.is_empty() => json!({}),
            (Shrink::Plugin, _) => json!({"context": text}),
            (_, Moment::Delegation(task)) => {
                let mut input = self.payload["tool_input"].clone();
                input["prompt"] = format!("{task}\n\n{text}").into();
                let field = self.host.hook.input_field;
                json!({"hookSpecificOutput": {"hookEventName": self.name(), field: input}})
            }
            _ => json!({"hookSpecificOutput": {"hookEventName": self.name(), "additionalContext": text}}),
        }
    }

    /// Whether words in the reply can reach the user.
    pub(super) fn reaches_user(&self) -> bool {
        matches!(self.moment(), Moment::Prompt(_) | Moment::TurnEnd) || self.text("/notices").is_some()
    }

    /// Adds words for the user to the reply. Where a plugin cannot show them, the agent is asked to pass them on if it
    /// `may_speak`.
    pub fn tell(&self, reply: &mut Value, notices: &[String], may_speak: bool) {
        if notices.is_empty() || !self.reaches_user() {
            return;
        }
        let notice =
            secrets::mask(&notices.iter().map(|it| text::one_line(it)).collect::<Vec<_>>().join(" ")).into_owned();
        if self.host.shrink == Shrink::Plugin && may_speak && self.text("/notices") != Some("shown") {
            let context = reply["context"].as_str().unwrap_or_default();
            reply["context"] = format!("{context}\nTell the user: {}", text::inert(&notice)).trim_start().into();
        }
        reply["systemMessage"] = notice.into();
    }
}

/// JavaScript and Python write half of a cut emoji as an escape that is not valid Unicode.
fn without_surrogates(json: &str) -> String {
    let is_surrogate = |hex: &str| u16::from_str_radix(hex, 16).is_ok_and(|unit| (0xd800..0xe000).contains(&unit));
    let mut pieces = json.split("\\u");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        text.push_str("\\u");
        match piece.split_at_checked(4) {
            Some((hex, rest)) if is_surrogate(hex) => text.extend(["fffd", rest]),
            _ => text.push_str(piece),
        }
    }
    text
}
