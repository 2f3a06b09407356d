//! Puts together the reply to one event, and records what it cost.

use std::path::Path;

use serde_json::Value;

use super::event::{Event, Moment};
use super::session::{HIT_BYTES, HOST_CAP_BYTES, Session};
use super::state::{self, SessionState};
use super::{measure, memories, notices, upkeep};
use crate::context::capsule;
use crate::error::Result;
use crate::hosts::Mode;
use crate::hosts::{HostRegistry, Setup};
use crate::hosts::{Place, prompt};
use crate::state::conversation::{self, Locked};
use crate::turn;

/// Without an index there is no hint, so a repair is worth a longer wait.
const REPAIR_MS: u32 = 2_000;

/// The reply for the host, and what the user should be told on standard error.
pub(crate) fn answer(setup: &Setup, event: &Event, folder: &Path) -> Result<(Value, Vec<String>)> {
    let moment = event.moment();
    let registry = registry_for(setup, event, folder);
    // A subagent starts with nothing of its parent's, and its loads name no conversation that we could know now.
    let id = event.conversation().filter(|_| !matches!(moment, Moment::Delegation(_)) && !event.is_trial());
    let kept = Locked::<SessionState>::open(&setup.index, id.as_deref(), state::TOPIC);
    let mut hook = Hook { session: Session::new(&registry, id.as_deref(), kept.state.clone()), event, folder };

    let text = match &moment {
        Moment::Prompt(prompt) => hook.on_prompt(prompt)?,
        Moment::Delegation(task) => hook.session.prompt(task)?,
        Moment::Compaction => hook.on_compaction(),
        Moment::Tool(uses) => {
            for used in uses {
                hook.session.observe(used, folder)?;
                memories::observe(&mut hook.session, used, folder);
            }
            String::new()
        }
        Moment::Report => measure::from_report(&mut hook.session, &event.payload["listing"]).map(|()| String::new())?,
        Moment::TurnEnd => measure::from_record(&mut hook.session, &event.payload).map(|()| String::new())?,
        Moment::Other => String::new(),
    };
    let Session { mut state, events, mut warnings, .. } = hook.session;
    let may_speak = registry.mode != Mode::Shadow;
    let mut reply = event.reply(if may_speak { &text } else { "" });
    if event.reaches_user() && !event.is_trial() {
        let is_first = matches!(moment, Moment::Prompt(_)) && !std::mem::replace(&mut state.is_greeted, true);
        let mut told = if is_first { notices::standing(setup) } else { Vec::new() };
        told.extend(notices::take_stopped(&setup.home));
        event.tell(&mut reply, &told, may_speak);
    }
    warnings.extend(events.into_iter().filter_map(|event| turn::log(&registry.store, event)));
    warnings.extend(kept.save(&state));
    Ok((reply, warnings))
}

fn registry_for<'a>(setup: &'a Setup, event: &Event, folder: &Path) -> HostRegistry<'a> {
    let mut registry = HostRegistry::served(setup, Place { folder, platform: event.platform() });
    if registry.mode == Mode::Live {
        let budget = &mut registry.store.settings.index.repair_budget_ms;
        *budget = if *budget == 0 { 0 } else { REPAIR_MS.max(*budget) };
    }
    if event.is_trial() {
        (registry.mode, registry.store.logs) = (Mode::Live, false);
    }
    registry
}

struct Hook<'a> {
    session: Session<'a>,
    event: &'a Event,
    folder: &'a Path,
}

impl Hook<'_> {
    fn on_prompt(&mut self, prompt: &str) -> Result<String> {
        let host = self.session.registry.host();
        let in_shadow = self.session.registry.mode == Mode::Shadow;
        let has_gone_live = std::mem::replace(&mut self.session.state.in_shadow, in_shadow) && !in_shadow;
        if self.session.state.notices_compaction(host, self.event) || has_gone_live {
            self.forget();
        }
        measure::check(&mut self.session);
        let capsule = self.capsule();
        let typed = host.typed_skill(prompt);
        typed.map(|name| self.session.typed(name, self.folder)).transpose()?;
        let Some(request) = prompt::request(prompt).filter(|request| host.typed_skill(request).is_none()) else {
            self.session.acknowledge();
            return Ok(joined([self.further_names(capsule.len()), capsule]));
        };
        let room = HOST_CAP_BYTES.saturating_sub(capsule.len());
        let memories = match host.adapter().allows_memory(&self.event.payload) {
            true => memories::offer(&mut self.session, &request, self.folder, room),
            false => String::new(),
        };
        // The prompt's line in the ledger is charged for all that is carried by then.
        let names = self.further_names(HIT_BYTES + capsule.len() + memories.len());
        Ok(joined([self.session.prompt(&request)?, names, capsule, self.session.carry(memories)]))
    }

    fn further_names(&mut self, taken: usize) -> String {
        let names = upkeep::further_names(&mut self.session, HOST_CAP_BYTES.saturating_sub(taken));
        self.session.carry(names)
    }

    fn forget(&mut self) {
        self.session.id.inspect(|id| conversation::forget(&self.session.registry.setup.index, id));
        self.session.compact();
        (self.session.state.opened, self.session.state.index_stamp) = (false, None);
    }

    fn on_compaction(&mut self) -> String {
        self.forget();
        if !self.event.accepts_text() {
            return String::new();
        }
        let capsule = self.capsule();
        joined([self.further_names(capsule.len()), capsule])
    }

    /// The project's, only at a conversation's start and after a compaction.
    fn capsule(&mut self) -> String {
        // Without an id, a conversation's start cannot be told from its later prompts.
        if std::mem::replace(&mut self.session.state.opened, true) || self.session.id.is_none() {
            return String::new();
        }
        let setup = self.session.registry.setup;
        // A capsule belongs to a project, so one that is switched on for the user holds in each profile.
        let shared = setup.home.profile().and_then(|_| setup.index.ancestors().nth(2));
        let mut switches = [setup.index.as_path()].into_iter().chain(shared);
        self.session.carry(switches.find_map(|index| capsule::for_hook(index, self.folder)).unwrap_or_default())
    }
}

fn joined<const N: usize>(parts: [String; N]) -> String {
    parts.iter().filter(|part| !part.is_empty()).map(|part| part.trim_end()).collect::<Vec<_>>().join("\n")
}
