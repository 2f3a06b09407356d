//! What stands before the agent in every request: every name, a gloss after each, and the way onward.
//!
//! It depends on the registry and the settings, and on nothing else, so that prompt caches hold.

use std::collections::BTreeSet;

use super::gloss::{PLAIN_NAME, SHORTEST, glosses};
use super::page::{CLOSE, Form, OPEN, Presented, groups};
use super::surface::Wording;
use crate::entry::Kind;
use crate::index::{Record, Totals};
use crate::settings::Settings;
use crate::settings::hint::CatalogueSettings;
use crate::text::{grouped, inert, inert_id};

/// A listing up to this size is sent whole: glosses would save next to nothing.
const SMALL_BYTES: usize = 2_400;
/// Where room is short, a gloss is this many columns shorter for each step that its name says more.
const STEP: usize = 12;
/// More groups than fit in this tell no more than the way to search does.
const MOST_GROUP_BYTES: usize = 4_000;

/// A host's plugin looks for these words too.
const TOO_MANY: &str = "too many to name here";
/// A space would add a twenty-fifth to a catalogue of names.
const BETWEEN_NAMES: &str = ",";

/// How a host carries the catalogue.
#[derive(Clone, Copy, Default)]
pub struct Carried<'a> {
    /// It lists the names itself, so only glosses are written, and never groups.
    pub has_names: bool,
    /// The bytes that it has room for. The text is longer only if none of its forms fits them.
    pub room: Option<usize>,
    /// Ids that the host pins, beside those of the settings.
    pub pinned: &'a [String],
    /// A last line of the caller's.
    pub postscript: &'a str,
}

pub(crate) struct Catalogue<'a> {
    pub kind: Kind,
    /// Those that a listing would show.
    pub records: &'a [&'a Record],
    pub wording: &'a Wording,
    pub settings: &'a Settings,
    pub carried: Carried<'a>,
}

/// The form and bytes of a catalogue, guessed without reading a record.
pub(crate) fn expected(totals: Totals, settings: &CatalogueSettings) -> (Form, u64) {
    const USUAL_NAME_BYTES: u64 = 24;
    let (whole, count, budget) = (totals.listing.bytes, u64::from(totals.listed), settings.budget_bytes as u64);
    let glossed = USUAL_NAME_BYTES.saturating_add(settings.gloss_chars as u64).saturating_mul(count);
    match USUAL_NAME_BYTES * count {
        _ if whole <= budget.min(SMALL_BYTES as u64) && settings.gloss_chars > 0 => (Form::Descriptions, whole),
        names if names <= budget => (Form::Names, glossed.min(whole).min(budget)),
        _ => (Form::Groups, budget.min(MOST_GROUP_BYTES as u64)),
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
        let onward = format!(
            "Before a task that one may fit, read it whole with {load}. \
             Search them with {route}; see every description with {list}.\n{}",
            self.carried.postscript
        );
        let page = |form, body: &str| Presented { form: Some(form), ..[OPEN, body, &onward, CLOSE].concat().into() };
        let frame = page(Form::Names, "").text.len();
        let budget = self.settings.catalogue.budget_bytes.saturating_sub(frame);
        let room = self.carried.room.map_or(budget, |it| budget.min(it.saturating_sub(frame)));

        let heading = match self.carried.has_names {
            true => format!("More on the {plural} that are listed by name:\n"),
            false => format!("All {plural} ({count}):\n"),
        };
        let full: usize = self.records.iter().map(|record| record.line_size.bytes as usize).sum();
        let is_small = full <= SMALL_BYTES && self.settings.catalogue.gloss_chars > 0;
        if is_small && heading.len() + full <= room || self.records.is_empty() {
            return page(Form::Descriptions, &self.records.iter().fold(heading, |text, record| text + &record.line()));
        }
        let names = heading.len() + self.body(&vec![String::new(); self.records.len()]).len();
        let too_many = format!("There are {count} {plural}, {TOO_MANY}, so search before you go without one.\n");
        // Names are not given up for groups that a host has no room for either.
        if self.carried.has_names || names <= room || (names <= budget && too_many.len() > room) {
            return page(Form::Names, &(heading.clone() + &self.glossed(room.saturating_sub(heading.len()))));
        }
        let pins = self.pins(room.saturating_sub(too_many.len()) / 2).concat();
        let room = room.saturating_sub(too_many.len() + pins.len() + 32).min(MOST_GROUP_BYTES);
        let groups = groups(self.records, room).map(|groups| format!("By group: {groups}\n")).unwrap_or_default();
        page(Form::Groups, &[too_many, groups, pins].concat())
    }

    /// For each entry its whole line if it is pinned, and while `room` lasts.
    fn pins(&self, mut room: usize) -> Vec<String> {
        let line = |record: &&Record| {
            let is_pinned = self.settings.pin.contains(&record.id) || self.carried.pinned.contains(&record.id);
            let line = is_pinned.then(|| record.line()).filter(|line| line.len() <= room);
            line.inspect(|line| room -= line.len()).unwrap_or_default()
        };
        self.records.iter().map(line).collect()
    }

    /// The names that have no line, and then the lines.
    fn body(&self, lines: &[String]) -> String {
        let bare = self.records.iter().zip(lines).filter(|(_, line)| line.is_empty() && !self.carried.has_names);
        let bare: Vec<String> = bare.map(|(record, _)| name(record)).collect();
        [bare.join(BETWEEN_NAMES).as_str(), if bare.is_empty() { "" } else { "\n" }, &lines.concat()].concat()
    }

    /// The body with the longest glosses that fit `room`.
    fn glossed(&self, room: usize) -> String {
        let count = self.records.len();
        let pins = self.pins(room.saturating_sub(self.body(&vec![String::new(); count]).len()));
        let longest = self
            .settings
            .catalogue
            .gloss_chars
            .min(self.records.iter().map(|it| it.description.len()).max().unwrap_or(0));
        if longest == 0 {
            return self.body(&pins);
        }
        let glosses = glosses(self.records);
        // Each level gives one more entry one more column, so that little room is left over.
        let body_at = |level: usize| {
            let line = |(at, pin): (usize, &String)| {
                let most = (level.saturating_sub(at) / count).saturating_sub(STEP * glosses[at].name_says).min(longest);
                let words = (pin.is_empty() && most >= SHORTEST.min(longest)).then(|| glosses[at].words(most));
                let line = |words: String| format!("- {}: {}\n", inert_id(&self.records[at].id), inert(&words));
                words.filter(|words| !words.is_empty()).map_or_else(|| pin.clone(), line)
            };
            self.body(&Vec::from_iter(pins.iter().enumerate().map(line)))
        };
        let (mut fits, mut too_long) = (0, (longest + STEP * PLAIN_NAME + 1) * count);
        let richest = body_at(too_long);
        if richest.len() <= room {
            return richest;
        }
        while fits + 1 < too_long {
            let level = fits.midpoint(too_long);
            if body_at(level).len() <= room { fits = level } else { too_long = level }
        }
        body_at(fits)
    }
}
