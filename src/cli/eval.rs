//! `skillroute eval`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::common::{Global, Refusal, Target};
use super::history::{self, SummarizerArgs};
use super::host::{HomeArgs, counted};
use super::{calibrate, output, review, tool_format};
use crate::context::history::{Budget, compare};
use crate::entry::Kind;
use crate::hook::replay;
use crate::hosts::{Host, HostRegistry, Place};
use crate::index::Record;
use crate::measure::eval::cases::CaseFile;
use crate::measure::eval::curve::{self, Point};
use crate::measure::eval::finding::Finding;
use crate::measure::eval::gate::{Baseline, Change, Receipt, Verdict};
use crate::measure::eval::review::Review;
use crate::measure::eval::triggers::report::SkillReport;
use crate::measure::eval::triggers::{self, TriggerFile};
use crate::metrics::interval::Estimate;
use crate::metrics::report::EvalReport;
use crate::metrics::run::{self, Caller};
use crate::source::tool::ToolFormat;
use crate::store::Store;
use crate::{files, limits, report, text};

#[derive(clap::Args)]
#[command(after_help = "Example:
  skillroute eval skills
  skillroute eval skills --baseline baseline.json --markdown comment.md
  skillroute eval cases.jsonl --from skills --min-recall 95 --max-load 40
  skillroute eval cases.jsonl --baseline baseline.json --change change.yaml
  skillroute eval questions.jsonl --history conversations.jsonl --budget 24%")]
pub(super) struct Args {
    /// JSON Lines, JSON, YAML or CSV, with `query` and `required` or `should_trigger`; or a folder of skills, with or
    /// without tests [default: the indexed skills]
    cases: Option<PathBuf>,
    #[command(flatten)]
    target: Target,
    /// Exit with 1 if less of what is required is pointed out; 95, 95% and 0.95 are the same, and 1 is 100%
    #[arg(long, value_name = "R", value_parser = parse_share)]
    min_recall: Option<f64>,
    /// Exit with 1 if the mean load, as a share of the full listing, is higher
    #[arg(long, value_name = "L", value_parser = parse_share)]
    max_load: Option<f64>,
    /// Match on the compact listing alone, and charge that text to every request
    #[arg(long)]
    in_prompt: bool,
    /// Score hints, and charge the catalogue to every request
    #[arg(long, conflicts_with_all = ["in_prompt", "calibrate", "history", "host"])]
    hint: bool,
    /// With --kind tool: score tools arrays with `search_tools`, and charge a search for each tool that they lack
    #[arg(long, conflicts_with_all = ["in_prompt", "hint", "calibrate", "history", "host"])]
    with_search: bool,
    /// The shape of those arrays [default: openai]
    #[arg(long, value_name = "API", requires = "with_search", value_parser = tool_format::parser())]
    format: Option<ToolFormat>,
    /// Score what this host would be sent, against its own listing: for its skills, or for those of --from
    #[arg(long, value_name = "HOST", conflicts_with_all = ["in_prompt", "calibrate", "history"])]
    host: Option<Host>,
    #[command(flatten)]
    site: HomeArgs,
    /// Find the cheapest settings that keep --min-recall on these cases
    #[arg(long, requires = "min_recall", conflicts_with_all = ["in_prompt", "max_load", "save", "baseline", "html", "markdown"])]
    calibrate: bool,
    /// Write this run to FILE as a baseline
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    save: Option<PathBuf>,
    /// Compare with this baseline; exit with 1 unless every line of the change record passes
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// The change record, in YAML [default: no new steal, miss or unfindable skill, and no entry lost]
    #[arg(long, value_name = "FILE", requires = "baseline")]
    change: Option<PathBuf>,
    /// Where the receipt goes [default: beside the change record, as NAME.receipt.json]
    #[arg(long, value_name = "FILE", requires = "baseline")]
    receipt: Option<PathBuf>,
    /// Also write a page, with the verdict, each skill, and recall against load
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also write the result as a comment for a pull request
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Compare the history strategies on these conversations; the limits then apply to `routed`
    #[arg(long, value_name = "CONVERSATIONS", conflicts_with_all = ["from", "in_prompt", "calibrate", "save", "baseline", "html", "markdown"])]
    history: Option<PathBuf>,
    /// For --history: tokens, or a share of each conversation
    #[arg(long, value_name = "TOKENS", default_value = "24%", requires = "history")]
    budget: Budget,
    #[command(flatten)]
    summarizer: SummarizerArgs,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

/// A number up to 1 is a share; a larger one, or one with `%`, is a percentage.
pub(super) fn parse_share(text: &str) -> Result<f64, String> {
    let number = text.trim_end_matches('%').parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
    let number = number.ok_or("expected a share such as 0.95, or a percentage such as 95")?;
    Ok(if number > 1.0 || text.ends_with('%') { number / 100.0 } else { number })
}

#[derive(serde::Serialize)]
struct Printed<'a> {
    #[serde(flatten)]
    report: &'a EvalReport,
    #[serde(skip_serializing_if = "Option::is_none")]
    receipt: Option<&'a Receipt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    skills: Option<&'a [SkillReport]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    findings: Option<&'a [Finding]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    untested: Option<&'a [String]>,
}

