//! One labelled case.

use serde_json::Value;

use crate::files::data::{Object, as_list, as_text, field, same_key, text_field};

/// A request, and the entries that it needs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Case {
    /// As given, or else the case's number.
    pub id: String,
    pub query: String,
    /// Empty: nothing is needed.
    pub required: Vec<String>,
    pub forbidden: Vec<String>,
    /// It says only what must not be offered, and not that nothing else may be.
    pub is_partial: bool,
    /// Makes that group's entries the registry.
    pub group: Option<String>,
    /// All of its fields, for the labels that only some commands read.
    pub fields: Object,
    /// 0 where the format's parser does not tell.
    pub line: usize,
}

impl Case {
    pub fn list(&self, name: &str) -> Vec<String> {
        list_in(&self.fields, name)
    }
}

fn list_in(fields: &Object, name: &str) -> Vec<String> {
    let mut items = field(fields, &[name]).map(as_list).unwrap_or_default();
    let mut seen = std::collections::HashSet::new();
    items.retain(|item| seen.insert(item.clone()));
    items
}

/// A misspelt list would silently drop the very labels that speak against a choice.
pub fn check_spelling(row: &Object, lists: &[&str]) -> Result<(), String> {
    for key in row.keys().filter(|key| !lists.iter().any(|list| same_key(key, list))) {
        let written = key.to_lowercase();
        let is_meant = |list: &&&str| {
            strsim::damerau_levenshtein(&written, list) <= list.len() / 4
                || (**list, &*written) == ("stale", "outdated")
        };
        if let Some(list) = lists.iter().find(is_meant) {
            return Err(format!("has the field {key:?}: rename it to `{list}`"));
        }
    }
    Ok(())
}

/// Other harnesses' names for the two fields. An expected answer that is no id is caught later, as any unknown id is.
fn in_our_words(mut fields: Object) -> Object {
    const QUERY: [&str; 5] = ["prompt", "input", "question", "request", "utterance"];
    const REQUIRED: [&str; 6] =
        ["expected_skill", "expected_skills", "expected_tool", "expected_tools", "expect", "expected"];
    if let Some(query) = text_field(&fields, &QUERY).filter(|_| field(&fields, &["query"]).is_none()) {
        fields.insert("query".to_owned(), query.into());
    }
    let written = |name: &str| fields.iter().find(|(key, _)| same_key(key, name)).map(|(_, value)| value);
    let expected =
        REQUIRED.into_iter().find_map(written).filter(|it| !it.is_boolean() && written("required").is_none());
    if let Some(expected) = expected {
        // As in `{"name": "weigh", "arguments": …}` or `{"route": "kiln"}`.
        let inner = |it: &Object| text_field(it, &["name", "skill", "tool", "route"]);
        let id = |item: &Value| item.as_object().and_then(inner).unwrap_or_else(|| as_text(item));
        let items = expected.as_array().map_or(std::slice::from_ref(expected), Vec::as_slice);
        let ids = items.iter().map(id).filter(|id| !id.eq_ignore_ascii_case("none")).collect();
        fields.insert("required".to_owned(), ids);
    }
    fields
}

/// `at` counts the cases from 0.
pub fn to_case(at: usize, line: usize, row: Value) -> Result<Case, String> {
    let Value::Object(fields) = row else { return Err("is not an object with `query` and `required`".into()) };
    let fields = in_our_words(fields);
    let query = text_field(&fields, &["query"]).ok_or("has no `query`; add one")?;
    // A misspelt key must not pass for "nothing is needed".
    if !fields.keys().any(|key| same_key(key, "required")) {
        return Err("has no `required`; list the ids that it needs, or leave the list empty if it needs none".into());
    }
    check_spelling(&fields, &["forbidden", "overridden"])?;
    Ok(Case {
        id: text_field(&fields, &["id"]).unwrap_or_else(|| (at + 1).to_string()),
        query,
        required: list_in(&fields, "required"),
        forbidden: list_in(&fields, "forbidden"),
        is_partial: false,
        group: text_field(&fields, &["group"]),
        fields,
        line,
    })
}
