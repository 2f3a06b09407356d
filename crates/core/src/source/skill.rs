//! One `SKILL.md`, or another file that is one skill.

use std::path::Path;

use super::fields::Fields;
use super::{Parsed, Source, frontmatter};
use crate::entry::{Entry, Kind, Origin};
use crate::error::{Error, Note, Result};
use crate::files::data::{Object, flag_field, text_field};
use crate::{files, limits, text};

const MANUAL: &[&str] = &["disable-model-invocation"];
const BORROWED_DESCRIPTION_CHARS: usize = 300;

pub(super) fn is_skill_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"))
}

/// An editor's rule, which has a `description` as a skill has.
pub(super) fn is_rule_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("mdc"))
}

pub(super) fn read(source: &Source, path: &Path) -> Result<Parsed> {
    let text = files::read_text(path, limits::DOCUMENT_BYTES)?;
    if text.content.trim().is_empty() {
        return Err(Error::invalid(path, None, "is empty; write a description and instructions, or remove it"));
    }
    let document = frontmatter::parse(files::data::unfenced(&text.content));
    // A rule's `globs: *.ts` is not YAML, and is as its editor wants it.
    let faults = document.caveats.into_iter().filter(|_| !is_rule_file(path));
    let mut caveats: Vec<String> = text.caveat.into_iter().chain(faults).collect();
    if is_skill_file(path) && !path.ends_with("SKILL.md") {
        caveats.push("some hosts only find a file named exactly SKILL.md; rename it".to_owned());
    }
    let fields = &document.fields;
    if is_manual(fields) && flag_field(fields, MANUAL).is_none() {
        caveats.push("`disable-model-invocation` is neither true nor false, and counts as true; correct it".to_owned());
    }
    let mut rest = Fields::of(fields);
    let name = rest.text(&["name"]).unwrap_or_else(|| default_name(path));
    let description = rest.text(&["description", "summary"]).unwrap_or_else(|| {
        caveats.push("has no `description`, so its first paragraph stands in; add one".to_owned());
        first_paragraph(document.body)
    });
    let mut entry = Entry {
        id: name.clone(),
        kind: Kind::Skill,
        name,
        description,
        body: document.body.to_owned(),
        group: category(&source.path, path),
        manual: is_manual(fields),
        origin: Origin { path: path.to_owned(), ..Origin::default() },
        ..Entry::default()
    };
    rest.pour_into(&mut entry);
    let fields = document.fields;
    entry.whole = text.content;
    source
        .dialect
        .adapt(&mut entry, &fields, &source.path, source.prefix.as_deref(), &source.fence)
        .map_err(|reason| Error::invalid(path, None, reason))?;
    let notes = caveats.into_iter().map(|caveat| Note::lenient(path, caveat)).collect();
    let format = if is_skill_file(path) { "SKILL.md files" } else { "whole files" };
    Ok(Parsed { entries: vec![entry], notes, format, ..Parsed::default() })
}

/// Authors set this on what is dangerous, so a value that cannot be read counts as true.
pub(super) fn is_manual(fields: &Object) -> bool {
    flag_field(fields, MANUAL).unwrap_or_else(|| text_field(fields, MANUAL).is_some())
}

/// A `SKILL.md` is named by its folder, and any other file by itself.
fn default_name(path: &Path) -> String {
    if is_skill_file(path) {
        return folder_name(path);
    }
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    [".instructions", ".prompt"].iter().find_map(|ending| stem.strip_suffix(ending)).unwrap_or(&stem).to_owned()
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
