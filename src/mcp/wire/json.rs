//! Reads and edits JSON text one level at a time, so that what lies deeper keeps its every byte.

use std::borrow::Cow;
use std::fmt::{self, Display};

use serde::de::{DeserializeOwned, Deserializer, Error, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

/// The most fields or items that are read of one level. Each takes many times the memory of its text.
const MAX_PARTS: usize = 100_000;
/// How much of a broken object's end is searched for its last field.
const TAIL_BYTES: usize = 256;

/// An object's fields in their order, each value as JSON text.
#[derive(Clone, Default)]
pub(in crate::mcp) struct Object<'a>(Vec<(String, Cow<'a, str>)>);

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut object = Self::default();
        object.read(text).ok().map(|()| object)
    }

    /// What can be read of a broken object: the fields before the damage, and an `id` at its end, which is where the
    /// TypeScript SDK writes it.
    pub fn salvage(text: &'a str) -> Self {
        let mut object = Self::default();
        let _ = object.read(text);
        let tail = &text[text.floor_char_boundary(text.len().saturating_sub(TAIL_BYTES))..];
        let last = tail.rfind("\"id\"").map(|at| format!("{{{}", &tail[at..])).unwrap_or_default();
        if let Some(id) = Object::parse(&last).as_ref().and_then(|last| last.get("id")).filter(|_| !object.has("id")) {
            object.set("id", id);
        }
        object
    }

    fn read(&mut self, text: &'a str) -> serde_json::Result<()> {
        let mut reader = serde_json::Deserializer::from_str(text);
        reader.deserialize_map(self)?;
        reader.end()
    }

    pub fn has(&self, key: &str) -> bool {
        self.keys().any(|name| name == key)
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    /// A field as JSON text, unless it is null.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().rfind(|(name, _)| name == key).map(|(_, value)| &**value).filter(|value| *value != "null")
    }

    /// A field, if it is of this type.
    pub fn value<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.get(key)?).ok()
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.value(key)
    }

    /// A field's own fields; none unless it is an object.
    pub fn object(&self, key: &str) -> Object<'_> {
        self.get(key).and_then(Object::parse).unwrap_or_default()
    }

    /// `value` must display as JSON.
    pub fn set(&mut self, key: &str, value: impl Display) {
        let value = value.to_string().into();
        match self.0.iter_mut().rfind(|(name, _)| name == key) {
            Some(field) => field.1 = value,
            None => self.0.push((key.to_owned(), value)),
        }
    }

    /// Keeps the fields of which `keep` approves the name and the JSON text.
    pub fn retain(&mut self, keep: impl Fn(&str, &str) -> bool) {
        self.0.retain(|(name, value)| keep(name, value));
    }
}

impl<'a> Visitor<'a> for &mut Object<'a> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<Fields: MapAccess<'a>>(self, mut fields: Fields) -> Result<(), Fields::Error> {
        while let Some((name, value)) = fields.next_entry::<String, &RawValue>()? {
            if self.0.len() == MAX_PARTS {
                return Err(Error::custom("too many fields"));
            }
            self.0.push((name, value.get().into()));
        }
        Ok(())
    }
}

impl Display for Object<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("{")?;
        for (place, (name, value)) in self.0.iter().enumerate() {
            write!(out, "{}{}:{value}", if place == 0 { "" } else { "," }, Value::from(name.as_str()))?;
        }
        out.write_str("}")
    }
}

/// An array's items, each as JSON text.
pub(in crate::mcp) fn items(text: &str) -> Option<Vec<&str>> {
    // Items of no size are counted without being kept.
    serde_json::from_str::<Vec<IgnoredAny>>(text).ok().filter(|items| items.len() <= MAX_PARTS)?;
    Some(serde_json::from_str::<Vec<&RawValue>>(text).ok()?.into_iter().map(RawValue::get).collect())
}

