//! One `SKILL.md`, or another file that is one skill.

use std::path::Path;

use super::dialect::{self, Dialect};
use super::fields::Fields;
use super::{Parsed, Source, Watch, frontmatter};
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
fn is_rule_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("mdc"))
}

/// A skill that counts only while its folder has no `SKILL.md`.
pub(super) fn is_loose_file(source: &Source, path: &Path) -> bool {
    !source.memory && source.dialect == Dialect::Generic && (is_rule_file(path) || is_command_file(source, path))
}

/// In a folder where hosts keep their commands, each Markdown file is one.
fn is_command_file(source: &Source, path: &Path) -> bool {
    let is_in_a_hidden_folder =
        || source.path.iter().nth_back(1).is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
    let is_called = |name| source.path.ends_with(name);
    let is_of_commands =
        is_called("commands") || is_called("command") || is_called("prompts") && is_in_a_hidden_folder();
    is_of_commands && path != source.path && path.extension().is_some_and(|it| it == "md") && !is_skill_file(path)
}

pub(super) fn read(source: &Source, path: &Path) -> Result<Parsed> {
    let text = files::read_text(path, limits::DOCUMENT_BYTES)?;
    if text.trim().is_empty() {
        return Err(Error::invalid(path, None, "is empty; write a description and instructions, or remove it"));
    }
    let document = frontmatter::parse(files::data::unfenced(&text));
    // A rule's `globs: *.ts` is not YAML, and is as its editor wants it.
    let mut caveats = if is_rule_file(path) { Vec::new() } else { document.caveats };
    if is_skill_file(path) && !path.ends_with("SKILL.md") {
        caveats.push("some hosts only find a file named exactly SKILL.md; rename it".to_owned());
    }
    let fields = &document.fields;
    if is_manual(fields) && flag_field(fields, MANUAL).is_none() {
        caveats.push("`disable-model-invocation` is neither true nor false, and counts as true; correct it".to_owned());
    }
    let mut rest = Fields::of(fields);
    let name = rest.text(&["name"]).unwrap_or_else(|| default_name(source, path));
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
    let mut watch = Watch::default();
    dialect::adapt(source, &mut entry, fields, &mut watch).map_err(|reason| Error::invalid(path, None, reason))?;
    entry.whole = text;
    let notes = caveats.into_iter().map(|caveat| Note::lenient(path, caveat)).collect();
    let format = if is_skill_file(path) { "SKILL.md files" } else { "whole files" };
    Ok(Parsed { entries: vec![entry], notes, format, watch })
}

/// Authors set this on what is dangerous, so a value that cannot be read counts as true.
pub(super) fn is_manual(fields: &Object) -> bool {
    flag_field(fields, MANUAL).unwrap_or_else(|| text_field(fields, MANUAL).is_some())
}

/// A `SKILL.md` is named by its folder, a command by its path as in `git:commit`, and any other file by itself.
fn default_name(source: &Source, path: &Path) -> String {
    if is_skill_file(path) {
        return folder_name(path);
    }
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let stem = [".instructions", ".prompt"].iter().find_map(|ending| stem.strip_suffix(ending)).unwrap_or(&stem);
    let folders =
        path.parent().and_then(|it| it.strip_prefix(&source.path).ok()).filter(|_| is_command_file(source, path));
    let folders = folders.into_iter().flatten().map(|folder| folder.to_string_lossy() + ":");
    folders.chain([stem.into()]).collect()
}

fn folder_name(path: &Path) -> String {
    let name = |path: &Path| Some(path.parent()?.file_name()?.to_string_lossy().into_owned());
    name(path).or_else(|| name(&dunce::canonicalize(path).ok()?)).unwrap_or_else(|| "skill".to_owned())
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
