//! Answers that stand in for the registry: a shortlist or the full listing, with whole descriptions.

use std::collections::BTreeMap;

use super::conversation::Conversation;
use super::page::{CLOSE, OPEN, Page, Presented};
use super::presenter::Presenter;
use super::surface::Wording;
use crate::entry::Kind;
use crate::index::Record;
use crate::route::{Choice, Offer, Outcome, Reason, Via};
use crate::text::{self, Size};

fn after_shortlist(Wording { load, route, list, .. }: &Wording) -> String {
    format!(
        "Read one whole before using it, with {load}. For a new need, route again with {route}; see all with {list}.\n"
    )
}

fn after_listing(wording: &Wording) -> String {
    format!("Read one whole before using it, with {}.\n", wording.load)
}

pub(super) fn shortlist_heading(kind: Kind) -> String {
    format!("These {} may fit this request:\n", kind.plural())
}

fn listing_heading(kind: Kind) -> String {
    format!("All {}:\n", kind.plural())
}

/// The lines around the entries, whose sizes an index stores.
pub fn fixed_lines(kind: Kind, wording: &Wording) -> Vec<String> {
    let frame = [OPEN.to_owned(), CLOSE.to_owned(), after_shortlist(wording), after_listing(wording)];
    frame.into_iter().chain([shortlist_heading(kind), listing_heading(kind)]).collect()
}

fn id_of(offer: &Offer) -> &str {
    &offer.record.id
}

impl Presenter<'_> {
    pub fn entries(&self, choice: &mut Choice, conversation: &mut Conversation) -> Presented {
        let holds_listing =
            conversation.follow(choice, self.surface.repeats) && choice.reason != Some(Reason::Requested);
        let size_of = |line: &str| self.index.map_or_else(|| Size::estimate(line), |index| index.size_of(line));
        let mut page = Page::open(&size_of);
        let (repeated, fresh): (Vec<_>, Vec<_>) = choice.offers.iter().partition(|offer| offer.candidate.repeated);
        if !fresh.is_empty() {
            page.line(&shortlist_heading(choice.kind));
            fresh.iter().for_each(|offer| page.sized_line(&offer.record.offer(), offer.record.offer_size));
        }
        let is_pinned = |offer: &&Offer| offer.candidate.via != Via::Pin && self.pinned.contains(&offer.record.id);
        page.names("Pinned, so already available", choice.offers.iter().filter(is_pinned).map(id_of));
        let repeated = repeated.into_iter().filter(|offer| !is_pinned(offer)).map(id_of);
        page.names("Already answered in this conversation, and still available", repeated);
        if choice.outcome == Outcome::Hit {
            if !fresh.is_empty() {
                page.line(&after_shortlist(&self.wording));
            }
        } else if holds_listing {
            let (plural, list) = (choice.kind.plural(), &self.wording.list);
            page.line(&format!("Already answered: all {plural} were listed earlier. See them again with {list}.\n"));
        } else {
            page.line(&listing_heading(choice.kind));
            choice.listed().for_each(|record| page.sized_line(&record.line(), record.line_size));
            page.line(&after_listing(&self.wording));
        }
        page.line(&self.gap(choice.kind));
        let page = page.close();
        // A memory's id says nothing of its content.
        if page.text.len() > self.surface.room && choice.outcome != Outcome::Hit && choice.kind != Kind::Memory {
            return ids_by_group(choice.kind, choice.records(), &self.wording).into();
        }
        page
    }
}

/// The listing that an agent asks for, under a heading with its count, or its ids alone if it is over `room`.
pub fn listing(kind: Kind, records: &[&Record], wording: &Wording, room: usize) -> String {
    if records.iter().map(|record| record.line_size.bytes).sum::<u64>() > room as u64 && kind != Kind::Memory {
        return ids_by_group(kind, records.iter().copied(), wording);
    }
    records.iter().fold(format!("{}:\n", kind.counted(records.len())), |text, record| text + &record.line())
}

/// The groups come first, so that a host which cuts even this leaves the model a way on.
fn ids_by_group<'a>(kind: Kind, records: impl Iterator<Item = &'a Record>, wording: &Wording) -> String {
    let (mut counts, mut ids) = (BTreeMap::<&str, usize>::new(), String::new());
    for record in records {
        record.group.iter().for_each(|group| *counts.entry(group).or_default() += 1);
        ids.extend([&text::inert_id(&record.id), "\n"]);
    }
    let groups: Vec<_> = counts.iter().map(|(group, count)| format!("{} ({count})", text::inert(group))).collect();
    let (plural, Wording { route, list, .. }) = (kind.plural(), wording);
    let by_group =
        if groups.len() > 1 { format!(", or {list} one group: {}", groups.join(", ")) } else { String::new() };
    format!(
        "There are too many {plural} to describe, so only their ids follow. {route} with other words{by_group}.\n{ids}"
    )
}
