//! Changes to settings, stated apart from any file format, and the record that takes each one back.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// What should hold in a settings file. `keys` lead from the top level to the setting.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "action")]
pub(crate) enum Change {
    /// The setting has this value.
    Set { keys: Vec<String>, value: Value },
    /// The list holds this item.
    Add { keys: Vec<String>, value: Value },
    /// The setting is absent.
    Remove { keys: Vec<String> },
}

/// A change that was made.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Step {
    #[serde(flatten)]
    pub change: Change,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous: Option<Value>,
    /// How many of the keys existed before. Containers beyond them are ours, and go once they are empty.
    existing: usize,
}

/// One operation for a format's editor. The container that it works in always exists.
#[derive(Debug)]
pub(super) enum Edit {
    Put(Vec<String>, Value),
    Delete(Vec<String>),
    Append(Vec<String>, Value),
    DeleteItem(Vec<String>, usize),
}

impl Edit {
    pub fn keys(&self) -> &[String] {
        match self {
            Self::Put(keys, _) | Self::Delete(keys) | Self::Append(keys, _) | Self::DeleteItem(keys, _) => keys,
        }
    }

    fn perform(self, model: &mut Value, log: &mut Vec<Edit>) {
        let Some((last, parents)) = self.keys().split_last() else { return };
        let parent = parents.iter().try_fold(model, |value, key| value.get_mut(key));
        let Some(parent) = parent.and_then(Value::as_object_mut) else { return };
        match (&self, parent.get_mut(last)) {
            (Self::Put(_, value), _) => drop(parent.insert(last.clone(), value.clone())),
            (Self::Delete(_), _) => drop(parent.shift_remove(last)),
            (Self::Append(_, value), Some(Value::Array(items))) => items.push(value.clone()),
            (Self::DeleteItem(_, index), Some(Value::Array(items))) => drop(items.remove(*index)),
            _ => return,
        }
        log.push(self);
    }
}

fn owned(keys: &[&str]) -> Vec<String> {
    keys.iter().map(|key| (*key).to_owned()).collect()
}

/// A key with no value, as YAML's `plugins:`, counts as absent.
fn find<'a>(model: &'a Value, keys: &[String]) -> Option<&'a Value> {
    keys.iter().try_fold(model, |value, key| value.get(key)).filter(|value| !value.is_null())
}

fn existing_keys(model: &Value, keys: &[String]) -> usize {
    (1..=keys.len()).take_while(|&count| find(model, &keys[..count]).is_some()).count()
}

/// Where a hook's command stands among an event's groups, however the user has edited around it: group, then handler.
pub(crate) fn place_of_hook(groups: &[Value], ours: &Value) -> Option<(usize, usize)> {
    let command = ours["hooks"][0].get("command")?;
    let place_in = |group: &Value| group["hooks"].as_array()?.iter().position(|hook| hook["command"] == *command);
    groups.iter().enumerate().find_map(|(at, group)| Some((at, place_in(group)?)))
}

/// Takes an added item out of its list. Of a group of hooks that the user has added to, only our handler goes.
fn take_out(keys: &[String], items: &[Value], value: &Value) -> Option<Edit> {
    if let Some(at) = items.iter().position(|item| item == value) {
        return Some(Edit::DeleteItem(keys.to_vec(), at));
    }
    let (group, handler) = place_of_hook(items, value)?;
    let mut items = items.to_vec();
    let handlers = items[group]["hooks"].as_array_mut()?;
    handlers.remove(handler);
    Some(if handlers.is_empty() {
        Edit::DeleteItem(keys.to_vec(), group)
    } else {
        Edit::Put(keys.to_vec(), items.into())
    })
}

/// Sets a value, making the objects that lead to it.
fn put(model: &Value, keys: &[String], value: Value) -> Edit {
    let count = (existing_keys(model, keys) + 1).min(keys.len());
    let nest = |inner, key: &String| Value::Object(Map::from_iter([(key.clone(), inner)]));
    Edit::Put(keys[..count].to_vec(), keys[count..].iter().rev().fold(value, nest))
}

