//! The conversation with the client on stdio, in either lifecycle. Each request that has an id gets one answer, unless
//! the client cancels it.

use std::collections::HashMap;
use std::future::ready;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufRead, BufReader};
use tokio::sync::mpsc::{Sender, channel};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::bridge::Bridge;
use super::upstream::CallContext;
use super::wire::{self, Frame, HANDSHAKE_REVISIONS, MAX_MESSAGE_BYTES, Object, RpcError, STATELESS_REVISION};
use super::{lock, relay, shorten};

/// How long the requests under way get to finish once the input has ended.
const LAST_ANSWERS: Duration = Duration::from_secs(5);
const READ_BYTES: usize = 64 << 10;
/// Enough of an overlong line's end to hold its id.
const KEPT_TAIL_BYTES: usize = 256;

struct Client {
    bridge: Bridge,
    output: Sender<String>,
    /// The requests under way, by their ids as JSON text.
    running: Mutex<HashMap<String, CancellationToken>>,
}

/// The answer to one message, unless the client cancels it.
type Pending = JoinHandle<Option<String>>;

/// Returns when the client closes either stream.
pub(super) async fn converse(bridge: Bridge) {
    let (output, messages) = channel(wire::QUEUED_MESSAGES);
    let client = Arc::new(Client { bridge, output, running: Mutex::default() });
    let read = async move {
        let mut input = BufReader::with_capacity(READ_BYTES, tokio::io::stdin());
        while let Some(line) = wire::read_line(&mut input).await {
            match line {
                Frame::Whole(line) => client.receive(&wire::mend(&line)),
                Frame::TooLong(start) => client.refuse_long_line(start, &mut input).await,
            }
        }
        // The writer ends when the last request has let go of the client.
        drop(client);
        tokio::time::sleep(LAST_ANSWERS).await;
    };
    tokio::select! {
        () = read => {}
        () = wire::write_lines(messages, tokio::io::stdout()) => {}
    }
}

impl Client {
    fn receive(self: &Arc<Self>, line: &str) {
        // Revision 2025-03-26 allows a batch.
        let batch = wire::items(line).filter(|messages| !messages.is_empty());
        let is_batch = batch.is_some();
        let pending: Vec<_> = batch.unwrap_or(vec![line]).into_iter().filter_map(|text| self.admit(text)).collect();
        let output = self.output.clone();
        tokio::spawn(async move {
            let mut answers = Vec::new();
            for answer in pending {
                answers.extend(answer.await.ok().flatten());
            }
            let line =
                if is_batch && !answers.is_empty() { format!("[{}]", answers.join(",")) } else { answers.pop()? };
            output.send(line).await.ok()
        });
    }

    /// Runs in the order of the input, so that a cancellation finds the request that came before it.
    fn admit(self: &Arc<Self>, text: &str) -> Option<Pending> {
        let refuse = |message: &Object, code, problem| tokio::spawn(ready(Some(refusal(message, code, problem))));
        let Some(message) = Object::parse(text) else {
            return (!text.is_empty())
                .then(|| refuse(&Object::salvage(text), RpcError::NOT_JSON, "this line is not a JSON object"));
        };
        match (message.get("id"), message.text("method")) {
            (Some(id), Some(method)) => {
                let (params, cancelled) = (message.get("params").unwrap_or("{}").to_owned(), CancellationToken::new());
                lock(&self.running).insert(id.to_owned(), cancelled.clone());
                let (client, id) = (Arc::clone(self), id.to_owned());
                Some(tokio::spawn(async move {
                    let outcome = client.answer(&method, &params, cancelled.clone()).await;
                    (!cancelled.is_cancelled()).then(|| {
                        lock(&client.running).remove(&id);
                        wire::response(&id, outcome)
                    })
                }))
            }
            (None, Some(method)) if method == "notifications/cancelled" => {
                lock(&self.running).remove(message.object("params").get("requestId")?)?.cancel();
                None
            }
            (Some(_), None) if !message.has("result") && !message.has("error") => {
                Some(refuse(&message, RpcError::INVALID_REQUEST, "a request needs a `method`"))
            }
            _ => None,
        }
    }