/// The messages in a text: a batch's, or those that two threads wrote before either's line break, or else the one.
pub(in crate::mcp) fn messages(text: &str) -> Vec<&str> {
    let in_a_row =
        || serde_json::Deserializer::from_str(text).into_iter().map(|it| it.ok().map(RawValue::get)).collect();
    items(text).or_else(|| text.contains("}{").then(in_a_row)?).unwrap_or(vec![text])
}

/// The text with a replacement character for what is not Unicode: bad UTF-8, and the escape of half a surrogate pair,
/// which JavaScript and Python write for a cut emoji.
pub(in crate::mcp) fn mend(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::with_capacity(text.len()), text.trim_start_matches('\u{feff}').trim());
    while let Some(at) = rest.find('\\') {
        let (before, escape) = rest.split_at(at);
        let (length, is_sound) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, true),
            (Some(0xd800..0xe000), _) => (6, false),
            _ => (if escape.starts_with("\\\\") { 2 } else { 1 }, true),
        };
        mended.extend([before, if is_sound { &escape[..length] } else { "\\ufffd" }]);
        rest = &escape[length..];
    }
    mended + rest
}

/// JSON text, cut into its strings, with their quotes, and what lies between them.
fn pieces(mut json: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut escaped = false;
        let closes = |byte: u8| {
            let closes = byte == b'"' && !escaped;
            escaped = byte == b'\\' && !escaped;
            closes
        };
        let end = match json.strip_prefix('"') {
            Some(inside) => inside.bytes().position(closes).map(|at| at + 2),
            None => json.find('"'),
        };
        let piece;
        (piece, json) = json.split_at(end.unwrap_or(json.len()));
        Some(piece).filter(|piece| !piece.is_empty())
    })
}

/// Rewrites the strings that are values. One that `change` leaves as it is keeps its spelling.
pub(in crate::mcp) fn map_strings(json: &str, change: impl Fn(&str) -> String) -> String {
    let (mut changed, mut pieces) = (String::with_capacity(json.len()), pieces(json).peekable());
    while let Some(piece) = pieces.next() {
        let is_value = piece.starts_with('"') && !pieces.peek().is_some_and(|next| next.trim_start().starts_with(':'));
        let old = is_value.then(|| serde_json::from_str::<String>(piece).ok()).flatten();
        match old.and_then(|old| Some(change(&old)).filter(|new| *new != old)) {
            Some(new) => changed += &Value::from(new).to_string(),
            None => changed += piece,
        }
    }
    changed
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_id_is_found_on_either_side_of_the_damage() {
        for broken in [r#"{"id": 7, "result": {"a": NaN}}"#, r#"{"result": {"id": 1, "a": NaN}, "id": 7}"#] {
            assert_eq!(Object::salvage(broken).get("id"), Some("7"));
        }
        assert_eq!(Object::salvage(r#"{"result": {"a": NaN, "id": 7}}"#).get("id"), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn escapes_read_as_lossy_utf16_does(
            units in prop::collection::vec(prop::sample::select(&[0x5c_u16, 0x75, 0x22, 0xd83d, 0xde00, 0xd55c]), 0..8),
        ) {
            let spell = |&unit: &u16| match unit {
                0x5c => r"\\".to_owned(),
                0x75 => "ud83d".to_owned(),
                _ => format!("\\u{unit:04x}"),
            };
            let json = mend(format!("\"{}\"", units.iter().map(spell).collect::<String>()).as_bytes());
            let expected = String::from_utf16_lossy(&units).replace('u', "ud83d");
            prop_assert_eq!(serde_json::from_str::<String>(&json).unwrap(), expected);
        }

        #[test]
        fn only_values_are_rewritten(key in r#"[a"\\:한]{0,5}"#, text in r#"[a"\\:한]{0,5}"#) {
            let json = |text: &str| format!("{{{} : [1e400, {}]}}", Value::from(&*key), Value::from(text));
            prop_assert_eq!(map_strings(&json(&text), str::to_uppercase), json(&text.to_uppercase()));
        }
    }
}
