//! Rules and skills that send the agent to a skill or file that is not there.
//!
//! Only explicit references count. A path in a code block, or one that a skill has yet to write, is not one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Concern, Finding, Survey};
use crate::context::prose::prose_lines;
use crate::entry::Entry;
use crate::files::data::{as_list, field};
use crate::source::frontmatter;
use crate::text::Cues;

/// The folders in which a skill brings its own files.
const BUNDLED: [&str; 4] = ["references/", "scripts/", "assets/", "templates/"];
/// On such a line, a path is an example or an output.
const NOT_YET_THERE: Cues = Cues(
    "e.g|example*|such as|like|creat*|writ*|save*|generat*|output*|add|if|when present|optional*|never|not|don't|예:|예시|생성|例|作成",
);

/// On such a line, a skill is gone on purpose.
const RETIRED: Cues = Cues("supersede*|replaces|replaced|formerly|deprecated|renamed|no longer|대체");

const SKILL_IN_OTHER_LANGUAGES: [&str; 3] = ["스킬", "スキル", "技能"];
const ASKS_FOR_A_SKILL: [&str; 9] = ["use", "using", "run", "load", "invoke", "call", "follow", "with", "via"];
const ANY_SKILL: [&str; 14] = [
    "right",
    "relevant",
    "appropriate",
    "matching",
    "best",
    "same",
    "correct",
    "corresponding",
    "proper",
    "new",
    "existing",
    "following",
    "specific",
    "whole",
];

enum Target {
    File(String),
    Skill(String),
}

/// A reference to nothing, and the line that holds it.
struct Break<'a> {
    document: &'a Document<'a>,
    is_file: bool,
    target: String,
    line: String,
}

struct Document<'a> {
    name: String,
    text: &'a str,
    /// Where its paths may start. The first is its own folder.
    bases: Vec<PathBuf>,
    skill: Option<&'a Entry>,
}

pub(super) fn broken(survey: &Survey) -> Vec<Finding> {
    let inventory = survey.inventory;
    let rules = inventory.rules().filter_map(|piece| {
        let bases = [piece.path.as_ref()?.parent()?.to_owned()].into_iter().chain(inventory.project.clone()).collect();
        Some(Document { name: piece.name.clone(), text: &piece.text, bases, skill: None })
    });
    let skills = inventory.skills.iter().filter(|skill| skill.origin.item.is_none()).map(|skill| {
        // Skills of one plugin or repository share files in the folders above them.
        let bases = skill.origin.path.ancestors().skip(1).take(4).map(Path::to_owned).chain(inventory.project.clone());
        Document { name: skill.id.clone(), text: &skill.body, bases: bases.collect(), skill: Some(skill) }
    });
    let known: BTreeSet<String> = inventory.skills.iter().flat_map(spellings).collect();
    let documents: Vec<Document> = rules.chain(skills).collect();
    let breaks: Vec<Break> = documents.par_iter().flat_map(|document| check(document, &known, survey)).collect();
    // A library that was copied without its skills' files would otherwise bury every other finding.
    let mut groups: BTreeMap<String, Vec<&Break>> = BTreeMap::new();
    for broken in &breaks {
        let summary = match broken.document.skill {
            None => format!("{} refers to what is not there", broken.document.name),
            Some(_) if broken.is_file => "skills refer to files that are not there".to_owned(),
            Some(_) => "skills refer to skills that are not there".to_owned(),
        };
        groups.entry(summary).or_default().push(broken);
    }
    groups.into_iter().map(|(summary, breaks)| finding(summary, &breaks, survey)).collect()
}

fn finding(summary: String, breaks: &[&Break], survey: &Survey) -> Finding {
    let subject = |broken: &&Break| match broken.document.skill {
        Some(skill) => format!("{} → {}", skill.id, broken.target),
        None => broken.target.clone(),
    };
    let mut lines: Vec<&str> = breaks.iter().map(|broken| broken.line.as_str()).collect();
    lines.dedup();
    // A skill's body is no fixed input. What every request pays for a broken skill is its line in the listing.
    let mut skills: Vec<String> = breaks.iter().filter_map(|broken| Some(broken.document.skill?.id.clone())).collect();
    skills.dedup();
    let size = if skills.is_empty() { survey.tokenizer.count(&lines.join("\n")) } else { survey.listed(&skills) };
    let subjects: BTreeSet<String> = breaks.iter().map(subject).collect();
    let remedy = "restore or enable what is named, or remove the reference";
    Finding::new(Concern::BrokenReference, size, summary, remedy).naming(subjects)
}

fn spellings(skill: &Entry) -> Vec<String> {
    let folder = skill.origin.path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    [skill.id.as_str(), &skill.name, &folder].map(bare_name).into()
}

/// Without a plugin's or category's prefix.
fn bare_name(name: &str) -> String {
    name.rsplit([':', '/']).next().unwrap_or(name).to_lowercase()
}

fn check<'a>(document: &'a Document, known: &BTreeSet<String>, survey: &Survey) -> Vec<Break<'a>> {
    let inventory = survey.inventory;
    let problem = |target: &Target| match target {
        Target::File(path) => (!exists(path, document, &inventory.skills)).then(|| format!("{path} (missing)")),
        Target::Skill(name) if known.contains(&bare_name(name)) => None,
        Target::Skill(name) if inventory.disabled.iter().any(|id| bare_name(id) == bare_name(name)) => {
            Some(format!("skill {name} (disabled)"))
        }
        Target::Skill(name) => {
            (inventory.has_every_skill || !known.is_empty()).then(|| format!("skill {name} (missing)"))
        }
    };
    let related = document.skill.map(related_skills).unwrap_or_default();
    let related = related.iter().map(|name| (name.as_str(), vec![Target::Skill(name.clone())]));
    let targets = |line| (line, targets_in(line, document.skill.is_some(), &inventory.disabled));
    let mut breaks = Vec::new();
    for (line, targets) in prose_lines(document.text).map(targets).chain(related) {
        for target in &targets {
            let is_file = matches!(target, Target::File(_));
            let problem = problem(target).filter(|_| is_file || !RETIRED.are_in(line));
            breaks.extend(problem.map(|target| Break { document, is_file, target, line: line.to_owned() }));
        }
    }
    breaks
}

