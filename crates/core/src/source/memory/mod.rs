//! Memories in text files: a note to a file, or a file of bullets or `§`-separated entries.
//!
//! [`parse`] and [`link`] are pure. JSON and YAML items are read as any registry's are, and only take [`facts`] from here.

mod blocks;
mod dates;
mod facts;
mod graph;
mod link;
mod list;
mod note;

use std::path::Path;

use super::dialect::Descent;
use super::fields::{any_text, has_letters};
use super::{Parsed, Source, foreign, frontmatter};
use crate::entry::{Entry, Kind};
use crate::error::{Error, Note, Result};
use crate::{files, limits};
pub(super) use facts::{facts, is_fact, owner, owner_of, set_owner};
pub(super) use graph::{is_of_a_graph, relation};
pub(super) use link::link;

pub(super) use list::{id_of, is_plain_heading};

/// Hosts keep many memories in a file of one of these names, even while it holds only the first.
const COLLECTIONS: [&str; 3] = ["MEMORY", "MEMORIES", "USER"];
const TRIGGER: &str = "trigger:";

/// Obsidian does not show hidden folders either: its own, its trash, and those of sync tools.
pub(super) fn descend(name: &str) -> Descent {
    if name.starts_with('.') || matches!(name, "node_modules" | "__MACOSX") { Descent::Pass } else { Descent::Enter }
}

/// Where Obsidian and its Templater plugin name their folders of templates.
pub(super) const TEMPLATE_SETTINGS: [(&str, &str); 2] =
    [(".obsidian/templates.json", "folder"), (".obsidian/plugins/templater-obsidian/data.json", "templates_folder")];

/// Relative to the vault.
pub(super) fn template_folder(settings: &Path, key: &str) -> Option<String> {
    let settings = files::data::parse_json(&files::read_text(settings, limits::DOCUMENT_BYTES).ok()?).ok()?;
    Some(settings[key].as_str()?.trim_matches('/').to_owned())
}

pub(super) fn is_memory_file(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_text = [".md", ".markdown", ".md.txt", ".jsonl", ".ndjson"].iter().any(|end| name.ends_with(end));
    is_text && !name.starts_with('.') && !name.ends_with(".excalidraw.md")
}

pub(super) fn read(source: &Source, path: &Path) -> Result<Parsed> {
    if let Some(seems) = foreign::text(path, Kind::Memory).filter(|_| path == source.path) {
        return Err(Error::invalid(path, None, foreign::refusal(seems)));
    }
    let text = files::read_text(path, limits::DOCUMENT_BYTES)?;
    Ok(parse(&text, path, path == source.path))
}

/// The memories in the decoded text of the file at `path`. `named` says that the user gave this very file, not its folder.
pub fn parse(text: &str, path: &Path, named: bool) -> Parsed {
    let mut document = frontmatter::parse(text);
    if document.fields.is_empty() && !document.caveats.is_empty() {
        // The dashes were a rule, and what follows them is content.
        document = frontmatter::Document { body: text, ..Default::default() };
    }
    let stem = stem_of(path);
    let mut shared = facts(&document.fields);
    shared.date = shared.date.or_else(|| dates::leading(&stem).map(|(day, _)| day.to_owned()));
    shared.scope = shared.scope.or_else(|| project_in_path(path).filter(|_| !facts::has_scope(&document.fields)));

    let head = text.get(..text.len().saturating_sub(document.body.len())).unwrap_or_default();
    let (body, triggers) = without_comments(&crate::text::without_colours(document.body));
    let lines_before = head.matches('\n').count();
    let layout = list::Layout::of(&body, lines_before);
    let is_collection = COLLECTIONS.iter().any(|name| stem.eq_ignore_ascii_case(name));
    let is_list = match (is_collection, named) {
        _ if layout.is_separated => true,
        _ if note::is_declared(&document.fields) => false,
        (true, _) => true,
        (false, true) => layout.has_several(),
        (false, false) => document.fields.is_empty() && layout.is_only_statements(),
    };
    if is_list && layout.items() > limits::ENTRIES {
        let refusal = Note::skipped(path, format!("has over {} memories; split it", limits::ENTRIES));
        return Parsed { notes: vec![refusal], ..Parsed::default() };
    }
    let mut entries = if is_list {
        layout.entries(path, &shared, Some(stem.as_str()).filter(|_| !named && !is_collection))
    } else {
        Vec::from_iter(note::entry(text, &document.fields, &body, path, shared))
    };
    for (line, phrases) in triggers {
        let above =
            entries.partition_point(|it| it.origin.item.is_none_or(|it| it.line as usize <= lines_before + line));
        entries.get_mut(above.saturating_sub(1)).into_iter().for_each(|memory| memory.keywords.push(phrases.clone()));
    }
    let owner = owner(&document.fields, false);
    entries.iter_mut().for_each(|memory| set_owner(memory, owner.clone()));
    let mut notes: Vec<Note> = document.caveats.into_iter().map(|caveat| Note::lenient(path, caveat)).collect();
    let unread = document.fields.iter().filter(|(key, value)| is_list && !is_fact(key) && any_text(value, has_letters));
    notes.extend(Note::unindexed(path, "a list's items do not share these fields", unread.map(|(key, _)| key)));
    let format = match (is_list, layout.is_separated) {
        (_, true) => "the texts between § lines",
        (true, _) => "list items",
        _ => "notes",
    };
    Parsed { entries, notes, format, ..Parsed::default() }
}

