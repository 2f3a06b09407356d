//! The page of `stats`: outcomes and net saving over time.

use std::collections::BTreeMap;
use std::path::Path;

use super::plot::{Axis, Plot, Scale};
use super::{Content, Page, Section, Table, percent};
use crate::cost::{Amount, Charge};
use crate::error::Result;
use crate::route::Outcome;
use crate::score::stats::{Hints, Stats, is_beside_skills};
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
    /// Tokens, since the ledger's start.
    saved: i64,
}

#[derive(Default)]
struct Hour {
    /// Hits, misses and fallbacks: of the other requests, and of the memories that may stand beside skills.
    outcomes: [[usize; 3]; 2],
    saved: Amount,
}

/// What the page needs of a ledger that comes in parts.
#[derive(Default)]
pub(crate) struct Timeline {
    /// The times of the first request and the last.
    span: Option<(u64, u64)>,
    hours: BTreeMap<u64, Hour>,
    /// The rows of the latest, by the request's number.
    omissions: BTreeMap<usize, Vec<String>>,
}

impl Timeline {
    pub fn add(&mut self, log: &Log) {
        for request in &log.requests {
            let (route, time) = (&request.route, request.route.time_ms);
            self.span = Some(self.span.map_or((time, time), |(first, last)| (first.min(time), last.max(time))));
            let hour = self.hours.entry(time / HOUR_MS).or_default();
            hour.saved += Charge::of(request).saved();
            let [hits, misses, fallbacks] = &mut hour.outcomes[usize::from(is_beside_skills(route))];
            *match route.outcome {
                Outcome::Hit => hits,
                Outcome::Miss => misses,
                Outcome::Fallback => fallbacks,
            } += usize::from(!route.startup);
            if !request.omitted.is_empty() {
                self.omissions.insert(request.number, omission(request));
            }
            if self.omissions.len() > OMISSIONS_SHOWN {
                self.omissions.pop_first();
            }
        }
    }

    pub fn write(self, path: &Path, stats: &Stats, has_skills: bool) -> Result<()> {
        let periods = self.periods(has_skills);
        let columns = vec![("Time", false), ("Request", false), ("Offered", false), ("Loaded", false)];
        write_page(path, stats, periods, Table { columns, rows: self.omissions.into_values().rev().collect() })
    }

    fn periods(&self, has_skills: bool) -> Vec<Period> {
        let Some((first, last)) = self.span else { return Vec::new() };
        let span = last - first;
        let length = if span < PERIODS * HOUR_MS { HOUR_MS } else { span.div_ceil(PERIODS * DAY_MS) * DAY_MS };
        let format = if length == HOUR_MS { "%m-%d %H:00" } else { "%Y-%m-%d" };
        let (mut saved, mut hours) = (Amount::default(), self.hours.iter().peekable());
        let period = |number: u64| {
            let mut outcomes = [0; 3];
            while let Some((_, hour)) = hours.next_if(|(hour, _)| *hour * HOUR_MS / length == number) {
                let [own, beside] = hour.outcomes;
                outcomes = [0, 1, 2].map(|at| outcomes[at] + own[at] + if has_skills { 0 } else { beside[at] });
                saved += hour.saved;
            }
            Period { label: time_label(number * length, format), outcomes, saved: saved.tokens }
        };
        (first / length..=last / length).map(period).collect()
    }
}

fn write_page(path: &Path, stats: &Stats, periods: Vec<Period>, omissions: Table) -> Result<()> {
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
        Section::new(
            "Omissions",
            "The latest hits after which the agent loaded something else.",
            Content::Table(omissions),
        ),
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

fn omission(LoggedRequest { route, omitted, .. }: &LoggedRequest) -> Vec<String> {
    let query = text::one_line(route.query.as_deref().unwrap_or("(not kept)"));
    vec![time_label(route.time_ms, "%Y-%m-%d %H:%M"), query, route.candidates.join(", "), omitted.join(", ")]
}
