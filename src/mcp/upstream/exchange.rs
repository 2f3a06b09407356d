//! What both transports share: the requests that await an answer, and what a server's messages mean for them.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::watch;

use super::liveness::Liveness;
use crate::mcp::lock;
use crate::mcp::wire::{self, Object, RpcError};

pub(super) const NO_ID: &str = "it answered without the request's id";

/// Why a request got no result.
#[derive(Debug, thiserror::Error)]
pub(in crate::mcp) enum Failure {
    #[error("it answered: {}", .0.message)]
    Rejected(RpcError),
    /// The connection ended first. Its supervisor knows why.
    #[error("the connection was lost")]
    Lost,
    /// By the protocol, the server has not run the request.
    #[error("it has ended the session")]
    Unrun,
    #[error("the call was cancelled")]
    Cancelled,
    /// The server does not take the lifecycle that we tried.
    #[error("{0}")]
    WrongLifecycle(String),
    #[error("{0}")]
    Other(String),
}

/// A result as JSON text.
pub(super) type RpcResult = Result<String, Failure>;

pub(super) enum Update {
    Answer(RpcResult),
    /// The `params` of a progress report.
    Progress(String),
    /// Why the server's answer to some request, perhaps this one, cannot be used.
    Malformed(String),
}

/// What a transport has to do about a server's message.
pub(super) enum Incoming {
    Nothing,
    /// The server waits for this message.
    Respond(String),
    /// An answer, with its id if that is one that we sent.
    Answer(Option<u64>, RpcResult),
}

#[derive(Default)]
pub(super) struct Exchange {
    pub liveness: Liveness,
    /// Marked when there is a reason to ask for the tool list again.
    pub list_changes: watch::Sender<()>,
    last_id: AtomicU64,
    waiting: Mutex<BTreeMap<u64, UnboundedSender<Update>>>,
}

/// One request's place in the exchange, which it leaves when dropped.
pub(super) struct Ticket<'a> {
    pub id: u64,
    pub updates: UnboundedReceiver<Update>,
    exchange: &'a Exchange,
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        lock(&self.exchange.waiting).remove(&self.id);
    }
}

impl Exchange {
    pub fn ticket(&self) -> Ticket<'_> {
        let (id, (sender, updates)) = (self.last_id.fetch_add(1, Ordering::Relaxed) + 1, unbounded_channel());
        lock(&self.waiting).insert(id, sender);
        Ticket { id, updates, exchange: self }
    }

    pub fn tell(&self, id: u64, update: Update) {
        if lock(&self.waiting).get(&id).is_some_and(|request| request.send(update).is_ok()) {
            self.liveness.note_work();
        }
    }

    pub fn tell_all_of_malformed(&self, cause: &str) {
        lock(&self.waiting).values().for_each(|request| drop(request.send(Update::Malformed(cause.to_owned()))));
    }

    /// Reads one message. Banners and logs are against the protocol, but common, so what is no JSON-RPC is ignored.
    pub fn receive(&self, text: &str) -> Incoming {
        self.liveness.note_chatter(text.len());
        let ours = |message: &Object| {
            message.get("id").and_then(our_id).filter(|id| (1..=self.last_id.load(Ordering::Relaxed)).contains(id))
        };
        let Some(message) = Object::parse(text) else {
            let start = Object::salvage(text);
            let is_answer = start.has("jsonrpc") || text.starts_with(r#"{"result""#) && start.has("id");
            return match is_answer && !start.has("method") {
                true => Incoming::Answer(ours(&start), Err(Failure::Other("its answer is not valid JSON".into()))),
                false => Incoming::Nothing,
            };
        };
        match (message.text("method"), message.get("id")) {
            _ if !message.has("jsonrpc") => Incoming::Nothing,
            (Some(method), Some(id)) => Incoming::Respond(wire::response(id, answer_to(&method))),
            (Some(method), None) => {
                self.note(&method, &message.object("params"));
                Incoming::Nothing
            }
            (None, _) => Incoming::Answer(ours(&message), outcome(&message)),
        }
    }

    fn note(&self, method: &str, params: &Object) {
        match (method, params.get("progressToken").and_then(our_id)) {
            ("notifications/tools/list_changed", _) => self.list_changes.send_replace(()),
            ("notifications/progress", Some(id)) => self.tell(id, Update::Progress(params.to_string())),
            _ => {}
        }
    }
}

/// We declare no capability, but some servers ask regardless, and then wait.
fn answer_to(method: &str) -> Result<String, RpcError> {
    match method {
        "ping" => Ok("{}".into()),
        "roots/list" => Ok(r#"{"roots":[]}"#.into()),
        "elicitation/create" => Ok(r#"{"action":"decline"}"#.into()),
        _ => Err(RpcError::new(RpcError::METHOD_NOT_FOUND, "the gateway does not forward this request")),
    }
}

/// Servers in loosely typed languages give the id 7 back as `"7"` or `7.0`.
pub(super) fn our_id(written: &str) -> Option<u64> {
    written.trim_matches('"').trim_end_matches(".0").parse().ok()
}

/// What a message without a `method` says.
pub(super) fn outcome(answer: &Object) -> RpcResult {
    match (RpcError::of(answer), answer.get("result")) {
        (Some(error), _) => Err(Failure::Rejected(error)),
        (None, Some(result)) => Ok(result.to_owned()),
        (None, None) => Err(Failure::Other("its answer has neither a result nor an error".into())),
    }
}
