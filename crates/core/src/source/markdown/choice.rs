//! Which of a file's lists hold its entries, and which are asides such as rules or a table of files.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::evidence::{self, entries, is_chapter, is_frame, is_rules, most, mostly_named};
use super::lines::Part;
use super::lists::List;
use crate::files::data::same_key;
use crate::source::foreign;
use crate::source::item::Listing;
use crate::source::vocabulary::{HEADER, NAME, Names, announces_skills, is_identifier};

/// The items of the lists that hold entries, and how many of them are in lists that show themselves to be of skills.
pub(super) fn choose_lists(lists: Vec<(&Part, List)>, is_other_file: bool) -> (Listing, usize) {
    let shown = |(part, list): &(&Part, List)| {
        shows_skills(part, list)
            && (!is_other_file || mostly_named(&list.items, |it| is_identifier(it) && !is_file_name(it)))
    };
    let of_skills: usize = lists.iter().filter(|it| shown(it)).map(|(_, list)| entries(&list.items).count()).sum();
    let has_table = lists.iter().any(|(_, list)| list.column.is_some() && mostly_named(&list.items, is_identifier));
    let has_identifiers = lists.iter().any(|(_, list)| mostly_named(&list.items, is_identifier));
    let leading = lists.iter().filter(|it| if of_skills > 0 { shown(it) } else { it.1.column.is_some() });
    let names: FxHashSet<String> =
        leading.clone().flat_map(|(_, it)| entries(&it.items)).map(|it| it.id.clone()).collect();
    let columns: FxHashSet<Option<String>> = leading.map(|(_, list)| list.column.clone()).collect();

    let is_aside = |(part, list): &(&Part, List)| {
        let headings = || part.above.iter().chain([&part.name]);
        let are_identifiers = mostly_named(&list.items, is_identifier);
        let is_alike = columns.contains(&list.column);
        let is_of_names = list.column.as_ref().is_none_or(|title| NAME.iter().any(|name| same_key(title, name)));
        let is_of_files = list.column.as_ref().is_some_and(|title| Names("file|files|path|directory").has(title))
            || mostly_named(&list.items, is_file_name);
        let is_in_a_chapter = headings().any(|name| is_chapter(name));
        let is_stranger = is_of_files
            || headings().any(|name| names.contains(name)) && !is_alike
            || mostly_named(&list.items, |name| !is_identifier(name) && HEADER.has(name))
            || !are_identifiers && has_identifiers && headings().any(|name| is_frame(name) || is_rules(name))
            || has_table && !is_alike && (is_in_a_chapter || !are_identifiers);
        let is_mostly_sentences = !most(entries(&list.items).count(), list.items.len());
        is_stranger
            || of_skills > 0 && (is_other_file || is_mostly_sentences || !(is_alike || are_identifiers && is_of_names))
    };
    let is_kept: Vec<bool> = lists.iter().map(|it| shown(it) || !is_aside(it)).collect();
    // A list that is all there is has nothing to be an aside to.
    let kept = || lists.iter().zip(&is_kept).filter(|(_, kept)| **kept).map(|(list, _)| list);
    let keeps_any = kept().any(|(_, list)| entries(&list.items).next().is_some());
    let with_entries: FxHashSet<usize> = kept().map(|(part, _)| part.lines[0].number).collect();
    let mut listing = Listing::default();
    let mut first_mentions: FxHashMap<String, (usize, Option<String>)> = FxHashMap::default();
    for ((part, list), is_kept) in lists.into_iter().zip(is_kept) {
        if is_kept || !keeps_any {
            if listing.format.is_empty() {
                listing.format = if list.column.is_some() { "Markdown table rows" } else { "Markdown bullets" };
            }
            for (line, item) in list.items {
                let Ok((entry, pointer)) = &item else {
                    listing.items.push((line, item));
                    continue;
                };
                let (at, column) =
                    first_mentions.entry(entry.id.clone()).or_insert((listing.items.len(), list.column.clone()));
                // A list of another shape that names a skill again says more about it.
                if let Some((_, Ok((first, own)))) = listing.items.get_mut(*at).filter(|_| *column != list.column) {
                    first.details.push_str(&entry.whole);
                    *own = own.take().or(pointer.clone());
                } else {
                    listing.items.push((line, item));
                }
            }
        } else if part.name.is_empty() || with_entries.contains(&part.lines[0].number) {
            // Any other is named by its heading.
            listing.left_out.extend(list.items.first().map(|(line, _)| format!("the list at line {line}")));
        }
    }
    (listing, of_skills)
}

fn shows_skills(part: &Part, list: &List) -> bool {
    let named = entries(&list.items).count();
    let pointing = list.items.iter().filter(|item| evidence::points_to_a_skill(item)).count();
    // "## Skills" speaks for the categories under it, but not for a skill's own section or for the rules.
    let mut headings = part.above.iter().chain([&part.name]).rev();
    let nearest = headings.find(|name| announces_skills(name) || is_chapter(name) || is_identifier(name));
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
