//! A memory's date, scope and standing, from fields or from marks in its text. Dates stay as written until `link`.

use serde_json::Value;

use super::dates;
use crate::entry::{Entry, MemoryFacts};
use crate::files::data::{Object, as_list, as_text, field, flag_field, same_key, text_field};
use crate::text;

const DATE: &[&str] = &["date", "updated", "updated_at", "modified", "created", "created_at", "timestamp", "valid_at"];
const SCOPE: &[&str] = &["scope", "project"];
const OWNER: &[&str] = &["user_id", "owner_id", "actor_id"];
/// In a note's frontmatter these are more often whoever is in charge of its subject, or a login.
const OWNER_OF_AN_ITEM: &[&str] = &["user", "owner", "user_name"];
const SUPERSEDES: &[&str] = &["supersedes", "supercedes", "replaces"];
const SUPERSEDED_BY: &[&str] = &["superseded_by", "superceded_by", "replaced_by"];
const EXPIRES: &[&str] = &[
    "expires",
    "expires_at",
    "expires_on",
    "expiry",
    "valid_until",
    "until",
    "expiration_date",
    "invalid_at",
    "expired_at",
];
const PINNED: &[&str] = &["pinned", "pin"];
const EVERYWHERE: [&str; 7] = ["global", "user", "personal", "all", "any", "everywhere", "*"];
const RETIRED: [&str; 5] = ["superseded", "outdated", "obsolete", "expired", "retracted"];
/// Longer brackets hold prose.
const LONGEST_MARK: usize = 400;
/// In characters. Every item of a list repeats the list's facts.
const LONGEST_FACT: usize = 512;

/// The facts in a note's frontmatter or a JSON item, also under `metadata`, where Claude Code puts its own.
pub(in crate::source) fn facts(fields: &Object) -> MemoryFacts {
    let mut facts = MemoryFacts::default();
    places(fields).for_each(|place| overlay(&mut facts, place));
    facts
}

/// Whose memory this is. `is_item` says that the fields are those of a store's item, and not frontmatter.
pub(in crate::source) fn owner(fields: &Object, is_item: bool) -> Option<String> {
    let names = OWNER.iter().chain(OWNER_OF_AN_ITEM.iter().filter(|_| is_item));
    let mut values = names.flat_map(|name| places(fields).filter_map(|place| field(place, &[name])));
    let id = |value: &Value| value.as_object().map_or(Some(as_text(value)), |user| text_field(user, &["id", "name"]));
    values.find_map(|value| Some(text::one_line(text::start_of(&id(value)?, LONGEST_FACT))).filter(|it| !it.is_empty()))
}

/// An owner is both the memory's group and its scope, which tells it from a project, and takes a project's place.
pub(in crate::source) fn set_owner(memory: &mut Entry, owner: Option<String>) {
    if owner.is_some() {
        (memory.group, memory.facts.scope) = (owner.clone(), owner);
    }
}

pub(in crate::source) fn owner_of(memory: &Entry) -> Option<&String> {
    memory.group.as_ref().filter(|_| memory.group == memory.facts.scope)
}

/// Whether a scope is stated, even if it is "everywhere".
pub(super) fn has_scope(fields: &Object) -> bool {
    places(fields).any(|place| text_field(place, SCOPE).is_some())
}

fn places(fields: &Object) -> impl Iterator<Item = &Object> {
    field(fields, &["metadata"]).and_then(Value::as_object).into_iter().chain([fields])
}

