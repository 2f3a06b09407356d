//! Finds the files of a source, in an order that does not depend on the disk, and stamps them before they are read.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashSet;

use super::dialect::{Descent, Dialect};
use super::field_names::Names;
use super::stamp::Stamp;
use super::watch::{Place, SHORT_WAIT, Watch};
use super::{Source, foreign, memory, skill};
use crate::error::{Error, Note};
use crate::{files, limits};

#[derive(Default)]
pub(super) struct Found {
    pub files: Vec<PathBuf>,
    /// Where each file is in `watch`.
    pub places: Vec<Place>,
    pub notes: Vec<Note>,
    pub watch: Watch,
    pub vanished: Option<String>,
    settles_in: Duration,
}

pub(super) fn walk(source: &Source, own_folder: &Path) -> Found {
    let mut found = walk_once(source, own_folder, &mut |_, _| false);
    if !found.settles_in.is_zero() && found.settles_in <= SHORT_WAIT {
        std::thread::sleep(found.settles_in);
        found = walk_once(source, own_folder, &mut |_, _| false);
    }
    found
}

/// Says, of a folder's relative path and whether it is a link, that all under it is known already.
pub(super) type IsKnown<'a> = &'a mut dyn FnMut(&str, bool) -> bool;

/// Waits for no clock tick.
pub(super) fn walk_once<'a>(source: &'a Source, own_folder: &Path, is_known: IsKnown<'a>) -> Found {
    let mut walk = Walk {
        source,
        root: source.path.to_string_lossy().into_owned(),
        started: SystemTime::now(),
        found: Found::default(),
        own_folder: identity(own_folder, Stamp::of(own_folder)),
        visited: FxHashSet::default(),
        is_known,
        passed_known: false,
        links: VecDeque::new(),
        data_files: Vec::new(),
        templates: Vec::new(),
    };
    let stamp = Stamp::of(&source.path);
    if let Err(error) = source.fence.check(&source.path) {
        walk.found.watch.add_outside(&source.path, stamp);
        walk.found.notes.push(Note::from_error(&source.path, error));
        return walk.found;
    }
    if stamp.is_some_and(|stamp| stamp.is_folder) && fs::read_dir(&source.path).is_ok() {
        walk.tree();
        return walk.found;
    }
    let place = walk.found.watch.add_outside(&source.path, stamp);
    walk.settle(stamp);
    match stamp {
        Some(stamp) if !stamp.is_folder => {
            (walk.found.files, walk.found.places) = (vec![source.path.clone()], vec![place]);
        }
        None if source.optional => {}
        _ => {
            let cause = fs::read_dir(&source.path).err().map(|cause| cause.to_string()).unwrap_or_default();
            walk.found.vanished = Some(format!(
                "the source {} cannot be read ({cause}), so its entries are missing; restore it, or build again without it",
                source.path.display()
            ));
        }
    }
    walk.found
}

#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Inode((u64, u64)),
    Path(PathBuf),
}

fn identity(path: &Path, stamp: Option<Stamp>) -> Option<Identity> {
    stamp?.identity.map(Identity::Inode).or_else(|| dunce::canonicalize(path).ok().map(Identity::Path))
}

struct Walk<'a> {
    source: &'a Source,
    root: String,
    started: SystemTime,
    found: Found,
    own_folder: Option<Identity>,
    visited: FxHashSet<Identity>,
    is_known: IsKnown<'a>,
    passed_known: bool,
    /// Linked folders wait until the real ones are done, so that an entry keeps its real path.
    links: VecDeque<(String, usize)>,
    /// Registry files directly under the root, and rules and commands at any depth.
    data_files: Vec<String>,
    /// The folders in which a vault keeps its templates.
    templates: Vec<String>,
}

