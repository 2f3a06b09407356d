//! Tool results as JSON text: our own, and a server's on its way to the client.
//!
//! A server's result changes only where a client would refuse it, and where it is an error: that loses its secrets,
//! and may gain a note.

use serde_json::{Value, json};

use super::config::Secrets;
use super::shorten;
use super::wire::{self, Object};

fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

pub(super) fn success(texts: &[String]) -> String {
    json!({"content": Vec::from_iter(texts.iter().map(|text| text_block(text))), "isError": false}).to_string()
}

/// A result that tells the model what went wrong.
pub(super) fn failure(message: &str) -> String {
    json!({"content": [text_block(message)], "isError": true}).to_string()
}

/// `note` is asked for a last block of text, if the result is an error.
pub(super) fn from_server(server: &str, written: &str, secrets: &Secrets, note: impl Fn() -> Option<String>) -> String {
    let Some(mut result) = Object::parse(written) else {
        return failure(&format!(
            "Server `{server}` answered with something that is not a tool's result. The call may have taken effect. \
             It sent: {}",
            shorten(&secrets.scrub(written), 1000)
        ));
    };
    if result.text("resultType").is_some_and(|kind| kind != "complete") {
        return failure(&format!(
            "Server `{server}` asked for the user's input or began a task, which the gateway does not forward. \
             For this tool, connect the server to the host directly."
        ));
    }
    result.retain(|field, value| match field {
        "isError" => matches!(value, "true" | "false"),
        "_meta" => value.starts_with('{'),
        _ => true,
    });
    let failed = result.get("isError") == Some("true");
    let content = result.get("content").unwrap_or("[]");
    let listed = wire::items(content);
    let is_block = |block: &&str| Object::parse(block).is_some_and(|block| block.text("type").is_some());
    if failed || result.get("content").is_none() || !listed.as_ref().is_some_and(|blocks| blocks.iter().all(is_block)) {
        let mend = |block: &str| {
            let as_text = || text_block(&serde_json::from_str(block).unwrap_or_else(|_| block.to_owned())).to_string();
            let block = if is_block(&block) { block.to_owned() } else { as_text() };
            if failed { with_masked_text(&block, secrets) } else { block }
        };
        let mut blocks: Vec<_> = listed.unwrap_or(vec![content]).into_iter().map(mend).collect();
        blocks.extend(failed.then(note).flatten().map(|note| text_block(&note).to_string()));
        result.set("content", format_args!("[{}]", blocks.join(",")));
    }
    let result = result.to_string();
    if failed { wire::map_strings(&result, |text| secrets.scrub_certain(text)) } else { result }
}

fn with_masked_text(block: &str, secrets: &Secrets) -> String {
    let mut block = Object::parse(block).unwrap_or_default();
    if let Some(masked) = block.get("text").map(|text| wire::map_strings(text, |text| secrets.scrub(text))) {
        block.set("text", masked);
    }
    block.to_string()
}

/// The result as the client's revision has it. Before the stateless one there is no `resultType`, and
/// `structuredContent` must be an object; any other becomes text.
pub(super) fn for_revision(result: &str, stateless: bool) -> String {
    let mut result = Object::parse(result).unwrap_or_default();
    if stateless {
        result.set("resultType", json!("complete"));
        return result.to_string();
    }
    if let Some(structured) = result.get("structuredContent").filter(|value| !value.starts_with('{')) {
        let blocks = result.get("content").and_then(wire::items).unwrap_or_default();
        let first = blocks.first().and_then(|block| Object::parse(block)?.text("text"));
        let bare = |text: &str| text.replace(char::is_whitespace, "");
        if first.is_none_or(|first| bare(&first) != bare(structured)) {
            let block = text_block(structured).to_string();
            let content = [&[block.as_str()], &blocks[..]].concat().join(",");
            result.set("content", format_args!("[{content}]"));
        }
    }
    result.retain(|field, value| field != "resultType" && (field != "structuredContent" || value.starts_with('{')));
    result.to_string()
}
