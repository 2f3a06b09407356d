//! One item of a JSON, JSON Lines or YAML registry.

use std::fmt::Write;
use std::path::Path;

use serde_json::Value;

use super::{memory, skill, tool};
use crate::entry::{Entry, Item, Kind, Origin};
use crate::files::data::{self, Object, as_text, field, same_key, text_field};

const BODY_FIELDS: [&str; 4] = ["body", "content", "instructions", "text"];
pub(super) const POINTER_FIELDS: [&str; 3] = ["path", "file", "location"];

/// An item's line, and its entry with the file that it points to, or else what is wrong with it.
pub type Read = (usize, Result<(Entry, Option<String>), String>);

/// The entry, and the file that it points to. `usual` is the kind of an item that does not show its own.
pub(super) fn to_entry(item: &Object, usual: Kind) -> Result<(Entry, Option<String>), String> {
    let kind = match text_field(item, &["kind"]) {
        Some(kind) => kind.parse::<Kind>().map_err(|error| error.to_string())?,
        None if tool::looks_like_tool(item) => Kind::Tool,
        None => usual,
    };
    let definition = (kind == Kind::Tool).then(|| tool::Definition::of(item));
    let fields = definition.map_or(item, |definition| definition.fields);
    let name = definition.map_or_else(|| text_field(fields, &["name", "title"]), |definition| definition.name());
    let id = text_field(item, &["id"]).or_else(|| name.clone()).ok_or("has no `id` or `name`; add one")?;
    let mut entry = Entry {
        name: name.unwrap_or_else(|| if kind == Kind::Memory { String::new() } else { id.clone() }),
        id,
        kind,
        description: text_field(fields, &["description", "summary"]).unwrap_or_default(),
        keywords: skill::keywords(fields),
        body: text_field(fields, &BODY_FIELDS).unwrap_or_default(),
        group: text_field(item, &["group", "category"]),
        manual: skill::is_manual(fields),
        ..Entry::default()
    };
    match kind {
        Kind::Tool => {
            definition.inspect(|definition| definition.add_words(&mut entry.body));
            let annotations = field(fields, &["annotations"]).and_then(Value::as_object);
            entry.keywords.extend([Some(fields), annotations].iter().flatten().find_map(|f| text_field(f, &["title"])));
            entry.whole = serde_json::to_string(item).unwrap_or_default();
        }
        Kind::Memory => {
            entry.facts = memory::facts(item);
            entry.whole = as_document(item, &entry.body);
        }
        Kind::Skill => {
            entry.whole = as_document(item, &entry.body);
            if entry.description.is_empty() {
                entry.description = skill::first_paragraph(&entry.body);
            }
        }
    }
    let pointer = text_field(item, &POINTER_FIELDS).filter(|_| kind == Kind::Skill && entry.body.is_empty());
    Ok((entry, pointer))
}

/// The memories of notes and of one JSON Lines file that are compiled in, each given by its name and text.
pub fn memories_from_texts(notes: &[(&str, &str)], (name, lines): (&str, &str)) -> Vec<Entry> {
    let item = |(line, text): (usize, &str)| {
        let (entry, _) = to_entry(data::parse_json(text).ok()?.as_object()?, Kind::Memory).ok()?;
        let item = Some(Item { number: line as u32 - 1, line: line as u32 });
        Some(Entry { origin: Origin { source: 0, path: name.into(), item }, ..entry })
    };
    let notes = notes.iter().flat_map(|(name, text)| memory::parse(text, Path::new(name), false).entries);
    let mut entries = data::value_lines(lines).filter_map(item).chain(notes).collect();
    memory::link(&mut entries, &mut Vec::new());
    entries
}

/// The whole item as an agent reads it best: its fields as frontmatter, then the body unescaped.
fn as_document(item: &Object, body: &str) -> String {
    let mut document = String::from("---\n");
    for (key, value) in item {
        let is_body = BODY_FIELDS.iter().any(|name| same_key(key, name)) && as_text(value) == body;
        if !is_body {
            let _ = writeln!(document, "{}: {value}", crate::text::one_line(key));
        }
    }
    document.push_str("---\n");
    if !body.is_empty() {
        document.extend([body, "\n"]);
    }
    document
}
