//! One MCP session with a server, over either transport and in either lifecycle.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::sync::mpsc::Sender;
use tokio::time::{Instant, sleep, timeout};

use super::CallContext;
use super::exchange::{Exchange, Failure, RpcResult, Ticket, Update};
use super::http::Http;
use super::http_setup::{mirror, mirror_arguments};
use crate::mcp::catalog::Tool;
use crate::mcp::wire::{self, Object, RpcError, STATELESS_REVISION};

const MAX_PAGES: usize = 1000;
const MAX_LIST_BYTES: usize = 64 << 20;
/// Progress extends a call's time-out, but not past this.
const LONGEST_CALL: Duration = Duration::from_secs(3600);
/// How long a server gets to show a sign of life after a call timed out.
const PROBE_PATIENCE: Duration = Duration::from_secs(2);
/// How often a call is taken up again when its server asks for that, and after what pause. The official clients
/// allow as many rounds, and pause this long at most.
const MAX_ROUNDS: usize = 10;
const ROUND_PAUSE: Duration = Duration::from_millis(250);

/// Takes the `params` of each progress report.
type OnProgress<'a> = &'a (dyn Fn(&str) + Sync);

pub(super) enum Transport {
    Pipes(Sender<String>),
    Http(Box<Http>),
}

pub(in crate::mcp) struct Connection {
    pub(super) exchange: Arc<Exchange>,
    transport: Transport,
    stateless: bool,
    calls_in_flight: AtomicUsize,
}

impl Connection {
    pub(super) fn new(exchange: Arc<Exchange>, transport: Transport, stateless: bool) -> Self {
        Self { exchange, transport, stateless, calls_in_flight: AtomicUsize::new(0) }
    }

    /// Returns what the server says of itself.
    pub async fn open(&self) -> RpcResult {
        let refused = |failure| match failure {
            Failure::Rejected(error) => {
                Failure::WrongLifecycle(format!("it refused to start a session: {}", error.message))
            }
            other => other,
        };
        if self.stateless {
            self.agree_on(STATELESS_REVISION.into());
            return self.ask("server/discover", json!({})).await.map_err(refused);
        }
        let revision = wire::LAST_HANDSHAKE_REVISION;
        let hello = json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": wire::identity()});
        let about = self.ask("initialize", hello).await.map_err(refused)?;
        let agreed = Object::parse(&about).and_then(|about| about.text("protocolVersion"));
        let unlike = || Failure::Other("it does not speak MCP: its handshake names no `protocolVersion`".into());
        self.agree_on(agreed.ok_or_else(unlike)?);
        self.notify(wire::notification("notifications/initialized", "{}")).await;
        Ok(about)
    }

    fn agree_on(&self, revision: String) {
        if let Transport::Http(http) = &self.transport {
            let _ = http.revision.set(revision);
        }
    }

    /// Asks for the server's notices, where they do not come by themselves, and receives them while it sends any.
    pub async fn listen(&self, about: &Object<'_>) {
        let announces = about.object("capabilities").object("tools").get("listChanged") == Some("true");
        let (method, wish) = ("subscriptions/listen", json!({"notifications": {"toolsListChanged": true}}));
        match &self.transport {
            Transport::Http(http) if !self.stateless => http.listen().await,
            _ if !self.stateless || !announces => {}
            _ => drop(self.ask(method, wish).await),
        }
    }

    pub async fn say_goodbye(&self) {
        if let Transport::Http(http) = &self.transport {
            http.end_session().await;
        }
    }

