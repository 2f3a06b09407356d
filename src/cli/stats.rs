//! `skillroute stats`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::common::{Global, read_ledger};
use super::host::{HomeArgs, ProfilesArgs, counted, describe_balance, profile_heading};
use super::output::{self, grouped};
use crate::entry::Kind;
use crate::hook::balance::{Balance, HostStats, by_host};
use crate::hosts::folders::is_same;
use crate::hosts::spec::Shrink;
use crate::hosts::{Host, Setup};
use crate::install::proof::{Proof, proof};
use crate::measure::eval::finding::some_of;
use crate::metrics::stats::{Stats, Tally};
use crate::report::{price_note, write_stats};
use crate::settings::price::Prices;
use crate::text;

const IDS_SHOWN: usize = 8;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillroute stats --json")]
pub(super) struct Args {
    /// Count only skill, tool or memory requests [default: all]
    #[arg(long, value_name = "KIND")]
    kind: Option<Kind>,
    /// Also write a page, with outcomes and net saving over time
    #[arg(long, value_name = "FILE", conflicts_with = "all_profiles")]
    html: Option<PathBuf>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    profiles: ProfilesArgs,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    profile: Option<&'a str>,
    #[serde(flatten)]
    stats: &'a Stats,
    hosts: &'a BTreeMap<String, HostStats>,
    /// By host.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    since_install: BTreeMap<&'a str, &'a Proof>,
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    if !args.profiles.is_given() {
        let folder = global.folder()?;
        let setup = |host| Setup::open(HomeArgs::default().home(host).ok()?, None, None).ok();
        let setups: Vec<Setup> = Host::all().filter_map(setup).filter(|it| is_same(&it.index, &folder)).collect();
        return report(&args, &folder, global.settings()?.price, &setups, None);
    }
    for setup in args.profiles.setups(Host::with_profiles(), global)? {
        let profile = setup.home.profile().unwrap_or("default");
        report(&args, &setup.index, setup.settings.price, std::slice::from_ref(&setup), Some(profile))?;
    }
    Ok(())
}

fn report(args: &Args, folder: &Path, prices: Prices, setups: &[Setup], profile: Option<&str>) -> Result<()> {
    let mut log = read_ledger(folder)?;
    args.kind.inspect(|&kind| log.keep_only(kind));
    let (stats, hosts) = (Stats::of(&log, prices), by_host(&log, prices));
    args.html.as_ref().map(|path| write_stats(path, &log, &stats, prices)).transpose()?;
    let live = |host: Host| hosts.get(host.id).and_then(|stats| stats.live.as_ref());
    let proof_of = |setup: &Setup| {
        let found = proof(setup, live(setup.home.host)).inspect_err(|error| output::warn([error]));
        Some((setup.home.host, found.ok()??))
    };
    let proofs: Vec<(Host, Proof)> = setups.iter().filter(|_| args.kind.is_none()).filter_map(proof_of).collect();
    if args.json {
        let since_install = proofs.iter().map(|(host, proof)| (host.id, proof)).collect();
        return output::print_json(&Report { profile, stats: &stats, hosts: &hosts, since_install });
    }
    output::print(&profile_heading(profile))?;
    proofs.iter().try_for_each(|(host, proof)| output::print(&describe_proof(*host, proof, live(*host))))?;
    if log.requests.is_empty() && stats.loads == 0 {
        output::print(&format!("No requests are logged in {} yet.\n", folder.display()))
    } else {
        output::print(&(describe(&stats, prices) + &hosts.iter().map(describe_host).collect::<String>()))
    }
}

fn describe_proof(host: Host, proof: &Proof, live: Option<&Balance>) -> String {
    let kinds = [("skill", &proof.skills), ("tool", &proof.tools), ("MCP server", &proof.servers)];
    let known = kinds.iter().filter(|(noun, reachable)| reachable.before > 0 || *noun == "skill");
    let counts: Vec<String> =
        known.map(|(noun, it)| format!("{} of {}", grouped(it.now), counted(it.before, noun))).collect();
    let gone: Vec<String> = kinds.iter().flat_map(|(_, reachable)| reachable.gone.clone()).collect();
    let gone =
        if gone.is_empty() { String::new() } else { format!(" Gone: {}.", some_of(&gone, IDS_SHOWN, text::one_line)) };
    let hints = live.and_then(|live| live.hints.describe()).unwrap_or_else(|| "none so far".to_owned());
    let is_unreported = live.is_none() && host.shrink == Shrink::Plugin;
    format!(
        "{host}: a request had about {} bytes before the install, and has {} now ({}){}{}.\n\
         Reachable then and still: {}.{gone}\nHints: {hints}.\n\n",
        grouped(proof.bytes_before),
        grouped(proof.bytes_now),
        output::change(proof.bytes_before, proof.bytes_now),
        if proof.is_whole { "" } else { ", beside MCP schemas of unknown size" },
        if is_unreported { "; a shorter listing counts once a request has been made" } else { "" },
        counts.join(", ")
    )
}