impl Change {
    pub fn set(keys: &[&str], value: impl Into<Value>) -> Self {
        Self::Set { keys: owned(keys), value: value.into() }
    }

    pub fn add(keys: &[&str], value: impl Into<Value>) -> Self {
        Self::Add { keys: owned(keys), value: value.into() }
    }

    pub fn keys(&self) -> &[String] {
        match self {
            Self::Set { keys, .. } | Self::Add { keys, .. } | Self::Remove { keys } => keys,
        }
    }

    /// Makes the change in `model`, unless it holds already.
    pub(super) fn make(&self, model: &mut Value, log: &mut Vec<Edit>) -> Result<Option<Step>, String> {
        let keys = self.keys();
        let existing = existing_keys(model, keys);
        if existing < keys.len() && !find(model, &keys[..existing]).is_some_and(Value::is_object) {
            return Err(format!("`{}` should hold keys and values", keys[..existing].join(".")));
        }
        let found = find(model, keys);
        let (edit, previous) = match (self, found) {
            (Self::Set { value, .. }, _) if found == Some(value) => return Ok(None),
            (Self::Set { value, .. }, _) => (put(model, keys, value.clone()), found.cloned()),
            (Self::Add { value, .. }, None) => (put(model, keys, Value::Array(vec![value.clone()])), None),
            (Self::Add { value, .. }, Some(Value::Array(items)))
                if items.contains(value) || place_of_hook(items, value).is_some() =>
            {
                return Ok(None);
            }
            (Self::Add { value, .. }, Some(Value::Array(_))) => (Edit::Append(keys.to_vec(), value.clone()), None),
            (Self::Add { .. }, Some(_)) => return Err(format!("`{}` should be a list", keys.join("."))),
            (Self::Remove { .. }, None) => return Ok(None),
            (Self::Remove { .. }, Some(_)) => (Edit::Delete(keys.to_vec()), found.cloned()),
        };
        edit.perform(model, log);
        Ok(Some(Step { change: self.clone(), previous, existing }))
    }
}

impl Step {
    pub(super) fn take_back(&self, model: &mut Value, log: &mut Vec<Edit>) {
        let keys = self.change.keys();
        let found = find(model, keys);
        let restore = self.previous.clone().map(|previous| put(model, keys, previous));
        let edit = match &self.change {
            Change::Set { value, .. } if found == Some(value) => restore.or(Some(Edit::Delete(keys.to_vec()))),
            Change::Remove { .. } if found.is_none() => restore,
            Change::Add { value, .. } => found.and_then(Value::as_array).and_then(|items| take_out(keys, items, value)),
            _ => None,
        };
        if let Some(edit) = edit {
            edit.perform(model, log);
        }
        for count in (self.existing + 1..=keys.len()).rev() {
            let is_empty = |value: &Value| *value == Value::Array(Vec::new()) || *value == Value::Object(Map::new());
            if find(model, &keys[..count]).is_some_and(is_empty) {
                // Deleting the container makes the edits inside it needless, and spares the editor an empty one.
                log.retain(|earlier| !earlier.keys().starts_with(&keys[..count]));
                Edit::Delete(keys[..count].to_vec()).perform(model, log);
            }
        }
    }

    /// Lets each step take over the containers that any of them, or of `earlier`, made. Then the last one left removes them.
    pub fn share_containers(steps: &mut [Step], earlier: &[Step]) {
        let made = earlier.iter().chain(&*steps).filter_map(|step| step.change.keys().get(..=step.existing));
        let made: BTreeSet<Vec<String>> = made.map(<[String]>::to_vec).collect();
        for step in steps {
            let keys = step.change.keys();
            let first_made = (0..step.existing.min(keys.len())).find(|&at| made.contains(&keys[..=at]));
            step.existing = first_made.unwrap_or(step.existing);
        }
    }
}
