//! `skillroute learn`.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::json;

use super::common::Global;
use super::output;
use crate::entry::Kind;
use crate::eval::cases::CaseFile;
use crate::learn::{self, Change, Pair, Report, Verdict, pairs};
use crate::router::Router;
use crate::state::learned::Requests;
use crate::state::{remembered, requests};
use crate::text;

/// Pick up your own words from past requests, if that does not lower recall
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillroute learn\n  skillroute learn --export > real-cases.jsonl")]
pub(super) struct Args {
    /// skill, tool or memory [default: skills and tools; memories if nothing else is indexed]
    #[arg(long, value_name = "KIND")]
    kind: Option<Kind>,
    /// Learn from these cases, oldest first, in place of the ledger
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// Measure, and adopt nothing
    #[arg(long)]
    dry_run: bool,
    /// Forget all that was learned
    #[arg(long, conflicts_with_all = ["cases", "dry_run", "export"])]
    reset: bool,
    /// Print real use as cases for `eval`, and learn nothing
    #[arg(long, conflicts_with_all = ["cases", "dry_run"])]
    export: bool,
    /// Print the report as JSON, one line for each index
    #[arg(long)]
    json: bool,
}

/// An index, and the pairs for it.
struct Lesson {
    label: String,
    router: Router,
    pairs: Vec<Pair>,
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    if args.reset {
        return reset(&args, global);
    }
    let mut lessons = Vec::new();
    for kind in kinds(&args, global)? {
        let router = global.equip(Router::remembered(&global.folder()?, kind)?)?;
        lessons.push(Lesson { label: kind.plural().to_owned(), router, pairs: Vec::new() });
    }
    match &args.cases {
        Some(path) => deal_cases(&CaseFile::read(path)?, &mut lessons)?,
        None => {
            let log = requests::read(&global.folder()?)?;
            output::warn((log.skipped_lines > 0).then(|| format!("unreadable ledger lines: {}", log.skipped_lines)));
            lessons.iter_mut().for_each(|lesson| lesson.pairs = pairs::from_log(&log, lesson.router.kind));
        }
    }
    if lessons.iter().any(|lesson| !lesson.pairs.is_empty()) {
        lessons.retain(|lesson| !lesson.pairs.is_empty());
    }
    if args.export { export(lessons) } else { teach(lessons, &args) }
}

/// Learning changes the ranking, which would end a promotion, so memories must be asked for.
fn kinds(args: &Args, global: &Global) -> Result<Vec<Kind>> {
    if let Some(kind) = args.kind {
        return Ok(vec![kind]);
    }
    let mut kinds: Vec<Kind> = remembered::recipes(&global.folder()?)?.into_keys().collect();
    if kinds.len() > 1 {
        kinds.retain(|&kind| kind != Kind::Memory);
    }
    Ok(if kinds.is_empty() { vec![Kind::default()] } else { kinds })
}

/// Gives each pair to the first kind that has its id.
fn deal_cases(file: &CaseFile, lessons: &mut [Lesson]) -> Result<()> {
    output::warn(&file.caveat);
    let mut left = pairs::from_cases(&file.cases);
    for lesson in lessons.iter_mut() {
        let (index, _) = lesson.router.sound_index()?;
        (lesson.pairs, left) = left.into_iter().partition(|pair| pairs::is_known(&index, pair));
    }
    let Some(taken) = lessons.iter_mut().find(|lesson| !lesson.pairs.is_empty()) else {
        let example = left.first().map(|pair| format!(" (such as {:?})", pair.id)).unwrap_or_default();
        bail!("{}: no case requires an indexed id{example}; check the ids and --kind", file.path.display());
    };
    // Its report names them as unknown.
    taken.pairs.append(&mut left);
    Ok(())
}

fn teach(lessons: Vec<Lesson>, args: &Args) -> Result<()> {
    let mut text = String::new();
    for Lesson { label, router, pairs } in lessons {
        let report = if args.dry_run { learn::preview(&router, pairs) } else { learn::learn(&router, pairs) }?;
        output::warn(&report.warnings);
        output::warn(unknown_ids(&report.unknown_ids));
        text += &if args.json { serde_json::to_string(&report)? + "\n" } else { describe(&label, &report) };
    }
    output::print(&text)
}

fn unknown_ids(ids: &[String]) -> Option<String> {
    const SHOWN: usize = 5;
    let shown: Vec<String> = ids.iter().take(SHOWN).map(|id| text::one_line(id)).collect();
    let more = if ids.len() > SHOWN { format!(" and {} more", ids.len() - SHOWN) } else { String::new() };
    (!ids.is_empty()).then(|| format!("not indexed, so their pairs were left out: {}{more}", shown.join(", ")))
}

fn describe(label: &str, report: &Report) -> String {
    let mut text = format!("{label}: {} pairs, {} of them new\n", report.pairs, report.new_pairs);
    if let Some(trial) = &report.trial {
        for (name, change) in [("held-back requests", trial.held_back), ("never-used entries", trial.never_used)] {
            let _ = match change {
                Some(Change { before, after }) => writeln!(text, "  recall on {name}: before {before}, after {after}"),
                None => writeln!(text, "  recall on {name}: not measured"),
            };
        }
    }
    text + match report.verdict {
        Verdict::Adopted => "adopted; `skillroute learn --reset` undoes it\n",
        Verdict::WouldAdopt => "would be adopted; nothing was changed\n",
        Verdict::TooFew => "nothing adopted: it takes two new requests that each led to a load\n",
        Verdict::RecallFell => "not adopted: recall on the held-back requests fell\n",
        Verdict::CrowdsOut => "not adopted: it would crowd out entries that were never used\n",
    }
}

fn export(lessons: Vec<Lesson>) -> Result<()> {
    let mut lessons = lessons.into_iter();
    let Some(Lesson { label, router, pairs }) = lessons.next() else { return Ok(()) };
    let others = lessons.filter(|other| !other.pairs.is_empty());
    output::warn(others.map(|other| format!("a case file is for one index, so this has {label}, not {}", other.label)));
    let (index, _) = router.sound_index()?;
    let (uses, unknown) = pairs::new_uses(&index, pairs, &Requests::new()).map_err(|_| router.damaged())?;
    output::warn(unknown_ids(&unknown));
    output::warn(uses.is_empty().then_some("no logged request has both its query and a load yet"));
    uses.iter().try_for_each(output::print_json)
}

fn reset(args: &Args, global: &Global) -> Result<()> {
    let folder = global.folder()?;
    let mut forgotten = Vec::new();
    for kind in Kind::ALL.into_iter().filter(|&kind| args.kind.is_none_or(|wanted| wanted == kind)) {
        let router = Router::remembered(&folder, kind).unwrap_or_else(|_| Router::new(&folder, kind, []));
        forgotten.extend(learn::reset(&global.equip(router)?)?.then_some(kind));
    }
    let names: Vec<&str> = forgotten.iter().map(|kind| kind.plural()).collect();
    match names[..] {
        _ if args.json => output::print_json(&json!({"forgotten": forgotten})),
        [] => output::print("nothing had been learned\n"),
        _ => output::print(&format!("forgot what was learned for {}\n", names.join(" and "))),
    }
}
