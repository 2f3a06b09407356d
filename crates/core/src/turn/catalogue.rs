//! A store's catalogue, with its settings.

use crate::index::Record;
use crate::present::Presented;
use crate::present::catalogue::Catalogue;
use crate::store::Store;

/// How a host carries the catalogue.
#[derive(Clone, Copy, Default)]
pub struct Carried<'a> {
    /// It lists the names itself.
    pub has_names: bool,
    /// The bytes that it has room for.
    pub room: Option<usize>,
    /// Ids that the host pins, beside those of the settings.
    pub pinned: &'a [String],
    pub postscript: &'a str,
}

/// The catalogue of `records`. Its commands name no conversation, so that every conversation gets the same bytes.
pub fn write_catalogue(store: &Store, records: &[&Record], carried: Carried) -> Presented {
    let catalogue = Catalogue {
        kind: store.kind,
        records,
        wording: &store.wording(None),
        settings: &store.settings.catalogue,
        pinned: &[&store.settings.pin, carried.pinned].concat(),
        host_has_names: carried.has_names,
        host_room: carried.room,
        postscript: carried.postscript,
    };
    catalogue.write()
}
