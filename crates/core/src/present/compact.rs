//! The index as text, for an agent that can only read a file: each id with its most telling keywords.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::index::{Damaged, Index, Record, Tier, weigh};
use crate::text::{self, Script};

/// A line takes at most this share of the full listing's mean line.
const SHARE: f32 = 0.255;
/// Short descriptions cannot shrink that far and still be found, so a line always has room for a few keywords.
const LEAST_KEYWORD_BYTES: usize = 20;

/// One `id: keyword keyword` line for each listed entry.
pub fn listing(index: &Index) -> Result<String, Damaged> {
    let records = index.records()?;
    let listed = || records.iter().enumerate().filter(|(_, record)| !record.manual);
    let full: usize = listed().map(|(_, record)| record.id.len() + record.description.len() + "- : \n".len()).sum();
    let ids: usize = listed().map(|(_, record)| record.id.len() + ":\n".len()).sum();
    let room =
        (((full as f32 * SHARE) as usize).saturating_sub(ids) / listed().count().max(1)).max(LEAST_KEYWORD_BYTES);

    let mut worths = Worths { index, by_term: FxHashMap::default() };
    let mut listing = String::new();
    for (entry, record) in listed() {
        let words = keywords(entry, record, room, &mut worths)?;
        // Without its facts, an outdated memory would pass for current.
        let facts = record.facts.as_ref().map(|facts| facts.remark()).unwrap_or_default();
        let _ = writeln!(listing, "{}: {words}{}", text::inert_id(&record.id), text::inert(&facts));
    }
    Ok(listing)
}

/// The words of the description that would rank the entry highest, in their own order so that phrases survive.
fn keywords(entry: usize, record: &Record, room: usize, worths: &mut Worths) -> Result<String, Damaged> {
    let mut said: FxHashSet<String> = text::terms(&record.id).into_iter().collect();
    let mut words = Vec::new();
    let description = text::without_disclaimers(&record.description);
    for word in description.split(|c: char| !c.is_alphanumeric()).flat_map(readable_parts) {
        let mut worth = 0.0;
        for term in text::terms(word) {
            let of_term = worths.of(&term, entry)?;
            worth += if said.insert(term) { of_term } else { 0.0 };
        }
        if worth > 0.0 {
            // A description opens with what matters most.
            let early = (1.0 + words.len() as f32 / 10.0).powf(-0.2);
            words.push((worth * early / (word.len() as f32 + 1.0).powf(0.5), words.len(), word));
        }
    }
    words.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut left = room;
    words.retain(|(_, _, word)| left.checked_sub(word.len() + 1).inspect(|&rest| left = rest).is_some());
    words.sort_by_key(|(_, place, _)| *place);
    Ok(words.iter().map(|(_, _, word)| word.to_lowercase()).collect::<Vec<_>>().join(" "))
}

/// Japanese and Chinese have no spaces, so a word there is a few characters of one script.
fn readable_parts(mut run: &str) -> impl Iterator<Item = &str> {
    let sort = |c: char| (Script::of_char(c), ('ぁ'..='ゖ').contains(&c));
    std::iter::from_fn(move || {
        let first = sort(run.chars().next()?);
        let most = if matches!(first.0, Script::Han | Script::SoutheastAsian) { 4 } else { usize::MAX };
        let (part, rest) =
            run.split_at(run.chars().take(most).take_while(|&c| sort(c) == first).map(char::len_utf8).sum());
        run = rest;
        Some(part)
    })
}

/// Reads each term's list once.
struct Worths<'a> {
    index: &'a Index,
    by_term: FxHashMap<String, Vec<(usize, f32)>>,
}

impl Worths<'_> {
    fn of(&mut self, term: &str, entry: usize) -> Result<f32, Damaged> {
        if !self.by_term.contains_key(term) {
            let postings = self.index.postings(term)?.unwrap_or_default();
            let holders = postings.count(Tier::Head) as f32 + 0.3 * postings.bodies() as f32;
            let rarity = (1.0 + self.index.entry_count() as f32 / holders).ln();
            let mut worths = Vec::new();
            postings.for_each(Tier::Head, |at, impact| {
                worths.push((at, rarity * weigh::strengths(Tier::Head)[usize::from(impact)]))
            });
            self.by_term.insert(term.to_owned(), worths);
        }
        let worths = &self.by_term[term];
        Ok(worths.binary_search_by_key(&entry, |(at, _)| *at).map_or(0.0, |found| worths[found].1))
    }
}
