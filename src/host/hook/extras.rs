//! What a prompt gets besides skills: the project's capsule, and memories.

use std::path::Path;

use super::Hook;
use crate::context::capsule;
use crate::entry::Kind;
use crate::host::memory_scope;
use crate::host::offer::{HIT_BYTES, HOST_CAP_BYTES};
use crate::host::wiring::Mode;
use crate::index::Record;
use crate::route::Outcome;
use crate::router::{Beside, Request};
use crate::state::ledger::{Line, LoadLine};
use crate::text::Size;

impl Hook<'_> {
    /// Only at a conversation's start and after a compaction.
    pub(super) fn capsule(&mut self) -> String {
        // Without an id, a conversation's start cannot be told from its later prompts.
        if std::mem::replace(&mut self.thread.opened, true) || self.id.is_none() {
            return String::new();
        }
        let setup = self.library.setup;
        // A capsule belongs to a project, so one that is switched on for the user holds in each Hermes profile.
        let shared = setup.site.profile().and_then(|_| setup.index.ancestors().nth(2));
        let mut switches = [setup.index.as_path()].into_iter().chain(shared);
        let text = switches.find_map(|index| capsule::for_hook(index, self.folder)).unwrap_or_default();
        self.charge(&text);
        text
    }

    /// Records a choice for the prompt. Only memory that has been promoted gives any text, in what `taken` leaves.
    pub(super) fn memories(&mut self, query: &str, taken: usize) -> String {
        let Some(router) = self.library.memory_router() else { return String::new() };
        let project = memory_scope(self.folder);
        let request = Request { conversation: self.id.as_deref(), ..Request::new(query).scope(&project) };
        let beside = Beside {
            host: self.library.host().id(),
            is_sent: &|record| self.library.sends_memory(record),
            room: if self.mode == Mode::Shadow { 0 } else { HOST_CAP_BYTES.saturating_sub(taken + HIT_BYTES) },
            has_pointer: self.thread.has_memory_pointer,
        };
        match router.with_ledger(self.library.router.logs).route_memory_beside(request, &beside) {
            Ok(answer) => {
                self.thread.has_memory_pointer |= answer.outcome != Outcome::Hit && !answer.text.is_empty();
                self.warnings.extend(answer.warnings);
                answer.text
            }
            Err(error) => {
                self.warnings.push(error.to_string());
                String::new()
            }
        }
    }

    /// Counts `text` as carried by every request from now on.
    pub(super) fn charge(&mut self, text: &str) {
        self.thread.resent = self.thread.resent + Size::estimate(text).into();
    }

    /// Reading a file that holds a single memory shows that it was needed. One of many memories shows nothing.
    pub(super) fn on_note_read(&mut self, path: &Path) {
        let real = |path: &Path| path.canonicalize().ok();
        let (Some(router), Some(read)) = (self.library.memory_router(), real(&self.folder.join(path))) else { return };
        if router.recipe.sources.iter().filter_map(|source| real(&source.path)).any(|source| read.starts_with(source)) {
            let is_it = |record: &&Record| {
                record.file().file_name() == read.file_name() && real(record.file()).as_ref() == Some(&read)
            };
            let Ok((records, _)) = router.records() else { return };
            if let [only] = records.iter().filter(is_it).collect::<Vec<_>>()[..] {
                self.on_memory_load(&only.id);
            }
        }
    }

    pub(super) fn on_memory_load(&mut self, id: &str) {
        let Some(router) = self.library.memory_router() else { return };
        if let Some((record, _)) = router.find(id).ok().filter(|(record, _)| !self.library.sends_memory(record)) {
            let line = LoadLine::new(Kind::Memory, &record.id, self.id.as_deref(), record.whole_size);
            self.warnings.extend(router.log(Line::Load(line)));
        }
    }
}
