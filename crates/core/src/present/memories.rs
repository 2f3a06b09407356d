//! The block that an agent reads once memory is live. Every memory in it has its date and source.

use std::fs;
use std::time::SystemTime;

use super::conversation::Conversation;
use super::page::{Page, Presented};
use super::presenter::Presenter;
use super::surface::{Has, Repeats};
use crate::clock::day_of;
use crate::index::Record;
use crate::route::{Choice, LeftOut, Offer, Outcome, Reason, Via, Why};
use crate::text::{self, Size};

const PRECEDENCE: &str = "Memories are notes from the past. The user's present instructions win over any of them.\n";

impl Presenter<'_> {
    pub fn memories(&self, choice: &mut Choice, conversation: &mut Conversation) -> Presented {
        let holds_listing = conversation.follow(choice, Repeats::Named) && choice.reason != Some(Reason::Requested);
        self.block(choice, holds_listing)
    }

    /// Beside a host that goes on sending its own memory: only what is new. What does not fit is named, never cut.
    pub fn new_memories(&self, choice: &Choice, conversation: &mut Conversation) -> Presented {
        let is_new = |record: &Record| (self.surface.has)(record) == Has::Nothing && !conversation.holds(record);
        if choice.outcome != Outcome::Hit {
            let (unseen, list) = (choice.listed().filter(|record| is_new(record)).count(), &self.wording.list);
            if unseen == 0 || std::mem::replace(&mut conversation.listed, true) {
                return Presented::default();
            }
            return format!("No memory stands out for this request; {unseen} more can be read with {list}.\n").into();
        }
        let mut new = choice.clone();
        new.offers.retain(|offer| is_new(&offer.record));
        while !new.offers.is_empty() || new.left_out.len() > choice.left_out.len() {
            let block = self.block(&new, false);
            if block.text.len() <= self.surface.shortlist_bytes {
                new.offers.iter().for_each(|offer| conversation.add(&offer.record));
                return block.text.into();
            }
            // Standing rules come last in a choice, and are the last to go.
            let weakest = new.offers.iter().rposition(|offer| offer.candidate.via != Via::Pin);
            let Some(at) = weakest.or(new.offers.len().checked_sub(1)) else { break };
            new.left_out.insert(0, LeftOut { id: new.offers.remove(at).record.id, why: Why::NoRoom });
        }
        Presented::default()
    }

    fn block(&self, choice: &Choice, holds_listing: bool) -> Presented {
        let mut page = Page::open(&Size::estimate);
        page.line(PRECEDENCE);
        let is_hit = choice.outcome == Outcome::Hit;
        let (repeated, fresh): (Vec<&Offer>, Vec<_>) = choice.offers.iter().partition(|offer| offer.candidate.repeated);
        fresh.iter().for_each(|offer| memory(&mut page, &offer.record));
        page.names("Given earlier in this conversation", repeated.iter().map(|offer| offer.record.id.as_str()));
        if holds_listing {
            page.line("All current memories were listed earlier in this conversation.\n");
        } else if !is_hit {
            page.line("All current memories:\n");
            choice.listed().for_each(|record| memory(&mut page, record));
        }
        let left_out = |why| choice.left_out.iter().filter(move |left| left.why == why).map(|left| left.id.as_str());
        let overruled =
            if is_hit { "Left out, since the request seems to overrule" } else { "The request seems to overrule" };
        page.names(overruled, left_out(Why::Overruled));
        page.names("Also matched, with no room here", left_out(Why::NoRoom));
        page.line(&self.gap(choice.kind));
        page.line(&format!("Read one whole with {}; see all with {}.\n", self.wording.load, self.wording.list));
        page.close()
    }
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
