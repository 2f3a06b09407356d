//! Cuts a prompt's text where the hosts mark their rules, memory and skill listing.

use std::ops::Range;

use super::{Layer, Piece};

/// What follows a block that opens with a rule of `═`.
const BLOCK_ENDS: [&str; 2] = ["\n\n══════", "\n\nConversation started:"];
/// A listing's heading stands at most this far above it.
const PREAMBLE_BYTES: usize = 4_000;
const LISTING: &str = "listing";
/// Hermes opens its prompt with SOUL.md, unmarked, and goes on so.
const AFTER_SOUL: &str = "\n\nYou run on Hermes Agent";

struct Span<'a> {
    range: Range<usize>,
    layer: Layer,
    name: &'a str,
}

/// The pieces of `text`, which add up to all of it. What bears no mark gets `layer` and `name`.
pub(super) fn cut(text: &str, layer: Layer, name: &str) -> Vec<Piece> {
    let (mut pieces, mut done, mut at) = (Vec::new(), 0, 0);
    if let Some(end) = text.find(AFTER_SOUL).filter(|_| layer == Layer::System) {
        pieces.push(Piece::new(Layer::Rules, "SOUL.md", &text[..end]));
        (done, at) = (end, end);
    }
    while at < text.len() {
        let Some(span) = span_at(text, done, at) else {
            at = text[at..].find('\n').map_or(text.len(), |end| at + end + 1);
            continue;
        };
        pieces.push(Piece::new(layer, name, &text[done..span.range.start]));
        pieces.extend(Piece::new(span.layer, span.name, &text[span.range.clone()]).without_catalogue());
        (done, at) = (span.range.end, span.range.end);
    }
    pieces.push(Piece::new(layer, name, &text[done..]));
    pieces
}

/// The marked span that the line at `at` opens. It never begins before `done`.
fn span_at(text: &str, done: usize, at: usize) -> Option<Span<'_>> {
    let rest = &text[at..];
    let (line, after) = rest.split_once('\n')?;
    let until = |ends: &[&str]| {
        ends.iter().filter_map(|end| rest[line.len()..].find(end)).min().map_or(text.len(), |end| at + line.len() + end)
    };
    let through = |end: &str| (until(&[end]) + end.len()).min(text.len());
    let is_block = |title| line.starts_with("══════") && after.starts_with(title);
    let (end, layer, name) = match line {
        "<available_skills>" => return Some(tagged_listing(text, done, at..through("</available_skills>"))),
        "<skills_instructions>" => (through("</skills_instructions>"), Layer::Skills, LISTING),
        _ if line.starts_with("The following skills are available") => {
            let start = text.len() - after.trim_start_matches('\n').len();
            let ends = ["\n\n", "\n</system-reminder>"].iter().filter_map(|end| text[start..].find(end));
            (ends.min().map_or(text.len(), |end| start + end), Layer::Skills, LISTING)
        }
        "# Project Context" => (until(&BLOCK_ENDS), Layer::Rules, "project context files"),
        _ if is_block("MEMORY (") => (until(&BLOCK_ENDS), Layer::Memory, "MEMORY.md"),
        _ if is_block("USER PROFILE (") => (until(&BLOCK_ENDS), Layer::Profile, "USER.md"),
        _ if line.starts_with("# AGENTS.md instructions") => (through("</INSTRUCTIONS>"), Layer::Rules, "AGENTS.md"),
        _ => match line.strip_prefix("--- Context from: ") {
            Some(path) => {
                let end = through(&format!("--- End of Context from: {path}"));
                (end, Layer::Rules, path.trim_end_matches(" ---"))
            }
            None => {
                let (path, note) = line.strip_prefix("Contents of ")?.strip_suffix("):")?.rsplit_once(" (")?;
                let layer = if note.contains("memory") { Layer::Memory } else { Layer::Rules };
                (until(&["\nContents of ", "\n</system-reminder>"]), layer, path)
            }
        },
    };
    Some(Span { range: at..end, layer, name })
}

/// The heading and instructions above the tags, and a closing sentence below them, come and go with the listing.
fn tagged_listing(text: &str, done: usize, tags: Range<usize>) -> Span<'static> {
    let from = text.ceil_char_boundary(tags.start.saturating_sub(PREAMBLE_BYTES)).max(done);
    let headings =
        ["## Skills", "# Available Agent Skills"].iter().filter_map(|heading| text[from..tags.start].rfind(heading));
    let start = headings.max().map_or(tags.start, |at| from + at);
    let closing = text[tags.end..].strip_prefix("\n\n").and_then(|after| after.lines().next());
    let closing = closing.filter(|line| line.starts_with("Only proceed")).map_or(0, |line| line.len() + 2);
    Span { range: start..tags.end + closing, layer: Layer::Skills, name: LISTING }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const LINES: [&str; 19] = [
        "",
        "You run on Hermes Agent",
        "<skillroute>",
        "</skillroute>",
        "한글",
        "## Skills",
        "<available_skills>",
        "</available_skills>",
        "Only proceed",
        "<skills_instructions>",
        "The following skills are available",
        "# Project Context",
        "══════",
        "MEMORY (",
        "# AGENTS.md instructions",
        "--- Context from: a ---",
        "--- End of Context from: a ---",
        "Contents of a (b):",
        "</system-reminder>",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_pieces_are_the_whole_text(lines in prop::collection::vec(prop::sample::select(&LINES[..]), 0..14)) {
            let text = lines.join("\n");
            let pieces = cut(&text, Layer::System, "system");
            // A catalogue is taken from the middle of its rules file.
            let sorted = |text: String| { let mut bytes = text.into_bytes(); bytes.sort_unstable(); bytes };
            prop_assert_eq!(sorted(pieces.iter().map(|piece| piece.text.as_str()).collect()), sorted(text));
        }
    }
}
