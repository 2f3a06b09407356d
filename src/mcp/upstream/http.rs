//! The transport to a streamable HTTP server, and what its failures mean to a user.

use std::collections::HashMap;
use std::error::Error;
use std::sync::Arc;

use reqwest::header::{HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode, Url};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport, Transport};

use super::health::{Health, oversized};
use super::http_list::{HttpError, ListingClient};
use super::verbatim;
use crate::mcp::config::Endpoint;

const MAX_REDIRECTS: usize = 5;

/// rmcp's transport, watched for floods.
pub(super) struct Http {
    inner: StreamableHttpClientTransport<ListingClient>,
    client: ListingClient,
    health: Arc<Health>,
}

impl Http {
    pub fn new(endpoint: &Endpoint, health: Arc<Health>) -> Result<Self, String> {
        let mut headers = HashMap::new();
        for (name, value) in &endpoint.headers {
            let (Ok(header), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value.trim())) else {
                return Err(format!("its header `{name}` holds a character that HTTP does not allow"));
            };
            value.set_sensitive(true);
            // Entries copied from a curl command often carry these, which the transport sets itself.
            if !matches!(header.as_str(), "accept" | "content-type" | "mcp-protocol-version") {
                headers.insert(header, value);
            }
        }
        let config = StreamableHttpClientTransportConfig::with_uri(endpoint.url.as_str())
            .custom_headers(headers)
            // Recovery would send the failed request again, and a call is never replayed.
            .reinit_on_expired_session(false);
        let client = client(&endpoint.url).map_err(|error| format!("cannot set up HTTP: {}", root_cause(&error)))?;
        let client = ListingClient::new(client);
        Ok(Self { inner: StreamableHttpClientTransport::with_client(client.clone(), config), client, health })
    }
}

fn client(url: &Url) -> reqwest::Result<Client> {
    // It fails only when a provider is already installed.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is far lighter to build than aws-lc")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // Another origin must not see the headers, and other redirects turn a POST into a GET.
    let origin = url.origin();
    let redirects = Policy::custom(move |attempt| {
        let keeps_body = matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
        let follow = keeps_body && attempt.url().origin() == origin && attempt.previous().len() <= MAX_REDIRECTS;
        if follow { attempt.follow() } else { attempt.stop() }
    });
    let mut builder = Client::builder()
        .user_agent(concat!("skillroute/", env!("CARGO_PKG_VERSION")))
        .redirect(redirects)
        .retry(reqwest::retry::never());
    if url.scheme() == "http" {
        // Plain HTTP must work on a machine without root certificates. A new connection costs little there, while
        // a reused one can stall for 40 ms on a delayed acknowledgement.
        builder = builder.tls_certs_only([]).pool_max_idle_per_host(0);
    }
    if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        builder = builder.no_proxy();
    }
    builder.build()
}

impl Transport<RoleClient> for Http {
    type Error = HttpError;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), HttpError>> + Send + 'static {
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let message = self.inner.receive().await;
        match &message {
            Some(JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)) => self.health.note_answer(),
            Some(_) => self.health.note_chatter(0),
            None => self.health.close(),
        }
        if let Some(JsonRpcMessage::Response(response)) = &message
            && let Some(list) = self.client.take_list(&response.id)
        {
            return Some(verbatim::answer(response.id.clone(), list));
        }
        message
    }

    async fn close(&mut self) -> Result<(), HttpError> {
        self.inner.close().await
    }
}

/// Why a request could not be sent, or was refused.
pub(super) struct Refusal {
    pub cause: String,
    /// The server is there and the session stands; only this request failed.
    pub passing: bool,
    /// The server took the request for a malformed one, as a stateless server does with a handshake.
    pub bad_request: bool,
}

/// Explains an HTTP transport's error; `None` for another transport's. The address, which may hold a key, is left out.
pub(super) fn explain(error: &DynamicTransportError) -> Option<Refusal> {
    const UNAUTHORIZED: &str = "it answered HTTP 401 Unauthorized; check its `headers`, or, if it signs in with \
                                OAuth, connect it to the host directly";
    let error = error.error.downcast_ref::<HttpError>()?;
    let answered =
        |status: &str| matches!(error, HttpError::UnexpectedServerResponse(text) if text.starts_with(status));
    let cause = match error {
        HttpError::AuthRequired(_) => UNAUTHORIZED.into(),
        _ if answered("HTTP 401") => UNAUTHORIZED.into(),
        HttpError::InsufficientScope(_) => "it answered HTTP 403 Forbidden; its token lacks a scope".into(),
        HttpError::SessionExpired => "it has ended the session (HTTP 404)".into(),
        HttpError::HttpStatus(failure) => format!("it answered HTTP {}", failure.status),
        HttpError::UnexpectedServerResponse(text) => format!("it answered {text}"),
        HttpError::ResponseBodyTooLarge { .. } => oversized(),
        HttpError::Client(error) => format!("cannot reach it: {}", root_cause(error)),
        other => root_cause(other),
    };
    let passing = matches!(error, HttpError::HttpStatus(_) | HttpError::InsufficientScope(_)) || answered("HTTP 403");
    Some(Refusal { cause, passing, bad_request: answered("HTTP 400") })
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
