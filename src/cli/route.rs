//! `skillroute route`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::common::{Global, Target, query_from};
use super::tool_format::Format;
use super::{batch, output};
use crate::entry::Kind;
use crate::present::{Conversation, Shape, Surface};
use crate::store::{Need, Repair};
use crate::turn::{self, Request};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  skillroute route \"resize these photos\" --conversation chat-1\n  skillroute route --startup\n  skillroute route \"resize these photos\" --hint"
)]
pub(super) struct Args {
    /// The request; `-` reads it from standard input
    #[arg(required_unless_present_any = ["batch", "startup", "phase", "all"])]
    query: Vec<OsString>,
    #[command(flatten)]
    target: Target,
    /// Only name what this conversation was already offered
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
    /// Add the entries of a phase from the settings
    #[arg(long, value_name = "NAME")]
    phase: Option<String>,
    /// The project that the request is made in; other projects' memories are left out
    #[arg(long, value_name = "PROJECT")]
    scope: Option<String>,
    /// The agent has the catalogue: point out a few entries when sure, and else print nothing
    #[arg(long, conflicts_with_all = ["startup", "all", "format"])]
    hint: bool,
    /// Before any request: the catalogue, with every id
    #[arg(long, conflicts_with_all = ["query", "phase", "all", "format"])]
    startup: bool,
    /// Serve the full listing, and log it as a requested fallback
    #[arg(long)]
    all: bool,
    /// With --kind tool: print a tools array ready to send
    #[arg(long, value_name = "API")]
    format: Option<Format>,
    /// Start the array with `search_tools`, which names every tool; in a conversation it then only grows
    #[arg(long, requires = "format")]
    with_search: bool,
    /// The query is a model's call of `search_tools`: print its result, and with --json the grown array too
    #[arg(long, requires = "format", conflicts_with_all = ["all", "phase"])]
    search_call: bool,
    /// Fall back rather than patch or rebuild a missing, damaged or stale index
    #[arg(long)]
    no_repair: bool,
    /// Answer each {"id","query"} line of this file, or of standard input for `-`; not logged
    #[arg(long, value_name = "FILE", conflicts_with_all = ["query", "conversation", "startup", "format", "no_repair"])]
    batch: Option<PathBuf>,
    /// Print the outcome, candidates, text and cost as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    let mut store = args.target.store(global)?;
    store.repair = if args.no_repair { Repair::Never } else { Repair::Quick };
    if args.scope.is_some() && store.kind != Kind::Memory {
        bail!("--scope chooses among memories; add --kind memory");
    }
    if args.hint && store.kind == Kind::Memory {
        bail!("--hint is for skills and tools, which have a catalogue; leave it out for memories");
    }
    let query = query_from(&args.query)?;
    let request = Request {
        query: &query,
        conversation: args.conversation.as_deref().filter(|id| !id.is_empty()),
        phase: args.phase.as_deref(),
        scope: args.scope.as_deref(),
        everything: args.all,
        startup: args.startup,
        as_hint: args.hint,
        with_search: args.with_search || args.search_call,
        is_search_call: args.search_call,
        ..Request::default()
    };
    let surface = match args.format {
        Some(_) if store.kind != Kind::Tool => bail!("--format prints tool definitions; add --kind tool"),
        Some(format) => Surface { shape: Shape::Schemas(format.into()), ..Surface::default() },
        None => Surface::default(),
    };
    if let Some(input) = &args.batch {
        let (store, health) = store.freeze(Need::Verified)?;
        output::warn(health.warnings);
        let take = |query: &str| turn::take(&store, Request { query, ..request }, &surface, &Conversation::default());
        return batch::run(input, &|query| Ok(serde_json::to_string(&take(query)?.answer)?));
    }
    let answer = turn::serve(&store, request, &surface)?;
    output::warn(&answer.warnings);
    let line_end = if answer.text.is_empty() || answer.text.ends_with('\n') { "" } else { "\n" };
    if args.json { output::print_json(&answer) } else { output::print(&(answer.text + line_end)) }
}
