//! From a term to its postings, by hash. No term is stored, which halves the size, and a look-up reads one short bucket.
//!
//! A shard is a table of offsets and then the buckets. A bucket is the length of its directory, the directory with a
//! fingerprint and a length for each term, and the terms' postings in that order.

use std::ops::Range;

use super::Damaged;
use super::blocks::Blocks;
use super::postings::{Postings, SLACK, read_varint, write_varint};

const SHARD_BITS: u32 = 5;
/// Shards are built apart, on every core.
pub(super) const SHARDS: usize = 1 << SHARD_BITS;
/// With three bytes of fingerprint, one absent term in two million passes for another.
const TERMS_PER_BUCKET: usize = 8;
const FINGERPRINT_BYTES: usize = 3;

/// What stands for a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key(pub u64);

impl Key {
    #[inline]
    pub fn of(term: &str) -> Key {
        Key(xxhash_rust::xxh3::xxh3_64(term.as_bytes()))
    }

    /// Of the entries whose name or description writes a word in just this way.
    pub fn of_spelling(word: &str) -> Key {
        Key(xxhash_rust::xxh3::xxh3_64_with_seed(word.as_bytes(), 1))
    }

    pub fn shard(self) -> usize {
        (self.0 >> (u64::BITS - SHARD_BITS)) as usize
    }

    /// It never falls as the keys of a shard rise.
    fn bucket(self, buckets: usize) -> usize {
        (((self.0 << SHARD_BITS >> 32) * buckets as u64) >> 32) as usize
    }

    fn fingerprint(self) -> [u8; FINGERPRINT_BYTES] {
        let [a, b, c, ..] = self.0.to_le_bytes();
        [a, b, c]
    }
}

/// `terms` is sorted by key, and gives each one's place in `postings`. `None` past 4 GiB.
pub(super) fn write(terms: &[(Key, Range<usize>)], postings: &[u8]) -> Option<Vec<u8>> {
    let in_buckets = |buckets| terms.chunk_by(move |a, b| a.0.bucket(buckets) == b.0.bucket(buckets));
    let has_twins = |bucket: &[(Key, Range<usize>)]| {
        (1..bucket.len()).any(|at| bucket[..at].iter().any(|other| other.0.fingerprint() == bucket[at].0.fingerprint()))
    };
    // One of two such terms could not be found. Another number of buckets nearly always parts them.
    let fewest = terms.len().div_ceil(TERMS_PER_BUCKET).max(1);
    let buckets = (fewest..fewest + 64).find(|&buckets| !in_buckets(buckets).any(has_twins)).unwrap_or(fewest);

    let mut shard = vec![0; 4 * (buckets + 1)];
    let (mut filled, mut directory) = (in_buckets(buckets).peekable(), Vec::new());
    for number in 0..=buckets {
        let start = u32::try_from(shard.len()).ok()?;
        shard[4 * number..][..4].copy_from_slice(&start.to_le_bytes());
        let Some(bucket) = filled.next_if(|bucket| bucket[0].0.bucket(buckets) == number) else { continue };
        directory.clear();
        for (key, place) in bucket {
            directory.extend(key.fingerprint());
            write_varint(place.len(), &mut directory);
        }
        write_varint(directory.len(), &mut shard);
        shard.extend_from_slice(&directory);
        bucket.iter().for_each(|(_, place)| shard.extend_from_slice(&postings[place.clone()]));
    }
    shard.extend([0; SLACK]);
    Some(shard)
}

/// The place of a shard in the payload, and its number of buckets.
pub(super) type Shard = (Range<usize>, u32);

pub(super) fn buckets_of(shard: &[u8]) -> u32 {
    shard.first_chunk().map_or(0, |start| u32::from_le_bytes(*start) / 4 - 1)
}

pub(super) fn look_up<'a>(
    blocks: &'a Blocks,
    (shard, buckets): &Shard,
    key: Key,
) -> Result<Option<Postings<'a>>, Damaged> {
    let offsets = blocks.part(shard, 4 * key.bucket(*buckets as usize), 8)?.as_chunks().0;
    let [start, end] = [offsets[0], offsets[1]].map(|offset| u32::from_le_bytes(offset) as usize);
    if start == end {
        return Ok(None);
    }
    let mut opening = blocks.part(shard, start, 5)?;
    let length = read_varint(&mut opening)?;
    let directory_start = start + 5 - opening.len();
    let (mut directory, mut at) = (blocks.part(shard, directory_start, length)?, directory_start + length);
    while let Some((fingerprint, rest)) = directory.split_first_chunk() {
        directory = rest;
        let length = read_varint(&mut directory)?;
        if *fingerprint == key.fingerprint() {
            return Postings::decode(blocks.part(shard, at, length + SLACK)?).map(Some);
        }
        at += length;
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::super::blocks::Writer;
    use super::super::postings::{Posting, Tier, encode};
    use super::*;

    #[test]
    fn terms_with_one_fingerprint_are_both_found() {
        let mut keys: Vec<Key> = (0..300u64).map(|n| Key(Key::of(&n.to_string()).0 >> SHARD_BITS)).collect();
        keys.push(Key(keys[0].0 + (1 << 52)));
        keys.sort_unstable();
        let (mut terms, mut postings) = (Vec::new(), Vec::new());
        for (entry, &key) in (0..).zip(&keys) {
            let start = postings.len();
            encode(&[Posting { entry, tier: Tier::Head, impact: 9 }], &[], 0, &mut postings);
            terms.push((key, start..postings.len()));
        }
        let (shard, mut writer) = (write(&terms, &postings).unwrap(), Writer::new());
        let place = (writer.section(|bytes| bytes.extend(&shard)), buckets_of(&shard));
        let blocks = Blocks::open(Box::new(writer.finish(0))).unwrap();
        for (entry, &key) in keys.iter().enumerate() {
            let mut found = Vec::new();
            look_up(&blocks, &place, key).unwrap().unwrap().for_each(Tier::Head, |entry, _| found.push(entry));
            assert_eq!(found, [entry]);
        }
        assert!(look_up(&blocks, &place, Key(7)).unwrap().is_none());
    }
}
