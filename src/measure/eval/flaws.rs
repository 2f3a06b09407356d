//! What skills' own text shows, with no test: which cannot be found, say too little, or do another's job.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::finding::{Concern, Finding};
use crate::entry::Entry;
use crate::error::Result;
use crate::index::Index;
use crate::route::{self, rank};
use crate::text::{self, language};

/// As deep as `eval` looks into the bare ranking.
const DEPTH: usize = 5;
/// Leaves room for entries that are not judged, such as a skill's translations.
const RANKED: usize = 4 * DEPTH;
/// Less than one word of middling commonness tells.
const LEAST_SAID: f32 = 0.35;
/// A wording that so many skills share is a placeholder.
const PLACEHOLDER_USES: usize = 3;
/// The mean share of each description that the other skill holds, where two do the same job.
const SAME_JOB: f32 = 0.7;
/// The same for one description alone, which a wider one takes in.
const TAKEN_IN: f32 = 0.83;
/// How many times as often a skill names its own subject as its sibling does.
const DWELLS: usize = 3;
/// The share of their word triples that two copies have in common.
const SAME_TEXT: f32 = 0.9;

pub(crate) const SAY_MORE: &str =
    "say in the description what it does and when to use it, in the words that a request would use";
pub(crate) const SET_APART: &str = "keep one, or say in each description what sets it apart";

type Terms = BTreeSet<String>;

struct Skill<'a> {
    entry: &'a Entry,
    /// The description, without the uses that it turns away.
    offer: String,
    named: Terms,
    described: Terms,
    triples: OnceLock<Vec<u64>>,
}

/// `index` may hold more than `entries`. Manual skills are not meant to be found, and are passed over.
pub(crate) fn of(index: &Index, entries: Vec<&Entry>) -> Result<Vec<Finding>> {
    let general: Terms = language::GENERAL.items().iter().flat_map(|word| text::terms(word)).collect();
    let listed = entries.into_par_iter().filter(|entry| !entry.manual);
    let skills: Vec<Skill> = listed.map(|entry| Skill::read(entry, &general)).collect();
    let by_id: FxHashMap<&str, &Skill> = skills.iter().map(|skill| (&*skill.entry.id, skill)).collect();
    let by_number: Vec<_> = index.records()?.iter().map(|record| by_id.get(&*record.id).copied()).collect();
    let mut holders: FxHashMap<&String, f32> = FxHashMap::default();
    let mut wordings: FxHashMap<Vec<&String>, BTreeSet<&Terms>> = FxHashMap::default();
    for skill in &skills {
        skill.named.union(&skill.described).for_each(|term| *holders.entry(term).or_default() += 1.0);
        wordings.entry(skill.beyond_name()).or_default().insert(&skill.named);
    }
    let rarity = |term: &String| (1.0 + skills.len() as f32 / holders[term]).ln();

    let judge = |skill: &Skill| -> Result<Option<Finding>> {
        let finding = |kind, problem, remedy| Finding::new(kind, &skill.entry.id, problem, remedy);
        let is_template = skill.offer.split([':', '.']).next().is_some_and(|it| it.trim_matches(['[', ']']) == "TODO");
        if is_template || said(&skill.described) < LEAST_SAID {
            let problem = "cannot be found: its description says too little for any request to match";
            return Ok(Some(finding(Concern::Unfindable, problem, SAY_MORE)));
        }
        let top = rank::rank(index, &route::bounded(&skill.offer), RANKED)?.top;
        let ranked: Vec<&Skill> = top.iter().filter_map(|(at, _)| *by_number.get(*at)?).take(DEPTH).collect();
        let is_other = |other: &&&Skill| other.entry.id != skill.entry.id;
        let twins = ranked.iter().filter(is_other).filter(|other| other.does_the_job_of(skill, &rarity));
        let others: Vec<String> = twins.map(|other| other.entry.id.clone()).collect();
        Ok(if !others.is_empty() {
            let is_same = others.iter().all(|id| by_id[id.as_str()].offer == skill.offer);
            let problem = if is_same { "has the same description as" } else { "does the same job as" };
            Some(Finding { others, ..finding(Concern::Duplicate, problem, SET_APART) })
        } else if said(skill.beyond_name()) < LEAST_SAID {
            Some(finding(Concern::Vague, "says too little: its description only repeats its name", SAY_MORE))
        } else if wordings[&skill.beyond_name()].len() >= PLACEHOLDER_USES {
            Some(finding(Concern::Vague, "says too little: but for the name, other skills say the same", SAY_MORE))
        } else if ranked.iter().all(|other| is_other(&other)) {
            Some(finding(Concern::Unfindable, "cannot be found, even by its own description", SAY_MORE))
        } else {
            None
        })
    };
    skills.par_iter().filter_map(|skill| judge(skill).transpose()).collect()
}

