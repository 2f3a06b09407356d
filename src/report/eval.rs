//! What `eval` tells other people, and its page: the verdict, the skills, recall against load and the figures.

use std::path::Path;

use super::plot::{Axis, Plot, Scale};
use super::{Content, Page, Section, percent};
use crate::entry::Kind;
use crate::error::Result;
use crate::measure::eval::curve::Point;
use crate::measure::eval::finding::Finding;
use crate::measure::eval::gate::{Receipt, Verdict};
use crate::measure::eval::review::{Review, Row};
use crate::metrics::report::EvalReport;
use crate::metrics::stats::Hints;
use crate::secrets;
use crate::text::{self, grouped};

const QUOTED_CHARS: usize = 300;
const FINDINGS_IN_A_ROW: usize = 20;

pub(crate) struct Evaluation<'a> {
    pub report: &'a EvalReport,
    pub review: &'a Review,
    pub receipt: Option<&'a Receipt>,
    /// The limits that were missed, in words. `None` if none was set.
    pub missed: Option<&'a [String]>,
}

/// Other people's text, as one short line without secrets.
pub(crate) fn plain(text: &str) -> String {
    let line = secrets::mask(&text::one_line(text)).into_owned();
    let start = text::start_of(&line, QUOTED_CHARS);
    [start, if start.len() < line.len() { "…" } else { "" }].concat()
}

/// No agent ran, so a hint is only right or wrong by its case's labels.
pub(crate) fn hint_counts(hints: Hints) -> Vec<(usize, &'static str)> {
    let counts =
        [(hints.followed, "right hints"), (hints.ignored, "wrong hints"), (hints.unhinted_loads, "needed, not hinted")];
    counts.into_iter().filter(|_| hints.requests > 0).collect()
}

impl Evaluation<'_> {
    pub fn verdict(&self) -> &'static str {
        let limits = self.missed.map(|missed| if missed.is_empty() { Verdict::Pass } else { Verdict::Fail });
        match limits.max(self.receipt.map(|receipt| receipt.verdict)) {
            Some(Verdict::Pass) => "PASS",
            Some(Verdict::NotMeasured) => "FAIL, since a condition could not be measured",
            Some(Verdict::Fail) => "FAIL",
            None if self.review.findings.is_empty() && self.report.failures.is_empty() => "Nothing to change",
            None => "Something to change",
        }
    }

    /// It holds no text but ours.
    pub fn summary(&self) -> String {
        let Evaluation { report, review, .. } = self;
        let all = review.kind.counted(review.entries.len());
        let with_findings = |only_new| review.rows(only_new).iter().filter(|row| !row.findings.is_empty()).count();
        let mut sentences = Vec::new();
        if let Some(missed @ [_, ..]) = self.missed {
            sentences.push(format!("A limit was missed: {}.", missed.join("; ")));
        }
        sentences.push(match self.receipt {
            None => format!("{} of {all} should be changed.", with_findings(false)),
            Some(Receipt { shared_cases, added_cases, removed_cases, .. }) => {
                let new = review.findings.iter().filter(|finding| finding.new).count();
                format!(
                    "Findings: {new} new, and {} that this change did not cause. Tests: {shared_cases} shared with the \
                     baseline, {added_cases} new and {removed_cases} gone.",
                    review.findings.len() - new
                )
            }
        });
        let verb = if review.untested.len() == 1 { "has" } else { "have" };
        sentences.push(format!("{} of {all} {verb} no tests.", review.untested.len()));
        if let Some(recall) = report.shortlist_recall {
            let [recall, left] = [Some(recall), report.fallback_share].map(|it| percent(it.map(|it| it.value)));
            let overhead =
                report.fallback_overhead.map(|it| format!(", whose overhead is {}", percent(Some(it.value))));
            let overhead = overhead.unwrap_or_default();
            sentences.push(format!("Recall is {recall}, and another {left} is left to the fallback{overhead}."));
        }
        sentences.join(" ")
    }

    /// The titles and the rows of the table of skills. A cell may have several lines.
    pub(super) fn table(
        &self,
        only_new: bool,
        most: usize,
        quote: fn(&str) -> String,
    ) -> ([&'static str; 4], Vec<[String; 4]>) {
        let cells = |row: &Row| {
            let name: Vec<String> = [row.skill].into_iter().chain(row.file()).map(quote).collect();
            let tests = row.tests.map(|it| format!("{} of {} pass", it.triggered + it.stayed_out, it.total()));
            let line = |it: &&Finding| [if it.new && !only_new { "NEW: " } else { "" }, &it.describe(quote)].concat();
            let more = (row.findings.len() > most).then(|| format!("and {} more", row.findings.len() - most));
            let findings: Vec<String> = row.findings.iter().take(most).map(line).chain(more).collect();
            [name.join("\n"), tests.unwrap_or_else(|| "none".into()), findings.join("\n"), row.remedies().join("\n")]
        };
        let noun = if self.review.kind == Kind::Skill { "Skill" } else { "Entry" };
        ([noun, "Tests", "Findings", "What to change"], self.review.rows(only_new).iter().map(cells).collect())
    }
}

