//! One item of a JSON, JSON Lines or YAML registry.

use std::fmt::Write;

use serde_json::Value;

use super::field_names::{DESCRIPTION, NAME, POINTER};
use super::fields::Fields;
use super::tool::Definition;
use super::{memory, skill, tool};
use crate::entry::{Entry, Kind};
use crate::files::data::{self, Object, as_list, as_text, field, text_field};
use crate::files::long_numbers;

pub(super) const BODY: &[&str] = &["body", "content", "instructions", "text"];
/// Where memory stores keep what they remember, if not in a body.
const REMEMBERED: &[&str] = &["memory", "fact", "observations", "observation", "value", "note", "statement"];

/// The entry, and the file that it points to. `usual` is the kind of an item that does not show its own.
pub(super) fn to_entry(item: &Object, usual: Kind) -> Result<(Entry, Option<String>), String> {
    let kind = match text_field(item, &["kind"]).map(|kind| kind.parse::<Kind>()) {
        Some(Ok(kind)) => kind,
        // Stores and frameworks have kinds of their own, such as "preference" and "function".
        Some(Err(error)) if usual != Kind::Memory && !tool::looks_like_tool(item) => return Err(error.to_string()),
        _ if usual == Kind::Memory && remembered(item).is_some() => usual,
        _ if tool::looks_like_tool(item) => Kind::Tool,
        _ if memory::is_of_a_graph(item) => Kind::Memory,
        _ => usual,
    };
    let definition = (kind == Kind::Tool).then(|| Definition::of(item));
    let own = definition.map_or(item, |definition| definition.fields);
    let mut fields = Fields::of(own);
    let name = fields.text(&["name", "title"]).or_else(|| definition?.name());
    let mut entry = Entry {
        kind,
        description: fields.text(DESCRIPTION).unwrap_or_default(),
        group: text_field(item, &["group", "category"]),
        manual: skill::is_manual(own),
        ..Entry::default()
    };
    fields.text(&["group", "category"]);
    fields.take(field(item, &["id"]));
    fields.take(field(item, &["kind"]));
    let given_id = text_field(item, &["id"]);
    let mut pointer = None;
    let id = if kind == Kind::Memory {
        // The name of a graph's edge is its relation, which many share.
        let edge = text_field(item, &["uuid"]).filter(|_| item.contains_key("fact"));
        let subject = name.clone().or_else(|| text_field(item, &["label", "key"])).filter(|_| edge.is_none());
        let id = given_id.or(edge).or_else(|| name.clone()).or_else(|| fields.text(&["uuid", "key", "label"]));
        entry.name = name.unwrap_or_default();
        fill_memory(&mut entry, item, fields)?;
        if let Some((id, subject)) = id.as_ref().zip(subject) {
            show_subject(&mut entry, id, &subject);
        }
        id.unwrap_or_else(|| memory::id_of_its_day(&entry))
    } else {
        let id = given_id.or_else(|| name.clone()).or_else(|| fields.text(NAME));
        let id = id.ok_or("has no `id` or `name`; add one")?;
        entry.name = name.unwrap_or_else(|| id.clone());
        entry.body = fields.text(BODY).unwrap_or_default();
        if let Some(definition) = definition {
            fill_tool(&mut entry, definition, &mut fields);
            entry.whole = long_numbers::to_json(&item.clone().into());
        } else {
            pointer = fields.text(POINTER).filter(|_| entry.body.is_empty());
            entry.whole = as_document(item, &entry.body);
            if entry.description.is_empty() {
                let prompt = || text_field(item, &["prompt", "system_prompt"]).unwrap_or_default();
                entry.description =
                    skill::first_paragraph(&if entry.body.is_empty() { prompt() } else { entry.body.clone() });
            }
        }
        fields.pour_into(&mut entry);
        id
    };
    Ok((Entry { id, ..entry }, pointer))
}

fn fill_tool<'a>(entry: &mut Entry, definition: Definition<'a>, fields: &mut Fields<'a>) {
    definition.add_words(&mut entry.body);
    fields.take(definition.schema());
    let annotations = field(definition.fields, &["annotations"]).and_then(Value::as_object);
    let titles = [Some(definition.fields), annotations].into_iter().flatten().filter_map(|it| field(it, &["title"]));
    let title = titles.into_iter().find(|title| !as_text(title).is_empty());
    entry.keywords.extend(title.map(as_text));
    fields.take(title);
}

/// The field in which a memory says what it says, and that text.
pub(super) fn remembered(item: &Object) -> Option<(&Value, String)> {
    BODY.iter().chain(REMEMBERED).find_map(|name| {
        let value = field(item, &[name])?;
        match value {
            // Some stores wrap it once more, as in `{"value": {"content": …}}`.
            Value::Object(inner) if ["value", "content"].contains(name) => {
                remembered(inner).or_else(|| Some((value, as_text(value))))
            }
            Value::Array(items) if !BODY.contains(name) => {
                items.iter().all(Value::is_string).then(|| (value, as_list(value).join("; ")))
            }
            Value::Object(_) if !BODY.contains(name) => None,
            _ => Some((value, as_text(value))),
        }
        .filter(|(_, text)| !text.is_empty())
    })
}

fn fill_memory<'a>(entry: &mut Entry, item: &'a Object, mut fields: Fields<'a>) -> Result<(), String> {
    entry.facts = memory::facts(item);
    memory::set_owner(entry, memory::owner(item, true));
    fields.take_all(memory::is_fact);
    let (value, said) = remembered(item).unzip();
    fields.take(value);
    entry.body = said.or_else(|| memory::relation(item)).unwrap_or_default();
    entry.whole = as_document(item, &entry.body);
    fields.pour_into(entry);
    if entry.summary().is_empty() {
        // Whatever its fields are called, a listing must show what they say.
        entry.body = fields.in_words();
        entry.details.clear();
    }
    if entry.summary().is_empty() && entry.name.is_empty() {
        return Err("has no text; give it a `body`".to_owned());
    }
    Ok(())
}

/// A listing has only the id and the text, and "penicillin" says little without "allergies".
fn show_subject(memory: &mut Entry, id: &str, subject: &str) {
    let is_shown = id.contains(subject) || memory.body.contains(subject);
    if memory.description.is_empty() && !memory.body.is_empty() && !is_shown {
        memory.body = format!("{subject}: {}", memory.body);
    }
}

/// The whole item as an agent reads it best: its fields as frontmatter, then the body unescaped.
fn as_document(item: &Object, body: &str) -> String {
    let mut document = String::from("---\n");
    for (key, value) in item {
        let is_said = |name: &&str| data::same_key(key, name);
        let is_body = BODY.iter().any(is_said) && as_text(value) == body
            || REMEMBERED.iter().any(is_said) && !body.is_empty() && as_list(value).join("; ") == body;
        if !is_body {
            let _ = writeln!(document, "{}: {}", crate::text::one_line(key), long_numbers::to_json(value));
        }
    }
    document.push_str("---\n");
    if !body.is_empty() {
        document.extend([body, "\n"]);
    }
    document
}
