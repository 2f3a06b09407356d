//! Puts a choice into the words that an agent reads, and adds up their size as it goes.

use super::answer::{Outcome, Via};
use super::choose::{Choice, Offer};
use crate::entry::Kind;
use crate::text::{self, Size};

const OPEN: &str = "<skillroute>\n";
const CLOSE: &str = "</skillroute>\n";

/// The caller's own wording for the ways onward. Each is a phrase that follows "with".
#[derive(Clone, Debug)]
pub(crate) struct Hints {
    pub load: String,
    pub route: String,
    pub list: String,
}

impl Hints {
    /// Commands that work as printed. `flags` is empty or starts with a space.
    pub fn commands(flags: &str, conversation: Option<&str>) -> Hints {
        let joined = conversation.map(|id| format!(" --conversation={}", text::shell_word(id))).unwrap_or_default();
        Hints {
            load: format!("`skillroute load ID{flags}{joined}`"),
            route: format!("`skillroute route \"NEED\"{flags}{joined}`"),
            list: format!("`skillroute list{flags}`"),
        }
    }

    fn after_shortlist(&self) -> String {
        let Hints { load, route, list } = self;
        format!(
            "Read one whole before using it, with {load}. For a new need, route again with {route}; see all with {list}.\n"
        )
    }

    fn after_listing(&self) -> String {
        format!("Read one whole before using it, with {}.\n", self.load)
    }
}

fn shortlist_heading(kind: Kind) -> String {
    format!("These {} may fit this request:\n", kind.plural())
}

fn listing_heading(kind: Kind) -> String {
    format!("All {}:\n", kind.plural())
}

fn compact_heading(kind: Kind) -> String {
    format!("All {}, each with its keywords:\n", kind.plural())
}

/// The lines around the entries, whose sizes an index stores.
pub(crate) fn fixed_lines(kind: Kind, hints: &Hints) -> Vec<String> {
    let frame = [OPEN.to_owned(), CLOSE.to_owned(), hints.after_shortlist(), hints.after_listing()];
    frame.into_iter().chain([shortlist_heading(kind), listing_heading(kind)]).collect()
}

/// A text with its size. Tokenizers never join text across these line ends, so the sum of the lines is exact.
pub(crate) struct Page<'a> {
    pub text: String,
    pub size: Size,
    size_of: &'a dyn Fn(&str) -> Size,
}

impl<'a> Page<'a> {
    /// `size_of` sizes the lines that are not entries.
    pub fn open(size_of: &'a dyn Fn(&str) -> Size) -> Page<'a> {
        Page { text: OPEN.to_owned(), size: size_of(OPEN), size_of }
    }

    pub fn line(&mut self, line: &str) {
        self.sized_line(line, (self.size_of)(line));
    }

    pub fn sized_line(&mut self, line: &str, size: Size) {
        self.text.push_str(line);
        self.size += size;
    }

    pub fn close(mut self) -> (String, Size) {
        self.line(CLOSE);
        (self.text, self.size)
    }

    fn offers<'o>(&mut self, offers: impl Iterator<Item = &'o Offer>) {
        offers.for_each(|offer| self.sized_line(&offer.record.offer(), offer.record.offer_size));
    }

    fn names<'o>(&mut self, label: &str, offers: impl Iterator<Item = &'o Offer>) {
        let ids: Vec<_> = offers.map(|offer| text::inert_id(&offer.record.id)).collect();
        if !ids.is_empty() {
            self.line(&format!("{label}: {}\n", ids.join(", ")));
        }
    }
}

/// What the agent's side already has, besides the candidates marked `repeated`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Context<'a> {
    pub holds_listing: bool,
    pub pinned: &'a [String],
    /// Some source could not be read, so the listing may lack entries.
    pub incomplete: bool,
}

pub(crate) fn render(
    choice: &Choice,
    hints: &Hints,
    context: Context,
    size_of: &dyn Fn(&str) -> Size,
) -> (String, Size) {
    let mut page = Page::open(size_of);
    let fresh = || choice.offers.iter().filter(|offer| !offer.candidate.repeated);
    if fresh().next().is_some() {
        page.line(&shortlist_heading(choice.kind));
        page.offers(fresh());
    }
    let is_pinned = |offer: &&Offer| offer.candidate.via != Via::Pin && context.pinned.contains(&offer.record.id);
    page.names("Pinned, so already available", choice.offers.iter().filter(is_pinned));
    let repeated = choice.offers.iter().filter(|offer| offer.candidate.repeated && !is_pinned(offer));
    page.names("Already answered in this conversation, and still available", repeated);
    if choice.outcome == Outcome::Hit {
        if fresh().next().is_some() {
            page.line(&hints.after_shortlist());
        }
    } else if context.holds_listing {
        let plural = choice.kind.plural();
        page.line(&format!(
            "Already answered: all {plural} were listed earlier. See them again with {}.\n",
            hints.list
        ));
    } else {
        page.line(&listing_heading(choice.kind));
        choice.listed().for_each(|record| page.sized_line(&record.line(), record.line_size));
        page.line(&hints.after_listing());
    }
    if context.incomplete {
        page.line(&format!(
            "A source could not be read, so some {} are missing. Tell the user.\n",
            choice.kind.plural()
        ));
    }
    page.close()
}

/// What an agent gets before any request: the pinned entries, and the compact listing.
pub(crate) fn render_startup(kind: Kind, pinned: &[Offer], compact: &str, hints: &Hints) -> (String, Size) {
    let mut page = Page::open(&Size::estimate);
    if !pinned.is_empty() {
        page.line(&format!("Pinned {}:\n", kind.plural()));
        page.offers(pinned.iter());
    }
    page.line(&compact_heading(kind));
    page.line(compact);
    page.line(&hints.after_shortlist());
    page.close()
}
