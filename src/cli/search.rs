//! `skillroute search`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::common::{Global, Target, query_from};
use super::{batch, output};
use crate::route::{Candidate, Offer, Reading};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillroute search \"tide report\" --top 5")]
pub(super) struct Args {
    /// The request; `-` reads it from standard input
    #[arg(required_unless_present = "batch")]
    query: Vec<OsString>,
    #[command(flatten)]
    target: Target,
    /// How many entries to show
    #[arg(long, default_value_t = 10, value_name = "N")]
    top: usize,
    /// Answer each {"id","query"} line of this file, or of standard input for `-`
    #[arg(long, value_name = "FILE", conflicts_with = "query")]
    batch: Option<PathBuf>,
    /// Print the candidates as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Found<'a> {
    candidates: Vec<&'a Candidate>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    readings: &'a [Reading],
}

fn as_json(offers: &[Offer], readings: &[Reading]) -> Result<String> {
    Ok(serde_json::to_string(&Found { candidates: offers.iter().map(|offer| &offer.candidate).collect(), readings })?)
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    let router = args.target.router(global)?;
    if let Some(input) = &args.batch {
        let (router, health) = router.freeze()?;
        output::warn(health.warnings);
        return batch::run(input, &|query| {
            let (offers, readings, _) = router.explain(query, args.top)?;
            as_json(&offers, &readings)
        });
    }
    let (offers, readings, health) = router.explain(&query_from(&args.query)?, args.top)?;
    output::warn(health.warnings);
    if args.json {
        return output::print(&(as_json(&offers, &readings)? + "\n"));
    }
    if offers.is_empty() && args.top > 0 {
        output::tell(format_args!("no {} shares a word with the query", args.target.kind));
    }
    let row = |Offer { candidate, record }: &Offer| {
        let start = crate::text::start_of(&record.description, 70);
        let ellipsis = if start.len() < record.description.len() { "…" } else { "" };
        format!("{:7.2}  {}  [{}]  {start}{ellipsis}\n", candidate.score, candidate.id, candidate.matched.join(" "))
    };
    let read = readings.iter().map(|reading| format!("   read  {}\n", crate::text::one_line(&reading.to_string())));
    output::print(&offers.iter().map(row).chain(read).collect::<String>())
}
