//! Makes the file that a registry's item points to that item's body, and what `load` returns.

use std::path::{Path, PathBuf};

use super::fence::is_private;
use super::field_names::Names;
use super::fields::Fields;
use super::{Parsed, Source, Watch, foreign, frontmatter, note_on, skill};
use crate::entry::{Entry, Kind, Origin};
use crate::error::{Action, Error, Note, Result};
use crate::{files, limits, text};

/// A registry in `.tool/` or `docs/agents/` often gives paths from the top of its project.
const FOLDERS_ABOVE: usize = 3;
/// A registry from another machine has no file at all.
const NAMED_FAULTS: usize = 3;

pub(super) struct Follower<'a> {
    source: &'a Source,
    registry: &'a Path,
    /// Whether an item without a path stands for the skill's folder beside the registry, as in `skill-rules.json`.
    has_neighbours: bool,
    watch: Watch,
    faults: Vec<Note>,
}

impl<'a> Follower<'a> {
    pub fn new(source: &'a Source, registry: &'a Path) -> Self {
        let has_neighbours = Names("skill|skills").has_word_of(&foreign::stem(registry));
        Follower { source, registry, has_neighbours, watch: Watch::default(), faults: Vec::new() }
    }

    pub fn follow(&mut self, entry: &mut Entry, pointer: Option<&str>) {
        let is_rule = entry.kind == Kind::Skill && entry.body.is_empty() && !entry.keywords.is_empty();
        let read = match pointer {
            Some(pointer) => self.find(pointer).and_then(|target| self.load(entry, target)),
            None if self.has_neighbours && is_rule && !entry.id.contains(['/', '\\', '.']) => {
                let target = self.registry.with_file_name(&entry.id).join("SKILL.md");
                if self.watch.add_now(&target) { self.load(entry, target) } else { Ok(()) }
            }
            None => Ok(()),
        };
        if let Err(error) = read {
            let reason = format!("{:?} is indexed from its item alone: {error}", entry.id);
            self.faults.push(note_on(entry, Action::Lenient, reason));
        }
        // A section that has only a trigger, and no file to describe it.
        if entry.description.is_empty() && entry.whole.starts_with('#') && entry.origin.item.is_some() {
            entry.description = entry.keywords.join(", ");
        }
    }

    pub fn finish(mut self, parsed: &mut Parsed) {
        if self.faults.len() > NAMED_FAULTS + 1 {
            let more = self.faults.split_off(NAMED_FAULTS).len();
            let reason = format!("the files of {more} more items cannot be read either; correct their paths");
            self.faults.push(Note::lenient(self.registry, reason));
        }
        parsed.notes.append(&mut self.faults);
        parsed.watch = self.watch;
    }

    /// Every place that is tried is watched, since a file may appear there.
    fn find(&mut self, pointer: &str) -> Result<PathBuf> {
        let pointer = if cfg!(windows) { pointer.to_owned() } else { pointer.replace('\\', "/") };
        let in_home = pointer.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let written = in_home.unwrap_or_else(|| pointer.into());
        let own: PathBuf = self.registry.parent().unwrap_or(Path::new("")).join(&written).components().collect();
        if is_private(&written) {
            return Err(Error::invalid(&own, None, "holds credentials, not instructions; correct the path"));
        }
        let as_skill = |path: PathBuf| if foreign::extension(&path) == "md" { path } else { path.join("SKILL.md") };
        if self.watch.add_now(&own) {
            if !own.is_dir() {
                return Ok(own);
            }
            let target = own.join("SKILL.md");
            self.watch.add_now(&target);
            return Ok(target);
        }
        // Only a skill is looked for further up, and not above the top of a repository.
        let folders = self.registry.ancestors().skip(1).take(FOLDERS_ABOVE).filter(|_| written.is_relative());
        let above = folders.take_while(|folder| !folder.join(".git").exists()).filter_map(Path::parent);
        let mut targets = above.map(|folder| as_skill(folder.join(&written).components().collect()));
        Ok(targets.find(|target| self.watch.add_now(target)).unwrap_or(own))
    }

    fn load(&self, entry: &mut Entry, target: PathBuf) -> Result<()> {
        self.source.fence.check(&target)?;
        let text = files::read_text(&target, limits::DOCUMENT_BYTES)?;
        let document = frontmatter::parse(&text);
        let mut fields = Fields::of(&document.fields);
        let described = fields.text(&["description"]);
        if entry.description.is_empty() {
            entry.description = described.unwrap_or_else(|| skill::first_paragraph(document.body));
        } else if let Some(own) = described.filter(|own| !entry.description.contains(own)) {
            entry.keywords.push(text::without_disclaimers(&own));
        }
        fields.pour_into(entry);
        entry.manual |= skill::is_manual(&document.fields);
        let item = std::mem::replace(&mut entry.body, document.body.to_owned());
        entry.details.extend(["\n", &item]);
        entry.whole = text;
        entry.origin = Origin { path: target, ..Origin::default() };
        Ok(())
    }
}
