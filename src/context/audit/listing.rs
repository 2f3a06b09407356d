//! Finds each skill's own text in a listing, whichever host rendered it.

use rustc_hash::FxHashMap;

use super::piece::{Layer, Piece};

/// A skill may have a line in the host's listing and another in our catalogue.
pub(super) type Items<'a> = FxHashMap<&'a str, Vec<&'a str>>;

pub(super) fn items(pieces: &[Piece]) -> Items<'_> {
    let mut items = Items::default();
    for (name, item) in pieces.iter().filter(|it| it.layer == Layer::Skills).flat_map(|it| items_in(&it.text)) {
        items.entry(name).or_default().push(item);
    }
    items
}

fn items_in(listing: &str) -> Vec<(&str, &str)> {
    if listing.contains("</skill>") {
        let item = |block| {
            let block = &str::split_at(block, str::rfind(block, "<skill>")?).1;
            let name = block.split_once("<id>").or(block.split_once("<name>"))?.1;
            Some((name.split_once("</")?.0.trim(), *block))
        };
        return listing.split_inclusive("</skill>").filter_map(item).collect();
    }
    let item = |line| {
        Some((str::trim(line).strip_prefix("- ")?.split(": ").next()?.split(" (").next()?.trim_end_matches(':'), line))
    };
    listing.split_inclusive('\n').filter_map(item).collect()
}
