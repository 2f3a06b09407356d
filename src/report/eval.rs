//! The page of `eval`: recall against load, the figures and the failing cases.

use std::path::Path;

use super::plot::{Axis, Plot, Scale};
use super::{Content, Page, Section, Table, percent};
use crate::error::Result;
use crate::measure::eval::curve::Point;
use crate::measure::eval::gate::Receipt;
use crate::score::report::EvalReport;
use crate::text::{self, grouped};

const QUERY_CHARS: usize = 400;

pub(crate) struct Evaluation<'a> {
    pub cases: &'a Path,
    pub report: &'a EvalReport,
    pub current: Option<Point>,
    /// By rising load.
    pub sweep: Vec<Point>,
    pub receipt: Option<&'a Receipt>,
}

pub(crate) fn write_eval(path: &Path, evaluation: &Evaluation) -> Result<()> {
    let report = evaluation.report;
    let shares = [
        (report.recall, "required-entry recall"),
        (report.load, "mean load"),
        (report.hit_rate, "hit rate"),
        (report.false_alarms, "false alarms"),
    ];
    let mut headlines: Vec<_> = shares.map(|(share, name)| (percent(share.map(|it| it.value)), name.to_owned())).into();
    headlines.push((grouped(report.failures.len()), "failing cases".to_owned()));
    let hints = super::hint_headlines(report.hints).into_iter().filter(|_| report.hints.requests > 0);
    headlines.extend(hints.map(|(value, name)| (value, name.to_owned())));
    let mut sections = Vec::from_iter(evaluation.current.as_ref().map(|current| curve(current, &evaluation.sweep)));
    sections.extend(evaluation.receipt.map(gate));
    sections.extend([figures(report), failures(report)]);
    let subject =
        format!("{} labelled cases from {}. These are not real requests.", report.cases, evaluation.cases.display());
    Page { title: "Recall and load", subject, headlines, sections }.write(path)
}

fn curve(current: &Point, sweep: &[Point]) -> Section {
    let label = |share: f64| format!("{:.0}%", 100.0 * share);
    let mut plot = Plot::new(
        Axis {
            title: "mean load",
            scale: Scale::around(sweep.iter().map(|it| it.load).chain([0.0]), 0.01),
            label: &label,
        },
        Axis {
            title: "recall",
            scale: Scale::around(sweep.iter().map(|it| it.recall).chain([1.0, 0.99]), 0.01),
            label: &label,
        },
    );
    let tip = |point: &Point| {
        let [recall, load, alarms] = [Some(point.recall), Some(point.load), point.false_alarms].map(percent);
        format!("{}: recall {recall}, load {load}, false alarms {alarms}", point.label)
    };
    let mut best = f64::MIN;
    for point in sweep {
        if point.recall > best {
            best = point.recall;
            plot.line_to(point.load, point.recall, tip(point));
        } else {
            plot.dot(point.load, point.recall, 2.5, "third", tip(point));
        }
    }
    plot.dot(current.load, current.recall, 7.0, "current", tip(current));
    plot.legend =
        vec![("second", "current setting"), ("first", "best recall for its load"), ("third", "other settings")];
    let note =
        format!("Now {}. A cheaper setting may raise more false alarms: point at a dot for its figures.", tip(current));
    Section::new("Recall against load", note, Content::Plot(plot))
}

fn gate(receipt: &Receipt) -> Section {
    let rows = receipt
        .lines
        .iter()
        .map(|it| vec![it.verdict.to_string(), it.section.key().into(), it.line.clone(), it.detail.clone()]);
    let columns = vec![("Verdict", false), ("Section", false), ("Line", false), ("Measured", false)];
    let table = Content::Table(Table { columns, rows: rows.collect() });
    Section::new(format!("Gate: {}", receipt.verdict), receipt.change.clone().unwrap_or_default(), table)
}

fn figures(report: &EvalReport) -> Section {
    let rows = report.figures().into_iter().filter_map(|(name, figure)| {
        let figure = figure?;
        let [value, low, high] = [figure.value, figure.low, figure.high].map(|share| percent(Some(share)));
        Some(vec![name.replace("  ", "\u{2003}"), value, format!("{low} to {high}"), grouped(figure.samples)])
    });
    let columns = vec![("Figure", false), ("Value", true), ("95% interval", true), ("Samples", true)];
    let note = "Load is the bytes charged over those of the full registry. An omission is charged the full listing too; a catalogue is charged to every request instead.";
    Section::new("Figures", note, Content::Table(Table { columns, rows: rows.collect() }))
}

fn failures(report: &EvalReport) -> Section {
    let rows = report.failures.iter().map(|case| {
        vec![
            text::one_line(&case.id),
            text::one_line(text::start_of(&case.query, QUERY_CHARS)),
            case.faults().join("; "),
        ]
    });
    let table = Table { columns: vec![("Case", false), ("Request", false), ("Fault", false)], rows: rows.collect() };
    Section::new("Failing cases", "The shortlist alone was not right.", Content::Table(table))
}
