//! The APIs that take a tools array.

use serde::Deserialize;

/// The shapes in which a tools array is sent to a model or a client. It deserialises from the words of `--format`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ToolFormat {
    /// Chat Completions: `{"type": "function", "function": {…}}`.
    OpenAi,
    /// The Messages API: `{"name", "description", "input_schema"}`.
    Anthropic,
    /// An item of `tools/list`, with its annotations.
    Mcp,
    /// OpenAI's Responses API: `{"type": "function", "name", "description", "parameters", "strict"}`.
    Responses,
    /// A request's `tools`: one `{"functionDeclarations": […]}`, and then any built-in tools.
    Gemini,
    /// The `toolConfig.tools` of Converse: `{"toolSpec": {…}}`.
    Bedrock,
}

impl ToolFormat {
    /// As a message names it.
    pub(crate) fn api(self) -> &'static str {
        match self {
            ToolFormat::OpenAi => "Chat Completions",
            ToolFormat::Anthropic => "Anthropic",
            ToolFormat::Mcp => "MCP",
            ToolFormat::Responses => "the Responses API",
            ToolFormat::Gemini => "Gemini",
            ToolFormat::Bedrock => "Bedrock",
        }
    }

    /// A request with more is refused.
    pub(crate) fn most_tools(self) -> usize {
        match self {
            ToolFormat::OpenAi => 128,
            ToolFormat::Gemini => 512,
            _ => usize::MAX,
        }
    }

    pub(crate) fn is_openai(self) -> bool {
        matches!(self, ToolFormat::OpenAi | ToolFormat::Responses)
    }
}
