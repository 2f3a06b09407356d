//! A store's catalogue, with its settings and what it has learned.

use crate::index::Record;
use crate::present::Presented;
use crate::present::catalogue::Catalogue;
use crate::state::learned;
use crate::store::Store;

/// How a host carries the catalogue.
#[derive(Clone, Copy, Default)]
pub struct Carried<'a> {
    /// It lists the names itself.
    pub has_names: bool,
    /// It does so however many there are.
    pub ignores_budget: bool,
    /// The bytes left beside those names, if it caps its listing.
    pub room: Option<usize>,
    /// Ids that the host pins, beside those of the settings.
    pub pinned: &'a [String],
    pub postscript: &'a str,
}

/// The catalogue of `records`. Its commands name no conversation, so that every conversation gets the same bytes.
pub fn write_catalogue(store: &Store, records: &[&Record], carried: Carried) -> Presented {
    let learned = learned::requests_by_id(&store.folder, store.kind).unwrap_or_default();
    let catalogue = Catalogue {
        kind: store.kind,
        records,
        wording: &store.wording(None),
        budget_bytes: if carried.ignores_budget { usize::MAX } else { store.settings.catalogue.budget_bytes },
        pinned: &[&store.settings.pin, carried.pinned].concat(),
        uses: &|id| learned.get(id).map_or(0, Vec::len),
        host_has_names: carried.has_names,
        host_room: carried.room,
        postscript: carried.postscript,
    };
    catalogue.write()
}
