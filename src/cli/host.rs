//! The flags that choose a host's folder, and how a host's figures are put into words.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use clap::builder::PossibleValue;

use super::common::Global;
use super::output::{self, grouped};
use crate::hook::balance::Balance;
use crate::hook::notices;
use crate::hook::replay::Replay;
use crate::hosts::{Environment, Host, HostHome, Setup};
use crate::text;

const MISSES_SHOWN: usize = 10;

impl clap::ValueEnum for Host {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<Host>> = LazyLock::new(|| Host::all().collect());
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.id))
    }
}

#[derive(clap::Args, Clone, Default)]
pub(super) struct HomeArgs {
    /// This profile [default: the active one]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// The folder of the host that you name, if it is not where its variables say
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
}

#[derive(clap::Args, Clone, Default)]
pub(super) struct ProfilesArgs {
    #[command(flatten)]
    one: HomeArgs,
    /// Every profile, each with its own index and ledger
    #[arg(long, conflicts_with = "profile")]
    all_profiles: bool,
}

fn require_profiles(host: Host) -> Result<()> {
    anyhow::ensure!(
        host.has_profiles,
        "only {} has profiles; for another folder of {host}, pass --home",
        Host::with_profiles()
    );
    Ok(())
}

impl HomeArgs {
    pub fn is_given(&self) -> bool {
        self.profile.is_some() || self.home.is_some()
    }

    pub fn home(&self, host: Host) -> Result<HostHome> {
        self.profile.as_ref().map(|_| require_profiles(host)).transpose()?;
        Ok(HostHome::find(host, Environment::current()?, self.home.as_deref(), self.profile.as_deref())?)
    }

    /// For the hook and the agent's commands, which go on where they can.
    pub fn setup(&self, host: Host, global: &Global) -> Result<Setup> {
        let mut setup = Setup::open_anyway(self.home(host)?, global.index.as_deref(), global.config.as_deref())?;
        setup.faults.extend(notices::faults(&setup));
        output::warn(&setup.faults);
        Ok(setup)
    }
}

impl ProfilesArgs {
    pub fn is_given(&self) -> bool {
        self.all_profiles || self.one.is_given()
    }

    pub fn homes(&self, host: Host) -> Result<Vec<HostHome>> {
        self.all_profiles.then(|| require_profiles(host)).transpose()?;
        let home = self.one.home(host)?;
        Ok(if self.all_profiles { home.all_profiles() } else { vec![home] })
    }

    pub fn setups(&self, host: Host, global: &Global) -> Result<Vec<Setup>> {
        let setup = |home| Ok(Setup::open(home, global.index.as_deref(), global.config.as_deref())?);
        self.homes(host)?.into_iter().map(setup).collect()
    }
}

pub(super) fn title(home: &HostHome) -> String {
    let profile = home.profile().map(|name| format!(", profile {name}")).unwrap_or_default();
    format!("{}{profile}, in {}", home.host, home.folder.display())
}

pub(super) fn profile_heading(profile: Option<&str>) -> String {
    profile.map(|name| format!("Profile {name}\n")).unwrap_or_default()
}

/// "1 prompt", "2 prompts".
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// Indented lines that set what was sent against the host's own listing.
pub(super) fn describe_balance(balance: &Balance) -> String {
    let mut text = format!("  {:<28}{:>14}{:>14}\n", "", "bytes", "tokens");
    let rows = [
        ("the host's own listing", balance.native),
        ("left of it, with catalogue", balance.listing),
        ("injected", balance.injected),
        ("injected text sent again", balance.resent),
        ("net saving", balance.net_saving),
    ];
    for (name, amount) in rows {
        let _ = writeln!(text, "  {name:<28}{:>14}{:>14}", grouped(amount.bytes), grouped(amount.tokens));
    }
    let _ = writeln!(text, "  With a prompt cache: {}.", balance.priced.describe());
    text += &match balance.estimated_prompts {
        0 => String::new(),
        all if all == balance.prompts => "  The saving is an estimate: it was not seen in any request.\n".to_owned(),
        some => format!("  For {} the saving is an estimate. For the rest it was seen.\n", counted(some, "prompt")),
    };
    text.extend(balance.hints.describe().map(|hints| format!("  Hints: {hints}.\n")));
    let _ = match balance.recall {
        _ if !balance.hides_names => writeln!(text, "  Every name was in every request, so no skill was out of reach."),
        None => writeln!(text, "  No skill was loaded, so recall is unknown."),
        Some(recall) => {
            let missed: usize = balance.missed.values().sum();
            writeln!(
                text,
                "  Recall {:.1}%: {missed} of {} had not been offered.",
                100.0 * recall,
                counted(balance.loads, "loaded skill")
            )
        }
    };
    text
}

pub(super) fn describe_replay(replay: &Replay) -> String {
    if replay.conversations == 0 {
        return "There are no past conversations to replay.\n".to_owned();
    }
    let (prompts, conversations) =
        (counted(replay.balance.prompts, "prompt"), counted(replay.conversations, "conversation"));
    let mut text = format!("Replayed {prompts} in {conversations}:\n{}", describe_balance(&replay.balance));
    let word = if replay.balance.hides_names { "missed" } else { "unhinted" };
    for miss in replay.misses.iter().take(MISSES_SHOWN) {
        let _ = writeln!(text, "  {word} {}: {}", miss.id, text::start_of(&text::one_line(&miss.query), 80));
    }
    if replay.misses.len() > MISSES_SHOWN {
        let _ = writeln!(text, "  and {} more", replay.misses.len() - MISSES_SHOWN);
    }
    text + "  Tokens are estimates.\n"
}
