//! `skillroute audit`.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::common::Global;
use super::host::{HomeArgs, counted};
use super::output::{self, grouped};
use super::plan::describe_levers;
use crate::context::audit::{self, Amount, Audit, Customs, Inventory, Layer, Tokenizer};
use crate::hosts::{self, Host};
use crate::measure::eval::finding::some_of;
use crate::report;
use crate::text::one_line;

/// Of those that share a remedy.
const FINDINGS_SHOWN: usize = 5;
const SUBJECTS_SHOWN: usize = 6;
/// Enough to act on a lever without --json.
const NAMES_SHOWN: usize = 200;

#[derive(clap::Args)]
#[command(after_help = "Example:
  skillroute audit --host hermes
  skillroute audit AGENTS.md skills tools.json
  skillroute audit --request before.json --request after.json")]
pub(super) struct Args {
    /// Rules and memory files, skill folders, registry files or tool JSON
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Audit what this agent would load in the working folder
    #[arg(long, value_name = "HOST")]
    host: Option<Host>,
    #[command(flatten)]
    site: HomeArgs,
    /// A captured request to a model; give two for before and after
    #[arg(long, value_name = "FILE", num_args = 1..=2)]
    request: Vec<PathBuf>,
    /// Whose tokens to count
    #[arg(long, value_enum, default_value = "o200k")]
    tokenizer: Tokenizer,
    /// The model's context in tokens, for the history ceiling [default: the host's setting]
    #[arg(long, value_name = "TOKENS")]
    context_length: Option<u64>,
    /// The share of the context at which the history is compressed [default: the host's setting]
    #[arg(long, value_name = "SHARE", value_parser = super::eval::parse_share)]
    threshold: Option<f64>,
    /// Also write a page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print everything as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    ensure!(
        args.host.is_some() || !args.paths.is_empty() || !args.request.is_empty(),
        "say what to audit: --host HOST, --request FILE, or paths"
    );
    ensure!(args.request.len() <= 2, "give --request at most twice: before and after");
    let mut inventory = take_stock(&args, global)?;
    let mut requests =
        args.request.iter().map(|path| audit::read_request(path, &customs())).collect::<Result<Vec<_>, _>>()?;
    if let Some(request) = requests.pop() {
        inventory.use_request(request);
    }
    let ceiling = &mut inventory.ceiling;
    ceiling.context_length = args.context_length.or(ceiling.context_length);
    ceiling.threshold = args.threshold.or(ceiling.threshold);
    output::warn(&inventory.warnings);
    let audit = Audit::of(subject(&args), &inventory, requests.first().map(Vec::as_slice), args.tokenizer);
    if let Some(path) = &args.html {
        report::write_audit(path, &audit)?;
    }
    if args.json {
        output::print_json(&audit)
    } else {
        output::print(&[table(&audit), comparison(&audit), findings(&audit)].concat())
    }
}

fn customs() -> Vec<Customs> {
    Host::all().map(|host| host.customs).collect()
}

fn take_stock(args: &Args, global: &Global) -> Result<Inventory> {
    let (mut inventory, folder, settings) = match args.host {
        Some(host) => {
            let (setup, folder) = (args.site.setup(host, global)?, std::env::current_dir()?);
            let mut inventory = hosts::audit::inventory(&setup, &folder)?;
            hosts::audit::add_disabled(&mut inventory, &setup, &folder)?;
            hosts::audit::add_usage(&mut inventory, &setup, &folder)?;
            (inventory, setup.index, setup.settings)
        }
        None if args.site.is_given() => bail!("--home and --profile need --host"),
        None if args.paths.is_empty() => return Ok(Inventory::default()),
        None => (Inventory::default(), global.folder()?, global.settings()?),
    };
    inventory.add_paths(&args.paths, &customs(), &settings.exclude, &folder)?;
    if args.host.is_none() {
        inventory.add_ledger(&folder, None)?;
        (inventory.pinned, inventory.prices) = (settings.pin.into_iter().collect(), settings.price);
    }
    Ok(inventory)
}

fn subject(args: &Args) -> String {
    let name = |path: &PathBuf| path.display().to_string();
    let requests = Some(args.request.iter().map(name).collect::<Vec<_>>().join(" → ")).filter(|it| !it.is_empty());
    let host = args.host.map(|host| host.to_string());
    host.into_iter().chain(args.paths.iter().map(name)).chain(requests).collect::<Vec<_>>().join(", ")
}

