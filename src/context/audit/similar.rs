//! Skills that nearly repeat each other, and skills that their own description does not find.

use std::collections::BTreeMap;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::{Concern, Finding, Survey};
use crate::entry::{Entry, Kind};
use crate::index::{self, Counting};
use crate::route::{self, rank};
use crate::text;

/// As deep as `eval` looks into the bare ranking.
const DEPTH: usize = 5;
/// The share of their word triples that two near-duplicates have in common.
const OVERLAP: f64 = 0.9;
/// Enough where the descriptions agree. Where they differ, so much is only the boilerplate of generated skills.
const LESSER_OVERLAP: f64 = 0.7;

pub(super) fn skills(survey: &Survey, unknown: &mut Vec<String>) -> Vec<Finding> {
    let skills: Vec<Entry> = survey.inventory.skills.iter().filter(|skill| !skill.manual).cloned().collect();
    let Ok(index) = index::build_plain(Kind::Skill, &skills, Counting::Estimate) else {
        unknown.push("which skills repeat each other: they are too many to index at once".to_owned());
        return Vec::new();
    };
    let search = |query: &str| -> Vec<usize> {
        let ranking = rank::rank(&index, &route::bounded(query), DEPTH);
        ranking.map_or_else(|_| Vec::new(), |ranking| ranking.top.iter().map(|(at, _)| *at).collect())
    };
    let found: Vec<Vec<usize>> = skills.par_iter().map(|skill| search(&skill.description)).collect();
    let words: Vec<Vec<u64>> = skills.par_iter().map(|skill| shingles(&[&skill.description], 1)).collect();
    let triples: Vec<Vec<u64>> = skills.par_iter().map(|it| shingles(&[&it.description, &it.body], 3)).collect();
    let are_twins = |&(a, b): &(usize, usize)| {
        let least = if overlap(&words[a], &words[b]) >= OVERLAP { LESSER_OVERLAP } else { OVERLAP };
        a != b && overlap(&triples[a], &triples[b]) >= least
    };
    let twins = |(at, found): (usize, &Vec<usize>)| -> Vec<(usize, usize)> {
        found.iter().map(|&other| (at, other)).filter(are_twins).collect()
    };
    let clusters = clusters(skills.len(), found.par_iter().enumerate().flat_map(twins).collect());
    let is_lost = |at: &usize| !found[*at].contains(at) && !clusters.iter().any(|cluster| cluster.contains(at));
    let lost: Vec<String> = (0..skills.len()).filter(is_lost).map(|at| skills[at].id.clone()).collect();
    let duplicates = clusters.iter().map(|cluster| {
        let subjects: Vec<String> = cluster.iter().map(|&at| skills[at].id.clone()).collect();
        Finding {
            kind: Concern::NearDuplicates,
            size: survey.listed(&subjects[1..]),
            summary: format!("{} skills have nearly the same text", subjects.len()),
            subjects,
            remedy: "keep one, or merge them and say in the description when each variant applies".to_owned(),
        }
    });
    let unfindable = (!lost.is_empty()).then(|| Finding {
        kind: Concern::Unfindable,
        size: survey.listed(&lost),
        summary: format!("{} not among the first {DEPTH} for their own description", Kind::Skill.counted(lost.len())),
        subjects: lost.clone(),
        remedy: "write a description that says what sets the skill apart, in the words that a request would use"
            .to_owned(),
    });
    duplicates.chain(unfindable).collect()
}

/// Sorted hashes of each `length` words in a row.
fn shingles(texts: &[&str], length: usize) -> Vec<u64> {
    let mut words = Vec::new();
    for part in texts {
        text::words(part, &mut |word| words.push(xxh3_64(word.as_bytes())));
    }
    let joined = |run: &[u64]| run.iter().fold(0, |hash: u64, word| hash.rotate_left(21) ^ word);
    let mut shingles: Vec<u64> = words.windows(length).map(joined).collect();
    shingles.sort_unstable();
    shingles.dedup();
    shingles
}

fn overlap(a: &[u64], b: &[u64]) -> f64 {
    let shared = a.iter().filter(|triple| b.binary_search(triple).is_ok()).count();
    shared as f64 / (a.len() + b.len() - shared).max(1) as f64
}

/// The groups that `pairs` join, each in rising order.
fn clusters(count: usize, pairs: Vec<(usize, usize)>) -> Vec<Vec<usize>> {
    let mut parent: Vec<usize> = (0..count).collect();
    let root = |parent: &[usize], mut at: usize| {
        while parent[at] != at {
            at = parent[at];
        }
        at
    };
    for (a, b) in pairs {
        let (a, b) = (root(&parent, a), root(&parent, b));
        parent[a.max(b)] = a.min(b);
    }
    let mut groups: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    (0..count).for_each(|at| groups.entry(root(&parent, at)).or_default().push(at));
    groups.into_values().filter(|group| group.len() > 1).collect()
}
