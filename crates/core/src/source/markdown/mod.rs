//! A registry written in Markdown, with a skill to each table row, bullet or heading.
//!
//! Any document has those. So lists that show themselves to be of skills are read alone, and a file that has none is
//! read only if it is little else than names with descriptions.

mod choice;
mod evidence;
mod lines;
mod lists;
mod sections;

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::foreign;
use super::item::{Listing, Read};
use super::vocabulary::{Names, announces_skills, is_identifier};
use crate::entry::Kind;
use crate::files::data::Syntax;
use crate::limits;
use evidence::{Setting, entries, most};
use lines::Part;
use sections::Section;

pub fn read(content: &str, path: &Path) -> Result<Listing, Syntax> {
    let tagged = lists::tagged(content);
    if !tagged.is_empty() {
        return Ok(Listing { items: tagged, format: "<skill> tags", ..Listing::default() });
    }
    let lines = lines::lines_of(content);
    if lines.iter().filter_map(lines::heading).count() > limits::ENTRIES {
        return Err(Syntax::too_many_items());
    }
    let (title, parts) = lines::parts(&lines);
    let sections = sections::sections(&lines, &parts);
    let described = sections.iter().filter(|section| section.has_prose).count();
    let are_described = described >= 2 && most(described, sections.len());
    let has_few_lists = lists::count(&lines) <= limits::ENTRIES;
    if !are_described && !has_few_lists {
        return Err(Syntax::too_many_items());
    }
    let stem = foreign::stem(path);
    let says_registry = |name| Names("registry|skill|catalog|catalogue|capabilities").has(name);
    let is_announced =
        announces_skills(title) || announces_skills(&stem) || says_registry(&stem) || says_registry(title);
    let other = foreign::text(path, Kind::Skill).filter(|_| !is_announced);

    let found = parts
        .iter()
        .filter(|_| has_few_lists)
        .flat_map(|part| lists::lists(part.lines).into_iter().map(move |it| (part, it)));
    let (listed, of_skills) = choice::choose_lists(found.collect(), other.is_some());
    let cards = sections.iter().filter(|section| section.is_card).count();
    let read_sections = || -> (Vec<Read>, FxHashSet<usize>) {
        let inside = sections.iter().flat_map(|section| section.lines).map(|line| line.number);
        (sections.iter().map(Section::read).collect(), inside.collect())
    };
    let is_plain = |items: &[Read], inside: &FxHashSet<usize>| {
        let setting = Setting::of(items, inside, &parts, is_announced);
        other.is_none_or(|seems| seems == foreign::PAPER && evidence::is_bare_registry(items, &setting))
            && evidence::is_plain_registry(items, &setting)
    };
    let are_sections_plain = || {
        let (items, inside) = read_sections();
        is_plain(&items, &inside)
    };
    let headings_are_skills = match of_skills {
        _ if entries(&listed.items).next().is_none() => true,
        _ if cards > 0 && cards >= of_skills && (most(cards, sections.len()) || sections[0].is_announced()) => true,
        _ if !are_described || sections.iter().all(Section::is_list) => false,
        0 => true,
        _ if sections::own_the_lists(&sections, &listed.items) && are_sections_plain() => true,
        // A table of contents names the sections that follow it.
        _ => {
            let names: FxHashSet<&str> = entries(&listed.items).map(|entry| entry.id.as_str()).collect();
            let repeated = sections.iter().filter(|section| names.contains(section.name)).count();
            sections.len() >= of_skills && (sections::has_identifiers(&sections) || most(repeated, sections.len()))
        }
    };
    let (mut listing, is_sure, inside) = if headings_are_skills {
        let (items, inside) = read_sections();
        let are_cards = cards > 0
            && (most(cards, sections.len()) || sections::has_identifiers(&sections))
            && (other.is_none() || items.iter().any(evidence::points_to_a_skill));
        let is_under_skills = are_described
            && (other.is_none() || sections::has_identifiers(&sections))
            && sections.iter().all(Section::is_announced);
        (Listing { items, format: "Markdown headings", ..Listing::default() }, are_cards || is_under_skills, inside)
    } else {
        let inside = listed.items.iter().map(|(line, _)| *line).collect::<FxHashSet<_>>();
        (listed, of_skills > 0, inside)
    };

    if !is_sure && !is_plain(&listing.items, &inside) || foreign::tells_of_changes(path) {
        return Err(Syntax { line: 0, problem: foreign::refusal(other.unwrap_or(foreign::DOCUMENT)) });
    }
    account_for_the_rest(&mut listing, &parts, &inside, !is_sure && !headings_are_skills);
    Ok(listing)
}

/// A section that is named after an entry is more of its text. Any other that holds text and no entry is named.
fn account_for_the_rest(listing: &mut Listing, parts: &[Part], inside: &FxHashSet<usize>, may_be_entries: bool) {
    let places =
        listing.items.iter().enumerate().filter_map(|(at, (_, item))| Some((item.as_ref().ok()?.0.id.clone(), at)));
    let places: FxHashMap<String, usize> = places.collect();
    for part in parts.iter().filter(|part| !part.name.is_empty()) {
        let has_text = part.lines[1..].iter().any(|line| line.text.contains(char::is_alphanumeric));
        if !has_text || part.lines.iter().any(|line| inside.contains(&line.number)) {
            continue;
        }
        let owner = part.above.iter().chain([&part.name]).find_map(|name| places.get(name));
        if let Some((_, Ok((entry, _)))) = owner.map(|&at| &mut listing.items[at]) {
            let text = lines::text_of(part.lines);
            entry.whole.extend(["\n", &text]);
            entry.details.push_str(&text);
        } else if may_be_entries && is_identifier(&part.name) {
            let problem =
                "this section has no bullet or row, where the others' entries are; write it as `- name: description`";
            let fault: Read = (part.lines[0].number, Err(problem.to_owned()));
            listing.items.push(fault);
        } else {
            listing.left_out.push(part.name.clone());
        }
    }
}
