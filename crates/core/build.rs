//! Packs the two token vocabularies. The crate that has them embeds them as Base64 text, which takes 4 MB more.

use std::error::Error;

#[path = "build/lexicon.rs"]
mod lexicon;
#[path = "build/stems.rs"]
mod stems;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "tokens")]
    for (name, tokenizer) in [("cl100k", tiktoken_rs::cl100k_base()?), ("o200k", tiktoken_rs::o200k_base()?)] {
        // In the order of ranks; a gap parts them from the special tokens. The first 256 are the single bytes.
        let tokens: Vec<_> = (0..).map_while(|rank| tokenizer.decode_bytes(&[rank]).ok()).collect();
        let mut packed = tokens[..256].concat();
        let mut ranks: std::collections::HashMap<_, u64> = tokens[..256].iter().map(Vec::as_slice).zip(0..).collect();
        // Every other token joins two earlier ones, whose ranks fit five bytes.
        for (token, rank) in tokens.iter().zip(0..).skip(256) {
            let halves = |at| Some(ranks.get(&token[..at])? << 20 | ranks.get(&token[at..])?);
            packed.extend(&(1..token.len()).find_map(halves).ok_or("a token joins no two others")?.to_le_bytes()[..5]);
            ranks.insert(token, rank);
        }
        std::fs::write(std::path::Path::new(&std::env::var("OUT_DIR")?).join(name), packed)?;
    }
    stems::compile(std::env::var("OUT_DIR")?.as_ref())?;
    lexicon::compile(std::env::var("OUT_DIR")?.as_ref())
}
