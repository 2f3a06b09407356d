//! Days as people and programs write them.

use jiff::civil::Date;

use crate::text::MONTHS;

/// Words that may stand in a date without changing it. Longer text is a sentence.
const FILLERS: [&str; 13] = ["st", "nd", "rd", "th", "of", "t", "z", "년", "월", "일", "年", "月", "日"];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const LONGEST_DATE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Day {
    Certain(Date),
    /// Day and month could be either way round. The earlier reading is first.
    Either(Date, Date),
}

/// The `YYYY-MM-DD` that opens a text, and the rest.
pub(super) fn leading(text: &str) -> Option<(&str, &str)> {
    let (day, rest) = text.split_at_checked(10)?;
    let is_day = day.as_bytes()[4] == b'-' && day.parse::<Date>().is_ok();
    (is_day && !rest.starts_with(|c: char| c.is_ascii_digit())).then_some((day, rest))
}

/// The user's day at a time that a program wrote in UTC. Any other offset was the user's own.
pub(super) fn local_day(text: &str) -> Option<String> {
    let in_utc = || text.parse::<jiff::Timestamp>().ok().filter(|_| text.ends_with('Z') || text.ends_with("+00:00"));
    // Midnight stands for a day without a time.
    let time_ms = in_utc().or_else(|| since_1970(text))?.as_millisecond();
    (time_ms > 0 && time_ms % 86_400_000 != 0).then(|| crate::clock::day_of(time_ms as u64))
}

/// Ten or thirteen digits are seconds or milliseconds.
fn since_1970(text: &str) -> Option<jiff::Timestamp> {
    let per_second = match text.split('.').next()?.len() {
        10 => 1.0,
        13 => 1e3,
        _ => return None,
    };
    jiff::Timestamp::from_second((text.parse::<f64>().ok()? / per_second) as i64).ok()
}

pub(super) fn is_date(text: &str) -> bool {
    !text.bytes().all(|byte| byte.is_ascii_digit()) && parse(text).is_some()
}

/// The last day of a month that is written without one, such as `2026-03` or `March 2026`.
pub(super) fn month_end(text: &str) -> Option<Day> {
    let has_name = text.contains(|c: char| c.is_ascii_alphabetic());
    match parse(&if has_name { format!("1 {text}") } else { format!("{text} 1") })? {
        Day::Certain(first) => Some(Day::Certain(first.last_of_month())),
        Day::Either(..) => None,
    }
}

/// Whether a text holds a year of this century, and so was meant as a date.
pub(super) fn has_year(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_digit()).any(|run| run.len() == 4 && run.starts_with("20"))
}

/// A time of day after the date is dropped.
pub(super) fn parse(text: &str) -> Option<Day> {
    if text.len() > LONGEST_DATE {
        return None;
    }
    let text = crate::text::fold_name(text);
    if text.parse::<f64>().is_ok() {
        let day = since_1970(&text).map(|time| jiff::tz::Offset::UTC.to_datetime(time).date());
        return day.or_else(|| text.parse().ok().filter(|_| text.len() == 8)).map(Day::Certain);
    }
    let day = text.split_once(':').map_or(&*text, |(head, _)| head.trim_end_matches(|c: char| c.is_ascii_digit()));
    let numbers: Vec<&str> = day.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).collect();
    let mut month = None;
    for word in day.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty() && !FILLERS.contains(word)) {
        let is_short_for = |name: &&str| word.len() >= 3 && name.starts_with(word);
        if !WEEKDAYS.iter().any(is_short_for) {
            month = Some(MONTHS.split(' ').position(|name| is_short_for(&name))? as i8 + 1);
        }
    }
    let date = |year: &str, month: Option<i8>, day: &str| {
        Date::new(year.parse().ok().filter(|_| year.len() == 4)?, month?, day.parse().ok()?).ok()
    };
    match (&numbers[..], month) {
        (&[first, second], Some(_)) => date(second, month, first).or(date(first, month, second)).map(Day::Certain),
        (&[year, month, day], None) if year.len() == 4 => date(year, month.parse().ok(), day).map(Day::Certain),
        (&[first, second, year], None) => {
            match (date(year, second.parse().ok(), first), date(year, first.parse().ok(), second)) {
                (Some(one), Some(other)) if one != other => Some(Day::Either(one.min(other), one.max(other))),
                (one, other) => one.or(other).map(Day::Certain),
            }
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::{Day, month_end, parse};

    #[test]
    fn a_day_is_read_in_any_spelling_that_leaves_no_doubt() {
        #[rustfmt::skip]
        let spellings = [
            "2026-03-25", "2026/3/25", "2026. 3. 25.", "2026-03-25T23:30:00+09:00", "2026-03-25 9:15", "25.03.2026",
            "3/25/2026", "25 March 2026", "Wed, Mar 25th, 2026", "25-Mar-2026", "2026년 3월 25일", "２０２６年３月２５日",
            "20260325", "1774440000", "1774440000000", "[[2026-03-25]]",
        ];
        for text in spellings {
            assert_eq!(parse(text), Some(Day::Certain(date(2026, 3, 25))), "{text}");
        }
        for text in ["2026-02", "Feb 2026", "2026년 2월"] {
            assert_eq!(month_end(text), Some(Day::Certain(date(2026, 2, 28))), "{text}");
        }
        assert_eq!(parse("01/02/2024"), Some(Day::Either(date(2024, 1, 2), date(2024, 2, 1))));
        for text in ["2026-02-30", "next Friday", "March 2026", "1.2.3", "25/03/26", "2026", "release 2026-03-25", ""] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
