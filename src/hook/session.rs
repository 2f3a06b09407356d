//! One conversation in a host: what each of its moments is answered, and the events that it leaves.
//!
//! The hook, the replay and `eval --host` all drive this, so they cannot differ in what is sent or charged.

use std::path::Path;

use super::state::SessionState;
use crate::cost::Meter;
use crate::entry::Kind;
use crate::error::Result;
use crate::hosts::HostRegistry;
use crate::hosts::Mode;
use crate::hosts::spec::Shrink;
use crate::hosts::usage::Use;
use crate::index::Record;
use crate::present::{self, Conversation, Surface};
use crate::route::{Cost, Outcome};
use crate::state::host_turn::{HostTurn, ListingLine, ListingSizes};
use crate::state::ledger::{Line, LoadLine, RouteLine, conversation_key};
use crate::text::Size;
use crate::turn::{self, Ask, Request, Turn};

pub(super) const HIT_BYTES: usize = 1_500;
/// Hosts cut a hook's text at about 10,000 characters.
pub(super) const HOST_CAP_BYTES: usize = 9_900;

pub(super) struct Session<'a> {
    pub registry: &'a HostRegistry<'a>,
    pub id: Option<&'a str>,
    pub state: SessionState,
    /// For the ledger, or for a measurement.
    pub events: Vec<Line>,
    pub warnings: Vec<String>,
}

impl<'a> Session<'a> {
    pub fn new(registry: &'a HostRegistry<'a>, id: Option<&'a str>, state: SessionState) -> Self {
        Session { registry, id, state, events: Vec::new(), warnings: Vec::new() }
    }

    /// The text for a request.
    pub fn prompt(&mut self, query: &str) -> Result<String> {
        let registry = self.registry;
        let surface = Surface { has: &|record| registry.has(record), ..Surface::default() };
        let Turn { answer, line, .. } = self.take(Request::new(query).hint(), &surface)?;
        self.sizes()?;
        self.record(line, HostTurn::default());
        Ok(answer.text)
    }

    /// What the agent's own `find` prints for `query`, or its `list` for none.
    pub fn search(&mut self, query: Option<&str>) -> Result<String> {
        let request = query.map_or(Request::default().asking(Ask::List), |it| Request::new(it).asking(Ask::Find));
        let Turn { answer, line, .. } = self.take(request, &Surface::default())?;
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
            self.sizes()?;
            self.state.meter.quiet_turns = earlier;
            self.record(RouteLine::new(Kind::Skill, "", self.id, Outcome::Miss, Cost::default()), HostTurn::default());
        }
        Ok(())
    }

    pub fn compact(&mut self) {
        self.state.held = Conversation::default();
        self.state.meter.forget();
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
            present::further_names(&new, &self.registry.store.wording(None), room)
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
                used.skill(&self.registry.store.records()?.0, folder).inspect(|record| self.load(record));
            }
            // In shadow the agent has the whole listing, and what it prints of it is not our cost.
            Use::List | Use::Find(_) if self.registry.mode == Mode::Shadow => {}
            Use::List => drop(self.search(None)?),
            Use::Find(query) => drop(self.search(Some(query))?),
            Use::Note(_) | Use::Memory(_) => {}
        }
        Ok(())
    }

    /// The host loads a typed skill by itself. It is logged as chosen, so that it is no omission of the request before.
    pub fn typed(&mut self, name: &str, folder: &Path) -> Result<()> {
        if let Some(record) = Use::Load(name.to_owned()).skill(&self.registry.store.records()?.0, folder) {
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

    /// Of the listing, as far as we know it. A plugin's saving counts only once it has been reported.
    pub fn sizes(&mut self) -> Result<ListingSizes> {
        if let Some(sizes) = self.state.meter.sizes {
            return Ok(sizes);
        }
        let registry = self.registry;
        let (estimate, catalogue) = registry.standing(&registry.store.records()?.0);
        let awaits_report = registry.host().shrink == Shrink::Plugin && !registry.is_forecast;
        let sizes = if awaits_report { ListingSizes::whole(estimate.native) } else { estimate };
        (self.state.meter.sizes, self.state.catalogue) = (Some(sizes), Some(catalogue));
        Ok(sizes)
    }

    /// Bills the latest prompt, and those after it, for what really became of the listing.
    pub fn measured(&mut self, sizes: ListingSizes) {
        self.state.is_measured = true;
        if self.state.meter.sizes.replace(sizes) != Some(sizes) {
            let line = |id| Line::Listing(ListingLine { conversation: conversation_key(id), sizes });
            self.events.extend(self.id.map(line));
        }
    }

    fn take(&mut self, request: Request, surface: &Surface) -> Result<Turn> {
        let request = Request { conversation: self.id, ..request };
        let mut turn = turn::take(&self.registry.store, request, surface, &self.state.held)?;
        self.state.held = std::mem::take(&mut turn.conversation);
        self.warnings.append(&mut turn.answer.warnings);
        Ok(turn)
    }

    fn record(&mut self, mut line: RouteLine, turn: HostTurn) {
        if line.cost.served_bytes > 0 && !turn.mid_turn {
            line.cost.served_bytes += self.registry.host().hook.wrapper_bytes;
        }
        self.state.meter.bill(&mut line, HostTurn { name: self.registry.host().id.to_owned(), ..turn });
        line.catalogue = self.state.catalogue;
        if self.registry.mode == Mode::Shadow {
            Meter::withhold(&mut line);
        }
        self.events.push(line.into());
    }
}
