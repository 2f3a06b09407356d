//! Runs a BERT sentence encoder: from texts to vectors.

use std::fmt::Display;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use tokenizers::{Tokenizer, TruncationParams};
use xxhash_rust::xxh3::Xxh3;

use super::ExpandError;
use super::bert::{Bert, Config};
use super::hub::{FILES, LARGEST_FILE, Located, POOLING};
use super::pooling::Pooling;
use super::weights::Weights;
use crate::files::{open_regular, read_bytes};

/// What the supported models were trained on; time grows with it.
const MOST_TOKENS: usize = 128;
/// Few enough for a batch's activations to stay in the processor's cache.
const BATCH_TOKENS: usize = 512;

pub(super) struct Encoder {
    folder: PathBuf,
    config: Config,
    pooling: Vec<Pooling>,
    tokenizer: Tokenizer,
    /// Loaded at first need: a build whose vectors are all cached never runs the model.
    model: Option<Bert>,
}

impl Encoder {
    pub fn open(Located { folder, pooling }: &Located) -> Result<Encoder, ExpandError> {
        let [config, tokenizer, _] = FILES;
        let config = parse(folder, config, |json| Config::parse(&json))?;
        let pooling = match pooling {
            Some(folder) => parse(folder, POOLING, |json| Pooling::parse(&json))?,
            None => vec![Pooling::Mean],
        };
        // `from_bytes` is generic, and would compile the whole parser again in this crate.
        let mut tokenizer: Tokenizer = parse(folder, tokenizer, |json| String::from_utf8(json)?.parse())?;
        let max_length = MOST_TOKENS.min(config.max_position_embeddings);
        let truncation = TruncationParams { max_length, ..Default::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(|e| unusable(folder, e))?;
        Ok(Encoder { folder: folder.to_owned(), config, pooling, tokenizer, model: None })
    }

    pub fn width(&self) -> usize {
        self.config.hidden_size * self.pooling.len()
    }

    /// A hash of the model's files and pooling, under which its vectors are cached.
    pub fn fingerprint(&self) -> Result<u64, ExpandError> {
        let (mut hash, mut chunk) = (Xxh3::new(), vec![0; 1 << 18]);
        for name in FILES {
            let failed = |cause: &dyn Display| unusable(&self.folder, format!("{name}: {cause}"));
            let (mut file, _) = open_regular(&self.folder.join(name)).map_err(|e| failed(&e))?;
            while let length @ 1.. = file.read(&mut chunk).map_err(|e| failed(&e))? {
                hash.update(&chunk[..length]);
            }
        }
        // Adding nothing for the mean keeps valid what was cached before pooling was read.
        if self.pooling != [Pooling::Mean] {
            self.pooling.iter().for_each(|mode| hash.update(mode.name().as_bytes()));
        }
        Ok(hash.digest())
    }

    /// The vocabulary's pieces in its own order, which is roughly that of frequency.
    pub fn pieces(&self) -> Vec<String> {
        (0..self.tokenizer.get_vocab_size(false) as u32).filter_map(|id| self.tokenizer.id_to_token(id)).collect()
    }

    /// Whether the tokenizer can spell `word` without its token for the unknown.
    pub fn can_spell(&self, word: &str) -> bool {
        let is_unknown = |token: &String| token == "[UNK]" || token == "<unk>";
        self.tokenizer.encode(word, false).is_ok_and(|encoding| !encoding.get_tokens().iter().any(is_unknown))
    }

    /// One vector for each text. `progress` hears how many are done.
    pub fn encode(&mut self, texts: &[&str], progress: &(dyn Fn(usize) + Sync)) -> Result<Vec<Vec<f32>>, ExpandError> {
        let model = self.model.take().map_or_else(|| self.load(), Ok)?;
        let tokenize =
            |(at, text): (usize, &&str)| Ok((at, self.tokenizer.encode_fast(*text, true)?.get_ids().to_vec()));
        let tokenized: tokenizers::Result<Vec<(usize, Vec<u32>)>> =
            texts.par_iter().enumerate().map(tokenize).collect();
        let mut tokenized = tokenized.map_err(|e| unusable(&self.folder, e))?;
        // Texts of one length need no padding, so a vector does not depend on its batch.
        tokenized.sort_by_key(|(_, ids)| ids.len());
        let batches: Vec<_> = tokenized
            .chunk_by(|a, b| a.1.len() == b.1.len())
            .flat_map(|alike| alike.chunks((BATCH_TOKENS / alike[0].1.len().max(1)).max(1)))
            .collect();
        let done = AtomicUsize::new(0);
        let encoded: Result<Vec<_>, String> = batches
            .par_iter()
            .map(|batch| {
                let ids: Vec<u32> = batch.iter().flat_map(|(_, ids)| ids).copied().collect();
                let vectors = match batch[0].1.len() {
                    0 => vec![vec![0.0; self.width()]; batch.len()],
                    length => self.pooled(&model.forward(&ids, length)?, length),
                };
                progress(done.fetch_add(batch.len(), Ordering::Relaxed) + batch.len());
                Ok(vectors)
            })
            .collect();
        let mut vectors = vec![Vec::new(); texts.len()];
        for ((at, _), vector) in tokenized.iter().zip(encoded.map_err(|e| unusable(&self.folder, e))?.concat()) {
            vectors[*at] = vector;
        }
        self.model = Some(model);
        Ok(vectors)
    }

    /// One vector for each `length` token vectors.
    fn pooled(&self, tokens: &[f32], length: usize) -> Vec<Vec<f32>> {
        let width = self.config.hidden_size;
        let pool = |text| self.pooling.iter().flat_map(|mode| mode.pool(text, width)).collect();
        tokens.chunks(length * width).map(pool).collect()
    }

    fn load(&self) -> Result<Bert, ExpandError> {
        let [.., weights] = FILES;
        parse(&self.folder, weights, |file| Bert::load(self.config, &Weights::parse(&file)?))
    }
}

fn parse<T, E: Display>(folder: &Path, file: &str, parser: impl Fn(Vec<u8>) -> Result<T, E>) -> Result<T, ExpandError> {
    let path = folder.join(file);
    if !path.exists() {
        return Err(unusable(folder, format!("it has no {file}")));
    }
    parser(read_bytes(&path, LARGEST_FILE)?).map_err(|cause| unusable(folder, format!("{file}: {cause}")))
}

fn unusable(folder: &Path, cause: impl Display) -> ExpandError {
    ExpandError::Unusable { folder: folder.to_owned(), cause: cause.to_string() }
}

#[cfg(test)]
mod tests {
    use super::super::{cache::unit, hub};
    use super::*;

