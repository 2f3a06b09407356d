//! A bare `skillroute install`: what fills each host's requests, and what would make them smaller.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use super::common::Global;
use super::host::{HomeArgs, counted, title};
use super::output::{self, grouped};
use crate::context::audit::{Audit, Finding, Layer};
use crate::hosts::{self, Host, HostHome, Mode, Setup};
use crate::text::one_line;

const SUBJECTS_SHOWN: usize = 4;

/// Changes nothing. One host's broken settings do not hide the others.
pub(super) fn run(folder: &Path, global: &Global) -> Result<()> {
    let homes: Vec<HostHome> = Host::all().map(|host| HomeArgs::default().home(host)).collect::<Result<_>>()?;
    let (found, absent): (Vec<&HostHome>, Vec<&HostHome>) = homes.iter().partition(|home| home.require().is_ok());
    let screen =
        |home: &&HostHome| screen(home, folder, global).unwrap_or_else(|it| format!("{}: {it:#}\n", title(home)));
    let mut text: String = found.par_iter().map(|home| screen(home) + "\n").collect();
    if !found.is_empty() {
        text += "Shares are of the bytes of a conversation's first request: ~ is an estimate, < a limit and ? unknown.\n\
                 Tokens are those saved in thirty turns with a prompt cache, at the price of fresh ones.\n";
    }
    if !absent.is_empty() {
        let absent: Vec<&str> = absent.iter().map(|home| home.host.id).collect();
        let _ = writeln!(text, "Not found: {}. For one in another folder, name it and pass --home.", absent.join(", "));
    }
    output::print(&(text + "Nothing was changed.\n"))
}

fn screen(home: &HostHome, folder: &Path, global: &Global) -> Result<String> {
    let setup = Setup::open(home.clone(), global.index.as_deref(), global.config.as_deref())?;
    let mut inventory = hosts::audit::inventory(&setup, folder)?;
    hosts::audit::add_usage(&mut inventory, &setup, folder)?;
    let audit = Audit::of_levers(&inventory);
    let skills = counted(inventory.skills.iter().filter(|skill| !skill.manual).count(), "skill");
    let mut layers: Vec<Layer> = audit.layers().into_iter().collect();
    layers.sort_by_key(|layer| std::cmp::Reverse(audit.now.of(*layer).bytes));
    let shares: Vec<String> =
        layers.iter().map(|it| format!("{} {}", it.title(), audit.share(audit.now.of(*it)))).collect();
    let mut text = format!(
        "{}: {skills}, {}\nEvery request carries {} {} bytes ({} tokens):\n  {}.\n{}",
        title(home),
        counted(inventory.servers.len(), "MCP server"),
        if audit.is_whole { "about" } else { "at least" },
        grouped(audit.now.fixed.bytes),
        grouped(audit.now.fixed.tokens),
        shares.join(", "),
        describe_levers(&audit, SUBJECTS_SHOWN)
    );
    text.extend(audit.unknown.iter().map(|unknown| format!("Not known: {}.\n", one_line(unknown))));
    let (id, command) = (home.host.id, format!("`skillroute install {}`", home.as_arguments()));
    let state = match &setup.install {
        None if inventory.shortening.is_some() => String::new(),
        None => format!("{command} adds hints, and leaves this listing whole. "),
        Some(old) if old.is_outdated() => format!("An earlier release is installed, and {command} upgrades it. "),
        Some(_) if setup.mode() == Mode::Live => {
            "It is installed, and `skillroute stats` shows what changed. ".to_owned()
        }
        Some(_) => format!("Its hook is installed, and {command} goes live. "),
    };
    Ok(format!("{text}{state}`skillroute audit --host {id}` gives the detail.\n"))
}

/// Under two headings, each with its share, its price, the way to do it and what would be lost.
pub(super) fn describe_levers(audit: &Audit, most_subjects: usize) -> String {
    let mut text = String::new();
    for same in audit.findings.chunk_by(|a: &Finding, b| a.is_lossless() == b.is_lossless()) {
        for (at, (finding, lever)) in same.iter().filter_map(|it| Some((it, it.lever.as_ref()?))).enumerate() {
            if at == 0 {
                text += if finding.is_lossless() { "These lose no ability:\n" } else { "These give something up:\n" };
            }
            let tokens = if finding.size.bytes == 0 { "?".to_owned() } else { grouped(lever.priced) };
            let (share, what) = (audit.share(finding.size), finding.describe(most_subjects));
            let _ = writeln!(text, "{share:>6}{tokens:>9} tokens  {what}\n{:24}How: {}", "", one_line(&finding.remedy));
            text.extend(lever.loses.iter().map(|loss| format!("{:24}You lose {loss}.\n", "")));
        }
    }
    text
}
