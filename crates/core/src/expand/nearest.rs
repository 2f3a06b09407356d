//! Encodes entries and words, and gives each entry the terms nearest to it.

use rayon::prelude::*;

use super::candidates::{self, Terms};
use super::encoder::Encoder;
use super::matrix::Matrix;
use super::{ExpandError, cache, hub};
use crate::entry::{Entry, Kind};
use crate::index::{ExpansionTerms, Tier, weigh};
use crate::progress::{OnProgress, Progress};
use crate::text::{start_of, without_disclaimers};

/// An entry keeps this share of the vocabulary.
const KEPT_SHARE: f32 = 0.06;
/// On a large registry the share falls, to keep the index near this many expansion postings.
const POSTING_BUDGET: f32 = 5e6;
const LEAST_SHARE: f32 = 0.005;
/// A term this much nearer (in cosine) than the last one kept has full weight.
const FULL_MARGIN: f32 = 0.45;
/// After a longer description, the body doubles the time to encode and finds nothing more.
const TERSE_BYTES: usize = 40;
const ENTRIES_AT_ONCE: usize = 128;

/// One expansion for each entry. `model` is a folder, or a name on Hugging Face.
pub fn expand(model: &str, entries: &[Entry], progress: OnProgress) -> Result<Vec<ExpansionTerms>, ExpandError> {
    let mut encoder = Encoder::open(&hub::locate(model, progress)?)?;
    let fingerprint = encoder.fingerprint()?;
    let file = |what| format!("{fingerprint:016x}.{what}");
    let words = candidates::words(&encoder);
    let word_vectors = cache::vectors(&file("words"), &words, &mut encoder, "encoding the vocabulary, once", progress)?;
    let texts: Vec<String> = entries.par_iter().map(gist).collect();
    let vectors = cache::vectors(&file("entries"), &texts, &mut encoder, "encoding entries", progress)?;
    drop(encoder);

    // What all entries share tells none apart; but the mean of a few entries is mostly those entries.
    let count = entries.len() as f32;
    let vectors = candidates::centre(vectors, count / (count + 5.0));
    let scripts = candidates::by_term(&words, word_vectors);
    let share = (POSTING_BUDGET / (count * words.len() as f32)).clamp(LEAST_SHARE, KEPT_SHARE);
    let mut expansions = vec![Vec::new(); entries.len()];
    for (done, script) in scripts.iter().enumerate() {
        progress(Progress { stage: "choosing nearest words", done, total: scripts.len() });
        add_nearest(script, share, &vectors, &mut expansions);
    }
    Ok(expansions)
}

/// The text that the model reads: the name, what the description offers, and the start of the body if that is little.
fn gist(entry: &Entry) -> String {
    let mut name = String::new();
    let mut previous = ' ';
    for c in entry.name.chars() {
        if c.is_uppercase() && previous.is_lowercase() {
            name.push(' ');
        }
        name.push(if "-_./".contains(c) { ' ' } else { c });
        previous = c;
    }
    let offered =
        if entry.kind == Kind::Memory { entry.description.clone() } else { without_disclaimers(&entry.description) };
    let body_chars = if entry.kind == Kind::Memory || offered.len() < TERSE_BYTES { 600 } else { 0 };
    let rest =
        [offered, entry.keywords.join(", "), start_of(&entry.body, body_chars).replace(['#', '*', '`', '_'], " ")];
    let rest = rest.iter().flat_map(|part| part.split_whitespace()).collect::<Vec<_>>().join(" ");
    let rest = start_of(&rest, 2000);
    if name.is_empty() { rest.to_owned() } else { format!("{name}: {rest}") }
}

fn add_nearest(script: &Terms, share: f32, entries: &[Vec<f32>], into: &mut [ExpansionTerms]) {
    let (terms, width) = (script.vectors.concat(), script.vectors[0].len());
    let terms = Matrix::new(&terms, width).transposed();
    let kept = ((script.terms.len() as f32 * share) as usize).max(4).min(script.terms.len() - 1);
    entries.par_chunks(ENTRIES_AT_ONCE).zip(into.par_chunks_mut(ENTRIES_AT_ONCE)).for_each(|(entries, into)| {
        let cosines = Matrix::new(&entries.concat(), width).times(terms);
        for (cosines, expansion) in cosines.chunks(script.terms.len()).zip(into) {
            let floor = *cosines.to_vec().select_nth_unstable_by(kept, |a, b| b.total_cmp(a)).1;
            let near = script.terms.iter().zip(cosines).filter(|&(_, &cosine)| cosine > floor);
            let impact = |cosine: f32| weigh::impact(Tier::Expansion, ((cosine - floor) / FULL_MARGIN).min(1.0));
            expansion.extend(near.map(|(term, &cosine)| (term.clone(), impact(cosine))));
        }
    });
}
