//! How much a term counts for an entry: BM25F, worked out while building and stored as a small impact.

use serde::{Deserialize, Serialize};

use super::count::Counts;
use super::postings::Tier;
use crate::entry::{Entry, Kind};

/// Stored in every index, so that a change here rebuilds it.
pub(crate) const WEIGHING_VERSION: u32 = 1;

const K1: f32 = 2.0;
const B: f32 = 0.75;

pub(super) const FIELD_COUNT: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Name,
    Description,
    Body,
    Learned,
}

impl Field {
    pub fn is_spelling_source(self) -> bool {
        matches!(self, Field::Name | Field::Description)
    }
}

/// The texts under which the entry at `at` is indexed.
pub(super) fn for_each_text(entries: &[Entry], at: usize, learned: &[String], visit: &mut impl FnMut(Field, &str)) {
    let entry = &entries[at];
    visit(Field::Name, &entry.name);
    visit(Field::Description, entry.summary());
    entry.keywords.iter().for_each(|keyword| visit(Field::Description, keyword));
    if entry.kind != Kind::Memory || !entry.description.is_empty() {
        visit(Field::Body, &entry.body);
    }
    learned.iter().for_each(|request| visit(Field::Learned, request));
}

/// What weighing and ranking need to know about a registry as a whole.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Summary {
    mean_lengths: [f32; FIELD_COUNT],
}

impl Summary {
    pub(super) fn of<'a>(_entries: &[Entry], counts: impl Iterator<Item = &'a Counts> + Clone) -> Summary {
        let mean = |field: usize| {
            let lengths = counts.clone().map(|counts| u64::from(counts.lengths[field])).filter(|&length| length > 0);
            lengths.clone().sum::<u64>() as f32 / lengths.count().max(1) as f32
        };
        Summary { mean_lengths: std::array::from_fn(mean) }
    }

    /// Calls `emit(term, tier, impact)` for each posting of one entry, at most once for a term and tier.
    pub(super) fn weigh(&self, kind: Kind, counts: &Counts, emit: &mut impl FnMut(u32, Tier, u8)) {
        let weights = [3.0, 2.0, if kind == Kind::Skill { 0.3 } else { 1.0 }, 1.0];
        let scale: [f32; FIELD_COUNT] = std::array::from_fn(|field| {
            weights[field] / (1.0 - B + B * counts.lengths[field] as f32 / self.mean_lengths[field].max(1.0))
        });
        for (term, frequencies) in &counts.terms {
            let [name, description, body, learned] = std::array::from_fn(|at| f32::from(frequencies[at]) * scale[at]);
            let mut post = |tier, frequency: f32| emit(*term, tier, impact(tier, frequency / (frequency + K1)));
            if name + description > 0.0 {
                post(Tier::Head, name + description + body);
            } else if body > 0.0 {
                post(Tier::Body, body);
            }
            if learned > 0.0 {
                post(Tier::Learned, learned);
            }
        }
        counts.expansion.iter().for_each(|&(term, impact)| emit(term, Tier::Expansion, impact));
    }
}

/// Quantises a strength from 0 to 1. Steps follow the square root, so that weak body matches stay apart.
pub(crate) fn impact(tier: Tier, strength: f32) -> u8 {
    let steps = (1u32 << tier.impact_bits()) as f32;
    (strength.sqrt() * steps).clamp(0.0, steps - 1.0) as u8
}

/// The strength that an impact stands for.
#[inline]
pub(crate) fn strength(tier: Tier, impact: u8) -> f32 {
    let root = (f32::from(impact) + 0.5) / (1u32 << tier.impact_bits()) as f32;
    root * root
}
