//! `skillroute load`.

use anyhow::Result;

use super::common::{Global, Target};
use super::output;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillroute load image-resize --conversation chat-1")]
pub(super) struct Args {
    /// An id from `route` or `list`
    id: String,
    #[command(flatten)]
    target: Target,
    /// Log the load against this conversation's latest request
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
    /// Print the entry, its file and its cost as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    let conversation = args.conversation.as_deref().filter(|id| !id.is_empty());
    let loaded = crate::turn::load(&args.target.store(global)?, &args.id, conversation)?;
    output::warn(&loaded.warnings);
    if args.json {
        return output::print_json(&loaded);
    }
    output::print(&loaded.text)?;
    output::print(if loaded.text.ends_with('\n') { "" } else { "\n" })
}
