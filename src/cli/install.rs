//! `skillroute install` and `skillroute uninstall`.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;

use super::common::{Global, Refusal};
use super::output::{self, ProgressLine, grouped};
use super::site::{OneSite, SiteArgs, counted, describe_replay};
use crate::host::install::language::MULTILINGUAL_MODEL;
use crate::host::install::{self, Changes, Mode, Options, Plan};
use crate::host::servers::Servers;
use crate::host::{Host, Setup, Site};
use crate::text::shell_word;

const NOTES_SHOWN: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillroute install\n  skillroute install claude-code --dry-run")]
pub(super) struct Args {
    /// Without one, this finds the hosts on this machine and shows what each would save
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
    /// Also move the host's MCP servers behind the gateway
    #[arg(long, conflicts_with = "shadow", hide = !cfg!(feature = "mcp"))]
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
    site: SiteArgs,
    /// Show the changes as a diff, and make none
    #[arg(long)]
    dry_run: bool,
    /// Do not ask before changing files; only `install` asks
    #[arg(long, short)]
    yes: bool,
}

pub(super) fn run(args: Args, global: &Global) -> Result<()> {
    if args.tools && !cfg!(feature = "mcp") {
        anyhow::bail!("--tools needs the gateway, and this skillroute was built without its `mcp` feature");
    }
    let options = Options { shadow: args.shadow, live: args.live, tools: args.tools, model: args.model };
    let folder = std::env::current_dir()?;
    let Some(host) = args.host else {
        anyhow::ensure!(!args.common.site.is_given(), "--home and --profile need a host; name it after `install`");
        return survey(&options, &folder, global);
    };
    for setup in args.common.site.setups(host, global)? {
        if !args.common.dry_run {
            install::mend(&setup.site)?;
            let progress = ProgressLine::new();
            let notes = install::build(&setup, &options, &folder, &|step| progress.show(step))?;
            output::warn(notes.iter().take(NOTES_SHOWN));
            output::warn(
                (notes.len() > NOTES_SHOWN).then(|| format!("{} more files were skipped", notes.len() - NOTES_SHOWN)),
            );
        }
        let plan = Plan::new(&setup, &options, &folder)?;
        output::print(&describe(&plan))?;
        if args.common.dry_run {
            output::print(&format!("\n{}\n{}Nothing was changed.\n", plan.changes.diff(), step_left(&plan)))?;
            continue;
        }
        if !args.common.yes && !plan.changes.summary().is_empty() {
            confirm()?;
        }
        let trial = plan.carry_out()?;
        let offered = trial.skill.map(|id| format!(" and offered {id}")).unwrap_or_default();
        output::print(&format!(
            "\nIn a fresh process, the hook answered in {} ms{offered}.\n{}",
            trial.took.as_millis(),
            closing(&plan)
        ))?;
    }
    Ok(())
}

/// Changes nothing. One host's broken settings do not hide the others.
fn survey(options: &Options, folder: &Path, global: &Global) -> Result<()> {
    let sites: Vec<Site> = Host::all().map(|host| OneSite::default().site(host)).collect::<Result<_>>()?;
    let (found, absent): (Vec<&Site>, Vec<&Site>) = sites.iter().partition(|site| site.require().is_ok());
    for site in &found {
        let outlook = || -> Result<String> {
            let setup = Setup::open((*site).clone(), site.wiring(), global.index.as_deref(), global.config.as_deref())?;
            let next = match setup.wiring.as_ref().map(|wiring| wiring.mode) {
                None => format!("`skillroute install {}` wires it", site.host.id),
                Some(Mode::Live) => "It is installed, and `skillroute stats` shows what it saves".to_owned(),
                Some(_) => format!("Its hook is installed, and `skillroute install {}` goes live", site.host.id),
            };
            Ok(format!("{}{next}.\n\n", describe_saving(&Plan::new(&setup, options, folder)?, "\n")))
        };
        output::print(&outlook().unwrap_or_else(|error| format!("{}: {error:#}\n\n", title(site))))?;
    }
    let absent: Vec<&str> = absent.iter().map(|site| site.host.id).collect();
    let absent = (!absent.is_empty())
        .then(|| format!("Not found: {}. For one in another folder, name it and pass --home.\n", absent.join(", ")));
    output::print(&format!("{}Nothing was changed.\n", absent.unwrap_or_default()))
}

