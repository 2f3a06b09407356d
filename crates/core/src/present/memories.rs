//! What an agent reads once memory is live: the catalogue, a choice, or all that is current. The newest comes first.

use std::cmp::Reverse;

use super::conversation::Conversation;
use super::page::{Form, Page, Presented};
use super::presenter::Presenter;
use super::surface::{Repeats, Wording};
use super::topics::account;
use crate::entry::Kind;
use crate::index::Record;
use crate::route::{Choice, Offer, Outcome, Reason, Via};
use crate::text::{self, Size};

const HEADING: &str = "Memories, newest first. The user's present instructions win.\n";
/// With a prompt cache, a listing up to this size costs no more than a catalogue and hints would.
const SMALL_BYTES: u64 = 4_000;

/// Whether these memories are better sent whole.
pub fn is_small(records: &[Record]) -> bool {
    records.iter().map(|record| record.line_size.bytes).sum::<u64>() <= SMALL_BYTES
        && !records.iter().any(Record::is_cut)
}

fn newest_first<'r>(records: impl IntoIterator<Item = &'r Record>) -> Vec<&'r Record> {
    let mut records = Vec::from_iter(records);
    records.sort_by_cached_key(|record| Reverse((record.day(), record.item.map(|item| item.number))));
    records
}

fn open<'p>() -> Page<'p> {
    let mut page = Page::open(&Size::estimate);
    page.line(HEADING);
    page
}

impl Presenter<'_> {
    /// The standing rules and an account of the rest, or all of a small store.
    pub fn memory_catalogue(&self, current: &[Record], rules: &[Offer], conversation: &mut Conversation) -> Presented {
        conversation.has_catalogue = true;
        if is_small(current) {
            current.iter().for_each(|record| conversation.add(record));
            return Presented { form: Some(Form::Descriptions), ..self.whole(current) };
        }
        let mut page = open();
        for rule in newest_first(rules.iter().map(|rule| &rule.record)) {
            page.sized_line(&rule.line(), rule.line_size);
            conversation.add(rule);
        }
        page.line(&account(current.iter().filter(|record| rules.iter().all(|rule| rule.record.id != record.id))));
        page.line("Those that clearly fit a request come with it. Search before you say that you do not know.\n");
        Presented { form: Some(Form::Groups), ..self.close(page) }
    }

    /// The answer to a plain route. A choice that has a listing is served as that.
    pub fn memories(&self, choice: &mut Choice, conversation: &mut Conversation) -> Presented {
        let holds_listing = conversation.follow(choice, Repeats::Named) && choice.reason != Some(Reason::Requested);
        let mut page = open();
        let (repeated, fresh): (Vec<&Offer>, Vec<_>) = choice.offers.iter().partition(|offer| offer.candidate.repeated);
        let unlisted = fresh.iter().map(|it| &it.record).filter(|it| it.manual || choice.everything.is_none());
        let unlisted = newest_first(unlisted);
        unlisted.iter().for_each(|record| with_source(&mut page, record));
        match &choice.everything {
            None => page.names("Given earlier in this conversation", repeated.iter().map(|it| it.record.id.as_str())),
            Some(_) if holds_listing => page.line("All current memories were listed earlier in this conversation.\n"),
            Some(all) if is_small(all) && unlisted.is_empty() => return self.whole(all),
            Some(all) => newest_first(all.iter()).iter().for_each(|it| page.sized_line(&it.line(), it.line_size)),
        }
        if choice.outcome != Outcome::Hit && !holds_listing {
            page.line(&self.gap(Kind::Memory));
            page.line(&format!("That is all. Read one whole with {}.\n", self.wording.load));
            return page.close();
        }
        self.close(page)
    }

    /// Memories that are new to the agent. What does not fit is left out, the weakest first, and never cut.
    pub fn memory_hint(&self, mut new: Vec<&Offer>, conversation: &mut Conversation) -> Presented {
        let strength = |offer: &Offer| if offer.candidate.via == Via::Pin { f64::MAX } else { offer.candidate.score };
        new.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
        let mut is_short = false;
        while !new.is_empty() || is_short {
            let mut page = open();
            newest_first(new.iter().map(|it| &it.record)).iter().for_each(|record| with_source(&mut page, record));
            page.line(if is_short { "More matched than there is room for.\n" } else { "" });
            let block = if conversation.has_catalogue && !is_short { page.close() } else { self.close(page) };
            if block.text.len() <= self.surface.room {
                new.iter().for_each(|offer| conversation.add(&offer.record));
                return block;
            }
            is_short = new.pop().is_some();
        }
        Presented::default()
    }

    /// Beside a host, which has no catalogue of ours: says once that there are `unseen` more memories.
    pub fn memory_pointer(&self, unseen: usize, conversation: &mut Conversation) -> Presented {
        if unseen == 0 || std::mem::replace(&mut conversation.has_pointer, true) {
            return Presented::default();
        }
        format!("No memory stands out for this request; {unseen} more can be read with {}.\n", self.wording.list).into()
    }

    /// Nothing is left to fetch, so an item needs no id. A note's id is its title.
    fn whole(&self, records: &[Record]) -> Presented {
        let mut page = open();
        for record in newest_first(records) {
            let id = format!("{}: ", text::inert_id(&record.id));
            page.line(&record.line().replacen(&id, "", usize::from(!record.is_note())));
        }
        page.line(&self.gap(Kind::Memory));
        page.close()
    }

    fn close(&self, mut page: Page) -> Presented {
        let Wording { load, route, list, .. } = &self.wording;
        page.line(&self.gap(Kind::Memory));
        let search = if route == list { String::new() } else { format!("search with {route}; ") };
        page.line(&format!("Read one whole with {load}; {search}see all with {list}.\n"));
        page.close()
    }
}

fn with_source(page: &mut Page, record: &Record) {
    let file = text::one_line(&record.file().file_name().unwrap_or_default().to_string_lossy());
    let line = record.item.filter(|item| item.line > 0).map(|item| format!(":{}", item.line)).unwrap_or_default();
    let is_dated = record.facts.as_ref().is_some_and(|facts| facts.date.is_some());
    // The file's date is only a bound: adding one line to it must not make every other look new.
    let date = (!is_dated).then(|| record.saved_on()).flatten().map(|day| format!(", saved by {day}"));
    let source = format!(" [{}{line}{}]", text::inert(&file), date.unwrap_or_default());
    let source = if file.is_empty() { "" } else { &source };
    page.sized_line(&[record.line().trim_end(), source, "\n"].concat(), record.line_size + Size::estimate(source));
}
