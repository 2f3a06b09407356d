//! What both transports share: the requests that await an answer, and what a server's messages mean for them.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::watch;

use super::health::Health;
use crate::mcp::lock;
use crate::mcp::wire::{self, Object, RpcError};

/// How long a request still waits for a sound answer after a faulty one, which may have been a mere log of it.
pub(super) const SECOND_CHANCE: Duration = Duration::from_millis(200);
pub(super) const NOT_JSON: &str = "its answer is not valid JSON";

/// Why a request got no result.
pub(super) enum Failure {
    /// The server answered with an error.
    Rejected(RpcError),
    /// The connection ended first. Its supervisor knows why.
    Lost,
    /// The server no longer knows the session, and by the protocol has not run the request.
    Unrun,
    /// The server does not take the lifecycle that we tried.
    WrongLifecycle(String),
    Other(String),
}

/// A result as JSON text.
pub(super) type Outcome = Result<String, Failure>;

pub(super) enum Event {
    Answer(Outcome),
    /// The `params` of a progress report.
    Progress(String),
    /// The request has failed for this cause, unless it is heard of within this time.
    Doubt(String, Duration),
}

#[derive(Default)]
pub(super) struct Exchange {
    pub health: Health,
    /// Counts the reasons to ask for the tool list again.
    pub list_changes: watch::Sender<u64>,
    last_id: AtomicU64,
    waiting: Mutex<BTreeMap<u64, UnboundedSender<Event>>>,
}

/// One request's place in the exchange, which it leaves when dropped.
pub(super) struct Ticket<'a> {
    pub id: u64,
    pub events: UnboundedReceiver<Event>,
    exchange: &'a Exchange,
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        lock(&self.exchange.waiting).remove(&self.id);
    }
}

impl Exchange {
    pub fn ticket(&self) -> Ticket<'_> {
        let (id, (sender, events)) = (self.last_id.fetch_add(1, Ordering::Relaxed) + 1, unbounded_channel());
        lock(&self.waiting).insert(id, sender);
        Ticket { id, events, exchange: self }
    }

    pub fn tell(&self, id: u64, event: Event) {
        lock(&self.waiting).get(&id).map(|request| request.send(event));
    }

    /// Acts on a notification or a request from the server. A request's answer is returned.
    pub fn hear(&self, method: &str, message: &Object) -> Option<String> {
        if let Some(id) = message.get("id") {
            // We declare no capability, but some servers ask regardless, and then wait.
            let outcome = match method {
                "ping" => Ok("{}"),
                "roots/list" => Ok(r#"{"roots":[]}"#),
                "elicitation/create" => Ok(r#"{"action":"decline"}"#),
                _ => Err(RpcError::new(RpcError::METHOD_NOT_FOUND, "the gateway does not forward this request")),
            };
            return Some(wire::response(id, outcome.map(str::to_owned)));
        }
        match method {
            "notifications/tools/list_changed" => self.list_changes.send_modify(|count| *count += 1),
            "notifications/progress" => {
                let report = message.object("params");
                self.tell(our_id(report.get("progressToken")?)?, Event::Progress(report.to_string()));
            }
            _ => {}
        }
        None
    }
}

/// Servers in loosely typed languages give the id 7 back as `"7"` or `7.0`.
pub(super) fn our_id(written: &str) -> Option<u64> {
    written.trim_matches('"').trim_end_matches(".0").parse().ok()
}

/// What a message without a `method` says.
pub(super) fn outcome(answer: &Object) -> Outcome {
    match (RpcError::of(answer), answer.get("result")) {
        (Some(error), _) => Err(Failure::Rejected(error)),
        (None, Some(result)) => Ok(result.to_owned()),
        (None, None) => Err(Failure::Other("its answer has neither a result nor an error".into())),
    }
}
