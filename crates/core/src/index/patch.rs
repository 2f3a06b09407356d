//! A few entries taken out of a saved index and a few put in, in memory alone.
//!
//! The new entries get a small index of their own. A term's two lists are merged when it is asked for, with the entries
//! numbered as a fresh build would number them.

use std::sync::OnceLock;

use super::dictionary::Key;
use super::postings::{self, Posting, Postings, Tier};
use super::saved::Saved;
use super::{Damaged, Meta, Record};
use crate::source::Watch;

pub(super) struct Patch {
    pub added: Saved,
    /// Of the whole.
    pub meta: Meta,
    pub watch: Watch,
    /// Numbers in the saved index, sorted.
    removed: Vec<usize>,
    /// For each added entry, how many saved ones, removed or not, come before it.
    slots: Vec<usize>,
    merged: Merged,
}

/// The merged lists so far, in a tree that only grows, so that they can be lent out.
#[derive(Default)]
struct Merged(OnceLock<(Key, Vec<u8>, Box<[Merged; 4]>)>);

impl Merged {
    fn get_or(&self, key: Key, merge: impl Fn() -> Vec<u8>) -> &[u8] {
        let (mut node, mut bits) = (self, key.0);
        loop {
            let (held, bytes, children) = node.0.get_or_init(|| (key, merge(), Box::default()));
            if *held == key {
                return bytes;
            }
            (node, bits) = (&children[bits as usize % 4], bits >> 2);
        }
    }
}

impl Patch {
    pub fn new(saved: &Saved, removed: Vec<usize>, added: Saved, meta: Meta, watch: Watch) -> Result<Patch, Damaged> {
        let slot = |number| {
            let (id, mut low, mut high) = (added.id(number)?, 0, saved.meta.entries as usize);
            while low < high {
                let middle = low.midpoint(high);
                if saved.id(middle)? < id { low = middle + 1 } else { high = middle }
            }
            Ok(low)
        };
        let slots = (0..added.meta.entries as usize).map(slot).collect::<Result<_, Damaged>>()?;
        Ok(Patch { added, meta, watch, removed, slots, merged: Merged::default() })
    }

    /// `None` if it was removed.
    fn number_of_saved(&self, saved: usize) -> Option<usize> {
        let removed_before = self.removed.binary_search(&saved).err()?;
        Some(saved - removed_before + self.slots.partition_point(|&slot| slot <= saved))
    }

    fn number_of_added(&self, added: usize) -> Option<usize> {
        let slot = *self.slots.get(added)?;
        Some(slot - self.removed.partition_point(|&saved| saved < slot) + added)
    }

    /// The index that holds an entry, and its number there.
    pub fn holder_of<'a>(&'a self, saved: &'a Saved, entry: usize) -> (&'a Saved, usize) {
        let added_before = (0..self.slots.len()).take_while(|&added| self.number_of_added(added) < Some(entry)).count();
        if self.number_of_added(added_before) == Some(entry) {
            return (&self.added, added_before);
        }
        (saved, self.removed.iter().fold(entry - added_before, |number, &gap| number + usize::from(gap <= number)))
    }

    pub fn renumbered(&self, saved: Vec<(usize, Record)>, added: Vec<(usize, Record)>) -> Vec<(usize, Record)> {
        let saved = saved.into_iter().filter_map(|(entry, record)| Some((self.number_of_saved(entry)?, record)));
        saved
            .chain(added.into_iter().filter_map(|(entry, record)| Some((self.number_of_added(entry)?, record))))
            .collect()
    }

    /// Whether any entry of a saved list is left.
    pub fn keeps_any(&self, saved: Postings) -> bool {
        saved.all().0.iter().any(|posting| self.number_of_saved(posting.entry as usize).is_some())
    }

    pub fn postings<'a>(&'a self, saved: &Saved, key: Key) -> Result<Option<Postings<'a>>, Damaged> {
        let (saved, added) = (saved.postings(key)?, self.added.postings(key)?);
        if saved.is_none() && added.is_none() {
            return Ok(None);
        }
        let bytes = self.merged.get_or(key, || self.merge(saved.unwrap_or_default(), added.unwrap_or_default()));
        (!bytes.is_empty()).then(|| Postings::decode(bytes)).transpose()
    }

    fn merge(&self, saved: Postings, added: Postings) -> Vec<u8> {
        let ((saved, mut lost), (mut added, _)) = (saved.all(), added.all());
        // Where the weak postings were not kept, new ones that are as weak join them.
        let weakest = saved.iter().filter(|it| it.tier == Tier::Body && lost > 0).map(|it| it.impact).min();
        lost += added.extract_if(.., |it| it.tier == Tier::Body && Some(it.impact) < weakest).count();

        let moved = |posting: Posting, to: Option<usize>| Some(Posting { entry: to? as u32, ..posting });
        let saved = saved.into_iter().filter_map(|it| moved(it, self.number_of_saved(it.entry as usize)));
        let added = added.into_iter().filter_map(|it| moved(it, self.number_of_added(it.entry as usize)));
        let mut all: Vec<Posting> = saved.chain(added).collect();
        lost += postings::prune(&mut all, postings::most_bodies(self.meta.entries as usize)).len();
        all.sort_by_key(|posting| posting.entry);
        let mut bytes = Vec::new();
        if !all.is_empty() {
            postings::encode(&all, &[], lost, &mut bytes);
            bytes.extend([0; postings::SLACK]);
        }
        bytes
    }
}
