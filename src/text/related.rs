//! Terms that an entry is indexed under besides its own words. Each carries a mark that no word can hold.

const PREFIX_BYTES: usize = 4;

/// The start of a stem, which joins the forms that stemming leaves apart: `analyz` and `analysi`.
pub(crate) fn prefix_term(term: &str) -> Option<String> {
    let start = term.get(..PREFIX_BYTES).filter(|_| term.bytes().all(|byte| byte.is_ascii_lowercase()))?;
    Some([start, "*"].concat())
}

/// Two terms in a row. Scripts that are cut into pairs have their word order in those already.
pub(crate) fn pair_term(first: &str, second: &str) -> Option<String> {
    (first.is_ascii() && second.is_ascii()).then(|| [first, " ", second].concat())
}
