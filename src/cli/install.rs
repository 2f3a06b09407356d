//! `skillroute install` and `skillroute uninstall`.

use std::fmt::Write;

use anyhow::Result;

use super::common::{Global, Refusal};
use super::host::{ProfilesArgs, counted, describe_replay, title};
use super::output::{self, ProgressLine, grouped};
use crate::context::audit::{Inventory, Layer};
use crate::hosts::spec::Shrink;
use crate::hosts::{self, Deferral, Host, HostHome, HostRegistry, Mode};
use crate::install::language::MULTILINGUAL_MODEL;
use crate::install::proof::Snapshot;
use crate::install::{self, Changes, Options, Plan};
use crate::text::{one_line, shell_word};

const NOTES_SHOWN: usize = 10;
const FILES_SHOWN: usize = 6;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillroute install\n  skillroute install claude-code --dry-run")]
pub(super) struct Args {
    /// Without one, this finds the hosts on this machine and shows what fills their requests, and what would shrink them
    #[arg(required_if_eq_any = [("shadow", "true"), ("live", "true"), ("tools", "true"), ("yes", "true")])]
    host: Option<Host>,
    #[command(flatten)]
    common: Common,
    /// Change nothing that the model sees, and only record what would have been offered
    #[arg(long)]
    shadow: bool,
    /// Go live even if the names do not fit the catalogue, and a replay shows recall under 95%
    #[arg(long, conflicts_with = "shadow")]
    live: bool,
    /// Also have the host hold back MCP tools' schemas until one is needed, where it can
    #[arg(long, conflicts_with = "shadow")]
    tools: bool,
    /// Add each skill's nearest words, by a sentence encoder from Hugging Face or a folder
    #[arg(long, value_name = "NAME|DIR")]
    model: Option<String>,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillroute uninstall hermes --all-profiles")]
pub(super) struct UninstallArgs {
    host: Host,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct Common {
    #[command(flatten)]
    home: ProfilesArgs,
    /// Show the changes as a diff, and make none
    #[arg(long)]
    dry_run: bool,
    /// Do not ask before changing files; only `install` asks
    #[arg(long, short)]
    yes: bool,
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    let options = Options { shadow: args.shadow, live: args.live, tools: args.tools, model: args.model };
    let folder = std::env::current_dir()?;
    let Some(host) = args.host else {
        anyhow::ensure!(!args.common.home.is_given(), "--home and --profile need a host; name it after `install`");
        return super::plan::run(&folder, global);
    };
    for setup in args.common.home.setups(host, global)? {
        if !args.common.dry_run {
            install::mend(&setup.home)?;
            let progress = ProgressLine::new();
            let notes = install::build(&setup, &options, &folder, &|step| progress.show(step))?;
            output::warn(notes.iter().take(NOTES_SHOWN));
            output::warn(
                (notes.len() > NOTES_SHOWN).then(|| format!("{} more files were skipped", notes.len() - NOTES_SHOWN)),
            );
        }
        output::print(&describe_leftovers(&setup.home))?;
        let plan = Plan::new(&setup, &options, &folder)?;
        let before = hosts::audit::inventory(&setup, &folder)?;
        output::print(&describe(&plan, &before))?;
        if args.common.dry_run {
            output::print(&format!("\n{}\n{}Nothing was changed.\n", plan.changes.diff(), step_left(&plan)))?;
            continue;
        }
        if !args.common.yes && !plan.changes.summary().is_empty() {
            confirm()?;
        }
        let took = plan.carry_out()?.as_millis();
        output::warn(Snapshot::of(&before).keep(&setup.home).err());
        output::print(&format!("\nThe hook passed a trial run, in {took} ms.\n{}", closing(&plan)))?;
    }
    Ok(())
}

/// Asks nothing: it only gives back what was there.
pub(super) fn uninstall(UninstallArgs { host, common }: UninstallArgs, _global: &Global) -> Result<()> {
    for home in common.home.homes(host)? {
        (!common.dry_run).then(|| install::mend(&home)).transpose()?;
        let (changes, by_hand) = (Changes::uninstall(&home)?, describe_leftovers(&home));
        let mut text = format!("{}\n{}", title(&home), list_changes(&changes));
        if common.dry_run {
            let _ = writeln!(text, "\n{}Nothing was changed.", changes.diff());
        } else {
            changes.apply(&home)?;
            if !changes.summary().is_empty() {
                let _ = writeln!(text, "Restart {}. The index folder and its ledger are kept.", home.host);
            } else if by_hand.is_empty() {
                text += "skillroute is not installed there.\n";
            }
        }
        text += &by_hand;
        output::print(&text)?;
    }
    Ok(())
}

fn confirm() -> Result<()> {
    output::print("\nMake these changes? [y/N] ")?;
    let mut answer = String::new();
    let _ = std::io::stdin().read_line(&mut answer);
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Refusal("the host was not changed; answer y, or pass --yes".to_owned()).into()),
    }
}

