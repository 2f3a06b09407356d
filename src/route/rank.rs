//! Scores every entry for a query: the sum, over its words, of how much each tells times how strongly the entry holds it.

use super::query::{Query, Word};
use super::typo;
use crate::entry::Kind;
use crate::index::{Damaged, Index, Postings, Tier, weigh};
use crate::text::{self, Script};

/// What each sort of evidence is worth, beside the word itself.
const PREFIX_WEIGHT: f32 = 0.2;
const PAIR_WEIGHT: f32 = 0.2;
const LEARNED_WEIGHT: f32 = 0.7;
const CORRECTION_WEIGHT: f32 = 0.7;
/// Synonyms and expansion count for less when some entry has the word itself in its name or description.
const SECOND_HAND: f32 = 0.6;
/// How much a mention in a body makes a word less rare, beside one in a description.
const BODY_MENTION: f32 = 0.7;
const RARITY_FLOOR: f32 = 0.05;
/// Rarity is judged as if the registry had this many more entries, or among two entries nothing would be rare.
const UNSEEN_ENTRIES: f32 = 5.0;
const MOST_CORRECTIONS: usize = 4;

/// Skills describe themselves at length, so the model has least to add to them.
fn expansion_weight(kind: Kind) -> f32 {
    match kind {
        Kind::Skill => 0.25,
        Kind::Tool => 0.7,
        Kind::Memory => 0.4,
    }
}

/// How an entry meets a word of the query.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Link {
    /// It holds the word, or was learned for it.
    Literal,
    Corrected,
    /// By a synonym or a model.
    Meaning,
    Prefix,
    /// It holds this word and the one before it in a row.
    Pair,
}

/// One posting list that a word leads to.
pub(super) struct List<'a> {
    pub word: usize,
    pub link: Link,
    /// What a full-strength posting adds.
    pub worth: f32,
    tier: Tier,
    postings: Postings<'a>,
}

impl List<'_> {
    /// Calls `visit(entry, strength)`.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(usize, f32)) {
        self.postings.for_each(self.tier, |entry, impact| visit(entry, weigh::strength(self.tier, impact)));
    }
}

pub(crate) struct Ranking<'a> {
    /// Entry numbers with their scores, best first.
    pub top: Vec<(usize, f32)>,
    pub(super) query: Query,
    pub(super) lists: Vec<List<'a>>,
    /// For each word, from near 0 if every entry holds it to 1 if at most one does.
    pub(super) rarities: Vec<f32>,
    scores: Vec<f32>,
    /// For each 32 words and each entry, one bit for each word that it holds. Saves reading long lists twice.
    held: Vec<Vec<u32>>,
}

/// The words of the query that one entry matched.
#[derive(Clone, Default)]
pub(crate) struct Matches {
    pub matched: Vec<String>,
    pub expanded: Vec<String>,
}

/// The best `depth` entries. Equal scores keep the order of the listing.
pub(crate) fn rank<'a>(index: &'a Index, query: &str, depth: usize) -> Result<Ranking<'a>, Damaged> {
    let query = Query::read(query, index.meta().kind);
    let mut finder = Finder { index, lists: Vec::new(), corrections: 0 };
    let rarities = (0..query.words.len()).map(|at| finder.find(&query.words, at)).collect::<Result<_, _>>()?;
    let mut scores = vec![0f32; index.entry_count()];
    let mut held = vec![vec![0u32; scores.len()]; query.words.len().div_ceil(32)];
    for list in finder.lists.iter().filter(|list| list.link != Link::Corrected) {
        let (held, bit) = (&mut held[list.word / 32], u32::from(list.link == Link::Literal) << (list.word % 32));
        list.for_each(|entry, strength| {
            if let (Some(score), Some(held)) = (scores.get_mut(entry), held.get_mut(entry)) {
                *score += list.worth * strength;
                *held |= bit;
            }
        });
    }
    let mut ranking = Ranking { top: Vec::new(), query, lists: finder.lists, rarities, scores: Vec::new(), held };
    ranking.add_corrections(&mut scores);
    ranking.top = best_of(&scores, depth);
    Ok(Ranking { scores, ..ranking })
}

pub(super) fn best_of(scores: &[f32], depth: usize) -> Vec<(usize, f32)> {
    let keep_best = |top: &mut Vec<(usize, f32)>| {
        top.sort_by(|a, b| b.1.total_cmp(&a.1));
        top.truncate(depth);
    };
    let (mut top, mut floor) = (Vec::new(), 0.0);
    for (entry, &score) in scores.iter().enumerate() {
        if score > floor {
            top.push((entry, score));
            if top.len() > depth.saturating_mul(2) {
                keep_best(&mut top);
                floor = top.last().map_or(f32::INFINITY, |last| last.1);
            }
        }
    }
    keep_best(&mut top);
    top
}

/// Gathers the lists of a query's words.
struct Finder<'a> {
    index: &'a Index,
    lists: Vec<List<'a>>,
    corrections: usize,
}

