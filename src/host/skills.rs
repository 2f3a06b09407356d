//! What the agent's own commands print in mid-turn. They write no ledger line, since a host's sandbox may forbid it and
//! they do not know their conversation: the hook sees each of them go by and records it.

use std::path::Path;

use super::Library;
use super::session::{Session, SessionState};
use crate::error::{Error, Result};
use crate::present::Surface;
use crate::turn::{self, Request};
use crate::{files, limits};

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
    let folder = record.file().parent().unwrap_or(record.file());
    let Some(file) = file else {
        let text = library.store.read_each(&[&record])?.concat();
        let command = library.setup.skills_command();
        let id = crate::text::shell_word(&record.id);
        return Ok(format!(
            "{}\n\nThis skill's files are in {}. `{command} load {id} FILE` prints one.\n",
            text.trim_end(),
            folder.display()
        ));
    };
    let real = |path: &Path| path.canonicalize().map_err(|cause| Error::read(path, cause));
    let path = real(&folder.join(file))?;
    if !path.starts_with(real(folder)?) || record.item.is_some() {
        return Err(Error::invalid(file, None, format!("is outside the folder of {id}; name a file inside it")));
    }
    Ok(files::read_text(&path, limits::DOCUMENT_BYTES)?.content)
}
