//! The words of `--format`.

use crate::source::tool::ToolFormat;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Format {
    Openai,
    Responses,
    Anthropic,
    Gemini,
    Bedrock,
    Mcp,
}

impl From<Format> for ToolFormat {
    fn from(format: Format) -> ToolFormat {
        match format {
            Format::Openai => ToolFormat::OpenAi,
            Format::Responses => ToolFormat::Responses,
            Format::Anthropic => ToolFormat::Anthropic,
            Format::Gemini => ToolFormat::Gemini,
            Format::Bedrock => ToolFormat::Bedrock,
            Format::Mcp => ToolFormat::Mcp,
        }
    }
}
