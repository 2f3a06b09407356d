//! The HTTP client for one server, and the headers that go with a request.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode, Url};
use serde_json::Value;

use crate::mcp::config::Endpoint;
use crate::mcp::wire::Object;

const MAX_REDIRECTS: usize = 5;
const HEADER_MARK: &str = "x-mcp-header";

pub(super) fn client(url: &Url) -> reqwest::Result<Client> {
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

/// The headers that the server's entry asks for.
pub(super) fn own_headers(endpoint: &Endpoint) -> Result<HeaderMap, String> {
    let mut headers = HeaderMap::new();
    for (name, value) in &endpoint.headers {
        let (Ok(header), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value.trim())) else {
            return Err(format!("its header `{name}` holds a character that HTTP does not allow"));
        };
        value.set_sensitive(true);
        // Entries copied from a curl command often carry these, which the transport sets itself.
        if !matches!(header.as_str(), "accept" | "content-type" | "mcp-protocol-version" | "mcp-session-id") {
            headers.insert(header, value);
        }
    }
    Ok(headers)
}

/// The stateless revision repeats parts of a request in headers, for proxies to route by.
pub(super) fn mirror(headers: &mut HeaderMap, name: &str, value: &str) {
    let is_plain = value.bytes().all(|byte| matches!(byte, b' '..=b'~')) && value.trim() == value;
    let value = match is_plain && !value.starts_with("=?base64?") {
        true => value.to_owned(),
        false => format!("=?base64?{}?=", STANDARD.encode(value)),
    };
    if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) {
        headers.insert(name, value);
    }
}

/// Mirrors the arguments that a tool's definition marks for it.
pub(super) fn mirror_arguments(headers: &mut HeaderMap, definition: &str, arguments: &str) {
    fn walk(headers: &mut HeaderMap, schema: &Value, arguments: &Object) {
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            match (arguments.get(name), property[HEADER_MARK].as_str()) {
                (Some(value), _) if value.starts_with(['{', '[']) => walk(headers, property, &arguments.object(name)),
                (Some(value), Some(header)) => {
                    mirror(headers, &format!("mcp-param-{header}"), arguments.text(name).as_deref().unwrap_or(value));
                }
                _ => {}
            }
        }
    }
    if definition.contains(HEADER_MARK) {
        let definition: Value = serde_json::from_str(definition).unwrap_or_default();
        walk(headers, &definition["inputSchema"], &Object::parse(arguments).unwrap_or_default());
    }
}
