//! The transport to a streamable HTTP server. Each request reads its own response, so whatever comes back is its answer.
//!
//! No message here holds the address, which may hold a key.

use std::error::Error;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, Url};
use tokio::time::{sleep, timeout};

use super::events::Events;
use super::exchange::{self, Event, Exchange, Failure, NOT_JSON, Outcome, SECOND_CHANCE};
use super::health::oversized;
use super::http_setup;
use crate::mcp::config::Endpoint;
use crate::mcp::wire::{self, MAX_MESSAGE_BYTES, Object, RpcError};

const SESSION_HEADER: &str = "mcp-session-id";
/// For what only adds to a known outcome: a refusal's body, or whether the session outlived it.
const AFTERTHOUGHT: Duration = Duration::from_secs(2);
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

    pub async fn request(&self, id: u64, message: String, headers: HeaderMap) -> Outcome {
        let response = self.post(message).headers(headers).send().await.map_err(|error| {
            let what = if error.is_connect() { "cannot reach it" } else { "it broke the connection" };
            let (is_gone, cause) = (error.is_connect(), format!("{what}: {}", root_cause(error)));
            if is_gone { self.give_up(cause) } else { Failure::Other(cause) }
        })?;
        let status = response.status();
        if !status.is_success() {
            return Err(self.refusal(id, response).await);
        }
        if let Some(session) = response.headers().get(SESSION_HEADER).filter(|_| self.revision.get().is_none()) {
            let _ = self.session.set(session.clone());
        }
        match self.answer_in(id, response).await {
            Err(Failure::Rejected(error))
                if names_session(&error.message) && self.refuses_a_ping_with(status).await =>
            {
                self.exchange.health.expire();
                Err(renewed(&format!("it answered: {}", error.message)))
            }
            outcome => outcome,
        }
    }

    async fn answer_in(&self, id: u64, response: Response) -> Outcome {
        let (status, kind) = (response.status(), media_type(&response));
        let unanswered = |what: &str| Failure::Other(format!("it answered HTTP {status} with {what}"));
        if kind == "text/event-stream" {
            return self.follow(id, response).await;
        } else if matches!(status, StatusCode::ACCEPTED | StatusCode::NO_CONTENT) && kind != "application/json" {
            return Err(unanswered("no result"));
        }
        let body = self.body(response).await?;
        for message in wire::messages(&body) {
            if let Some(answer) = self.receive(Some(id), message).await {
                return answer.unwrap_or_else(|cause| Err(Failure::Other(cause)));
            }
        }
        Err(match body.chars().next() {
            None => unanswered("an empty body"),
            Some('<') => unanswered("a web page; check its `url`, and any proxy or sign-in before it"),
            _ => unanswered("a body that is no MCP answer"),
        })
    }

    /// Ends the connection, so that the next call makes a new one. Other requests go on reading their own responses.
    fn give_up(&self, cause: String) -> Failure {
        self.exchange.health.fail(cause.clone());
        Failure::Other(cause)
    }

    async fn body(&self, mut response: Response) -> Result<String, Failure> {
        let broken = |error| Failure::Other(format!("its answer broke off: {}", root_cause(error)));
        let mut body = Vec::new();
        loop {
            let next = match timeout(SECOND_CHANCE, response.chunk()).await {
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
            let mut events = Events::default();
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

    /// What the message, if it is meant as an answer, does to the request `id`. `Err` says why it is not a sound one.
    async fn receive(&self, id: Option<u64>, text: &str) -> Option<Result<Outcome, String>> {
        let Some(message) = Object::parse(text) else { return text.starts_with('{').then(|| Err(NOT_JSON.into())) };
        if let Some(method) = message.text("method") {
            let _ = timeout(AFTERTHOUGHT, self.notify(self.exchange.hear(&method, &message)?)).await;
            return None;
        }
        let is_ours = id.is_some() && message.get("id").and_then(exchange::our_id) == id;
        if is_ours || id.is_some() && message.get("error").is_some() {
            self.exchange.health.note_answer();
            return Some(Ok(exchange::outcome(&message)));
        }
        message.has("result").then(|| Err("its result came without the request's id".into()))
    }

    /// Reads events until the request `id` has its outcome, or the stream ends.
    async fn read(&self, id: Option<u64>, mut response: Response, events: &mut Events) -> Option<Outcome> {
        let health = &self.exchange.health;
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
                    match (self.receive(id, message).await, id) {
                        (Some(Ok(outcome)), _) => return Some(outcome),
                        // The server may have closed the stream in mid-event, to send it whole on the next.
                        (Some(Err(cause)), Some(id)) if is_open => {
                            self.exchange.tell(id, Event::Doubt(cause, SECOND_CHANCE));
                        }
                        _ => {}
                    }
                    health.note_chatter(message.len());
                }
                if health.is_flooded() {
                    return Some(Err(Failure::Other(health.fault().unwrap_or_default())));
                }
            }
        }
        None
    }

    /// A server that numbers its events may close the stream, and send the rest when asked. That repeats no request.
    async fn follow(&self, id: u64, mut response: Response) -> Outcome {
        let (mut events, mut empty_streams) = (Events::default(), 0);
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

    async fn open_stream(&self, after: &Events) -> Option<Response> {
        let request = after.last_id.iter().fold(self.prepare(Method::GET), |get, id| get.header("last-event-id", id));
        let response = request.send().await.ok()?;
        (response.status().is_success() && media_type(&response) == "text/event-stream").then_some(response)
    }

    /// Hears what a session's server sends unasked, for as long as it offers a stream for that.
    pub async fn listen(&self) {
        let mut events = Events::default();
        while self.session.get().is_some()
            && let Some(response) = self.open_stream(&events).await
            && self.read(None, response, &mut events).await.is_none()
        {
            sleep(events.retry.unwrap_or_default().max(LISTEN_PAUSE)).await;
        }
    }

    async fn refusal(&self, id: u64, response: Response) -> Failure {
        let status = response.status();
        let body = self.first_words(response).await;
        let message = Object::parse(&body).unwrap_or_default();
        let error = RpcError::of(&message);
        let said = error.as_ref().map_or(body.as_str(), |error| &error.message);
        let cause = match said.chars().next() {
            None | Some('<') => format!("it answered HTTP {status}"),
            _ => format!("it answered HTTP {status}: {said}"),
        };
        if self.session.get().is_some() {
            // An error with the request's id may be the tool's own, and the tool has then run.
            let is_about_request = message.get("id").and_then(exchange::our_id) == Some(id);
            let names_session = names_session(said);
            let is_over = match status {
                StatusCode::NOT_FOUND if !is_about_request => true,
                _ if names_session && !is_about_request && status.is_client_error() => true,
                StatusCode::BAD_REQUEST | StatusCode::NOT_FOUND | StatusCode::INTERNAL_SERVER_ERROR => {
                    self.refuses_a_ping_with(status).await
                }
                _ => false,
            };
            if is_over {
                self.exchange.health.expire();
                let is_unrun = status == StatusCode::NOT_FOUND && (names_session || !is_about_request);
                return if is_unrun { Failure::Unrun } else { renewed(&cause) };
            }
        }
        match error {
            _ if status == StatusCode::UNAUTHORIZED => Failure::Other(UNAUTHORIZED.into()),
            Some(error) if message.has("jsonrpc") || message.has("id") => {
                Failure::Rejected(RpcError { message: format!("{} (HTTP {status})", error.message), ..error })
            }
            // So a stateless server may take a handshake.
            _ if status == StatusCode::BAD_REQUEST && self.revision.get().is_none() => Failure::WrongLifecycle(cause),
            _ => Failure::Other(cause),
        }
    }

    /// Tells a lost session from a refused request, in whatever words the server has for them.
    async fn refuses_a_ping_with(&self, status: StatusCode) -> bool {
        if self.session.get().is_none() {
            return false;
        }
        let ping = self.post(wire::request(self.exchange.ticket().id, "ping", "{}")).send();
        let Ok(Ok(response)) = timeout(AFTERTHOUGHT, ping).await else { return false };
        if response.status() != status {
            return false;
        }
        let body = self.first_words(response).await;
        let error = Object::parse(&body).and_then(|message| RpcError::of(&message));
        error.map_or(!status.is_success(), |error| error.code != RpcError::METHOD_NOT_FOUND)
    }
}

fn names_session(message: &str) -> bool {
    message.to_lowercase().contains("session")
}

fn renewed(cause: &str) -> Failure {
    Failure::Other(format!("{cause}. The next call has a new session"))
}

fn media_type(response: &Response) -> String {
    let written = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    written.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

fn root_cause(error: reqwest::Error) -> String {
    let error: &(dyn Error + 'static) = &error.without_url();
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
