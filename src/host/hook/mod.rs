//! Answers one event from a host: routes a prompt, records a load, or forgets a compacted conversation.

mod event;
mod extras;
#[cfg(fuzzing)]
pub(crate) mod fuzzing;
mod thread;

use std::path::Path;

use serde_json::Value;

pub(crate) use event::Event;
use event::{Moment, Shrink};
use thread::Thread;

use super::offer::{self, Offered};
use super::usage::Use;
use super::wiring::Mode;
use super::{Host, Library, Place, Setup, hermes, prompt, skills};
use crate::entry::Kind;
use crate::error::Result;
use crate::index::Record;
use crate::route::{Cost, Outcome, Reason};
use crate::router::Request;
use crate::state::host_turn::{Bulk, Form, HostTurn};
use crate::state::ledger::{Line, LoadLine, RouteLine};
use crate::state::shadow::Shadow;
use crate::text::Size;

/// With the host's listing gone, a fallback cannot describe a large registry, so a repair is worth a longer wait.
const REPAIR_MS: u32 = 2_000;

/// The reply for the host, and what the user should be told on standard error.
pub(crate) fn answer(setup: &Setup, event: &Event, folder: &Path) -> Result<(Value, Vec<String>)> {
    let moment = event.moment();
    let mut library = setup.served_library(Place { folder, platform: event.platform() });
    library.router.logs = !event.is_trial();
    if setup.mode() == Mode::Live {
        let budget = &mut library.router.settings.index.repair_budget_ms;
        *budget = if *budget == 0 { 0 } else { REPAIR_MS.max(*budget) };
    }
    // A subagent starts with nothing of its parent's, and its loads name no conversation that we could know now.
    let id = event.conversation().filter(|_| !matches!(moment, Moment::Delegation(_)) && !event.is_trial());
    let thread = Thread::read(&setup.index, id.as_deref());
    let mode = if event.is_trial() { Mode::Live } else { setup.mode() };
    let mut hook = Hook { library, event, folder, mode, id, thread: thread.clone(), warnings: Vec::new() };

    let text = match &moment {
        Moment::Prompt(prompt) => hook.on_prompt(prompt)?,
        Moment::Delegation(task) => hook.route(task, offer::HOST_CAP_BYTES)?,
        Moment::Compaction => hook.on_compaction(),
        Moment::Tool(uses) => uses.iter().try_for_each(|used| hook.on_use(used)).map(|()| String::new())?,
        Moment::Other => String::new(),
    };
    let mut reply = event.reply(if mode == Mode::Shadow { "" } else { &text }, hook.shrink(&moment)?);
    if mode == Mode::Waiting && setup.site.host != Host::Hermes && thread.sizes.is_none() && hook.thread.sizes.is_some()
    {
        let host = setup.site.host.id();
        reply["systemMessage"] =
            format!("skillroute's hook works. Run `skillroute install {host}` again to shrink the skill listing.")
                .into();
    }
    if let Some(id) = hook.id.as_deref().filter(|_| hook.thread != thread) {
        hook.warnings.extend(hook.thread.write(&setup.index, id).err().map(|error| error.to_string()));
    }
    Ok((reply, hook.warnings))
}

struct Hook<'a> {
    library: Library<'a>,
    event: &'a Event,
    folder: &'a Path,
    mode: Mode,
    id: Option<String>,
    thread: Thread,
    warnings: Vec<String>,
}

