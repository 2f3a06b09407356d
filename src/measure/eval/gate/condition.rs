//! One line of a change record, such as `recall >= baseline`, `load at most 40%` or `no entry lost`.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::baseline::{self, COUNTS};
use crate::files::data::same_key;
use crate::measure::eval::finding::Concern::{self, *};

const ROUNDING: f64 = 1e-9;
/// Longer spellings come before those that they hold.
const OPERATORS: [(&[&str], &[Ordering]); 5] = [
    (&[">=", "≥", " not below ", " at least "], &[Greater, Equal]),
    (&["<=", "≤", " not above ", " at most "], &[Less, Equal]),
    (&[">", " above ", " over "], &[Greater]),
    (&["<", " below ", " under "], &[Less]),
    (&["==", "=", " equals "], &[Equal]),
];

pub(super) enum Condition {
    /// `true` asks for none.
    New(&'static [Concern], bool),
    CasesWorse(bool),
    Figure {
        name: &'static str,
        accepted: &'static [Ordering],
        bound: Bound,
    },
}

pub(super) struct Bound {
    pub is_relative: bool,
    /// The bound is `baseline × factor + offset`.
    factor: f64,
    offset: f64,
}

impl Bound {
    pub fn value(&self, baseline: f64) -> f64 {
        baseline * self.factor + self.offset
    }
}

pub(super) fn compare(value: f64, bound: f64) -> Ordering {
    if (value - bound).abs() <= ROUNDING { Equal } else { value.total_cmp(&bound) }
}

pub(super) fn figure_named(written: &str) -> Result<&'static str, String> {
    let names = || baseline::figures(&[]).into_iter().map(|(name, _)| name);
    names().find(|name| same_key(written, name)).ok_or_else(|| {
        match names().find(|name| strsim::osa_distance(name, written.trim()) <= 2) {
            Some(near) => format!("no such figure; did you mean {near}?"),
            None => "eval has no such figure".to_owned(),
        }
    })
}

impl Condition {
    /// An error says why the line cannot be measured.
    pub fn parse(line: &str) -> Result<Condition, String> {
        let line = line.to_lowercase().replace(['_', ':'], " ");
        let is_filler = |word: &&str| ["the", "is", "are", "an", "a", "any"].contains(word);
        let words: Vec<&str> = line.trim_end_matches('.').split_whitespace().filter(|word| !is_filler(word)).collect();
        let (none, rest) = words.strip_prefix(&["no"]).map_or((false, &words[..]), |rest| (true, rest));
        match rest {
            ["entry" | "entries", "lost"] => return Ok(Condition::New(&[Lost], none)),
            // A twin competes for every request, whether or not a test shows it.
            ["new", "steal" | "steals"] => return Ok(Condition::New(&[Steal, Duplicate], none)),
            ["new", "miss" | "misses"] => return Ok(Condition::New(&[Miss], none)),
            ["new", "unfindable", "skill" | "skills"] => return Ok(Condition::New(&[Unfindable, Broken], none)),
            ["new", "finding" | "findings"] => {
                return Ok(Condition::New(&[Broken, Steal, Unfindable, Miss, Duplicate, Malformed, Vague], none));
            }
            ["case" | "cases", "worse"] => return Ok(Condition::CasesWorse(none)),
            _ => {}
        }
        let line = words.join(" ");
        let split = |(spellings, accepted): &(&[&str], &'static [Ordering])| {
            spellings.iter().find_map(|spelling| line.split_once(spelling)).map(|sides| (sides, *accepted))
        };
        let ((figure, bound), accepted) = OPERATORS
            .iter()
            .find_map(split)
            .ok_or("not a condition such as `recall >= baseline`; judge it yourself")?;
        let name = figure_named(figure)?;
        let bound = parse_bound(&bound.replace(' ', ""), COUNTS.contains(&name))?;
        Ok(Condition::Figure { name, accepted, bound })
    }
}

fn parse_bound(written: &str, is_count: bool) -> Result<Bound, String> {
    let (is_relative, amount) = written.strip_prefix("baseline").map_or((false, written), |rest| (true, rest));
    let amount = if is_relative && amount.is_empty() { "+0".to_owned() } else { amount.replace(['−', '–'], "-") };
    let number = amount.trim_end_matches('%').parse::<f64>().ok().filter(|number| number.is_finite());
    let number = number.filter(|_| !is_relative || amount.starts_with(['+', '-']));
    let number = number.ok_or("the bound is not a number, `baseline`, or such as `baseline - 2%`")?;
    let factor = f64::from(is_relative);
    let (factor, offset) = match (amount.ends_with('%'), is_count) {
        (true, true) if is_relative => (1.0 + number / 100.0, 0.0),
        (true, true) => return Err("this figure is a count, not a share".to_owned()),
        (true, false) => (factor, number / 100.0),
        (false, true) => (factor, number),
        // `baseline - 0.5` could mean half a point or fifty.
        (false, false) if is_relative && number.abs() >= 0.1 => return Err("write the margin with `%`".to_owned()),
        (false, false) => (factor, if number > 1.0 { number / 100.0 } else { number }),
    };
    Ok(Bound { is_relative, factor, offset })
}
