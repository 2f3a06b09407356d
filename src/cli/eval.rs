//! `skillroute eval`.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::common::{Global, Refusal, Target};
use super::{calibrate, output};
use crate::eval::cases::CaseFile;
use crate::eval::report::Report;
use crate::eval::run::{self, CaseResult, Registries};
use crate::route::Outcome;
use crate::text;

/// Measure recall and load on labelled cases
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillroute eval cases.jsonl --from skills --min-recall 95 --max-load 40")]
pub(super) struct Args {
    /// JSON Lines, JSON, YAML or CSV, with `query` and `required`
    cases: PathBuf,
    #[command(flatten)]
    target: Target,
    /// Exit with 1 if recall is lower; 95, 95% and 0.95 are the same
    #[arg(long, value_name = "R", value_parser = parse_share)]
    min_recall: Option<f64>,
    /// Exit with 1 if the mean load, as a share of the full listing, is higher
    #[arg(long, value_name = "L", value_parser = parse_share)]
    max_load: Option<f64>,
    /// Match on the compact listing alone, and charge that text to every request
    #[arg(long)]
    in_prompt: bool,
    /// Find the cheapest settings that keep --min-recall on these cases
    #[arg(long, requires = "min_recall", conflicts_with_all = ["in_prompt", "max_load"])]
    calibrate: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

/// A number up to 1 is a share; a larger one, or one with `%`, is a percentage.
fn parse_share(text: &str) -> Result<f64, String> {
    let number = text.trim_end_matches('%').parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
    let number = number.ok_or("expected a share such as 0.95, or a percentage such as 95")?;
    Ok(if number > 1.0 || text.ends_with('%') { number / 100.0 } else { number })
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    let file = CaseFile::read(&args.cases)?;
    let router = args.target.router(global)?;
    let registries = Registries::open(&router, &file, &["required", "forbidden"])?;
    output::warn(&registries.warnings);
    if let Some(min_recall) = args.min_recall.filter(|_| args.calibrate) {
        return calibrate::run(&router, &registries, &file.cases, min_recall, args.json);
    }
    let report = Report::of(&run::run(&router, &registries, &file.cases, args.in_prompt)?);
    let printed = if args.json { output::print_json(&report) } else { output::print(&describe(&report)) };
    // The gate comes first: a closed pipe must not turn a failure into success.
    check_gate(&report, &args).and(printed)
}

fn check_gate(report: &Report, args: &Args) -> Result<()> {
    const ROUNDING: f64 = 1e-9;
    let mut failed = Vec::new();
    match (args.min_recall, report.recall) {
        (Some(_), None) => failed.push("recall was not measured, since no case requires an entry".to_owned()),
        (Some(floor), Some(recall)) if recall.value + ROUNDING < floor => {
            failed.push(format!("recall is {:.1}%, under {:.1}%", 100.0 * recall.value, 100.0 * floor));
        }
        _ => {}
    }
    if let Some((ceiling, load)) =
        args.max_load.zip(report.load).filter(|(ceiling, load)| load.value > ceiling + ROUNDING)
    {
        failed.push(format!("the mean load is {:.1}%, over {:.1}%", 100.0 * load.value, 100.0 * ceiling));
    }
    if failed.is_empty() { Ok(()) } else { Err(Refusal(format!("the gate failed: {}", failed.join("; "))).into()) }
}

fn describe(report: &Report) -> String {
    let mut text = String::new();
    for failure in &report.failures {
        let query = text::one_line(text::start_of(&failure.query, 100));
        let _ = writeln!(text, "case {}: {}\n    {query}", text::one_line(&failure.id), faults(failure).join("; "));
    }
    let _ = writeln!(
        text,
        "{}{} cases, {} failing; 95% intervals",
        if text.is_empty() { "" } else { "\n" },
        report.cases,
        report.failures.len()
    );
    for (name, figure) in report.figures() {
        let _ = writeln!(
            text,
            "{name:<25}{}",
            figure.map_or_else(|| "not measured".to_owned(), |figure| figure.to_string())
        );
    }
    text
}

fn faults(result: &CaseResult) -> Vec<String> {
    let mut faults = Vec::new();
    if result.is_false_alarm() {
        faults.push(format!("false alarm: offered {}", result.candidates.join(", ")));
    } else if !result.missing.is_empty() {
        faults.push(format!("omitted {}, and offered {}", result.missing.join(", "), result.candidates.join(", ")));
    } else if result.outcome != Outcome::Hit {
        faults.push(format!("{}: only the full listing had {}", result.outcome, result.required.join(", ")));
    }
    if !result.forbidden.is_empty() {
        faults.push(format!("offered the forbidden {}", result.forbidden.join(", ")));
    }
    faults
}
