//! The posting lists that each word of a query leads to, and what each one is worth.

use std::cell::OnceCell;

use super::tuning::*;
use super::typo;
use super::word::{Origin, ReadBy, Reading, Word};
use crate::entry::Kind;
use crate::index::{Damaged, Index, Mark, Postings, Tier, weigh};
use crate::text::{self, Script};

const MOST_CORRECTIONS: usize = 4;
/// A longer list is marked when it is first read, so that single entries can be found in it.
const SHORT_LIST: usize = 256;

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
    marks: OnceCell<Vec<Mark>>,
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
        let (is_marking, mut marks) =
            (self.postings.count(self.tier) > SHORT_LIST && self.marks.get().is_none(), Vec::new());
        let note = |mark| {
            if is_marking {
                marks.push(mark);
            }
            true
        };
        let visit = |entry, impact: u8| visit(entry, strengths[usize::from(impact)]);
        self.postings.for_each_from(self.tier, Mark::default(), note, visit);
        if is_marking {
            self.marks.get_or_init(|| marks);
        }
    }

    /// Whether finding this many entries in it takes less than reading it.
    pub fn is_quicker_to_search(&self, entries: usize) -> bool {
        self.marks.get().is_some_and(|marks| marks.len() > entries)
    }

    pub fn impact_of(&self, wanted: usize) -> Option<u8> {
        let marks = self.marks.get().map_or(&[][..], Vec::as_slice);
        let from = marks[..marks.partition_point(|mark| (mark.entry as usize) < wanted)].last();
        let mut found = None;
        let visit = |entry, impact| found = if entry == wanted { Some(impact) } else { found };
        self.postings.for_each_from(
            self.tier,
            from.copied().unwrap_or_default(),
            |mark| mark.entry as usize <= wanted,
            visit,
        );
        found
    }

    /// How strongly one entry meets the word through this list.
    pub fn strength_of(&self, entry: usize) -> f32 {
        self.impact_of(entry).map_or(0.0, |impact| weigh::strengths(self.tier)[usize::from(impact)]) * self.nearness
    }
}

/// Gathers the lists of a query's words, in the order of the words.
pub(super) struct Finder<'a> {
    index: &'a Index,
    pub lists: Vec<List<'a>>,
    /// The terms of the word at hand, each with its nearness.
    found: Vec<(f32, Postings<'a>)>,
    /// For each word so far, one bit for each of its terms that some name or description holds.
    described: Vec<u16>,
    corrections: usize,
    pub readings: Vec<Reading>,
}

impl<'a> Finder<'a> {
    pub fn new(index: &'a Index, words: usize) -> Self {
        let (lists, described) = (Vec::with_capacity(6 * words), Vec::with_capacity(words));
        Finder { index, lists, found: Vec::new(), described, corrections: 0, readings: Vec::new() }
    }

    /// Adds the lists of the word at `at`, and gives its rarity.
    pub fn find(&mut self, words: &[Word], at: usize) -> Result<f32, Damaged> {
        let (index, word) = (self.index, &words[at]);
        let (kind, summary) = (index.meta().kind, &index.meta().summary);
        // A word is rare or not among the entries that could hold it.
        let script = Script::of(&word.term);
        let share = if summary.is_written_in(script) { 1.0 } else { summary.share_in(script) };
        let entries = share * index.entry_count() as f32 + UNSEEN_ENTRIES;
        let odds = |holders: f32| ((entries + 1.0) / (holders.clamp(1.0, entries) + 0.5)).ln();
        let rarest = odds(1.0);
        let rarity = |holders: f32| odds(holders) / rarest + RARITY_FLOOR;
        let holders = |of: &Postings| of.count(Tier::Head) as f32 + BODY_MENTION * of.bodies() as f32;
        let first_list = self.lists.len();
        let mut add = |postings: &Postings<'a>, tier, link, nearness: f32, worth: f32| {
            if postings.count(tier) > 0 {
                let (worth, postings, marks) = (nearness * worth * word.weight, *postings, OnceCell::new());
                self.lists.push(List { word: at, link, worth, tier, nearness, postings, marks });
            }
        };
        let in_heads =
            |term: &str| Ok::<_, Damaged>(index.postings(term)?.filter(|postings| postings.count(Tier::Head) > 0));

