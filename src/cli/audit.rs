//! `skillroute audit`.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::common::Global;
use super::output::{self, grouped};
use super::site::OneSite;
use crate::context::audit::{self, Amount, Audit, Customs, Inventory, Layer, Tokenizer};
use crate::host::{self, Host};
use crate::report;

const FINDINGS_SHOWN: usize = 30;
const SUBJECTS_SHOWN: usize = 6;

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
    site: OneSite,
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
    if args.json { output::print_json(&audit) } else { output::print(&(table(&audit) + &findings(&audit))) }
}

fn customs() -> Vec<Customs> {
    Host::all().map(|host| host.customs).collect()
}

fn take_stock(args: &Args, global: &Global) -> Result<Inventory> {
    let (mut inventory, folder, settings) = match args.host {
        Some(host) => {
            let setup = args.site.setup(host, global)?;
            (host::audit::inventory(&setup, &std::env::current_dir()?)?, setup.index, setup.settings)
        }
        None if args.site.is_given() => bail!("--home and --profile need --host"),
        None if args.paths.is_empty() => return Ok(Inventory::default()),
        None => (Inventory::default(), global.folder()?, global.settings()?),
    };
    inventory.add_paths(&args.paths, &customs(), &settings.exclude, &folder)?;
    inventory.add_ledger(&folder, args.host.map(|host| host.id))?;
    inventory.pinned.extend(settings.pin);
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
        Some(_) => format!("{:>20}  {:>20}\n{columns}{columns}{:>10}", "before", "after", "change"),
        None => columns.trim_end().to_owned(),
    } + "\n";
    let mut row = |name: &str, layer, size_in: &dyn Fn(&audit::Breakdown) -> Amount| {
        let now = size_in(&audit.now);
        let _ = match audit.before.as_ref().map(size_in) {
            None => writeln!(text, "{}{name}", cells(now, layer)),
            Some(before) => {
                let change = grouped(now.tokens as i64 - before.tokens as i64);
                writeln!(text, "{}{}{change:>10}  {name}", cells(before, layer), cells(now, layer))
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

fn findings(audit: &Audit) -> String {
    let mut text =
        if audit.findings.is_empty() { "\nNo findings.\n" } else { "\nFindings, largest first, in tokens:\n" }
            .to_owned();
    for finding in audit.findings.iter().take(FINDINGS_SHOWN) {
        let size = finding.size.shown_tokens();
        let _ =
            writeln!(text, "{size:>10}  {}\n{:12}Remedy: {}.", finding.describe(SUBJECTS_SHOWN), "", finding.remedy);
    }
    if audit.findings.len() > FINDINGS_SHOWN {
        let _ = writeln!(
            text,
            "{} smaller ones are left out; --json and --html have them all.",
            audit.findings.len() - FINDINGS_SHOWN
        );
    }
    for (at, unknown) in audit.unknown.iter().enumerate() {
        let _ = writeln!(text, "{}Not known: {unknown}.", if at == 0 { "\n" } else { "" });
    }
    text
}