/// `sweep` is by rising load.
pub(crate) fn write_eval(path: &Path, evaluation: &Evaluation, current: Option<Point>, sweep: &[Point]) -> Result<()> {
    let report = evaluation.report;
    let shares = [
        (report.shortlist_recall, "recall, pointed out"),
        (report.fallback_share, "left to the fallback"),
        (report.load, "mean load"),
        (report.false_alarms, "false alarms"),
    ];
    let shares = shares.into_iter().filter_map(|(share, name)| Some((percent(Some(share?.value)), name)));
    let hints = hint_counts(report.hints).into_iter().map(|(count, name)| (grouped(count), name));
    let price = (report.cases > 0).then(|| super::price_headline(report.priced));
    let headlines = shares.chain(hints).chain(price).collect();

    let (columns, rows) = evaluation.table(false, FINDINGS_IN_A_ROW, plain);
    let table = Content::Table(columns.map(|title| (title, false)).into(), rows.into_iter().map(Vec::from).collect());
    let note = "Those with findings or tests. To steal is to come first for another's request, or to be offered against a test.";
    let mut sections = vec![Section::new(format!("The {}, worst first", evaluation.review.kind.plural()), note, table)];
    sections.extend(evaluation.receipt.map(gate));
    sections.extend(current.map(|current| curve(&current, sweep)));
    if report.cases > 0 {
        sections.extend([figures(report), failures(report)]);
    }
    Page { title: evaluation.verdict(), subject: evaluation.summary(), headlines, sections }.write(path)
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
    let table = Content::Table(columns, rows.collect());
    Section::new(format!("Gate: {}", receipt.verdict), receipt.change.clone().unwrap_or_default(), table)
}

fn figures(report: &EvalReport) -> Section {
    let rows = report.figures().into_iter().filter_map(|(name, figure)| {
        let figure = figure?;
        let [value, low, high] = [figure.value, figure.low, figure.high].map(|share| percent(Some(share)));
        Some(vec![name.replace("  ", "\u{2003}"), value, format!("{low} to {high}"), grouped(figure.samples)])
    });
    let columns = vec![("Figure", false), ("Value", true), ("95% interval", true), ("Samples", true)];
    let note = "These are labelled cases, and no agent ran. Load is the bytes charged over those of the full registry. An omission is charged the full listing too; a catalogue is charged to every request instead.";
    let note = format!("{note} With a warm prompt cache these cases cost {}.", report.priced.describe());
    Section::new("Figures", note, Content::Table(columns, rows.collect()))
}

fn failures(report: &EvalReport) -> Section {
    let rows = report.failures.iter().map(|case| vec![plain(&case.id), plain(&case.query), case.faults().join("; ")]);
    let columns = vec![("Case", false), ("Request", false), ("Fault", false)];
    Section::new("Failing cases", "The shortlist alone was not right.", Content::Table(columns, rows.collect()))
}
