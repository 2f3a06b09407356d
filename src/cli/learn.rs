//! `skillroute learn`.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::json;

use super::common::{Global, read_ledger};
use super::host::{ProfilesArgs, counted, describe_replay, profile_heading};
use super::output;
use crate::entry::Kind;
use crate::hook::replay::{self, Replay};
use crate::hosts::{Host, HostRegistry, Place, Setup};
use crate::measure::eval::cases::CaseFile;
use crate::measure::learn::{self, Change, HintTrial, Pair, Past, Report, Verdict, history, pairs};
use crate::state::requests::Log;
use crate::state::{learned, remembered};
use crate::store::{Need, Store};
use crate::text;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillroute learn\n  skillroute learn --host claude-code --dry-run\n  \
    skillroute learn --export > real-cases.jsonl")]
pub(super) struct Args {
    /// skill, tool or memory [default: skills and tools; memories if nothing else is indexed]
    #[arg(long, value_name = "KIND")]
    kind: Option<Kind>,
    /// Learn from these cases, oldest first, in place of the ledger
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// Learn from this host's past conversations, and say what routing would have saved and missed in them
    #[arg(long, value_name = "HOST", conflicts_with_all = ["cases", "kind"])]
    host: Option<Host>,
    #[command(flatten)]
    home: ProfilesArgs,
    /// Measure, and change nothing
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
    store: Store,
    pairs: Vec<Pair>,
    history: Vec<Past>,
    profile: Option<String>,
    replay: Option<Replay>,
}

impl Lesson {
    fn new(store: Store) -> Lesson {
        let label = store.kind.plural().to_owned();
        Lesson { label, store, pairs: Vec::new(), history: Vec::new(), profile: None, replay: None }
    }

    /// Requests that were logged before `ledger.query_chars` became 0 are not stored a second time.
    fn take_from(&mut self, log: &Log) {
        if self.store.settings.ledger.query_chars > 0 {
            (self.pairs, self.history) =
                (pairs::from_log(log, self.store.kind), history::from_log(log, self.store.kind));
        }
    }
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    let lessons = match args.host {
        None if args.home.is_given() => {
            bail!("--profile, --all-profiles and --home choose a host's folder; add --host")
        }
        None if args.reset => return reset(built_stores(&args, global)?, &args),
        None => from_built(&args, global)?,
        Some(host) => {
            let (setups, here) = (args.home.setups(host, global)?, std::env::current_dir()?);
            if args.reset {
                return reset(
                    setups.iter().map(|setup| HostRegistry::served(setup, Place::at(&here)).store).collect(),
                    &args,
                );
            }
            setups.iter().map(|setup| from_host(setup, &here)).collect::<Result<_>>()?
        }
    };
    if args.export { export(lessons) } else { teach(lessons, &args) }
}

fn from_host(setup: &Setup, here: &Path) -> Result<Lesson> {
    setup.home.require()?;
    let (store, replay) = (HostRegistry::new(setup, Place::at(here)).store, replay::replay(setup, here)?);
    // What is learned is stored, so it holds no more of a prompt than the ledger may.
    let allowed = store.settings.ledger.query_chars;
    output::warn((allowed == 0).then_some("`ledger.query_chars` is 0, so no prompt is kept and nothing is learned"));
    let pair = |past: &Pair| Pair { query: text::start_of(&past.query, allowed).to_owned(), ..past.clone() };
    let (pairs, history) =
        (replay.pairs.iter().map(pair).collect(), history::from_host(&replay.requests, &replay.pairs));
    let mut lesson = Lesson { pairs, history, ..Lesson::new(store) };
    // Never both: the ledger cuts a request short, so the same one could be learned from and held back.
    if lesson.pairs.is_empty() {
        lesson.take_from(&read_ledger(&lesson.store.folder)?);
    }
    let has_learned = learned::path(&lesson.store.folder, lesson.store.kind).exists() && replay.conversations > 0;
    output::warn(has_learned.then_some("the replay flatters any of these requests that were learned before"));
    let profile = setup.home.profile().map(str::to_owned);
    let label = profile.as_ref().map_or("skills".to_owned(), |name| format!("skills of profile {name}"));
    Ok(Lesson { label, profile, replay: Some(replay), ..lesson })
}

