//! Posting lists: for one term, the entries that hold it and how much it counts for each.
//!
//! A posting is the gap to the entry before, shifted left, with the impact in the low bits. Runs of 32 postings are
//! packed at the width of their widest, which decodes without a branch.

use super::Damaged;

const RUN: usize = 32;
/// The decoder reads eight bytes at a time, so this many must follow the last list.
pub(super) const SLACK: usize = 8;
/// A mask, the number of body postings left out, and a count and a length for each tier.
pub(super) const LONGEST_HEADER: usize = 1 + 5 + Tier::ALL.len() * 2 * 5;
/// In a mask: some body postings were left out, and their number follows.
const PRUNED: u8 = 0x10;
/// A first byte from here on has no header after it: it is the width of a term's only posting, in the head or,
/// with [`LONE_IN_BODY`], in the body. Most terms have one.
const LONE: u8 = 0x80;
const LONE_IN_BODY: u8 = 0x40;
const WIDTH_BITS: u8 = 0x3f;

/// Why an entry is listed under a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// In its name, description or keywords.
    Head,
    /// In its body alone.
    Body,
    /// Near its meaning, by a model.
    Expansion,
    /// In requests that led to it.
    Learned,
}

impl Tier {
    pub const ALL: [Tier; 4] = [Tier::Head, Tier::Body, Tier::Expansion, Tier::Learned];

