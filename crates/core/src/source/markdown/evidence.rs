//! Whether names and headings are those of a registry, or those of a document.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lines::{Part, bullet_text, heading, lines_of};
use crate::entry::Entry;
use crate::source::item::Read;
use crate::source::vocabulary::{Names, announces_skills, is_identifier};
use crate::text::Cues;

/// What stands around the entries, even in a registry.
const FRAME: Names = Names(
    "overview|introduction|about|contents|tableofcontents|usage|howtouse|installation|install|license|contributing|notes|\
     references|seealso|changelog|gettingstarted|quickstart|prerequisites|requirements|examples|example|faq|legend|\
     개요|소개|목차|설치|사용법|참고|概要|はじめに|目次|インストール|使い方|概述|简介|目录|安装|使用方法|注意事项",
);
/// What a document's sections are called. A skill may be called so too.
const CHAPTERS: Names = Names(
    "setup|testing|tests|build|building|development|configuration|options|features|architecture|structure|\
     projectstructure|projectoverview|codestyle|style|commands|workflow|steps|instructions|troubleshooting|summary|\
     background|motivation|goals|purpose|context|scope|status|details|description|parameters|inputs|output|outputs|\
     resources|links|credits|authors|added|changed|fixed|removed|unreleased|conclusion|nextsteps|bestpractices|whentouse|\
     user|assistant|human|you|chatgpt|설정|테스트|구조|設定|テスト|構成|配置|测试",
);
const RULES: Cues = Cues("rules|conventions|guidelines|규칙|ルール|规则|规范|reglas|convenciones");
/// How a skill says when it applies, or gives its reader a role.
const OCCASIONS: Cues = Cues(
    "use when|use it when|use this when|use whenever|use this skill|use this for|use it for|use for|when to use|\
     when the user|when asked|act as|사용 시점|때 사용*|ときに使*|場合に使*|时使用|使用场景",
);
/// What the part of a skill that tells how is called.
const STEPS: Cues = Cues("steps|instructions|procedure|process|workflow|checklist|절차|단계|手順|步骤|pasos");
/// A name is a few words; a longer start of a bullet is a sentence.
pub(super) const NAME_WORDS: usize = 6;
/// Room for a title, categories and a word of introduction.
const FRAME_BYTES: usize = 300;
/// A few paragraphs before a list may be longer than the list.
const INTRODUCTION_BYTES: usize = 1500;
/// Room for a title and one sentence.
const TITLE_BYTES: usize = 120;
/// A longer section is a chapter, unless something else speaks for it.
const PLAIN_ENTRY_BYTES: usize = 500;

pub(super) fn is_frame(name: &str) -> bool {
    !is_identifier(name) && FRAME.has(name)
}

pub(super) fn is_rules(name: &str) -> bool {
    !is_identifier(name) && RULES.are_in(name)
}

pub(super) fn is_chapter(name: &str) -> bool {
    is_frame(name) || is_rules(name) || !is_identifier(name) && CHAPTERS.has(name)
}

pub(super) fn most(some: usize, all: usize) -> bool {
    2 * some > all
}

pub(super) fn entries(items: &[Read]) -> impl Iterator<Item = &Entry> {
    items.iter().filter_map(|(_, item)| Some(&item.as_ref().ok()?.0))
}

/// Whether most entries have a name that passes the test.
pub(super) fn mostly_named(items: &[Read], test: impl Fn(&str) -> bool) -> bool {
    most(entries(items).filter(|entry| test(&entry.id)).count(), entries(items).count())
}

pub(super) fn points_to_a_skill((_, item): &Read) -> bool {
    let is_skill = |path: &String| path.to_ascii_lowercase().ends_with("skill.md");
    item.as_ref().is_ok_and(|(_, pointer)| pointer.as_ref().is_some_and(is_skill))
}

/// Neither a sentence, nor a question, a version, a date or a numbered step.
fn is_a_name(name: &str) -> bool {
    let is_numbered = name.split_whitespace().any(|word| {
        let word = word.trim_start_matches(['[', 'v', '(']);
        word.starts_with(|c: char| c.is_ascii_digit()) && (word.contains(['.', ':']) || word.matches('-').count() > 1)
    });
    name.split_whitespace().count() <= NAME_WORDS && !name.ends_with(['.', '?', '。', '？']) && !is_numbered
}

/// What a file is like around its entries.
pub(super) struct Setting<'a> {
    /// Its title or its name says that it lists skills.
    is_announced: bool,
    /// Its headings, but for those inside an entry.
    headings: Vec<&'a str>,
    bytes: usize,
    /// Those of the prose that opens the file, if it is short enough for an introduction.
    introduction_bytes: usize,
}

impl<'a> Setting<'a> {
    /// `inside` has the numbers of the items' lines.
    pub fn of(items: &[Read], inside: &FxHashSet<usize>, parts: &'a [Part], is_announced: bool) -> Self {
        let names: FxHashSet<usize> = items.iter().map(|(line, _)| *line).collect();
        let is_outside =
            |part: &&Part| !inside.contains(&part.lines[0].number) || names.contains(&part.lines[0].number);
        let headings = parts.iter().filter(is_outside).map(|part| part.name.as_str()).filter(|it| !it.is_empty());
        let opening = parts.iter().take_while(|part| part.name.is_empty()).flat_map(|part| part.lines);
        let opening = opening.take_while(|line| !inside.contains(&line.number) && !line.in_code);
        let opening_bytes = opening.map(|line| line.text.len()).sum();
        Setting {
            is_announced,
            headings: headings.collect(),
            bytes: parts.iter().flat_map(|part| part.lines).map(|line| line.text.len()).sum(),
            introduction_bytes: if opening_bytes <= INTRODUCTION_BYTES { opening_bytes } else { 0 },
        }
    }
}

