//! What stands before the agent in every request: every name, glosses where they earn their bytes, and the way onward.
//!
//! It depends on the registry, the settings and what was learned, and on nothing else, so that prompt caches hold.

use std::collections::BTreeSet;

use super::gloss::{Cause, glosses};
use super::page::{CLOSE, Form, OPEN, Presented, groups};
use super::surface::Wording;
use crate::entry::Kind;
use crate::index::{Record, Totals};
use crate::text::{grouped, inert, inert_id};

/// A listing up to this size is sent whole: names would save next to nothing.
const SMALL_BYTES: usize = 2_400;
/// Glosses fill the catalogue up to this share of the full listing, within the two bounds. Triggers may take the most.
const SHARE: f64 = 0.13;
const LEAST_GLOSS_BYTES: usize = 400;
const MOST_GLOSS_BYTES: usize = 1_000;
/// More groups than fit in this tell no more than the way to search does.
const MOST_GROUP_BYTES: usize = 4_000;

/// A host's plugin looks for these words too.
const TOO_MANY: &str = "too many to name here";
/// A space would add a twenty-fifth to a catalogue of names.
const BETWEEN_NAMES: &str = ",";

pub struct Catalogue<'a> {
    pub kind: Kind,
    /// Those that a listing would show.
    pub records: &'a [&'a Record],
    pub wording: &'a Wording,
    pub budget_bytes: usize,
    pub pinned: &'a [String],
    /// How often this user has loaded an entry.
    pub uses: &'a dyn Fn(&str) -> usize,
    /// A host lists the names itself, so they count against the budget and are left out of the text.
    pub host_has_names: bool,
    /// What a host that caps its listing leaves beside the names. Only pins are glossed beyond it, and since such a
    /// host says when to read an entry, that is not said again.
    pub host_room: Option<usize>,
    /// A last line of the caller's.
    pub postscript: &'a str,
}

/// The form and bytes of a catalogue, guessed without reading a record.
pub fn expected(totals: Totals, budget_bytes: usize) -> (Form, u64) {
    const USUAL_NAME_BYTES: u64 = 24;
    match (totals.listing.bytes, USUAL_NAME_BYTES * u64::from(totals.listed)) {
        (whole, _) if whole <= SMALL_BYTES.min(budget_bytes) as u64 => (Form::Descriptions, whole),
        (_, names) if names <= budget_bytes as u64 => (Form::Names, names + MOST_GLOSS_BYTES as u64),
        _ => (Form::Groups, MOST_GROUP_BYTES.min(budget_bytes) as u64),
    }
}

/// As it stands in a run of names.
pub fn name(record: &Record) -> String {
    let id = inert_id(&record.id);
    if id.contains(',') { format!("`{id}`") } else { id.into_owned() }
}

/// The words of a catalogue's text that may be names. `None` if it has groups in their place.
pub fn names_in(text: &str) -> Option<BTreeSet<&str>> {
    let names = text.lines().flat_map(|line| match line.strip_prefix("- ") {
        Some(glossed) => glossed.split(": ").take(1).collect(),
        None => line.split(BETWEEN_NAMES).collect::<Vec<_>>(),
    });
    (!text.lines().nth(1).is_some_and(|heading| heading.contains(TOO_MANY))).then(|| names.collect())
}

impl Catalogue<'_> {
    pub fn write(&self) -> Presented {
        let Wording { load, route, list, .. } = self.wording;
        let (count, plural) = (grouped(self.records.len()), self.kind.plural());
        let when = match self.host_room {
            Some(_) => String::new(),
            None => format!("Before a task that one may fit, read it whole with {load}. "),
        };
        let onward = format!("{when}Search them with {route}; see every description with {list}.\n{}", self.postscript);
        let page = |form, body: &str| Presented { form: Some(form), ..[OPEN, body, &onward, CLOSE].concat().into() };
        let room = self.budget_bytes.saturating_sub(OPEN.len() + onward.len() + CLOSE.len());

        let full: usize = self.records.iter().map(|record| record.line_size.bytes as usize).sum();
        let heading = format!("All {plural} ({count}):\n");
        if full <= SMALL_BYTES && heading.len() + full <= room || self.records.is_empty() {
            return page(Form::Descriptions, &self.records.iter().fold(heading, |text, record| text + &record.line()));
        }
        let heading = match self.host_has_names {
            true => format!("Most {plural} are listed by name only.\n"),
            false => format!("All {plural} ({count}), most by name only:\n"),
        };
        let names =
            heading.len() + self.records.iter().map(|record| name(record).len() + BETWEEN_NAMES.len()).sum::<usize>();
        let Some(spare) = room.checked_sub(names) else {
            let heading = format!("There are {count} {plural}, {TOO_MANY}, so search before you go without one.\n");
            let (lines, _) = self.gloss(room.saturating_sub(heading.len()) / 2, 0, MOST_GLOSS_BYTES);
            let room = room.saturating_sub(heading.len() + lines.len() + 32).min(MOST_GROUP_BYTES);
            let groups = groups(self.records, room).map(|groups| format!("By group: {groups}\n")).unwrap_or_default();
            return page(Form::Groups, &[heading, groups, lines].concat());
        };
        let usual = ((SHARE * full as f64) as usize).saturating_sub(names + onward.len());
        let most = self.host_room.unwrap_or(usize::MAX).saturating_sub(heading.len() + onward.len());
        let (lines, glossed) =
            self.gloss(spare, usual.clamp(LEAST_GLOSS_BYTES, MOST_GLOSS_BYTES), most.min(MOST_GLOSS_BYTES));
        let bare = self.records.iter().zip(glossed).filter(|(_, glossed)| !glossed && !self.host_has_names);
        let bare: Vec<String> = bare.map(|(record, _)| name(record)).collect();
        let bare = if bare.is_empty() { String::new() } else { bare.join(BETWEEN_NAMES) + "\n" };
        page(Form::Names, &[heading, bare, lines].concat())
    }

    /// The lines of the glossed entries, in the listing's order, and which those are. They take at most `spare` bytes
    /// beyond the names. Pins aside they take `most`, and those for a weaker cause than a trigger stop at `usual`.
    fn gloss(&self, spare: usize, usual: usize, most: usize) -> (String, Vec<bool>) {
        let mut lines = vec![String::new(); self.records.len()];
        let (mut of_pins, mut of_others) = (0, 0);
        for gloss in glosses(self.records, self.pinned, self.uses) {
            let line = format!("- {}: {}\n", inert_id(&self.records[gloss.at].id), inert(&gloss.words));
            // The line takes the name's place, where we would have written that.
            let replaces = !self.host_has_names && usual > 0;
            let bytes = line.len().saturating_sub(if replaces {
                name(self.records[gloss.at]).len() + BETWEEN_NAMES.len()
            } else {
                0
            });
            let is_wanted = match gloss.cause {
                Cause::Pinned => true,
                Cause::Trigger => of_others + bytes <= most,
                _ => of_others + bytes <= usual.min(most),
            };
            if is_wanted && of_pins + of_others + bytes <= spare {
                *if gloss.cause == Cause::Pinned { &mut of_pins } else { &mut of_others } += bytes;
                lines[gloss.at] = line;
            }
        }
        (lines.concat(), lines.iter().map(|line| !line.is_empty()).collect())
    }
}
