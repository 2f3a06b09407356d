//! Packs the two token vocabularies. The crate that has them embeds them as Base64 text, which takes 4.4 MB more.

use std::error::Error;

#[path = "src/text/accents.rs"]
mod accents;
#[path = "build/languages.rs"]
mod languages;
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
        // Every other token joins two earlier ones. Low ranks are the usual ones, so each is its width in four bits,
        // and then the rank plus 8, without its top bit.
        let (mut pending, mut bits) = (0, 0);
        for (token, rank) in tokens.iter().zip(0..).skip(256) {
            let halves = |at| Some([ranks.get(&token[..at])? + 8, ranks.get(&token[at..])? + 8]);
            let shortest = (1..token.len()).filter_map(halves).min_by_key(|[left, right]| left.ilog2() + right.ilog2());
            for half in shortest.ok_or("a token joins no two others")? {
                let width = half.ilog2();
                pending |= ((half ^ 1 << width) << 4 | u64::from(width - 3)) << bits;
                bits += 4 + width;
                packed.extend(&pending.to_le_bytes()[..bits as usize / 8]);
                (pending, bits) = (pending >> (bits / 8 * 8), bits % 8);
            }
            ranks.insert(token, rank);
        }
        packed.push(pending as u8);
        std::fs::write(std::path::Path::new(&std::env::var("OUT_DIR")?).join(name), packed)?;
    }
    stems::compile(std::env::var("OUT_DIR")?.as_ref())?;
    languages::compile(std::env::var("OUT_DIR")?.as_ref())
}
