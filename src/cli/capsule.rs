//! `skillroute capsule`.

use std::path::PathBuf;

use anyhow::Result;

use super::common::{Global, Refusal};
use super::output;
use crate::context::capsule;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillroute capsule new --source docs/plan.md\n  skillroute capsule check")]
pub(super) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Args)]
struct Project {
    /// The project's folder, or its capsule
    #[arg(default_value = ".", value_name = "PATH")]
    path: PathBuf,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write a CAPSULE.md to fill in
    #[command(after_help = "Example:\n  skillroute capsule new --goal \"Launch in Japan\" --source docs/plan.md")]
    New {
        #[command(flatten)]
        project: Project,
        /// What the project is for
        #[arg(long, value_name = "TEXT")]
        goal: Option<String>,
        /// A file to point to, with its SHA-256; repeatable
        #[arg(long, value_name = "FILE")]
        source: Vec<PathBuf>,
    },
    /// Report missing sections, an exceeded budget and changed sources; exit with 1 if there are any
    #[command(after_help = "Example:\n  skillroute capsule check --budget 800")]
    Check {
        #[command(flatten)]
        project: Project,
        /// In o200k tokens [default: the capsule's own `budget`, or 800]
        #[arg(long, value_name = "TOKENS")]
        budget: Option<u64>,
        /// The capsule agrees with its sources as they are now: record their hashes
        #[arg(long)]
        accept: bool,
        /// Print the result as JSON
        #[arg(long)]
        json: bool,
    },
    /// Have the hook inject this capsule at a conversation's start and after a compaction
    #[command(after_help = "Example:\n  skillroute capsule on")]
    On(Project),
    /// Stop injecting it
    #[command(after_help = "Example:\n  skillroute capsule off")]
    Off(Project),
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    match args.action {
        Action::New { project, goal, source } => {
            let file = capsule::create(&project.path, goal.as_deref(), &source)?;
            output::print(&format!("Wrote {}. Fill it in, then run `skillroute capsule check`.\n", file.display()))
        }
        Action::Check { project, budget, accept, json } => check(&project, budget, accept, json),
        Action::On(project) => {
            let file = capsule::locate(&project.path)?;
            capsule::set_injected(&global.folder()?, &file, true)?;
            output::print(&format!("The hook will inject {} in its folder and those below.\n", file.display()))
        }
        Action::Off(project) => {
            // A project whose capsule was deleted can be switched off too.
            let in_folder =
                |error| dunce::canonicalize(&project.path).map(|it| it.join(capsule::FILE_NAME)).or(Err(error));
            let file = capsule::locate(&project.path).or_else(in_folder)?;
            capsule::set_injected(&global.folder()?, &file, false)?;
            output::print(&format!("The hook will not inject {}.\n", file.display()))
        }
    }
}

fn check(project: &Project, budget: Option<u64>, accept: bool, json: bool) -> Result<()> {
    let check = capsule::check(&capsule::locate(&project.path)?, budget, accept)?;
    output::warn(&check.warnings);
    let printed = if json {
        output::print_json(&check)
    } else {
        let state = if check.outdated { "outdated" } else { "current" };
        let problems: String = check.problems.iter().map(|problem| format!("- {problem}\n")).collect();
        output::print(&format!(
            "{}: {state}, {} of {} tokens\n{problems}",
            check.path.display(),
            check.tokens,
            check.budget
        ))
    };
    if check.problems.is_empty() { printed } else { Err(Refusal("the capsule failed its check".to_owned()).into()) }
}