    /// Every 48th dimension, as ONNX Runtime computes it from the export Xenova/all-MiniLM-L6-v2.
    const REFERENCE: [(&str, [f32; 8]); 3] = [
        ("shrink my photo", [-0.00485, 0.01365, -0.09134, 0.00842, 0.08616, 0.06703, -0.04236, 0.01891]),
        (
            "Resize images: scale JPEG and PNG files to a given width.",
            [-0.00926, -0.02876, -0.06901, -0.07816, 0.07509, 0.09409, -0.07392, 0.04187],
        ),
        ("tide", [-0.08247, 0.05817, -0.06155, -0.03131, 0.07973, 0.1478, -0.05356, 0.02431]),
    ];

    #[test]
    #[ignore = "downloads a model of 90 MB"]
    fn the_real_model_matches_reference_embeddings() {
        let located = hub::locate("sentence-transformers/all-MiniLM-L6-v2", &|_| {}).unwrap();
        let vectors = Encoder::open(&located).unwrap().encode(&REFERENCE.map(|(text, _)| text), &|_| {}).unwrap();
        for ((text, expected), vector) in REFERENCE.iter().zip(vectors.into_iter().map(unit)) {
            assert_eq!(vector.len(), 384);
            for (found, expected) in vector.iter().step_by(48).zip(expected) {
                assert!((found - expected).abs() < 1e-4, "{text}: {found} is not {expected}");
            }
        }
    }
}
