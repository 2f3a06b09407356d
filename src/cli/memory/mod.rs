//! `skillroute memory`.

mod hosts;
mod report;
mod walk;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::common::{Global, Refusal, read_ledger, read_stdin};
use super::host::{ProfilesArgs, counted, profile_heading};
use super::output;
use crate::entry::Kind;
use crate::error::Error;
use crate::hook::memory_share::MemoryShare;
use crate::hook::replies;
use crate::hosts::{Host, HostRegistry, Place, Setup};
use crate::measure::memory::{self, label, label_file, sheet};
use crate::memory::labels;
use crate::state::requests::{self, Log};
use crate::store::Store;
use crate::{limits, turn};

const WALKED_BY_DEFAULT: usize = 30;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillroute memory status\n  skillroute memory label\n  skillroute memory promote")]
pub(super) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Compare the selector with sending every memory
    #[command(after_help = "Example:\n  skillroute memory status --json")]
    Status(Review),
    /// Take the agent's reply on standard input, and note which memories it drew on
    #[command(after_help = "Example:\n  skillroute memory observe --conversation chat-1 < reply.txt")]
    Observe {
        /// The conversation whose latest request it answers
        #[arg(long, value_name = "ID")]
        conversation: String,
    },
    /// Judge recent choices, at a terminal or from a file
    #[command(after_help = "Example:\n  skillroute memory label\n  \
        skillroute memory label --export --csv > labels.csv\n  skillroute memory label labels.csv")]
    Label(Labelling),
    /// Let the selector choose for the agent, if every criterion passes
    #[command(after_help = "Example:\n  skillroute memory promote")]
    Promote(Review),
    /// Go back to shadow, in which the agent gets the full listing
    #[command(after_help = "Example:\n  skillroute memory demote")]
    Demote(Whose),
}

#[derive(clap::Args)]
struct Whose {
    /// Use the memories and index folder of this host's hook [default: those of `build --memory`]
    #[arg(long, value_name = "HOST")]
    host: Option<Host>,
    #[command(flatten)]
    site: ProfilesArgs,
}

#[derive(clap::Args)]
struct Review {
    /// Labelled cases about your memories, which must pass too
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// Print the status as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    whose: Whose,
}

#[derive(clap::Args)]
struct Labelling {
    /// Labels in JSON Lines, JSON, YAML or CSV [default: ask at the terminal]
    #[arg(conflicts_with_all = ["export", "last", "all_profiles"])]
    file: Option<PathBuf>,
    /// Print the unlabelled requests and their memories as rows to fill in, in JSON Lines
    #[arg(long, conflicts_with = "all_profiles")]
    export: bool,
    /// Print them as a table for a spreadsheet
    #[arg(long, requires = "export")]
    csv: bool,
    /// Only so many of the newest requests [default: 30 at the terminal, else all]
    #[arg(long, value_name = "N")]
    last: Option<usize>,
    #[command(flatten)]
    whose: Whose,
}

/// A store, and the profile that it belongs to.
type Target = (Store, Option<String>);

impl Whose {
    fn host(&self) -> Option<Host> {
        self.host.or(self.site.is_given().then(Host::with_profiles))
    }

    /// A router may have no sources: a hook logs choices without any `build`.
    fn targets(&self, global: &Global) -> Result<Vec<Target>> {
        let Some(host) = self.host() else {
            let folder = global.folder()?;
            let store = match Store::remembered(&folder, Kind::Memory) {
                Err(Error::NoSources { .. }) => Store::new(folder, Kind::Memory, []),
                other => other?,
            };
            return Ok(vec![(global.equip(store)?, None)]);
        };
        let here = std::env::current_dir()?;
        let target = |setup: Setup| {
            let empty = || Store::new(&setup.index, Kind::Memory, []).with_settings(setup.settings.clone());
            let store = HostRegistry::new(&setup, Place::at(&here)).memory_store().unwrap_or_else(empty);
            (store, setup.home.profile().map(str::to_owned))
        };
        Ok(self.site.setups(host, global)?.into_iter().map(target).collect())
    }

    /// Each host whose hook works in this store's folder, whether or not `--host` named it.
    fn setups(&self, global: &Global, store: &Store) -> Vec<Setup> {
        let hosts = Host::all().filter(|host| self.host().is_none_or(|named| named.id == host.id));
        let setups = hosts.flat_map(|host| self.site.setups(host, global).unwrap_or_default());
        setups
            .filter(|setup| setup.index == store.folder && (self.host().is_some() || setup.install.is_some()))
            .collect()
    }

    /// Reads no settings, so that a slip in them cannot stand in the way.
    fn folders(&self, global: &Global) -> Result<Vec<PathBuf>> {
        let Some(host) = self.host() else { return Ok(vec![global.folder()?]) };
        let folder = |home| Ok(Setup::with_default_settings(home, global.index.as_deref(), None)?.index);
        self.site.homes(host)?.into_iter().map(folder).collect()
    }
}