/// Skill authors' tests become cases only once the skills are known.
enum Given {
    Cases(CaseFile),
    Triggers(TriggerFile),
    Skills,
}

/// Reads what the first argument names. Where that also says which skills are meant, they become the target.
fn read_given(args: &mut Args, global: &Global) -> Result<Given> {
    let Some(path) = &args.cases else { return Ok(Given::Skills) };
    if path.is_dir() {
        if !args.target.from.contains(path) {
            args.target.from.insert(0, path.clone());
        }
        return Ok(Given::Skills);
    }
    let text = files::read_text(path, limits::DATA_FILE_BYTES)?;
    let Some(file) = TriggerFile::parse(path, &text)? else { return Ok(Given::Cases(CaseFile::parse(path, text)?)) };
    if let Some(skills) = triggers::neighbourhood(path).filter(|_| args.target.from.is_empty() && args.host.is_none()) {
        let sources = Store::remembered(&global.folder()?, Kind::Skill).map(|store| store.recipe.sources);
        let holds_it = |source: &Path| dunce::canonicalize(source).is_ok_and(|source| skills.starts_with(source));
        if !sources.is_ok_and(|sources| sources.iter().any(|source| holds_it(&source.path))) {
            output::tell(format_args!("Routing among the skills in {}; --from names others.", skills.display()));
            args.target.from.push(skills);
        }
    }
    Ok(Given::Triggers(file))
}

