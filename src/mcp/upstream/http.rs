//! The transport to a streamable HTTP server. Each request reads its own response, so whatever comes back is its answer.
//!
//! No message here holds the address, which may hold a key.

use std::error::Error;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, Url};
use tokio::time::{sleep, timeout};

use super::events::EventStream;
use super::exchange::{self, Exchange, Failure, Incoming, NO_ID, RpcResult};
use super::http_setup;
use super::liveness::oversized;
use crate::mcp::config::Endpoint;
use crate::mcp::wire::{self, MAX_MESSAGE_BYTES, Object, RpcError};

const SESSION_HEADER: &str = "mcp-session-id";
/// For what only adds to a known outcome: a refusal's body, or whether the session outlived it.
const AFTERTHOUGHT: Duration = Duration::from_secs(2);
/// After this long without more of it, a body that is whole counts as ended.
const BODY_PAUSE: Duration = Duration::from_millis(200);
/// How often in a row a stream may end with no new event before it is given up.
const EMPTY_STREAMS: u32 = 3;
const RESUME_PAUSE: Duration = Duration::from_millis(100);
const LISTEN_PAUSE: Duration = Duration::from_secs(1);
const UNAUTHORIZED: &str = "it answered HTTP 401 Unauthorized; check its `headers`, or, if it signs in with OAuth, \
                            connect it to the host directly";

pub(super) struct Http {
    exchange: Arc<Exchange>,
    client: Client,
    url: Url,
    headers: HeaderMap,
    session: OnceLock<HeaderValue>,
    /// Set once it is agreed.
    pub revision: OnceLock<String>,
}

impl Http {
    pub fn new(endpoint: &Endpoint, exchange: Arc<Exchange>) -> Result<Self, String> {
        let (url, headers) = (endpoint.url.clone(), http_setup::own_headers(endpoint)?);
        let client = http_setup::client(&url).map_err(|error| format!("cannot set up HTTP: {}", root_cause(error)))?;
        Ok(Self { exchange, client, url, headers, session: OnceLock::new(), revision: OnceLock::new() })
    }

    fn prepare(&self, method: Method) -> RequestBuilder {
        let mut headers = self.headers.clone();
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        self.session.get().map(|session| headers.insert(SESSION_HEADER, session.clone()));
        self.revision.get().inspect(|revision| http_setup::mirror(&mut headers, "mcp-protocol-version", revision));
        self.client.request(method, self.url.clone()).headers(headers)
    }

    fn post(&self, message: String) -> RequestBuilder {
        self.prepare(Method::POST).header(CONTENT_TYPE, "application/json").body(message)
    }

    /// Sends what needs no answer. If that fails, the next request will tell why.
    pub async fn notify(&self, message: String) {
        let _ = self.post(message).send().await;
    }

    pub async fn end_session(&self) {
        if self.session.get().is_some() {
            let _ = self.prepare(Method::DELETE).send().await;
        }
    }

    pub async fn request(&self, id: u64, method: &str, message: String, headers: HeaderMap) -> RpcResult {
        let response = self.post(message).headers(headers).send().await.map_err(|error| {
            if !error.is_connect() {
                return Failure::Other(format!("it broke the connection: {}", root_cause(error)));
            }
            // The next call makes a new connection. Other requests go on reading their own responses.
            let cause = format!("cannot reach it: {}", root_cause(error));
            self.exchange.liveness.fail(cause.clone());
            Failure::Other(cause)
        })?;
        let status = response.status();
        let (failure, has_id) = if status.is_success() {
            if let Some(session) = response.headers().get(SESSION_HEADER).filter(|_| method == "initialize") {
                let _ = self.session.set(session.clone());
            }
            match self.answer_in(id, response).await {
                Err(failure @ Failure::Rejected(_)) => (failure, true),
                outcome => return outcome,
            }
        } else {
            self.refusal(id, response).await
        };
        // Servers word a lost session as they like, so it is told by the status, or by asking. A 400 is the transport's
        // own, unless it blames the arguments. Only a 404 says that nothing has run.
        let is_call = method == "tools/call";
        let blames_arguments = matches!(&failure, Failure::Rejected(error) if error.code == RpcError::INVALID_PARAMS);
        let is_over = match status {
            _ if self.session.get().is_none() || is_busy(status) => false,
            StatusCode::BAD_REQUEST | StatusCode::NOT_FOUND if !has_id => true,
            StatusCode::BAD_REQUEST if is_call && !blames_arguments => true,
            _ => is_call && self.refuses_its_list().await,
        };
        if !is_over {
            return Err(failure);
        }
        self.exchange.liveness.expire(failure.to_string());
        Err(match status {
            StatusCode::NOT_FOUND => Failure::Unrun,
            _ => Failure::Other(format!("{failure}. The next call has a new session")),
        })
    }

