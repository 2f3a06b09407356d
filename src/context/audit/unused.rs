//! Skills and toolsets that every request pays for and none has used.

use std::collections::BTreeSet;

use super::{Concern, Finding, Piece, Survey, tools};
use crate::entry::{Entry, Kind};
use crate::text::grouped;

/// Less says too little to switch anything off.
const FEWEST_CONVERSATIONS: usize = 20;
const FEWEST_DAYS: u64 = 7;
/// A server with one of these in its name may be what the agent works with.
const NEEDED: [&str; 5] = ["skillroute", "file", "shell", "terminal", "memory"];

/// Whether `text` holds `name` as a whole word.
pub(super) fn names(text: &str, name: &str) -> bool {
    let in_name = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    text.match_indices(name)
        .any(|(at, _)| !text[..at].ends_with(in_name) && !text[at + name.len()..].starts_with(in_name))
}

pub(super) fn findings(survey: &Survey, unknown: &mut Vec<String>) -> Vec<Finding> {
    let (inventory, usage) = (survey.inventory, &survey.inventory.usage);
    let days = usage.days.first().zip(usage.days.last()).map_or(0, |(first, last)| last - first + 1);
    let record = format!("{} conversations over {days} days", grouped(usage.conversations));
    if usage.conversations < FEWEST_CONVERSATIONS || days < FEWEST_DAYS {
        let why = format!(
            "what goes unused. That takes {FEWEST_CONVERSATIONS} conversations over {FEWEST_DAYS} days, and the record \
             has {} over {days}",
            usage.conversations
        );
        unknown.extend((!inventory.skills.is_empty() || inventory.has_every_skill).then_some(why));
        return Vec::new();
    }
    let rules: String = inventory.rules().map(|piece| piece.text.to_lowercase() + "\n").collect();
    // With no call at all on record, we may have failed to read them.
    let unused_tools = || [toolsets(survey, &rules, &record), servers(survey, &rules, &record)];
    let unused_tools = (!usage.tools.is_empty()).then(unused_tools).into_iter().flatten();
    unused_tools.chain([skills(survey, &rules, &record)]).flatten().collect()
}

fn skills(survey: &Survey, rules: &str, record: &str) -> Option<Finding> {
    let inventory = survey.inventory;
    let is_used = |skill: &Entry| {
        // Hermes also loads a skill as `category/name`.
        let by_path = skill.group.as_ref().map(|group| format!("{group}/{}", skill.id));
        let aliases = [skill.id.clone(), skill.name.clone(), skill.origin.path.to_string_lossy().into_owned()];
        aliases.into_iter().chain(by_path).any(|alias| inventory.usage.skills.contains(&alias))
    };
    let is_wanted = |skill: &Entry| {
        skill.id == "plan" || inventory.pinned.contains(&skill.id) || names(rules, &skill.id.to_lowercase())
    };
    let unused = inventory.skills.iter().filter(|skill| !skill.manual && !is_used(skill) && !is_wanted(skill));
    let subjects: Vec<String> = unused.map(|skill| skill.id.clone()).collect();
    subjects.first()?;
    let summary = format!("Switch off {} not used in {record}", Kind::Skill.counted(subjects.len()));
    let finding =
        Finding::new(Concern::UnusedSkills, survey.listed(&subjects), summary, inventory.customs.unused_skills);
    Some(survey.lever(finding.naming(subjects), Some("those skills".to_owned())))
}

fn toolsets(survey: &Survey, rules: &str, record: &str) -> Option<Finding> {
    let (inventory, all) = (survey.inventory, survey.inventory.customs.toolsets);
    let used: BTreeSet<String> = inventory.usage.tools.iter().map(|tool| tools::group_of(tool, all)).collect();
    let (mut unused, mut abilities, mut pieces) = (Vec::new(), Vec::new(), Vec::<&Piece>::new());
    for (name, _, ability) in all.iter().filter(|(.., ability)| !ability.is_empty()) {
        let group = format!("toolset {name}");
        let members = inventory.pieces.iter().filter(|piece| piece.name == group);
        let is_in_rules = members.clone().filter_map(|piece| piece.tool.as_ref()).any(|tool| names(rules, tool));
        if members.clone().next().is_some() && !used.contains(&group) && !is_in_rules {
            unused.push(*name);
            abilities.push(*ability);
            pieces.extend(members);
        }
    }
    unused.first()?;
    let summary = format!("Switch off the toolsets not used in {record}");
    let command = format!("{} {}", inventory.switch_off_command, unused.join(" "));
    let finding = Finding::new(Concern::UnusedToolset, survey.size_of(pieces.into_iter()), summary, command);
    Some(survey.lever(finding.naming(unused.into_iter().map(str::to_owned)), Some(abilities.join(", "))))
}

fn servers(survey: &Survey, rules: &str, record: &str) -> Option<Finding> {
    let inventory = survey.inventory;
    let is_unused = |server: &&String| {
        let name = server.to_lowercase();
        let is_called = inventory.usage.tools.iter().any(|tool| tools::is_of_server(tool, server));
        !(is_called || NEEDED.iter().any(|word| name.contains(word)) || names(rules, &name))
    };
    let subjects: Vec<String> = inventory.servers.iter().filter(is_unused).cloned().collect();
    subjects.first()?;
    let is_theirs = |tool: &String| subjects.iter().any(|server| tools::is_of_server(tool, server));
    let mut size = survey.size_of(inventory.pieces.iter().filter(|piece| piece.tool.as_ref().is_some_and(is_theirs)));
    size.estimated |= size.bytes == 0;
    let summary = format!("Switch off the MCP servers not used in {record}");
    let finding = Finding::new(Concern::UnusedToolset, size, summary, "remove them from the host's settings");
    let finding = finding.naming(subjects);
    // Holding their schemas back gains as much, and loses nothing.
    let is_lever = inventory.sends_servers() && !inventory.can_defer;
    Some(if is_lever { survey.lever(finding, Some("their tools".to_owned())) } else { finding })
}