fn said<'a>(terms: impl IntoIterator<Item = &'a String>) -> f32 {
    terms.into_iter().map(|term| 1.0 - text::commonness(term)).sum()
}

impl<'a> Skill<'a> {
    fn read(entry: &'a Entry, general: &Terms) -> Skill<'a> {
        let telling = |text: &str| text::terms(text).into_iter().filter(|term| !general.contains(term)).collect();
        let offer = text::without_disclaimers(&entry.description);
        Skill { entry, named: telling(&entry.name), described: telling(&offer), offer, triples: OnceLock::new() }
    }

    fn beyond_name(&self) -> Vec<&String> {
        self.described.difference(&self.named).collect()
    }

    fn holds(&self, term: &String) -> bool {
        self.named.contains(term) || self.described.contains(term)
    }

    /// How much of the other's description this one holds. None, if it lacks what the other is named for.
    fn share_of(&self, other: &Skill, rarity: &impl Fn(&String) -> f32) -> f32 {
        if !other.named.intersection(&other.described).all(|term| self.holds(term)) {
            return 0.0;
        }
        let held: f32 = other.described.iter().filter(|term| self.holds(term)).map(rarity).sum();
        held / other.described.iter().map(rarity).sum::<f32>().max(f32::EPSILON)
    }

    fn does_the_job_of(&self, other: &Skill, rarity: &impl Fn(&String) -> f32) -> bool {
        // A few words may well agree by chance.
        let trust = |skill: &Skill| 1.0 - 1.0 / (skill.described.len() + 1) as f32;
        let (held, given) = (self.share_of(other, rarity) * trust(other), other.share_of(self, rarity) * trust(self));
        let is_close = held >= TAKEN_IN || (held + given) / 2.0 >= SAME_JOB || self.described == other.described;
        let are_variants = || self.has_a_subject_beside(other) && other.has_a_subject_beside(self);
        self.offer == other.offer || is_close && !are_variants() || self.is_a_copy_of(other)
    }

    /// Whether it dwells on a word of its name that the other only mentions in passing, as skills for PDF and for Word do.
    fn has_a_subject_beside(&self, other: &Skill) -> bool {
        let [own, theirs] = [self, other].map(|skill| text::terms(&skill.entry.whole));
        let count = |terms: &[String], term: &String| terms.iter().filter(|it| *it == term).count();
        self.named.difference(&other.named).any(|term| count(&own, term) >= DWELLS * count(&theirs, term).max(1))
    }

    fn is_a_copy_of(&self, other: &Skill) -> bool {
        // Lengths rule out most pairs, and spare reading their bodies.
        let (a, b) = (self.entry.body.len(), other.entry.body.len());
        if (a.min(b) as f32) < SAME_TEXT * a.max(b) as f32 {
            return false;
        }
        let (a, b) = (self.triples(), other.triples());
        let shared = a.iter().filter(|triple| b.binary_search(triple).is_ok()).count();
        shared as f32 >= SAME_TEXT * (a.len() + b.len() - shared).max(1) as f32
    }

    /// Sorted hashes of each three words in a row.
    fn triples(&self) -> &[u64] {
        self.triples.get_or_init(|| {
            let mut words = Vec::new();
            for part in [&self.entry.description, &self.entry.body] {
                text::words(part, &mut |word| words.push(xxh3_64(word.as_bytes())));
            }
            let joined = |run: &[u64]| run.iter().fold(0, |hash: u64, word| hash.rotate_left(21) ^ word);
            let mut triples: Vec<u64> = words.windows(3).map(joined).collect();
            triples.sort_unstable();
            triples.dedup();
            triples
        })
    }
}
