//! A project's capsule: one short Markdown file with its goal, decisions, status, sources and next action.
//!
//! A capsule is a digest. When a source has changed, the source wins.

mod check;
mod document;
mod pointer;
mod switch;

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::source::Fence;
use crate::{files, text};
pub(crate) use check::check;
use document::{Capsule, DEFAULT_BUDGET, VERSION};
pub(crate) use switch::set_injected;

pub(crate) const FILE_NAME: &str = "CAPSULE.md";
/// Hosts cut a hook's text at 10,000 characters, and a shortlist travels with it.
const HOOK_CHARS: usize = 5_000;

/// The capsule that `path` means: itself, or that of the nearest folder up to the top of its repository.
pub(crate) fn locate(path: &Path) -> Result<PathBuf> {
    let path = dunce::canonicalize(path).map_err(|cause| Error::read(path, cause))?;
    if !path.is_dir() {
        return Ok(path);
    }
    let top = files::repository_of(&path).unwrap_or(&path);
    let folders = path.ancestors().take_while(|above| above.starts_with(top));
    let found = folders.map(|folder| folder.join(FILE_NAME)).find(|file| file.exists());
    found.as_deref().map(stays_in_project).transpose()?;
    found.ok_or_else(|| Error::invalid(&path, None, format!("has no {FILE_NAME}; run `skillroute capsule new`")))
}

/// A capsule that is a link may lead elsewhere in its repository, and no further.
fn stays_in_project(file: &Path) -> Result<()> {
    let fence = Fence::around(file.parent().into_iter().chain(files::repository_of(file)).map(Path::to_owned));
    if file.is_symlink() { fence.check(file) } else { Ok(()) }
}

/// Writes an outline with stamped pointers to `sources`. It never replaces a capsule.
pub(crate) fn create(project: &Path, goal: Option<&str>, sources: &[PathBuf]) -> Result<PathBuf> {
    let is_file = project.extension().is_some_and(|extension| extension == "md") && !project.is_dir();
    let file = if is_file { project.to_owned() } else { project.join(FILE_NAME) };
    if file.symlink_metadata().is_ok() {
        return Err(Error::invalid(&file, None, "exists already; edit it, then run `skillroute capsule check`"));
    }
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let folder = dunce::canonicalize(folder).map_err(|cause| Error::read(folder, cause))?;
    let pointers: String = sources.iter().map(|source| pointer::line_for(&folder, source)).collect::<Result<_>>()?;
    let name = text::one_line(&folder.file_name().unwrap_or_default().to_string_lossy());
    let goal = goal.map_or_else(|| "<!-- What the project is for, in a sentence. -->".to_owned(), text::one_line);
    let outline = format!(
        "---\ncapsule: {VERSION}\nbudget: {DEFAULT_BUDGET}\n---\n# {name}\n\n\
         ## Goal\n{goal}\n\n\
         ## Done when\n<!-- A condition that can be checked. -->\n\n\
         ## Decisions\n<!-- One bullet each: what was decided, because of what. -->\n\n\
         ## Status\n<!-- Where the work stands now. -->\n\n\
         ## Sources\n<!-- One bullet each, such as `docs/plan.md`. `skillroute capsule check --accept` adds its hash. -->\n\
         {pointers}\n\
         ## Next action\n<!-- The one thing to do first. -->\n"
    );
    files::write_named(&file, &outline)?;
    Ok(file)
}

/// What a hook hands the agent when a conversation starts or was compacted, if the user has switched this project on.
pub(crate) fn for_hook(index_folder: &Path, project: &Path) -> Option<String> {
    let file = switch::injected_at(index_folder, project)?;
    if let Err(error) = stays_in_project(&file) {
        return Some(format!("The project's capsule was skipped: {}", text::inert(&error.to_string())));
    }
    let capsule = Capsule::read(&file).ok()?;
    let changed = capsule.pointers().into_iter().filter(|pointer| pointer.state(capsule.folder()).is_outdated());
    let changed: Vec<String> = changed.map(|pointer| pointer.target).collect();
    let place = text::one_line(&file.to_string_lossy());
    let mut words = format!("The project's state, from {place}. Current instructions and its sources rank above it.\n");
    if !changed.is_empty() {
        words += &format!("{}\n", document::outdated_notice(&changed));
    }
    let body = capsule.body();
    let fits = words.chars().count() + text::inert(&body).chars().count() <= HOOK_CHARS - 50;
    // Half a capsule could keep a decision and drop its exception.
    words += if fits { &body } else { "It is too long to show here; read that file." };
    Some(format!("<project-capsule>\n{}\n</project-capsule>", text::start_of(&text::inert(&words), HOOK_CHARS - 50)))
}
