//! Fetches tool lists over HTTP as text (see `verbatim`). All else is left to rmcp's client.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Response};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, ListToolsResult, RequestId, ServerResult};
use rmcp::transport::common::client_side_sse::BoxedSseResponse;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse, StreamableHttpResponseLimits,
};

use super::health::MAX_MESSAGE_BYTES;
use super::verbatim::{Envelope, Page};
use crate::mcp::lock;

pub(super) type HttpError = StreamableHttpError<reqwest::Error>;
type Headers = HashMap<HeaderName, HeaderValue>;

#[derive(Clone)]
pub(super) struct ListingClient {
    client: Client,
    /// Results by request id, waiting for the transport to put them in place of their stand-ins.
    lists: Arc<Mutex<HashMap<RequestId, String>>>,
}

impl ListingClient {
    pub fn new(client: Client) -> Self {
        Self { client, lists: Arc::default() }
    }

    pub fn take_list(&self, id: &RequestId) -> Option<String> {
        lock(&self.lists).remove(id)
    }

    /// `None` for anything but a plain answer. Listing changes nothing, so rmcp can then ask again and explain.
    async fn list(
        &self,
        uri: &str,
        message: &ClientJsonRpcMessage,
        session: Option<&str>,
        headers: &Headers,
    ) -> Option<StreamableHttpPostResponse> {
        let JsonRpcMessage::Request(request) = message else { return None };
        let ClientRequest::ListToolsRequest(_) = request.request else { return None };
        let mut headers = HeaderMap::from_iter(headers.clone());
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if let Some(session) = session {
            headers.insert("mcp-session-id", session.parse().ok()?);
        }
        let response = self.client.post(uri).headers(headers).body(serde_json::to_vec(message).ok()?).send().await;
        let result = read_result(response.ok().filter(|response| response.status().is_success())?).await?;

        // rmcp must still see the tools that want some of their arguments copied into headers.
        let page: Page = serde_json::from_str(&result).ok()?;
        let annotated = page.tools.iter().map(|tool| tool.get()).filter(|tool| tool.contains("\"x-mcp-header\""));
        let stand_in =
            ListToolsResult::with_all_items(annotated.filter_map(|tool| serde_json::from_str(tool).ok()).collect());
        lock(&self.lists).insert(request.id.clone(), result);
        let answer = JsonRpcMessage::response(ServerResult::ListToolsResult(stand_in), request.id.clone());
        Some(StreamableHttpPostResponse::Json(answer, None))
    }
}

/// The result in a JSON body, or the first in an event stream, which may stay open after it.
async fn read_result(mut response: Response) -> Option<String> {
    let media_type = response.headers().get(CONTENT_TYPE)?.to_str().ok()?.to_ascii_lowercase();
    let mut events = media_type.starts_with("text/event-stream").then(Events::default);
    let (mut body, mut bytes) = (Vec::new(), 0);
    while let Some(chunk) = response.chunk().await.ok()? {
        bytes += chunk.len();
        match &mut events {
            _ if bytes > MAX_MESSAGE_BYTES => return None,
            None => body.extend_from_slice(&chunk),
            Some(events) => {
                if let Some(result) = chunk.split_inclusive(|&byte| byte == b'\n').find_map(|part| events.feed(part)) {
                    return Some(result);
                }
            }
        }
    }
    result_in(&body)
}

fn result_in(message: &[u8]) -> Option<String> {
    Some(serde_json::from_slice::<Envelope>(message).ok()?.result?.get().to_owned())
}

/// Server-sent events, of which only the data matters here.
#[derive(Default)]
struct Events {
    /// The event's data so far, then the line being read.
    buffer: Vec<u8>,
    line_start: usize,
}

impl Events {
    /// Takes a line or a part of one. Returns a result when that ends an event which holds one.
    fn feed(&mut self, part: &[u8]) -> Option<String> {
        self.buffer.extend_from_slice(part);
        let line = self.buffer[self.line_start..].strip_suffix(b"\n")?;
        if matches!(line, b"" | b"\r") {
            return result_in(&std::mem::take(self).buffer);
        }
        if line.starts_with(b"data:") {
            self.buffer[self.line_start..][..b"data:".len()].fill(b' ');
            self.line_start = self.buffer.len();
        } else {
            self.buffer.truncate(self.line_start);
        }
        None
    }
}

impl StreamableHttpClient for ListingClient {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        auth: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, HttpError> {
        if let Some(answer) = self.list(&uri, &message, session.as_deref(), &headers).await {
            return Ok(answer);
        }
        let mut limits = StreamableHttpResponseLimits::default();
        (limits.max_sse_event_size, limits.max_json_response_size) = (MAX_MESSAGE_BYTES, MAX_MESSAGE_BYTES);
        self.client.post_message_with_response_limits(uri, message, session, auth, headers, limits).await
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        auth: Option<String>,
        headers: Headers,
    ) -> Result<(), HttpError> {
        self.client.delete_session(uri, session, auth, headers).await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        auth: Option<String>,
        headers: Headers,
    ) -> Result<BoxedSseResponse, HttpError> {
        self.client.get_stream_with_max_sse_event_size(uri, session, last_event, auth, headers, MAX_MESSAGE_BYTES).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_is_found_however_the_stream_is_cut() {
        let stream = ": ping\n\nid: 1\ndata:\n\ndata: {\"method\":\"notifications/message\"}\n\n\
                      event: message\r\ndata: {\"id\":1,\r\nid: 2\r\ndata: \"result\":{\"tools\":[]}}\r\n\r\n";
        for size in 1..=stream.len() {
            let mut events = Events::default();
            let mut parts =
                stream.as_bytes().chunks(size).flat_map(|chunk| chunk.split_inclusive(|&byte| byte == b'\n'));
            assert_eq!(parts.find_map(|part| events.feed(part)).as_deref(), Some(r#"{"tools":[]}"#));
        }
    }
}
