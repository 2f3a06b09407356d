//! What the agent's own commands print in mid-turn. They write no ledger line, since a host's sandbox may forbid it and
//! they do not know their conversation: the hook sees each of them go by and records it.

use std::path::Path;

use super::{Host, Library, offer};
use crate::error::{Error, Result};
use crate::index::Record;
use crate::route::Outcome;
use crate::router::{Decision, Request};
use crate::{files, limits};

const DESCRIPTION_BYTES: usize = 300;

/// The skills that fit `query`. Unlike the hook it always describes them, since the agent has asked.
pub(crate) fn find(library: &Library, query: &str) -> Result<(String, Decision)> {
    let decision = library.router.decide(Request::new(query))?;
    let line = |offer: &crate::route::Offer| offer::described(library.host(), &offer.record, DESCRIPTION_BYTES, true);
    let mut text: String = decision.choice.offers.iter().map(line).collect();
    match decision.choice.outcome {
        Outcome::Hit => {}
        // A sandbox can keep the index from being rebuilt.
        _ if decision.index.is_none() => text.extend(decision.choice.listed().map(Record::line)),
        _ => text += &format!("No skill stands out. Try other words, or `{} list`.\n", library.setup.skills_command()),
    }
    Ok((text, decision))
}

pub(crate) fn list(library: &Library) -> Result<String> {
    Ok(library.router.records()?.0.iter().filter(|record| !record.manual).map(Record::line).collect())
}

/// One whole memory, or all that `route` would list for the project in `folder`.
pub(crate) fn memory(library: &Library, id: Option<&str>, folder: &Path) -> Result<String> {
    let Some(router) = library.memory_router().map(|router| router.with_ledger(false)) else {
        return Ok("There are no memories here.\n".to_owned());
    };
    match id {
        Some(id) => Ok(format!("{}\n", router.load(id, None)?.text.trim_end())),
        None => Ok(router.route(Request::default().scope(&super::memory_scope(folder)).everything())?.text),
    }
}

/// A whole skill, or a file inside its folder and nowhere else.
pub(crate) fn load(library: &Library, id: &str, file: Option<&Path>) -> Result<String> {
    let (record, _) = library.router.find(id)?;
    if record.manual && library.host() == Host::ClaudeCode {
        return Err(Error::invalid(
            record.file(),
            None,
            format!("only the user can start this skill, by typing /{id}"),
        ));
    }
    let folder = record.file().parent().unwrap_or(record.file());
    let Some(file) = file else {
        let text = library.router.read_each(&[&record])?.concat();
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
