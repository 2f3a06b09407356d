//! Where authors keep their tests.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::file;
use crate::error::Result;
use crate::files;
use crate::limits;
use crate::measure::eval::cases;
use crate::store::Store;

const EXTENSIONS: [&str; 7] = ["json", "jsonl", "ndjson", "yaml", "yml", "csv", "tsv"];
const SKIPPED_FOLDERS: [&str; 4] = [".git", "node_modules", ".venv", "target"];

/// The files that speak of triggers, by their name or their text: under each source, in each skill's folder, and in
/// `evals` beside a source called `skills`.
pub(super) fn candidates<'a>(
    store: &Store,
    skill_folders: impl Iterator<Item = &'a PathBuf>,
) -> impl Iterator<Item = (PathBuf, Result<String>)> {
    let sources = store.recipe.sources.iter().map(|source| &source.path);
    let beside = sources.clone().filter(|path| path.ends_with("skills")).map(|path| path.with_file_name("evals"));
    let mut roots: BTreeSet<PathBuf> = sources.filter_map(|path| dunce::canonicalize(path).ok()).collect();
    roots.extend(beside.filter(|path| !path.is_symlink()).filter_map(|path| dunce::canonicalize(path).ok()));
    roots.extend(skill_folders.cloned());
    let mut pending: Vec<_> = roots.iter().map(|root| (root.clone(), 0)).collect();
    let (mut found, mut visited) = (BTreeSet::new(), 0);
    while let Some((folder, depth)) = pending.pop().filter(|_| visited < limits::FOLDERS) {
        visited += 1;
        for item in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            // Links are not followed: they could lead anywhere, and what is read goes into the report.
            let (path, Ok(kind)) = (item.path(), item.file_type()) else { continue };
            let is_skipped = || roots.contains(&path) || SKIPPED_FOLDERS.iter().any(|name| path.ends_with(name));
            if kind.is_dir() && depth < limits::FOLDER_DEPTH && !is_skipped() {
                pending.push((path, depth + 1));
            } else if kind.is_file() && EXTENSIONS.contains(&cases::extension(&path).as_str()) {
                found.insert(path);
            }
        }
    }
    found.into_iter().filter_map(|path| {
        let text = files::read_text(&path, limits::DOCUMENT_BYTES);
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        let is_named =
            name.contains("trigger") && ["eval", "test", "case", "quer"].iter().any(|word| name.contains(word));
        (is_named || text.as_ref().is_ok_and(|text| file::may_hold_tests(&path, text))).then_some((path, text))
    })
}

/// The skills that the one around `file` stands among: the `skills` folder that holds it, or else that skill alone.
pub(crate) fn neighbourhood(file: &Path) -> Option<PathBuf> {
    let file = dunce::canonicalize(file).ok()?;
    let own = file.ancestors().find(|folder| folder.join("SKILL.md").is_file())?;
    Some(own.ancestors().skip(1).take(2).find(|folder| folder.ends_with("skills")).unwrap_or(own).to_owned())
}
