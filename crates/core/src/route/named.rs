//! The entries that a request names outright.

use std::borrow::Cow;

use crate::limits;

/// More mentions than this are a pasted list of paths.
const MOST_MENTIONS: usize = 64;

/// An overlong query keeps its start and its end, where people put the question around what they paste.
pub fn bounded(query: &str) -> Cow<'_, str> {
    if query.len() <= limits::QUERY_BYTES {
        return query.into();
    }
    let half = limits::QUERY_BYTES / 2;
    let (start, end) = (query.floor_char_boundary(half), query.ceil_char_boundary(query.len() - half));
    [&query[..start], "\n", &query[end..]].concat().into()
}

/// For the whole query and for each `/name` or `$name` in it, the spellings to look up, longest first.
pub(super) fn mentions(query: &str) -> Vec<Vec<&str>> {
    let whole = query.trim();
    let mut mentions = Vec::new();
    if whole.len() <= 4 * limits::ID_CHARS {
        mentions.push(vec![whole, whole.strip_prefix('/').unwrap_or(whole), whole.trim_matches(['"', '\'', '`'])]);
    }
    let opens_a_mention = |&(at, _): &(usize, &str)| {
        // After an ASCII word or another slash it is a path or an address. Unspaced scripts put it right after a word.
        query[..at]
            .chars()
            .next_back()
            .is_none_or(|before| !before.is_ascii_alphanumeric() && !"/.:~-_<*".contains(before))
    };
    let is_no_variable = |&(at, sign): &(usize, &str)| {
        let word = || crate::text::start_of(&query[at + 1..], limits::ID_CHARS);
        let after = || word().trim_start_matches(|c: char| c.is_alphanumeric() || "-_:".contains(c));
        let is_code = || after().starts_with(['=', '>', '[', '(', '"', ';']) || after().starts_with(" =");
        sign != "$" || (word().starts_with(|c: char| c.is_alphabetic() && !c.is_uppercase()) && !is_code())
    };
    for (at, slash) in
        query.match_indices(['/', '／', '$']).filter(opens_a_mention).filter(is_no_variable).take(MOST_MENTIONS)
    {
        let rest = crate::text::start_of(&query[at + slash.len()..], limits::ID_CHARS);
        let word = rest.split(char::is_whitespace).next().unwrap_or_default();
        let in_name = |c: char| c.is_alphanumeric() || "-_./:~".contains(c);
        let name = word.split(|c| !in_name(c)).next().unwrap_or_default();
        let before_particle = name.split(|c: char| !c.is_ascii()).next().unwrap_or_default();
        mentions.push([word, name, before_particle].map(|name| name.trim_end_matches(['.', ':'])).into());
    }
    for spellings in &mut mentions {
        spellings.dedup();
        spellings.retain(|spelling| !spelling.is_empty());
    }
    mentions
}
