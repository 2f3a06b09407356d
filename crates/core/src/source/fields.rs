//! Puts the text of every field of an entry somewhere: in the index, or among the fields that `build` names.

use serde_json::Value;

use super::field_names::{Names, TRIGGERS, plain_words};
use crate::entry::{Entry, Kind};
use crate::files::data::{Object, as_text, field};
use crate::secrets;

/// They say how an entry is kept and run, not what it is for.
const BOOKKEEPING: Names = Names(
    "id|ids|uuid|hash|sha|commit|kind|type|version|license|licence|author|authors|owner|maintainer|email|url|homepage|\
     link|repo|repository|source|origin|date|created|updated|modified|timestamp|status|priority|enforcement|model|effort|\
     icon|icons|color|emoji|locale|invocable|invocation|allowedtools|platforms|environments|cachecontrol|embedding",
);
/// They would attract the very requests that they are there to keep away.
const AGAINST: Names =
    Names("not|never|dont|negative|anti|avoid|exclude|excludes|excluded|exclusions|skip|unless|ignore|disallowed");
/// No request is written in their terms.
const MACHINERY: Names = Names(
    "glob|globs|paths|pathpatterns|contentpatterns|filepatterns|applyto|hooks|env|headers|outputschema|execution",
);

#[derive(Clone, Copy)]
enum Role {
    Keyword,
    Detail,
    /// A detail that is all there is to a memory, so that a number or a yes says something too.
    Fact,
}

/// An object's fields, of which some have been given their place in an entry.
pub(super) struct Fields<'a> {
    object: &'a Object,
    taken: Vec<&'a Value>,
}

impl<'a> Fields<'a> {
    pub fn of(object: &'a Object) -> Self {
        Fields { object, taken: Vec::new() }
    }

    /// Marks a value, at any depth, as dealt with.
    pub fn take(&mut self, value: Option<&'a Value>) {
        self.taken.extend(value);
    }

    /// Marks the fields that `is_read` names, also under `metadata`.
    pub fn take_all(&mut self, is_read: fn(&str) -> bool) {
        let metadata = field(self.object, &["metadata"]).and_then(Value::as_object);
        let fields = self.object.iter().chain(metadata.into_iter().flatten());
        self.taken.extend(fields.filter(|(key, _)| is_read(key)).map(|(_, value)| value));
    }

    /// Takes the first of `names` that is not blank.
    pub fn text(&mut self, names: &[&str]) -> Option<String> {
        let mut values = names.iter().filter_map(|name| field(self.object, &[name]));
        let (value, text) = values.find_map(|value| Some((value, as_text(value))).filter(|(_, it)| !it.is_empty()))?;
        self.taken.push(value);
        Some(text)
    }

    /// Adds what has not been taken to the entry's keywords, details and left-out fields.
    pub fn pour_into(&self, entry: &mut Entry) {
        self.object.iter().for_each(|(key, value)| self.pour(Some(key), value, Role::Detail, entry));
    }

    /// The details that have not been taken, each after the name of its field.
    pub fn in_words(&self) -> String {
        let words = |(key, value): (&String, &Value)| {
            let mut entry = Entry { kind: Kind::Memory, ..Entry::default() };
            self.pour(Some(key), value, Role::Fact, &mut entry);
            (!entry.details.is_empty()).then(|| format!("{key}: {}", entry.details.trim_end().replace('\n', ", ")))
        };
        self.object.iter().filter_map(words).collect::<Vec<_>>().join("; ")
    }

    fn pour(&self, key: Option<&str>, value: &Value, mut role: Role, entry: &mut Entry) {
        if self.taken.iter().any(|taken| std::ptr::eq(*taken, value)) || value.is_null() {
            return;
        }
        if let Some(key) = key {
            // "Avoid: walnuts" is what a memory is about.
            let is_against = entry.kind != Kind::Memory && AGAINST.has_word_of(key);
            let is_credential = key != "key" && secrets::names_a_credential(key);
            if is_against || MACHINERY.has(key) || is_credential {
                return entry.left_out.extend(any_text(value, has_letters).then(|| key.to_owned()));
            } else if BOOKKEEPING.has_word_of(key) {
                return entry.left_out.extend(any_text(value, |text| plain_words(text) > 2).then(|| key.to_owned()));
            } else if TRIGGERS.has_word_of(key) {
                role = Role::Keyword;
            }
        }
        match (value, role) {
            (Value::Object(fields), _) => fields.iter().for_each(|(key, it)| self.pour(Some(key), it, role, entry)),
            (Value::Array(items), _) => items.iter().for_each(|item| self.pour(None, item, role, entry)),
            (Value::String(text), Role::Keyword) if !text.trim().is_empty() => {
                entry.keywords.push(without_escapes(text.trim()));
            }
            (Value::Number(number), Role::Keyword) if key.is_none() => entry.keywords.push(number.to_string()),
            (Value::String(text), Role::Detail) if has_letters(text) => entry.details.extend([text, "\n"]),
            (_, Role::Fact) if !as_text(value).is_empty() => entry.details.extend([&as_text(value), "\n"]),
            _ => {}
        }
    }
}

pub(super) fn has_letters(text: &str) -> bool {
    text.contains(char::is_alphabetic)
}

/// Whether any string inside a value passes the test.
pub(super) fn any_text(value: &Value, test: fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => test(text),
        Value::Array(items) => items.iter().any(|item| any_text(item, test)),
        Value::Object(fields) => fields.values().any(|item| any_text(item, test)),
        _ => false,
    }
}

/// Triggers are often regular expressions, in which `\bhull` is the word "hull".
fn without_escapes(pattern: &str) -> String {
    ["\\b", "\\s", "\\w", "\\d"].iter().fold(pattern.to_owned(), |text, escape| text.replace(escape, " "))
}
