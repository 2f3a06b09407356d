//! `skillroute stats`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::common::Global;
use super::output::{self, grouped};
use super::site::{SiteArgs, counted, describe_balance};
use crate::entry::Kind;
use crate::host::Host;
use crate::host::stats::{HostStats, add_by_host};
use crate::report::Timeline;
use crate::score::stats::{Counter, Stats, Tally};
use crate::state::requests;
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
    profiles: SiteArgs,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    profile: Option<&'a str>,
    #[serde(flatten)]
    stats: &'a Stats,
    hosts: &'a BTreeMap<String, HostStats>,
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    if !args.profiles.is_given() {
        return report(&args, &global.folder()?, None);
    }
    for setup in args.profiles.setups(Host::with_profiles(), global)? {
        report(&args, &setup.index, Some(setup.site.profile().unwrap_or("default")))?;
    }
    Ok(())
}

fn report(args: &Args, folder: &Path, profile: Option<&str>) -> Result<()> {
    let (mut counter, mut hosts, mut is_empty) = (Counter::default(), BTreeMap::new(), true);
    let mut page = args.html.as_ref().map(|path| (path, Timeline::default()));
    requests::read_in_parts(folder, &mut |mut part| {
        args.kind.inspect(|&kind| part.keep_only(kind));
        is_empty &= part.requests.is_empty();
        counter.add(&part);
        add_by_host(&part, &mut hosts);
        page.iter_mut().for_each(|(_, timeline)| timeline.add(&part));
    })?;
    let (has_skills, stats) = (counter.has_skills, counter.finish());
    output::warn(
        (stats.skipped_lines > 0).then(|| format!("skipped {} torn or unknown ledger lines", stats.skipped_lines)),
    );
    page.map(|(path, timeline)| timeline.write(path, &stats, has_skills)).transpose()?;
    if args.json {
        return output::print_json(&Report { profile, stats: &stats, hosts: &hosts });
    }
    output::print(&profile.map(|name| format!("Profile {name}\n")).unwrap_or_default())?;
    if is_empty && stats.loads == 0 {
        output::print(&format!("No requests are logged in {} yet.\n", folder.display()))
    } else {
        output::print(&(describe(&stats) + &hosts.iter().map(describe_host).collect::<String>()))
    }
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

fn describe(stats: &Stats) -> String {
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
    text + &format!(
        "\nTokens are o200k{estimates}. With prompt caching, the money saved is smaller than the tokens saved.\n"
    )
}

/// " (a ×3, b ×1, …)", or nothing.
fn most_frequent(counts: &BTreeMap<String, usize>) -> String {
    let mut sorted: Vec<_> = counts.iter().collect();
    sorted.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let shown = sorted.iter().take(IDS_SHOWN).map(|(id, count)| format!("{} ×{count}", text::one_line(id)));
    let all: Vec<String> = shown.chain((counts.len() > IDS_SHOWN).then(|| "…".to_owned())).collect();
    if all.is_empty() { String::new() } else { format!(" ({})", all.join(", ")) }
}
