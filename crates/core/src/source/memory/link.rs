//! Settles dates, and what memories say about each other, once all have their ids.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::dates::{self, Day};
use super::facts::{owner_of, unlinked};
use super::stem_of;
use crate::entry::Entry;
use crate::error::{Action, Note};
use crate::source::note_on;
use crate::text;

/// A date that cannot be read is shown as written, up to this length.
const WRITTEN_DATE_CHARS: usize = 40;

pub(in crate::source) fn link(memories: &mut Vec<Entry>, notes: &mut Vec<Note>) {
    fold_in_pointers(memories);
    notes.extend(several_owners(memories));
    for memory in memories.iter_mut() {
        for problem in settle_dates(memory) {
            notes.push(note_on(memory, Action::Lenient, problem));
        }
    }
    if memories.iter().any(|memory| !memory.facts.supersedes.is_empty() || memory.facts.superseded_by.is_some()) {
        settle_corrections(memories, notes);
    }
}

fn several_owners(memories: &[Entry]) -> Option<Note> {
    let owners: BTreeSet<&String> = memories.iter().filter_map(owner_of).collect();
    let first = memories.iter().find(|memory| owner_of(memory).is_some()).filter(|_| owners.len() > 1)?;
    let reason = format!(
        "the memories belong to {} users, and a request without a scope gets those of all; pass the user's id as --scope",
        owners.len()
    );
    Some(Note::lenient(&first.origin.path, reason))
}

/// Claude Code's `MEMORY.md` has a `[Title](file.md) — hint` line for each note. Left as a memory of its own, such a
/// line would go on being offered after its note is superseded.
fn fold_in_pointers(memories: &mut Vec<Entry>) {
    let whole_files = memories.iter().enumerate().filter(|(_, memory)| memory.origin.item.is_none());
    let notes: FxHashMap<PathBuf, usize> = whole_files.map(|(at, memory)| (memory.origin.path.clone(), at)).collect();
    let mut folded = vec![false; memories.len()];
    for at in (0..memories.len()).filter(|_| !notes.is_empty()) {
        let Some((file, title, hint)) = pointer(&memories[at]) else { continue };
        let Some(&target) = notes.get(&file) else { continue };
        let note = &mut memories[target];
        if note.description.is_empty() {
            note.description = hint;
        } else {
            note.keywords.push(hint);
        }
        note.keywords.push(title);
        folded[at] = true;
    }
    let mut folded = folded.into_iter();
    memories.retain(|_| folded.next() == Some(false));
}

fn pointer(memory: &Entry) -> Option<(PathBuf, String, String)> {
    let path = &memory.origin.path;
    memory.origin.item.filter(|_| path.ends_with("MEMORY.md") && !memory.body.contains('\n'))?;
    let (before, after) = memory.body.split_once("](")?;
    let (context, title) = before.split_once('[')?;
    let (file, hint) = after.split_once(')').filter(|_| context.is_empty() || context.ends_with(": "))?;
    let hint = hint.trim_start_matches(|c: char| c.is_whitespace() || ":—–-".contains(c));
    Some((path.parent()?.join(file.replace("%20", " ")), title.to_owned(), hint.to_owned()))
}

/// Rewrites both dates as `YYYY-MM-DD`, and says what is wrong with those that leave doubt.
fn settle_dates(memory: &mut Entry) -> Vec<String> {
    let mut problems = Vec::new();
    for (field, is_expiry) in [(&mut memory.facts.date, false), (&mut memory.facts.expires, true)] {
        let Some(value) = field else { continue };
        if let Some(day) = dates::local_day(value) {
            *value = day;
        }
        let day = dates::parse(value).or_else(|| dates::month_end(value).filter(|_| is_expiry));
        if let Some(Day::Certain(day)) = day {
            *value = day.to_string();
            continue;
        }
        let written = text::one_line(text::start_of(value, WRITTEN_DATE_CHARS));
        let (kept, problem) = match (day, is_expiry) {
            // Withholding a memory early does less harm than passing it off as current.
            (Some(Day::Either(early, late)), true) => {
                (early.to_string(), format!("the expiry {written:?} may be {early} or {late}, and the earlier is used"))
            }
            (Some(Day::Either(early, late)), false) => {
                (written.clone(), format!("the date {written:?} may be {early} or {late}, so it is shown as written"))
            }
            (_, true) => (written.clone(), format!("the expiry {written:?} is not a day, so it never takes effect")),
            (_, false) => (written.clone(), format!("the date {written:?} is not a day, so it is shown as written")),
        };
        *value = kept;
        problems.push(problem + "; write it as YYYY-MM-DD");
    }
    problems
}

