//! Takes a host's files from how they are to how they are wanted. Uninstalling is wanting nothing.
//!
//! The manifest is written before any file and covers both states, so a run that is killed can be finished or undone.

use std::fs;
use std::path::{Path, PathBuf};

use super::manifest::{Manifest, Record, sha256};
use super::{diff, save};
use crate::hosts::HostError;
use crate::hosts::config::{self, Change, Step};

/// How one file should be.
pub(crate) enum Wanted {
    /// A settings file, in which these changes hold.
    Settings(PathBuf, Vec<Change>),
    /// A file of our own.
    Whole(PathBuf, String),
    /// A file in which our part marks itself, and so needs no record. `None` removes it.
    Shared(PathBuf, Option<String>),
}

impl Wanted {
    fn path(&self) -> &Path {
        match self {
            Self::Settings(path, _) | Self::Whole(path, _) | Self::Shared(path, _) => path,
        }
    }
}

struct Rewrite {
    path: PathBuf,
    current: Option<String>,
    original: Option<String>,
    new: Option<String>,
    /// `None` once the file has nothing of ours.
    record: Option<Record>,
}

pub(crate) struct Files {
    manifest: Manifest,
    rewrites: Vec<Rewrite>,
}

impl Files {
    /// `wanted` lists what others rely on first. Files are changed in that order, or in reverse when `retreating`,
    /// so that a listing is never hidden while its hook is missing.
    pub fn plan(manifest: Manifest, wanted: Vec<Wanted>, retreating: bool) -> Result<Self, HostError> {
        let wanted = merge(wanted);
        let mut rewrites = wanted.iter().map(|file| rewrite(&manifest, file)).collect::<Result<Vec<_>, _>>()?;
        for record in manifest.files.iter().filter(|record| wanted.iter().all(|file| file.path() != record.path)) {
            rewrites.push(rewrite(&manifest, &Wanted::Settings(record.path.clone(), Vec::new()))?);
        }
        if retreating {
            rewrites.reverse();
        }
        Ok(Self { manifest, rewrites })
    }

    /// Makes changes that are the user's own from now on, and that no uninstall takes back. They are saved first.
    pub fn amend(&mut self, path: &Path, changes: &[Change]) -> Result<(), HostError> {
        let mut file = match self.rewrites.iter().position(|file| file.path == path) {
            Some(at) => self.rewrites.remove(at),
            None => rewrite(&self.manifest, &Wanted::Settings(path.to_owned(), Vec::new()))?,
        };
        let (original, _) = config::apply(path, file.original.as_deref().unwrap_or_default(), changes)?;
        // Ours are made afresh on that text, which has the comments of all that we had taken out.
        let ours = file.record.iter().flat_map(|record| record.steps.iter().flatten());
        let (new, steps) = config::apply(path, &original, ours.map(|step| &step.change))?;
        if let Some(record) = &mut file.record {
            (record.original_sha256, record.written_sha256) = (Some(sha256(&original)), vec![sha256(&new)]);
            record.steps = Some(steps);
        }
        (file.original, file.new) = (Some(original), Some(new));
        self.rewrites.insert(0, file);
        Ok(())
    }

    fn changed(&self) -> impl Iterator<Item = &Rewrite> {
        self.rewrites.iter().filter(|file| file.current != file.new)
    }

    /// Each file that will change, with a word for how.
    pub fn summary(&self) -> Vec<(&'static str, &Path)> {
        let verb = |file: &Rewrite| match (&file.current, &file.new) {
            (None, _) => "create",
            (_, None) => "remove",
            _ => "edit",
        };
        self.changed().map(|file| (verb(file), file.path.as_path())).collect()
    }

    pub fn diff(&self) -> String {
        let files = self.changed().map(|file| (file.path.as_path(), [file.current.as_deref(), file.new.as_deref()]));
        diff::masked(&files.collect::<Vec<_>>())
    }

    pub fn apply(&self, retreating: bool) -> Result<(), HostError> {
        for file in self.changed() {
            save::check_writable(&file.path)?;
            // The host may have saved its settings while the user was reading our question.
            if self.manifest.current(&file.path)? != file.current {
                return Err(HostError::ChangedMeanwhile { path: file.path.clone() });
            }
        }
        let mut done = self.manifest.clone();
        done.is_saved = true;
        done.files = self.rewrites.iter().filter_map(|file| file.record.clone()).collect();
        if retreating {
            done.files.reverse();
        }
        let created = self.changed().filter(|file| file.new.is_some()).flat_map(|file| file.path.ancestors().skip(1));
        done.created_folders.extend(created.filter(|folder| !folder.exists()).map(Path::to_owned));
        done.created_folders.sort();
        done.created_folders.dedup();

        self.manifest.clear_draft();
        if !done.files.is_empty() && done != self.manifest {
            let kept = self.rewrites.iter().filter(|file| file.record.is_some());
            kept.filter_map(|file| file.original.as_deref()).try_for_each(|text| done.back_up(text))?;
            self.under_way(&done).write()?;
        }
        self.rewrites.iter().for_each(|file| crate::files::remove_every_draft(&file.path));
        self.changed().try_for_each(|file| save::put(&file.path, file.new.as_deref()))?;
        if done.files.is_empty() {
            return clear(&done);
        }
        (done != self.manifest).then(|| done.write()).transpose()?;
        done.remove_stale_backups();
        Ok(())
    }

