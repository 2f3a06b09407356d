//! The transport to a child, over its standard streams.

use std::sync::{Arc, Mutex};

use tokio::io::BufReader;
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::exchange::{self, Event, Exchange, Failure, NOT_JSON};
use super::health::oversized;
use super::strays::Strays;
use crate::mcp::lock;
use crate::mcp::wire::{self, Line, Object, RpcError};

pub(super) struct Pipes {
    exchange: Arc<Exchange>,
    input: UnboundedSender<String>,
    strays: Mutex<Strays>,
}

/// A request that was sent. Once this is dropped, its answer is no longer expected.
pub(super) struct Sent<'a>(&'a Pipes, u64);

impl Drop for Sent<'_> {
    fn drop(&mut self) {
        self.0.reckon(|strays| strays.abandon(self.1));
    }
}

impl Pipes {
    /// The streams are served, and stay open, until the connection ends.
    pub fn open(output: ChildStdout, input: ChildStdin, exchange: Arc<Exchange>) -> Arc<Self> {
        let (sender, messages) = unbounded_channel();
        let pipes = Arc::new(Self { exchange, input: sender, strays: Mutex::default() });
        let served = Arc::clone(&pipes);
        tokio::spawn(async move {
            let health = &served.exchange.health;
            tokio::select! {
                // What it wrote before it closed its input may be an answer.
                biased;
                () = served.read(output) => {}
                () = wire::write_lines(messages, input) => {}
                () = health.ended() => {}
            }
            health.close();
        });
        pipes
    }

    pub fn request(&self, id: u64, message: String) -> Sent<'_> {
        lock(&self.strays).sent(id);
        let _ = self.input.send(message);
        Sent(self, id)
    }

    pub fn notify(&self, message: String) {
        lock(&self.strays).notified();
        let _ = self.input.send(message);
    }

    async fn read(&self, output: ChildStdout) {
        let (mut output, health) = (BufReader::new(output), &self.exchange.health);
        let mut last_line = 0;
        while !health.has_ended() {
            let line = match wire::read_line(&mut output).await {
                None => return,
                Some(Line::TooLong(_)) => return health.fail(oversized()),
                Some(Line::Whole(line)) => wire::mend(&line),
            };
            let hash = xxhash_rust::xxh3::xxh3_64(line.as_bytes());
            let is_repeat = std::mem::replace(&mut last_line, hash) == hash;
            for message in wire::messages(&line) {
                if self.receive(message, is_repeat) { health.note_answer() } else { health.note_chatter(message.len()) }
            }
        }
    }

    /// Says whether the text answered a request. Banners and logs are against the protocol, but common, and one that
    /// lacks its line break runs into the next message.
    fn receive(&self, line: &str, is_repeat: bool) -> bool {
        let text = line.find('{').map_or(line, |start| &line[start..]);
        let (is_bare, sound) = (text.len() == line.len(), Object::parse(text));
        let is_sound = sound.is_some();
        let message = sound.unwrap_or_else(|| Object::salvage(text));
        if message.has("method") {
            let method = message.text("method").filter(|_| is_bare && is_sound);
            method.and_then(|method| self.exchange.hear(&method, &message)).map(|answer| self.input.send(answer));
            return false;
        }
        let is_rpc = match is_sound {
            true => message.has("jsonrpc"),
            false => is_bare && line.contains("\"jsonrpc\"") && !line.contains("\"method\""),
        };
        let (id, error) = (message.get("id").and_then(exchange::our_id), RpcError::of(&message));
        let is_answer = is_rpc || is_sound && is_bare && (message.has("result") || message.has("error"));
        if let Some(id) = id.filter(|&id| is_answer && self.reckon(|strays| strays.answered(id))) {
            let outcome = if is_sound { exchange::outcome(&message) } else { Err(Failure::Other(NOT_JSON.into())) };
            self.exchange.tell(id, Event::Answer(outcome));
            return true;
        }
        let is_unknown_method = error.as_ref().is_some_and(|error| error.code == RpcError::METHOD_NOT_FOUND);
        let is_shrug = id.is_none() && is_sound && (is_unknown_method || error.is_none());
        let is_stray = is_bare && (is_rpc || is_answer && message.has("id") && message.get("id").is_none());
        let cause = match error {
            _ if !is_sound => NOT_JSON.into(),
            Some(error) => format!("it answered, without the request's id: {}", error.message),
            None => "its result came without the request's id".into(),
        };
        // The same error for two requests is the same line, but a line with one of our ids is only repeated.
        if is_stray && !(is_repeat && id.is_some_and(|id| lock(&self.strays).was_sent(id))) {
            self.reckon(|strays| {
                if !(is_shrug && strays.may_answer_notification()) {
                    strays.add(id, cause);
                }
            });
        }
        false
    }

    /// Makes a change to what is known of the requests, and tells those that it shows to have failed.
    fn reckon<T>(&self, change: impl FnOnce(&mut Strays) -> T) -> T {
        let mut strays = lock(&self.strays);
        let result = change(&mut strays);
        for (id, cause, chance) in strays.blamed() {
            self.exchange.tell(id, Event::Doubt(cause, chance));
        }
        result
    }
}
