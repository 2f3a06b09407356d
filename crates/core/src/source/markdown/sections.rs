//! Headings as entries, each with its section.

use rustc_hash::FxHashSet;

use super::lines::{Field, Line, Part, bullet_text, entry, heading, labelled, text_of, unnumbered, values};
use super::lists::lists;
use super::names::{entries, is_aside, is_frame, most, points_to_a_skill};
use crate::source::field_names::{announces_skills, is_identifier};
use crate::source::listing::Read;
use crate::source::skill;

#[derive(Clone, Copy)]
pub(super) struct Section<'a> {
    /// With those of the headings under it.
    pub lines: &'a [Line<'a>],
    pub name: &'a str,
    parent: &'a str,
    pub has_prose: bool,
    /// It has a skill's fields, such as `- **Path**: …`.
    pub is_card: bool,
}

/// The sections at the heading level that names skills: that of the cards, or else the first that repeats and is more
/// than a grouping.
pub(super) fn sections<'a>(lines: &'a [Line<'a>], parts: &'a [Part<'a>]) -> Vec<Section<'a>> {
    let mut levels: [Vec<Section>; 6] = Default::default();
    let mut start = 0;
    for part in parts {
        if let Some((level, _)) = heading(&part.lines[0]) {
            let under = lines[start + 1..].iter().take_while(|it| heading(it).is_none_or(|(found, _)| found > level));
            levels[level - 1].push(Section::new(&lines[start..][..1 + under.count()], part));
        }
        start += part.lines.len();
    }
    let levels = || levels.iter().filter(|level| !level.is_empty());
    let count = |level: &[Section], test: fn(&Section) -> bool| level.iter().filter(|it| test(it)).count();
    let repeats = |level: &&Vec<Section>| level.len() > 1 && most(count(level, |it| it.has_prose), level.len());
    let first = levels().find(repeats);
    let named = first.filter(|level| has_identifiers(level));
    let cards = levels().rev().max_by_key(|level| count(level, |it| it.is_card));
    let cards = cards.filter(|level| level.iter().any(|it| it.is_card));
    // In a document with a chapter on skills, they are the sections of that chapter.
    let announced =
        levels().map(|level| Vec::from_iter(level.iter().filter(|it| announces_skills(it.parent)).copied()));
    let announced = announced.into_iter().find(|level| repeats(&level));
    let announced =
        announced.as_ref().filter(|it| first.is_some_and(|first| first.iter().any(|up| up.name == it[0].parent)));
    let chosen = named.or(cards).or(announced).or(first).or(levels().next_back());
    without_strangers(chosen.cloned().unwrap_or_default())
}

pub(super) fn has_identifiers(sections: &[Section]) -> bool {
    let named = sections.iter().filter(|it| !is_frame(it.name));
    most(named.clone().filter(|it| is_identifier(it.name)).count(), named.count())
}

/// Whether the listed items are details of some of the sections, as those under an entry's own `### Skills` are.
pub(super) fn own_the_lists(sections: &[Section], listed: &[Read]) -> bool {
    let lines: FxHashSet<usize> = listed.iter().map(|(line, _)| *line).collect();
    let held = |section: &Section| section.lines.iter().filter(|line| lines.contains(&line.number)).count();
    let holders: Vec<&Section> = sections.iter().filter(|section| held(section) > 0).collect();
    let is_owner = |it: &&Section| {
        let has_own_heading = it.lines[1..].iter().filter_map(heading).any(|(_, title)| announces_skills(title));
        // Where half the sections under "Skills" hold a list, they are its categories.
        let is_among_skills = it.is_announced() && 2 * holders.len() < sections.len();
        it.has_prose && !is_aside(it.name) && !announces_skills(it.name) && (has_own_heading || is_among_skills)
    };
    holders.iter().all(is_owner)
        && holders.iter().map(|it| held(it)).sum::<usize>() == lines.len()
        && !listed.iter().any(points_to_a_skill)
}

/// Beside skills, a section such as "Overview" is none, and one that repeats a card's name belongs to that card.
fn without_strangers(mut sections: Vec<Section>) -> Vec<Section> {
    let cards = || sections.iter().filter(|it| it.is_card);
    let names: FxHashSet<&str> = cards().map(|it| it.name).collect();
    let parents: FxHashSet<&str> = cards().map(|it| it.parent).collect();
    let are_identifiers = has_identifiers(&sections) || cards().any(|it| is_identifier(it.name));
    sections.retain(|it| {
        let is_like_them =
            parents.contains(it.parent) && it.has_prose || is_identifier(it.name) && !is_aside(it.parent);
        let is_stranger = is_frame(it.name) || are_identifiers && is_aside(it.name);
        it.is_card || !is_stranger && (names.is_empty() || is_like_them && !names.contains(it.name))
    });
    sections
}

impl<'a> Section<'a> {
    fn new(lines: &'a [Line<'a>], part: &'a Part<'a>) -> Self {
        let own = &part.lines[1..];
        let first = own.iter().find(|line| !line.text.trim().is_empty());
        let opens_with_prose = first.is_some_and(|line| bullet_text(line).is_none() && !line.text.starts_with('|'));
        // An indented field belongs to the bullet over it.
        let fields: Vec<Line> = own.iter().filter(|line| !line.text.starts_with([' ', '\t'])).copied().collect();
        let has = |field| values(&fields, field).next().is_some();
        let has_fields =
            has(Field::Trigger) || values(&fields, Field::Pointer).any(|it| it.contains(".md") || it.contains("skill"));
        let is_card = !part.name.is_empty()
            && (has_fields && is_identifier(&part.name)
                || values(&fields, Field::Pointer).any(|it| it.contains("SKILL.md")));
        let has_prose = opens_with_prose || has_fields || has(Field::Pointer) || has(Field::Description);
        Section { lines, name: &part.name, parent: part.above.last().map_or("", String::as_str), has_prose, is_card }
    }

    pub fn is_announced(&self) -> bool {
        announces_skills(self.parent)
    }

    /// A category with a word of introduction: it holds skills as named bullets or rows.
    pub fn is_list(&self) -> bool {
        let is_named = |items: &[Read]| items.len() > 1 && entries(items).count() == items.len();
        lists(self.lines).iter().any(|list| list.column.is_some() || is_named(&list.items))
    }

    pub fn read(&self) -> Read {
        let title = heading(&self.lines[0]).map_or("", |(_, title)| title);
        let under = &self.lines[1..];
        let is_field = |line: &Line| labelled(line).is_some_and(|(field, _)| self.is_card || field == Field::Pointer);
        // A card's other bullets are fields too, such as its version.
        let is_other_field =
            |line: &Line| self.is_card && bullet_text(line).is_some_and(|text| text.contains([':', '：']));
        let prose: Vec<Line> = under.iter().filter(|line| !is_field(line) && !is_other_field(line)).copied().collect();
        let description = values(under, Field::Description).next().map(str::to_owned);
        let description = description.unwrap_or_else(|| skill::first_paragraph(&text_of(&prose)));
        (self.lines[0].number, Ok(entry(unnumbered(title), &description, text_of(self.lines), under)))
    }
}
