//! A file of many memories: entries between `§` lines, or else bullets, paragraphs and table rows under headings.
//!
//! An item's id comes from its words, so that adding, moving or annotating items changes no id.

use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use super::blocks::{Block, BlockKind, HEADING_CHARS, LEAD_IN, blocks};
use super::{dates, facts};
use crate::entry::{Entry, Item, Kind, MemoryFacts, Origin};
use crate::text;

/// Headings that say nothing about what stands under them.
const PLAIN_HEADINGS: [&str; 14] = [
    "memory",
    "memories",
    "memory.md",
    "user.md",
    "memory index",
    "long-term memory",
    "notes",
    "facts",
    "general",
    "misc",
    "other",
    "메모",
    "メモ",
    "记忆",
];
/// Shorter bullets are the parts of one note, such as a packing list. Bytes, since a CJK character says more.
const STATEMENT_BYTES: usize = 24;

pub(super) struct Layout {
    pub is_separated: bool,
    blocks: Vec<Block>,
}

/// What a heading says of the items under it.
struct Section {
    level: usize,
    title: String,
    facts: MemoryFacts,
}

impl Layout {
    /// `lines_before` is the length of the frontmatter.
    pub fn of(body: &str, lines_before: usize) -> Layout {
        let lines: Vec<(usize, &str)> = (lines_before + 1..).zip(body.lines()).collect();
        let is_separator = |(_, text): &(usize, &str)| text.trim() == "§";
        if !lines.iter().any(is_separator) {
            return Layout { is_separated: false, blocks: blocks(&lines) };
        }
        let entry = |lines: &[(usize, &str)]| {
            let (line, _) = *lines.iter().find(|(_, text)| !text.trim().is_empty())?;
            let text = lines.iter().map(|(_, text)| *text).collect::<Vec<_>>().join("\n");
            Some(Block { kind: BlockKind::Paragraph, line, text })
        };
        Layout { is_separated: true, blocks: lines.split(is_separator).filter_map(entry).collect() }
    }

    pub fn items(&self) -> usize {
        self.blocks.iter().filter(|block| !block.is_heading()).count()
    }

    /// Whether there is a list or a table, or several sections, rather than the prose of one note.
    pub fn has_several(&self) -> bool {
        let opens_section = |pair: &&[Block]| pair[0].is_heading() && !pair[1].is_heading();
        self.blocks.iter().any(|block| !block.is_heading() && block.kind != BlockKind::Paragraph)
            || self.blocks.windows(2).filter(opens_section).count() > 1
    }

    /// Whether there is nothing but headings and bullets, and most bullets can stand alone.
    pub fn is_only_statements(&self) -> bool {
        let items = || self.blocks.iter().filter(|block| !block.is_heading());
        let statements = items().filter(|block| block.text.len() >= STATEMENT_BYTES).count();
        items().all(|block| block.kind == BlockKind::Bullet) && statements > 1 && 2 * statements > items().count()
    }

    /// `topic` stands in for a heading where an item has none.
    pub fn entries(&self, path: &Path, shared: &MemoryFacts, topic: Option<&str>) -> Vec<Entry> {
        let topic = topic.map(|topic| Section::new(0, topic, shared).title).unwrap_or_default();
        let (mut entries, mut sections) = (Vec::new(), Vec::<Section>::new());
        for block in &self.blocks {
            match block.kind {
                BlockKind::Heading(level) => sections.retain(|section| section.level < level),
                BlockKind::Paragraph | BlockKind::Row => sections.retain(|section| section.level < LEAD_IN),
                BlockKind::Bullet | BlockKind::Step => {}
            }
            let inherited = sections.last().map_or(shared, |section| &section.facts);
            if let BlockKind::Heading(level) = block.kind {
                sections.push(Section::new(level, &block.text, inherited));
                continue;
            }
            let mut facts = inherited.clone();
            let (words, id) = facts::take_inline(&block.text, &mut facts);
            // An emoji or `???` says something, where a stray dash or an empty checkbox does not.
            let is_sign = |c: char| !"-*_+=~.:|>#`[] ".contains(c) || self.is_separated;
            let is_blank = !words.contains(char::is_alphanumeric) && !text::one_line(&words).contains(is_sign);
            if is_blank || is_unfilled(block) {
                continue;
            }
            let titles: Vec<&str> = sections.iter().map(|s| s.title.as_str()).filter(|t| !t.is_empty()).collect();
            let context = if titles.is_empty() { topic.clone() } else { titles.join(" / ") };
            let in_context =
                |text: &str| if context.is_empty() { text.to_owned() } else { format!("{context}: {text}") };
            let item = Item { number: entries.len() as u32, line: block.line as u32 };
            entries.push(Entry {
                id: id.unwrap_or_else(|| id_of(&words, facts.scope.as_deref())),
                kind: Kind::Memory,
                body: in_context(&words),
                whole: in_context(block.text.trim()) + &inherited.remark() + "\n",
                origin: Origin { source: 0, path: path.to_owned(), item: Some(item) },
                facts,
                ..Entry::default()
            });
        }
        entries
    }
}

/// A template's line that nobody filled in, such as `- **Notes:**`.
fn is_unfilled(block: &Block) -> bool {
    let is_empty = |value: &str| ["", "(optional)"].contains(&value.trim_matches(['*', '_', ' ']));
    let is_label = |label: &str| label.starts_with("**") && label.len() <= STATEMENT_BYTES;
    let field = block.text.split_once([':', '：']);
    block.kind == BlockKind::Bullet && field.is_some_and(|(label, value)| is_label(label) && is_empty(value))
}

pub(in crate::source) fn id_of(words: &str, scope: Option<&str>) -> String {
    let content = text::fold_name(&text::one_line(words)) + "\0" + scope.unwrap_or_default();
    format!("m-{:08x}", xxh3_64(content.as_bytes()) >> 32)
}

pub(in crate::source) fn is_plain_heading(title: &str) -> bool {
    PLAIN_HEADINGS.iter().any(|plain| title.eq_ignore_ascii_case(plain))
}

impl Section {
    fn new(level: usize, written: &str, inherited: &MemoryFacts) -> Section {
        let mut facts = inherited.clone();
        let (title, _) = facts::take_inline(written, &mut facts);
        let title = title.trim_matches(|c: char| c.is_whitespace() || "#*:：".contains(c));
        let is_date = dates::is_date(title);
        if is_date {
            facts.date = Some(title.to_owned());
        }
        let is_spent = is_date || is_plain_heading(title) || facts::take_heading(title, &mut facts);
        Section { level, title: if is_spent { "" } else { text::start_of(title, HEADING_CHARS) }.to_owned(), facts }
    }
}
