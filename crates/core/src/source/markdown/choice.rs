//! Which of a file's lists hold its entries, and which are asides such as rules or a table of files.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lines::Part;
use super::lists::List;
use super::names::{entries, is_aside, most, mostly_named, points_to_a_skill};
use crate::source::field_names::{Names, announces_skills, is_identifier};
use crate::source::foreign;
use crate::source::listing::Listing;

/// The items of the lists that hold entries, and how many of them are in lists that declare themselves to be of skills.
pub(super) fn choose_lists(lists: Vec<(&Part, List)>, is_other_file: bool) -> (Listing, usize) {
    let has_identifiers = |list: &List| mostly_named(&list.items, is_identifier);
    let is_declared =
        |(part, list): &&(&Part, List)| declares_skills(part, list) && (!is_other_file || has_identifiers(list));
    let declared = || lists.iter().filter(is_declared).map(|(_, list)| list);
    let names: FxHashSet<&String> = declared().flat_map(|list| entries(&list.items)).map(|it| &it.id).collect();
    let columns: FxHashSet<_> = declared().filter_map(|list| list.column.as_ref()).collect();
    let is_candidate = |(part, list): &&(&Part, List)| {
        let is_of_files = list.column.as_ref().is_some_and(|title| Names("file|files|path|directory").has(title))
            || mostly_named(&list.items, is_file_name);
        !is_of_files && !part.above.iter().chain([&part.name]).any(|name| is_aside(name) || names.contains(name))
    };
    let count = |in_tables: bool| -> usize {
        let lists = lists.iter().filter(is_candidate).filter(|(_, list)| list.column.is_some() == in_tables);
        lists.map(|(_, list)| entries(&list.items).count()).sum()
    };
    // One file has one style.
    let (in_tables, has_none) = (count(true) >= count(false), count(true) + count(false) == 0);
    let is_alike = |list: &List| match &list.column {
        column if names.is_empty() => column.is_some() == in_tables,
        _ if is_other_file => false,
        Some(title) => columns.contains(title),
        None => has_identifiers(list) && most(entries(&list.items).count(), list.items.len()),
    };
    // A list that is all there is has nothing to be an aside to.
    let keeps_all = has_none && names.is_empty();
    let is_kept = |it: &(&Part, List)| keeps_all || is_declared(&it) || is_candidate(&it) && is_alike(&it.1);
    let (kept, of_skills): (Vec<bool>, _) = (lists.iter().map(is_kept).collect(), names.len());

    let (mut listing, mut first_mentions) = (Listing::default(), FxHashMap::default());
    let with_entries: FxHashSet<usize> =
        lists.iter().zip(&kept).filter(|(_, kept)| **kept).map(|((part, _), _)| part.lines[0].number).collect();
    for ((part, list), is_kept) in lists.into_iter().zip(kept) {
        if is_kept {
            add_list(&mut listing, list, &mut first_mentions);
        } else if part.name.is_empty() || with_entries.contains(&part.lines[0].number) {
            // Any other is named by its heading.
            listing.left_out.extend(list.items.first().map(|(line, _)| format!("the list at line {line}")));
        }
    }
    (listing, of_skills)
}

/// A list of another shape that names a skill again says more about it.
fn add_list(listing: &mut Listing, list: List, first_mentions: &mut FxHashMap<String, (usize, Option<String>)>) {
    if listing.format.is_empty() {
        listing.format = if list.column.is_some() { "Markdown table rows" } else { "Markdown bullets" };
    }
    for (line, item) in list.items {
        if let Ok((entry, pointer)) = &item {
            let (at, column) =
                first_mentions.entry(entry.id.clone()).or_insert((listing.items.len(), list.column.clone()));
            if let Some((_, Ok((first, own)))) = listing.items.get_mut(*at).filter(|_| *column != list.column) {
                first.details.push_str(&entry.whole);
                *own = own.take().or(pointer.clone());
                continue;
            }
        }
        listing.items.push((line, item));
    }
}

fn declares_skills(part: &Part, list: &List) -> bool {
    let named = entries(&list.items).count();
    let pointing = list.items.iter().filter(|item| points_to_a_skill(item)).count();
    // "## Skills" speaks for the categories under it, but not for a skill's own section or for the rules.
    let mut headings = part.above.iter().chain([&part.name]).rev();
    let nearest = headings.find(|name| announces_skills(name) || is_aside(name) || is_identifier(name));
    let is_announced = nearest.is_some_and(|name| announces_skills(name) && !is_identifier(name) || name == "skills");
    let is_described =
        most(entries(&list.items).filter(|entry| !entry.description.is_empty()).count(), list.items.len());
    named > 0
        && (most(pointing, named)
            || list.is_of_skills
            || is_announced && is_described && !mostly_named(&list.items, is_file_name))
}

fn is_file_name(name: &str) -> bool {
    name.ends_with('/') || Names("md|json|yaml|yml|toml|txt|py|sh").has(&foreign::extension(Path::new(name)))
}
