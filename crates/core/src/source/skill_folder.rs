//! Reads a file from a skill's folder, and from nowhere else.

use std::path::{Component, Path};

use super::dialect::{Dialect, Layout};
use super::fence::is_private;
use super::{Source, skill};
use crate::entry::Origin;
use crate::{files, limits};

const LISTED_NAMES: usize = 200;

/// A command, a skill in a registry file, or one in a file of another name shares its folder with what is not its own.
pub fn of<'a>(sources: &[Source], origin: &'a Origin) -> Option<&'a Path> {
    let source = sources.get(origin.source)?;
    let is_shared = source.memory || matches!(source.dialect, Dialect::Host(Layout::ClaudeCommands, _));
    origin.path.parent().filter(|_| !is_shared && origin.item.is_none() && skill::is_skill_file(&origin.path))
}

/// The text of `file`, or the names in it if it is a folder. `file` comes from a model, so it may be anything.
pub fn read(sources: &[Source], origin: &Origin, file: &str) -> Result<String, String> {
    let (folder, source) = of(sources, origin)
        .zip(sources.get(origin.source))
        .ok_or("This skill has no folder of its own, so it has no files.")?;
    let fenced = |path: &Path| source.fence.check(path).map_err(|error| error.to_string());
    fenced(folder)?;
    let outside = || {
        format!(
            "`{file}` is outside the skill's folder, and nothing outside the folder is served. \
             Give a path within it, such as `references/api.md`."
        )
    };
    // Skills written on Windows name their files with backslashes.
    let written = if cfg!(windows) { file.to_owned() } else { file.replace('\\', "/") };
    let relative = Path::new(&written).strip_prefix(folder).unwrap_or(Path::new(&written));
    // Checked before the file system is, so that the answer does not tell what exists outside.
    if !relative.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(outside());
    }
    let root = dunce::canonicalize(folder).map_err(|error| format!("The skill's folder cannot be read: {error}."))?;
    let path = dunce::canonicalize(root.join(relative)).map_err(|_| {
        format!("The skill has no file `{file}`. Its folder holds: {}", names_in(&root).replace('\n', ", "))
    })?;
    // A link may lead out.
    let within = path.strip_prefix(&root).map_err(|_| outside())?;
    if is_private(within) {
        return Err(format!("`{file}` is not served: such files hold credentials, not instructions."));
    }
    fenced(&path)?;
    if path.is_dir() {
        return Ok(names_in(&path));
    }
    files::read_text(&path, limits::DOCUMENT_BYTES).map_err(|error| error.to_string())
}

fn names_in(folder: &Path) -> String {
    let items = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let name = |item: std::fs::DirEntry| {
        let name = item.file_name().to_string_lossy().into_owned();
        (!is_private(Path::new(&name))).then(|| if item.path().is_dir() { name + "/" } else { name })
    };
    let mut names: Vec<String> = items.filter_map(name).collect();
    names.sort();
    if names.len() > LISTED_NAMES {
        names.splice(LISTED_NAMES.., [format!("and {} more", names.len() - LISTED_NAMES)]);
    }
    names.join("\n")
}
