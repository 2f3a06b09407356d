//! One conversation in a host: what each of its moments is answered, and the events that it leaves.
//!
//! The hook, the replay and `eval --host` all drive this, so they cannot differ in what is sent or charged.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::library::Library;
use super::prompt;
use super::usage::Use;
use super::wiring::Mode;
use crate::cost::{ListingSizes, Meter};
use crate::entry::Kind;
use crate::error::Result;
use crate::index::Record;
use crate::present::{self, Conversation, Form, Has, Shape, Surface};
use crate::route::{Cost, Outcome};
use crate::state::host_turn::HostTurn;
use crate::state::ledger::{Line, LoadLine, RouteLine, Standing};
use crate::text::Size;
use crate::turn::{self, Request, Turn};

pub(super) const HIT_BYTES: usize = 1_500;
/// Hosts cut a hook's text at about 10,000 characters.
pub(super) const HOST_CAP_BYTES: usize = 9_900;

/// What must last from one moment to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SessionState {
    held: Conversation,
    #[serde(flatten)]
    pub meter: Meter,
    /// Sized once, with the listing.
    catalogue: Option<Standing>,
}

pub(super) struct Session<'a> {
    pub library: &'a Library<'a>,
    pub id: Option<&'a str>,
    pub state: SessionState,
    /// For the ledger, or for a measurement.
    pub events: Vec<Line>,
    pub warnings: Vec<String>,
}

impl<'a> Session<'a> {
    pub fn new(library: &'a Library<'a>, id: Option<&'a str>, state: SessionState) -> Self {
        Session { library, id, state, events: Vec::new(), warnings: Vec::new() }
    }

    /// The text for a request. `room` is what the host's cap leaves.
    pub fn prompt(&mut self, query: &str, room: usize) -> Result<String> {
        let library = self.library;
        self.state.held.instructed |= library.has_standing_note();
        let surface = Surface {
            shape: Shape::Brief,
            has: &|record| library.has(record),
            shortlist_bytes: HIT_BYTES,
            listing_bytes: library.setup.settings.hook.listing_bytes.min(room),
        };
        let request = match library.has_catalogue {
            // What the request before needed has had its hint, so a follow-up stands by itself.
            true => Request::new(query).hint(),
            false => Request { is_follow_up: prompt::is_follow_up(query), ..Request::new(query) },
        };
        let Turn { answer, mut line, form, .. } = self.take(request, &surface)?;
        if self.state.meter.sizes.is_none() {
            let records = library.store.records()?.0;
            // Pinned skills are in front of the model all along, so loading one is no omission.
            let pinned =
                records.iter().filter(|record| !library.has_catalogue && library.has(record) == Has::Everything);
            let pinned: Vec<_> =
                pinned.map(|record| record.id.clone()).filter(|id| !line.candidates.contains(id)).collect();
            line.candidates.extend(pinned);
            self.size_up(&records);
        }
        let shortened = form.is_some_and(|form| form != Form::Descriptions);
        self.record(line, HostTurn { listing: form, shortened, ..HostTurn::default() });
        Ok(answer.text)
    }

    /// What the agent's own `find` prints for `query`, or its `list` for none.
    pub fn search(&mut self, query: Option<&str>) -> Result<String> {
        let request = query.map_or(Request::default().everything(), Request::new);
        let Turn { answer, line, .. } = self.take(request, &Surface { shape: Shape::Found, ..Surface::default() })?;
        self.record(line, HostTurn { mid_turn: true, ..HostTurn::default() });
        Ok(answer.text)
    }

    /// A prompt that asks for nothing still costs a request.
    pub fn acknowledge(&mut self) {
        self.state.meter.quiet_turns = self.state.meter.quiet_turns.saturating_add(1);
    }

    /// Gives the last acknowledgements a line, which they would otherwise share with the next request.
    pub fn end(&mut self) -> Result<()> {
        if let Some(earlier) = self.state.meter.quiet_turns.checked_sub(1) {
            if self.state.meter.sizes.is_none() {
                self.size_up(&self.library.store.records()?.0);
            }
            self.state.meter.quiet_turns = earlier;
            self.record(RouteLine::new(Kind::Skill, "", self.id, Outcome::Miss, Cost::default()), HostTurn::default());
        }
        Ok(())
    }