pub(super) fn run(mut args: Args, global: &Global) -> Result<()> {
    let given = read_given(&mut args, global)?;
    let is_by_skill = !matches!(given, Given::Cases(_));
    anyhow::ensure!(
        !is_by_skill || args.target.kind == Kind::Skill && args.history.is_none(),
        "only skills have tests of their own; give a file of cases with `query` and `required`"
    );
    if let (Some(conversations), Given::Cases(file)) = (&args.history, &given) {
        return compare_histories(conversations, file, &args, global);
    }
    anyhow::ensure!(args.summarizer.summarizer.is_none(), "--summarizer needs --history");
    if args.target.kind == Kind::Memory {
        let instead = "`skillroute memory status --cases FILE` measures what would be served";
        anyhow::ensure!(!args.calibrate, "--calibrate is for skills and tools; {instead}");
        output::warn([format!(
            "this measures the bare ranking, with outdated and other projects' memories; {instead}"
        )]);
    }
    let baseline = args.baseline.as_deref().map(Baseline::read).transpose()?;
    let change = args.change.as_deref().map(Change::read).transpose()?.unwrap_or_default();
    anyhow::ensure!(args.host.is_some() || !args.site.is_given(), "--home and --profile need --host");
    anyhow::ensure!(args.host.is_none() || args.target.kind == Kind::Skill, "--host scores skills; leave out --kind");
    anyhow::ensure!(!args.hint || args.target.kind != Kind::Memory, "--hint is for skills and tools; leave it out");
    anyhow::ensure!(!args.with_search || args.target.kind == Kind::Tool, "--with-search is for tools; add --kind tool");
    let setup = args.host.map(|host| args.site.setup(host, global)).transpose()?;
    let here = std::env::current_dir()?;
    let registry = setup.as_ref().map(|setup| HostRegistry::served(setup, Place::at(&here)));
    let store = match &registry {
        Some(registry) if args.target.from.is_empty() => registry.store.clone(),
        _ => args.target.router(global)?.store().clone(),
    };
    let file = match given {
        Given::Cases(file) => file,
        Given::Triggers(file) => file.into_cases(&store)?,
        Given::Skills => triggers::discover(&store)?,
    };
    let first_prompt = registry.map(|registry| {
        move |store: &Store, query: &str, needed: &[Record]| {
            replay::first_prompt(&registry.live_over(store), query, needed)
        }
    });
    let caller = match args.host.zip(first_prompt.as_ref()) {
        Some((host, first_prompt)) => Caller::Host(host.0.id, first_prompt),
        None if args.with_search => Caller::Searching(args.format.unwrap_or(ToolFormat::OpenAi)),
        None if args.hint => Caller::Hinted,
        None if args.in_prompt => Caller::InPrompt,
        None => Caller::Route,
    };
    // An entry that the baseline had is no slip in the cases: its loss is for the gate to report.
    let was_there = |id: &str| baseline.as_ref().is_some_and(|baseline| baseline.has(id));
    let registries = file.registries(&store, &["required", "forbidden"], &was_there)?;
    output::warn(&registries.warnings);
    if let Some(min_recall) = args.min_recall.filter(|_| args.calibrate) {
        return calibrate::run(&registries, &file.cases, min_recall, args.json);
    }
    let results = run::run(&registries, &file.cases, caller)?;
    let report = EvalReport::of(&results);
    let missed = missed_limits(report.shortlist_recall, report.load, &args);
    let wants_files = [&args.save, &args.baseline, &args.html, &args.markdown].iter().any(|path| path.is_some());
    if !is_by_skill && !wants_files {
        let text = || describe_failures(&report) + &describe_figures(&report);
        let printed = if args.json { output::print_json(&report) } else { output::print(&text()) };
        return refuse(&missed).and(printed);
    }

    let mut review = Review::of(&registries.whole, &file, &results)?;
    let is_empty = review.entries.is_empty() && review.findings.is_empty() && baseline.is_none();
    anyhow::ensure!(!is_empty, "{} holds no skills; name a folder with SKILL.md files under it", file.path.display());
    let mut receipt = None;
    if args.save.is_some() || baseline.is_some() {
        let this_run = Baseline::of(&store, &file.cases, &results, &review, caller);
        args.save.as_deref().map(|path| this_run.save(path)).transpose()?;
        let compare =
            |baseline| Receipt::of(change, (&baseline, &this_run), &file.cases, &results, &mut review.findings);
        receipt = baseline.map(compare).map(|receipt| issue(receipt, &args)).transpose()?;
    }
    let receipt = receipt.as_ref();
    let limits = args.min_recall.or(args.max_load).map(|_| &missed[..]);
    let evaluation = report::Evaluation { report: &report, review: &review, receipt, missed: limits };
    if let Some(path) = &args.html {
        let sweep = curve::sweep(&registries, &file.cases, caller, &report)?;
        report::write_eval(path, &evaluation, Point::of(&store.settings, &report), &sweep)?;
    }
    args.markdown.as_deref().map(|path| report::write_comment(path, &evaluation)).transpose()?;
    let printed = if args.json {
        let (skills, untested) = is_by_skill.then_some((&review.tests[..], &review.untested[..])).unzip();
        let findings = (is_by_skill || receipt.is_some()).then_some(&review.findings[..]);
        output::print_json(&Printed { report: &report, receipt, skills, findings, untested })
    } else {
        let summary = evaluation.summary() + "\n";
        output::print(&match receipt {
            Some(receipt) => {
                review::describe(&review, true) + &summary + &describe_receipt(receipt, args.change.is_some())
            }
            None if is_by_skill => review::describe(&review, false) + &summary + &describe_figures(&report),
            None => describe_failures(&report) + &describe_figures(&report),
        })
    };
    let verdict = receipt.map(|receipt| receipt.verdict).filter(|verdict| *verdict != Verdict::Pass);
    let verdict = Vec::from_iter(verdict.map(|verdict| format!("the verdict on the change is {verdict}")));
    // The gate comes first: a closed pipe must not turn a failure into success.
    refuse(&[missed, verdict].concat()).and(printed)
}

