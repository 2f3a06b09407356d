//! The index as text, for an agent that can only read a file: each id with its most telling keywords.

use std::fmt::Write;

use crate::index::{Damaged, Index, Tier};
use crate::text;

const KEYWORDS: usize = 8;

/// One `id: keyword keyword` line for each listed entry.
pub(crate) fn listing(index: &Index) -> Result<String, Damaged> {
    let mut listing = String::new();
    for record in index.records()?.iter().filter(|record| !record.manual) {
        let mut words = Vec::new();
        text::words(&record.description, &mut |word| words.push(word.to_owned()));
        let mut by_rarity = Vec::new();
        for word in words {
            let postings = text::term(&word).map(|term| index.postings(&term)).transpose()?.flatten();
            by_rarity.extend(postings.map(|postings| (postings.count(Tier::Head), word)));
        }
        by_rarity.sort();
        by_rarity.dedup();
        let keywords: Vec<String> = by_rarity.into_iter().take(KEYWORDS).map(|(_, word)| word).collect();
        let _ = writeln!(listing, "{}: {}", text::inert_id(&record.id), keywords.join(" "));
    }
    Ok(listing)
}
