//! Posting lists: for one term, the entries that hold it and how much it counts for each.
//!
//! A posting is the gap to the entry before, shifted left, with the impact in the low bits. Runs of 16 postings are
//! packed at the width of their widest, which decodes without a branch.

use super::Damaged;

const RUN: usize = 16;
/// The decoder reads eight bytes at a time, so this many must follow the last list.
pub(super) const SLACK: usize = 8;
/// In a term's first byte: it has one posting, in the head or the body, which fills the rest. Most terms have one.
const LONE: u8 = 1;
const LONE_IN_BODY: u8 = 2;
/// Otherwise each list has a bit. The tiers' come first, and then that of the weak body postings.
const FIRST_LIST: u8 = 2;
const WEAK: usize = Tier::ALL.len();
/// The weak postings are counted, but not kept.
const WEAK_COUNTED: u8 = FIRST_LIST << (WEAK + 1);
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

/// A word that many bodies hold tells little and takes the most room and time, so a route reads only this many of its
/// strongest body postings.
pub(super) fn most_bodies(entries: usize) -> usize {
    (entries as f32 * 0.0125).max(160.0) as usize
}

/// Takes out the weakest body postings until at most `most` are left, or only equals.
pub(super) fn prune(postings: &mut Vec<Posting>, most: usize) -> Vec<Posting> {
    if postings.len() <= most {
        return Vec::new();
    }
    let mut by_impact = [0usize; 1 << Tier::Body.impact_bits()];
    postings.iter().filter(|p| p.tier == Tier::Body).for_each(|p| by_impact[usize::from(p.impact)] += 1);
    let mut kept = 0usize;
    let too_weak = by_impact.iter().rposition(|count| {
        kept += count;
        kept > most && kept > *count
    });
    postings.extract_if(.., |p| p.tier == Tier::Body && Some(usize::from(p.impact)) <= too_weak).collect()
}

/// Writes one term's lists, which are in the order of entries. Of those that [`prune`] took out, the `weak` are kept for
/// a patch, which may bring them back, and the rest only `counted`.
pub(super) fn encode(postings: &[Posting], weak: &[Posting], counted: usize, output: &mut Vec<u8>) {
    if let (&[Posting { entry, tier: tier @ (Tier::Head | Tier::Body), impact }], [], 0) = (postings, weak, counted) {
        let flags = if tier == Tier::Body { LONE | LONE_IN_BODY } else { LONE };
        let value = (u64::from(entry) << tier.impact_bits() | u64::from(impact)) << 2 | u64::from(flags);
        return output.extend_from_slice(&value.to_le_bytes()[..value.ilog2() as usize / 8 + 1]);
    }
    let mask_at = output.len();
    output.push(if counted > 0 { WEAK_COUNTED } else { 0 });
    if counted > 0 {
        write_varint(counted, output);
    }
    let mut packed = Vec::new();
    let lists = Tier::ALL.map(|tier| (tier, postings)).into_iter().chain([(Tier::Body, weak)]);
    for (list, (tier, postings)) in lists.enumerate() {
        let (start, mut count, mut previous, mut run) = (packed.len(), 0, 0, [0; RUN]);
        for posting in postings.iter().filter(|posting| posting.tier == tier) {
            run[count % RUN] = u64::from(posting.entry - previous) << tier.impact_bits() | u64::from(posting.impact);
            previous = posting.entry;
            count += 1;
            if count % RUN == 0 {
                pack(&run, &mut packed);
            }
        }
        if count > 0 {
            pack(&run[..count % RUN], &mut packed);
            output[mask_at] |= FIRST_LIST << list;
            write_varint(count, output);
            if start > 0 {
                write_varint(start, output);
            }
        }
    }
    output.extend(packed);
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

pub(super) fn write_varint(mut value: usize, output: &mut Vec<u8>) {
    while value >= 0x80 {
        output.push(value as u8 | 0x80);
        value >>= 7;
    }
    output.push(value as u8);
}

#[inline]
pub(super) fn read_varint(bytes: &mut &[u8]) -> Result<usize, Damaged> {
    let length = bytes.iter().take(5).position(|byte| byte & 0x80 == 0).ok_or(Damaged)? + 1;
    let value = bytes[..length].iter().rev().fold(0u64, |value, byte| value << 7 | u64::from(byte & 0x7f));
    *bytes = &bytes[length..];
    u32::try_from(value).map(|value| value as usize).map_err(|_| Damaged)
}

/// The lists of one term.
#[derive(Clone, Copy, Default)]
pub struct Postings<'a> {
    /// For each tier, and then for the weak body postings.
    counts: [u32; WEAK + 1],
    starts: [u32; WEAK + 1],
    /// Weak body postings that are only counted.
    lost: u32,
    /// The term's only posting, in place of `bytes`.
    lone: Option<u64>,
    bytes: &'a [u8],
}

