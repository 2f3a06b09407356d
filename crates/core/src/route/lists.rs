//! The posting lists that each word of a query leads to, and what each one is worth.

use super::tuning::*;
use super::typo;
use super::word::{Origin, ReadBy, Reading, Word};
use crate::entry::Kind;
use crate::index::{Damaged, Index, Postings, Tier, weigh};
use crate::text::{self, Script};

const MOST_CORRECTIONS: usize = 4;

/// Long bodies leave the model least to add.
fn expansion_weight(kind: Kind, wordiness: f32) -> f32 {
    if kind == Kind::Memory { MEMORY_EXPANSION_WEIGHT } else { EXPANSION_WEIGHT - EXPANSION_OF_BODIES * wordiness }
}

/// How an entry meets a word of the query, from the most direct way on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Link {
    /// It holds the word or one of its senses, or was learned for it.
    Literal,
    Corrected,
    /// A model put the word near it.
    Expansion,
    /// It holds a word of similar meaning.
    Related,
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
    pub tier: Tier,
    /// From 0 to 1: how near the list's term is to the word.
    nearness: f32,
    postings: Postings<'a>,
}

impl List<'_> {
    /// Of the lists of one sort that a word's senses lead to, an entry gains only by the best.
    pub fn sort(&self) -> (Link, bool) {
        (if self.link == Link::Related { Link::Literal } else { self.link }, self.tier == Tier::Learned)
    }

    /// Calls `visit(entry, strength)` in the order of entries.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(usize, f32)) {
        let strengths = weigh::strengths(self.tier);
        self.postings.for_each(self.tier, |entry, impact| visit(entry, strengths[usize::from(impact)]));
    }

    /// How strongly one entry meets the word through this list.
    pub fn strength_of(&self, wanted: usize) -> f32 {
        let mut found = 0.0;
        self.for_each(|entry, strength| found = if entry == wanted { strength } else { found });
        found * self.nearness
    }
}

/// Gathers the lists of a query's words, in the order of the words.
pub(super) struct Finder<'a> {
    index: &'a Index,
    pub lists: Vec<List<'a>>,
    corrections: usize,
    pub readings: Vec<Reading>,
}

impl<'a> Finder<'a> {
    pub fn new(index: &'a Index) -> Self {
        Finder { index, lists: Vec::new(), corrections: 0, readings: Vec::new() }
    }

    /// Adds the lists of the word at `at`, and gives its rarity.
    pub fn find(&mut self, words: &[Word], at: usize) -> Result<f32, Damaged> {
        let (index, word) = (self.index, &words[at]);
        let (kind, summary) = (index.meta().kind, &index.meta().summary);
        let look_up =
            |term: Option<&str>| Ok(term.map(|t| index.postings(t)).transpose()?.flatten().unwrap_or_default());
        // A word is rare or not among the entries that could hold it.
        let script = Script::of(&word.term);
        let share = if summary.is_written_in(script) { 1.0 } else { summary.share_in(script) };
        let entries = share * index.entry_count() as f32 + UNSEEN_ENTRIES;
        let odds = |holders: f32| ((entries + 1.0) / (holders.clamp(1.0, entries) + 0.5)).ln();
        let rarity = |holders: f32| odds(holders) / odds(1.0) + RARITY_FLOOR;
        let holders = |of: &Postings| of.count(Tier::Head) as f32 + BODY_MENTION * of.bodies() as f32;
        let first_list = self.lists.len();
        let mut add = |postings: Postings<'a>, tier, link, nearness: f32, worth: f32| {
            if postings.count(tier) > 0 {
                let worth = nearness * worth * word.weight;
                self.lists.push(List { word: at, link, worth, tier, nearness, postings });
            }
        };

        let found = word.terms().map(|(term, nearness)| Ok((term, nearness, look_up(Some(term))?)));
        let found: Vec<(&str, f32, Postings)> = found.collect::<Result<_, Damaged>>()?;
        let is_described = found.iter().any(|(.., postings)| postings.count(Tier::Head) > 0);
        let is_translated = word.origin == Origin::Translated;
        // An unusual sense of a usual word must not count as a rare word would.
        let pooled = if is_translated { found.iter().map(|(.., it)| holders(it)).sum() } else { holders(&found[0].2) };
        let word_rarity = rarity(pooled);

        for (number, &(term, nearness, own)) in found.iter().enumerate() {
            let own_rarity = rarity(holders(&own));
            let own_rarity = own_rarity - POOLED_RARITY * (own_rarity - word_rarity).max(0.0);
            add(own, Tier::Head, Link::Literal, nearness, own_rarity);
            let is_full_sense = number == 0 || is_translated;
            // Between the head and the body, so that they count for an entry whose body alone has the word. Long bodies
            // say a thing in many ways already, and gain only where no description has the word.
            if is_full_sense && (summary.wordiness() < WORDY || !is_described) {
                for (term, related_nearness) in text::related_terms(term) {
                    let related = look_up(Some(term))?;
                    let worth = rarity(holders(&related)).min(own_rarity);
                    add(related, Tier::Head, Link::Related, nearness * related_nearness, worth);
                }
            }
            add(own, Tier::Body, Link::Literal, nearness, own_rarity);
            let learners = own.count(Tier::Learned) as f32;
            add(own, Tier::Learned, Link::Literal, nearness, LEARNED_WEIGHT * rarity(holders(&own) + learners));
            if !is_full_sense {
                continue;
            }

            let by_model_alone = !is_translated && !summary.is_written_in(script);
            let expansion =
                if by_model_alone { TRANSLATION_WEIGHT } else { expansion_weight(kind, summary.wordiness()) };
            add(
                own,
                Tier::Expansion,
                Link::Expansion,
                nearness,
                expansion * if is_described { SECOND_HAND } else { 1.0 },
            );

            let prefix = look_up(text::prefix_term(term).as_deref())?;
            if holders(&prefix) <= MOST_PREFIX_HOLDERS {
                add(prefix, Tier::Head, Link::Prefix, nearness, PREFIX_WEIGHT * rarity(holders(&prefix)));
            }
            for (first, _) in word.previous.iter().flat_map(|&first| words[first].terms()) {
                let pair = look_up(text::pair_term(first, term).as_deref())?;
                add(pair, Tier::Head, Link::Pair, nearness, PAIR_WEIGHT * rarity(holders(&pair)));
            }
        }

        let is_known = found.iter().any(|(.., postings)| Tier::ALL.iter().any(|&tier| postings.count(tier) > 0));
        let could_be_meant = summary.share_in(Script::of(&word.text)) > 0.0;
        if !is_known && could_be_meant && self.corrections < MOST_CORRECTIONS && typo::is_suspect(word) {
            self.corrections += 1;
            if let Some((meant, postings)) = typo::correction(index, &word.text)? {
                add(postings, Tier::Head, Link::Corrected, 1.0, CORRECTION_WEIGHT * rarity(holders(&postings)));
                self.readings.push(Reading::new(&word.text, [meant], ReadBy::Typo));
            }
        }
        if found.len() > 1 {
            self.lists[first_list..].sort_by_key(List::sort);
        }
        Ok(word_rarity)
    }
}
