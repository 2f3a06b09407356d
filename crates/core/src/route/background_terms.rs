//! How people talk to an agent when they need no entry: in general, and this user in particular.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64;

use super::table;

/// Each term, with how many of [`PER`] prompts hold it. Its first lines say where it comes from.
const USUAL: &str = include_str!("background_terms.txt");
pub const PER: f32 = 10_000.0;
/// A word starts to be ordinary at the first rate, and is wholly so at the second.
const RATES: (f32, f32) = (6.0, 360.0);

/// Two sorted tables, searched where they lie.
#[derive(Clone, Copy)]
pub struct BackgroundTerms<'a> {
    pub usual: &'a str,
    /// What `learn` adopted, as [`Habits::table`] writes it.
    pub habits: &'a str,
}

impl Default for BackgroundTerms<'_> {
    fn default() -> Self {
        BackgroundTerms { usual: USUAL, habits: "" }
    }
}

impl BackgroundTerms<'_> {
    /// From 0 for a term that such talk never holds, to 1.
    pub(crate) fn ordinariness(self, term: &str) -> f32 {
        let rate = number(self.usual, term).max(number(self.habits, term)).max(0.0);
        ((rate / RATES.0).ln_1p() / (RATES.1 / RATES.0).ln_1p()).min(1.0)
    }

    /// What this user's history adds to the log odds of a hint that starts with this entry.
    pub(super) fn lean(self, id: &str) -> f32 {
        number(self.habits, &key_of(id))
    }
}

fn number(rows: &str, key: &str) -> f32 {
    table::row(rows, key).and_then(|row| row.parse().ok()).filter(|it: &f32| it.is_finite()).unwrap_or(0.0)
}

/// An id may hold spaces, and no term holds an `@`.
fn key_of(id: &str) -> String {
    format!("@{:016x}", xxh3_64(id.as_bytes()))
}

/// What one user's history shows.
#[derive(Default)]
pub struct Habits {
    /// For a term, how many of [`PER`] requests that needed nothing hold it.
    pub rates: BTreeMap<String, f32>,
    /// For an id, above 0 if its hints were followed more than expected, and below if they were ignored.
    pub leans: BTreeMap<String, f32>,
}

impl Habits {
    pub fn table(&self) -> String {
        let rates = self.rates.iter().map(|(term, rate)| format!("{term} {rate:.0}\n"));
        let leans = self.leans.iter().map(|(id, lean)| format!("{} {lean:.1}\n", key_of(id)));
        let mut rows: Vec<String> = rates.chain(leans).collect();
        rows.sort_unstable();
        rows.concat()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn every_counted_word_can_be_found() {
        let terms = USUAL.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split(' ').next());
        assert!(terms.clone().count() > 1000);
        terms.for_each(|term| assert!(BackgroundTerms::default().ordinariness(term) > 0.0, "{term}"));
        assert_eq!(BackgroundTerms::default().ordinariness("sourdough"), 0.0);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

        #[test]
        fn habits_are_found_in_their_table(
            rates in prop::collection::btree_map("[a-c0-9가-각]{1,3}", 10f32..9000.0, 0..20),
            leans in prop::collection::btree_map("\\PC{1,9}", 1f32..3.0, 0..9),
        ) {
            let habits = Habits { rates, leans };
            let background = BackgroundTerms { usual: "", habits: &habits.table() };
            prop_assert!(habits.rates.keys().all(|term| background.ordinariness(term) > 0.0));
            prop_assert!(habits.leans.iter().all(|(id, lean)| (background.lean(id) - lean).abs() < 0.06));
        }

        #[test]
        fn a_damaged_table_still_gives_a_share(habits in "(\\PC|[a \\n]|NaN|inf|-9){0,40}", term in "[a가]{1,2}") {
            let background = BackgroundTerms { usual: "", habits: &habits };
            prop_assert!((0.0..=1.0).contains(&background.ordinariness(&term)));
        }
    }
}