impl<'a> Postings<'a> {
    /// `bytes` is what [`encode`] wrote, and [`SLACK`] more.
    pub(super) fn decode(bytes: &'a [u8]) -> Result<Postings<'a>, Damaged> {
        let (mask, mut rest) = bytes.split_first().ok_or(Damaged)?;
        let mut postings = Postings::default();
        if mask & LONE != 0 {
            let own = &bytes[..bytes.len().saturating_sub(SLACK)];
            postings.counts[usize::from(mask & LONE_IN_BODY != 0)] = 1;
            postings.lone = Some(own.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)) >> 2);
            return Ok(postings);
        }
        if mask & WEAK_COUNTED != 0 {
            postings.lost = read_varint(&mut rest)? as u32;
        }
        for (place, list) in (0..=WEAK).filter(|list| mask & (FIRST_LIST << list) != 0).enumerate() {
            postings.counts[list] = read_varint(&mut rest)? as u32;
            postings.starts[list] = if place == 0 { 0 } else { read_varint(&mut rest)? as u32 };
        }
        Ok(Postings { bytes: rest, ..postings })
    }

    pub fn count(&self, tier: Tier) -> usize {
        self.counts[tier as usize] as usize
    }

    /// How many entries have the term in their body alone, pruned ones included.
    pub fn bodies(&self) -> usize {
        self.counts[Tier::Body as usize].saturating_add(self.counts[WEAK]).saturating_add(self.lost) as usize
    }

    /// Every posting that was kept, list by list, and the number of those that were not.
    pub(super) fn all(&self) -> (Vec<Posting>, usize) {
        let (mut all, mut weak) = (Vec::new(), *self);
        weak.counts.swap(Tier::Body as usize, WEAK);
        weak.starts.swap(Tier::Body as usize, WEAK);
        for (lists, tier) in Tier::ALL.map(|tier| (self, tier)).into_iter().chain([(&weak, Tier::Body)]) {
            lists.for_each(tier, |entry, impact| all.push(Posting { entry: entry as u32, tier, impact }));
        }
        (all, self.lost as usize)
    }

    /// Calls `visit(entry, impact)` in the order of entries. Check `entry` against the size of whatever it indexes.
    #[inline]
    pub fn for_each(&self, tier: Tier, visit: impl FnMut(usize, u8)) {
        self.for_each_from(tier, Mark::default(), |_| true, visit);
    }

    /// The same from a mark on, for as long as `goes_on` agrees to the mark before each run.
    #[inline]
    pub fn for_each_from(
        &self,
        tier: Tier,
        from: Mark,
        mut goes_on: impl FnMut(Mark) -> bool,
        mut visit: impl FnMut(usize, u8),
    ) {
        let (impact_bits, count) = (tier.impact_bits(), self.counts[tier as usize]);
        if let Some(value) = self.lone.filter(|_| count > 0) {
            return visit((value >> impact_bits) as usize, (value & ((1 << impact_bits) - 1)) as u8);
        }
        let bytes = self.bytes.get(self.starts[tier as usize] as usize..).unwrap_or_default();
        let Mark { mut entry, mut passed, mut offset } = from;
        while passed < count && goes_on(Mark { entry, passed, offset }) {
            let Some([width, packed @ ..]) = bytes.get(offset as usize..) else { return };
            let (width, run) = (usize::from(width & WIDTH_BITS), RUN.min((count - passed) as usize));
            let mask = (1u64 << width) - 1;
            for at in 0..run {
                let bit = at * width;
                let Some(word) = packed.get(bit / 8..bit / 8 + 8).and_then(<[u8]>::first_chunk) else { return };
                let value = u64::from_le_bytes(*word) >> (bit % 8) & mask;
                entry = entry.wrapping_add((value >> impact_bits) as u32);
                visit(entry as usize, (value & ((1 << impact_bits) - 1)) as u8);
            }
            (passed, offset) = (passed + run as u32, offset.saturating_add(1 + (run * width).div_ceil(8) as u32));
        }
    }
}

/// A place between two runs of a list, from which reading can go on.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    /// That of the posting before it.
    pub entry: u32,
    passed: u32,
    offset: u32,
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
            keeps_weak: bool,
        ) {
            let mut entry = 0;
            let posting = |&(gap, tier, impact): &(u32, usize, u8)| {
                entry += gap;
                Posting { entry, tier: Tier::ALL[tier], impact }
            };
            let all: Vec<Posting> = rows.iter().take(length.isqrt().pow(2)).map(posting).collect();
            let (mut kept, mut bytes) = (all.clone(), Vec::new());
            let weak = prune(&mut kept, most);
            let lost = if keeps_weak { 0 } else { weak.len() };
            encode(&kept, &weak[lost..], lost, &mut bytes);
            bytes.extend([0; SLACK]);
            let read = Postings::decode(&bytes).unwrap();
            prop_assert_eq!((read.all().0.len(), read.all().1), (all.len() - lost, lost));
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
