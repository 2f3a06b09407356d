//! The words of `--format`.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::source::tool::ToolFormat;

pub(super) fn parser() -> impl TypedValueParser<Value = ToolFormat> {
    let words = PossibleValuesParser::new(["openai", "responses", "anthropic", "gemini", "bedrock", "mcp"]);
    words.try_map(|word| serde_json::from_value(word.into()))
}