fn overlay(facts: &mut MemoryFacts, fields: &Object) {
    let is_among = |text: &str, words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    let text_field = |fields, names| Some(text::start_of(&text_field(fields, names)?, LONGEST_FACT).to_owned());
    facts.date = text_field(fields, DATE).or(facts.date.take());
    if let Some(expires) = text_field(fields, EXPIRES) {
        facts.expires = Some(expires).filter(|day| !is_among(day, &["never", "none", "no", "false", "n/a", "-"]));
    }
    if let Some(scope) = text_field(fields, SCOPE) {
        facts.scope = Some(unlinked(&scope)).filter(|scope| !scope.is_empty() && !is_among(scope, &EVERYWHERE));
    }
    facts.supersedes.extend(field(fields, SUPERSEDES).map(as_list).unwrap_or_default());
    let is_retired = text_field(fields, &["status"]).is_some_and(|status| is_among(&status, &RETIRED))
        || flag_field(fields, &RETIRED) == Some(true);
    let successor = text_field(fields, SUPERSEDED_BY).or(facts.superseded_by.take());
    facts.superseded_by = successor.or(is_retired.then(String::new));
    facts.pinned = flag_field(fields, PINNED).unwrap_or(facts.pinned);
}

/// What a reference names: `[[notes/old.md|the old one]]` is `notes/old`, and `[[list#^a1]]` is `a1`.
pub(super) fn unlinked(reference: &str) -> String {
    let inner = reference.trim().strip_prefix("[[").and_then(|rest| rest.strip_suffix("]]"));
    let Some(target) = inner.and_then(|inner| inner.split('|').next()) else {
        return text::one_line(reference.trim_start_matches('^'));
    };
    let target = target.split_once("#^").map_or(target.split('#').next().unwrap_or_default(), |(_, block)| block);
    text::one_line(target.strip_suffix(".md").unwrap_or(target))
}

fn is_one_of(key: &str, lists: &[&[&str]]) -> bool {
    lists.iter().copied().flatten().any(|name| same_key(key, name))
}

/// Whether [`facts`] reads a field.
pub(in crate::source) fn is_fact(key: &str) -> bool {
    is_field(key) || key == "status"
}

fn is_field(key: &str) -> bool {
    is_one_of(key, &[&["id"], DATE, SCOPE, SUPERSEDES, SUPERSEDED_BY, EXPIRES, PINNED])
}

/// A table's cell as text, or as a mark if its column is one of the facts.
pub(super) fn as_inline(title: &str, cell: &str) -> String {
    if is_field(title) { format!("[{title}:: {cell}]") } else { format!("{title}: {cell};") }
}

/// Takes what a heading such as "Project: atlas" says of its items. Returns whether that is all it says.
pub(super) fn take_heading(title: &str, facts: &mut MemoryFacts) -> bool {
    match title.split_once(':').filter(|(key, _)| is_one_of(key, &[SCOPE])) {
        Some((key, name)) => overlay(facts, &Object::from_iter([(key.to_owned(), name.into())])),
        None if is_one_of(title, &[&["pinned", "standing rules"]]) => facts.pinned = true,
        None if is_one_of(title, &[&RETIRED]) => facts.superseded_by = Some(String::new()),
        None => return false,
    }
    true
}

