//! `skillroute load`.

use anyhow::Result;

use super::common::{Global, Refusal, Target};
use super::output;
use crate::{Loaded, text};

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
    /// The user who asks; another user's memory is refused
    #[arg(long, value_name = "PROJECT|USER")]
    scope: Option<String>,
    /// Print the entry, its file and its cost as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    let conversation = args.conversation.as_deref().filter(|id| !id.is_empty());
    let (router, scope) = (args.target.router(global)?, args.scope.as_deref());
    // The usual refusal suggests near ids, which may be those of others.
    if scope.is_some() && !router.store().find(&args.id).is_ok_and(|(record, _)| !record.belongs_to_another(scope)) {
        return Err(Refusal(format!("nothing in this scope has the id {:?}; search with `route`", args.id)).into());
    }
    let loaded = router.load(&args.id, conversation)?;
    output::warn(&loaded.warnings);
    if args.json {
        return output::print_json(&loaded);
    }
    output::print(&loaded.text)?;
    output::print(if loaded.text.ends_with('\n') { "" } else { "\n" })?;
    output::print(&whereabouts(&loaded).unwrap_or_default())
}

/// Where a skill's relative paths start. One that stands alone is printed byte for byte.
fn whereabouts(loaded: &Loaded) -> Option<String> {
    let folder = loaded.folder.as_ref()?;
    let has_other_files = folder.read_dir().ok()?.nth(1).is_some();
    let place = text::one_line(&folder.to_string_lossy());
    (has_other_files || loaded.text.contains("./"))
        .then(|| format!("\nThis skill's folder is {}.\n", text::inert(&place)))
}
