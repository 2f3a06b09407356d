//! Reads only what a few changes touch: the changed files, and those that ask for the same ids.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::watch::{Changes, Watch};
use super::{Parsed, Reading, Registry, Source, ids, read_file, walk};
use crate::entry::Kind;
use crate::files::under;

/// More would take as long as the patch saves.
const MOST_FILES: usize = 64;

/// A source's place among them all, and a file of its.
type File = (usize, PathBuf);

pub struct Revision {
    /// The skills that were read, with the watch list of the whole.
    pub registry: Registry,
    /// The files whose skills these replace.
    pub replaced: BTreeSet<File>,
    /// How long ago the first change was made.
    pub age: Duration,
}

/// `None` where only a reading of everything will do.
pub fn revise(
    sources: &[Source],
    exclude: &[String],
    own_folder: &Path,
    mut watch: Watch,
    changes: &Changes,
) -> Option<Revision> {
    let (mut touched, mut gone) = (BTreeMap::<usize, BTreeSet<String>>::new(), Vec::new());
    for (_, batch, row) in watch.rows().filter(|(place, ..)| changes.contains_key(place)) {
        if batch.root.is_empty() {
            return None;
        }
        touched.entry(batch.source).or_default().extend(with_ancestors(&row.relative).map(str::to_owned));
        gone.extend((row.claim != 0).then(|| ((batch.source, batch.path_of(row)), row.claim)));
    }

    let (mut fresh, mut walked) = (BTreeSet::new(), Watch::default());
    for (&number, touched) in &touched {
        let survey = Survey { source: sources.get(number)?, number, own_folder, watch: &watch, changes };
        let Surveyed { files, lost, watch } = survey.of(Some(touched)).or_else(|| survey.of(None))?;
        fresh.extend(files.into_iter().map(|path| (number, path)));
        gone.extend(lost.into_iter().map(|(path, claim)| ((number, path), claim)));
        walked.extend(watch.of_source(number));
    }
    let mut read = read_each(sources, fresh)?;
    let claims: BTreeSet<u32> =
        gone.iter().map(|(_, claim)| *claim).chain(read.iter().map(|(.., claim)| *claim)).collect();
    let mut replaced: BTreeSet<File> = gone.into_iter().map(|(file, _)| file).collect();
    replaced.extend(read.iter().map(|(file, ..)| file.clone()));

    let namesakes = watch.rows().filter(|(.., row)| row.claim != 0 && claims.contains(&row.claim));
    let namesakes = namesakes.map(|(_, batch, row)| (batch.source, batch.path_of(row)));
    let namesakes = namesakes.filter(|file| replaced.insert(file.clone())).collect();
    read.extend(read_each(sources, namesakes)?);

    let mut readings = vec![Reading::default(); sources.len()];
    for ((source, _), parsed, _) in read {
        readings[source].entries.extend(parsed.entries);
        readings[source].notes.extend(parsed.notes);
    }
    let registry = ids::combine(Kind::Skill, sources, readings, exclude).ok()?;
    watch.accept(changes);
    watch.extend(walked);
    let age = changes.values().flatten().map(|stamp| stamp.age()).max().unwrap_or_default();
    Some(Revision { registry: Registry { watch, ..registry }, replaced, age })
}

/// Up to `.`, the root.
fn with_ancestors(relative: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(relative), |&path| (path != ".").then(|| parent_of(path)))
}

fn parent_of(relative: &str) -> &str {
    relative.rsplit_once('/').map_or(".", |(parent, _)| parent)
}

/// Each file with what it holds, and its claim.
fn read_each(sources: &[Source], files: BTreeSet<File>) -> Option<Vec<(File, Parsed, u32)>> {
    let read = |file: File| {
        let source = sources.get(file.0)?;
        let parsed = read_file(source, &file.1, Path::new(""));
        let claim = ids::claim_of(source, &file.1, &parsed)?;
        Some((file, parsed, claim))
    };
    (files.len() <= MOST_FILES).then(|| files.into_iter().map(read).collect())?
}

/// A second walk of one source.
struct Survey<'a> {
    source: &'a Source,
    number: usize,
    own_folder: &'a Path,
    watch: &'a Watch,
    changes: &'a Changes,
}

struct Surveyed {
    /// New or changed.
    files: Vec<PathBuf>,
    /// Skills' files that are unchanged, but no longer reached; each with its claim.
    lost: Vec<(PathBuf, u32)>,
    watch: Watch,
}

impl Survey<'_> {
    /// Enters only the `touched` folders and new ones, and gives `None` if that may find other files than a whole walk.
    fn of(&self, touched: Option<&BTreeSet<String>>) -> Option<Surveyed> {
        let is_touched = |relative: &str| touched.is_none_or(|touched| touched.contains(relative));
        let (mut unchanged, mut changed, mut keeps_a_skill) = (FxHashMap::default(), Vec::new(), false);
        for (place, _, row) in self.watch.rows().filter(|(_, it, _)| it.source == self.number && !it.root.is_empty()) {
            if self.changes.contains_key(&place) {
                changed.push(self.source.path.join(&row.relative));
            } else {
                keeps_a_skill |= row.claim != 0;
                unchanged.extend(is_touched(parent_of(&row.relative)).then_some((row.relative.as_str(), row.claim)));
            }
        }
        // A folder without skills stands for its data files, and which of two paths enters a folder depends on all.
        let mut needs_all = !keeps_a_skill || self.watch.has_twins;
        let mut found = walk::walk_once(self.source, self.own_folder, &mut |relative, is_link| {
            needs_all |= is_link && !unchanged.contains_key(relative);
            !is_touched(relative) && unchanged.remove(relative).is_some()
        });

        let companions = self.source.dialect.companions();
        let is_fresh = |path: &PathBuf| {
            let relative = path.strip_prefix(&self.source.path).unwrap_or(path).to_string_lossy().replace('\\', "/");
            unchanged.remove(relative.as_str()).is_none()
                || companions.iter().any(|it| changed.contains(&path.with_file_name(it)))
        };
        found.files.retain(is_fresh);
        if touched.is_some() {
            found.watch.rows().for_each(|(.., row)| _ = unchanged.remove(row.relative.as_str()));
            (unchanged.is_empty() && !needs_all).then_some(())?;
        }
        let lost = unchanged.into_iter().filter(|(_, claim)| *claim != 0);
        let lost = lost.map(|(relative, claim)| (under(&self.source.path, relative), claim)).collect();
        found.vanished.is_none().then_some(Surveyed { files: found.files, lost, watch: found.watch })
    }
}
