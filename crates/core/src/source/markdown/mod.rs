//! A registry written in Markdown, with a skill to each table row, bullet or heading.
//!
//! Any document has those, so a README or an AGENTS.md must declare its skills: by a heading or column `Skills`, or by
//! paths to `SKILL.md` files. In any other file it is enough that half of the items are names with descriptions.

mod choice;
mod lines;
mod lists;
mod names;
mod sections;

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::field_names::{announces_skills, is_identifier};
use super::foreign;
use super::listing::{Listing, Read, vote};
use crate::entry::Kind;
use crate::files::data::Syntax;
use crate::limits;
use lines::Part;
use names::{entries, most};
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
    let other =
        foreign::text(path, Kind::Skill).filter(|_| !announces_skills(title) || foreign::tells_of_changes(path));

    let found = parts
        .iter()
        .filter(|_| has_few_lists)
        .flat_map(|part| lists::lists(part.lines).into_iter().map(move |it| (part, it)));
    let (listed, of_skills) = choice::choose_lists(found.collect(), other.is_some());
    let cards = sections.iter().filter(|section| section.is_card).count();
    let headings_are_skills = match of_skills {
        _ if entries(&listed.items).next().is_none() => true,
        _ if cards > 0 && cards >= of_skills && (most(cards, sections.len()) || sections[0].is_announced()) => true,
        _ if !are_described || sections.iter().all(Section::is_list) => false,
        0 => true,
        _ => other.is_none() && sections::own_the_lists(&sections, &listed.items),
    };
    let (mut listing, is_declared, inside): (_, _, FxHashSet<usize>) = if headings_are_skills {
        let items: Vec<Read> = sections.iter().map(Section::read).collect();
        let is_declared = items.iter().any(names::points_to_a_skill) && cards > 0
            || are_described && sections::has_identifiers(&sections) && sections.iter().all(Section::is_announced);
        let inside = sections.iter().flat_map(|section| section.lines).map(|line| line.number).collect();
        (Listing { items, format: "Markdown headings", ..Listing::default() }, is_declared, inside)
    } else {
        let inside = listed.items.iter().map(|(line, _)| *line).collect();
        (listed, of_skills > 0, inside)
    };

    listing.is_declared = is_declared && !foreign::tells_of_changes(path);
    // Prose without any item is a document too.
    listing.lead = listing.items.iter().map(|item| vote(names::is_described(item))).reduce(|a, b| a + b).unwrap_or(-1);
    let mut listing = listing.accept(other, foreign::DOCUMENT)?;
    account_for_the_rest(&mut listing, &parts, &inside, !is_declared && !headings_are_skills);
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
