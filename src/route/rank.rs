//! Scores every entry for a query.

use crate::index::{Damaged, Index, Postings, Tier, weigh};
use crate::text;

pub(crate) struct Ranking<'a> {
    /// Entry numbers with their scores, best first.
    pub top: Vec<(usize, f32)>,
    pub query_words: usize,
    found: Vec<(String, Postings<'a>)>,
}

/// The words of the query that one entry matched.
#[derive(Clone, Default)]
pub(crate) struct Matches {
    pub matched: Vec<String>,
    pub expanded: Vec<String>,
}

/// The best `depth` entries. Equal scores keep the order of the listing.
pub(crate) fn rank<'a>(index: &'a Index, query: &str, depth: usize) -> Result<Ranking<'a>, Damaged> {
    let mut terms = std::collections::BTreeMap::new();
    text::words(query, &mut |word| {
        if let Some(term) = text::term(word) {
            terms.entry(term.into_owned()).or_insert_with(|| word.to_owned());
        }
    });
    let query_words = terms.len();
    let mut scores = vec![0f32; index.entry_count()];
    let mut found = Vec::new();
    for (term, word) in terms {
        let Some(postings) = index.postings(&term)? else { continue };
        let holders = (postings.count(Tier::Head) + postings.count(Tier::Body)) as f32;
        let rarity = (1.0 + (scores.len() as f32 - holders + 0.5) / (holders + 0.5)).ln();
        for tier in Tier::ALL {
            postings.for_each(tier, |entry, impact| {
                if let Some(score) = scores.get_mut(entry) {
                    *score += rarity * weigh::strength(tier, impact);
                }
            });
        }
        found.push((word, postings));
    }
    let mut top: Vec<(usize, f32)> = scores.into_iter().enumerate().filter(|(_, score)| *score > 0.0).collect();
    top.sort_by(|a, b| b.1.total_cmp(&a.1));
    top.truncate(depth);
    Ok(Ranking { top, query_words, found })
}

impl Ranking<'_> {
    /// One result for each of `entries`.
    pub fn matches(&self, entries: &[usize]) -> Vec<Matches> {
        let mut matches = vec![Matches::default(); entries.len()];
        for (word, postings) in &self.found {
            for tier in Tier::ALL {
                postings.for_each(tier, |entry, _| {
                    let Some(at) = entries.iter().position(|&wanted| wanted == entry) else { return };
                    if matches[at].matched.last() != Some(word) {
                        matches[at].matched.push(word.clone());
                        matches[at].expanded.extend((tier == Tier::Expansion).then(|| word.clone()));
                    }
                });
            }
        }
        matches
    }
}
