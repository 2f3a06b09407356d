//! Cuts Markdown into headings, bullets, paragraphs and table rows.

use super::facts;

/// Each item repeats its headings, so they are cut here.
pub(super) const HEADING_CHARS: usize = 80;
/// The level of a line such as "Never do these:", below every real heading. It ends with its list.
pub(super) const LEAD_IN: usize = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BlockKind {
    Heading(usize),
    Bullet,
    Step,
    Paragraph,
    /// A table's row, with its columns' titles written in.
    Row,
}

pub(super) struct Block {
    pub kind: BlockKind,
    pub line: usize,
    pub text: String,
}

impl Block {
    pub fn is_heading(&self) -> bool {
        matches!(self.kind, BlockKind::Heading(_))
    }
}

/// How a line begins, and its text after the mark.
fn opening(line: &str) -> (BlockKind, &str) {
    let after_hashes = line.trim_start_matches('#');
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let (hashes, digits) = (line.len() - after_hashes.len(), line.len() - after_digits.len());
    let marked = [
        (BlockKind::Heading(hashes), Some(after_hashes).filter(|_| (1..=6).contains(&hashes))),
        (BlockKind::Bullet, line.strip_prefix(['-', '*', '+', '–', '•'])),
        (BlockKind::Step, after_digits.strip_prefix(['.', ')']).filter(|_| (1..=3).contains(&digits))),
    ];
    let is_spaced = |rest: &&str| rest.chars().next().is_none_or(char::is_whitespace);
    let found = marked.into_iter().find_map(|(kind, rest)| Some((kind, rest.filter(is_spaced)?)));
    let (kind, rest) = found.or(line.strip_prefix(['・', '•']).map(|rest| (BlockKind::Bullet, rest))).unzip();
    (kind.unwrap_or(BlockKind::Paragraph), rest.unwrap_or(line).trim())
}

fn is_rule(line: &str) -> bool {
    line.len() >= 3 && line.chars().all(|c| "-=*_|: \t".contains(c))
}

fn cells(row: &str) -> impl Iterator<Item = &str> {
    row.trim().trim_matches('|').split('|').map(str::trim)
}

/// Nested bullets, wrapped lines and code stay with the block that they follow.
pub(super) fn blocks(lines: &[(usize, &str)]) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let (mut in_code, mut after_gap, mut outer_indent) = (false, true, 0);
    let mut titles: Option<Vec<&str>> = None;
    for (at, &(line, written)) in lines.iter().enumerate() {
        let trimmed = written.trim();
        let is_fence =
            ["```", "~~~"].iter().any(|fence| trimmed.starts_with(fence) && trimmed.matches(fence).count() == 1);
        in_code ^= is_fence;
        let is_code = in_code || is_fence;
        let above_rule = lines.get(at + 1).map(|(_, next)| next.trim()).filter(|next| is_rule(next));
        titles = titles.filter(|_| trimmed.contains('|'));
        if !is_code && above_rule.is_some_and(|rule| rule.contains('|')) {
            titles = Some(cells(trimmed).collect());
            continue;
        }
        if !is_code && (trimmed.is_empty() || is_rule(trimmed)) {
            after_gap = true;
            continue;
        }
        let indent: usize =
            written.chars().take_while(|c| c.is_whitespace()).map(|c| if c == '\t' { 4 } else { 1 }).sum();
        let (kind, text) = match (&titles, opening(trimmed)) {
            (Some(titles), _) => {
                let titles = titles.iter().copied().chain(std::iter::repeat(""));
                let filled = titles.zip(cells(trimmed)).filter(|(_, cell)| !cell.is_empty());
                (
                    BlockKind::Row,
                    filled.map(|(title, cell)| facts::as_inline(title, cell)).collect::<Vec<_>>().join(" "),
                )
            }
            (_, (BlockKind::Paragraph, text)) if after_gap && above_rule.is_some() && !is_code => (
                BlockKind::Heading(if above_rule.is_some_and(|rule| rule.starts_with('=')) { 1 } else { 2 }),
                text.into(),
            ),
            (_, (kind, text)) => (kind, text.to_owned()),
        };
        let continues = |last: &&mut Block| {
            let is_nested = matches!(last.kind, BlockKind::Bullet | BlockKind::Step) && indent >= outer_indent + 2;
            let is_wrapped = kind == BlockKind::Paragraph && !after_gap && last.kind != BlockKind::Row;
            !last.is_heading() && (is_code || is_nested || is_wrapped)
        };
        if let Some(last) = blocks.last_mut().filter(continues) {
            last.text.extend(["\n", written.trim_end()]);
        } else {
            // "Never do these:" is part of each bullet under it, and no memory by itself.
            let leads_in = |last: &&mut Block| {
                let is_short = last.text.chars().count() <= HEADING_CHARS;
                last.kind == BlockKind::Paragraph && is_short && last.text.trim_end_matches('*').ends_with([':', '：'])
            };
            if let Some(last) =
                blocks.last_mut().filter(leads_in).filter(|_| matches!(kind, BlockKind::Bullet | BlockKind::Step))
            {
                last.kind = BlockKind::Heading(LEAD_IN);
            }
            outer_indent = indent;
            blocks.push(Block { kind, line, text });
        }
        after_gap = false;
    }
    blocks
}