/// The memories that answer to each folded id, title and file name.
struct Names(FxHashMap<String, Vec<usize>>);

impl Names {
    fn of(memories: &[Entry]) -> Names {
        let mut names: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (at, memory) in memories.iter().enumerate() {
            // A clash of ids qualifies one of them, which its neighbours still know by the plain id.
            let plain = memory.id.rsplit('/').next().unwrap_or_default();
            let mut own =
                [&*memory.id, plain, &memory.name, &stem_of(&memory.origin.path)].map(text::fold_name).to_vec();
            own.sort_unstable();
            own.dedup();
            own.into_iter().filter(|name| !name.is_empty()).for_each(|name| names.entry(name).or_default().push(at));
        }
        Names(names)
    }

    /// What the memory at `from` means by `reference`: the nearest that answer to it. A list's name means all its items.
    fn resolve(&self, memories: &[Entry], from: usize, reference: &str) -> Vec<usize> {
        let name = unlinked(reference);
        let bare = stem_of(Path::new(&name));
        let as_file = (name.ends_with(".md") || reference.starts_with("[[")).then_some(&bare);
        let found = [Some(&name), as_file].into_iter().flatten().find_map(|name| self.0.get(&text::fold_name(name)));
        let own = &memories[from];
        let is_itself = |at: usize| {
            let other = &memories[at];
            at == from
                || (other.origin.path == own.origin.path && stem_of(&own.origin.path) == name && other.id != name)
        };
        let nearness = |&at: &usize| {
            let other = &memories[at];
            let is_id = other.id == name || other.id.strip_suffix(&name).is_some_and(|rest| rest.ends_with('/'));
            let in_folder = other.origin.path.parent() == own.origin.path.parent();
            (is_id, other.group == own.group, in_folder, other.facts.scope == own.facts.scope, other.id == name)
        };
        let others = || found.into_iter().flatten().copied().filter(|&at| !is_itself(at));
        let nearest = others().map(|at| nearness(&at)).max();
        others().filter(|at| Some(nearness(at)) == nearest).collect()
    }
}

fn settle_corrections(memories: &mut [Entry], notes: &mut Vec<Note>) {
    let names = Names::of(memories);
    let mut successors: Vec<Option<usize>> = vec![None; memories.len()];
    for (at, memory) in memories.iter().enumerate() {
        let mut correct = |old: usize, new: usize| {
            let is_newer = |known: usize| memories[new].facts.date >= memories[known].facts.date;
            if successors[old].is_none_or(is_newer) {
                successors[old] = Some(new);
            }
        };
        for written in &memory.facts.supersedes {
            let is_one = !names.resolve(memories, at, written).is_empty();
            let references = if is_one { vec![&**written] } else { written.split([',', ';']).map(str::trim).collect() };
            for reference in references {
                let olds = names.resolve(memories, at, reference);
                if olds.is_empty() {
                    let name = unlinked(text::start_of(reference, 100));
                    let reason = format!("supersedes {name:?}, but no other memory has that id; correct or remove it");
                    notes.push(note_on(memory, Action::Lenient, reason));
                }
                olds.into_iter().for_each(|old| correct(old, at));
            }
        }
        // If its successor cannot be found, it is outdated all the same.
        let successor = memory.facts.superseded_by.as_ref().map(|reference| names.resolve(memories, at, reference));
        successor.into_iter().flatten().for_each(|new| correct(at, new));
    }
    for at in in_cycles(&successors) {
        let reason = "is part of a circle of memories that supersede each other, so none is current; break the circle";
        notes.push(note_on(&memories[at], Action::Lenient, reason));
    }
    for (at, successor) in successors.into_iter().enumerate() {
        let named = memories[at].facts.superseded_by.as_deref().map(unlinked);
        let within = successor.and_then(|new| memories[new].facts.scope.clone());
        let is_everywhere = named.is_none() && memories[at].facts.scope.is_none();
        memories[at].facts.superseded_in = within.filter(|_| is_everywhere);
        memories[at].facts.superseded_by = successor.map(|new| memories[new].id.clone()).or(named);
    }
}

/// One member of each cycle.
fn in_cycles(successors: &[Option<usize>]) -> Vec<usize> {
    let mut reached_from = vec![None; successors.len()];
    let mut walk = |start: usize| {
        let mut at = start;
        while reached_from[at].is_none() {
            reached_from[at] = Some(start);
            at = successors[at]?;
        }
        (reached_from[at] == Some(start)).then_some(at)
    };
    (0..successors.len()).filter_map(&mut walk).collect()
}
