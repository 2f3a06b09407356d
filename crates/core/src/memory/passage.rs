//! A note that is too long to send whole is sent by the parts that the request matched.

use std::collections::BTreeSet;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::index::{CUT, Record};
use crate::text::{self, Size};
use crate::{limits, source};

/// A longer section is split, at the end of a line or a sentence.
const PASSAGE_CHARS: usize = 700;
/// A note's first words say what it is.
const OPENING_CHARS: usize = 100;

/// Puts the passages that best match `request` in place of the record's opening. `whole` is the note as it is saved.
pub fn show_what_matched(record: &mut Record, whole: &str, request: &str) {
    let passages = passages(&source::prose_of(whole));
    let terms: Vec<BTreeSet<String>> = passages.iter().map(|it| text::terms(it).into_iter().collect()).collect();
    let mut scores = vec![0.0; passages.len()];
    for term in BTreeSet::from_iter(text::terms(request)) {
        let holders: Vec<usize> = (0..terms.len()).filter(|&at| terms[at].contains(&term)).collect();
        holders.iter().for_each(|&at| scores[at] += (1.0 - text::commonness(&term) / 2.0) / holders.len() as f32);
    }
    let best = scores.iter().copied().fold(0.0, f32::max);
    // Of equals the last goes first, since a log grows at its end.
    let mut chosen: Vec<usize> = (0..scores.len()).rev().filter(|&at| scores[at] > best / 2.0).collect();
    chosen.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    chosen.truncate(limits::MEMORY_CHARS / PASSAGE_CHARS);
    chosen.sort_unstable();
    if !chosen.is_empty() {
        let opening = (chosen[0] > 0).then(|| text::start_of(record.text(), OPENING_CHARS).to_owned());
        let parts = opening.into_iter().chain(chosen.iter().map(|&at| text::one_line(&passages[at])));
        record.description = Vec::from_iter(parts).join(" … ") + CUT;
        record.line_size = Size::estimate(&record.line());
        // A conversation that has had one part of the note has not had another.
        record.hash = xxh3_64_with_seed(record.description.as_bytes(), record.hash);
    }
}

/// Each starts with the heading that it stands under.
fn passages(prose: &str) -> Vec<String> {
    let (mut passages, mut heading, mut passage) = (Vec::new(), "", String::new());
    for line in prose.split_inclusive('\n') {
        if line.starts_with('#') && line.trim_start_matches('#').starts_with(' ') {
            heading = text::start_of(line, OPENING_CHARS);
            passages.push(std::mem::take(&mut passage));
        }
        let mut rest = line;
        while !rest.is_empty() {
            let most = text::start_of(rest, PASSAGE_CHARS - OPENING_CHARS);
            let sentence = most.split_inclusive(['.', '。']).next().filter(|_| most.len() < rest.len());
            let (piece, after) = rest.split_at(sentence.unwrap_or(most).len());
            if passage.chars().count() + piece.chars().count() > PASSAGE_CHARS {
                passages.push(std::mem::replace(&mut passage, heading.to_owned()));
            }
            (passage, rest) = (passage + piece, after);
        }
    }
    passages.into_iter().chain([passage]).filter(|passage| !passage.trim().is_empty()).collect()
}
