//! The days that a request means by "yesterday", "last week" or "3 days ago".

use jiff::civil::Date;
use jiff::{Span, ToSpan};

use super::cues::Cues;
use super::language::*;

#[derive(Clone, Copy)]
enum Unit {
    Day,
    Week,
    Month,
    Year,
}

/// So many of a unit back. A phrase stands before those that it holds.
const PHRASES: [(Cues, i32, Unit); 9] = [
    (DAY_BEFORE_YESTERDAY, 2, Unit::Day),
    (YESTERDAY, 1, Unit::Day),
    (WEEK_BEFORE_LAST, 2, Unit::Week),
    (LAST_WEEK, 1, Unit::Week),
    (LAST_MONTH, 1, Unit::Month),
    (LAST_YEAR, 1, Unit::Year),
    (TODAY, 0, Unit::Day),
    (THIS_WEEK, 0, Unit::Week),
    (THIS_MONTH, 0, Unit::Month),
];
/// These follow a number.
const AGO: [(Cues, Unit); 3] = [(DAYS_AGO, Unit::Day), (WEEKS_AGO, Unit::Week), (MONTHS_AGO, Unit::Month)];
const NUMBERS: [Cues; 7] = [ONE, TWO, THREE, FOUR, FIVE, SIX, SEVEN];
/// From Monday on.
const WEEKDAYS: [Cues; 7] = [MONDAY, TUESDAY, WEDNESDAY, THURSDAY, FRIDAY, SATURDAY, SUNDAY];

/// In English, with spaces between them.
pub const MONTHS: &str = "january february march april may june july august september october november december";

/// The index term of a `YYYY-MM-DD` day, which no word can be.
pub fn day_term(day: &str) -> String {
    ["@", day].concat()
}

/// Each as `YYYY-MM-DD`, as `today` is; none if the request speaks of no past time.
pub fn days_meant(request: &str, today: &str) -> Vec<String> {
    let Ok(today) = today.parse::<Date>() else { return Vec::new() };
    let lower = request.to_lowercase();
    let says = |cues: &Cues| cues.places(&lower).next().is_some();
    let counted = AGO.iter().find_map(|(cues, unit)| {
        Some((cues.places(&lower).find_map(|place| number_ending(lower[..place.start].trim_end()))?, *unit))
    });
    let period = counted.or_else(|| PHRASES.iter().find(|(cues, ..)| says(cues)).map(|&(_, back, unit)| (back, unit)));
    let weekday = WEEKDAYS.iter().position(says);
    let span = match period {
        Some((back, unit)) => first_day_and_length(today, back, unit),
        None => weekday.and_then(|_| Some((today.checked_sub(7.days()).ok()?, 7))),
    };
    let Some((first, length)) = span else { return Vec::new() };
    let is_meant =
        |day: &Date| length != 7 || weekday.is_none_or(|it| it as i8 == day.weekday().to_monday_zero_offset());
    first.series(1.day()).take(length).filter(is_meant).map(|day| day.to_string()).collect()
}

fn number_ending(text: &str) -> Option<i32> {
    let is_last = |word: &str| {
        text.strip_suffix(word).is_some_and(|rest| !rest.ends_with(|c: char| c.is_ascii_alphabetic() || c == '十'))
    };
    let spelt = || (1..).zip(NUMBERS).find(|(_, words)| words.iter().any(is_last)).map(|(number, _)| number);
    text[text.trim_end_matches(|c: char| c.is_ascii_digit()).len()..].parse().ok().or_else(spelt)
}

fn first_day_and_length(today: Date, back: i32, unit: Unit) -> Option<(Date, usize)> {
    let before = |span: Result<Span, jiff::Error>| today.checked_sub(span.ok()?).ok();
    let span = Span::new();
    Some(match unit {
        Unit::Day => (before(span.try_days(back))?, 1),
        Unit::Week => {
            (before(span.try_weeks(back).and_then(|it| it.try_days(today.weekday().to_monday_zero_offset())))?, 7)
        }
        Unit::Month => before(span.try_months(back)).map(|day| (day.first_of_month(), day.days_in_month() as usize))?,
        Unit::Year => before(span.try_years(back)).map(|day| (day.first_of_year(), day.days_in_year() as usize))?,
    })
}

#[cfg(test)]
mod tests {
    use super::days_meant;

    #[test]
    fn a_phrase_means_its_days() {
        // A Wednesday.
        let days = |request| days_meant(request, "2025-03-05");
        for (request, first, count) in [
            ("Yesterday's dinner", "2025-03-04", 1),
            ("一昨日の夕食", "2025-03-03", 1),
            ("three days ago", "2025-03-02", 1),
            ("10일 전에", "2025-02-23", 1),
            ("last week", "2025-02-24", 7),
            ("지난주 월요일", "2025-02-24", 1),
            ("last Wednesday", "2025-02-26", 1),
            ("上个月", "2025-02-01", 28),
        ] {
            assert_eq!((days(request)[0].as_str(), days(request).len()), (first, count), "{request}");
        }
        assert!(days("the last weekly report").is_empty() && days("99999999 days ago").is_empty());
    }
}