impl Hook<'_> {
    fn on_prompt(&mut self, prompt: &str) -> Result<String> {
        if self.thread.notices_compaction(self.library.host(), self.event) {
            self.forget();
        }
        // The plugin's note in the system prompt says it all.
        self.thread.held.instructed |= self.event.shrinks_listing() && self.mode != Mode::Waiting;
        let mut parts = vec![self.capsule()];
        let request = prompt::request(prompt);
        let typed = prompt::typed_skill(self.library.host(), prompt);
        if let Some(name) = typed {
            self.on_typed(name)?;
        }
        match request.filter(|_| typed.is_none()) {
            None => self.thread.quiet_turns += 1,
            Some(request) => {
                let taken = parts.iter().map(String::len).sum();
                let memories = self.memories(&request, taken);
                let room = offer::HOST_CAP_BYTES.saturating_sub(taken + memories.len());
                parts.insert(0, self.route(&request, room)?);
                self.charge(&memories);
                parts.push(memories);
            }
        }
        Ok(joined(parts))
    }

    fn forget(&mut self) {
        self.thread.forget(&self.library.setup.index, self.id.as_deref());
    }

    /// A compaction can come in the middle of a turn, which then goes on with no new prompt.
    fn on_compaction(&mut self) -> String {
        self.forget();
        if !self.event.accepts_text() {
            return String::new();
        }
        let reminder = self.thread.sizes.map(|_| self.thread.held.remind(&self.library)).unwrap_or_default();
        self.charge(&reminder);
        joined(vec![reminder, self.capsule()])
    }

    fn route(&mut self, request: &str, room: usize) -> Result<String> {
        let router = &self.library.router;
        let decision = self.thread.held.decide(&self.library, request, |query| router.decide(Request::new(query)))?;
        let Offered { text, mut ids, listing } = self.thread.held.offer(&self.library, &decision.choice, room);
        let sizes = match self.thread.sizes {
            Some(sizes) => sizes,
            None => {
                let records = router.records()?.0;
                // Pinned skills are in front of the model all along, so loading one is no omission.
                let kept: Vec<&Record> = records
                    .iter()
                    .filter(|record| self.library.is_kept(&record.id) && !ids.contains(&record.id))
                    .collect();
                ids.extend(kept.iter().map(|record| record.id.clone()));
                *self.thread.sizes.insert(self.library.listing_sizes(&records))
            }
        };
        let turn = HostTurn {
            injected: Size::estimate(&text).into(),
            resent: self.thread.resent,
            listing,
            shortened: listing.is_some_and(|form| form != Form::Descriptions),
            quiet_turns: std::mem::take(&mut self.thread.quiet_turns),
            ..HostTurn::default()
        };
        self.thread.resent = turn.resent + turn.injected;
        let is_whole =
            self.mode == Mode::Waiting || self.library.host() == Host::Hermes && !self.event.shrinks_listing();
        let cost = cost(self.thread.resent + if is_whole { sizes.native } else { sizes.shrunk }, sizes.native);
        let line = RouteLine {
            reason: decision.choice.reason,
            candidates: ids,
            micros: decision.started.elapsed().as_micros() as u64,
            repaired: decision.health.repaired,
            ..RouteLine::new(Kind::Skill, request, self.id.as_deref(), decision.choice.outcome, cost)
        };
        self.warnings.extend(decision.health.warnings);
        self.record(line, turn);
        Ok(text)
    }

    fn record(&mut self, mut line: RouteLine, turn: HostTurn) {
        if self.mode == Mode::Shadow {
            let native = Bulk { bytes: line.cost.full_bytes, tokens: line.cost.full_tokens };
            line.shadow = Some(Shadow {
                outcome: line.outcome,
                candidates: std::mem::take(&mut line.candidates),
                cost: line.cost,
            });
            (line.outcome, line.reason, line.cost) = (Outcome::Fallback, Some(Reason::Shadow), cost(native, native));
        }
        line.host = Some(HostTurn { name: self.library.host().id().to_owned(), ..turn });
        self.warnings.extend(self.library.router.log(Line::Route(Box::new(line))));
    }

    fn on_use(&mut self, used: &Use) -> Result<()> {
        let (query, text, outcome, candidates) = match used {
            Use::Load(_) | Use::Read(_) => {
                let records = self.library.router.records()?.0;
                used.skill(&records, self.folder).inspect(|record| self.record_load(record));
                return Ok(());
            }
            Use::Note(path) => {
                self.on_note_read(path);
                return Ok(());
            }
            Use::Memory(id) => {
                self.on_memory_load(id);
                return Ok(());
            }
            // In shadow the agent has the whole listing, and what it prints of it is not our cost.
            _ if self.mode == Mode::Shadow => return Ok(()),
            Use::List => ("", skills::list(&self.library)?, Outcome::Fallback, Vec::new()),
            Use::Find(query) => {
                let (text, found) = skills::find(&self.library, query)?;
                found.choice.offers.iter().for_each(|offer| self.thread.held.add(&offer.record));
                let outcome = if found.choice.offers.is_empty() { Outcome::Miss } else { Outcome::Hit };
                (query.as_str(), text, outcome, found.choice.offers.into_iter().map(|offer| offer.record.id).collect())
            }
        };
        let injected = Bulk::from(Size::estimate(&text));
        self.thread.resent = self.thread.resent + injected;
        let line = RouteLine::new(Kind::Skill, query, self.id.as_deref(), outcome, cost(injected, Bulk::default()));
        let reason = (outcome == Outcome::Fallback).then_some(Reason::Requested);
        self.record(
            RouteLine { reason, candidates, ..line },
            HostTurn { injected, mid_turn: true, ..HostTurn::default() },
        );
        Ok(())
    }

    /// The host loads a typed skill by itself. It is logged as chosen, so that it is no omission of the request before.
    fn on_typed(&mut self, name: &str) -> Result<()> {
        let records = self.library.router.records()?.0;
        if let Some(record) = Use::Load(name.to_owned()).skill(&records, self.folder) {
            let line = RouteLine::new(
                Kind::Skill,
                "",
                self.id.as_deref(),
                Outcome::Hit,
                cost(Bulk::default(), Bulk::default()),
            );
            self.record(
                RouteLine { candidates: vec![record.id.clone()], ..line },
                HostTurn { mid_turn: true, ..HostTurn::default() },
            );
            self.record_load(record);
        }
        Ok(())
    }

    fn record_load(&mut self, record: &Record) {
        self.thread.held.add(record);
        let line = LoadLine::new(Kind::Skill, &record.id, self.id.as_deref(), record.whole_size);
        self.warnings.extend(self.library.router.log(Line::Load(line)));
    }

    /// What our Hermes plugin may cut from the system prompt: the skills that we index, and no others.
    fn shrink(&self, moment: &Moment) -> Result<Option<Shrink>> {
        if self.mode != Mode::Live || !self.event.shrinks_listing() || !matches!(moment, Moment::Prompt(_)) {
            return Ok(None);
        }
        let records = self.library.router.records()?.0;
        let routed =
            records.iter().filter(|record| self.library.is_shrinkable(&record.id)).map(|record| record.id.clone());
        Ok(Some(Shrink { routed: routed.collect(), note: hermes::note(&self.library.setup.skills_command()) }))
    }
}

fn cost(served: Bulk, full: Bulk) -> Cost {
    Cost {
        served_bytes: served.bytes,
        served_tokens: served.tokens,
        full_bytes: full.bytes,
        full_tokens: full.tokens,
        estimated: true,
    }
}

fn joined(mut parts: Vec<String>) -> String {
    parts.retain(|part| !part.is_empty());
    parts.iter().map(|part| part.trim_end()).collect::<Vec<_>>().join("\n")
}
