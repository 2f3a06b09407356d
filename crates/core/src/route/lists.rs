//! The posting lists that each word of a query leads to, and what each one is worth.

use super::query::Word;
use super::tuning::*;
use super::typo;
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
    /// It holds the word, or was learned for it.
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
}

impl<'a> Finder<'a> {
    pub fn new(index: &'a Index) -> Self {
        Finder { index, lists: Vec::new(), corrections: 0 }
    }

    /// Adds the lists of the word at `at`, and gives its rarity.
    pub fn find(&mut self, words: &[Word], at: usize) -> Result<f32, Damaged> {
        let (index, word) = (self.index, &words[at]);
        let (kind, summary) = (index.meta().kind, &index.meta().summary);
        let look_up =
            |term: Option<&str>| Ok(term.map(|t| index.postings(t)).transpose()?.flatten().unwrap_or_default());
        let entries = index.entry_count() as f32 + UNSEEN_ENTRIES;
        let odds = |holders: f32| ((entries + 1.0) / (holders.clamp(1.0, entries) + 0.5)).ln();
        let rarity = |holders: f32| odds(holders) / odds(1.0) + RARITY_FLOOR;
        let holders = |of: &Postings| of.count(Tier::Head) as f32 + BODY_MENTION * of.bodies() as f32;
        let mut add = |postings: Postings<'a>, tier, link, nearness: f32, worth: f32| {
            if postings.count(tier) > 0 {
                let worth = nearness * worth * word.weight;
                self.lists.push(List { word: at, link, worth, tier, nearness, postings });
            }
        };

        let own = look_up(Some(&word.term))?;
        let (own_rarity, is_described) = (rarity(holders(&own)), own.count(Tier::Head) > 0);
        add(own, Tier::Head, Link::Literal, 1.0, own_rarity);
        // Between the head and the body, so that they count for an entry whose body alone has the word. Long bodies say a
        // thing in many ways already, and gain only where no description has the word.
        if summary.wordiness() < WORDY || !is_described {
            for (term, nearness) in text::related_terms(&word.term) {
                let related = look_up(Some(term))?;
                add(related, Tier::Head, Link::Related, nearness, rarity(holders(&related)).min(own_rarity));
            }
        }
        add(own, Tier::Body, Link::Literal, 1.0, own_rarity);
        let learners = own.count(Tier::Learned) as f32;
        add(own, Tier::Learned, Link::Literal, 1.0, LEARNED_WEIGHT * rarity(holders(&own) + learners));

        let is_written = summary.is_written_in(Script::of(&word.term));
        let expansion = if is_written { expansion_weight(kind, summary.wordiness()) } else { TRANSLATION_WEIGHT };
        add(own, Tier::Expansion, Link::Expansion, 1.0, expansion * if is_described { SECOND_HAND } else { 1.0 });

        let prefix = look_up(text::prefix_term(&word.term).as_deref())?;
        if holders(&prefix) <= MOST_PREFIX_HOLDERS {
            add(prefix, Tier::Head, Link::Prefix, 1.0, PREFIX_WEIGHT * rarity(holders(&prefix)));
        }
        let pair = look_up(word.previous.and_then(|first| text::pair_term(&words[first].term, &word.term)).as_deref())?;
        add(pair, Tier::Head, Link::Pair, 1.0, PAIR_WEIGHT * rarity(holders(&pair)));

        let is_known = Tier::ALL.iter().any(|&tier| own.count(tier) > 0);
        if !is_known && self.corrections < MOST_CORRECTIONS && typo::is_suspect(word) {
            self.corrections += 1;
            let meant = typo::correction(index, &word.text)?.unwrap_or_default();
            add(meant, Tier::Head, Link::Corrected, 1.0, CORRECTION_WEIGHT * rarity(holders(&meant)));
        }
        Ok(own_rarity)
    }
}
