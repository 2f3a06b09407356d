//! Finds the items in parsed JSON or YAML, and counts those that have a name and a description.

use serde_json::Value;

use super::field_names::{DESCRIPTION, HEADER, NAME, Names, POINTER, TRIGGERS, is_phrase, plain_words};
use super::fields::{any_text, has_letters};
use super::item::{self, BODY};
use super::listing::Listing;
use super::{foreign, memory, tool};
use crate::entry::{Entry, Kind};
use crate::files::data::{Object, field, text_field};

/// Beside a `name`, these hold a file's entries. Other lists, such as `inputs`, are parts of one entry.
const COLLECTIONS: Names = Names("agents|commands|rules|prompts|workflows|capabilities|categories|catalog|catalogue");

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// All of a file.
    Root,
    /// A member of a list, or a line.
    Listed,
    Field,
}

#[derive(Clone, Copy)]
struct At<'a> {
    place: Place,
    /// The kind of an item that does not show its own.
    kind: Kind,
    /// Inside a wrapper that names that kind.
    wrapped: bool,
    key: Option<&'a str>,
    /// The key of the list or map around it, such as a category or a person.
    above: Option<&'a str>,
}

/// The items in a list, in a wrapper such as `{"tools": […]}`, or in a map from names to items.
pub(super) fn harvest(value: Value, kind: Kind, place: Place) -> Listing {
    let (kind, wrapped) = if tool::is_tools_array(&value) { (Kind::Tool, true) } else { (kind, false) };
    collect(value, At { place, kind, wrapped, key: None, above: None })
}

fn collect(value: Value, at: At) -> Listing {
    let in_api_shape = |object| tool::definitions_in(object, at.kind == Kind::Tool);
    if let Some(tools) = value.as_object().filter(|_| at.key.is_none()).and_then(in_api_shape) {
        let each = tools.iter().map(|tool| Listing::of(item::to_entry(tool, Kind::Tool), true));
        return each.fold(Listing { is_declared: true, ..Listing::default() }, Listing::add);
    }
    match value {
        Value::Null => Listing::default(),
        Value::Array(values) => {
            let at = At { place: Place::Listed, key: None, above: at.key.or(at.above), ..at };
            values.into_iter().map(|value| collect(value, at)).fold(Listing::default(), Listing::add)
        }
        Value::Object(object) if is_wrapper(&object, at) => owned_by(memory::owner(&object, true), unwrap(object, at)),
        Value::Object(object) if is_item(&object, at) => one(object, at),
        Value::Object(map) => owned_by(memory::owner(&map, false), members(map, at)),
        scalar => pair(&scalar, at),
    }
}

/// A store may name its user once, beside the memories.
fn owned_by(owner: Option<String>, mut found: Listing) -> Listing {
    for (entry, _) in found.items.iter_mut().filter_map(|(_, item)| item.as_mut().ok()) {
        if entry.kind == Kind::Memory && memory::owner_of(entry).is_none() {
            memory::set_owner(entry, owner.clone());
        }
    }
    found
}

/// For a field that wraps items: the kind that it names, if any.
fn wraps(key: &str, usual: Kind) -> Option<Option<Kind>> {
    match key.to_ascii_lowercase().as_str() {
        "skills" => Some(Some(Kind::Skill)),
        "tools" | "functions" | "functiondeclarations" | "function_declarations" => Some(Some(Kind::Tool)),
        "memories" | "memory_blocks" | "core_memory" => Some(Some(Kind::Memory)),
        "blocks" if usual == Kind::Memory => Some(Some(Kind::Memory)),
        "entities" | "relations" if usual == Kind::Memory => Some(None),
        "result" | "results" | "entries" | "items" | "registry" | "data" => Some(None),
        _ => None,
    }
}

fn has_text(object: &Object, names: &[&str]) -> bool {
    names.iter().any(|name| field(object, &[name]).is_some_and(|value| !value.is_object()))
}

fn is_named(object: &Object) -> bool {
    has_text(object, NAME) || has_text(object, &["title"])
}

fn is_collection(value: &Value) -> bool {
    match value {
        Value::Array(values) => values.iter().any(Value::is_object),
        Value::Object(map) => !is_named(map) && map.values().any(|it| it.is_object() || is_collection(it)),
        _ => false,
    }
}