    /// A manifest that is true of every file, whether it has been rewritten yet or not.
    fn under_way(&self, done: &Manifest) -> Manifest {
        let mut both = done.clone();
        for old in &self.manifest.files {
            let Some(new) = both.files.iter_mut().find(|record| record.path == old.path) else {
                both.files.push(old.clone());
                continue;
            };
            if new.original_sha256 == old.original_sha256 {
                new.written_sha256.extend(old.written_sha256.iter().cloned());
            }
            if let (Some(steps), Some(earlier)) = (&mut new.steps, &old.steps) {
                let dropped: Vec<Step> = earlier.iter().filter(|step| !steps.contains(step)).cloned().collect();
                steps.splice(0..0, dropped);
            }
        }
        both
    }
}

/// Joins the changes that several parts of an install want in one file.
fn merge(wanted: Vec<Wanted>) -> Vec<Wanted> {
    let mut merged: Vec<Wanted> = Vec::new();
    for mut file in wanted {
        if let Some(at) = merged.iter().position(|earlier| earlier.path() == file.path())
            && let (Wanted::Settings(_, earlier), Wanted::Settings(_, changes)) = (merged.remove(at), &mut file)
        {
            changes.splice(0..0, earlier);
        }
        merged.push(file);
    }
    merged
}

fn rewrite(manifest: &Manifest, wanted: &Wanted) -> Result<Rewrite, HostError> {
    let path: PathBuf = wanted.path().components().collect();
    let current = manifest.current(&path)?;
    let original = manifest.original(&path, current.as_deref())?;
    let earlier = manifest.record(&path);
    let (new, steps) = match wanted {
        Wanted::Shared(_, new) => return Ok(Rewrite { path, current, original, new: new.clone(), record: None }),
        Wanted::Settings(_, changes) if changes.is_empty() => {
            return Ok(Rewrite { path, current, new: original.clone(), original, record: None });
        }
        Wanted::Settings(_, changes) => {
            let earlier = manifest.steps(&path);
            let (text, steps) = revise(&path, current.as_deref().unwrap_or_default(), earlier, changes)?;
            (text, Some(steps))
        }
        Wanted::Whole(_, text)
            if earlier.is_none() && !manifest.is_own(&path) && current.as_ref().is_some_and(|found| found != text) =>
        {
            return Err(HostError::Occupied { path });
        }
        Wanted::Whole(_, text) => (text.clone(), None),
    };
    // A file of our own has nothing to come back to, whoever has edited it since.
    let original = original.filter(|_| steps.is_some());
    let (original_sha256, written_sha256) = (original.as_deref().map(sha256), vec![sha256(&new)]);
    let text = (steps.is_none() && manifest.is_own(&path)).then(|| new.clone());
    let record = Some(Record { path: path.clone(), original_sha256, written_sha256, steps, text });
    Ok(Rewrite { path, current, original, new: Some(new), record })
}

/// Leaves in place the earlier steps that are still wanted, so that a repeated install moves nothing.
fn revise(path: &Path, text: &str, earlier: &[Step], changes: &[Change]) -> Result<(String, Vec<Step>), HostError> {
    let (mut steps, dropped): (Vec<Step>, Vec<Step>) =
        earlier.iter().cloned().partition(|step| changes.contains(&step.change));
    let (text, made) = config::apply(path, &config::undo(path, text, &dropped)?, changes)?;
    steps.retain(|step| made.iter().all(|again| again.change != step.change));
    steps.extend(made);
    Step::share_containers(&mut steps, earlier);
    Ok((text, steps))
}

/// Removes the manifest, the backups, and the folders that we made and that are empty again.
fn clear(manifest: &Manifest) -> Result<(), HostError> {
    let _ = fs::remove_dir_all(manifest.backups());
    // A killed install may have made the manifest's folder and not said so.
    for folder in manifest.created_folders.iter().chain([&manifest.folder]).filter(|it| it.ends_with("skillroute")) {
        // What the hook, a plugin, and Python for that have noted.
        for cache in ["cache", "__pycache__"] {
            let _ = fs::remove_dir_all(folder.join(cache));
        }
    }
    manifest.remove()?;
    for folder in manifest.created_folders.iter().rev() {
        let _ = fs::remove_dir(folder);
    }
    Ok(())
}
