//! Packs the two token vocabularies. The crate that has them embeds them as Base64 text, which takes 3 MB more.

use std::error::Error;

#[path = "build/lexicon.rs"]
mod lexicon;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "tokens")]
    for (name, tokenizer) in [("cl100k", tiktoken_rs::cl100k_base()?), ("o200k", tiktoken_rs::o200k_base()?)] {
        // Each token after one byte of length, in the order of ranks. A gap parts them from the special tokens.
        let mut packed = Vec::new();
        for token in (0..).map_while(|rank| tokenizer.decode_bytes(&[rank]).ok()) {
            packed.push(u8::try_from(token.len())?);
            packed.extend(token);
        }
        std::fs::write(std::path::Path::new(&std::env::var("OUT_DIR")?).join(name), packed)?;
    }
    lexicon::compile(std::env::var("OUT_DIR")?.as_ref())
}