fn compare_histories(conversations: &Path, file: &CaseFile, args: &Args, global: &Global) -> Result<()> {
    let mut summarizer = args.summarizer.resolve(global)?;
    // Only a model's summaries are worth a place in the user's folder.
    summarizer.cache.take_if(|_| summarizer.command.is_empty());
    let comparison = compare::compare(conversations, file, args.budget, &summarizer)?;
    output::warn(file.caveats.iter().chain(&comparison.warnings));
    let printed =
        if args.json { output::print_json(&comparison) } else { output::print(&history::describe(&comparison)) };
    let routed = comparison.strategies.last();
    refuse(&missed_limits(routed.and_then(|it| it.evidence_recall), routed.and_then(|it| it.load), args)).and(printed)
}

/// Adds the hashes of the files, and writes the receipt.
fn issue(mut receipt: Receipt, args: &Args) -> Result<Receipt> {
    let cases = args.cases.as_ref().filter(|path| !path.is_dir());
    for (role, path) in [("cases", cases), ("baseline", args.baseline.as_ref()), ("change", args.change.as_ref())] {
        path.map(|path| receipt.hash_file(role, path)).transpose()?;
    }
    if let Some(path) = args.receipt.clone().or_else(|| Some(args.change.as_ref()?.with_extension("receipt.json"))) {
        receipt.save(&path)?;
        output::tell(format_args!("receipt: {}", path.display()));
    }
    Ok(receipt)
}

fn missed_limits(recall: Option<Estimate>, load: Option<Estimate>, args: &Args) -> Vec<String> {
    const ROUNDING: f64 = 1e-9;
    let mut failed = Vec::new();
    match (args.min_recall, recall) {
        (Some(_), None) => failed.push("recall was not measured, since no case requires an entry".to_owned()),
        (Some(floor), Some(recall)) if recall.value + ROUNDING < floor => {
            failed.push(format!("recall is {:.1}%, under {:.1}%", 100.0 * recall.value, 100.0 * floor));
        }
        _ => {}
    }
    match (args.max_load, load) {
        (Some(_), None) => failed.push("the load was not measured, since there is no case".to_owned()),
        (Some(ceiling), Some(load)) if load.value > ceiling + ROUNDING => {
            failed.push(format!("the mean load is {:.1}%, over {:.1}%", 100.0 * load.value, 100.0 * ceiling));
        }
        _ => {}
    }
    failed
}

fn refuse(failed: &[String]) -> Result<()> {
    if failed.is_empty() { Ok(()) } else { Err(Refusal(format!("the gate failed: {}", failed.join("; "))).into()) }
}

fn describe_receipt(receipt: &Receipt, with_cases: bool) -> String {
    let mut text = "\n".to_owned();
    for case in receipt.changed_cases.iter().filter(|_| with_cases) {
        let [id, change, query] = [&case.after.id, &case.describe(), &case.after.query].map(|it| report::plain(it));
        let _ = writeln!(text, "case {id}: {change}\n    {query}");
    }
    for line in &receipt.lines {
        let _ = writeln!(
            text,
            "{:<14}{:<16}{}  ({})",
            line.verdict,
            line.section.key(),
            line.line,
            text::one_line(&line.detail)
        );
    }
    text + &format!("\n{}: {}\n", receipt.verdict, receipt.change.as_deref().unwrap_or("this run against the baseline"))
}

fn describe_failures(report: &EvalReport) -> String {
    let describe = |failure: &run::CaseResult| {
        let [id, faults, query] =
            [&failure.id, &failure.faults().join("; "), &failure.query].map(|it| report::plain(it));
        format!("case {id}: {faults}\n    {query}\n")
    };
    report.failures.iter().map(describe).collect()
}

fn describe_figures(report: &EvalReport) -> String {
    if report.cases == 0 {
        return format!("To give a skill tests, save {} as evals/trigger-eval.json in its folder.\n", triggers::SHAPE);
    }
    let mut text = format!("\n{}, {} failing; 95% intervals\n", counted(report.cases, "case"), report.failures.len());
    for (name, figure) in report.figures() {
        let _ = writeln!(
            text,
            "{name:<25}{}",
            figure.map_or_else(|| "not measured".to_owned(), |figure| figure.to_string())
        );
    }
    let _ = writeln!(text, "{:<25} {}", "with a warm prompt cache", report.priced.describe());
    text.extend(report::hint_counts(report.hints).iter().map(|(count, name)| format!("{name:<25} {count}\n")));
    text
}
