//! Keeps other people's text as text: it cannot start a line, close a tag or steer a terminal.

use std::borrow::Cow;

/// Collapses every kind of line break and space, and drops characters that hide or reorder text.
pub fn one_line(text: &str) -> String {
    let text = without_colours(text);
    let mut line = String::with_capacity(text.len());
    for word in text.split(|c: char| c.is_whitespace() || c.is_control()) {
        let start = line.len();
        if start > 0 {
            line.push(' ');
        }
        let before = line.len();
        if word.is_ascii() {
            line.push_str(word);
        } else {
            line.extend(word.chars().filter(|&c| !is_invisible(c)));
        }
        if line.len() == before {
            line.truncate(start);
        }
    }
    line
}

/// Drops the colour codes that come with text copied from a terminal.
pub fn without_colours(text: &str) -> Cow<'_, str> {
    let Some((first, rest)) = text.split_once("\x1b[") else { return text.into() };
    let after_codes = rest.split("\x1b[").map(|piece| {
        piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix('m').unwrap_or(piece)
    });
    [first].into_iter().chain(after_codes).collect::<String>().into()
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// Escapes each `<` that could open or close a tag, ours or a host's. Comparisons such as `a < 3` stay readable.
pub fn inert(line: &str) -> Cow<'_, str> {
    if !line.contains('<') {
        return line.into();
    }
    let mut pieces = line.split('<');
    let mut safe = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_tag =
            piece.starts_with(|c: char| c.is_alphabetic() || "!?|_".contains(c)) || piece.trim_start().starts_with('/');
        safe.push_str(if is_tag { "&lt;" } else { "<" });
        safe.push_str(piece);
    }
    safe.into()
}

/// An id as shown to an agent: unchanged, or escaped as HTML if it holds a `<`. `load` accepts both.
pub fn inert_id(id: &str) -> Cow<'_, str> {
    if !id.contains('<') {
        return id.into();
    }
    let escaped = id.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    escaped.replace('"', "&quot;").replace('\'', "&#x27;").into()
}

/// At most the first `chars` characters.
pub fn start_of(text: &str, chars: usize) -> &str {
    if text.len() <= chars {
        return text;
    }
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// "1,234".
pub fn grouped(number: impl std::fmt::Display) -> String {
    let mut text = number.to_string();
    let digits = text.trim_start_matches('-').len();
    let end = text.len();
    (3..digits).step_by(3).for_each(|from_end| text.insert(end - from_end, ','));
    text
}

/// One argument of a command that an agent may paste into a shell, be that a POSIX one or PowerShell.
pub fn shell_word(word: &str) -> String {
    if cfg!(windows) && std::path::Path::new(word).is_absolute() {
        // PowerShell takes a word that opens with a quote for a string, and would not run it. Quotes further in do no harm.
        let parts = word.split(['/', '\\']).map(|part| if part.is_empty() { String::new() } else { quoted(part) });
        return parts.collect::<Vec<_>>().join("/");
    }
    quoted(word)
}

fn quoted(word: &str) -> String {
    let word: String = word.chars().filter(|c| !c.is_control()).collect();
    if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./:@+".contains(c)) {
        return word;
    }
    let escaped = |c: char| match c {
        // In PowerShell each of these ends a string.
        '\'' | '‘' | '’' | '‚' | '‛' => format!("'\"{c}\"'"),
        // An empty pair of quotes keeps the word's value while it can no longer be read as a tag.
        '<' => "<''".to_owned(),
        _ => c.to_string(),
    };
    format!("'{}'", word.chars().map(escaped).collect::<String>())
}
