//! Tells the user's own words from the code, logs and conversations that they paste or quote.

use std::ops::Range;

const QUOTES: [char; 5] = ['"', '“', '”', '「', '」'];

/// Each line with its line break, and whether it is fenced, indented or in a block quote.
fn set_off(request: &str) -> impl Iterator<Item = (&str, bool)> {
    let (mut fenced, is_one_line) = (false, !request.trim().contains('\n'));
    request.split_inclusive('\n').map(move |line| {
        let text = line.trim();
        let is_fence = text.starts_with("```") || text.starts_with("~~~");
        fenced ^= is_fence && text.matches("```").count() < 2;
        let is_indented = (line.starts_with("    ") || line.starts_with('\t')) && !text.starts_with(['-', '*']);
        (line, !is_one_line && (fenced || is_fence || is_indented || text.starts_with('>')))
    })
}

/// Each line, and whether it is pasted: set off, or thick with digits and symbols.
pub(super) fn lines(request: &str) -> Vec<(&str, bool)> {
    let is_one_line = !request.trim().contains('\n');
    let is_symbol = |byte: &u8| byte.is_ascii_digit() || b"{}[]()<>=;:/\\_|$#*\"".contains(byte);
    let is_dense = |text: &str| !is_one_line && 5 * text.bytes().filter(is_symbol).count() > text.len();
    set_off(request).map(|(line, is_set_off)| (line.trim_end(), is_set_off || is_dense(line.trim()))).collect()
}

/// The bytes of each `/name` or `$name` that somebody else said: in lines that are set off, or in a quoted sentence.
pub(super) fn quoted_names(request: &str) -> Vec<Range<usize>> {
    const WORDS_OF_A_SENTENCE: usize = 4;
    let mut names = Vec::new();
    if !request.contains(['/', '$']) {
        return names;
    }
    let has_own_words = set_off(request).any(|(line, is_set_off)| !is_set_off && !line.trim().is_empty());
    let mut add = |quote: &str| {
        for word in quote.split(|c: char| c.is_whitespace() || "`\"'(>".contains(c)) {
            // With a second slash it is a path.
            if word.strip_prefix(['/', '$']).is_some_and(|name| !name.contains('/')) {
                let start = word.as_ptr().addr() - request.as_ptr().addr();
                names.push(start..start + word.len());
            }
        }
    };
    for (line, is_set_off) in set_off(request) {
        if is_set_off && (has_own_words || !line.starts_with([' ', '\t'])) {
            add(line);
        } else if !request.trim_start().starts_with(QUOTES) || !request.trim_end().ends_with(QUOTES) {
            let quotes = line.split(QUOTES).skip(1).step_by(2);
            quotes.filter(|quote| quote.split_whitespace().count() >= WORDS_OF_A_SENTENCE).for_each(&mut add);
        }
    }
    names
}