    /// Hands each tool's definition, as JSON text, to `each`.
    pub async fn list_tools(&self, mut each: impl FnMut(&str)) -> Result<(), Failure> {
        let (mut params, mut bytes, mut seen) = (json!({}), 0, HashSet::new());
        for _ in 0..MAX_PAGES {
            let text = match self.ask("tools/list", params.clone()).await {
                // It offers only resources or prompts, or it meant an empty cursor as the end.
                Err(Failure::Rejected(error)) if error.code == RpcError::METHOD_NOT_FOUND || params["cursor"] == "" => {
                    return Ok(());
                }
                outcome => outcome?,
            };
            bytes += text.len();
            if bytes > MAX_LIST_BYTES {
                return Err(Failure::Other(format!("its tool list is larger than {} MB", MAX_LIST_BYTES >> 20)));
            }
            let page = Object::parse(&text).unwrap_or_default();
            let (listed, next) = (page.get("tools").unwrap_or_default(), page.text("nextCursor"));
            // A cursor is opaque, so only a page that comes again shows that the list goes round.
            if !seen.insert((xxhash_rust::xxh3::xxh3_64(listed.as_bytes()), next.clone())) {
                return Ok(());
            }
            let malformed = || Failure::Other("its tool list is malformed: it has no `tools` array".into());
            for tool in wire::items(listed).ok_or_else(malformed)? {
                each(tool);
                tokio::task::coop::consume_budget().await;
            }
            // Until the stateless revision made it a cursor like any other, an empty one often marked the last page.
            match next.filter(|next| self.stateless || !next.is_empty()) {
                Some(next) => params["cursor"] = next.into(),
                None => return Ok(()),
            }
        }
        Err(Failure::Other(format!("its tool list did not end within {MAX_PAGES} pages")))
    }

    /// Calls a tool, once. `patience` is the longest silence allowed.
    pub async fn call(
        &self,
        tool: &Tool,
        arguments: &str,
        caller: &CallContext<'_>,
        patience: Duration,
        on_progress: OnProgress<'_>,
    ) -> RpcResult {
        let (mut params, mut headers) = (Object::default(), HeaderMap::new());
        params.set("name", json!(tool.name));
        params.set("arguments", arguments);
        if self.stateless {
            mirror(&mut headers, "mcp-name", &tool.name);
            mirror_arguments(&mut headers, &tool.definition, arguments);
        }
        for _ in 0..=MAX_ROUNDS {
            self.calls_in_flight.fetch_add(1, Ordering::Relaxed);
            let outcome = self.round(&mut params, headers.clone(), caller, patience, on_progress).await;
            self.calls_in_flight.fetch_sub(1, Ordering::Relaxed);
            let Some(state) = outcome.as_deref().ok().and_then(state_to_resume_from) else { return outcome };
            params.set("requestState", state);
            caller.cancelled.run_until_cancelled(sleep(ROUND_PAUSE)).await.ok_or(Failure::Cancelled)?;
        }
        Err(Failure::Other(format!("it still had no result after it was asked again {MAX_ROUNDS} times")))
    }

    async fn round(
        &self,
        params: &mut Object<'_>,
        headers: HeaderMap,
        caller: &CallContext<'_>,
        patience: Duration,
        on_progress: OnProgress<'_>,
    ) -> RpcResult {
        let (ticket, mut meta) = (self.exchange.ticket(), caller.meta.clone());
        let id = ticket.id;
        meta.retain(|key, _| !key.starts_with(wire::PROTOCOL_KEYS));
        meta.set("progressToken", id);
        params.set("_meta", meta);
        let (params, started, progress) = (params.to_string(), Instant::now(), Notify::new());
        let on_progress = |report: &str| {
            progress.notify_one();
            on_progress(report);
        };
        let silence = async { while timeout(patience, progress.notified()).await.is_ok() {} };
        let timed_out = tokio::select! {
            biased;
            () = caller.cancelled.cancelled() => false,
            () = sleep(LONGEST_CALL.max(patience)) => true,
            outcome = self.request(ticket, "tools/call", &params, headers, &on_progress) => return outcome,
            () = silence => true,
        };
        // Over stateless HTTP, closing the response is the cancellation.
        if !(self.stateless && matches!(self.transport, Transport::Http(_))) {
            let notice =
                json!({"requestId": id, "reason": if timed_out { "timed out" } else { "cancelled by the client" }});
            let _ = timeout(PROBE_PATIENCE, self.notify(wire::notification("notifications/cancelled", notice))).await;
        }
        if !timed_out {
            return Err(Failure::Cancelled);
        }
        let cause = format!("it timed out, with no answer after {:.1?}", started.elapsed());
        if self.is_hung().await {
            self.exchange.liveness.fail(cause);
            return Err(Failure::Lost);
        }
        Err(Failure::Other(cause))
    }

