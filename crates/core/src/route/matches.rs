//! Which words of a request some entries matched.

use super::lists::Link;
use super::rank::Ranking;

/// The words of the query that one entry matched.
#[derive(Clone, Default)]
pub struct Matches {
    pub matched: Vec<String>,
    pub expanded: Vec<String>,
}

/// The same for several entries, one after the other.
pub(super) struct AllMatches<'a> {
    words: Vec<&'a str>,
    /// Where each entry's matched words start, and then its expanded ones. One more ends the last.
    starts: Vec<usize>,
}

impl<'a> AllMatches<'a> {
    /// The matched words of the entry at `at`, and the expanded ones.
    pub fn of(&self, at: usize) -> (&[&'a str], &[&'a str]) {
        let part = |number: usize| &self.words[self.starts[number]..self.starts[number + 1]];
        (part(2 * at), part(2 * at + 1))
    }

    pub fn owned(&self, at: usize) -> Matches {
        let (owned, (matched, expanded)) = (|words: &[&str]| words.iter().map(|&it| it.into()).collect(), self.of(at));
        Matches { matched: owned(matched), expanded: owned(expanded) }
    }
}

impl Ranking<'_> {
    pub(super) fn matches(&self, entries: &[usize]) -> AllMatches<'_> {
        let (query, links) = (&self.query.words, self.most_direct_links(entries));
        let (mut words, mut starts) = (Vec::with_capacity(links.len()), Vec::with_capacity(2 * entries.len() + 1));
        for at in 0..entries.len() {
            let links = &links[at * query.len()..][..query.len()];
            for by_meaning in [false, true] {
                let start = words.len();
                starts.push(start);
                for (word, link) in query.iter().zip(links) {
                    let counts =
                        if by_meaning { matches!(link, Some(Link::Expansion | Link::Related)) } else { link.is_some() };
                    // The words of a translated phrase share its text.
                    if counts && words[start..].last() != Some(&word.text.as_str()) {
                        words.push(word.text.as_str());
                    }
                }
            }
        }
        starts.push(words.len());
        AllMatches { words, starts }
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
