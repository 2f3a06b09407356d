//! The days that a request means by "yesterday", "last week" or "3 days ago", in English, Korean, Japanese and Chinese.

use jiff::civil::Date;
use jiff::{Span, ToSpan};

use super::cues::Cues;

#[derive(Clone, Copy)]
enum Unit {
    Day,
    Week,
    Month,
    Year,
}

/// So many of a unit back. A phrase stands before those that it holds.
const PHRASES: [(Cues, i32, Unit); 9] = [
    (Cues("day before yesterday|그저께|그제|一昨日|おととい|前天"), 2, Unit::Day),
    (Cues("yesterday|last night|어제|어젯밤|昨日|きのう|昨夜|昨晩|昨天|昨晚"), 1, Unit::Day),
    (Cues("week before last|지지난주|지지난 주|先々週|上上周|上上週"), 2, Unit::Week),
    (
        Cues("last week|last weekend|지난주|지난 주|저번주|저번 주|先週|上周|上週|上星期|上个星期|上個星期"),
        1,
        Unit::Week,
    ),
    (Cues("last month|지난달|지난 달|저번달|저번 달|先月|上个月|上個月"), 1, Unit::Month),
    (Cues("last year|작년|지난해|去年|昨年"), 1, Unit::Year),
    (Cues("today|this morning|tonight|오늘|今日|今朝|今天"), 0, Unit::Day),
    (Cues("this week|이번주|이번 주|今週|本周|本週|这周|這週"), 0, Unit::Week),
    (Cues("this month|이번달|이번 달|今月|本月|这个月|這個月"), 0, Unit::Month),
];
/// These follow a number.
const AGO: [(Cues, Unit); 3] = [
    (Cues("day ago|days ago|일 전|일전|日前|天前"), Unit::Day),
    (Cues("week ago|weeks ago|주 전|주전|週間前|周前|週前"), Unit::Week),
    (Cues("month ago|months ago|달 전|개월 전|ヶ月前|か月前|个月前|個月前"), Unit::Month),
];
const NUMBERS: [&str; 7] =
    ["a one 한 一", "two 두 二 两 兩", "three 세 三", "four 네 四", "five 五", "six 六", "seven 七"];
/// From Monday on.
const WEEKDAYS: [Cues; 7] = [
    Cues("last monday|on monday|월요일|月曜|周一|週一|星期一"),
    Cues("last tuesday|on tuesday|화요일|火曜|周二|週二|星期二"),
    Cues("last wednesday|on wednesday|수요일|水曜|周三|週三|星期三"),
    Cues("last thursday|on thursday|목요일|木曜|周四|週四|星期四"),
    Cues("last friday|on friday|금요일|金曜|周五|週五|星期五"),
    Cues("last saturday|on saturday|토요일|土曜|周六|週六|星期六"),
    Cues("last sunday|on sunday|일요일|日曜|周日|週日|星期日|星期天"),
];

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
    let spelt = || (1..).zip(NUMBERS).find(|(_, words)| words.split(' ').any(is_last)).map(|(number, _)| number);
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
