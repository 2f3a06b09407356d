//! `skillroute list`.

use anyhow::Result;
use serde_json::json;

use super::common::{Global, Target};
use super::output;
use crate::store::Listed;
use crate::text::inert_id;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillroute list --compact > SKILLS.txt")]
pub(super) struct Args {
    #[command(flatten)]
    target: Target,
    /// Print each id with its most telling keywords, for an agent that can only read a file
    #[arg(long)]
    compact: bool,
    /// Print one JSON object for each entry
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    let router = args.target.router(global)?;
    if args.compact && !args.json {
        let (text, health) = router.compact_listing()?;
        output::warn(health.warnings);
        return output::print(&text);
    }
    let (records, health) = router.store().listing()?;
    output::warn(health.warnings);
    let keywords = if args.compact { router.compact_listing()?.0 } else { String::new() };
    let mut keywords = keywords.lines();
    let mut text = String::new();
    for record in &records {
        text += &match keywords.next().and_then(|line| line.get(inert_id(&record.id).len() + 1..)) {
            Some(words) => {
                format!("{}\n", json!({"id": record.id, "keywords": Vec::from_iter(words.split_whitespace())}))
            }
            None if args.json => serde_json::to_string(&Listed::new(args.target.kind, record))? + "\n",
            None => record.line(),
        };
    }
    output::print(&text)
}
