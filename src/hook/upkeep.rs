//! Keeps an agent knowing every skill after `install` has written the catalogue: those added since, and a project's own.

use std::collections::BTreeSet;

use super::session::Session;
use crate::hosts::Mode;
use crate::hosts::edits::Wanted;
use crate::hosts::{HostError, HostRegistry, catalogue_file, edits};
use crate::present::{Has, catalogue};
use crate::source;

/// Brings the host's file up to date for later conversations, and returns the names that this one lacks.
pub(super) fn further_names(session: &mut Session, room: usize) -> String {
    let registry = session.registry;
    let stamp = Some(source::stamp_of(&registry.store.index_path()));
    if registry.mode == Mode::Shadow || session.id.is_none() || session.state.index_stamp == stamp {
        return String::new();
    }
    let is_opening = std::mem::replace(&mut session.state.index_stamp, stamp).is_none();
    refresh(session, is_opening, room).unwrap_or_else(|error| {
        session.warnings.push(error.to_string());
        String::new()
    })
}

fn refresh(session: &mut Session, is_opening: bool, room: usize) -> Result<String, HostError> {
    let (registry, home) = (session.registry, &session.registry.setup.home);
    let file = home.host.adapter().catalogue_file(home);
    // The host has read the file by now, so this is what the conversation holds.
    let standing = catalogue_file::read(home.host, &file).unwrap_or_default();
    let (here, health) = registry.store.records()?;
    session.warnings.extend(health.warnings);
    let everywhere = HostRegistry::users(registry.setup);
    let users = everywhere.store.records()?.0;
    if registry.setup.may_shorten() {
        let rewritten = catalogue_file::wanted(home.host, &file, everywhere.catalogue_text(&users).as_deref());
        let written = rewritten.and_then(|wanted| match wanted {
            Some(Wanted::Shared(file, text)) => edits::put(&file, text.as_deref()),
            _ => Ok(()),
        });
        session.warnings.extend(written.err().map(|error| error.to_string()));
    }

    let unlisted = here.iter().filter(|record| !record.manual && registry.has(record) == Has::Nothing);
    let Some(named) = catalogue::names_in(&standing) else {
        // Groups stand for all the user's own skills.
        let users: BTreeSet<&str> = users.iter().map(|record| record.id.as_str()).collect();
        return Ok(session.name(unlisted.filter(|record| !users.contains(&*record.id)), room));
    };
    if is_opening {
        session.knows(unlisted.clone().filter(|record| named.contains(&*catalogue::name(record))));
    }
    Ok(session.name(unlisted, room))
}
