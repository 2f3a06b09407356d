//! Posting lists: for one term, the entries that hold it and how much it counts for each.
//!
//! A posting is the gap to the entry before, shifted left, with the impact in the low bits. Runs of 32 postings are
//! packed at the width of their widest, which decodes without a branch.

use super::Damaged;

const RUN: usize = 32;
/// The decoder reads eight bytes at a time, so this many must follow the last list.
pub(super) const SLACK: usize = 8;
/// A mask, and a count and a length for each tier.
pub(super) const LONGEST_HEADER: usize = 1 + Tier::ALL.len() * 2 * 5;

/// Why an entry is listed under a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tier {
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

/// Writes one term's lists. `postings` is in the order of entries.
pub(super) fn encode(postings: &[Posting], output: &mut Vec<u8>, scratch: &mut Vec<u8>) {
    let mask_at = output.len();
    output.push(0);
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
pub(crate) struct Postings<'a> {
    counts: [usize; 4],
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

    /// Calls `visit(entry, impact)` in the order of entries. Check `entry` against the size of whatever it indexes.
    #[inline]
    pub fn for_each(&self, tier: Tier, mut visit: impl FnMut(usize, u8)) {
        let impact_bits = tier.impact_bits();
        let mut bytes = self.bytes.get(self.starts[tier as usize]..).unwrap_or_default();
        let (mut left, mut entry) = (self.count(tier), 0usize);
        while let Some((&width, packed)) = bytes.split_first().filter(|(width, _)| left > 0 && **width <= 40) {
            let (width, run) = (usize::from(width), left.min(RUN));
            let mask = (1u64 << width) - 1;
            for at in 0..run {
                let bit = at * width;
                let Some(word) = packed.get(bit / 8..bit / 8 + 8).and_then(<[u8]>::first_chunk) else { return };
                let value = u64::from_le_bytes(*word) >> (bit % 8) & mask;
                entry = entry.wrapping_add((value >> impact_bits) as usize);
                visit(entry, (value & ((1 << impact_bits) - 1)) as u8);
            }
            bytes = &packed[(run * width).div_ceil(8)..];
            left -= run;
        }
    }
}
