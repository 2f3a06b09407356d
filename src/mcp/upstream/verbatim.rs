//! Carries results through rmcp as text.
//!
//! rmcp builds several trees of each result. For a long tool list that takes ten times the list's size, and it drops
//! the fields that rmcp does not know.

use rmcp::model::{CustomResult, JsonRpcMessage, RequestId, ServerJsonRpcMessage, ServerResult};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

/// As much of a message as tells what it is.
#[derive(Deserialize)]
pub(super) struct Envelope<'a> {
    pub id: Option<RequestId>,
    pub method: Option<String>,
    #[serde(borrow)]
    pub result: Option<&'a RawValue>,
}

/// A result of `tools/list`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Page<'a> {
    #[serde(borrow)]
    pub tools: Vec<&'a RawValue>,
    pub next_cursor: Option<String>,
}

/// An answer from which [`result_text`] gets `result` back.
pub(super) fn answer(id: RequestId, result: String) -> ServerJsonRpcMessage {
    JsonRpcMessage::response(ServerResult::CustomResult(CustomResult(result.into())), id)
}

/// A result as JSON text, whether or not it came as text.
pub(super) fn result_text(result: ServerResult) -> String {
    match result {
        ServerResult::CustomResult(CustomResult(Value::String(text))) => text,
        typed => serde_json::to_string(&typed).unwrap_or_default(),
    }
}
