//! Edits an index and gives it right checksums again, so that a fuzzer reaches the decoders behind them.

use super::Index;
use super::blocks::{HEADER_BYTES, Writer};

impl Index {
    /// Each edit is a position among our own sections' bytes, and the byte to put there. The FST is left alone: that
    /// crate trusts its input, which is why blocks are verified before it sees them.
    pub fn forged(&self, edits: impl Iterator<Item = (usize, u8)>) -> Vec<u8> {
        let layout = &self.saved.meta.layout;
        let sections = [&layout.watch, &layout.names, &layout.records, &layout.record_offsets];
        let postings = layout.shards.iter().map(|(shard, _)| shard);
        let places: Vec<usize> = sections.into_iter().chain(postings).cloned().flatten().collect();
        let word = |at: usize| u64::from_le_bytes(self.file_bytes().as_chunks().0[at]) as usize;
        let mut payload = self.file_bytes()[HEADER_BYTES..][..word(2)].to_vec();
        edits.for_each(|(at, byte)| payload[places[at % places.len()]] = byte);
        let mut writer = Writer::new();
        writer.section(|bytes| bytes.extend(payload));
        writer.finish(word(3))
    }
}
