//! Which words of a request some entries matched.

use super::choice::Offer;
use super::lists::Link;
use super::rank::Ranking;

impl Ranking<'_> {
    /// Tells each offer which words it matched. `entries` are their numbers.
    pub(super) fn note_matches(&self, entries: &[usize], offers: &mut [Offer]) {
        let (query, links) = (&self.query.words, self.most_direct_links(entries));
        let words = |at: usize, counts: fn(Link) -> bool| {
            let met = query.iter().zip(&links[at * query.len()..]).filter(|(_, link)| link.is_some_and(counts));
            let mut words: Vec<String> = met.map(|(word, _)| word.text.clone()).collect();
            // The words of a translated phrase share its text.
            words.dedup();
            words
        };
        for (at, Offer { candidate, .. }) in offers.iter_mut().enumerate() {
            candidate.matched = words(at, |_| true);
            candidate.expanded = words(at, |link| matches!(link, Link::Expansion | Link::Related));
        }
    }

    /// For each entry, a row with one for each word.
    fn most_direct_links(&self, entries: &[usize]) -> Vec<Option<Link>> {
        const SIEVE: usize = 1024;
        let words = self.query.words.len();
        let (mut links, mut may_be_wanted) = (Vec::with_capacity(entries.len() * words), [false; SIEVE]);
        for &entry in entries {
            links.extend((0..words).map(|word| self.holds(entry, word).then_some(Link::Literal)));
            may_be_wanted[entry % SIEVE] = true;
        }
        let mut by_entry: Vec<(usize, usize)> = entries.iter().copied().zip(0..).collect();
        by_entry.sort_unstable();
        for list in self.lists.iter().filter(|list| !matches!(list.link, Link::Literal | Link::Pair)) {
            let mut link_to = |at: usize| {
                let link = &mut links[at * words + list.word];
                *link = Some(link.map_or(list.link, |link| link.min(list.link)));
            };
            if list.is_quicker_to_search(entries.len()) {
                (0..entries.len()).filter(|&at| list.impact_of(entries[at]).is_some()).for_each(link_to);
                continue;
            }
            list.for_each(|entry, _| {
                if may_be_wanted[entry % SIEVE]
                    && let Ok(found) = by_entry.binary_search_by_key(&entry, |(entry, _)| *entry)
                {
                    link_to(by_entry[found].1);
                }
            });
        }
        links
    }
}
