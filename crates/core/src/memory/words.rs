//! What shared rare words show: that a later memory may change an earlier one, and that a reply drew on a memory.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::occasion::Occasion;
use crate::index::{Damaged, Index, Record, Tier};
use crate::route::background_terms::BackgroundTerms;
use crate::text::{self, Script};

/// Rarity is judged as if there were this many more memories, or among two nothing would be rare.
const UNSEEN: f32 = 5.0;
/// A word that more memories hold links none of them.
const MOST_HOLDERS: usize = 500;
/// Two memories are on one matter when their shared words weigh this much. A word that they alone hold weighs up to 1.
const ONE_MATTER: f32 = 0.6;
/// Past this many words a memory shares some by chance, so the bar rises with its length.
const USUAL_WORDS: f32 = 30.0;
/// Many notes on one matter make its words common. Then it is enough to hold this share of what any later memory holds.
const MOST_OF_IT: f32 = 0.7;
/// A word that is less rare than this is in nearly every memory.
const NEXT_TO_NOTHING: f32 = 0.02;
/// A reply drew on a memory when their shared words weigh this much, and make up this share of the one that says less.
const DRAWN_ON: (f32, f32) = (0.5, 0.45);

/// The memories that hold on one occasion, by their entry numbers.
pub(super) struct Words<'a> {
    index: &'a Index,
    pub records: &'a [Record],
    is_admitted: Vec<bool>,
    count: f32,
    entries: FxHashMap<&'a str, usize>,
    days: Vec<OnceCell<Option<String>>>,
    /// Those of each term that was looked up.
    holders: RefCell<FxHashMap<String, Rc<[usize]>>>,
}

/// How much of a word a term is. Korean, Japanese and Chinese words are cut into several.
fn part_of_a_word(term: &str) -> f32 {
    match term.chars().nth(1) {
        None => 0.2,
        Some(_) if Script::of(term).is_cut_in_pairs() => 0.65,
        Some(_) => 1.0,
    }
}

fn distinct_terms(text: &str) -> BTreeSet<String> {
    text::terms(text).into_iter().collect()
}

