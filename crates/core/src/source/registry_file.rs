//! One file that holds many entries: JSON Lines, JSON, YAML or Markdown. It is accepted on evidence that it does.

use std::path::Path;

use rayon::prelude::*;
use serde_json::Value;

use super::item::Listing;
use super::tree::{self, Harvest, Place};
use super::vocabulary::Names;
use super::{Parsed, Source, foreign, frontmatter, manifest, markdown, pointer, shortcut, skill};
use crate::entry::{Item, Kind, Origin};
use crate::error::{Error, Note, Result};
use crate::files::data::{self, Syntax};
use crate::{files, limits};

/// Frontmatter that only a rule, a command or a skill has.
const OF_ONE_ENTRY: &[&str] =
    &["globs", "alwaysApply", "applyTo", "paths", "allowed-tools", "argument-hint", "trigger"];
const LINES: &str = "JSON lines";

pub(super) fn read(source: &Source, path: &Path, own_folder: &Path) -> Result<Parsed> {
    let extension = foreign::extension(path);
    let named_lines = matches!(extension.as_str(), "jsonl" | "ndjson");
    let text = files::read_text(path, if named_lines { limits::LINES_FILE_BYTES } else { limits::DATA_FILE_BYTES })?;
    let content = data::unfenced(&text.content);
    let usual = source.usual_kind();
    let invalid = |syntax: Syntax| Error::invalid(path, Some(syntax.line).filter(|&line| line > 0), syntax.problem);

    let is_list = || content.trim_start().strip_prefix('[').is_some_and(|it| it.trim_start().starts_with('{'));
    let is_json = named_lines || extension.starts_with("json") || content.trim_start().starts_with('{') || is_list();
    let listing = if content.trim().is_empty() {
        Ok(Listing::default())
    } else if matches!(extension.as_str(), "yaml" | "yml") {
        data::parse_yaml(content).and_then(|documents| from_documents(documents, path, usual, "YAML items"))
    } else if is_json && data::is_json_lines(content) {
        from_lines(content, path, usual)
    } else if is_json {
        match data::parse_json(content) {
            Ok(value) if !source.memory && manifest::is_manifest(path, &value) => {
                return Ok(manifest::read(source, path, &value, own_folder));
            }
            Ok(_) if named_lines && data::value_lines(content).count() == 1 => from_lines(content, path, usual),
            Ok(value) => from_documents(vec![value], path, usual, "JSON items"),
            Err(_) if named_lines => from_lines(content, path, usual),
            Err(syntax) => Err(syntax),
        }
    } else {
        let fields = frontmatter::parse(content).fields;
        let has = |names: &[&str]| data::field(&fields, names).is_some();
        // The headings of a skill that is saved under another name are its own sections.
        if has(&["name"]) && has(&["description"]) || has(OF_ONE_ENTRY) {
            return skill::read(source, path);
        }
        match markdown::read(content, path) {
            Err(_) if has(&["description"]) => return skill::read(source, path),
            listing => listing,
        }
    };
    let listing = listing.map_err(invalid)?;
    if listing.items.len() > limits::ENTRIES {
        return Err(invalid(Syntax::too_many_items()));
    }
    if listing.items.is_empty() && !source.optional && !source.memory {
        let problem = "holds no entries; a registry has one heading, bullet, row or object for each, with a name";
        return Err(Error::invalid(path, None, problem));
    }
    let mut parsed = entries_of(listing, source, path);
    if parsed.format == LINES {
        shortcut::mark(path, &mut parsed.entries);
    }
    parsed.notes.splice(..0, text.caveat.map(|caveat| Note::lenient(path, caveat)));
    Ok(parsed)
}

fn entries_of(listing: Listing, source: &Source, path: &Path) -> Parsed {
    let mut parsed = Parsed { format: listing.format, ..Parsed::default() };
    let mut follower = pointer::Follower::new(source, path);
    for (number, (line, item)) in listing.items.into_iter().enumerate() {
        match item {
            Ok((mut entry, pointer)) => {
                let item = Some(Item { number: number as u32, line: line as u32, shortcut: None });
                entry.origin = Origin { source: 0, path: path.to_owned(), item };
                follower.follow(&mut entry, pointer.as_deref());
                parsed.entries.push(entry);
            }
            Err(problem) if line == 0 => {
                parsed.notes.push(Note::skipped(path, format!("item {} {problem}", number + 1)))
            }
            Err(problem) => parsed.notes.push(Note::skipped(path, problem).at(line)),
        }
    }
    follower.finish(&mut parsed);
    parsed.notes.extend(Note::unindexed(path, "these parts list no entries", listing.left_out.iter()));
    parsed
}

fn from_lines(content: &str, path: &Path, usual: Kind) -> Result<Listing, Syntax> {
    let lines: Vec<(usize, &str)> = data::value_lines(content).take(limits::ENTRIES + 1).collect();
    if lines.len() > limits::ENTRIES {
        return Err(Syntax::too_many_items());
    }
    let read = |&(line, text): &(usize, &str)| {
        let parsed = data::parse_json(text).map(|value| tree::harvest(value, usual, Place::Listed));
        let mut found = parsed.unwrap_or_else(|syntax| Harvest::faulty(syntax.problem));
        found.items.iter_mut().for_each(|item| item.0 = line);
        found
    };
    let found = lines.par_iter().map(read).reduce(Harvest::default, Harvest::add);
    judge(found, foreign::data(path, None), usual, LINES)
}

fn from_documents(documents: Vec<Value>, path: &Path, usual: Kind, format: &'static str) -> Result<Listing, Syntax> {
    let signs = foreign::data(path, documents.first());
    // A file that is called a skill or a tool is one, however many fields it has.
    let is_one = |value: &Value| Names("skill|tool").has(&foreign::stem(path)) && value["name"].is_string();
    let read = |value: Value| {
        let place = if is_one(&value) { Place::Listed } else { Place::Root };
        tree::harvest(value, usual, place)
    };
    let signs = if documents.first().is_some_and(is_one) { (None, None) } else { signs };
    judge(documents.into_iter().map(read).fold(Harvest::default(), Harvest::add), signs, usual, format)
}

fn judge(
    found: Harvest,
    (sure, likely): (Option<&'static str>, Option<&'static str>),
    usual: Kind,
    format: &'static str,
) -> Result<Listing, Syntax> {
    let doubt = || (!found.convinces()).then(|| found.seems.unwrap_or(foreign::unknown_data(usual)));
    match sure.or(likely.filter(|_| !found.is_clean())).or_else(doubt).filter(|_| !found.is_declared) {
        Some(seems) => Err(Syntax { line: 0, problem: foreign::refusal(seems) }),
        None => Ok(Listing { items: found.items, format, left_out: found.left_out }),
    }
}
