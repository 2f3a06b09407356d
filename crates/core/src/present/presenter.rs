//! What every way of putting a choice into words has at hand.

use super::surface::{Surface, Wording};
use crate::entry::Kind;
use crate::index::Index;

pub struct Presenter<'a> {
    pub surface: &'a Surface<'a>,
    pub wording: Wording,
    /// The ids that the settings pin.
    pub pinned: &'a [String],
    /// Some source could not be read, so entries may be missing.
    pub incomplete: bool,
    /// It stores the sizes of the fixed lines.
    pub index: Option<&'a Index>,
}

impl Presenter<'_> {
    /// The line that owns up to a source which could not be read, if there is one.
    pub fn gap(&self, kind: Kind) -> String {
        let line = || format!("A source could not be read, so some {} are missing. Tell the user.\n", kind.plural());
        self.incomplete.then(line).unwrap_or_default()
    }
}
