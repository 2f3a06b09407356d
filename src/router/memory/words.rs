//! The block that an agent reads once memory is live. Every memory in it has its date and source.

use std::fs;
use std::time::SystemTime;

use super::select::Selection;
use crate::index::Record;
use crate::route::Outcome;
use crate::route::render::{Hints, Page};
use crate::state::day_of;
use crate::state::memory_turn::Why;
use crate::text::{self, Size};

const PRECEDENCE: &str = "Memories are notes from the past. The user's present instructions win over any of them.\n";

#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    /// The conversation has had this full listing.
    pub holds_listing: bool,
    /// Some source could not be read.
    pub incomplete: bool,
}

pub(super) fn render(selection: &Selection, hints: &Hints, context: Context) -> (String, Size) {
    let Selection { choice, .. } = selection;
    let mut page = Page::open(&Size::estimate);
    page.line(PRECEDENCE);
    let is_hit = choice.outcome == Outcome::Hit;
    let (repeated, fresh): (Vec<_>, Vec<_>) = choice.offers.iter().partition(|offer| offer.candidate.repeated);
    fresh.iter().for_each(|offer| memory(&mut page, &offer.record));
    names(&mut page, "Given earlier in this conversation", repeated.iter().map(|offer| offer.record.id.as_str()));
    if context.holds_listing {
        page.line("All current memories were listed earlier in this conversation.\n");
    } else if !is_hit {
        page.line("All current memories:\n");
        choice.listed().for_each(|record| memory(&mut page, record));
    }
    let overruled =
        if is_hit { "Left out, since the request seems to overrule" } else { "The request seems to overrule" };
    names(&mut page, overruled, selection.left_out_for(Why::Overruled));
    names(&mut page, "Also matched, with no room here", selection.left_out_for(Why::NoRoom));
    if context.incomplete {
        page.line("A source could not be read, so some memories are missing. Tell the user.\n");
    }
    page.line(&format!("Read one whole with {}; see all with {}.\n", hints.load, hints.list));
    page.close()
}

fn memory(page: &mut Page, record: &Record) {
    let file = text::one_line(&record.file().file_name().unwrap_or_default().to_string_lossy());
    let line = record.item.filter(|item| item.line > 0).map(|item| format!(":{}", item.line)).unwrap_or_default();
    let is_dated = record.facts.as_ref().is_some_and(|facts| facts.date.is_some());
    // The file's date is only a bound: adding one line to it must not make every other look new.
    let date = if is_dated {
        String::new()
    } else {
        last_change(record).map_or(", undated".into(), |day| format!(", saved by {day}"))
    };
    let source = format!(" [{}{line}{date}]", text::inert(&file));
    page.sized_line(&[record.line().trim_end(), &source, "\n"].concat(), record.line_size + Size::estimate(&source));
}

fn last_change(record: &Record) -> Option<String> {
    let since = fs::metadata(record.file()).ok()?.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    Some(day_of(since.as_millis() as u64))
}

fn names<'a>(page: &mut Page, label: &str, ids: impl Iterator<Item = &'a str>) {
    let ids: Vec<_> = ids.map(text::inert_id).collect();
    if !ids.is_empty() {
        page.line(&format!("{label}: {}\n", ids.join(", ")));
    }
}
