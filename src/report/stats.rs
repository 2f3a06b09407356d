//! The page of `stats`: outcomes and net saving over time.

use std::path::Path;

use super::plot::{Axis, Plot, Scale};
use super::{Content, Page, Section, percent};
use crate::cost::{Charge, Priced, PromptCache};
use crate::error::Result;
use crate::metrics::stats::{Hints, Stats, is_beside_skills};
use crate::route::Outcome;
use crate::settings::price::Prices;
use crate::state::requests::{Log, LoggedRequest};
use crate::text::{self, grouped};

const HOUR_MS: u64 = 3_600_000;
const DAY_MS: u64 = 24 * HOUR_MS;
const PERIODS: u64 = 48;
const OMISSIONS_SHOWN: usize = 100;

struct Period {
    label: String,
    /// Hits, misses and fallbacks in this period.
    outcomes: [usize; 3],
    /// In fresh tokens, since the ledger's start.
    saved: i64,
}

fn periods(log: &Log, prices: Prices) -> Vec<Period> {
    let mut requests: Vec<&LoggedRequest> = log.requests.iter().collect();
    requests.sort_by_key(|request| request.route.time_ms);
    let (Some(first), Some(last)) = (requests.first(), requests.last()) else { return Vec::new() };
    let (first, last) = (first.route.time_ms, last.route.time_ms);
    let span = last - first;
    let length = if span < PERIODS * HOUR_MS { HOUR_MS } else { span.div_ceil(PERIODS * DAY_MS) * DAY_MS };
    let format = if length == HOUR_MS { "%m-%d %H:00" } else { "%Y-%m-%d" };
    let (is_beside, mut saved, mut requests) = (is_beside_skills(log), Priced::default(), requests.iter().peekable());
    let mut cache = PromptCache::new(prices);
    let period = |number: u64| {
        let mut outcomes = [0; 3];
        while let Some(request) = requests.next_if(|request| request.route.time_ms / length == number) {
            let [hits, misses, fallbacks] = &mut outcomes;
            *match request.route.outcome {
                Outcome::Hit => hits,
                Outcome::Miss => misses,
                Outcome::Fallback => fallbacks,
            } += usize::from(!request.route.startup && !is_beside(&request.route));
            saved += cache.price(request, Charge::of(request));
        }
        Period { label: time_label(number * length, format), outcomes, saved: saved.saved() }
    };
    (first / length..=last / length).map(period).collect()
}

pub(crate) fn write_stats(path: &Path, log: &Log, stats: &Stats, prices: Prices) -> Result<()> {
    let periods = periods(log, prices);
    let omitted = log.requests.iter().rev().filter(|request| !request.omitted.is_empty());
    let columns = vec![("Time", false), ("Request", false), ("Offered", false), ("Loaded", false)];
    let omissions = Content::Table(columns, omitted.take(OMISSIONS_SHOWN).map(omission).collect());
    let mut headlines = vec![
        (grouped(stats.requests), "requests"),
        (percent(stats.hit_rate), "hit rate"),
        (grouped(stats.omissions), "omissions"),
        (grouped(stats.net_saving.tokens), "tokens saved, net"),
        super::price_headline(stats.priced),
    ];
    match stats.hints {
        Hints { requests: 0, .. } => headlines.push((percent(stats.break_even_hit_rate), "break-even hit rate")),
        hints => headlines.extend([
            (grouped(hints.followed), "hints followed"),
            (grouped(hints.ignored), "hints ignored"),
            (grouped(hints.unhinted_loads), "unhinted loads"),
        ]),
    }
    let sections = vec![
        Section::new(
            "Outcomes",
            "A hit served a shortlist or a hint; a miss or a fallback did not.",
            outcomes(&periods),
        ),
        Section::new(
            "Net saving",
            format!(
                "With a prompt cache, after the catalogue, misses, omissions and our own overhead: {}. \
                 Tokens are o200k, and some may be estimates. {}",
                stats.priced.describe(),
                super::price_note(prices)
            ),
            saving(&periods),
        ),
        Section::new("Omissions", "The latest hits after which the agent loaded something else.", omissions),
    ];
    let sections = if periods.is_empty() { Vec::new() } else { sections };
    let subject = "Real requests, from the ledger.".to_owned();
    Page { title: "What routing cost and saved", subject, headlines, sections }.write(path)
}

fn time_label(time_ms: u64, format: &str) -> String {
    let time = i64::try_from(time_ms).ok().and_then(|ms| jiff::Timestamp::from_millisecond(ms).ok());
    time.map_or_else(|| "?".to_owned(), |time| time.strftime(format).to_string())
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
    let mut plot = over_time(periods, "fresh tokens saved so far", periods.iter().map(|period| period.saved as f64));
    for (slot, Period { label, saved, .. }) in periods.iter().enumerate() {
        plot.line_to(slot as f64, *saved as f64, format!("{label}: {} tokens", grouped(saved)));
    }
    Content::Plot(plot)
}

fn omission(LoggedRequest { route, omitted, .. }: &LoggedRequest) -> Vec<String> {
    let query = text::one_line(route.query.as_deref().unwrap_or("(not kept)"));
    vec![time_label(route.time_ms, "%Y-%m-%d %H:%M"), query, route.candidates.join(", "), omitted.join(", ")]
}
