//! A file that is one memory, with or without frontmatter.

use std::path::Path;

use super::facts::is_fact;
use super::stem_of;
use crate::entry::{Entry, Kind, MemoryFacts, Origin};
use crate::files::data::{Object, field, text_field};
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
    if body.is_empty() && description.is_empty() {
        return None;
    }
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
        body: body.to_owned(),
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
