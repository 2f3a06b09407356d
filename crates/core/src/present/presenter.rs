//! What every way of putting a choice into words has at hand.

use super::surface::{Surface, Wording};
use crate::entry::Kind;
use crate::text::Size;

pub struct Presenter<'a> {
    pub surface: &'a Surface<'a>,
    pub wording: &'a Wording,
    /// The ids that the settings pin.
    pub pinned: &'a [String],
    /// Some source could not be read, so entries may be missing.
    pub incomplete: bool,
    /// The stored size of a fixed line, or else an estimate.
    pub size_of: &'a dyn Fn(&str) -> Size,
}

impl Presenter<'_> {
    /// The line that owns up to a source which could not be read, if there is one.
    pub fn gap(&self, kind: Kind) -> String {
        let line = || format!("A source could not be read, so some {} are missing. Tell the user.\n", kind.plural());
        self.incomplete.then(line).unwrap_or_default()
    }
}
