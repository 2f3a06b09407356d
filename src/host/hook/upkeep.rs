//! Keeps an agent knowing every skill after `install` has written the catalogue: those added since, and a project's own.

use std::collections::BTreeSet;

use super::thread::Marks;
use crate::host::edits::Wanted;
use crate::host::session::Session;
use crate::host::wiring::Mode;
use crate::host::{HostError, carrier, edits};
use crate::present::{Has, catalogue};
use crate::source;

/// Brings the host's file up to date for later conversations, and returns the names that this one lacks.
pub(super) fn further_names(session: &mut Session, marks: &mut Marks, room: usize) -> String {
    let library = session.library;
    let stamp = Some(source::stamp_of(&library.store.index_path()));
    if !library.has_catalogue || library.mode != Mode::Live || session.id.is_none() || marks.index_stamp == stamp {
        return String::new();
    }
    let is_opening = std::mem::replace(&mut marks.index_stamp, stamp).is_none();
    refresh(session, is_opening, room).unwrap_or_else(|error| {
        session.warnings.push(error.to_string());
        String::new()
    })
}

fn refresh(session: &mut Session, is_opening: bool, room: usize) -> Result<String, HostError> {
    let (library, site) = (session.library, &session.library.setup.site);
    let file = site.host.adapter().carrier(site);
    // The host has read the file by now, so this is what the conversation holds.
    let standing = carrier::read(site.host, &file).unwrap_or_default();
    let (everywhere, here) = (library.setup.users_library(), library.store.records()?.0);
    let users = everywhere.store.records()?.0;
    let rewritten = carrier::wanted(site.host, &file, Some(&everywhere.carrier_text(&users)));
    let written = rewritten.and_then(|wanted| match wanted {
        Some(Wanted::Shared(file, text)) => edits::put(&file, text.as_deref()),
        _ => Ok(()),
    });
    session.warnings.extend(written.err().map(|error| error.to_string()));

    let unlisted = here.iter().filter(|record| !record.manual && library.has(record) == Has::Nothing);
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
