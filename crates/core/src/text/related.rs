//! Terms that meet a word besides its own: its start, the pair that it ends, and its neighbours in meaning.

use super::table;

const PREFIX_BYTES: usize = 4;
/// The first lines of the table say where it comes from.
const RELATED: &str = include_str!("related.txt");

/// The start of a stem, which joins the forms that stemming leaves apart: `analyz` and `analysi`.
pub fn prefix_term(term: &str) -> Option<String> {
    let start = term.get(..PREFIX_BYTES).filter(|_| term.bytes().all(|byte| byte.is_ascii_lowercase()))?;
    Some([start, "*"].concat())
}

/// Two terms in a row. Scripts that are cut into pairs have their word order in those already.
pub fn pair_term(first: &str, second: &str) -> Option<String> {
    (first.is_ascii() && second.is_ascii()).then(|| [first, " ", second].concat())
}

/// The English terms near `term` in meaning, each with its nearness from 0 to 1.
pub fn related_terms(term: &str) -> impl Iterator<Item = (&'static str, f32)> + use<> {
    table::row(RELATED, term).unwrap_or_default().split_terminator(' ').filter_map(|neighbour| {
        let (term, digit) = neighbour.split_at_checked(neighbour.len().checked_sub(1)?)?;
        Some((term, table::level(digit)?))
    })
}

#[cfg(test)]
mod tests {
    use super::super::terms;
    use super::*;

    #[test]
    fn every_row_can_be_found_and_is_in_our_stems() {
        for line in RELATED.lines().filter(|line| !line.starts_with('#')) {
            let (term, neighbours) = line.split_once(' ').unwrap();
            assert_eq!(related_terms(term).count(), neighbours.split(' ').count(), "{line}");
        }
        for pair in ["pictures images", "buying purchases", "deleted removal"].map(terms) {
            assert!(
                related_terms(&pair[0]).any(|(term, nearness)| term == pair[pair.len() - 1] && nearness > 0.3),
                "{pair:?}"
            );
        }
        assert_eq!(related_terms("поиск").count(), 0);
    }
}
