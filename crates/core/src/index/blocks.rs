//! The container: a header, a payload, and a checksum for each block of the payload.
//!
//! A block is verified the first time that it is read, so opening a large index costs no more than a small one.

use std::ops::{Deref, Range};
use std::panic::RefUnwindSafe;
use std::sync::atomic::{AtomicBool, Ordering};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Damaged, Unusable};

const MAGIC: &[u8; 8] = b"SKROUTE\0";
pub(super) const FORMAT_VERSION: u32 = 3;
pub(super) const HEADER_BYTES: usize = 48;
const BLOCK_BYTES: usize = 4096;

pub(super) struct Writer {
    bytes: Vec<u8>,
}

impl Writer {
    pub fn new() -> Writer {
        Writer { bytes: vec![0; HEADER_BYTES] }
    }

    /// Returns the section's place in the payload.
    pub fn section(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Range<usize> {
        let start = self.bytes.len() - HEADER_BYTES;
        write(&mut self.bytes);
        start..self.bytes.len() - HEADER_BYTES
    }

    /// The last section, from `meta_start` on, says where the others are.
    pub fn finish(mut self, meta_start: usize) -> Vec<u8> {
        let payload = &self.bytes[HEADER_BYTES..];
        // Seeding with the whole payload's hash tells a block of another build from one of this build.
        let build = xxh3_64(payload);
        let sums: Vec<u8> =
            payload.chunks(BLOCK_BYTES).enumerate().flat_map(|(at, block)| checksum(block, at, build)).collect();
        let mut header = [&MAGIC[..], &FORMAT_VERSION.to_le_bytes(), &[0; 4]].concat();
        header.extend([payload.len() as u64, meta_start as u64, build].into_iter().flat_map(u64::to_le_bytes));
        header.extend(xxh3_64(&header).to_le_bytes());
        self.bytes[..HEADER_BYTES].copy_from_slice(&header);
        self.bytes.extend(sums);
        self.bytes
    }
}

fn checksum(block: &[u8], number: usize, build: u64) -> [u8; 8] {
    xxh3_64_with_seed(block, build.wrapping_add(number as u64)).to_le_bytes()
}

/// A mapped file, or a build that is still in memory.
pub(super) type Bytes = Box<dyn Deref<Target = [u8]> + Send + Sync + RefUnwindSafe>;

pub(super) struct Blocks {
    pub bytes: Bytes,
    payload_bytes: usize,
    meta_start: usize,
    build: u64,
    verified: Vec<AtomicBool>,
}

impl Blocks {
    pub fn open(bytes: Bytes) -> Result<Blocks, Unusable> {
        let header = bytes.first_chunk::<HEADER_BYTES>().filter(|h| h.starts_with(MAGIC)).ok_or(Unusable::Corrupt)?;
        let word = |at: usize| u64::from_le_bytes(header.as_chunks().0[at]);
        if word(5) != xxh3_64(&header[..40]) {
            return Err(Unusable::Corrupt);
        }
        if word(1) != u64::from(FORMAT_VERSION) {
            return Err(Unusable::Stale);
        }
        let (payload_bytes, meta_start, build) = (word(2) as usize, word(3) as usize, word(4));
        let blocks = payload_bytes.div_ceil(BLOCK_BYTES);
        if payload_bytes > bytes.len() || HEADER_BYTES + payload_bytes + 8 * blocks != bytes.len() {
            return Err(Unusable::Corrupt);
        }
        let verified = (0..blocks).map(|_| AtomicBool::new(false)).collect();
        Ok(Blocks { bytes, payload_bytes, meta_start, build, verified })
    }

    pub fn meta(&self) -> Result<&[u8], Damaged> {
        self.read(self.meta_start..self.payload_bytes)
    }

    pub fn verify_all(&self) -> Result<(), Damaged> {
        self.read(0..self.payload_bytes).map(drop)
    }

    /// Some bytes of a section.
    #[inline]
    pub fn part(&self, section: &Range<usize>, offset: usize, length: usize) -> Result<&[u8], Damaged> {
        let start = section.start.checked_add(offset).ok_or(Damaged)?;
        self.read(start..start.checked_add(length).filter(|&end| end <= section.end).ok_or(Damaged)?)
    }

    pub fn read(&self, range: Range<usize>) -> Result<&[u8], Damaged> {
        let (payload, sums) = self.bytes[HEADER_BYTES..].split_at(self.payload_bytes);
        let wanted = payload.get(range.clone()).ok_or(Damaged)?;
        for number in range.start / BLOCK_BYTES..range.end.div_ceil(BLOCK_BYTES) {
            if !self.verified[number].load(Ordering::Relaxed) {
                let block = &payload[number * BLOCK_BYTES..payload.len().min((number + 1) * BLOCK_BYTES)];
                if checksum(block, number, self.build) != sums.as_chunks().0[number] {
                    return Err(Damaged);
                }
                self.verified[number].store(true, Ordering::Relaxed);
            }
        }
        Ok(wanted)
    }
}