fn is_wrapper(object: &Object, at: At) -> bool {
    let holds_items = |(key, value): (&String, &Value)| {
        let Some(named) = wraps(key, at.kind) else { return false };
        let inside = At { place: Place::Field, kind: named.unwrap_or(at.kind), key: None, ..at };
        let is_own = || is_item(object, at);
        match value {
            // The tools that a skill needs are its own.
            _ if at.wrapped && inside.kind != at.kind && at.kind == Kind::Skill && is_own() => false,
            Value::Array(values) if inside.kind == Kind::Memory && !is_own() => !values.is_empty() || named.is_some(),
            Value::Array(values) => values.iter().any(Value::is_object) || values.is_empty() && !is_own(),
            Value::Object(inner) => {
                let is_header = at.place == Place::Root && (is_collection(value) || named == Some(Kind::Skill));
                !is_item(inner, inside) && (is_header || !is_own())
            }
            _ => false,
        }
    };
    let has_kind = || text_field(object, &["kind"]).is_some_and(|kind| kind.parse::<Kind>().is_ok());
    object.iter().any(holds_items) && !has_kind()
}

fn unwrap(object: Object, at: At) -> Listing {
    let mut found = Listing::default();
    for (key, value) in object.into_iter().filter(|(_, value)| value.is_array() || value.is_object()) {
        let Some(named) = wraps(&key, at.kind) else {
            found.left_out.extend(any_text(&value, has_letters).then_some(key));
            continue;
        };
        let (kind, wrapped) = (named.unwrap_or(at.kind), at.wrapped || named.is_some());
        found = found.add(collect(value, At { place: Place::Field, kind, wrapped, key: None, above: None }));
    }
    found
}

fn is_item(object: &Object, at: At) -> bool {
    if object.contains_key("jsonrpc") {
        return false;
    }
    // In a list, `{"kiln": "Fire pots"}` is a name with its text, and anything wider is a record.
    let is_record = at.place == Place::Listed && object.len() > 1 && object.values().any(Value::is_string);
    let is_described = || has_text(object, DESCRIPTION);
    let holds_entries = || object.iter().any(|(key, value)| COLLECTIONS.has(key) && is_collection(value));
    match at.place {
        _ if is_record || object.get("function").is_some_and(Value::is_object) => true,
        // A map may have a skill called `parameters`.
        _ if tool::looks_like_tool(object) && (at.place != Place::Root || is_named(object)) => true,
        Place::Root if memory::is_of_a_graph(object) => true,
        Place::Root if at.kind == Kind::Memory => {
            item::remembered(object).is_some_and(|(said, _)| said.is_string()) || is_named(object) && is_described()
        }
        Place::Root => has_text(object, &["id", "name", "title"]) && !holds_entries(),
        _ if is_named(object) || is_described() || has_text(object, BODY) || has_text(object, &["kind", "type"]) => {
            true
        }
        _ if at.kind == Kind::Memory => item::remembered(object).is_some(),
        _ => has_text(object, POINTER) || at.key.is_some() && object.keys().any(|key| TRIGGERS.has_word_of(key)),
    }
}

fn one(mut object: Object, at: At) -> Listing {
    if let Some(seems) = foreign::record(&object, at.kind) {
        return Listing { seems: Some(seems), ..Listing::of(Err("is not an entry; remove it".to_owned()), false) };
    }
    if let Some(key) = at.key.filter(|_| field(&object, &["id", "name"]).is_none()) {
        object.shift_insert(0, "name".to_owned(), key.into());
    }
    let own_kind = text_field(&object, &["kind"]).map(|kind| kind.parse::<Kind>().is_ok());
    if at.wrapped && own_kind == Some(false) {
        // The wrapper has said what it is, so this is the registry's own word, such as "workflow".
        object.retain(|key, _| key != "kind");
    }
    let (mut entry, pointer) = match item::to_entry(&object, at.kind) {
        Ok(read) => read,
        Err(problem) if own_kind == Some(true) => return Listing::faulty(problem),
        Err(problem) => return Listing { seems: foreign::nameless(&object), ..Listing::of(Err(problem), false) },
    };
    let has_schema = entry.kind == Kind::Tool && tool::Definition::of(&object).schema().is_some();
    let says_what_it_is = own_kind == Some(true) || has_schema;
    let is_described =
        says_what_it_is || tool::looks_like_tool(&object) || is_described(&object, &entry, pointer.as_deref(), at);
    entry.details.extend(at.above);
    let is_declared = says_what_it_is || is_described && at.wrapped;
    Listing { is_declared, ..Listing::of(Ok((entry, pointer)), is_described) }
}