impl<'a> Words<'a> {
    pub fn new(index: &'a Index, records: &'a [Record], occasion: &Occasion) -> Words<'a> {
        let is_admitted: Vec<bool> = records.iter().map(|record| occasion.admits(record)).collect();
        let count = is_admitted.iter().filter(|it| **it).count() as f32;
        let entries = records.iter().map(|record| record.id.as_str()).zip(0..).collect();
        Words {
            index,
            records,
            is_admitted,
            count,
            entries,
            days: vec![OnceCell::new(); records.len()],
            holders: RefCell::default(),
        }
    }

    pub fn admitted(&self) -> impl Iterator<Item = usize> {
        (0..self.records.len()).filter(|&entry| self.is_admitted[entry])
    }

    pub fn entry_of(&self, record: &Record) -> Option<usize> {
        self.entries.get(record.id.as_str()).copied()
    }

    pub fn day(&self, entry: usize) -> Option<&str> {
        self.days[entry].get_or_init(|| self.records[entry].day()).as_deref()
    }

    /// Within a day, or without dates, only the order of one file tells.
    pub fn is_later(&self, entry: usize, than: usize) -> bool {
        let is_further_down = || entry > than && self.records[entry].path == self.records[than].path;
        self.day(entry) > self.day(than) || self.day(entry) == self.day(than) && is_further_down()
    }

    fn holders(&self, term: &str) -> Result<Rc<[usize]>, Damaged> {
        if let Some(known) = self.holders.borrow().get(term) {
            return Ok(known.clone());
        }
        let (postings, mut holders) = (self.index.postings(term)?.unwrap_or_default(), Vec::new());
        for tier in [Tier::Head, Tier::Body] {
            postings.for_each(tier, |entry, _| {
                // An item's body is the turns beside it, and its other fields.
                let is_own = || tier == Tier::Head || self.records[entry].item.is_none();
                holders.extend((self.is_admitted.get(entry) == Some(&true) && is_own()).then_some(entry));
            });
        }
        holders.sort_unstable();
        holders.dedup();
        Ok(self.holders.borrow_mut().entry(term.to_owned()).or_insert(holders.into()).clone())
    }

    /// From 1 for a word that one memory holds, to near 0.
    fn rarity(&self, term: &str, holders: usize) -> f32 {
        let all = self.count + UNSEEN;
        part_of_a_word(term) * ((all / holders.max(1) as f32).ln() / all.ln()).powi(2)
    }

    /// The later memories that seem to be on the same matter, the likeliest first. Of equals, the newest.
    pub fn sequels(&self, entry: usize) -> Result<Vec<usize>, Damaged> {
        let (record, mut shared) = (&self.records[entry], BTreeMap::<usize, f32>::new());
        let (mut length, mut shareable) = (0.0, 0.0);
        // A lone digit or letter names no matter.
        for term in distinct_terms(record.text()).into_iter().filter(|term| term.len() > 1) {
            let holders = self.holders(&term)?;
            let rarity = self.rarity(&term, holders.len().saturating_sub(1));
            let weight = rarity * (1.0 - 0.9 * text::commonness(&term));
            length += part_of_a_word(&term);
            if holders.len() <= MOST_HOLDERS && rarity >= NEXT_TO_NOTHING {
                let follows =
                    |other: &&usize| self.records[**other].owner() == record.owner() && self.is_later(**other, entry);
                let later = Vec::from_iter(holders.iter().filter(follows));
                shareable += weight * f32::from(!later.is_empty());
                later.into_iter().for_each(|&other| *shared.entry(other).or_default() += weight);
            }
        }
        let bar = (ONE_MATTER * (length / USUAL_WORDS).max(1.0)).min(MOST_OF_IT * shareable);
        let mut linked = Vec::from_iter(shared.into_iter().filter(|(_, weight)| *weight >= bar));
        linked.sort_by(|a, b| b.1.total_cmp(&a.1).then((self.day(b.0), b.0).cmp(&(self.day(a.0), a.0))));
        Ok(linked.into_iter().map(|(later, _)| later).collect())
    }

    /// The memories whose rare words are in `reply` and were not asked. Each word speaks for one memory only.
    pub fn drawn_on(&self, reply: &str, was_asked: &dyn Fn(&str) -> bool) -> Result<Vec<usize>, Damaged> {
        let weigh = |term: &str| {
            let holders = self.holders(term)?;
            let surprise =
                (1.0 - 0.5 * text::commonness(term)) * (1.0 - 0.7 * BackgroundTerms::default().ordinariness(term));
            Ok::<_, Damaged>((self.rarity(term, holders.len()) * surprise, holders))
        };
        let new_words = |text: &str| -> Result<Vec<_>, Damaged> {
            distinct_terms(text).iter().filter(|term| !was_asked(term)).map(|term| weigh(term)).collect()
        };
        let total = |words: &[(f32, Rc<[usize]>)]| words.iter().map(|(weight, _)| weight).sum::<f32>();
        let (mut said, mut used) = (new_words(reply)?, Vec::new());
        let mut shared = BTreeMap::<usize, f32>::new();
        for (weight, holders) in &said {
            holders.iter().for_each(|&entry| *shared.entry(entry).or_default() += weight);
        }
        let mut suspects = Vec::new();
        for (entry, weight) in shared.into_iter().filter(|(_, weight)| *weight >= DRAWN_ON.0) {
            let own = self.records[entry].text();
            let bar = (DRAWN_ON.1 * total(&said).min(total(&new_words(own)?))).max(DRAWN_ON.0);
            let asked = distinct_terms(own).iter().filter(|term| was_asked(term)).count();
            suspects.push((weight, asked, entry, bar));
        }
        // Of two that hold the same words of the reply, it more likely drew on the one that was asked about.
        suspects.sort_by(|a, b| b.0.total_cmp(&a.0).then((b.1, b.2).cmp(&(a.1, a.2))));
        for (_, _, entry, bar) in suspects {
            let is_its = |(_, holders): &(f32, Rc<[usize]>)| holders.binary_search(&entry).is_ok();
            if said.iter().filter(|word| is_its(word)).map(|(weight, _)| weight).sum::<f32>() >= bar {
                said.retain(|word| !is_its(word));
                used.push(entry);
            }
        }
        Ok(used)
    }
}
