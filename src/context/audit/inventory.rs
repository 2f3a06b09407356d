//! All that an audit looks at, gathered from a host, a request or paths.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::piece::{Customs, Layer, Piece};
use super::tools;
use crate::entry::{Entry, Kind};
use crate::error::{Action, Result};
use crate::index::{self, Counting, Record};
use crate::source::{self, Fence, Source};
use crate::state::requests::{self, LoggedRequest};
use crate::{files, limits};

/// What several hosts load from a folder unasked.
const STANDING_FILES: [&str; 3] = ["AGENTS.md", ".cursorrules", "MEMORY.md"];

/// What was used. Where there is no record at all, nothing can be called unused.
#[derive(Default)]
pub(crate) struct Usage {
    /// Ids and `SKILL.md` paths.
    pub skills: BTreeSet<String>,
    /// The host keeps a record of its skills, even if that shows no use.
    pub has_skill_record: bool,
    pub tools: BTreeSet<String>,
    pub conversations: usize,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Ceiling {
    pub context_length: Option<u64>,
    /// The share of the context at which the history is compressed.
    pub threshold: Option<f64>,
}

#[derive(Default)]
pub(crate) struct Inventory {
    pub pieces: Vec<Piece>,
    /// Rules files that are checked for their references alone, because a request holds their text.
    pub rules_on_disk: Vec<Piece>,
    pub skills: Vec<Entry>,
    /// Skills that are installed, but kept from the model.
    pub disabled: BTreeSet<String>,
    /// Ids never to be called unused.
    pub pinned: BTreeSet<String>,
    pub usage: Usage,
    /// Toolsets and servers that are switched on, but whose schemas we do not have.
    pub unsized_toolsets: Vec<String>,
    pub ceiling: Ceiling,
    /// Where the agent works, from which its rules' paths are taken.
    pub project: Option<PathBuf>,
    /// Around that project, whose links and imports are not followed out of it.
    pub fence: Fence,
    pub customs: Customs,
    /// `skills` are all that the agent has, so one that is not among them is missing.
    pub has_every_skill: bool,
    /// What only a captured request would show.
    pub unseen: Option<String>,
    pub unknown: Vec<String>,
    pub warnings: Vec<String>,
}

impl Inventory {
    /// Adds a file that is loaded whole: memory or the user's profile by its name, and else rules.
    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        self.fence.holds(path).then(|| self.fence.check(path)).transpose()?;
        let files::Text { content, caveat } = files::read_text(path, limits::DOCUMENT_BYTES)?;
        self.warnings.extend(caveat.map(|caveat| format!("{}: {caveat}", path.display())));
        let layer = match path.file_name().unwrap_or_default().to_ascii_uppercase().to_str() {
            Some("MEMORY.MD") => Layer::Memory,
            Some("USER.MD") => Layer::Profile,
            _ => Layer::Rules,
        };
        let path = Source::new(path).path;
        if self.pieces.iter().all(|piece| piece.path.as_ref() != Some(&path)) {
            let piece = Piece::new(layer, path.to_string_lossy(), content.trim());
            self.pieces.push(Piece { path: Some(path), ..piece });
        }
        Ok(())
    }

    /// Adds the files that rules import with `@path`, and those that they import in turn.
    pub fn add_imports(&mut self) {
        let mut at = 0;
        while let Some(piece) = self.pieces.get(at) {
            let folder = piece.path.as_deref().and_then(Path::parent).filter(|_| piece.layer == Layer::Rules);
            let words = prose_lines(&piece.text).flat_map(str::split_whitespace);
            let file = |name: &str| match name.strip_prefix("~/") {
                Some(in_home) => std::env::home_dir()?.join(in_home).canonicalize().ok(),
                None => folder?.join(name).canonicalize().ok(),
            };
            let imports: Vec<PathBuf> =
                words.filter_map(|word| file(word.strip_prefix('@').filter(|_| folder.is_some())?)).collect();
            let is_projects = piece.path.as_ref().is_some_and(|path| self.fence.holds(path));
            for import in imports.iter().filter(|path| path.is_file()) {
                let allowed = if is_projects { self.fence.check(import) } else { Ok(()) };
                if let Err(error) = allowed.and_then(|()| self.add_file(import)) {
                    self.unknown.push(error.to_string());
                }
            }
            at += 1;
        }
    }

