//! A conversation as turns of steps, and the document that it came in.

use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::message::{Message, Role};
use crate::error::{Error, Result};
use crate::files::data::{self, Object, Syntax, as_text};
use crate::text::Size;

const MESSAGES: usize = 200_000;

/// Whose API the messages are for, which decides where a summary goes.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Api {
    Openai,
    Anthropic,
}

/// Messages that travel together: one alone, or tool calls with all their results.
pub(super) struct Step {
    pub messages: Range<usize>,
    pub turn: usize,
}

pub(crate) struct Conversation {
    pub(super) messages: Vec<Message>,
    pub(super) steps: Vec<Step>,
    /// The steps from one user message to the next.
    pub(super) turns: Vec<Range<usize>>,
    /// The request around the messages, if they came in one.
    request: Option<Object>,
    /// Of the system text, which is always sent.
    pub(super) standing_tokens: u64,
    pub api: Api,
}

impl Conversation {
    /// Reads a list of messages, a request that holds one, or JSON Lines of either. `path` names it in errors.
    pub fn parse_all(text: &str, path: &Path) -> Result<Vec<Conversation>> {
        let invalid = |syntax: Syntax| syntax.in_file(path);
        let text = data::unfenced(text);
        if text.trim().is_empty() {
            return Err(Error::invalid(path, None, "is empty; give a JSON list of messages"));
        }
        let by_line = || {
            let parse = |(line, text)| data::parse_json(text).map_err(|error| Syntax { line, ..error });
            data::value_lines(text).map(parse).collect::<Result<Vec<Value>, _>>()
        };
        let values = match data::parse_json(text) {
            _ if data::is_json_lines(text) => by_line().map_err(invalid)?,
            Ok(Value::Array(values)) => values,
            other => vec![other.map_err(invalid)?],
        };
        let is_request =
            |value: &Value| value["role"].is_null() && ["messages", "input"].iter().any(|key| value[key].is_array());
        let all: Result<_, String> = if values.first().is_some_and(is_request) {
            values.into_iter().map(Conversation::from_request).collect()
        } else {
            Conversation::new(values, None).map(|only| vec![only])
        };
        all.map_err(|problem| Error::invalid(path, None, problem))
    }

    fn from_request(value: Value) -> Result<Conversation, String> {
        let mut request = if let Value::Object(request) = value { request } else { Object::new() };
        match request.get_mut(list_key(&request)).map(Value::take) {
            Some(Value::Array(messages)) => Conversation::new(messages, Some(request)),
            _ => Err("holds a conversation without a `messages` list; add one".to_owned()),
        }
    }

    fn new(values: Vec<Value>, request: Option<Object>) -> Result<Conversation, String> {
        if values.len() > MESSAGES {
            return Err(format!("holds over {MESSAGES} messages; split it"));
        }
        let message = |(at, value)| Message::new(value).map_err(|problem| format!("message {} {problem}", at + 1));
        let messages: Vec<_> = values.into_par_iter().enumerate().map(message).collect();
        let messages: Vec<Message> = messages.into_iter().collect::<Result<_, _>>()?;
        let field = |key: &str| request.as_ref().and_then(|request| request.get(key)).unwrap_or(&Value::Null);
        let system = Message::new(json!({"role": "system", "content": [field("system"), field("instructions")]}))?;
        let in_list = messages.iter().filter(|message| message.role == Role::System);
        let standing_tokens = Size::exact(&system.words).o200k + in_list.clone().map(|it| it.tokens).sum::<u64>();
        let is_anthropic = !field("system").is_null()
            || messages.iter().any(|message| message.is_anthropic)
            || (as_text(field("model")).starts_with("claude") && in_list.count() == 0);
        let api = if is_anthropic { Api::Anthropic } else { Api::Openai };
        let (steps, turns) = steps_and_turns(&messages);
        Ok(Conversation { messages, steps, turns, request, standing_tokens, api })
    }

    pub fn id(&self) -> Option<String> {
        data::text_field(self.request.as_ref()?, &["id"])
    }