/// Triggers, a skill's file and a memory's text stand for a description. In a wrapper's list a name is enough.
fn is_described(object: &Object, entry: &Entry, pointer: Option<&str>, at: At) -> bool {
    let is_listed = at.wrapped && at.key.is_none();
    if entry.kind == Kind::Memory {
        let is_said = item::remembered(object).is_some() || !entry.description.is_empty();
        let is_about_something = !entry.name.is_empty() && (!entry.body.is_empty() || memory::is_of_a_graph(object));
        return is_said || is_about_something || at.wrapped || entry.body.split("; ").any(|text| plain_words(text) > 2);
    }
    let points = pointer.is_some_and(|path| at.wrapped || path.ends_with(".md") || path.contains("skill"));
    is_listed || points || !entry.description.is_empty() || !entry.keywords.is_empty()
}

/// A map from names to items, or to further lists and maps.
fn members(map: Object, at: At) -> Listing {
    let has_collection = map.values().any(is_collection);
    let has_objects = map.values().any(Value::is_object);
    let is_header = |key: &str, value: &Value| {
        let is_setting = !value.is_object() && !value.is_array() && !value.as_str().is_some_and(is_phrase);
        let is_own_text = at.kind != Kind::Memory
            && if value.is_string() {
                has_collection || has_objects && Names("name|title|description").has(key)
            } else {
                has_collection && !is_collection(value)
            };
        key.starts_with("//") || HEADER.has(key) && (key.starts_with(['$', '_']) || is_setting || is_own_text)
    };
    // Beside a list of described objects, bare texts are a legend or a table of something else.
    let is_entry = |value: &Value| value.as_object().is_some_and(|it| is_named(it) && has_text(it, DESCRIPTION));
    let has_entries = at.kind != Kind::Memory && map.values().any(|value| is_entry(&value[0]));
    let mut found = Listing::default();
    for (key, value) in map.into_iter().filter(|(key, value)| !is_header(key, value)) {
        let at = At { place: Place::Field, key: Some(&key), above: at.key.or(at.above), ..at };
        let is_one = value.as_object().is_some_and(|object| is_item(object, at));
        let is_part = !is_one && (value.is_array() || value.is_object());
        let is_legend = has_entries && !is_one && !is_collection(&value);
        let has_text = any_text(&value, has_letters);
        let member = collect(value, at);
        if is_legend || is_part && !member.holds_entries() {
            found = found.add(Listing { seems: member.seems, lead: -isize::from(!is_legend), ..Listing::default() });
            found.left_out.extend(has_text.then_some(key));
        } else {
            found = found.add(member);
        }
    }
    found
}

/// A name with its text, or a memory that is only its text.
fn pair(value: &Value, at: At) -> Listing {
    let is_memory = at.kind == Kind::Memory;
    let text = match value {
        Value::String(text) if at.key.is_some() || is_memory => text.clone(),
        Value::Number(_) | Value::Bool(_) if at.key.is_some() && is_memory => value.to_string(),
        _ => return Listing::of(Err("is not an object; give it a `name` and a `description`".to_owned()), false),
    };
    // One word is a setting, unless it is known to be a memory or a description.
    // An agent's settings have `tools` too, with values such as "coding" or a command line.
    let is_wrapped = at.wrapped && at.kind != Kind::Tool && (is_memory || at.above.is_none());
    let is_said = value.is_string() && (is_phrase(&text) || (is_memory || is_wrapped) && plain_words(&text) > 0);
    let is_declared = is_wrapped && is_said && (is_memory || is_phrase(&text));
    // "Seoul" or "Tea" says little without whose it is.
    let owner = at.above.filter(|_| is_memory && (at.key.is_none() || plain_words(&text) < 2));
    let text =
        owner.filter(|owner| !memory::is_plain_heading(owner)).map_or(text.clone(), |it| format!("{it}: {text}"));
    let mut fields = Object::from_iter(at.key.map(|key| ("name".to_owned(), key.into())));
    fields.insert(if at.key.is_some() { "description" } else { "body" }.to_owned(), text.into());
    let mut read = item::to_entry(&fields, at.kind);
    if let Ok((entry, _)) = &mut read {
        entry.details.extend(at.above);
    }
    Listing { is_declared, ..Listing::of(read, is_said) }
}
