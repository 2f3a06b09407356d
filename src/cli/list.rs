//! `skillroute list`.

use anyhow::Result;

use super::common::{Global, Target};
use super::output;
use crate::present::compact;
use crate::store::{Listed, Need};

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
    let store = args.target.store(global)?;
    let compact = || store.ask(Need::Index, |snapshot| Ok(compact::listing(snapshot.index()?)?));
    if args.compact && !args.json {
        let (text, health) = compact()?;
        output::warn(health.warnings);
        return output::print(&text);
    }
    let (records, health) = store.records()?;
    output::warn(health.warnings);
    let listed = records.iter().filter(|record| !record.manual);
    if !args.json {
        return output::print(&listed.map(|record| record.line()).collect::<String>());
    }
    let keywords = if args.compact { compact()?.0 } else { String::new() };
    let mut keywords = keywords.lines();
    let mut text = String::new();
    for record in listed {
        let row = match keywords.next().and_then(|line| line.get(crate::text::inert_id(&record.id).len() + 1..)) {
            Some(words) => {
                serde_json::json!({"id": record.id, "keywords": words.split_whitespace().collect::<Vec<_>>()})
            }
            None => serde_json::to_value(Listed::new(store.kind, record))?,
        };
        text.extend([row.to_string().as_str(), "\n"]);
    }
    output::print(&text)
}
