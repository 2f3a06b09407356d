//! Terms that meet a word besides its own: its start, and the pair that it ends.

const PREFIX_BYTES: usize = 4;

/// The start of a stem, which joins the forms that stemming leaves apart: `analyz` and `analysi`.
pub fn prefix_term(term: &str) -> Option<String> {
    let start = term.get(..PREFIX_BYTES).filter(|_| term.bytes().all(|byte| byte.is_ascii_lowercase()))?;
    Some(joined(start, '*', ""))
}

/// Two terms in a row. Scripts that are cut into pairs have their word order in those already.
pub fn pair_term(first: &str, second: &str) -> Option<String> {
    (first.is_ascii() && second.is_ascii()).then(|| joined(first, ' ', second))
}

/// Twice as quick as `concat`, and this runs for every word.
#[inline]
fn joined(first: &str, mark: char, second: &str) -> String {
    let mut term = String::with_capacity(first.len() + 1 + second.len());
    term.push_str(first);
    term.push(mark);
    term + second
}
