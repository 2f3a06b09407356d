//! Reads a server's `envFile` as the editors that have this field do: a `$` in a value is only text.

use std::path::Path;

use crate::{Error, files, limits};

/// The project of a servers file that lies in an editor's folder.
pub(super) fn workspace(folder: &Path) -> Option<&Path> {
    folder.parent().filter(|_| folder.ends_with(".vscode") || folder.ends_with(".cursor"))
}

pub(super) fn read(path: &Path) -> crate::Result<Vec<(String, String)>> {
    let text = files::read_text(path, limits::DOCUMENT_BYTES)?;
    // The line is not quoted, since it may be a secret.
    parse(&text).map_err(|rest| {
        let line = text[..text.len() - rest.len()].matches('\n').count() + 1;
        Error::invalid(path, Some(line), "is not NAME=value, or its quote is never closed")
    })
}

/// `Err` has the text from the faulty line on.
fn parse(mut rest: &str) -> Result<Vec<(String, String)>, &str> {
    let mut variables = Vec::new();
    loop {
        rest = rest.trim_start();
        let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
        if line.is_empty() {
            return Ok(variables);
        } else if line.starts_with('#') {
            rest = after;
            continue;
        }
        let (head, bare) = line.split_once('=').ok_or(rest)?;
        let name = head.strip_prefix("export ").unwrap_or(head).trim();
        if name.is_empty() || name.contains(char::is_whitespace) {
            return Err(rest);
        }
        let written = rest[head.len() + 1..].trim_start_matches([' ', '\t']);
        let value = match written.chars().next().filter(|mark| matches!(mark, '"' | '\'' | '`')) {
            Some(quote) => {
                let (value, after) = unquote(&written[1..], quote).ok_or(rest)?;
                rest = after.split_once('\n').map_or("", |(_, next)| next);
                value
            }
            None => {
                rest = after;
                let comment = bare.match_indices('#').find(|(at, _)| bare[..*at].ends_with([' ', '\t']));
                bare[..comment.map_or(bare.len(), |(at, _)| at)].trim().to_owned()
            }
        };
        variables.push((name.to_owned(), value));
    }
}

/// The value up to the closing quote, and what follows that. Only double quotes have escapes, and only these few, so
/// that a Windows path mostly stays as it is.
fn unquote(text: &str, quote: char) -> Option<(String, &str)> {
    let is_escaped =
        |at: usize| quote == '"' && text[..at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
    let (end, _) = text.match_indices(quote).find(|(at, _)| !is_escaped(*at))?;
    let value = &text[..end];
    let value = if quote == '"' { value.replace("\\n", "\n").replace("\\\"", "\"") } else { value.to_owned() };
    Some((value, &text[end + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_write_a_value_is_read() {
        let text = "# berths\nexport A = two words # note\nB=pa$$#1\nC=\nD='x\\n # y'\nE=\"1\\n\\\"2\\\"\n3\" # z\n";
        let values: Vec<_> = parse(text).unwrap().into_iter().map(|(name, value)| format!("{name}:{value}")).collect();
        assert_eq!(values, ["A:two words", "B:pa$$#1", "C:", "D:x\\n # y", "E:1\n\"2\"\n3"]);
        assert_eq!(parse("A=1\nB=\"open\n"), Err("B=\"open\n"));
    }
}