        let (found, mut described) = (&mut self.found, 0u16);
        found.clear();
        for (number, (term, nearness)) in word.terms().enumerate() {
            let postings = index.postings(term)?.unwrap_or_default();
            described |= u16::from(postings.count(Tier::Head) > 0) << number;
            found.push((nearness, postings));
        }
        self.described.push(described);
        let (is_described, is_translated) = (described != 0, word.origin == Origin::Translated);
        // An unusual sense of a usual word must not count as a rare word would.
        let pooled = if is_translated { found.iter().map(|(_, it)| holders(it)).sum() } else { holders(&found[0].1) };
        let word_rarity = rarity(pooled);

        for (number, ((term, _), &(nearness, ref own))) in word.terms().zip(found.iter()).enumerate() {
            let own_rarity = if holders(own) == pooled { word_rarity } else { rarity(holders(own)) };
            let own_rarity = own_rarity - POOLED_RARITY * (own_rarity - word_rarity).max(0.0);
            add(own, Tier::Head, Link::Literal, nearness, own_rarity);
            let is_full_sense = number == 0 || is_translated;
            // Between the head and the body, so that they count for an entry whose body alone has the word. Long bodies
            // say a thing in many ways already, and gain only where no description has the word.
            if is_full_sense && (summary.wordiness() < WORDY || !is_described) {
                for (term, related_nearness) in text::related_terms(term) {
                    if let Some(related) = &in_heads(term)? {
                        let worth = rarity(holders(related)).min(own_rarity);
                        add(related, Tier::Head, Link::Related, nearness * related_nearness, worth);
                    }
                }
            }
            add(own, Tier::Body, Link::Literal, nearness, own_rarity);
            if let learners @ 1.. = own.count(Tier::Learned) {
                add(
                    own,
                    Tier::Learned,
                    Link::Literal,
                    nearness,
                    LEARNED_WEIGHT * rarity(holders(own) + learners as f32),
                );
            }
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

            if let Some(prefix) = text::prefix_term(term)
                && let Some(prefix) = &in_heads(&prefix)?
                && holders(prefix) <= MOST_PREFIX_HOLDERS
            {
                add(prefix, Tier::Head, Link::Prefix, nearness, PREFIX_WEIGHT * rarity(holders(prefix)));
            }
            // A head that holds a pair holds both of its terms.
            let Some(before) = word.previous.filter(|_| own.count(Tier::Head) > 0) else { continue };
            for (number, (first, _)) in words[before].terms().enumerate() {
                if self.described[before] >> number & 1 == 1
                    && let Some(pair) = text::pair_term(first, term)
                    && let Some(pair) = &in_heads(&pair)?
                {
                    add(pair, Tier::Head, Link::Pair, nearness, PAIR_WEIGHT * rarity(holders(pair)));
                }
            }
        }

        let is_known = found.iter().any(|(_, postings)| Tier::ALL.iter().any(|&tier| postings.count(tier) > 0));
        let could_be_meant = summary.share_in(Script::of(&word.text)) > 0.0;
        if !is_known && could_be_meant && self.corrections < MOST_CORRECTIONS && typo::is_suspect(word) {
            self.corrections += 1;
            if let Some((meant, postings)) = typo::correction(index, &word.text)? {
                add(&postings, Tier::Head, Link::Corrected, 1.0, CORRECTION_WEIGHT * rarity(holders(&postings)));
                self.readings.push(Reading::new(&word.text, [meant], ReadBy::Typo));
            }
        }
        if found.len() > 1 {
            self.lists[first_list..].sort_by_key(List::sort);
        }
        Ok(word_rarity)
    }
}
