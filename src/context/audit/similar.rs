//! Skills that do the same job, and skills that cannot be found, as `eval` judges them.

use std::collections::BTreeSet;

use super::{Concern, Finding, Survey};
use crate::entry::Kind;
use crate::index::{self, Counting};
use crate::measure::eval::{finding, flaws};

pub(super) fn skills(survey: &Survey, unknown: &mut Vec<String>) -> Vec<Finding> {
    let skills = &survey.inventory.skills;
    let index = index::build_plain(Kind::Skill, skills, Counting::Estimate);
    let Some(flaws) = index.ok().and_then(|index| flaws::of(&index, skills.iter().collect()).ok()) else {
        unknown.push("which skills repeat each other: they are too many to index at once".to_owned());
        return Vec::new();
    };
    let of_kind = |kind| flaws.iter().filter(move |flaw| flaw.kind == kind);
    let mut groups: Vec<BTreeSet<String>> = Vec::new();
    for flaw in of_kind(finding::Concern::Duplicate) {
        let mut group: BTreeSet<String> = flaw.others.iter().chain([&flaw.skill]).cloned().collect();
        let joined: Vec<_> = groups.extract_if(.., |earlier| !earlier.is_disjoint(&group)).flatten().collect();
        group.extend(joined);
        groups.push(group);
    }
    let duplicates = groups.into_iter().map(Vec::from_iter).map(|ids| {
        let summary = format!("{} skills do the same job", ids.len());
        Finding::new(Concern::NearDuplicates, survey.listed(&ids[1..]), summary, flaws::SET_APART).naming(ids)
    });
    let lost: Vec<String> = of_kind(finding::Concern::Unfindable).map(|flaw| flaw.skill.clone()).collect();
    let unfindable = (!lost.is_empty()).then(|| {
        let summary = format!("{} cannot be found by description", Kind::Skill.counted(lost.len()));
        Finding::new(Concern::Unfindable, survey.listed(&lost), summary, flaws::SAY_MORE).naming(lost)
    });
    duplicates.chain(unfindable).collect()
}