    /// Adds rules and memory files, skill folders, registry files and tool JSON. Skills are listed as `list` does it.
    pub fn add_paths(
        &mut self,
        paths: &[PathBuf],
        hosts: &[Customs],
        exclude: &[String],
        index_folder: &Path,
    ) -> Result<()> {
        let mut sources = Vec::new();
        for path in paths {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            let holds_entries = ["skill", "registry", ".json", ".yaml", ".yml"].iter().any(|word| name.contains(word));
            if path.is_dir() {
                let standing = STANDING_FILES
                    .iter()
                    .chain(hosts.iter().flat_map(|host| host.standing_files))
                    .map(|name| path.join(name))
                    .filter(|file| file.is_file());
                standing.into_iter().try_for_each(|file| self.add_file(&file))?;
            } else if !holds_entries || !path.exists() {
                self.add_file(path)?;
                continue;
            }
            sources.push(Source::new(path));
        }
        let readings: Vec<_> = sources.iter().map(|source| source::read(source, index_folder)).collect();
        let all_tools = readings.iter().flat_map(|reading| &reading.entries).filter(|entry| entry.kind == Kind::Tool);
        self.pieces.extend(all_tools.map(tools::piece_of_entry));
        let registry = source::combine(Kind::Skill, &sources, readings, exclude)?;
        let skipped = registry.notes.iter().filter(|note| note.action == Action::Skipped);
        self.warnings.extend(registry.vanished.iter().cloned().chain(skipped.map(ToString::to_string)));
        let records = index::records_of(&registry.entries, &[], Counting::Estimate, &|_| {});
        let listed: Vec<String> = records.iter().filter(|record| !record.manual).map(Record::line).collect();
        self.pieces.push(Piece::new(Layer::Skills, Kind::Skill.counted(listed.len()), listed.concat()));
        self.skills.extend(registry.entries);
        if !exclude.is_empty() {
            self.note_disabled(source::read_all(Kind::Skill, &sources, &[], index_folder)?.entries);
        }
        Ok(())
    }

    /// Marks those of `installed` that are not among our skills.
    pub fn note_disabled(&mut self, installed: Vec<Entry>) {
        let paths: BTreeSet<_> =
            self.skills.iter().map(|entry| (&entry.origin.path, entry.origin.item.map(|it| it.number))).collect();
        let is_off = |entry: &Entry| !paths.contains(&(&entry.origin.path, entry.origin.item.map(|it| it.number)));
        self.disabled.extend(installed.into_iter().filter(is_off).map(|entry| entry.id));
    }

    /// Adds the skills that our ledger saw loaded, in `host` if one is given.
    pub fn add_ledger(&mut self, index_folder: &Path, host: Option<&str>) -> Result<()> {
        let log = requests::read(index_folder)?;
        let is_own = |request: &LoggedRequest| Some(request.route.host.as_ref()?.name == host?);
        // Hosts share a ledger, and then a load that names none may be another's.
        let is_shared = log.requests.iter().any(|request| is_own(request) == Some(false));
        let own = log.requests.into_iter().filter(|request| is_own(request).unwrap_or(!is_shared));
        let loads = own.flat_map(|request| request.loads).chain(log.unjoined.into_iter().filter(|_| !is_shared));
        self.usage.skills.extend(loads.filter(|load| load.kind == Kind::Skill).map(|load| load.id));
        Ok(())
    }

    /// A request shows what is really sent, so it replaces what the files suggested.
    pub fn use_request(&mut self, pieces: Vec<Piece>) {
        self.rules_on_disk = std::mem::replace(&mut self.pieces, pieces);
        self.rules_on_disk.retain(|piece| piece.layer == Layer::Rules);
        // Hermes sends SOUL.md without any mark, but with the file at hand we know its text.
        for rules in self.rules_on_disk.iter().filter(|rules| !rules.text.is_empty()) {
            let holds_it = |piece: &&mut Piece| piece.layer == Layer::System && piece.text.starts_with(&rules.text);
            if let Some(system) = self.pieces.iter_mut().find(holds_it) {
                *system = Piece::new(Layer::System, &system.name, &system.text[rules.text.len()..]);
                self.pieces.push(Piece::new(Layer::Rules, &rules.name, &rules.text));
            }
        }
        self.unsized_toolsets.clear();
        self.unseen = None;
    }

    pub(super) fn rules(&self) -> impl Iterator<Item = &Piece> + Clone {
        self.pieces.iter().chain(&self.rules_on_disk).filter(|piece| piece.layer == Layer::Rules)
    }
}

pub(super) fn prose_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut fence: Option<&str> = None;
    text.lines().filter(move |line| {
        let line = line.trim();
        let marks = &line[..line.len() - line.trim_start_matches(if line.starts_with('~') { '~' } else { '`' }).len()];
        match fence {
            None if marks.len() >= 3 => fence = Some(marks),
            None => return true,
            Some(open) if line == marks && marks.starts_with(open) => fence = None,
            Some(_) => {}
        }
        false
    })
}
