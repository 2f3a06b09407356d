//! One file that holds many entries: JSON Lines, JSON, YAML or Markdown.

use std::path::Path;

use rayon::prelude::*;
use serde_json::Value;

use super::listing::Listing;
use super::tree::{self, Place};
use super::{Parsed, Source, foreign, frontmatter, manifest, markdown, pointer, skill};
use crate::entry::{Item, Kind, Origin};
use crate::error::{Error, Note, Result};
use crate::files::data::{self, Syntax};
use crate::files::long_numbers;
use crate::{files, limits};

/// Frontmatter that only a rule, a command or a skill has.
const OF_ONE_ENTRY: &[&str] =
    &["globs", "alwaysApply", "applyTo", "paths", "allowed-tools", "argument-hint", "trigger"];

pub(super) fn read(source: &Source, path: &Path, own_folder: &Path) -> Result<Parsed> {
    let extension = foreign::extension(path);
    let named_lines = matches!(extension.as_str(), "jsonl" | "ndjson");
    let text = files::read_text(path, if named_lines { limits::LINES_FILE_BYTES } else { limits::DATA_FILE_BYTES })?;
    let content = data::unfenced(&text);
    let usual = source.usual_kind();
    let invalid = |syntax: Syntax| syntax.in_file(path);

    let is_list = || content.trim_start().strip_prefix('[').is_some_and(|it| it.trim_start().starts_with('{'));
    let is_json = named_lines || extension.starts_with("json") || content.trim_start().starts_with('{') || is_list();
    let listing = if content.trim().is_empty() {
        Ok(Listing::default())
    } else if matches!(extension.as_str(), "yaml" | "yml") {
        data::parse_yaml(content).and_then(|documents| from_documents(documents, path, usual, "YAML items"))
    } else if is_json && data::is_json_lines(content) {
        from_lines(content, usual)
    } else if is_json {
        Syntax::check_size(content).map_err(invalid)?;
        match data::parse_json(&long_numbers::protect(content)) {
            Ok(value) if !source.memory && manifest::is_manifest(path, &value) => {
                return Ok(manifest::read(source, path, &value, own_folder));
            }
            Ok(_) if named_lines && data::value_lines(content).count() == 1 => from_lines(content, usual),
            Ok(value) => from_documents(vec![value], path, usual, "JSON items"),
            Err(_) if named_lines => from_lines(content, usual),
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
    Ok(entries_of(listing, source, path))
}

fn entries_of(listing: Listing, source: &Source, path: &Path) -> Parsed {
    let mut parsed = Parsed { format: listing.format, ..Parsed::default() };
    let mut follower = pointer::Follower::new(source, path);
    for (number, (line, item)) in listing.items.into_iter().enumerate() {
        match item {
            Ok((mut entry, pointer)) => {
                let item = Some(Item { number: number as u32, line: line as u32 });
                entry.origin = Origin { source: 0, path: path.to_owned(), item };
                follower.follow(&mut entry, pointer.as_deref());
                parsed.entries.push(entry);
            }
            Err(problem) => {
                let problem = if line == 0 { format!("item {} {problem}", number + 1) } else { problem };
                parsed.notes.push(Note::skipped(path, problem).at(line));
            }
        }
    }
    follower.finish(&mut parsed);
    parsed.notes.extend(Note::unindexed(path, "these parts list no entries", listing.left_out.iter()));
    parsed
}

fn from_lines(content: &str, usual: Kind) -> Result<Listing, Syntax> {
    let lines: Vec<(usize, &str)> = data::value_lines(content).take(limits::ENTRIES + 1).collect();
    if lines.len() > limits::ENTRIES {
        return Err(Syntax::too_many_items());
    }
    let read = |&(line, text): &(usize, &str)| {
        let parsed =
            data::parse_json(&long_numbers::protect(text)).map(|value| tree::harvest(value, usual, Place::Listed));
        let mut found = parsed.unwrap_or_else(|syntax| Listing::faulty(syntax.problem));
        found.items.iter_mut().for_each(|item| item.0 = line);
        found
    };
    let found = lines.par_iter().map(read).reduce(Listing::default, Listing::add);
    Listing { format: "JSON lines", ..found }.accept(None, foreign::unknown_data(usual))
}

fn from_documents(documents: Vec<Value>, path: &Path, usual: Kind, format: &'static str) -> Result<Listing, Syntax> {
    if documents.iter().map(longest_list).sum::<usize>() > limits::ENTRIES {
        return Err(Syntax::too_many_items());
    }
    let other = documents.first().and_then(|root| foreign::data(path, root));
    let each = documents.into_iter().map(|value| tree::harvest(value, usual, Place::Root));
    each.fold(Listing { format, ..Listing::default() }, Listing::add).accept(other, foreign::unknown_data(usual))
}

fn longest_list(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(longest_list).fold(items.len(), usize::max),
        Value::Object(fields) => fields.values().map(longest_list).fold(fields.len(), usize::max),
        _ => 1,
    }
}
