//! All that an audit looks at, gathered from a host, a request or paths.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::piece::{Customs, Layer, Piece};
use super::{request, tools, unused};
use crate::context::prose::prose_lines;
use crate::entry::{Entry, Kind};
use crate::error::{Action, Result};
use crate::index::{self, Counting, Record};
use crate::settings::price::Prices;
use crate::source::{self, Fence, Source};
use crate::state::requests::{self, LoggedRequest};
use crate::text::Size;
use crate::{files, limits};

/// What several hosts load from a folder unasked.
const STANDING_FILES: [&str; 3] = ["AGENTS.md", ".cursorrules", "MEMORY.md"];

const DAY_MS: u64 = 24 * 60 * 60 * 1000;

/// What was used.
#[derive(Default)]
pub(crate) struct Usage {
    /// Ids and `SKILL.md` paths.
    pub skills: BTreeSet<String>,
    pub tools: BTreeSet<String>,
    pub conversations: usize,
    /// Counted from 1970. On each of them some conversation went on.
    pub days: BTreeSet<u64>,
}

impl Usage {
    pub fn note_time(&mut self, time_ms: u64) {
        self.days.extend((time_ms > 0).then_some(time_ms / DAY_MS));
    }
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
    /// The names of the host's MCP servers.
    pub servers: Vec<String>,
    /// Their schemas are sent, whether or not we have them.
    pub is_eager: bool,
    /// Tools that the host holds back. One that is known only by its name has no size.
    pub deferred: Vec<Piece>,
    /// Tools that the host's settings switch on, whether or not a request showed them.
    pub enabled_tools: BTreeSet<String>,
    /// The bytes of the host's listing without us.
    pub whole_listing: u64,
    /// What an install would take out of each request, and the price of that less that of hints.
    pub shortening: Option<(Size, i64)>,
    /// `install --tools` would hold servers' schemas back.
    pub can_defer: bool,
    pub install_command: Option<String>,
    /// The host's own, which takes toolsets' names.
    pub switch_off_command: String,
    pub prices: Prices,
    pub ceiling: Ceiling,
    /// Where the agent works, from which its rules' paths are taken.
    pub project: Option<PathBuf>,
    /// Around that project, whose links and imports are not followed out of it.
    pub fence: Fence,
    pub customs: Customs,
    /// `skills` are all that the agent has, so one that is not among them is missing.
    pub has_every_skill: bool,
    pub unknown: Vec<String>,
    pub warnings: Vec<String>,
}

impl Inventory {
    /// Adds a file that is loaded whole: memory or the user's profile by its name, and else rules.
    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        self.fence.holds(path).then(|| self.fence.check(path)).transpose()?;
        let content = files::read_text(path, limits::DOCUMENT_BYTES)?;
        let layer = match path.file_name().unwrap_or_default().to_ascii_uppercase().to_str() {
            Some("MEMORY.MD") => Layer::Memory,
            Some("USER.MD") => Layer::Profile,
            _ => Layer::Rules,
        };
        let path = Source::new(path).path;
        if self.pieces.iter().all(|piece| piece.path.as_ref() != Some(&path)) {
            let piece = Piece::new(layer, path.to_string_lossy(), content.trim());
            self.pieces.extend(Piece { path: Some(path), ..piece }.without_catalogue());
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
                Some(in_home) => dunce::canonicalize(std::env::home_dir()?.join(in_home)).ok(),
                None => dunce::canonicalize(folder?.join(name)).ok(),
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
        let own: Vec<_> = log.requests.into_iter().filter(|request| is_own(request).unwrap_or(!is_shared)).collect();
        own.iter().for_each(|request| self.usage.note_time(request.route.time_ms));
        let named: BTreeSet<_> = own.iter().filter_map(|request| request.route.conversation.as_ref()).collect();
        let single = own.iter().filter(|request| request.route.conversation.is_none()).count();
        // The host's own history has the same conversations.
        self.usage.conversations = self.usage.conversations.max(named.len() + single);
        let loads =
            own.into_iter().flat_map(|request| request.loads).chain(log.unjoined.into_iter().filter(|_| !is_shared));
        self.usage.skills.extend(loads.filter(|load| load.kind == Kind::Skill).map(|load| load.id));
        Ok(())
    }

    /// A request shows what is really sent, so it replaces what the files suggested.
    pub fn use_request(&mut self, pieces: Vec<Piece>) {
        self.rules_on_disk = std::mem::replace(&mut self.pieces, pieces);
        self.rules_on_disk.retain(|piece| piece.layer == Layer::Rules);
        self.is_eager = false;
    }

    /// Takes from a request that the host has recorded what its files cannot tell: its own instructions and the tools.
    /// Its listing is taken too, unless that is shortened or out of date.
    pub fn use_record(&mut self, body: &Value, may_take_listing: bool) {
        let pieces = body.as_object().map(|body| request::pieces_of(body, &[self.customs])).unwrap_or_default();
        let listing: String = pieces.iter().filter(|it| it.layer == Layer::Skills).map(|it| it.text.as_str()).collect();
        let is_named = |skill: &Entry| skill.manual || unused::names(&listing, &skill.id);
        let is_whole = may_take_listing && !listing.is_empty() && !listing.contains("<skillroute>");
        let takes_listing = is_whole && self.skills.iter().all(is_named);
        self.pieces.retain(|piece| !takes_listing || piece.layer != Layer::Skills);
        for piece in pieces {
            match piece.layer {
                Layer::System | Layer::Tools => self.pieces.push(piece),
                Layer::Skills if takes_listing => self.pieces.push(piece),
                Layer::Envelope if piece.tool.is_some() => self.deferred.push(piece),
                _ => {}
            }
        }
    }

    pub fn defer_servers(&mut self) {
        self.is_eager = false;
        self.deferred.extend(self.pieces.extract_if(.., |piece| tools::is_servers(piece)));
        let has_search = self.pieces.iter().filter_map(|piece| piece.tool.as_deref()).any(tools::is_search);
        self.pieces.extend((!has_search && !self.servers.is_empty()).then(tools::search_tools));
    }

    pub fn sends_servers(&self) -> bool {
        self.pieces.iter().any(tools::is_servers) || self.has_unsized_servers()
    }

    /// Once some are known, one that is not has most likely failed to start.
    pub(super) fn has_unsized_servers(&self) -> bool {
        let is_known = self.pieces.iter().any(tools::is_servers) || !self.deferred.is_empty();
        self.is_eager && !self.servers.is_empty() && !is_known
    }

    /// Whether the pieces make up a whole request.
    pub fn is_whole(&self) -> bool {
        self.pieces.iter().any(|piece| piece.layer == Layer::System) && !self.has_unsized_servers()
    }

    pub(super) fn rules(&self) -> impl Iterator<Item = &Piece> + Clone {
        self.pieces.iter().chain(&self.rules_on_disk).filter(|piece| piece.layer == Layer::Rules)
    }
}
