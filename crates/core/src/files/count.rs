//! Counts a document's items without parsing it. A tree of a million items would take a gigabyte to refuse.

use crate::limits;

/// A list or map with no more members than this is taken for the fields of one item.
const FIELDS: usize = 1_000;

/// The members of the lists and maps that are open, and the sum of the long ones that have closed.
#[derive(Default)]
struct Tally {
    open: Vec<(usize, usize)>,
    items: usize,
}

impl Tally {
    /// Closes whatever is deeper than `level`, and counts one member there.
    fn add(&mut self, level: usize) {
        self.close(level + 1);
        match self.open.last_mut() {
            Some((open, members)) if *open == level => *members += 1,
            _ => self.open.push((level, 1)),
        }
    }

    fn close(&mut self, level: usize) {
        while let Some((_, members)) = self.open.pop_if(|(open, _)| *open >= level) {
            self.items += if members > FIELDS { members } else { 0 };
        }
    }

    fn ends_over_limit(mut self) -> bool {
        self.close(0);
        self.items > limits::ENTRIES
    }
}

/// For JSON, and for YAML that is written like it.
pub(super) fn too_many_in_brackets(text: &str) -> bool {
    if text.len() < 2 * limits::ENTRIES {
        return false;
    }
    let (mut tally, mut depth, mut awaits_member) = (Tally::default(), 0usize, false);
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b' ' | b'\t' | b'\n' => continue,
            b']' | b'}' => {
                tally.close(depth);
                depth = depth.saturating_sub(1);
            }
            // Deeper text is refused for its nesting.
            _ if awaits_member && (1..=128).contains(&depth) => tally.add(depth),
            _ => {}
        }
        awaits_member = matches!(byte, b'[' | b'{' | b',');
        depth += usize::from(matches!(byte, b'[' | b'{'));
        if byte == b'"' {
            while bytes.find(|byte| matches!(byte, b'"' | b'\\')) == Some(b'\\') {
                bytes.next();
            }
        }
    }
    tally.ends_over_limit()
}

pub(super) fn too_many_in_yaml(text: &str) -> bool {
    if text.len() < 2 * limits::ENTRIES {
        return false;
    }
    let mut tally = Tally::default();
    tally.add(0);
    for line in text.trim_start_matches("---").trim_end().trim_end_matches("---").lines() {
        let content = line.trim_start_matches(' ');
        let level = 1 + 2 * (line.len() - content.len());
        if line.starts_with("---") {
            tally.add(0);
        } else if content == "-" || content.starts_with("- ") {
            tally.add(level + 1);
        } else if content.contains(':') && !content.starts_with('#') {
            tally.add(level);
        }
    }
    // Prose in a block may open brackets that it never closes, so only the first line is trusted to open one.
    let opens_brackets = text.lines().find(|line| !line.starts_with(['#', '-'])).is_some_and(|line| {
        line.starts_with(['[', '{']) || line.split_once(": ").is_some_and(|(_, value)| value.starts_with(['[', '{']))
    });
    tally.ends_over_limit() || opens_brackets && too_many_in_brackets(text)
}
