//! The items of one file, and the one rule by which they make a registry, in any format.
//!
//! A file is a registry if it declares its items to be entries. Otherwise it is one if at least half of its items have a
//! name and a description, unless its name or its top-level fields are those of something else.

use super::foreign;
use crate::entry::Entry;
use crate::files::data::Syntax;

/// An item's line, and its entry with the file that it points to, or else what is wrong with it.
pub type Read = (usize, Result<(Entry, Option<String>), String>);

#[derive(Default)]
pub struct Listing {
    pub items: Vec<Read>,
    /// What an item is there, such as "table rows".
    pub format: &'static str,
    /// The parts of the file that hold text and no item.
    pub left_out: Vec<String>,
    /// By an item's `kind` or schema, by the wrapper or heading that holds it, or by a path to a `SKILL.md`.
    pub(super) is_declared: bool,
    /// What one of the records seems to be instead.
    pub(super) seems: Option<&'static str>,
    /// How many more items have a name and a description than lack them.
    pub(super) lead: isize,
}

impl Listing {
    pub(super) fn of(item: Result<(Entry, Option<String>), String>, is_described: bool) -> Listing {
        Listing { items: vec![(0, item)], lead: vote(is_described), ..Listing::default() }
    }

    /// An item that cannot be read counts neither way.
    pub(super) fn faulty(problem: String) -> Listing {
        Listing { items: vec![(0, Err(problem))], ..Listing::default() }
    }

    pub(super) fn add(mut self, mut other: Listing) -> Listing {
        self.items.append(&mut other.items);
        self.left_out.append(&mut other.left_out);
        self.is_declared |= other.is_declared;
        self.seems = self.seems.or(other.seems);
        self.lead += other.lead;
        self
    }

    pub(super) fn holds_entries(&self) -> bool {
        self.is_declared || self.lead >= 0
    }

    /// `other` is what the file is by its name or its top-level fields, and `unknown` what it is called if nothing tells.
    pub(super) fn accept(self, other: Option<&str>, unknown: &str) -> Result<Listing, Syntax> {
        if self.is_declared || other.is_none() && self.holds_entries() {
            return Ok(self);
        }
        Err(Syntax::new(0, foreign::refusal(other.or(self.seems).unwrap_or(unknown))))
    }
}

/// What one item adds to the lead.
pub(super) fn vote(is_described: bool) -> isize {
    if is_described { 1 } else { -1 }
}