fn bytes_of(items: &[Read]) -> usize {
    entries(items).map(|entry| entry.description.len().max(entry.whole.len())).sum()
}

/// Identifiers with descriptions and nothing else, which outweighs a file name such as `security.md`.
pub(super) fn is_bare_registry(items: &[Read], setting: &Setting) -> bool {
    let is_entry = |entry: &&Entry| {
        let is_chapter = entry.whole.starts_with('#') && (FRAME.has(&entry.id) || CHAPTERS.has(&entry.id));
        is_identifier(&entry.id) && !entry.id.contains(['.', '/']) && !is_chapter && !entry.whole.contains("```")
    };
    let heading_bytes: usize = setting.headings.iter().map(|name| name.len()).sum();
    items.len() > 1
        && entries(items).filter(is_entry).count() == items.len()
        && setting.headings.iter().all(|name| is_a_name(name) && !is_chapter(name))
        && setting.bytes <= bytes_of(items) + heading_bytes + TITLE_BYTES
}

/// The labels of a section's parts, if one of those parts is its instructions.
fn shape_of(entry: &Entry) -> Option<Vec<String>> {
    let mut shape = Vec::new();
    for line in lines_of(&entry.whole).iter().skip(1).filter(|line| !line.in_code) {
        let is_step = bullet_text(line).is_some() && line.text.starts_with(|c: char| c.is_ascii_digit());
        let label = || line.text.split_once([':', '：']).map(|(label, _)| label).filter(|it| STEPS.are_in(it));
        let label = heading(line).map(|(_, title)| title).or_else(label).filter(|it| is_a_name(it));
        shape.extend(label.or(is_step.then_some("steps")).map(str::to_lowercase));
    }
    shape.dedup();
    shape.iter().any(|label| STEPS.are_in(label)).then_some(shape)
}

/// Long sections are no chapters if nearly all say when to use them, or give their instructions in one shape.
fn are_playbooks(items: &[Read]) -> bool {
    let sections = || entries(items).filter(|entry| entry.whole.starts_with('#'));
    let says_when = |entry: &&Entry| {
        OCCASIONS.are_in(&entry.description)
            || entry
                .whole
                .lines()
                .any(|line| OCCASIONS.open(&line.trim_start_matches(['#', '*', '-', '_', ' ']).to_lowercase()))
    };
    let mut shapes: FxHashMap<Vec<String>, usize> = FxHashMap::default();
    sections().filter_map(shape_of).for_each(|shape| *shapes.entry(shape).or_default() += 1);
    let alike = shapes.into_values().max().filter(|&alike| alike > 2).unwrap_or(0);
    3 * alike.max(sections().filter(says_when).count()) >= 2 * items.len()
}

/// For items that neither point to skills nor stand under a heading that says so: a plain registry is a run of names
/// with descriptions, and little else.
pub(super) fn is_plain_registry(items: &[Read], setting: &Setting) -> bool {
    let count = |test: &dyn Fn(&Entry) -> bool| entries(items).filter(|entry| test(entry)).count();
    let all = count(&|_| true);
    let has_identifiers = mostly_named(items, is_identifier);
    let pointing = items.iter().filter(|(_, item)| matches!(item, Ok((_, Some(_))))).count();
    let described = count(&|entry| !entry.description.is_empty() || !entry.keywords.is_empty());
    let distinct = entries(items).map(|entry| &entry.id).collect::<FxHashSet<_>>().len();
    let odd = count(&|entry| !is_a_name(&entry.id));
    if !most(described.max(pointing), all) || most(odd, all) || all > 3 && !most(distinct, all) {
        return false;
    }
    // A chapter opens with a lead-in or a list, where an entry opens with its description.
    let chaptered = count(&|entry| {
        let opening = entry.whole.lines().skip(1).map(str::trim).find(|line| !line.is_empty());
        let leads_in =
            |line: &str| line.trim_end_matches('*').ends_with([':', '：']) || entry.description.starts_with("- ");
        entry.whole.starts_with('#') && opening.is_none_or(leads_in)
    });
    let frames = setting.headings.iter().filter(|name| is_frame(name)).count();
    if setting.is_announced {
        let are_titles = mostly_named(items, announces_skills);
        return has_identifiers || frames <= 1 + all / 4 && 4 * odd <= all && !are_titles && !most(chaptered, all);
    }
    let chapters = setting.headings.iter().filter(|name| is_chapter(name)).count();
    let bytes = bytes_of(items);
    if has_identifiers {
        // Rules for using a list are no sign of a document.
        let share = if setting.headings.iter().any(|name| is_chapter(name) && !is_rules(name)) { 3 } else { 6 };
        let is_one_run = all > 2 && chapters == 0 && count(&|entry| is_identifier(&entry.id)) == items.len();
        let weighed = setting.bytes - if is_one_run { setting.introduction_bytes } else { 0 };
        return share * bytes > weighed && (chapters < 2 || !most(chapters, setting.headings.len()));
    }
    // One skill among plain ones may be called "Testing".
    let unlike = chapters - usize::from(chapters == 1 && all > 2) + odd + (items.len() - all);
    let are_short = bytes < all * PLAIN_ENTRY_BYTES && 2 * count(&|entry| entry.whole.contains("```")) < all;
    all > 1
        && 4 * count(&|entry| is_chapter(&entry.id)) < 3 * all
        && 4 * chaptered <= all
        && setting.bytes < bytes + FRAME_BYTES.max(bytes / 3)
        && (are_short && 8 * unlike <= all || 3 * unlike <= all && are_playbooks(items))
}