/// A log may hold the same words on many days.
pub(super) fn id_of_its_day(memory: &Entry) -> String {
    let words = match memory.facts.date.as_deref().and_then(dates::parse) {
        Some(dates::Day::Certain(day)) => format!("{} {day}", memory.summary()),
        _ => memory.summary().to_owned(),
    };
    id_of(&words, memory.facts.scope.as_deref())
}

/// Notepad adds `.txt` to whatever it saves.
fn stem_of(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem.strip_suffix(".md").unwrap_or(&stem).to_owned()
}

/// Claude Code keeps each project's memories under `projects/SLUG/memory`, where the slug is a flattened absolute path.
fn project_in_path(path: &Path) -> Option<String> {
    let names: Vec<&str> = path.parent()?.iter().filter_map(|name| name.to_str()).collect();
    let is_slug = |name: &str| name.starts_with('-') || name.get(1..3) == Some("--");
    names.windows(3).find(|run| run[0] == "projects" && is_slug(run[1]) && run[2] == "memory").map(|run| run[1].into())
}

/// A note without its frontmatter and comments.
pub fn prose_of(note: &str) -> String {
    without_comments(frontmatter::parse(note).body).0
}

/// What an author commented out is not a memory. Line numbers stay as they were.
///
/// Also gives the phrases of each `<!-- trigger: … -->`, by which OpenClaw recalls a memory, after its line.
fn without_comments(text: &str) -> (String, Vec<(usize, String)>) {
    let (mut text, mut triggers) = (text.to_owned(), Vec::new());
    for (open, close) in [("<!--", "-->"), ("%%", "%%")] {
        let (mut kept, mut rest) = (String::with_capacity(text.len()), text.as_str());
        let mut line = 1;
        while let Some((before, after)) = rest.split_once(open) {
            kept.push_str(before);
            line += before.matches('\n').count();
            // Inside a word or a code span the mark is content, as in `${name%%.*}`.
            let is_trigger = open == "<!--" && after.trim_start().starts_with(TRIGGER);
            if kept.ends_with(|c: char| !c.is_whitespace()) && !is_trigger {
                kept.push_str(open);
                rest = after;
                continue;
            }
            let Some((comment, after)) = after.split_once(close) else {
                rest = &rest[before.len()..];
                break;
            };
            triggers.extend(comment.trim().strip_prefix(TRIGGER).map(|phrases| (line, phrases.trim().to_owned())));
            line += comment.matches('\n').count();
            kept.extend(comment.matches('\n'));
            rest = after;
        }
        text = kept + rest;
    }
    (text, triggers)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::{link, parse};

    const PIECES: &[&str] = &[
        "\n",
        "\n\n",
        "\n§\n",
        "\n- ",
        "\n  - ",
        "\n1. ",
        "\n# ",
        "\n## ",
        "---\n",
        "```",
        "<!--",
        "-->",
        " %%",
        "[",
        "]",
        "(",
        ")",
        "::",
        ": ",
        "; ",
        " ^a",
        "~~",
        "2026-01-05",
        "1/2/2024",
        "expires",
        "supersedes",
        "id",
        " ",
        "otter",
        "한글",
        "é",
        "|",
        "](a.md)",
    ];

    proptest! {
        #![proptest_config(Config { cases: 2_000, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_text_gives_memories_that_know_their_place(
            pieces in prop::collection::vec(prop::sample::select(PIECES), 0..40),
            file in prop::sample::select(&["MEMORY.md", "a.md"][..]),
            named: bool,
        ) {
            let text = pieces.concat();
            let mut parsed = parse(&text, Path::new(file), named);
            link(&mut parsed.entries, &mut parsed.notes);
            for entry in &parsed.entries {
                prop_assert!(!entry.id.is_empty() && !entry.summary().trim().is_empty());
                prop_assert!(entry.origin.item.is_none_or(|item| (1..=text.lines().count()).contains(&(item.line as usize))));
            }
        }
    }
}
