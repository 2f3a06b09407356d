//! Markdown without its code blocks.

pub(super) fn prose_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut fence: Option<&str> = None;
    text.lines().filter(move |line| {
        let line = line.trim();
        let marks = &line[..line.len() - line.trim_start_matches(if line.starts_with('~') { '~' } else { '`' }).len()];
        match fence {
            None if marks.len() >= 3 => fence = Some(marks),
            None => return true,
            Some(open) if line == marks && marks.starts_with(open) => fence = None,
            Some(_) => {}
        }
        false
    })
}