/// A folder in which many files change takes one line.
fn list_changes(changes: &Changes) -> String {
    let mut text = String::new();
    for run in changes.summary().chunk_by(|one, next| one.0 == next.0 && one.1.parent() == next.1.parent()) {
        match run {
            [(verb, path), ..] if run.len() > FILES_SHOWN => {
                let _ = writeln!(text, "  {verb:<7}{} files in {}", run.len(), path.parent().unwrap_or(path).display());
            }
            _ => text.extend(run.iter().map(|(verb, path)| format!("  {verb:<7}{}\n", path.display()))),
        }
    }
    changes.notes.iter().fold(text, |text, note| text + &one_line(note) + "\n")
}

fn describe_leftovers(home: &HostHome) -> String {
    let steps: String = install::leftovers(home).iter().map(|step| format!("  {step}\n")).collect();
    if steps.is_empty() {
        steps
    } else {
        format!("No record of an install covers these. To remove them by hand:\n{steps}")
    }
}

fn describe_saving(plan: &Plan, before: &Inventory) -> String {
    let (home, native, shrunk) = (&plan.setup.home, plan.sizes.native, plan.sizes.shrunk);
    let mut text = format!("{}: {}\n\n", title(home), counted(plan.skills, "skill"));
    let (hints, listing) = (HostRegistry::HINT_BYTES, grouped(native.bytes));
    let _ = write!(
        text,
        "Its skill listing takes about {listing} bytes ({} tokens) of every request",
        grouped(native.tokens)
    );
    let _ = match &plan.kept_whole {
        Some(_) if plan.skills == 0 => writeln!(
            text,
            ".\nNo skill was found where this host looks. Some hosts read only skills/NAME/SKILL.md, and no deeper."
        ),
        Some(reason) => writeln!(
            text,
            ".\nThe listing is left whole, because {reason}.\nYou get hints and no saving. They add about {hints} bytes to the average request."
        ),
        None => {
            let rest: u64 = before.pieces.iter().filter(|it| it.layer != Layer::Skills).map(|it| it.size.bytes).sum();
            let saved = native.bytes.saturating_sub(shrunk.bytes + hints);
            writeln!(
                text,
                ", and {} with the catalogue.\nHints add about {hints} bytes to the average request of a thirty-turn conversation.\nEstimated saving: {} bytes a request, {} {:.1}% of the whole request.",
                grouped(shrunk.bytes),
                grouped(saved),
                if before.is_whole() { "about" } else { "under" },
                100.0 * saved as f64 / (rest + native.bytes) as f64
            )
        }
    };
    if plan.skills > 0 {
        let sent = if plan.kept_whole.is_some() { native } else { shrunk };
        let priced = HostRegistry::price_of_thirty_turns(plan.setup.settings.price, native, sent).describe();
        let _ = writeln!(text, "With a prompt cache, thirty turns would cost about {priced}.");
    }
    if plan.is_grouped {
        text +=
            "The names are over `catalogue.budget_bytes`, so the catalogue has groups, and the agent must search.\n";
    }
    text
}