/// How things stand in each of these hosts.
fn shares(setups: &[Setup], store: &Store) -> Result<Vec<MemoryShare>> {
    let (here, log) = (std::env::current_dir()?, requests::read(&store.folder)?);
    let share = |setup| MemoryShare::of(&HostRegistry::new(setup, Place::at(&here)), &log).transpose();
    Ok(setups.iter().filter_map(share).collect::<Result<_, _>>()?)
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    match args.action {
        Action::Status(args) => review(&args, global, false),
        Action::Promote(args) => review(&args, global, true),
        Action::Observe { conversation } => {
            let store = global.equip(Store::remembered(&global.folder()?, Kind::Memory)?)?;
            let used = turn::observe(&store, &read_stdin(limits::DATA_FILE_BYTES)?, &conversation)?;
            used.iter().try_for_each(|id| output::print(&format!("{id}\n")))
        }
        Action::Label(args) => args.whose.targets(global)?.iter().try_for_each(|target| {
            if args.file.is_none() {
                output::warn(hosts::futility(&shares(&args.whose.setups(global, &target.0), &target.0)?));
            }
            take_labels(&args, target)
        }),
        Action::Demote(whose) => whose.folders(global)?.iter().try_for_each(|folder| {
            let words = if memory::demote(folder)? { "is back in" } else { "was already in" };
            output::print(&format!("Memory selection {words} shadow in {}.\n", folder.display()))
        }),
    }
}

fn review(args: &Review, global: &Global, promotes: bool) -> Result<()> {
    let mut refusals = Vec::new();
    for (store, profile) in args.whose.targets(global)? {
        let (here, setups) = (std::env::current_dir()?, args.whose.setups(global, &store));
        let read = |setup| replies::observe(setup, &here).map_err(|error| output::warn([error.to_string()])).ok();
        let transcripts: Vec<Log> = setups.iter().filter_map(read).collect();
        let status = memory::review(&store, args.cases.as_deref(), &transcripts, promotes)?;
        output::warn(&status.warnings);
        output::warn_of_skipped(status.skipped_lines);
        let (thresholds, heading) = (&store.settings.memory.gate, profile_heading(profile.as_deref()));
        if promotes && !status.lacking.is_empty() {
            refusals.push(format!("{heading}{}", report::refusal(&status)));
        }
        let shares = shares(&setups, &store)?;
        output::warn(hosts::futility(&shares).filter(|_| promotes));
        match (args.json, promotes) {
            (true, _) => output::print_json(&report::json(&status, &shares, thresholds, profile.as_deref()))?,
            (false, false) => output::print(&(heading + &report::text(&status, &shares, &store)))?,
            (false, true) if status.lacking.is_empty() => {
                output::print(&(heading + "Memory selection is live. `skillroute memory demote` undoes this.\n"))?
            }
            (false, true) => {}
        }
    }
    if refusals.is_empty() { Ok(()) } else { Err(Refusal(refusals.join("\n")).into()) }
}

fn take_labels(args: &Labelling, (store, profile): &Target) -> Result<()> {
    let log = read_ledger(&store.folder)?;
    if let Some(path) = &args.file {
        return from_file(store, &log, path);
    }
    if store.recipe.sources.is_empty() && !args.export {
        bail!(
            "no memories were found to show; run `skillroute build --memory PATH`, pass --host HOST, or use --export"
        );
    }
    let most = args.last.unwrap_or(if args.export { usize::MAX } else { WALKED_BY_DEFAULT });
    let (labels, selector) = (labels::read(&store.folder)?, memory::selector(store, &log));
    let pending: Vec<_> = label::pending(&log, &labels, &selector).take(most).collect();
    if pending.is_empty() {
        let keeps_queries = store.settings.ledger.query_chars > 0;
        let why = if keeps_queries { "each memory request adds one" } else { "`ledger.query_chars` keeps no queries" };
        output::tell(format_args!("{}No choice waits for a label; {why}.", profile_heading(profile.as_deref())));
        Ok(())
    } else if args.csv {
        output::tell(
            "In `required`, replace each ? with the letters of the memories that were needed, or with nothing.",
        );
        output::print(&sheet::table(&sheet::entries(store, &pending)?))
    } else if args.export {
        sheet::entries(store, &pending)?.iter().try_for_each(|entry| output::print_json(&entry.json()))
    } else if std::io::stdin().is_terminal() {
        output::print(&profile_heading(profile.as_deref()))?;
        walk::walk(store, &pending)
    } else {
        bail!(
            "standard input is no terminal; fill in the rows of `skillroute memory label --export`, and pass that file"
        )
    }
}

fn from_file(store: &Store, log: &Log, path: &Path) -> Result<()> {
    let file = label_file::read(store, log, path)?;
    output::warn(&file.warnings);
    let (kept, selector) = (file.labels.len(), memory::selector(store, log));
    let outdated = file.labels.iter().filter(|label| label.turn.selector != selector).count();
    output::warn((outdated > 0).then(|| format!("{outdated} of these judge an earlier selector, and do not count")));
    output::warn(label::keep(store, file.labels)?);
    let unfilled = (file.unfilled > 0).then(|| format!(", and passed over {}", counted(file.unfilled, "unfilled row")));
    output::print(&format!("Kept {}{}.\n", counted(kept, "label"), unfilled.unwrap_or_default()))
}