    /// Any answer to a ping, even an error, is a sign of life. A server busy with another call is left to it.
    async fn is_hung(&self) -> bool {
        let alone = || self.calls_in_flight.load(Ordering::Relaxed) == 1;
        alone() && timeout(PROBE_PATIENCE, self.ask("ping", json!({}))).await.is_err() && alone()
    }

    async fn notify(&self, message: String) {
        match &self.transport {
            Transport::Pipes(input) => drop(input.send(message).await),
            Transport::Http(http) => http.notify(message).await,
        }
    }

    async fn ask(&self, method: &str, params: Value) -> RpcResult {
        self.request(self.exchange.ticket(), method, &params.to_string(), HeaderMap::new(), &|_| {}).await
    }

    /// The `params` with what a stateless request must say of its sender.
    fn stamped(&self, params: &str) -> String {
        let mut params = Object::parse(params).unwrap_or_default();
        let mut meta = params.object("_meta");
        meta.set(wire::REVISION_KEY, json!(STATELESS_REVISION));
        meta.set(wire::CAPABILITIES_KEY, "{}");
        meta.set("io.modelcontextprotocol/clientInfo", wire::identity());
        let meta = meta.to_string();
        params.set("_meta", meta);
        params.to_string()
    }

    /// Sends a request, and waits for its outcome with no time limit.
    async fn request(
        &self,
        mut ticket: Ticket<'_>,
        method: &str,
        params: &str,
        mut headers: HeaderMap,
        on_progress: OnProgress<'_>,
    ) -> RpcResult {
        let id = ticket.id;
        let message = match self.stateless {
            true => {
                mirror(&mut headers, "mcp-method", method);
                wire::request(id, method, self.stamped(params))
            }
            false => wire::request(id, method, params),
        };
        let mut transfer = std::pin::pin!(async {
            match &self.transport {
                Transport::Http(http) => http.request(id, method, message, headers).await,
                Transport::Pipes(input) => {
                    let _ = input.send(message).await;
                    self.exchange.liveness.ended().await;
                    Err(Failure::Lost)
                }
            }
        });
        let hear = |update| match update {
            Update::Answer(outcome) => Some(outcome),
            Update::Progress(report) => {
                on_progress(&report);
                None
            }
            // A first list follows a notification, which simple servers answer with an error. A subscription must last.
            Update::Malformed(cause) => {
                (!matches!(method, "tools/list" | "subscriptions/listen")).then_some(Err(Failure::Other(cause)))
            }
        };
        loop {
            tokio::select! {
                biased;
                Some(update) = ticket.updates.recv() => {
                    if let Some(outcome) = hear(update) {
                        return outcome;
                    }
                }
                // What came along with the end is still in the queue.
                outcome = &mut transfer => {
                    return std::iter::from_fn(|| ticket.updates.try_recv().ok()).find_map(hear).unwrap_or(outcome);
                }
            }
        }
    }
}

/// The `requestState` of a result that asks for nothing but to be sent that again.
fn state_to_resume_from(result: &str) -> Option<String> {
    let result =
        Object::parse(result).filter(|result| result.text("resultType").as_deref() == Some("input_required"))?;
    let needs_user = result.object("inputRequests").keys().next().is_some();
    result.get("requestState").filter(|_| !needs_user).map(str::to_owned)
}
