//! `skillroute skills`: all that `install` lets an agent run unasked.

use std::path::PathBuf;

use anyhow::Result;

use super::common::{Global, Refusal};
use super::host::HomeArgs;
use super::output;
use crate::error::Error;
use crate::hook::commands;
use crate::hosts::{Host, HostRegistry, Place};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillroute skills codex find \"resize photos\"")]
pub(super) struct Args {
    host: Host,
    #[command(flatten)]
    home: HomeArgs,
    /// Which part to print, of a text that the host would cut
    #[arg(long, global = true, default_value_t = 1, value_name = "N")]
    part: usize,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print the skills that fit these words
    #[command(after_help = "Example:\n  skillroute skills codex find resize photos")]
    Find {
        /// What is needed
        #[arg(required = true)]
        words: Vec<String>,
    },
    /// Print every skill
    #[command(after_help = "Example:\n  skillroute skills codex list")]
    List,
    /// Print a whole skill, or one file from its folder
    #[command(after_help = "Example:\n  skillroute skills codex load image-resize")]
    Load {
        /// As `find` or `list` prints it
        name: String,
        /// A path inside the skill's folder
        file: Option<PathBuf>,
    },
    /// Print every memory, or one of them whole
    #[command(after_help = "Example:\n  skillroute skills codex memory")]
    Memory {
        /// As the listing prints it
        id: Option<String>,
    },
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    let folder = std::env::current_dir()?;
    commands::check_home(&args.home.home(args.host)?, &folder)?;
    let setup = args.home.setup(args.host, global)?;
    commands::check_flags(&setup)?;
    let platform = args.host.skills.platform_variable.and_then(|name| setup.home.environment.variable(name));
    let registry = HostRegistry::served(&setup, Place { folder: &folder, platform });
    let text = match args.action {
        Action::Find { words } => commands::find(&registry, Some(&words.join(" ")))?,
        Action::List => commands::find(&registry, None)?,
        Action::Load { name, file } => match commands::load(&registry, &name, file.as_deref()) {
            // The usual message names a command that the agent is not allowed.
            Err(Error::UnknownId { id, suggestions, .. }) if suggestions.is_empty() => {
                let command = setup.skills_command();
                return Err(Refusal(format!("no skill has the id {id:?}; `{command} list` shows every id")).into());
            }
            loaded => loaded?,
        },
        Action::Memory { id } => commands::memory(&registry, id.as_deref(), &folder)?,
    };
    output::print(&commands::part_of(&text, args.part, args.host.skills.shell_bytes))
}