/// Takes the marks out of an item. Returns its remaining words, and the id that it gives itself.
pub(super) fn take_inline(text: &str, facts: &mut MemoryFacts) -> (String, Option<String>) {
    let (mut fields, mut words, mut rest) = (Object::new(), String::new(), text.trim());
    if let Some((day, after)) = dates::leading(rest.trim_start_matches(['*', '['])) {
        // "2026-05-01 is the launch" tells of that day, and was not written on it.
        let closed = after.trim_start_matches(['*', ']']);
        let after_mark = closed.trim_start().strip_prefix([':', '：', '-', '–', '—', '|']);
        if let Some(after) = after_mark.or((closed.len() < after.len()).then_some(closed)) {
            fields.insert("date".to_owned(), day.into());
            rest = after.trim_start_matches('*');
        }
    }
    while let Some(at) = rest.find(['[', '(']) {
        let (before, group) = rest.split_at(at);
        let marks = inside_brackets(group).filter(|inside| !group[inside.len() + 2..].starts_with('('));
        match marks.and_then(|inside| Some((inside.len(), marks_in(inside, group.starts_with('['))?))) {
            Some((length, marks)) => {
                fields.extend(marks);
                words.push_str(before.trim_end_matches(' '));
                rest = &group[length + 2..];
            }
            None => {
                words.push_str(&rest[..=at]);
                rest = &group[1..];
            }
        }
    }
    words.push_str(rest);
    let mut words = words.trim();
    while let Some((before, last)) = words.rsplit_once(char::is_whitespace) {
        // Obsidian's block id, but not a version range such as ^18.2 or a key such as ^C.
        let is_block_id = |id: &&str| {
            id.contains(char::is_alphabetic)
                && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
                && id.len() > 1
        };
        match last.strip_prefix('^').filter(is_block_id) {
            Some(id) => fields.insert("id".to_owned(), id.into()),
            None if last == "#pinned" => fields.insert("pinned".to_owned(), true.into()),
            None => break,
        };
        words = before.trim_end();
    }
    let struck = words.trim_end_matches('.').strip_prefix("~~").and_then(|rest| rest.strip_suffix("~~"));
    if let Some(struck) = struck.filter(|struck| !struck.contains("~~")) {
        fields.insert("superseded".to_owned(), true.into());
        words = struck;
    }
    overlay(facts, &fields);
    (words.to_owned(), text_field(&fields, &["id"]))
}

/// What stands between the bracket that opens `text` and its partner.
fn inside_brackets(text: &str) -> Option<&str> {
    let mut depth = 0;
    let end = text.bytes().take(LONGEST_MARK).position(|byte| {
        depth += i32::from(b"[(".contains(&byte)) - i32::from(b"])".contains(&byte));
        depth == 0
    })?;
    text.get(1..end)
}

/// The marks in one pair of brackets, unless any part of it is prose.
fn marks_in(inside: &str, square: bool) -> Option<Vec<(String, Value)>> {
    let parts = |separator| inside.split(separator).map(|part| mark(part.trim(), square)).collect::<Option<Vec<_>>>();
    parts(',').filter(|_| !inside.contains(';')).or_else(|| parts(';'))
}

/// `key:: value` is always a mark. Looser forms count only where prose would not read so: "(project manager)",
/// "(id: 4411)" and "numpy 1.26 (pinned)" are part of what a memory says.
fn mark(part: &str, square: bool) -> Option<(String, Value)> {
    if let Some((key, value)) = part.split_once("::") {
        return is_field(key).then(|| (key.to_owned(), value.into()));
    }
    if same_key(part, "standing rule") || (square && part.eq_ignore_ascii_case("pinned")) {
        return Some(("pinned".to_owned(), true.into()));
    }
    if let Some(day) =
        ["까지", "まで"].iter().find_map(|until| part.strip_suffix(until)).filter(|day| dates::has_year(day))
    {
        return Some(("expires".to_owned(), day.into()));
    }
    if ["superseded", "outdated", "expired"].iter().any(|word| part.eq_ignore_ascii_case(word)) {
        return Some(("superseded".to_owned(), true.into()));
    }
    if dates::leading(part).is_some_and(|(_, rest)| rest.is_empty()) {
        return Some(("date".to_owned(), part.into()));
    }
    part.match_indices([':', ' ']).take(3).find_map(|(at, separator)| {
        let (key, value) = (&part[..at], part[at + 1..].trim());
        let is_mark = match separator {
            _ if is_one_of(key, &[DATE]) => dates::is_date(value),
            // One that cannot be read is a mark too, so that the build warns of it.
            _ if is_one_of(key, &[EXPIRES]) => dates::is_date(value) || dates::has_year(value),
            ":" => is_one_of(key, &[&["project", "replaces"], SUPERSEDES, SUPERSEDED_BY, PINNED]),
            _ => is_one_of(key, &[&["supersedes", "superseded_by"]]) && !value.contains(' '),
        };
        is_mark.then(|| (key.to_owned(), value.into()))
    })
}