    /// The position of the message with this `id`. One without an id goes by its number, counted from 1.
    pub fn position_of(&self, id: &str) -> Option<usize> {
        let ids = self.messages.iter().map(|message| as_text(&message.value["id"]));
        ids.enumerate().position(|(at, own)| own == id || (own.is_empty() && id.parse() == Ok(at + 1)))
    }

    /// What the user said last.
    pub(super) fn last_request(&self) -> &str {
        self.messages.iter().rfind(|message| message.role == Role::User).map_or("", |message| &message.words)
    }

    /// Whether the last turn still waits for its reply.
    pub(super) fn is_open(&self) -> bool {
        self.messages.iter().rfind(|it| it.role != Role::System).is_some_and(|last| last.role != Role::Assistant)
    }

    pub(super) fn in_step(&self, step: usize) -> impl Iterator<Item = &Message> + Clone {
        self.messages[self.steps[step].messages.clone()].iter().filter(|message| message.role != Role::System)
    }

    pub(super) fn step_tokens(&self, step: usize) -> u64 {
        self.in_step(step).map(|message| message.tokens).sum()
    }

    /// The document as it came, with only the `kept` messages, the summary in the system text, and the question last.
    pub fn document(&self, kept: &[usize], summary: Option<&str>, question: Option<&str>) -> Value {
        let mut messages: Vec<Value> = kept.iter().map(|&at| self.messages[at].value.clone()).collect();
        messages.extend(question.map(|question| json!({"role": "user", "content": question})));
        let mut request = self.request.clone();
        let opens_with_system = kept.first().is_some_and(|&at| self.messages[at].role == Role::System);
        match summary {
            None => {}
            Some(summary) if self.api == Api::Anthropic => {
                append(request.get_or_insert_default().entry("system").or_insert(Value::Null), summary);
            }
            Some(summary) if opens_with_system => append(&mut messages[0]["content"], summary),
            Some(summary) => messages.insert(0, json!({"role": "system", "content": summary})),
        }
        let Some(mut request) = request else { return messages.into() };
        request.insert(list_key(&request).to_owned(), messages.into());
        request.into()
    }
}

fn list_key(request: &Object) -> &'static str {
    if request.contains_key("input") && !request.contains_key("messages") { "input" } else { "messages" }
}

/// After the text that is there, so that a cached prefix stays valid.
fn append(content: &mut Value, summary: &str) {
    match content {
        Value::Array(blocks) => {
            let is_input = blocks.iter().any(|block| block["type"] == "input_text");
            blocks.push(json!({"type": if is_input { "input_text" } else { "text" }, "text": summary}));
        }
        Value::String(text) if !text.is_empty() => text.extend(["\n\n", summary]),
        _ => *content = summary.into(),
    }
}

fn steps_and_turns(messages: &[Message]) -> (Vec<Step>, Vec<Range<usize>>) {
    // For each message, the last one that must stay with it. Some providers reuse ids, so a result takes the latest call.
    let mut reach: Vec<usize> = (0..messages.len()).collect();
    let mut made_at = FxHashMap::default();
    for (at, message) in messages.iter().enumerate() {
        if message.role != Role::Tool {
            made_at.extend(message.calls.iter().map(|id| (id, at)));
        }
        let follows_reasoning = at > 0 && messages[at - 1].value["type"] == "reasoning";
        let before = at.checked_sub(1).filter(|_| message.role == Role::Tool || follows_reasoning);
        for earlier in message.calls.iter().filter_map(|id| made_at.get(id).copied()).chain(before) {
            reach[earlier] = at;
        }
    }
    let (mut steps, mut turns, mut start, mut end) = (Vec::new(), Vec::<Range<usize>>::new(), 0, 0);
    for at in 0..messages.len() {
        end = end.max(reach[at]);
        if at < end {
            continue;
        }
        if start < at || messages[at].role != Role::System {
            match turns.last_mut() {
                Some(turn) if messages[start].role != Role::User => turn.end += 1,
                _ => turns.push(steps.len()..steps.len() + 1),
            }
            steps.push(Step { messages: start..at + 1, turn: turns.len() - 1 });
        }
        start = at + 1;
    }
    (steps, turns)
}