fn describe(plan: &Plan, before: &Inventory) -> String {
    let mut text = describe_saving(plan, before);
    if plan.deferral.is_none() && before.can_defer && before.sends_servers() {
        text += "Every request also carries your MCP tools' schemas. Add --tools to hold those back, which loses nothing.\n";
    }
    let _ =
        writeln!(text, "`skillroute audit --host {}` shows the rest of the request.", plan.setup.home.as_arguments());
    let _ = match &plan.replay {
        Ok(replay) => write!(text, "\n{}", describe_replay(replay)),
        Err(error) => writeln!(text, "\nNo replay was made: {error}."),
    };
    if let Some(language) = plan.unmatched_language {
        let _ = writeln!(
            text,
            "\nYou often write in {language}, and most skills are described in another language. To match across them, add\n  --model {MULTILINGUAL_MODEL}"
        );
    }
    text.extend(plan.deferral.as_ref().map(|deferral| describe_deferral(plan.setup.home.host, deferral)));
    let what = match plan.setup.mode() {
        Mode::Shadow if plan.held_back => {
            "The replay's recall is under 95%, so this starts in shadow: the model sees no change. --live overrides that."
        }
        Mode::Shadow => "In shadow the model sees no change. The hook only records what it would have offered.",
        _ if plan.kept_whole.is_some() && plan.setup.home.host.shrink == Shrink::Plugin => {
            "This adds a plugin that passes on hints. It shortens the listing once that saves something."
        }
        _ if plan.kept_whole.is_some() => "This adds the hook, which gives hints.",
        Mode::Waiting => "This adds the hook. The listing stays whole until the host is sure to run it.",
        Mode::Live => plan.setup.home.host.when_shortened,
    };
    let files = list_changes(&plan.changes);
    text + &format!(
        "\n{what}\n{}",
        if files.is_empty() { "  It is installed already, and no file needs a change.\n" } else { &files }
    )
}

fn describe_deferral(host: Host, deferral: &Deferral) -> String {
    match deferral {
        Deferral::None => format!("\n{host} has no way to hold back MCP tools' schemas, so --tools changes nothing.\n"),
        Deferral::On(how) => format!("\n{host} already holds back MCP tools' schemas: {how}.\n"),
        Deferral::Off(setting, _) => format!(
            "\nThis switches on `{setting}`, so that {host} holds back MCP tools' schemas until the agent searches for one.\n\
             Its own rules for those tools go on holding.\n"
        ),
    }
}

fn step_left(plan: &Plan) -> String {
    let then = if plan.setup.mode() == Mode::Waiting && plan.kept_whole.is_none() {
        format!(",\nthen run `skillroute install {}` again to shorten the listing", plan.setup.home.as_arguments())
    } else {
        String::new()
    };
    plan.obstacle.as_ref().map(|step| format!("Left for you: {step}{then}.\n")).unwrap_or_default()
}

fn closing(plan: &Plan) -> String {
    let setup = &plan.setup;
    let is_usual = crate::state::default_index_folder().as_ref() == Some(&setup.index);
    let index =
        if is_usual { String::new() } else { format!(" --index {}", shell_word(&setup.index.to_string_lossy())) };
    let tells = match setup.mode() {
        Mode::Shadow => "says when the evidence supports going live",
        _ if plan.kept_whole.is_some() => "shows which hints were followed",
        _ => "shows what it saves",
    };
    // Whoever ran this through npx or uvx has no `skillroute` on the PATH.
    let (program, copy) = plan.changes.program_copy().map_or(("skillroute".to_owned(), ""), |copy| {
        let note = ",\nand the copy of skillroute that the hook runs. After an upgrade, run `install` again";
        (shell_word(&copy.to_string_lossy()), note)
    });
    format!(
        "{}Restart {}. `{program} stats{index}` {tells}.\nKeep {}: it holds the record of this install{copy}.\n`{program} uninstall {}` undoes this.\n",
        step_left(plan),
        setup.home.host,
        setup.home.record_folder().display(),
        setup.home.as_arguments(),
    )
}
