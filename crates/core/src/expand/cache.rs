//! Keeps the vectors of texts already encoded, so that a rebuild encodes only what changed.
//!
//! A file is a header, then for each text its hash and one signed byte a dimension, then a checksum. One that is
//! damaged or of another version counts as empty.

use std::path::Path;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::encoder::Encoder;
use super::{ExpandError, hub};
use crate::files::{Durability, Lock, read_bytes, write_atomically};
use crate::progress::{OnProgress, Progress};

const HEADER: &[u8] = b"skillroute vectors 1\n";
/// Vectors that the present build did not ask for are kept for other registries, up to this many.
const MOST_UNUSED: usize = 50_000;
/// An interrupted build loses at most this many texts' work.
const SAVE_EVERY: usize = 8192;
/// Builds take turns, so that two do not both spend minutes on one vocabulary. After this long one goes ahead anyway.
const PATIENCE: Duration = Duration::from_secs(900);

type Key = [u8; 8];

/// A unit vector for each text, by way of the cache file `name`. Without a cache folder, nothing is kept.
///
/// Fresh vectors are rounded like stored ones, so the cache never changes a result.
pub(super) fn vectors(
    name: &str,
    texts: &[String],
    encoder: &mut Encoder,
    stage: &'static str,
    progress: OnProgress,
) -> Result<Vec<Vec<f32>>, ExpandError> {
    let path = hub::cache_folder().map(|cache| cache.join("vectors").join(name));
    let _turn = path.as_ref().and_then(|path| Lock::acquire(&path.with_added_extension("lock"), PATIENCE).ok()?);
    let records = path.as_deref().and_then(read_records).unwrap_or_default();
    let records = records.chunks_exact(size_of::<Key>() + encoder.width()).filter_map(<[u8]>::split_first_chunk);
    let mut vectors: FxHashMap<Key, Vec<u8>> = records.clone().map(|(key, vector)| (*key, vector.to_vec())).collect();

    let key = |text: &str| xxh3_64(text.as_bytes()).to_le_bytes();
    let mut used = FxHashSet::default();
    let distinct: Vec<&str> = texts.iter().map(String::as_str).filter(|text| used.insert(key(text))).collect();
    let unused = records.map(|(key, _)| *key).filter(|key| !used.contains(key)).take(MOST_UNUSED);
    // The most recently used come first.
    let order: Vec<Key> = distinct.iter().map(|text| key(text)).chain(unused).collect();

    let missing: Vec<&str> = distinct.into_iter().filter(|text| !vectors.contains_key(&key(text))).collect();
    for (round, part) in missing.chunks(SAVE_EVERY).enumerate() {
        let report = |done| progress(Progress { stage, done: round * SAVE_EVERY + done, total: missing.len() });
        let fresh = encoder.encode(part, &report)?;
        vectors.extend(part.iter().zip(fresh).map(|(text, vector)| (key(text), to_bytes(&vector))));
        path.iter().for_each(|path| save(path, &order, &vectors));
    }
    let stored = texts.iter().map(|text| &vectors[&key(text)]);
    Ok(stored.map(|bytes| unit(bytes.iter().map(|byte| f32::from(byte.cast_signed())).collect())).collect())
}

fn save(path: &Path, order: &[Key], vectors: &FxHashMap<Key, Vec<u8>>) {
    let mut bytes = HEADER.to_vec();
    for (key, vector) in order.iter().filter_map(|key| vectors.get_key_value(key)) {
        bytes.extend(key.iter().chain(vector));
    }
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    // A cache that cannot be written costs the next build time, and this one nothing.
    let _ = write_atomically(path, &bytes, Durability::Cache);
}

fn read_records(path: &Path) -> Option<Vec<u8>> {
    let bytes = read_bytes(path, 2 << 30).ok()?;
    let (content, checksum) = bytes.split_last_chunk()?;
    content.strip_prefix(HEADER).filter(|_| xxh3_64(content).to_le_bytes() == *checksum).map(<[u8]>::to_vec)
}

fn to_bytes(vector: &[f32]) -> Vec<u8> {
    let largest = vector.iter().fold(f32::MIN_POSITIVE, |largest, x| x.abs().max(largest));
    vector.iter().map(|x| ((x / largest * 127.0).round() as i8).cast_unsigned()).collect()
}

pub(super) fn unit(mut vector: Vec<f32>) -> Vec<f32> {
    let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    vector.iter_mut().for_each(|x| *x /= length);
    vector
}