impl Walk<'_> {
    fn tree(&mut self) {
        self.folder("", 0);
        while let Some((link, depth)) = self.links.pop_front() {
            self.folder(&link, depth);
        }
        let others = std::mem::take(&mut self.data_files);
        if self.source.dialect != Dialect::Generic {
            return;
        }
        if self.found.files.is_empty() && !self.passed_known {
            return others.iter().for_each(|name| self.file(name));
        }
        let telling = Names("skill|skills|tools|registry|mdc");
        let passed_over = others.iter().filter(|name| self.source.memory || telling.has_word_of(name));
        let why = "beside the folder's Markdown these files are not read; pass any that is a registry by its name";
        self.found.notes.extend(Note::unindexed(&self.source.path, why, passed_over));
    }

    fn path(&self, relative: &str) -> PathBuf {
        if relative.is_empty() { self.source.path.clone() } else { files::under(&self.source.path, relative) }
    }

    fn stamp(&mut self, relative: &str) -> Place {
        self.watch(relative, Stamp::of(&self.path(relative)))
    }

    fn watch(&mut self, relative: &str, stamp: Option<Stamp>) -> Place {
        self.settle(stamp);
        let relative = if relative.is_empty() { "." } else { relative };
        self.found.watch.add(&self.root, relative, stamp)
    }

    fn settle(&mut self, stamp: Option<Stamp>) {
        let wait = stamp.map(|stamp| stamp.settles_in(self.started)).unwrap_or_default();
        self.found.settles_in = self.found.settles_in.max(wait);
        self.found.watch.unsettled |= !wait.is_zero();
    }

    fn skip(&mut self, relative: &str, reason: impl Into<String>) {
        self.found.notes.push(Note::skipped(&self.path(relative), reason));
    }

    /// Names what the source's fence keeps out.
    fn admits(&mut self, relative: &str) -> bool {
        let path = self.path(relative);
        self.source.fence.check(&path).map_err(|error| self.found.notes.push(Note::from_error(&path, error))).is_ok()
    }

    fn file(&mut self, relative: &str) {
        let place = self.stamp(relative);
        if self.admits(relative) {
            self.found.places.push(place);
            self.found.files.push(self.path(relative));
        }
    }

    fn folder(&mut self, relative: &str, depth: usize) {
        if self.visited.len() > limits::FOLDERS {
            return;
        }
        let path = self.path(relative);
        let stamp = Stamp::of(&path);
        if !self.admits(relative) {
            self.watch(relative, stamp);
            return;
        }
        let identity = identity(&path, stamp);
        if identity.is_some() && identity == self.own_folder && depth > 0 {
            return;
        }
        if identity.is_some_and(|identity| !self.visited.insert(identity)) {
            self.found.watch.has_twins = true;
            return;
        }
        self.watch(relative, stamp);
        if self.visited.len() > limits::FOLDERS {
            let reason = format!("the source has over {} folders, and the rest were left out", limits::FOLDERS);
            return self.skip(relative, reason + "; pass a narrower one");
        }
        if depth > limits::FOLDER_DEPTH {
            return self.skip(relative, format!("is over {} folders deep; pass it as a source", limits::FOLDER_DEPTH));
        }
        let mut children: Vec<_> = match fs::read_dir(&path) {
            Ok(children) => children.flatten().filter_map(|c| Some((c.file_name(), c.file_type().ok()?))).collect(),
            Err(cause) => return self.found.notes.push(Note::from_error(&path, Error::read(&path, cause))),
        };
        children.sort_unstable_by(|a, b| a.0.cmp(&b.0));

        let join = |name: &str| if relative.is_empty() { name.to_owned() } else { format!("{relative}/{name}") };
        let files_before = self.found.files.len();
        let mut folders = Vec::new();
        for (name, file_type) in &children {
            let Some(name) = name.to_str() else {
                self.found.notes.push(Note::skipped(&path.join(name), "its name is not UTF-8; rename it"));
                continue;
            };
            let target = if file_type.is_symlink() { Some(Stamp::of(&path.join(name))) } else { None };
            match target {
                Some(None) => {
                    self.stamp(&join(name));
                    self.skip(&join(name), "is a link to nothing; repair or remove it");
                }
                Some(Some(stamp)) if stamp.is_folder => folders.push((name, true)),
                None if file_type.is_dir() => folders.push((name, false)),
                _ if self.wants(name, depth) => self.file(&join(name)),
                _ if depth == 0 && foreign::is_data_file(Path::new(name)) => self.data_files.push(join(name)),
                _ if skill::is_loose_file(self.source, &path.join(name)) => self.data_files.push(join(name)),
                _ if name.eq_ignore_ascii_case("SKILL.md.txt") => self.skip(&join(name), "rename it to SKILL.md"),
                _ => {}
            }
        }
        let in_skill = self.found.files.len() > files_before;
        for companion in self.source.dialect.companions().iter().filter(|_| in_skill) {
            self.stamp(&join(companion));
            self.admits(&join(companion));
        }
        if self.source.memory && folders.iter().any(|(name, _)| *name == ".obsidian") {
            for (file, key) in memory::TEMPLATE_SETTINGS {
                self.stamp(&join(file));
                self.templates.extend(memory::template_folder(&path.join(file), key).map(|folder| join(&folder)));
            }
        }
        folders.retain(|(name, _)| !self.templates.contains(&join(name)));
        for (name, is_link) in folders {
            let dialect = &self.source.dialect;
            match if self.source.memory { memory::descend(name) } else { dialect.descend(name, depth + 1, in_skill) } {
                Descent::Enter if (self.is_known)(&join(name), is_link) => self.passed_known = true,
                Descent::Enter if is_link => self.links.push_back((join(name), depth + 1)),
                Descent::Enter => self.folder(&join(name), depth + 1),
                Descent::Pass => {}
                Descent::Report(reason) => self.skip(&join(name), reason),
            }
        }
    }

    fn wants(&self, name: &str, depth: usize) -> bool {
        if self.source.memory { memory::is_memory_file(name) } else { self.source.dialect.is_skill_file(name, depth) }
    }
}
