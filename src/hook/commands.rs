//! What the agent's own commands print in mid-turn. They write no ledger line, since a host's sandbox may forbid it and
//! they do not know their conversation: the hook sees each of them go by and records it.

use std::path::Path;

use super::session::Session;
use super::state::SessionState;
use crate::error::{Error, Result};
use crate::hosts::folders::{fence_around, is_same};
use crate::hosts::{HostError, HostHome, HostRegistry, Setup};
use crate::hosts::{InstallRecord, config};
use crate::present::Surface;
use crate::source::skill_folder;
use crate::turn::{self, Request};

/// The skills that fit `query`, or all of them for none.
pub(crate) fn find(registry: &HostRegistry, query: Option<&str>) -> Result<String> {
    Session::new(registry, None, SessionState::default()).search(query)
}

/// One whole memory, or all that `route` would list for the project in `folder`.
pub(crate) fn memory(registry: &HostRegistry, id: Option<&str>, folder: &Path) -> Result<String> {
    let Some(store) = registry.memory_store().map(|store| store.with_ledger(false)) else {
        return Ok("There are no memories here.\n".to_owned());
    };
    match id {
        Some(id) => Ok(format!("{}\n", turn::load(&store, id, None)?.text.trim_end())),
        None => Ok(turn::serve(
            &store,
            Request::default().scope(&folder.to_string_lossy()).everything(),
            &Surface::default(),
        )?
        .text),
    }
}

/// A whole skill, or a file inside its folder and nowhere else.
pub(crate) fn load(registry: &HostRegistry, id: &str, file: Option<&Path>) -> Result<String> {
    let (record, _) = registry.store.find(id)?;
    if record.manual && registry.host().skills.only_user_starts_manual {
        return Err(Error::invalid(
            record.file(),
            None,
            format!("only the user can start this skill, by typing /{id}"),
        ));
    }
    let (sources, origin) = (&registry.store.recipe.sources, record.origin());
    if let Some(file) = file {
        return skill_folder::read(sources, &origin, &file.to_string_lossy())
            .map_err(|problem| Error::invalid(record.file(), None, problem));
    }
    let text = registry.store.read_each(&[&record])?.concat();
    let files = skill_folder::of(sources, &origin).map(|folder| {
        let (command, id) = (registry.setup.skills_command(), crate::text::shell_word(&record.id));
        format!("\nThis skill's files are in {}. `{command} load {id} FILE` prints one.\n", folder.display())
    });
    Ok(format!("{}\n{}", text.trim_end(), files.unwrap_or_default()))
}

/// An agent may run these commands unasked, so their flags may name only what the user has wired. A project can forge
/// any record inside itself, so a home is judged by where it is.
pub(crate) fn check_home(home: &HostHome, folder: &Path) -> Result<(), HostError> {
    let usual = HostHome::find(home.host, home.environment.clone(), None, None)?;
    let own = if home.host.has_profiles { usual.all_profiles() } else { vec![usual] };
    if own.iter().any(|own| is_same(&own.folder, &home.folder)) {
        return Ok(());
    }
    let project = fence_around(folder, &[]);
    let real = dunce::canonicalize(&home.folder).unwrap_or_else(|_| home.folder.clone());
    let is_inside = project.holds(&real) || project.holds(&home.folder);
    let is_wired = |home: &HostHome| InstallRecord::of(home).is_some() || wired_by_hand(home).is_some();
    if is_inside || own.iter().any(is_wired) { Err(HostError::OtherHome { host: home.host }) } else { Ok(()) }
}

/// The same for the index folder and the settings: those of the install, or else of the lines wired by hand.
pub(crate) fn check_flags(setup: &Setup) -> Result<(), HostError> {
    let (index, config) = match &setup.install {
        Some(install) => (Some(install.index.clone()), install.config.clone()),
        None => {
            let Some(words) = wired_by_hand(&setup.home) else { return Ok(()) };
            let path = |flag| {
                let written = flag_in(&words, flag)?.replace("$HOME", "~");
                Some(setup.home.environment.expand(&written, Path::new("")))
            };
            (path("--index"), path("--config"))
        }
    };
    let wired = Setup::with_default_settings(setup.home.clone(), index.as_deref(), config.as_deref())?;
    if (&wired.index, &wired.config) == (&setup.index, &setup.config) { Ok(()) } else { Err(HostError::OtherIndex) }
}

/// The words of the `skills` command that the host's settings allow, and then those of the hook.
fn wired_by_hand(home: &HostHome) -> Option<Vec<String>> {
    let own = format!(" skills {}", home.host.id);
    let mut allowed = home.host.adapter().allowed_commands(home).into_iter();
    let allowed = allowed.find(|command| command.contains(&own) || command.ends_with("skillroute skills"))?;
    let settings = home.settings();
    let groups = config::members(&settings["hooks"]).flat_map(|(_, groups)| config::items(groups));
    let hooks = groups.flat_map(|group| config::items(&group["hooks"])).filter_map(|hook| hook["command"].as_str());
    let ours = hooks.filter(|command| command.contains(&format!(" hook {}", home.host.id)));
    Some([&*allowed].into_iter().chain(ours).filter_map(shlex::split).flatten().collect())
}

/// What follows `flag` on a command line.
fn flag_in<'a>(words: &'a [String], flag: &str) -> Option<&'a str> {
    let joined = || words.iter().find_map(|word| word.strip_prefix(flag)?.strip_prefix('='));
    words.windows(2).find(|pair| pair[0] == flag).map(|pair| pair[1].as_str()).or_else(joined)
}

/// One part of what a command prints, where the host would cut the middle out of the whole. Parts count from 1.
pub(crate) fn part_of(text: &str, part: usize, most: Option<usize>) -> String {
    let Some(most) = most.filter(|&most| text.len() > most) else { return text.to_owned() };
    let parts = text.len().div_ceil(most);
    let edge = |part: usize| text.floor_char_boundary(part.saturating_mul(most));
    let next = match part < parts {
        true => format!("Run the same command with `--part {}` for the next, and read them all", part + 1),
        false => "That is all".to_owned(),
    };
    format!("{}\n[Part {part} of {parts}. {next}.]\n", &text[edge(part.saturating_sub(1))..edge(part)])
}