    /// Refuses at once, since the line may never end. If its id comes last, that gets the refusal too.
    async fn refuse_long_line(&self, mut part: Vec<u8>, input: &mut (impl AsyncBufRead + Unpin)) {
        let problem = format!("a message may be at most {} MB; pass so much as a file", MAX_MESSAGE_BYTES >> 20);
        let refuse = |message: &Object| self.output.try_send(refusal(message, RpcError::INVALID_REQUEST, &problem));
        let has_id = {
            let text = String::from_utf8_lossy(&part);
            let start = Object::salvage(&text);
            refuse(&start).is_ok() && start.has("id")
        };
        while let Some(line) = wire::read_line(input).await {
            let (Frame::Whole(next) | Frame::TooLong(next)) = &line;
            part.extend(&next[next.len().saturating_sub(KEPT_TAIL_BYTES)..]);
            part = part[part.len() - KEPT_TAIL_BYTES..].to_vec();
            if matches!(line, Frame::Whole(_)) {
                break;
            }
        }
        let text = String::from_utf8_lossy(&part);
        let end = Object::salvage(&text);
        if !has_id && end.has("id") {
            let _ = refuse(&end);
        }
    }

    async fn answer(&self, method: &str, params: &str, cancelled: CancellationToken) -> Result<String, RpcError> {
        let invalid = |problem| RpcError::new(RpcError::INVALID_PARAMS, problem);
        let params = Object::parse(params).ok_or_else(|| invalid("`params` must be an object"))?;
        let capabilities = json!({"tools": {}});
        if method == "initialize" {
            let asked = params.text("protocolVersion").filter(|asked| HANDSHAKE_REVISIONS.contains(&asked.as_str()));
            let revision = asked.as_deref().unwrap_or(wire::LAST_HANDSHAKE_REVISION);
            let about =
                json!({"protocolVersion": revision, "capabilities": capabilities, "serverInfo": wire::identity()});
            return Ok(about.to_string());
        }
        let meta = params.object("_meta");
        let stateless = is_stateless(&meta)?;
        let cacheable = |mut result: Value| {
            (result["resultType"], result["ttlMs"], result["cacheScope"]) =
                ("complete".into(), 0.into(), "private".into());
            result.to_string()
        };
        match method {
            "ping" if !stateless => Ok("{}".into()),
            "server/discover" => Ok(cacheable(json!({
                "supportedVersions": revisions(),
                "capabilities": capabilities,
                "_meta": {"io.modelcontextprotocol/serverInfo": wire::identity()},
            }))),
            "tools/list" => {
                let list = json!({"tools": self.bridge.menu().await.tools(stateless)});
                Ok(if stateless { cacheable(list) } else { list.to_string() })
            }
            "tools/call" => {
                let name = params.text("name").ok_or_else(|| invalid("`name` must be a tool's name"))?;
                let arguments = params.get("arguments").unwrap_or("{}");
                if !arguments.starts_with('{') {
                    return Err(invalid("`arguments` must be an object"));
                }
                let caller = CallContext { cancelled, meta, output: &self.output };
                Ok(relay::for_revision(&self.bridge.use_tool(&name, arguments, &caller).await?, stateless))
            }
            _ => Err(RpcError::new(RpcError::METHOD_NOT_FOUND, format!("no method `{}`", shorten(method, 200)))),
        }
    }
}

fn revisions() -> Vec<&'static str> {
    HANDSHAKE_REVISIONS.into_iter().chain([STATELESS_REVISION]).collect()
}

fn is_stateless(meta: &Object) -> Result<bool, RpcError> {
    match meta.text(wire::REVISION_KEY) {
        Some(asked) if !revisions().contains(&asked.as_str()) => Err(RpcError {
            data: Some(json!({"supported": revisions(), "requested": asked}).to_string()),
            ..RpcError::new(RpcError::UNSUPPORTED_REVISION, "Unsupported protocol version")
        }),
        Some(asked) if asked == STATELESS_REVISION => match meta.get(wire::CAPABILITIES_KEY) {
            Some(_) => Ok(true),
            None => Err(RpcError::new(RpcError::INVALID_PARAMS, format!("`_meta` lacks {}", wire::CAPABILITIES_KEY))),
        },
        _ => Ok(false),
    }
}

fn refusal(message: &Object, code: i64, problem: &str) -> String {
    wire::response(message.get("id").unwrap_or("null"), Err(RpcError::new(code, problem)))
}
