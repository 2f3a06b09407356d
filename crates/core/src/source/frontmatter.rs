//! Splits a Markdown file into frontmatter and body. What is not valid YAML is read line by line, as hosts do.

use serde_json::Value;

use crate::files::data::{self, Object};

/// Real frontmatter is a few kilobytes; past this the YAML parser is not given the chance to be slow.
const LARGEST_YAML: usize = 256 << 10;

#[derive(Debug, Default)]
pub struct Document<'a> {
    pub fields: Object,
    pub body: &'a str,
    /// How the text departs from the format, with the remedy.
    pub caveats: Vec<String>,
}

pub fn parse(text: &str) -> Document<'_> {
    let Some(inside) = after_opening_fence(text) else { return Document { body: text, ..Document::default() } };
    let mut caveats = Vec::new();
    let (header, body) = split_at_closing_fence(inside).unwrap_or_else(|| {
        caveats.push("the frontmatter has no closing `---`; add one".to_owned());
        split_where_fields_end(inside)
    });
    let fields = match strict(header) {
        Ok(mut fields) => {
            restore_cut_description(header, &mut fields, &mut caveats);
            fields
        }
        Err(problem) => {
            caveats.push(format!("the frontmatter is {problem}; put quotes around values that hold `: `, `[` or `*`"));
            by_lines(&crate::text::without_colours(header), 0)
        }
    };
    Document { fields, body, caveats }
}

fn is_fence(line: &str) -> bool {
    let line = line.trim_end();
    line.len() >= 3 && line.bytes().all(|byte| byte == b'-')
}

/// Blank lines and a leading HTML comment, as generators write it, may come before the fence.
fn after_opening_fence(text: &str) -> Option<&str> {
    let mut text = text.trim_start();
    while let Some(comment) = text.strip_prefix("<!--") {
        text = comment.split_once("-->")?.1.trim_start();
    }
    let (first, rest) = text.split_once('\n')?;
    is_fence(first).then_some(rest)
}

fn split_at_closing_fence(inside: &str) -> Option<(&str, &str)> {
    let is_open = |line: &&str| !is_fence(line) && line.trim_end() != "...";
    let (header, rest) = inside.split_at(inside.split_inclusive('\n').take_while(is_open).map(str::len).sum());
    Some((header, &rest[rest.split_inclusive('\n').next()?.len()..]))
}

fn split_where_fields_end(inside: &str) -> (&str, &str) {
    let is_field =
        |line: &&str| !line.trim().is_empty() && (line.starts_with([' ', '\t', '-']) || key_of(line).is_some());
    inside.split_at(inside.split_inclusive('\n').take_while(is_field).map(str::len).sum())
}

fn strict(header: &str) -> Result<Object, String> {
    if header.len() > LARGEST_YAML {
        return Err(format!("over {} KiB", LARGEST_YAML >> 10));
    }
    match data::parse_yaml(header).map_err(|syntax| syntax.problem)?.into_iter().next() {
        Some(Value::Object(fields)) => Ok(fields),
        None | Some(Value::Null) => Ok(Object::new()),
        Some(_) => Err("not a list of `key: value` lines".to_owned()),
    }
}

/// YAML reads ` #` as the start of a comment, where an author meant "issue #12" or "the #ops channel".
fn restore_cut_description(header: &str, fields: &mut Object, caveats: &mut Vec<String>) {
    let Some(written) = header.lines().find_map(|line| line.strip_prefix("description:")).map(str::trim) else {
        return;
    };
    let Some(Value::String(read)) = fields.get_mut("description") else { return };
    let cut = written.strip_prefix(read.as_str()).and_then(|rest| rest.trim_start().strip_prefix('#'));
    if cut.is_some_and(|rest| rest.starts_with(|c: char| !c.is_whitespace())) {
        *read = written.to_owned();
        caveats.push("YAML cuts the description at ` #`; put quotes around it".to_owned());
    }
}

fn key_of(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once([':', '：'])?;
    let key = key.trim_end().trim_matches(['"', '\'']);
    let is_key = key.starts_with(char::is_alphabetic) && key.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    is_key.then_some((key, value.trim()))
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// Each `key:` at the outer indentation takes the lines under it. The last of two equal keys wins.
fn by_lines(header: &str, depth: usize) -> Object {
    let lines: Vec<&str> = header.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')).collect();
    let outer = lines.first().map_or(0, |line| indent_of(line));
    let opens = |line: &str| indent_of(line) <= outer && key_of(line.trim_start()).is_some();
    let mut fields = Object::new();
    for group in lines.chunk_by(|_, next| !opens(next)) {
        if let Some((key, first)) = key_of(group[0].trim_start()) {
            fields.insert(key.to_owned(), loose_value(key, first, &group[1..], depth));
        }
    }
    fields
}

fn loose_value(key: &str, first: &str, under: &[&str], depth: usize) -> Value {
    let is_prose = data::same_key(key, "description");
    if first.is_empty() && !is_prose {
        if under.first().is_some_and(|line| line.trim_start().starts_with('-')) {
            return under.iter().map(|line| unquote(line.trim().trim_start_matches('-').trim())).collect();
        }
        if depth < 4 && under.first().is_some_and(|line| key_of(line.trim_start()).is_some()) {
            return by_lines(&under.join("\n"), depth + 1).into();
        }
    }
    // A sentence may hold ` # `, but after a name or a flag it opens a comment.
    let first = first
        .split_once(" # ")
        .filter(|(value, _)| !is_prose && !value.trim().contains(' '))
        .map_or(first, |cut| cut.0.trim());
    let is_block_marker = first.starts_with(['>', '|']) && first[1..].chars().all(|c| "+-0123456789".contains(c));
    let pieces = [first].into_iter().filter(|_| !is_block_marker).chain(under.iter().map(|line| line.trim()));
    let text = pieces.collect::<Vec<_>>().join(" ");
    match text.trim().strip_prefix('[').and_then(|inner| inner.strip_suffix(']')) {
        Some(inner) if !is_prose && !inner.contains('[') => inner.split(',').map(|item| unquote(item.trim())).collect(),
        _ => unquote(text.trim()).into(),
    }
}

fn unquote(text: &str) -> &str {
    let quotes = [('"', '"'), ('\'', '\''), ('“', '”')];
    quotes.iter().find_map(|&(open, close)| text.strip_prefix(open)?.strip_suffix(close)).unwrap_or(text)
}
