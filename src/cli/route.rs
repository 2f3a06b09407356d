//! `skillroute route`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::common::{Global, Target, query_from};
use super::{batch, output, tool_format};
use crate::entry::Kind;
use crate::source::tool::ToolFormat;
use crate::store::Repair;
use crate::turn::{Ask, Call, Request};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  skillroute route \"resize these photos\" --conversation chat-1\n  skillroute route --startup\n  skillroute route \"resize these photos\" --hint"
)]
pub(super) struct Args {
    /// The request; `-` reads it from standard input
    #[arg(required_unless_present_any = ["batch", "startup", "phase", "all", "call"])]
    query: Vec<OsString>,
    #[command(flatten)]
    target: Target,
    /// Only name what this conversation was already offered
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
    /// Add the entries of a phase from the settings
    #[arg(long, value_name = "NAME")]
    phase: Option<String>,
    /// The project or user that the request is from; the memories of others are left out
    #[arg(long, value_name = "PROJECT|USER")]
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
    #[arg(long, value_name = "API", value_parser = tool_format::parser())]
    format: Option<ToolFormat>,
    /// Print an array that never changes, with `search_tools`; hinted tools are in the `hint` or `messages` of --json
    #[arg(long, requires = "format")]
    with_search: bool,
    /// The query is a model's call of `search_tools`: print its result
    #[arg(long, requires = "format", conflicts_with_all = ["all", "phase"])]
    search_call: bool,
    /// The model called NAME, with the query as its arguments: print, as JSON, the tool to run or the reply to give
    #[arg(long, value_name = "NAME", requires = "format", conflicts_with_all = ["all", "phase", "search_call", "batch"])]
    call: Option<String>,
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

impl Args {
    fn request<'a>(&'a self, query: &'a str) -> Request<'a> {
        let all = self.all;
        let ask = match self.format {
            Some(format) if self.search_call => Ask::SearchCall(format),
            Some(format) if self.with_search => Ask::ConstantTools { format, all },
            Some(format) => Ask::Tools { format, all },
            None if self.startup => Ask::Catalogue,
            None if self.hint => Ask::Hint,
            None if all => Ask::All,
            None => Ask::Shortlist,
        };
        let conversation = self.conversation.as_deref().filter(|id| !id.is_empty());
        Request { conversation, phase: self.phase.as_deref(), scope: self.scope.as_deref(), ask, ..Request::new(query) }
    }
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    let router = args.target.router(global)?.with_repair(if args.no_repair { Repair::Never } else { Repair::Quick });
    let kind = args.target.kind;
    ensure!(args.scope.is_none() || kind == Kind::Memory, "--scope chooses among memories; add --kind memory");
    let query = query_from(&args.query)?;
    ensure!(args.format.is_none() || kind == Kind::Tool, "--format prints tool definitions; add --kind tool");
    let request = args.request(&query);
    if let Some(input) = &args.batch {
        let (router, health) = router.freeze()?;
        output::warn(health.warnings);
        return batch::run(input, &|query| Ok(serde_json::to_string(&router.route(Request { query, ..request })?)?));
    }
    if let Some((name, format)) = args.call.as_ref().zip(args.format) {
        let call = router.resolve(name, request, format)?;
        let (Call::Run { warnings, .. } | Call::Reply { warnings, .. }) = &call;
        output::warn(warnings);
        return output::print_json(&call);
    }
    let answer = router.route(request)?;
    output::warn(&answer.warnings);
    let line_end = if answer.text.is_empty() || answer.text.ends_with('\n') { "" } else { "\n" };
    if args.json { output::print_json(&answer) } else { output::print(&(answer.text + line_end)) }
}
