//! What the names of a list's items and the headings over it say.

use crate::entry::Entry;
use crate::source::field_names::{Names, is_identifier};
use crate::source::listing::Read;
use crate::text::Cues;

/// What stands around the entries, even in a registry.
const FRAME: Names = Names(
    "overview|introduction|about|contents|tableofcontents|usage|howtouse|installation|install|license|contributing|notes|\
     references|seealso|changelog|gettingstarted|quickstart|prerequisites|requirements|examples|example|faq|legend|\
     개요|소개|목차|설치|사용법|참고|概要|はじめに|目次|インストール|使い方|概述|简介|目录|安装|使用方法|注意事项",
);
const RULES: Cues = Cues("rules|conventions|guidelines|규칙|ルール|规则|规范|reglas|convenciones");
/// A name is a few words; a longer start of a bullet is a sentence.
pub(super) const NAME_WORDS: usize = 6;

pub(super) fn is_frame(name: &str) -> bool {
    !is_identifier(name) && FRAME.has(name)
}

/// The frame, or the rules for using the entries.
pub(super) fn is_aside(name: &str) -> bool {
    is_frame(name) || !is_identifier(name) && RULES.are_in(name)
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

/// Whether an item has a name, as opposed to a sentence, and something to be found by.
pub(super) fn is_described((_, item): &Read) -> bool {
    item.as_ref().is_ok_and(|(entry, pointer)| {
        let is_name = entry.id.split_whitespace().count() <= NAME_WORDS && !entry.id.ends_with(['.', '?', '。', '？']);
        is_name && (!entry.description.is_empty() || !entry.keywords.is_empty() || pointer.is_some())
    })
}