fn from_built(args: &Args, global: &Global) -> Result<Vec<Lesson>> {
    let mut lessons = Vec::new();
    for kind in kinds(args, global)? {
        lessons.push(Lesson::new(global.equip(Store::remembered(&global.folder()?, kind)?)?));
    }
    match &args.cases {
        Some(path) => deal_cases(&CaseFile::read(path)?, &mut lessons)?,
        None => {
            let log = read_ledger(&global.folder()?)?;
            lessons.iter_mut().for_each(|lesson| lesson.take_from(&log));
        }
    }
    if lessons.iter().any(|lesson| !lesson.pairs.is_empty()) {
        lessons.retain(|lesson| !lesson.pairs.is_empty());
    }
    Ok(lessons)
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
    output::warn(&file.caveats);
    let mut left = pairs::from_cases(&file.cases);
    for lesson in lessons.iter_mut() {
        let index = lesson.store.freeze(Need::Unsaved)?.0.index()?;
        (lesson.pairs, left) = left.into_iter().partition(|pair| pairs::is_known(&index, pair));
    }
    let Some(taken) = lessons.iter_mut().find(|lesson| !lesson.pairs.is_empty()) else {
        let example = left.first().map(|pair| format!(" (such as {:?})", pair.id)).unwrap_or_default();
        bail!("{}: no case requires an indexed id{example}; check the ids and --kind", file.path.display());
    };
    // Its report names them as unknown.
    taken.pairs.append(&mut left);
    taken.history = history::from_cases(&file.cases);
    Ok(())
}

#[derive(Serialize)]
struct Printed {
    #[serde(skip_serializing_if = "Option::is_none")]
    profile: Option<String>,
    #[serde(flatten)]
    report: Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    replay: Option<Replay>,
}

fn teach(lessons: Vec<Lesson>, args: &Args) -> Result<()> {
    for Lesson { label, store, pairs, history, profile, replay } in lessons {
        let report = learn::learn(&store, pairs, history, args.dry_run)?;
        output::warn(&report.warnings);
        output::warn(unknown_ids(&report.unknown_ids));
        if args.json {
            output::print_json(&Printed { profile, report, replay })?;
        } else {
            let heading = profile_heading(profile.as_deref());
            let replayed = replay.as_ref().map(describe_replay).unwrap_or_default();
            let hints = report.hints.map(|trial| describe_hints(trial, args.dry_run)).unwrap_or_default();
            output::print(&(heading + &replayed + &describe(&label, &report) + &hints))?;
        }
    }
    Ok(())
}

fn unknown_ids(ids: &[String]) -> Option<String> {
    const SHOWN: usize = 5;
    let shown: Vec<String> = ids.iter().take(SHOWN).map(|id| text::one_line(id)).collect();
    let more = if ids.len() > SHOWN { format!(" and {} more", ids.len() - SHOWN) } else { String::new() };
    (!ids.is_empty()).then(|| format!("not indexed, so their pairs were left out: {}{more}", shown.join(", ")))
}

fn describe(label: &str, report: &Report) -> String {
    let mut text = format!("{label}: {}, {} of them new\n", counted(report.pairs, "pair"), report.new_pairs);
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

fn describe_hints(HintTrial { held_back, before, after, is_better }: HintTrial, dry_run: bool) -> String {
    let verdict = match (is_better, dry_run) {
        (true, false) => "adopted; `skillroute learn --reset` undoes it",
        (true, true) => "would be adopted; nothing was changed",
        (false, _) => "not adopted: your history does not make them better",
    };
    format!(
        "hints on {held_back} held-back requests: followed {} before, {} after; ignored {} before, {} after\nnew hint weights: {verdict}\n",
        before.followed, after.followed, before.ignored, after.ignored
    )
}

fn export(lessons: Vec<Lesson>) -> Result<()> {
    let mut lessons = lessons.into_iter();
    let Some(Lesson { label, store, pairs, .. }) = lessons.next() else { return Ok(()) };
    let others = lessons.filter(|other| !other.pairs.is_empty());
    output::warn(others.map(|other| format!("a case file is for one index, so this has {label}, not {}", other.label)));
    let (uses, unknown) = pairs::uses(&*store.freeze(Need::Unsaved)?.0.index()?, &store.redactor(), pairs)?;
    output::warn(unknown_ids(&unknown));
    output::warn(uses.is_empty().then_some("no logged request has both its query and a load yet"));
    uses.iter().try_for_each(output::print_json)
}

/// One for each kind asked for, even if nothing is built for it any more.
fn built_stores(args: &Args, global: &Global) -> Result<Vec<Store>> {
    let folder = global.folder()?;
    let open = |kind| Store::remembered(&folder, kind).unwrap_or_else(|_| Store::new(&folder, kind, []));
    let kinds = Kind::ALL.into_iter().filter(|&kind| args.kind.is_none_or(|wanted| wanted == kind));
    kinds.map(|kind| global.equip(open(kind))).collect()
}

fn reset(stores: Vec<Store>, args: &Args) -> Result<()> {
    let mut forgotten = BTreeSet::new();
    for store in stores {
        forgotten.extend(learn::reset(&store)?.then_some(store.kind));
    }
    let names: Vec<&str> = forgotten.iter().map(|kind| kind.plural()).collect();
    match names[..] {
        _ if args.json => output::print_json(&json!({"forgotten": forgotten})),
        [] => output::print("nothing had been learned\n"),
        _ => output::print(&format!("forgot what was learned for {}\n", names.join(" and "))),
    }
}
