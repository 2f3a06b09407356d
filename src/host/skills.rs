//! What the agent's own commands print in mid-turn. They write no ledger line, since a host's sandbox may forbid it and
//! they do not know their conversation: the hook sees each of them go by and records it.

use std::path::Path;

use super::folders::{fence_around, is_same};
use super::session::{Session, SessionState};
use super::wiring::flag_in;
use super::{HostError, Library, Setup, Site};
use crate::error::{Error, Result};
use crate::present::Surface;
use crate::source::skill_folder;
use crate::turn::{self, Request};

/// The skills that fit `query`, or all of them for none.
pub(crate) fn find(library: &Library, query: Option<&str>) -> Result<String> {
    Session::new(library, None, SessionState::default()).search(query)
}

/// One whole memory, or all that `route` would list for the project in `folder`.
pub(crate) fn memory(library: &Library, id: Option<&str>, folder: &Path) -> Result<String> {
    let Some(store) = library.memory_store().map(|store| store.with_ledger(false)) else {
        return Ok("There are no memories here.\n".to_owned());
    };
    match id {
        Some(id) => Ok(format!("{}\n", turn::load(&store, id, None)?.text.trim_end())),
        None => Ok(turn::serve(
            &store,
            Request::default().scope(&super::folders::memory_scope(folder)).everything(),
            &Surface::default(),
        )?
        .text),
    }
}

/// A whole skill, or a file inside its folder and nowhere else.
pub(crate) fn load(library: &Library, id: &str, file: Option<&Path>) -> Result<String> {
    let (record, _) = library.store.find(id)?;
    if record.manual && library.host().skills.only_user_starts_manual {
        return Err(Error::invalid(
            record.file(),
            None,
            format!("only the user can start this skill, by typing /{id}"),
        ));
    }
    let (sources, origin) = (&library.store.recipe.sources, record.origin());
    if let Some(file) = file {
        return skill_folder::read(sources, &origin, &file.to_string_lossy())
            .map_err(|problem| Error::invalid(record.file(), None, problem));
    }
    let text = library.store.read_each(&[&record])?.concat();
    let files = skill_folder::of(sources, &origin).map(|folder| {
        let (command, id) = (library.setup.skills_command(), crate::text::shell_word(&record.id));
        format!("\nThis skill's files are in {}. `{command} load {id} FILE` prints one.\n", folder.display())
    });
    Ok(format!("{}\n{}", text.trim_end(), files.unwrap_or_default()))
}

/// An agent may run these commands unasked, so their flags may name only what the user has wired. A project can forge
/// any record inside itself, so a site is judged by where it is.
pub(crate) fn check_site(site: &Site, folder: &Path) -> Result<(), HostError> {
    let usual = Site::find(site.host, site.environment.clone(), None, None)?;
    let own = if site.host.has_profiles { usual.all_profiles() } else { vec![usual] };
    if own.iter().any(|own| is_same(&own.folder, &site.folder)) {
        return Ok(());
    }
    let project = fence_around(folder, &[]);
    let real = site.folder.canonicalize().unwrap_or_else(|_| site.folder.clone());
    let is_inside = project.holds(&real) || project.holds(&site.folder);
    let is_wired = |site: &Site| site.wiring().is_some() || site.host.adapter().traces(site).approved.is_some();
    if is_inside || own.iter().any(is_wired) { Err(HostError::OtherSite { host: site.host }) } else { Ok(()) }
}

/// The same for the index folder and the settings: those of the install, or else of the lines wired by hand.
pub(crate) fn check_flags(setup: &Setup) -> Result<(), HostError> {
    let (index, config) = match &setup.wiring {
        Some(wiring) => (Some(wiring.index.clone()), wiring.config.clone()),
        None => {
            let traces = setup.site.host.adapter().traces(&setup.site);
            let Some(approved) = traces.approved else { return Ok(()) };
            let words: Vec<String> = shlex::split(&approved).into_iter().chain(traces.hook).flatten().collect();
            let path = |flag| {
                let written = flag_in(&words, flag)?.to_string_lossy().replace("$HOME", "~");
                Some(setup.site.environment.expand(&written, Path::new("")))
            };
            (path("--index"), path("--config"))
        }
    };
    let wired = Setup::with_default_settings(setup.site.clone(), None, index.as_deref(), config.as_deref())?;
    if (&wired.index, &wired.config) == (&setup.index, &setup.config) { Ok(()) } else { Err(HostError::OtherIndex) }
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
