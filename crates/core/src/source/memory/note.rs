//! A file that is one memory, with or without frontmatter.

use std::path::Path;

use super::facts::is_fact;
use super::stem_of;
use crate::entry::{Entry, Kind, MemoryFacts, Origin};
use crate::files::data::{Object, as_text, field, text_field};
use crate::secrets;
use crate::source::fields::Fields;
use crate::source::skill;

/// Whether the frontmatter speaks of one memory, whatever the shape of the text under it.
pub(super) fn is_declared(fields: &Object) -> bool {
    field(fields, &["id", "name", "description"]).is_some()
}

/// `None` for a note that says nothing, such as Obsidian makes when a link is followed.
pub(super) fn entry(whole: &str, fields: &Object, body: &str, path: &Path, facts: MemoryFacts) -> Option<Entry> {
    let (stem, body) = (stem_of(path), body.trim());
    let mut rest = Fields::of(fields);
    let description = rest.text(&["description", "summary"]).unwrap_or_default();
    let body = if body.is_empty() && description.is_empty() {
        format!("{stem}: {}", properties(fields)?)
    } else {
        body.to_owned()
    };
    let (id, title) = (text_field(fields, &["id"]), rest.text(&["name", "title"]));
    // A file's name is the title of a note that has no other, unless it only repeats the note's id.
    let file_title = Some(stem.clone()).filter(|stem| id.as_ref() != Some(stem));
    let keywords = Vec::from_iter(file_title.clone().filter(|stem| title.as_ref().is_some_and(|title| title != stem)));
    let mut entry = Entry {
        id: id.unwrap_or(stem),
        kind: Kind::Memory,
        name: title.or(file_title).unwrap_or_default(),
        description,
        keywords,
        body,
        whole: whole.to_owned(),
        group: rest.text(&["group"]),
        manual: skill::is_manual(fields),
        origin: Origin { path: path.to_owned(), ..Origin::default() },
        facts,
        ..Entry::default()
    };
    rest.take_all(is_fact);
    rest.pour_into(&mut entry);
    Some(entry)
}

/// All that a note without text says, as one about a person or a book often does.
fn properties(fields: &Object) -> Option<String> {
    let shown =
        fields.iter().filter(|(key, _)| (!is_fact(key) || *key == "status") && !secrets::names_a_credential(key));
    let filled = shown.map(|(key, value)| (key, as_text(value))).filter(|(_, text)| !text.is_empty());
    filled.map(|(key, text)| format!("{key}: {text}")).reduce(|all, one| all + "; " + &one)
}