    async fn answer_in(&self, id: u64, response: Response) -> RpcResult {
        let (status, kind) = (response.status(), media_type(&response));
        let unanswered = |what: &str| Failure::Other(format!("it answered HTTP {status} with {what}"));
        if kind == "text/event-stream" {
            return self.follow(id, response).await;
        } else if matches!(status, StatusCode::ACCEPTED | StatusCode::NO_CONTENT) && kind != "application/json" {
            return Err(unanswered("no result"));
        }
        let body = self.body(response).await?;
        for message in wire::messages(&body) {
            if let Some(outcome) = self.receive(Some(id), message).await {
                return outcome;
            }
        }
        // A body holds no logs, so it is the answer even if it does not call itself JSON-RPC.
        if let Some(answer) =
            Object::parse(&body).filter(|answer| answer.has("error") || answer.has("id") && answer.has("result"))
        {
            return exchange::outcome(&answer);
        }
        Err(match body.chars().next() {
            None => unanswered("an empty body"),
            Some('<') => unanswered("a web page; check its `url`, and any proxy or sign-in before it"),
            _ => unanswered("a body that is no MCP answer"),
        })
    }

    async fn body(&self, mut response: Response) -> Result<String, Failure> {
        let broken = |error| Failure::Other(format!("its answer broke off: {}", root_cause(error)));
        let mut body = Vec::new();
        loop {
            let next = match timeout(BODY_PAUSE, response.chunk()).await {
                Ok(next) => next,
                // The answer is whole, though the server does not say that it has ended.
                Err(_) if Object::parse(&wire::mend(&body)).is_some() => Ok(None),
                Err(_) => response.chunk().await,
            };
            let Some(chunk) = next.map_err(broken)? else { return Ok(wire::mend(&body)) };
            body.extend_from_slice(&chunk);
            if body.len() > MAX_MESSAGE_BYTES {
                return Err(Failure::Other(oversized()));
            }
        }
    }

    /// The body or the first event, if it comes soon.
    async fn first_words(&self, mut response: Response) -> String {
        let read = async {
            if media_type(&response) != "text/event-stream" {
                return self.body(response).await.ok();
            }
            let mut events = EventStream::default();
            while events.ready.is_empty()
                && events.unfinished() <= MAX_MESSAGE_BYTES
                && let Some(chunk) = response.chunk().await.ok()?
            {
                events.feed(&chunk);
            }
            events.finish();
            events.ready.pop_front()
        };
        timeout(AFTERTHOUGHT, read).await.ok().flatten().unwrap_or_default()
    }

    /// The outcome of the request `id`, if the message settles it.
    async fn receive(&self, id: Option<u64>, text: &str) -> Option<RpcResult> {
        match self.exchange.receive(text) {
            Incoming::Respond(response) => drop(timeout(AFTERTHOUGHT, self.notify(response)).await),
            Incoming::Answer(theirs, outcome) if id.is_some() => {
                self.exchange.liveness.note_work();
                return Some(if theirs == id { outcome } else { outcome.and(Err(Failure::Other(NO_ID.into()))) });
            }
            _ => {}
        }
        None
    }

    /// Reads events until the request `id` has its outcome, or the stream ends.
    async fn read(&self, id: Option<u64>, mut response: Response, events: &mut EventStream) -> Option<RpcResult> {
        let liveness = &self.exchange.liveness;
        let mut is_open = true;
        while is_open {
            let chunk = response.chunk().await.ok().flatten();
            is_open = chunk.is_some();
            match chunk {
                Some(chunk) => events.feed(&chunk),
                None => events.finish(),
            }
            if events.unfinished() > MAX_MESSAGE_BYTES {
                return Some(Err(Failure::Other(oversized())));
            }
            while let Some(data) = events.ready.pop_front() {
                for message in wire::messages(&data) {
                    match self.receive(id, message).await {
                        // The server may have closed the stream in mid-event, to send it whole on the next.
                        Some(Err(Failure::Other(_))) if !is_open => {}
                        Some(outcome) => return Some(outcome),
                        None => {}
                    }
                }
                if liveness.is_flooded() {
                    return Some(Err(Failure::Other(liveness.fault().unwrap_or_default())));
                }
            }
        }
        None
    }

