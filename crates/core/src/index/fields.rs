//! Which text of an entry is indexed, and as what.

use crate::entry::{Entry, Kind};
use crate::text;

pub(super) const FIELD_COUNT: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    /// For a memory, its date too.
    Name,
    Description,
    /// For a turn of a conversation, the turns beside it.
    Body,
    /// The group; for a turn, the same speaker's turns before and after.
    Context,
    Learned,
}

impl Field {
    pub fn is_head(self) -> bool {
        matches!(self, Field::Name | Field::Description)
    }
}

/// The texts under which the entry at `at` is indexed.
pub(super) fn for_each_text(entries: &[Entry], at: usize, learned: &[String], visit: &mut impl FnMut(Field, &str)) {
    let entry = &entries[at];
    visit(Field::Name, &entry.name);
    entry.keywords.iter().for_each(|keyword| visit(Field::Description, keyword));
    visit(Field::Body, &entry.details);
    learned.iter().for_each(|request| visit(Field::Learned, &request.replace(crate::secrets::MASK, " ")));
    if entry.kind == Kind::Memory {
        return memory_texts(entries, at, visit);
    }
    visit(Field::Description, &text::without_disclaimers(&entry.description));
    visit(Field::Body, &entry.body);
    visit(Field::Context, entry.group.as_deref().unwrap_or_default());
}

/// "Never use tabs" is what a memory is about, so nothing is left out as a disclaimer.
fn memory_texts(entries: &[Entry], at: usize, visit: &mut impl FnMut(Field, &str)) {
    let entry = &entries[at];
    visit(Field::Description, entry.summary());
    if !entry.description.is_empty() {
        visit(Field::Body, &entry.body);
    }
    if let Some(date) = entry.facts.date.as_deref().and_then(date_in_words) {
        visit(Field::Name, &date);
    }
    // An answer seldom repeats the words of its question.
    let turn = |offset: isize| {
        let other = entries.get(at.checked_add_signed(offset)?)?;
        let same_talk = other.facts.date == entry.facts.date && other.origin.path == entry.origin.path;
        other.body.split_once(": ").filter(|(speaker, _)| same_talk && speaker.len() <= 32)
    };
    let speaker = |offset| turn(offset).map(|(speaker, _)| speaker);
    let alternates = |middle: isize| {
        let [before, between, after] = [middle - 1, middle, middle + 1].map(speaker);
        before.is_some() && before == after && between.is_some() && between != before
    };
    if (-1..=1).any(alternates) {
        for (offset, field) in [(-2, Field::Context), (-1, Field::Body), (1, Field::Body), (2, Field::Context)] {
            visit(field, turn(offset).map_or("", |(_, said)| said));
        }
    }
}

fn date_in_words(date: &str) -> Option<String> {
    let [year, month, day] = [0..4, 5..7, 8..10].map(|part| date.get(part)?.parse::<usize>().ok());
    Some(format!("{} {} {}", day?, text::MONTHS.split(' ').nth(month?.checked_sub(1)?)?, year?))
}
