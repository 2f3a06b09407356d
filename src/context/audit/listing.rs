//! Finds each skill's own text in a listing, whichever host rendered it.

use rustc_hash::FxHashMap;

use super::{Inventory, Layer};

pub(super) type Items<'a> = FxHashMap<&'a str, &'a str>;

pub(super) fn items(inventory: &Inventory) -> Items<'_> {
    let listings = inventory.pieces.iter().filter(|piece| piece.layer == Layer::Skills);
    listings.flat_map(|piece| items_in(&piece.text)).collect()
}

fn items_in(listing: &str) -> Vec<(&str, &str)> {
    if listing.contains("</skill>") {
        let item = |block| {
            let block = &str::split_at(block, str::rfind(block, "<skill>")?).1;
            Some((block.split_once("<name>")?.1.split_once("</name>")?.0.trim(), *block))
        };
        return listing.split_inclusive("</skill>").filter_map(item).collect();
    }
    let item = |line| Some((str::trim(line).strip_prefix("- ")?.split(": ").next()?.trim_end_matches(':'), line));
    listing.split_inclusive('\n').filter_map(item).collect()
}
