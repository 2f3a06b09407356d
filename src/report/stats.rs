//! The page of `stats`: outcomes and net saving over time.

use std::path::Path;

use super::plot::{Axis, Plot, Scale};
use super::{Content, Page, Section, Table, percent};
use crate::error::Result;
use crate::score::stats::{Hints, Stats};
use crate::state::requests::Log;
use crate::text::{self, grouped};

const HOUR_MS: u64 = 3_600_000;
const DAY_MS: u64 = 24 * HOUR_MS;
const PERIODS: u64 = 48;
const OMISSIONS_SHOWN: usize = 100;

struct Period {
    label: String,
    /// Hits, misses and fallbacks in this period.
    outcomes: [usize; 3],
    /// Tokens, since the ledger's start.
    saved: i64,
}

pub(crate) fn write_stats(path: &Path, log: &Log) -> Result<()> {
    let (stats, periods) = (Stats::of(log), periods(log));
    let headlines = [
        (grouped(stats.requests), "requests"),
        (percent(stats.hit_rate), "hit rate"),
        (grouped(stats.omissions), "omissions"),
        (grouped(stats.net_saving.tokens), "tokens saved, net"),
    ];
    let further = match stats.hints {
        Hints { requests: 0, .. } => vec![(percent(stats.break_even_hit_rate), "break-even hit rate")],
        hints => super::hint_headlines(hints).into(),
    };
    let sections = vec![
        Section::new(
            "Outcomes",
            "A hit served a shortlist or a hint; a miss or a fallback did not.",
            outcomes(&periods),
        ),
        Section::new(
            "Net saving",
            "After the catalogue, misses, omissions and our own overhead, in o200k tokens, some of which may be estimates. \
             With prompt caching, the money saved is smaller than the tokens saved.",
            saving(&periods),
        ),
        Section::new("Omissions", "The latest hits after which the agent loaded something else.", omissions(log)),
    ];
    let headlines = headlines.into_iter().chain(further).map(|(value, name)| (value, name.to_owned())).collect();
    let subject = "Real requests, from the ledger.".to_owned();
    Page {
        title: "What routing cost and saved",
        subject,
        headlines,
        sections: if periods.is_empty() { Vec::new() } else { sections },
    }
    .write(path)
}

fn time_label(time_ms: u64, format: &str) -> String {
    let time = i64::try_from(time_ms).ok().and_then(|ms| jiff::Timestamp::from_millisecond(ms).ok());
    time.map_or_else(|| "?".to_owned(), |time| time.strftime(format).to_string())
}

/// Each period is the difference of two totals, so that the page cannot disagree with `stats`.
fn periods(log: &Log) -> Vec<Period> {
    let mut requests: Vec<_> = log.requests.iter().collect();
    requests.sort_by_key(|request| request.route.time_ms);
    let Some((first, last)) = requests.first().zip(requests.last()) else { return Vec::new() };
    let (first, last) = (first.route.time_ms, last.route.time_ms);
    let span = last - first;
    let length = if span < PERIODS * HOUR_MS { HOUR_MS } else { span.div_ceil(PERIODS * DAY_MS) * DAY_MS };
    let format = if length == HOUR_MS { "%m-%d %H:00" } else { "%Y-%m-%d" };
    let (mut so_far, mut before, mut requests) = (Log::default(), [0; 3], requests.into_iter().peekable());
    let period = |number: u64| {
        while let Some(request) = requests.next_if(|request| request.route.time_ms / length == number) {
            so_far.requests.push(request.clone());
        }
        let stats = Stats::of(&so_far);
        let now = [stats.hits, stats.misses, stats.fallbacks];
        let outcomes = [0, 1, 2].map(|at| now[at].saturating_sub(before[at]));
        before = now;
        Period { label: time_label(number * length, format), outcomes, saved: stats.net_saving.tokens }
    };
    (first / length..=last / length).map(period).collect()
}

fn over_time(periods: &[Period], title: &'static str, values: impl Iterator<Item = f64>) -> Plot {
    let label = |slot: f64| periods.get(slot as usize).map(|period| period.label.clone()).unwrap_or_default();
    Plot::new(
        Axis { title: "time (UTC)", scale: Scale::slots(periods.len()), label: &label },
        Axis { title, scale: Scale::around(values.chain([0.0]), 1.0), label: &short },
    )
}

fn short(number: f64) -> String {
    match number.abs() {
        1e6.. => format!("{}M", number / 1e6),
        1e3.. => format!("{}k", number / 1e3),
        _ => number.to_string(),
    }
}

fn outcomes(periods: &[Period]) -> Content {
    let mut plot = over_time(periods, "requests", periods.iter().map(|it| it.outcomes.iter().sum::<usize>() as f64));
    let kinds = [("first", "hits"), ("second", "misses"), ("third", "fallbacks")];
    for (slot, period) in periods.iter().enumerate() {
        let mut below = 0;
        for (count, (class, name)) in period.outcomes.into_iter().zip(kinds).filter(|(count, _)| *count > 0) {
            plot.column(
                slot,
                (below as f64, (below + count) as f64),
                class,
                format!("{}, {name}: {count}", period.label),
            );
            below += count;
        }
    }
    plot.legend = kinds.into();
    Content::Plot(plot)
}

fn saving(periods: &[Period]) -> Content {
    let mut plot = over_time(periods, "tokens saved so far", periods.iter().map(|period| period.saved as f64));
    for (slot, Period { label, saved, .. }) in periods.iter().enumerate() {
        plot.line_to(slot as f64, *saved as f64, format!("{label}: {} tokens", grouped(saved)));
    }
    Content::Plot(plot)
}

fn omissions(log: &Log) -> Content {
    let latest = log.requests.iter().rev().filter(|request| !request.omitted.is_empty()).take(OMISSIONS_SHOWN);
    let rows = latest.map(|request| {
        let route = &request.route;
        let query = text::one_line(route.query.as_deref().unwrap_or("(not kept)"));
        vec![
            time_label(route.time_ms, "%Y-%m-%d %H:%M"),
            query,
            route.candidates.join(", "),
            request.omitted.join(", "),
        ]
    });
    let columns = vec![("Time", false), ("Request", false), ("Offered", false), ("Loaded", false)];
    Content::Table(Table { columns, rows: rows.collect() })
}
