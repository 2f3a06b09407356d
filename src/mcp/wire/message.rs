//! Writes JSON-RPC messages. Every `id`, `params` and `result` here is JSON text.

use std::fmt::Display;

use serde_json::Value;

use super::json::Object;

#[derive(Debug)]
pub(in crate::mcp) struct RpcError {
    pub code: i64,
    pub message: String,
    pub data: Option<String>,
}

impl RpcError {
    pub const NOT_JSON: i64 = -32700;
    pub const INVALID_REQUEST: i64 = -32600;
    pub const METHOD_NOT_FOUND: i64 = -32601;
    pub const INVALID_PARAMS: i64 = -32602;
    pub const INTERNAL: i64 = -32603;
    pub const UNSUPPORTED_REVISION: i64 = -32022;

    pub fn new(code: i64, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: None }
    }

    /// The `error` of a message, in whatever shape it was written.
    pub fn of(message: &Object) -> Option<Self> {
        let (written, fields) = (message.get("error")?, message.object("error"));
        Some(Self {
            code: fields.value("code").unwrap_or(Self::INTERNAL),
            message: fields.text("message").or_else(|| message.text("error")).unwrap_or_else(|| written.to_owned()),
            data: fields.get("data").map(str::to_owned),
        })
    }
}

pub(in crate::mcp) fn request(id: u64, method: &str, params: impl Display) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#)
}

pub(in crate::mcp) fn notification(method: &str, params: impl Display) -> String {
    format!(r#"{{"jsonrpc":"2.0","method":"{method}","params":{params}}}"#)
}

pub(in crate::mcp) fn response(id: &str, outcome: Result<String, RpcError>) -> String {
    match outcome {
        Ok(result) => format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#),
        Err(RpcError { code, message, data }) => {
            let (message, data) =
                (Value::from(message), data.map_or(String::new(), |data| format!(r#","data":{data}"#)));
            format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{{"code":{code},"message":{message}{data}}}}}"#)
        }
    }
}