    pub fn compact(&mut self) {
        self.state.held.forget();
        self.state.meter.forget();
    }

    /// A compaction can come in the middle of a turn, which then goes on with no new prompt.
    pub fn remind(&mut self) -> String {
        let wording = self.library.store.wording(None);
        let reminder = self
            .state
            .meter
            .sizes
            .filter(|_| !self.library.has_catalogue)
            .map(|_| present::reminder(&wording, &mut self.state.held));
        self.carry(reminder.unwrap_or_default())
    }

    /// Notes that the conversation has these names.
    pub fn knows<'r>(&mut self, records: impl Iterator<Item = &'r Record>) {
        self.state.held.named.extend(records.map(|record| record.id.clone()));
    }

    /// The text that names those of `records` which the conversation does not know yet.
    pub fn name<'r>(&mut self, records: impl Iterator<Item = &'r Record>, room: usize) -> String {
        let new: Vec<&Record> = records.filter(|record| self.state.held.named.insert(record.id.clone())).collect();
        if new.is_empty() {
            String::new()
        } else {
            present::further_names(&new, &self.library.store.wording(None), room)
        }
    }

    /// Counts `text` as carried by every request from now on.
    pub fn carry(&mut self, text: String) -> String {
        self.state.meter.carry(Size::estimate(&text).into());
        text
    }

    /// Follows what the agent did about skills, in `folder`.
    pub fn observe(&mut self, used: &Use, folder: &Path) -> Result<()> {
        match used {
            Use::Load(_) | Use::Read(_) => {
                used.skill(&self.library.store.records()?.0, folder).inspect(|record| self.load(record));
            }
            // In shadow the agent has the whole listing, and what it prints of it is not our cost.
            Use::List | Use::Find(_) if self.library.mode == Mode::Shadow => {}
            Use::List => drop(self.search(None)?),
            Use::Find(query) => drop(self.search(Some(query))?),
            Use::Note(_) | Use::Memory(_) => {}
        }
        Ok(())
    }

    /// The host loads a typed skill by itself. It is logged as chosen, so that it is no omission of the request before.
    pub fn typed(&mut self, name: &str, folder: &Path) -> Result<()> {
        if let Some(record) = Use::Load(name.to_owned()).skill(&self.library.store.records()?.0, folder) {
            let line = RouteLine::new(Kind::Skill, "", self.id, Outcome::Hit, Cost::default());
            let line = RouteLine { candidates: vec![record.id.clone()], ..line };
            self.record(line, HostTurn { mid_turn: true, ..HostTurn::default() });
            self.load(record);
        }
        Ok(())
    }

    pub fn load(&mut self, record: &Record) {
        self.state.held.add(record);
        self.events.push(Line::Load(LoadLine::new(Kind::Skill, &record.id, self.id, record.whole_size)));
    }

    fn size_up(&mut self, records: &[Record]) {
        let (sizes, catalogue) = self.library.standing(records);
        (self.state.meter.sizes, self.state.catalogue) = (Some(sizes), catalogue);
    }

    fn take(&mut self, request: Request, surface: &Surface) -> Result<Turn> {
        let request = Request { conversation: self.id, ..request };
        let mut turn = turn::take(&self.library.store, request, surface, &self.state.held)?;
        self.state.held = std::mem::take(&mut turn.conversation);
        self.warnings.append(&mut turn.answer.warnings);
        Ok(turn)
    }

    fn record(&mut self, mut line: RouteLine, turn: HostTurn) {
        let sizes = self.state.meter.sizes.unwrap_or_default();
        let sizes =
            if self.library.keeps_whole_listing() { ListingSizes { shrunk: sizes.native, ..sizes } } else { sizes };
        self.state.meter.bill(&mut line, HostTurn { name: self.library.host().id.to_owned(), ..turn }, sizes);
        line.catalogue = self.state.catalogue;
        if self.library.mode == Mode::Shadow {
            Meter::withhold(&mut line);
        }
        self.events.push(line.into());
    }
}