fn exists(path: &str, document: &Document, skills: &[Entry]) -> bool {
    if let Some(in_home) = path.strip_prefix("~/") {
        return std::env::home_dir().is_none_or(|home| home.join(in_home).exists());
    }
    // "`scripts/run.py` of the deploy skill" is that skill's file.
    let in_named_skill = |skill: &Entry| {
        super::unused::names(document.text, &skill.id) && skill.origin.path.with_file_name(path).exists()
    };
    document.bases.iter().any(|base| base.join(path).exists()) || skills.iter().any(in_named_skill)
}

fn related_skills(skill: &Entry) -> Vec<String> {
    let fields = frontmatter::parse(&skill.whole).fields;
    let nested = fields
        .get("metadata")
        .and_then(|metadata| metadata.as_object()?.values().find_map(|own| own.get("related_skills")));
    let names = nested.or_else(|| field(&fields, &["related_skills"])).map(as_list).unwrap_or_default();
    names
        .iter()
        .flat_map(|names| names.split(','))
        .map(|name| name.trim().to_owned())
        .filter(|name| is_skill_name(name))
        .collect()
}

fn targets_in(line: &str, in_skill: bool, disabled: &BTreeSet<String>) -> Vec<Target> {
    let mut targets = Vec::new();
    let is_firm = || !NOT_YET_THERE.are_in(&line.split('`').step_by(2).collect::<String>());
    // Text and code spans take turns.
    let pieces: Vec<&str> = line.split('`').collect();
    for (at, piece) in pieces.iter().enumerate() {
        if at % 2 == 0 {
            let links = piece.split("](").skip(1).filter_map(|rest| rest.split([')', '#', ' ']).next());
            let imports = piece
                .split_whitespace()
                .filter_map(|word| word.strip_prefix('@'))
                .filter(|it| !in_skill && it.ends_with(".md"));
            targets.extend(
                links.chain(imports).filter(|path| is_path(path)).map(|path| Target::File(path.replace("%20", " "))),
            );
            continue;
        }
        let is_file =
            if in_skill { BUNDLED.iter().any(|folder| piece.starts_with(folder)) } else { piece.contains('/') };
        if is_file && is_path(piece) && is_firm() {
            targets.push(Target::File((*piece).to_owned()));
        }
        let (before, after) =
            (pieces[at - 1].trim_end_matches([' ', '*']).to_lowercase(), pieces.get(at + 1).unwrap_or(&""));
        let after = after.trim_start_matches([' ', '*']);
        let is_called_skill = before.rsplit(' ').next() == Some("skill")
            || (after.starts_with("skill") && !after.starts_with("skills"))
            || SKILL_IN_OTHER_LANGUAGES.iter().any(|word| after.starts_with(word));
        let name = piece.trim_start_matches(['/', '$']);
        if is_called_skill && is_skill_name(name) {
            targets.push(Target::Skill(name.to_owned()));
        }
    }
    if !in_skill {
        // A one-word id such as `slack` is also an ordinary word.
        let is_named = |id: &&String| {
            super::unused::names(line, id)
                && (id.contains('-') || [format!("`{id}`"), format!("{id} skill")].iter().any(|it| line.contains(it)))
        };
        targets.extend(disabled.iter().filter(is_named).map(|id| Target::Skill(id.clone())));
        targets.extend(plain_names(line).into_iter().map(Target::Skill));
    }
    targets
}

/// Skills that a line names without any marks, as in "use the deploy skill" or "run skill tide-report".
fn plain_names(line: &str) -> Vec<String> {
    let words: Vec<&str> = line.split_whitespace().map(|it| it.trim_matches(|c| ".,;:()*\"'".contains(c))).collect();
    let word = |at: Option<usize>| at.and_then(|at| words.get(at)).map_or(String::new(), |it| it.to_lowercase());
    let is_named = |(at, name): &(usize, &&str)| {
        let [verb, before, after] = [at.checked_sub(2), at.checked_sub(1), Some(at + 1)].map(word);
        let is_asked = |verb: &str| ASKS_FOR_A_SKILL.contains(&verb);
        // "The domain-specific skill" names none, but is rare beside "the tide-report skill".
        let is_compound = name.contains('-')
            && (after == "skill" && (before == "the" || is_asked(&before))
                || before == "skill"
                || SKILL_IN_OTHER_LANGUAGES.iter().any(|word| after.starts_with(word)));
        let is_single = is_asked(&verb) && before == "the" && after == "skill" && !ANY_SKILL.contains(name);
        is_skill_name(name) && (is_compound || is_single)
    };
    words.iter().enumerate().filter(is_named).map(|(_, name)| (*name).to_owned()).collect()
}

fn is_skill_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-:".contains(c))
}

/// A relative path to a file with an extension, and no placeholder or address.
fn is_path(text: &str) -> bool {
    let extension = Path::new(text).extension().and_then(|it| it.to_str()).unwrap_or_default();
    extension.starts_with(char::is_alphabetic)
        && extension.len() <= 5
        && !text.starts_with('/')
        && !["path/to", "...", "www.", ".com/", ".org/", ".io/"].iter().any(|mark| text.contains(mark))
        && text.chars().all(|c| c.is_alphanumeric() || "-_./~%".contains(c))
}
