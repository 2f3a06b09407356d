//! Skills and toolsets that every request pays for and none has used.

use std::collections::{BTreeMap, BTreeSet};

use super::{Amount, Concern, Finding, Layer, Piece, Survey, tools};
use crate::entry::{Entry, Kind};
use crate::text::grouped;

/// Without these an agent cannot reach its skills or our gateway.
const NEEDED: [&str; 3] = ["toolset skills", "toolset terminal", "server skillroute"];
/// Fewer say too little to switch anything off.
const FEWEST_CONVERSATIONS: usize = 5;

/// Whether `text` holds `name` as a whole word.
pub(super) fn names(text: &str, name: &str) -> bool {
    let in_name = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    text.match_indices(name)
        .any(|(at, _)| !text[..at].ends_with(in_name) && !text[at + name.len()..].starts_with(in_name))
}

fn rules_text(survey: &Survey) -> String {
    survey.inventory.rules().map(|piece| piece.text.to_lowercase() + "\n").collect()
}

pub(super) fn skills(survey: &Survey, unknown: &mut Vec<String>) -> Option<Finding> {
    let inventory = survey.inventory;
    let aliases =
        |skill: &Entry| [skill.id.clone(), skill.name.clone(), skill.origin.path.to_string_lossy().into_owned()];
    let is_used = |skill: &&Entry| {
        // Hermes also loads a skill as `category/name`.
        let by_path = skill.group.as_ref().map(|group| format!("{group}/{}", skill.id));
        aliases(skill).into_iter().chain(by_path).any(|alias| inventory.usage.skills.contains(&alias))
    };
    let used = inventory.skills.iter().filter(is_used).count();
    if used == 0 && !inventory.usage.has_skill_record {
        let why = "which skills are unused: no record of their use was found";
        unknown.extend((!inventory.skills.is_empty()).then(|| why.to_owned()));
        return None;
    }
    let rules = rules_text(survey);
    let is_wanted = |skill: &Entry| {
        skill.id == "plan" || inventory.pinned.contains(&skill.id) || names(&rules, &skill.id.to_lowercase())
    };
    let is_listed = |skill: &&Entry| survey.listing.contains_key(skill.id.as_str());
    let unused = inventory.skills.iter().filter(is_listed).filter(|skill| !is_used(skill) && !is_wanted(skill));
    let subjects: Vec<String> = unused.map(|skill| skill.id.clone()).collect();
    (!subjects.is_empty()).then(|| Finding {
        kind: Concern::UnusedSkills,
        size: survey.listed(&subjects),
        summary: format!(
            "{} listed but never used, beside {used} with a recorded use",
            Kind::Skill.counted(subjects.len())
        ),
        subjects,
        remedy: inventory.customs.unused_skills.to_owned(),
    })
}

pub(super) fn toolsets(survey: &Survey, unknown: &mut Vec<String>) -> Vec<Finding> {
    let (inventory, rules) = (survey.inventory, rules_text(survey));
    let mut groups: BTreeMap<&str, Vec<&Piece>> =
        inventory.unsized_toolsets.iter().map(|name| (name.as_str(), Vec::new())).collect();
    for piece in inventory.pieces.iter().filter(|piece| piece.layer == Layer::Tools && !tools::is_built_in(&piece.name))
    {
        groups.entry(&piece.name).or_default().push(piece);
    }
    let called = &inventory.usage.tools;
    if called.is_empty() || inventory.usage.conversations < FEWEST_CONVERSATIONS {
        let why = match called.is_empty() {
            true => "no record of any tool call was found".to_owned(),
            false => format!("fewer than {FEWEST_CONVERSATIONS} conversations are on record"),
        };
        unknown.extend((!groups.is_empty()).then(|| format!("which toolsets are unused: {why}")));
        return Vec::new();
    }
    // Hosts respell a server's name in its tools' names, and Gemini CLI's spelling keeps only its first word apart.
    let plain = |name: &str| name.to_lowercase().replace(['-', '.'], "_");
    let used: BTreeSet<String> = called.iter().map(|tool| plain(&tools::group_of(tool, &inventory.customs))).collect();
    let is_unused = |(group, pieces): &(&str, Vec<&Piece>)| {
        let mut members = pieces.iter().filter_map(|piece| piece.tool.as_ref());
        let name = group.split_once(' ').map_or(*group, |(_, name)| name);
        let is_its_tool = |tool: &String| plain(tool).starts_with(&format!("mcp_{}_", plain(name)));
        let is_called = used.contains(&plain(group)) || called.iter().any(is_its_tool);
        let is_wanted = NEEDED.contains(group) || (group.starts_with("server") && names(&rules, &name.to_lowercase()));
        let is_in_use = |tool: &String| called.contains(tool) || (tool.contains('_') && names(&rules, tool));
        !(is_called || is_wanted || members.any(is_in_use))
    };
    let finding = |(group, pieces): (&str, Vec<&Piece>)| {
        let size: Amount = pieces.iter().map(|piece| survey.tokenizer.amount(piece.size)).sum();
        let remedy = match group.strip_prefix("toolset ") {
            Some(name) => inventory.customs.unused_toolset.replace("NAME", name),
            None => "switch the server off, or put it behind `skillroute serve`, which sends a schema only when needed"
                .to_owned(),
        };
        let unsized_note = if pieces.is_empty() { " (--request gives its size)" } else { "" };
        Finding {
            kind: Concern::UnusedToolset,
            size: Amount { estimated: size.estimated || pieces.is_empty(), ..size },
            summary: format!(
                "{group} has no call in the {} conversations on record{unsized_note}",
                grouped(inventory.usage.conversations)
            ),
            subjects: pieces.iter().filter_map(|piece| piece.tool.clone()).collect(),
            remedy,
        }
    };
    groups.into_iter().filter(is_unused).map(finding).collect()
}
