//! One `SKILL.md`.

use std::path::Path;

use serde_json::Value;

use super::{Parsed, Source, frontmatter, stamp_of};
use crate::entry::{Entry, Kind, Origin};
use crate::error::{Error, Note, Result};
use crate::files::data::{Object, as_list, field, flag_field, text_field};
use crate::{files, limits, text};

const KEYWORD_FIELDS: [&str; 5] = ["tags", "keywords", "triggers", "trigger", "when_to_use"];
const MANUAL: &[&str] = &["disable-model-invocation"];
const BORROWED_DESCRIPTION_CHARS: usize = 300;

pub(super) fn is_skill_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"))
}

pub(super) fn read(source: &Source, path: &Path) -> Result<Parsed> {
    let text = files::read_text(path, limits::DOCUMENT_BYTES)?;
    if text.content.trim().is_empty() {
        return Err(Error::invalid(path, None, "is empty; write a description and instructions, or remove it"));
    }
    let document = frontmatter::parse(files::data::unfenced(&text.content));
    let mut caveats: Vec<String> = text.caveat.into_iter().chain(document.caveats).collect();
    if is_skill_file(path) && !path.ends_with("SKILL.md") {
        caveats.push("some hosts only find a file named exactly SKILL.md; rename it".to_owned());
    }
    let fields = &document.fields;
    if is_manual(fields) && flag_field(fields, MANUAL).is_none() {
        caveats.push("`disable-model-invocation` is neither true nor false, and counts as true; correct it".to_owned());
    }
    let name = text_field(fields, &["name"]).unwrap_or_else(|| folder_name(path));
    let description = text_field(fields, &["description", "summary"]).unwrap_or_else(|| {
        caveats.push("has no `description`, so its first paragraph stands in; add one".to_owned());
        first_paragraph(document.body)
    });
    let mut entry = Entry {
        id: name.clone(),
        kind: Kind::Skill,
        name,
        description,
        keywords: keywords(fields),
        body: document.body.to_owned(),
        group: category(&source.path, path),
        manual: is_manual(fields),
        origin: Origin { path: path.to_owned(), ..Origin::default() },
        ..Entry::default()
    };
    let fields = document.fields;
    entry.whole = text.content;
    source
        .dialect
        .adapt(&mut entry, &fields, &source.path, source.prefix.as_deref(), &source.fence)
        .map_err(|reason| Error::invalid(path, None, reason))?;
    let notes = caveats.into_iter().map(|caveat| Note::lenient(path, caveat)).collect();
    Ok(Parsed { entries: vec![entry], notes, pointed_to: Vec::new() })
}

/// Makes the file that a registry item points to that item's body, and what `load` returns.
pub(super) fn follow_pointer(source: &Source, entry: &mut Entry, pointer: &str, parsed: &mut Parsed) {
    let registry = entry.origin.path.clone();
    let mut target: std::path::PathBuf =
        registry.parent().unwrap_or(Path::new("")).join(pointer).components().collect();
    if let Some((rest, home)) = pointer.strip_prefix("~/").zip(std::env::home_dir()) {
        target = home.join(rest);
    }
    if target.is_dir() {
        target.push("SKILL.md");
    }
    parsed.pointed_to.push((target.clone(), stamp_of(&target)));
    match source.fence.check(&target).and_then(|()| files::read_text(&target, limits::DOCUMENT_BYTES)) {
        Ok(text) => {
            let document = frontmatter::parse(&text.content);
            if entry.description.is_empty() {
                let described = text_field(&document.fields, &["description"]);
                entry.description = described.unwrap_or_else(|| first_paragraph(document.body));
            }
            entry.keywords.extend(keywords(&document.fields));
            entry.manual |= is_manual(&document.fields);
            entry.body = document.body.to_owned();
            entry.whole = text.content;
            entry.origin = Origin { path: target, ..Origin::default() };
        }
        Err(error) => {
            let reason = format!("{:?} is indexed from its item alone: {error}", entry.id);
            parsed
                .notes
                .push(Note::lenient(&registry, reason).at(entry.origin.item.map_or(0, |item| item.line as usize)));
        }
    }
}

/// Authors set this on what is dangerous, so a value that cannot be read counts as true.
pub(super) fn is_manual(fields: &Object) -> bool {
    flag_field(fields, MANUAL).unwrap_or_else(|| text_field(fields, MANUAL).is_some())
}

/// Author-given keywords, also under `metadata` and a host's own section of it.
pub(super) fn keywords(fields: &Object) -> Vec<String> {
    let metadata = field(fields, &["metadata"]).and_then(Value::as_object);
    let sections = metadata.into_iter().flat_map(|metadata| metadata.values().filter_map(Value::as_object));
    let places = [fields].into_iter().chain(metadata).chain(sections);
    places.flat_map(|place| KEYWORD_FIELDS.iter().filter_map(|name| field(place, &[name])).flat_map(as_list)).collect()
}

fn folder_name(path: &Path) -> String {
    let name = |path: &Path| Some(path.parent()?.file_name()?.to_string_lossy().into_owned());
    name(path).or_else(|| name(&path.canonicalize().ok()?)).unwrap_or_else(|| "skill".to_owned())
}

/// The folders between the source and the skill's own.
fn category(root: &Path, path: &Path) -> Option<String> {
    let between = path.parent()?.parent()?.strip_prefix(root).ok()?;
    Some(between.to_string_lossy().replace('\\', "/")).filter(|category| !category.is_empty())
}

/// The first prose of a Markdown text, or else its first heading.
pub(super) fn first_paragraph(body: &str) -> String {
    let is_prose = |line: &&str| line.contains(char::is_alphanumeric) && !line.starts_with(['#', '<', '`', '|']);
    let prose: Vec<&str> =
        body.lines().map(str::trim).skip_while(|line| !is_prose(line)).take_while(is_prose).collect();
    let heading = || body.lines().find_map(|line| line.strip_prefix('#')).unwrap_or_default().trim_start_matches('#');
    let paragraph = if prose.is_empty() { heading().trim().to_owned() } else { prose.join(" ") };
    text::start_of(&paragraph, BORROWED_DESCRIPTION_CHARS).to_owned()
}
