//! How much a term counts for an entry: BM25F, worked out while building and stored as a small impact.

use serde::{Deserialize, Serialize};

use super::count::{Counts, Footprint};
use super::draft::Patching;
use super::fields::{FIELD_COUNT, Field};
use super::postings::Tier;
use crate::entry::Kind;
use crate::text::Script;

/// Stored in every index, so that a change here or in `fields` rebuilds it.
pub const WEIGHING_VERSION: u32 = 2;

const LONG_BODY_TERMS: f32 = 750.0;

/// For each field: what one occurrence adds, where 1 makes a half-strength match; and how far length dilutes it.
fn field_weights(kind: Kind) -> [(f32, f32); FIELD_COUNT] {
    let learned = (0.5, 0.5);
    match kind {
        Kind::Skill => [(1.5, 0.5), (0.4, 0.6), (0.075, 0.75), (0.075, 0.0), learned],
        // A schema is short, and says what the tool takes.
        Kind::Tool => [(1.5, 0.5), (0.5, 0.5), (0.3, 0.75), (0.2, 0.0), learned],
        // A note says a thing once.
        Kind::Memory => [(1.7, 0.5), (1.7, 0.3), (0.6, 0.3), (0.25, 0.0), learned],
    }
}

/// What weighing and ranking need to know about a registry as a whole. It holds sums of whole numbers, so that a patch
/// can take an entry out again.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    indexed: i64,
    lengths: [i64; FIELD_COUNT],
    /// How many entries have anything in each field.
    filled: [i64; FIELD_COUNT],
    written: [i64; Script::COUNT],
    expanded: [i64; Script::COUNT],
}

impl Summary {
    fn count(&mut self, footprint: &Footprint, sign: i64) {
        let add = |sum: &mut i64, amount: u32| *sum = sum.saturating_add(sign * i64::from(amount));
        add(&mut self.indexed, footprint.is_indexed.into());
        for (field, &length) in footprint.lengths.iter().enumerate() {
            add(&mut self.lengths[field], length);
            add(&mut self.filled[field], length.min(1));
        }
        for script in 0..Script::COUNT {
            add(&mut self.written[script], (footprint.written_scripts >> script & 1).into());
            add(&mut self.expanded[script], (footprint.expanded_scripts >> script & 1).into());
        }
    }

    pub(super) fn changed(mut self, added: &[Footprint], removed: &[Footprint]) -> Summary {
        added.iter().for_each(|footprint| self.count(footprint, 1));
        removed.iter().for_each(|footprint| self.count(footprint, -1));
        self
    }

    fn mean_length(&self, field: usize) -> f32 {
        self.lengths[field] as f32 / self.filled[field].max(1) as f32
    }

    /// The lengths that impacts are weighed against. For an exact patch they move in steps of 3 to 6%, since each step
    /// changes every impact.
    pub(super) fn usual_lengths(&self, kind: Kind, patching: Patching) -> [f32; FIELD_COUNT] {
        const STEP: u32 = 1 << (f32::MANTISSA_DIGITS - 5);
        let rounded = |mean: f32| f32::from_bits(mean.to_bits().saturating_add(STEP / 2) & !(STEP - 1));
        std::array::from_fn(|field| match (self.mean_length(field).max(1.0), field_weights(kind)[field]) {
            // Its length dilutes nothing, so it must not count as a step either.
            (_, (_, 0.0)) => 1.0,
            (mean, _) if patching == Patching::Exact => rounded(mean),
            (mean, _) => mean,
        })
    }

    /// From 0 for entries that are little more than their descriptions, to 1 for those with pages of body.
    pub fn wordiness(&self) -> f32 {
        (self.mean_length(Field::Body as usize) / LONG_BODY_TERMS).min(1.0)
    }

    /// The mean length of a description.
    pub fn description_terms(&self) -> f32 {
        self.mean_length(Field::Description as usize)
    }

    /// Whether most entries have words in this script.
    pub fn is_written_in(&self, script: Script) -> bool {
        self.share_in(script) >= 0.5
    }

    /// The share of the entries that have words in this script.
    pub fn share_in(&self, script: Script) -> f32 {
        self.written[script as usize] as f32 / self.indexed.max(1) as f32
    }

    /// Whether a model gave most entries words in this script.
    pub fn is_expanded_in(&self, script: Script) -> bool {
        self.expanded[script as usize] as f32 / self.indexed.max(1) as f32 >= 0.5
    }

    /// Calls `emit(term, tier, impact)` for each posting of one entry, at most once for a term and tier.
    pub(super) fn weigh(&self, kind: Kind, patching: Patching, counts: &Counts, emit: &mut impl FnMut(u32, Tier, u8)) {
        let (weights, usual) = (field_weights(kind), self.usual_lengths(kind, patching));
        let scale: [f32; FIELD_COUNT] = std::array::from_fn(|field| {
            let (weight, dilution) = weights[field];
            weight / (1.0 - dilution + dilution * counts.footprint.lengths[field] as f32 / usual[field])
        });
        for (term, frequencies) in &counts.terms {
            let [name, description, body, context, learned] =
                std::array::from_fn(|at| f32::from(frequencies[at]) * scale[at]);
            let mut post = |tier, frequency: f32| emit(*term, tier, impact(tier, frequency / (frequency + 1.0)));
            if name + description > 0.0 {
                post(Tier::Head, name + description + body + context);
            } else if body + context > 0.0 {
                post(Tier::Body, body + context);
            }
            if learned > 0.0 {
                post(Tier::Learned, learned);
            }
        }
        counts.expansion.iter().for_each(|&(term, impact)| emit(term, Tier::Expansion, impact));
    }
}

/// Quantises a strength from 0 to 1. Steps follow the square root, so that weak body matches stay apart.
pub fn impact(tier: Tier, strength: f32) -> u8 {
    let steps = (1u32 << tier.impact_bits()) as f32;
    (strength.sqrt() * steps).clamp(0.0, steps - 1.0) as u8
}

/// The strength that each impact stands for.
pub fn strengths(tier: Tier) -> &'static [f32; 256] {
    static BY_TIER: [[f32; 256]; Tier::ALL.len()] = {
        let (mut table, mut at) = ([[0.0; 256]; Tier::ALL.len()], 0);
        while at < 256 * table.len() {
            let (tier, impact) = (at / 256, at % 256);
            let root = (impact as f32 + 0.5) / (1u32 << Tier::ALL[tier].impact_bits()) as f32;
            table[tier][impact] = root * root;
            at += 1;
        }
        table
    };
    &BY_TIER[tier as usize]
}
