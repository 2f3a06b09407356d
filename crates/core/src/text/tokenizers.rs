//! The cl100k and o200k tokenizers, from the vocabularies that `build.rs` packs.

use std::sync::LazyLock;

use tiktoken_rs::CoreBPE;

const CL100K: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/cl100k"));
const O200K: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/o200k"));
/// Part of the encoding's definition. The crate exports only that of o200k.
const CL100K_PATTERN: &str = concat!(
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+",
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
);
/// The patterns overflow on an unbroken run much longer than this.
const LONGEST_RUN: usize = 16 << 10;

static TOKENIZERS: [LazyLock<Option<CoreBPE>>; 2] =
    [LazyLock::new(|| load(CL100K, CL100K_PATTERN)), LazyLock::new(|| load(O200K, tiktoken_rs::O200K_BASE_PAT_STR))];

fn load(packed: &[u8], pattern: &str) -> Option<CoreBPE> {
    CoreBPE::new(tokens_in(packed).zip(0..).collect(), Default::default(), pattern).ok()
}

/// Starts loading both beside the caller's work. Otherwise every thread of a build waits for one, then for the other.
pub fn load_tokenizers_early() {
    for tokenizer in &TOKENIZERS {
        // Without a thread, the first count loads it.
        let _ = std::thread::Builder::new().spawn(|| tokenizer.is_some());
    }
}

/// Undoes the build script's packing, which has checked that each half is an earlier token.
fn tokens_in(packed: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let (bytes, pairs) = packed.split_at(256);
    let mut tokens: Vec<_> = bytes.chunks(1).map(<[u8]>::to_vec).collect();
    let (mut pairs, mut pending, mut bits) = (pairs.iter(), 0, 0);
    let mut take = |width: usize| {
        while bits < width {
            (pending, bits) = (pending | usize::from(*pairs.next()?) << bits, bits + 8);
        }
        let value = pending & ((1 << width) - 1);
        (pending, bits) = (pending >> width, bits - width);
        Some(value)
    };
    let mut rank = || {
        let width = take(4)? + 3;
        Some((take(width)? | 1 << width) - 8)
    };
    while let Some((left, right)) = rank().zip(rank()) {
        tokens.push([tokens[left].as_slice(), &tokens[right]].concat());
    }
    tokens.into_iter()
}

/// The cl100k tokens, roughly from the most frequent on.
#[cfg(feature = "model")]
pub fn cl100k_tokens() -> impl Iterator<Item = Vec<u8>> {
    tokens_in(CL100K)
}

/// The number of cl100k tokens in a text, and of o200k tokens.
pub(super) fn count(text: &str) -> Option<[u64; 2]> {
    let mut runs = text.as_bytes().chunk_by(|a, b| a.is_ascii_whitespace() == b.is_ascii_whitespace());
    if text.len() > LONGEST_RUN && runs.any(|run| run.len() > LONGEST_RUN) {
        return None;
    }
    let [cl100k, o200k] = TOKENIZERS.each_ref().map(|it| Some(it.as_ref()?.count_ordinary(text) as u64));
    Some([cl100k?, o200k?])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

        #[test]
        fn counts_are_those_of_the_crates_own_tokenizers(text in "(\\PC|[ \\n\\ta-zA-Z0-9가-힣ぁ-ん]|'s|the |<\\|endoftext\\|>){0,60}") {
            let own = [tiktoken_rs::cl100k_base_singleton(), tiktoken_rs::o200k_base_singleton()];
            prop_assert_eq!(super::count(&text), Some(own.map(|tokenizer| tokenizer.count_ordinary(&text) as u64)));
        }
    }
}