impl<'a> Finder<'a> {
    /// Adds the lists of the word at `at`, and gives its rarity.
    fn find(&mut self, words: &[Word], at: usize) -> Result<f32, Damaged> {
        let (index, word) = (self.index, &words[at]);
        let look_up =
            |term: Option<&str>| Ok(term.map(|t| index.postings(t)).transpose()?.flatten().unwrap_or_default());
        let entries = index.entry_count() as f32 + UNSEEN_ENTRIES;
        let odds = |holders: f32| ((entries + 1.0) / (holders.clamp(1.0, entries) + 0.5)).ln();
        let rarity = |holders: f32| odds(holders) / odds(1.0) + RARITY_FLOOR;
        let holders = |of: &Postings| of.count(Tier::Head) as f32 + BODY_MENTION * of.count(Tier::Body) as f32;
        let mut add = |postings: Postings<'a>, tier, link, worth: f32| {
            if postings.count(tier) > 0 {
                self.lists.push(List { word: at, link, worth: worth * word.weight, tier, postings });
            }
        };

        let own = look_up(Some(&word.term))?;
        add(own, Tier::Head, Link::Literal, rarity(holders(&own)));
        add(own, Tier::Body, Link::Literal, rarity(holders(&own)));
        let learners = own.count(Tier::Learned) as f32;
        add(own, Tier::Learned, Link::Literal, LEARNED_WEIGHT * rarity(holders(&own) + learners));

        let trust = if own.count(Tier::Head) > 0 { SECOND_HAND } else { 1.0 };
        // In a script that the entries are not written in, the model is all there is to go by.
        let is_written = index.meta().summary.is_written_in(Script::of(&word.term));
        let expansion = expansion_weight(if is_written { index.meta().kind } else { Kind::Tool });
        add(own, Tier::Expansion, Link::Meaning, trust * expansion);

        let prefix = look_up(text::prefix_term(&word.term).as_deref())?;
        add(prefix, Tier::Head, Link::Prefix, PREFIX_WEIGHT * rarity(holders(&prefix)));
        let pair = look_up(word.previous.and_then(|first| text::pair_term(&words[first].term, &word.term)).as_deref())?;
        add(pair, Tier::Head, Link::Pair, PAIR_WEIGHT * rarity(holders(&pair)));

        let is_known = Tier::ALL.iter().any(|&tier| own.count(tier) > 0);
        if !is_known && self.corrections < MOST_CORRECTIONS && typo::is_suspect(word) {
            self.corrections += 1;
            let meant = typo::correction(index, &word.text)?.unwrap_or_default();
            add(meant, Tier::Head, Link::Corrected, CORRECTION_WEIGHT * rarity(holders(&meant)));
        }
        Ok(rarity(holders(&own)))
    }
}

impl Ranking<'_> {
    pub(super) fn score(&self, entry: usize) -> f32 {
        self.scores.get(entry).copied().unwrap_or_default()
    }

    pub(super) fn holds(&self, entry: usize, word: usize) -> bool {
        self.held[word / 32].get(entry).is_some_and(|bits| bits >> (word % 32) & 1 == 1)
    }

    /// An entry that matches only by a correction stays behind the best one described by a telling word as typed.
    fn add_corrections(&self, scores: &mut [f32]) {
        let mut corrected = self.lists.iter().filter(|list| list.link == Link::Corrected).peekable();
        if corrected.peek().is_none() {
            return;
        }
        let is_telling = |list: &&List| text::commonness(&self.query.words[list.word].term) < 0.5;
        let mut best_real = 0f32;
        for list in
            self.lists.iter().filter(|list| (list.link, list.tier) == (Link::Literal, Tier::Head)).filter(is_telling)
        {
            list.for_each(|entry, _| best_real = scores.get(entry).map_or(best_real, |score| score.max(best_real)));
        }
        for list in corrected {
            list.for_each(|entry, strength| {
                let Some(score) = scores.get_mut(entry) else { return };
                let is_capped = best_real > 0.0 && self.held.iter().all(|held| held[entry] == 0);
                *score = (*score + list.worth * strength).min(if is_capped { 0.99 * best_real } else { f32::MAX });
            });
        }
    }

    /// One result for each of `entries`.
    pub fn matches(&self, entries: &[usize]) -> Vec<Matches> {
        let mut by_entry: Vec<(usize, usize)> = entries.iter().copied().zip(0..).collect();
        by_entry.sort_unstable();
        let mut loose = vec![Vec::new(); entries.len()];
        for list in self.lists.iter().filter(|list| !matches!(list.link, Link::Literal | Link::Pair)) {
            let mut wanted = by_entry.iter().peekable();
            list.for_each(|entry, _| {
                while let Some(&(found, at)) = wanted.next_if(|(wanted, _)| *wanted <= entry) {
                    loose[at].extend((found == entry).then_some((list.word, list.link)));
                }
            });
        }
        let matches_of = |(&entry, loose): (&usize, &Vec<(usize, Link)>)| {
            let mut matches = Matches::default();
            for (at, word) in self.query.words.iter().enumerate() {
                let links = loose.iter().filter(|(word, _)| *word == at).map(|(_, link)| *link);
                if let Some(link) = links.chain(self.holds(entry, at).then_some(Link::Literal)).min() {
                    matches.matched.push(word.text.clone());
                    matches.expanded.extend((link == Link::Meaning).then(|| word.text.clone()));
                }
            }
            matches
        };
        entries.iter().zip(&loose).map(matches_of).collect()
    }
}