/// Asks nothing: it only gives back what was there.
pub(super) fn uninstall(UninstallArgs { host, common }: UninstallArgs, _global: &Global) -> Result<()> {
    for site in common.site.sites(host)? {
        (!common.dry_run).then(|| install::mend(&site)).transpose()?;
        let changes = Changes::uninstall(&site)?;
        let mut text = format!("{}\n", title(&site));
        if common.dry_run {
            let _ = writeln!(text, "{}\n{}Nothing was changed.", list_files(&changes), changes.diff());
        } else {
            changes.apply(&site)?;
            output::warn(Some(site.servers_file()).filter(|file| file.exists()).map(|file| {
                format!(
                    "the servers that you added or edited in {} stay there, and the host has its earlier ones back; \
                     copy over what you need, then delete that file",
                    file.display()
                )
            }));
            text += &match changes.summary().is_empty() {
                true => "skillroute is not installed there.\n".to_owned(),
                false => format!(
                    "{}Restart {}. The index folder and its ledger are kept.\n",
                    list_files(&changes),
                    site.host
                ),
            };
        }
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

fn title(site: &Site) -> String {
    let profile = site.profile().map(|name| format!(", profile {name}")).unwrap_or_default();
    format!("{}{profile}, in {}", site.host, site.folder.display())
}

fn list_files(changes: &Changes) -> String {
    changes.summary().iter().map(|(verb, path)| format!("  {verb:<7}{}\n", path.display())).collect()
}

/// `gap` follows the title.
fn describe_saving(plan: &Plan, gap: &str) -> String {
    let (site, native, shrunk) = (&plan.setup.site, plan.sizes.native, plan.sizes.shrunk);
    let mut text = format!("{}: {}{gap}", title(site), counted(plan.skills, "skill"));
    let _ = writeln!(
        text,
        "Its skill listing takes about {} bytes ({} tokens) of every request, and {} with the catalogue.\nHints add about {} to the average request of a thirty-turn conversation.",
        grouped(native.bytes),
        grouped(native.tokens),
        grouped(shrunk.bytes),
        grouped(plan.overhead),
    );
    let _ = match native.bytes.checked_sub(shrunk.bytes + plan.overhead).filter(|saved| *saved > 0) {
        Some(saved) => writeln!(
            text,
            "Expected saving: {} bytes a request, {}% of the listing.",
            grouped(saved),
            100 * saved / native.bytes
        ),
        None if plan.skills == 0 => writeln!(
            text,
            "No skill was found where this host looks, so its listing cannot shrink. Some hosts read only \
             skills/NAME/SKILL.md, and no deeper."
        ),
        None => writeln!(text, "This registry is too small to gain: expect no saving, and requests may grow."),
    };
    if plan.is_grouped {
        text +=
            "The names are over `catalogue.budget_bytes`, so the catalogue has groups, and the agent must search.\n";
    }
    text
}

fn describe(plan: &Plan) -> String {
    let mut text = describe_saving(plan, "\n\n");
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
    text.extend(plan.servers.as_ref().map(describe_servers));
    let what = match plan.setup.mode() {
        Mode::Shadow if plan.held_back => {
            "The replay's recall is under 95%, so this starts in shadow: the model sees no change. --live overrides that."
        }
        Mode::Shadow => "In shadow the model sees no change. The hook only records what it would have offered.",
        Mode::Waiting => "This adds the hook. The listing stays whole until the host is sure to run it.",
        Mode::Live => plan.setup.site.host.when_live,
    };
    let files = list_files(&plan.changes);
    text + &format!(
        "\n{what}\n{}",
        if files.is_empty() { "  It is installed already, and no file needs a change.\n" } else { &files }
    )
}

fn describe_servers(servers: &Servers) -> String {
    let moving = servers.moving();
    let mut text = match moving.is_empty() {
        true => "\nNo MCP server can move behind the gateway.\n".to_owned(),
        false => format!(
            "\nBehind the gateway: {}. Its one `call` tool replaces the host's permission prompts for their tools.\n",
            moving.join(", ")
        ),
    };
    text.extend(servers.staying().iter().map(|(name, reason)| format!("{name} stays direct: {reason}.\n")));
    text.extend(servers.deferral.filter(|_| !moving.is_empty()).map(|how| {
        format!("{how}. Against that, the gateway, whose own tools take 1 to 3 kB, may save little or nothing.\n")
    }));
    text
}

fn step_left(plan: &Plan) -> String {
    let then = if plan.setup.mode() == Mode::Waiting {
        format!(",\nthen run `skillroute install {}` again to shrink the listing", plan.setup.site.as_arguments())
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
    let tells =
        if setup.mode() == Mode::Shadow { "says when the evidence supports going live" } else { "shows what it saves" };
    format!(
        "{}Restart {}. `skillroute stats{index}` {tells}.\nKeep {}: it holds the record of this install, and any moved servers.\n`skillroute uninstall {}` undoes this.\n",
        step_left(plan),
        setup.site.host,
        setup.site.record_folder().display(),
        setup.site.as_arguments(),
    )
}