    /// A server that numbers its events may close the stream, and send the rest when asked. That repeats no request.
    async fn follow(&self, id: u64, mut response: Response) -> RpcResult {
        let (mut events, mut empty_streams) = (EventStream::default(), 0);
        let can_resume = self.revision.get().is_none_or(|revision| revision != wire::STATELESS_REVISION);
        loop {
            let before = events.last_id.clone();
            if let Some(outcome) = self.read(Some(id), response, &mut events).await {
                return outcome;
            }
            empty_streams = if events.last_id == before { empty_streams + 1 } else { 0 };
            let ended = || Failure::Other("its event stream ended without the answer".into());
            if !can_resume || events.last_id.is_none() || empty_streams >= EMPTY_STREAMS {
                return Err(ended());
            }
            sleep(events.retry.unwrap_or(RESUME_PAUSE)).await;
            response = self.open_stream(&events).await.ok_or_else(ended)?;
        }
    }

    async fn open_stream(&self, after: &EventStream) -> Option<Response> {
        let request = after.last_id.iter().fold(self.prepare(Method::GET), |get, id| get.header("last-event-id", id));
        let response = request.send().await.ok()?;
        (response.status().is_success() && media_type(&response) == "text/event-stream").then_some(response)
    }

    /// Hears what a session's server sends unasked, for as long as it offers a stream for that.
    pub async fn listen(&self) {
        let mut events = EventStream::default();
        while self.session.get().is_some()
            && let Some(response) = self.open_stream(&events).await
            && self.read(None, response, &mut events).await.is_none()
        {
            sleep(events.retry.unwrap_or_default().max(LISTEN_PAUSE)).await;
        }
    }

    /// What a response with an error status says, and whether it names the request.
    async fn refusal(&self, id: u64, response: Response) -> (Failure, bool) {
        let status = response.status();
        let body = self.first_words(response).await;
        let message = Object::parse(&body).unwrap_or_default();
        let error = RpcError::of(&message);
        let said = error.as_ref().map_or(body.as_str(), |error| &error.message);
        let cause = match said.chars().next() {
            None | Some('<') => format!("it answered HTTP {status}"),
            _ => format!("it answered HTTP {status}: {said}"),
        };
        let failure = match error {
            _ if status == StatusCode::UNAUTHORIZED => Failure::Other(UNAUTHORIZED.into()),
            Some(error) if message.has("jsonrpc") || message.has("id") => {
                Failure::Rejected(RpcError { message: format!("{} (HTTP {status})", error.message), ..error })
            }
            // So a stateless server may take a handshake.
            _ if status == StatusCode::BAD_REQUEST && self.revision.get().is_none() => Failure::WrongLifecycle(cause),
            _ => Failure::Other(cause),
        };
        (failure, message.get("id").and_then(exchange::our_id) == Some(id))
    }

    /// The server gave its list in this session, so to refuse it now is to refuse the session. A ping would not show
    /// that: some servers answer one in any session, and some in none.
    async fn refuses_its_list(&self) -> bool {
        let id = self.exchange.ticket().id;
        let probe = async {
            let Ok(response) = self.post(wire::request(id, "tools/list", "{}")).send().await else { return false };
            match response.status().is_success() {
                true => matches!(self.answer_in(id, response).await, Err(Failure::Rejected(_))),
                false => !is_busy(response.status()),
            }
        };
        timeout(AFTERTHOUGHT, probe).await.unwrap_or(false)
    }
}

/// These pass, and say nothing of the session.
fn is_busy(status: StatusCode) -> bool {
    matches!(status.as_u16(), 408 | 429 | 502..=504)
}

fn media_type(response: &Response) -> String {
    let written = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    written.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

fn root_cause(error: reqwest::Error) -> String {
    let error: &(dyn Error + 'static) = &error.without_url();
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