    /// The long lists get coarse impacts.
    pub const fn impact_bits(self) -> u32 {
        match self {
            Tier::Head | Tier::Learned => 8,
            Tier::Body | Tier::Expansion => 4,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Posting {
    pub entry: u32,
    pub tier: Tier,
    pub impact: u8,
}

/// Drops the weakest body postings until at most `most` are left, or only equals. Gives the number dropped.
pub(super) fn prune(postings: &mut Vec<Posting>, most: usize) -> usize {
    let before = postings.len();
    if before > most {
        let mut by_impact = [0usize; 1 << Tier::Body.impact_bits()];
        postings.iter().filter(|p| p.tier == Tier::Body).for_each(|p| by_impact[usize::from(p.impact)] += 1);
        let mut kept = 0usize;
        let too_weak = by_impact.iter().rposition(|count| {
            kept += count;
            kept > most && kept > *count
        });
        postings.retain(|p| p.tier != Tier::Body || Some(usize::from(p.impact)) > too_weak);
    }
    before - postings.len()
}

/// Writes one term's lists. `postings` is in the order of entries, and lacks the `pruned` ones.
pub(super) fn encode(postings: &[Posting], pruned: usize, output: &mut Vec<u8>, scratch: &mut Vec<u8>) {
    let mask_at = output.len();
    if let (&[Posting { entry, tier: tier @ (Tier::Head | Tier::Body), impact }], 0) = (postings, pruned) {
        pack(&[u64::from(entry) << tier.impact_bits() | u64::from(impact)], output);
        output[mask_at] |= if tier == Tier::Body { LONE | LONE_IN_BODY } else { LONE };
        return;
    }
    output.push(if pruned > 0 { PRUNED } else { 0 });
    if pruned > 0 {
        write_varint(pruned, output);
    }
    scratch.clear();
    for tier in Tier::ALL {
        let (start, mut count, mut previous, mut run) = (scratch.len(), 0, 0, [0; RUN]);
        for posting in postings.iter().filter(|posting| posting.tier == tier) {
            run[count % RUN] = u64::from(posting.entry - previous) << tier.impact_bits() | u64::from(posting.impact);
            previous = posting.entry;
            count += 1;
            if count % RUN == 0 {
                pack(&run, scratch);
            }
        }
        if count > 0 {
            pack(&run[..count % RUN], scratch);
            output[mask_at] |= 1 << tier as u8;
            write_varint(count, output);
            write_varint(scratch.len() - start, output);
        }
    }
    output.extend_from_slice(scratch);
}

fn pack(values: &[u64], output: &mut Vec<u8>) {
    let Some(widest) = values.iter().max() else { return };
    let width = u64::BITS - widest.leading_zeros();
    output.push(width as u8);
    let (mut pending, mut bits) = (0u64, 0);
    for value in values {
        pending |= value << bits;
        bits += width;
        while bits >= 8 {
            output.push(pending as u8);
            (pending, bits) = (pending >> 8, bits - 8);
        }
    }
    if bits > 0 {
        output.push(pending as u8);
    }
}

fn write_varint(mut value: usize, output: &mut Vec<u8>) {
    while value >= 0x80 {
        output.push(value as u8 | 0x80);
        value >>= 7;
    }
    output.push(value as u8);
}

fn read_varint(bytes: &mut &[u8]) -> Result<usize, Damaged> {
    let length = bytes.iter().take(5).position(|byte| byte & 0x80 == 0).ok_or(Damaged)? + 1;
    let value = bytes[..length].iter().rev().fold(0u64, |value, byte| value << 7 | u64::from(byte & 0x7f));
    *bytes = &bytes[length..];
    u32::try_from(value).map(|value| value as usize).map_err(|_| Damaged)
}

/// The lists of one term.
#[derive(Clone, Copy, Default)]
pub struct Postings<'a> {
    counts: [usize; 4],
    pruned: usize,
    starts: [usize; 4],
    bytes: &'a [u8],
}

impl<'a> Postings<'a> {
    /// `read(offset, length)` gives verified bytes, counted from the start of `header`.
    pub(super) fn decode(
        header: &[u8],
        read: impl FnOnce(usize, usize) -> Result<&'a [u8], Damaged>,
    ) -> Result<Postings<'a>, Damaged> {
        let (mask, mut rest) = header.split_first().ok_or(Damaged)?;
        let (mut postings, mut length) = (Postings::default(), 0usize);
        if mask & LONE != 0 {
            postings.counts[usize::from(mask & LONE_IN_BODY != 0)] = 1;
            postings.bytes = read(0, 1 + usize::from(mask & WIDTH_BITS).div_ceil(8) + SLACK)?;
            return Ok(postings);
        }
        if mask & PRUNED != 0 {
            postings.pruned = read_varint(&mut rest)?;
        }
        for tier in (0..Tier::ALL.len()).filter(|tier| mask & (1 << tier) != 0) {
            postings.counts[tier] = read_varint(&mut rest)?;
            postings.starts[tier] = length;
            length = length.saturating_add(read_varint(&mut rest)?);
        }
        postings.bytes = read(header.len() - rest.len(), length.saturating_add(SLACK))?;
        Ok(postings)
    }

    pub fn count(&self, tier: Tier) -> usize {
        self.counts[tier as usize]
    }

    /// How many entries have the term in their body alone, pruned ones included.
    pub fn bodies(&self) -> usize {
        self.count(Tier::Body).saturating_add(self.pruned)
    }

    /// Calls `visit(entry, impact)` in the order of entries. Check `entry` against the size of whatever it indexes.
    #[inline]
    pub fn for_each(&self, tier: Tier, mut visit: impl FnMut(usize, u8)) {
        let impact_bits = tier.impact_bits();
        let mut bytes = self.bytes.get(self.starts[tier as usize]..).unwrap_or_default();
        let (mut left, mut entry) = (self.count(tier), 0usize);
        while let Some((&width, packed)) = bytes.split_first().filter(|_| left > 0) {
            let (width, run) = (usize::from(width & WIDTH_BITS), left.min(RUN));
            let mask = (1u64 << width) - 1;
            for at in 0..run {
                let bit = at * width;
                let Some(word) = packed.get(bit / 8..bit / 8 + 8).and_then(<[u8]>::first_chunk) else { return };
                let value = u64::from_le_bytes(*word) >> (bit % 8) & mask;
                entry = entry.wrapping_add((value >> impact_bits) as usize);
                visit(entry, (value & ((1 << impact_bits) - 1)) as u8);
            }
            bytes = packed.get((run * width).div_ceil(8)..).unwrap_or_default();
            left -= run;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

        #[test]
        fn pruned_lists_keep_their_strongest_and_read_back(
            rows in prop::collection::vec((0..70_000u32, 0..4usize, 0..16u8), 1..99), length in 1..99usize, most in 1..30usize,
        ) {
            let mut entry = 0;
            let posting = |&(gap, tier, impact): &(u32, usize, u8)| {
                entry += gap;
                Posting { entry, tier: Tier::ALL[tier], impact }
            };
            let all: Vec<Posting> = rows.iter().take(length.isqrt().pow(2)).map(posting).collect();
            let (mut kept, mut bytes) = (all.clone(), Vec::new());
            let pruned = prune(&mut kept, most);
            encode(&kept, pruned, &mut bytes, &mut Vec::new());
            bytes.extend([0; SLACK]);
            let read = Postings::decode(&bytes, |at, length| bytes.get(at..at + length).ok_or(Damaged)).unwrap();
            for tier in Tier::ALL {
                let mut found = Vec::new();
                read.for_each(tier, |entry, impact| found.push((entry, impact)));
                let mut given: Vec<_> = all.iter().filter(|p| p.tier == tier).map(|p| (p.entry as usize, p.impact)).collect();
                if tier == Tier::Body {
                    prop_assert_eq!(read.bodies(), given.len());
                    prop_assert!(found.len() <= most || found.iter().all(|posting| posting.1 == found[0].1));
                    let weakest = found.iter().map(|posting| posting.1).min();
                    given.retain(|posting| Some(posting.1) >= weakest);
                }
                prop_assert_eq!(found, given);
            }
        }
    }
}
