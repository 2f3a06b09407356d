//! Settings in TOML.

use serde::Serialize;
use serde_json::Value;
use toml_edit::ser::ValueSerializer;
use toml_edit::{DocumentMut, Item, Table};

use super::Edit;

pub(super) fn parse(text: &str) -> Result<Value, String> {
    // The error's own display quotes the line, which may hold a secret.
    toml_edit::de::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("{} on line {}", error.message(), before.matches('\n').count() + 1)
    })
}

pub(super) fn edit(text: &str, edits: &[Edit]) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    for edit in edits {
        let (last, parents) = edit.keys().split_last()?;
        let parent = parents.iter().try_fold(document.as_item_mut(), |item, key| item.get_mut(key))?;
        let inline = parent.is_inline_table();
        let parent = parent.as_table_like_mut()?;
        match edit {
            Edit::Put(_, value) => {
                let new = if inline { Item::Value(plain(value)?) } else { item(value)? };
                match (parent.get_mut(last), new) {
                    (Some(Item::Value(old)), Item::Value(mut new)) => {
                        *new.decor_mut() = old.decor().clone();
                        *old = new;
                    }
                    (_, new) => drop(parent.insert(last, new)),
                }
            }
            Edit::Delete(_) => drop(parent.remove(last)),
            Edit::Append(_, value) => parent.get_mut(last)?.as_array_mut()?.push(plain(value)?),
            Edit::DeleteItem(_, index) => drop(parent.get_mut(last)?.as_array_mut()?.remove(*index)),
        }
    }
    Some(document.to_string())
}

fn plain(value: &Value) -> Option<toml_edit::Value> {
    value.serialize(ValueSerializer::new()).ok()
}

fn item(value: &Value) -> Option<Item> {
    let Value::Object(members) = value else { return plain(value).map(Item::Value) };
    let mut table = Table::new();
    table.set_implicit(!members.is_empty());
    for (key, value) in members {
        table.insert(key, item(value)?);
    }
    Some(Item::Table(table))
}
