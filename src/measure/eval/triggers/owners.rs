//! Which skill a file of tests is about.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::source::skill_folder;
use crate::store::Store;
use crate::text::fold_name;

/// How far above a file a folder may still be named after its skill, as in `evals/NAME/prompts.csv`.
const NAMING_FOLDERS: usize = 2;

pub(super) struct Owners {
    by_folder: BTreeMap<PathBuf, String>,
    /// By folded id, and then by name and folder name.
    by_name: BTreeMap<String, String>,
    only: Option<String>,
}

/// What a file's place says of its skill.
pub(super) enum Home {
    /// It lies in a skill's folder. That skill may not be among ours.
    Inside(Option<String>),
    Outside(Option<String>),
}

impl Owners {
    pub fn of(store: &Store) -> Result<Owners> {
        let records = store.records()?.0;
        let mut by_name: BTreeMap<_, _> = records.iter().map(|it| (fold_name(&it.id), it.id.clone())).collect();
        let mut by_folder = BTreeMap::new();
        for record in records.iter() {
            let origin = record.origin();
            let folder = skill_folder::of(&store.recipe.sources, &origin);
            for name in folder.and_then(|folder| folder.file_name()?.to_str()).into_iter().chain([record.name()]) {
                by_name.entry(fold_name(name)).or_insert_with(|| record.id.clone());
            }
            by_folder.extend(folder.and_then(|folder| Some((dunce::canonicalize(folder).ok()?, record.id.clone()))));
        }
        Ok(Owners { by_folder, by_name, only: (records.len() == 1).then(|| records[0].id.clone()) })
    }

    pub fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.by_folder.keys()
    }

    pub fn named(&self, name: &str) -> Option<String> {
        self.by_name.get(&fold_name(name)).cloned()
    }

    pub fn of_file(&self, file: &Path) -> Home {
        let folder = std::path::absolute(file)
            .ok()
            .and_then(|file| dunce::canonicalize(file.parent()?).ok())
            .unwrap_or_default();
        let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let is_skill = |folder: &&Path| self.by_folder.contains_key(*folder) || folder.join("SKILL.md").is_file();
        if let Some(own) = folder.ancestors().find(is_skill) {
            // The registry may have an installed copy of it.
            return Home::Inside(self.by_folder.get(own).cloned().or_else(|| self.named(&name_of(own))));
        }
        let names = [file].into_iter().chain(folder.ancestors().take(NAMING_FOLDERS)).map(name_of);
        let mut names = names.map(|name| name.split('.').next().unwrap_or_default().to_owned());
        // skill-creator works in `NAME-workspace`, beside the skill.
        Home::Outside(names.find_map(|name| self.named(name.strip_suffix("-workspace").unwrap_or(&name))))
    }

    /// For a row that names no skill itself. A name at the top of a file is often left over from the file that it was
    /// copied from, so a skill's folder counts for more.
    pub fn of_row(&self, home: &Home, headings: &[String]) -> Option<String> {
        match home {
            Home::Inside(skill) => skill.clone(),
            Home::Outside(skill) => {
                headings.iter().rev().find_map(|name| self.named(name)).or(skill.clone()).or(self.only.clone())
            }
        }
    }
}