fn describe_host((host, stats): (&String, &HostStats)) -> String {
    let (host, mut text) = (text::one_line(host), String::new());
    if let Some(live) = &stats.live {
        let _ = write!(
            text,
            "\nOf that, {host}, over {} (even a \"thanks\" counts, since it is sent with the listing):\n{}",
            counted(live.prompts, "prompt"),
            describe_balance(live)
        );
    }
    if let Some(shadow) = &stats.shadow {
        let _ = write!(
            text,
            "\n{host} in shadow, {}, had it been live:\n{}",
            counted(shadow.prompts, "prompt"),
            describe_balance(shadow)
        );
        let _ = match shadow.objection() {
            _ if stats.live.is_some() => Ok(()),
            Some(why) => writeln!(text, "  The evidence does not support going live yet: {why}."),
            None => writeln!(text, "  The evidence supports going live: run `skillroute install {host} --live`."),
        };
    }
    text
}

fn percent(share: Option<f64>) -> String {
    share.map_or_else(|| "-".to_owned(), |share| format!("{:.1}%", 100.0 * share))
}

fn describe(stats: &Stats, prices: Prices) -> String {
    let mut text = format!("{:<12}{:>9}{:>8}{:>16}{:>16}\n", "", "requests", "rate", "tokens charged", "without us");
    let mut row = |name: &str, tally: Tally, rate: Option<f64>| {
        let (charged, full) = (grouped(tally.charged.tokens), grouped(tally.full.tokens));
        let _ = writeln!(text, "{name:<12}{:>9}{:>8}{charged:>16}{full:>16}", grouped(tally.requests), percent(rate));
    };
    row("hits", stats.cost.hits, stats.hit_rate);
    row("misses", stats.cost.misses, stats.miss_rate);
    row("fallbacks", stats.cost.fallbacks, stats.fallback_rate);
    for (name, charged) in [("start-up", stats.cost.startup), ("memories", stats.cost.beside)] {
        (charged.bytes > 0).then(|| row(name, Tally { charged, ..Tally::default() }, None));
    }
    row("all", stats.cost.total, None);
    text.push('\n');

    let mut line = |name: &str, value: String| text.push_str(&format!("{name:<24}{value}\n"));
    let saving = stats.net_saving;
    line(
        "net saving",
        format!(
            "{} tokens ({}), {} bytes",
            grouped(saving.tokens),
            percent(stats.net_saving_rate),
            grouped(saving.bytes)
        ),
    );
    line("with a prompt cache", stats.priced.describe());
    match stats.hints.describe() {
        // With a catalogue a miss is the cheapest outcome, so there is no rate to reach.
        Some(hints) => {
            line("standing text", format!("{} of the tokens charged", grouped(stats.cost.standing.tokens)));
            line("hints", hints);
        }
        None => line("break-even hit rate", percent(stats.break_even_hit_rate)),
    }
    (stats.searches > 0).then(|| line("searches for tools", stats.searches.to_string()));
    line("with an omission", format!("{}{}", stats.omissions, most_frequent(&stats.omitted)));
    line("loads", format!("{}, of {} tokens", stats.loads, grouped(stats.loaded.tokens)));
    line(
        "offered, never loaded",
        format!("{}{}", stats.offered_never_loaded.len(), most_frequent(&stats.offered_never_loaded)),
    );
    let reasons = stats.fallback_reasons.iter().map(|(reason, &count)| (reason.to_string(), count)).collect();
    if stats.fallbacks > 0 {
        line("reasons for fallbacks", most_frequent(&reasons).trim_matches([' ', '(', ')']).to_owned());
    }
    line("repairs", stats.repairs.to_string());
    if let Some(micros) = stats.median_micros {
        line("median time", format!("{:.1} ms", micros as f64 / 1e3));
    }
    let estimates = if stats.estimated { ", some of them estimates" } else { "" };
    text + &format!("\nTokens are o200k{estimates}. {}\n", price_note(prices).replace(". ", ".\n"))
}

/// " (a ×3, b ×1, …)", or nothing.
fn most_frequent(counts: &BTreeMap<String, usize>) -> String {
    let mut sorted: Vec<_> = counts.iter().collect();
    sorted.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let shown = sorted.iter().take(IDS_SHOWN).map(|(id, count)| format!("{} ×{count}", text::one_line(id)));
    let all: Vec<String> = shown.chain((counts.len() > IDS_SHOWN).then(|| "…".to_owned())).collect();
    if all.is_empty() { String::new() } else { format!(" ({})", all.join(", ")) }
}