fn table(audit: &Audit) -> String {
    let cells = |size: Amount, layer| {
        let tokens = if layer == Layer::Envelope { "-".to_owned() } else { size.shown_tokens() };
        format!("{:>10}{tokens:>10}  ", grouped(size.bytes))
    };
    let columns = format!("{:>10}{:>10}  ", "bytes", audit.tokenizer.name());
    let mut text = match audit.before {
        Some(_) => format!("{:>20}  {:>20}\n{columns}{columns}{:>10}{:>9}", "before", "after", "change", "in bytes"),
        None => format!("{columns}{:>6}", "share"),
    } + "\n";
    let mut row = |name: &str, layer, size_in: &dyn Fn(&audit::Breakdown) -> Amount| {
        let now = size_in(&audit.now);
        let _ = match audit.before.as_ref().map(size_in) {
            None => writeln!(text, "{}{:>6}  {name}", cells(now, layer), audit.share(now)),
            Some(before) => {
                let change = grouped(now.tokens as i64 - before.tokens as i64);
                let share = if before.bytes == 0 { "new".to_owned() } else { output::change(before.bytes, now.bytes) };
                writeln!(text, "{}{}{change:>10}{share:>9}  {name}", cells(before, layer), cells(now, layer))
            }
        };
    };
    for layer in audit.layers() {
        row(layer.title(), layer, &|breakdown| breakdown.of(layer));
        for name in audit.part_names(layer) {
            row(&format!("  {name}"), layer, &|breakdown| breakdown.of_part(layer, name));
        }
    }
    row("fixed input", Layer::System, &|breakdown| breakdown.fixed);
    if audit.now.total.bytes != audit.now.fixed.bytes {
        row("whole request", Layer::System, &|breakdown| breakdown.total);
    }
    text
}

fn comparison(audit: &Audit) -> String {
    let Some((before, lacking)) = audit.before.as_ref().zip(audit.lacking.as_ref()) else { return String::new() };
    let change = output::change(before.total.bytes, audit.now.total.bytes);
    let mut text = format!("\nThe whole request changed by {change}.\n");
    for (noun, names) in [("skill", &lacking.skills), ("tool", &lacking.tools)] {
        let _ = match names.len() {
            0 => writeln!(text, "The second lacks no {noun} of the first."),
            count => {
                writeln!(text, "The second lacks {}: {}.", counted(count, noun), some_of(names, NAMES_SHOWN, one_line))
            }
        };
    }
    if lacking.has_tool_search && !lacking.tools.is_empty() {
        text += "It has a search for tools, and a request does not show which of these that finds.\n";
    }
    text
}

fn findings(audit: &Audit) -> String {
    let (levers, others) = audit.findings.split_at(audit.findings.partition_point(|it| it.lever.is_some()));
    let mut text = format!("\n{} to make requests smaller", counted(levers.len(), "way"));
    let lossless: Amount = levers.iter().filter(|it| it.is_lossless()).map(|it| it.size).sum();
    text.extend((lossless.bytes > 0).then(|| format!(" ({} with nothing lost)", audit.share(lossless))));
    let _ = writeln!(text, ", and {}.", counted(others.len(), "other finding"));
    if !levers.is_empty() {
        text += "Tokens are those saved in thirty turns with a prompt cache, at the price of fresh ones.\n\n";
        text += &describe_levers(audit, NAMES_SHOWN);
    }
    for same in others.chunk_by(|a, b| a.remedy == b.remedy) {
        text += "\n";
        for finding in same.iter().take(FINDINGS_SHOWN) {
            let _ = writeln!(text, "{:>15} tokens  {}", finding.size.shown_tokens(), finding.describe(SUBJECTS_SHOWN));
        }
        text.extend(
            (same.len() > FINDINGS_SHOWN)
                .then(|| format!("{:24}--json has {} more.\n", "", same.len() - FINDINGS_SHOWN)),
        );
        let _ = writeln!(text, "{:24}Remedy: {}.", "", same[0].remedy);
    }
    if others.iter().any(|finding| finding.describe(SUBJECTS_SHOWN) != finding.describe(usize::MAX)) {
        text += "\n--json names all that is left out here.\n";
    }
    for (at, unknown) in audit.unknown.iter().enumerate() {
        let _ = writeln!(text, "{}Not known: {unknown}.", if at == 0 { "\n" } else { "" });
    }
    text
}
