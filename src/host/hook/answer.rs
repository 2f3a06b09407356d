//! Puts together the reply to one event, and records what it cost.

use std::path::Path;

use serde_json::Value;

use super::event::{Event, Moment, Rewrite};
use super::thread::{self, Marks, Thread};
use super::{memories, upkeep};
use crate::context::capsule;
use crate::error::Result;
use crate::host::library::{Library, Setup};
use crate::host::session::{HOST_CAP_BYTES, Session};
use crate::host::spec::Shrink;
use crate::host::wiring::Mode;
use crate::host::{Place, prompt};
use crate::state::conversation::{self, Kept};
use crate::turn;

/// With the host's listing gone, a fallback cannot describe a large registry, so a repair is worth a longer wait.
const REPAIR_MS: u32 = 2_000;

/// The reply for the host, and what the user should be told on standard error.
pub(crate) fn answer(setup: &Setup, event: &Event, folder: &Path) -> Result<(Value, Vec<String>)> {
    let moment = event.moment();
    let library = library_for(setup, event, folder);
    // A subagent starts with nothing of its parent's, and its loads name no conversation that we could know now.
    let id = event.conversation().filter(|_| !matches!(moment, Moment::Delegation(_)) && !event.is_trial());
    let kept = Kept::<Thread>::open(&setup.index, id.as_deref(), thread::TOPIC);
    let Thread { session, marks } = kept.state.clone();
    let is_opening = session.meter.sizes.is_none();
    let mut hook = Hook { session: Session::new(&library, id.as_deref(), session), marks, event, folder };

    let text = match &moment {
        Moment::Prompt(prompt) => hook.on_prompt(prompt)?,
        Moment::Delegation(task) => hook.session.prompt(task, HOST_CAP_BYTES)?,
        Moment::Compaction => hook.on_compaction(),
        Moment::Tool(uses) => {
            for used in uses {
                hook.session.observe(used, folder)?;
                memories::observe(&mut hook.session, used, folder);
            }
            String::new()
        }
        Moment::Other => String::new(),
    };
    let Hook { session: Session { state: session, events, mut warnings, .. }, marks, .. } = hook;
    let mut reply = event.reply(if library.mode == Mode::Shadow { "" } else { &text }, shrink(&library, &moment)?);
    if is_opening && session.meter.sizes.is_some() && matches!(moment, Moment::Prompt(_)) {
        event.tell(&mut reply, &notices(&library, folder), library.mode != Mode::Shadow);
    }
    warnings.extend(events.into_iter().filter_map(|event| turn::log(&library.store, event)));
    warnings.extend(kept.save(&Thread { session, marks }));
    Ok((reply, warnings))
}

fn library_for<'a>(setup: &'a Setup, event: &Event, folder: &Path) -> Library<'a> {
    let mut library = setup.served_library(Place { folder, platform: event.platform() });
    library.has_plugin = event.shrinks_listing();
    if library.mode == Mode::Live {
        let budget = &mut library.store.settings.index.repair_budget_ms;
        *budget = if *budget == 0 { 0 } else { REPAIR_MS.max(*budget) };
    }
    if event.is_trial() {
        (library.mode, library.store.logs) = (Mode::Live, false);
    }
    library
}

/// What the user is told once in each conversation.
fn notices(library: &Library, folder: &Path) -> Vec<String> {
    let host = library.host().id;
    let works = (library.mode == Mode::Waiting && library.host().shrink != Shrink::Plugin).then(|| {
        format!("skillroute's hook works. Run `skillroute install {host}` again to shrink the skill listing.")
    });
    let site = &library.setup.site;
    let bypassed = site.bypassed_rules(folder).into_iter().next().map(|rule| {
        format!(
            "a rule in {} names {}, which is behind the gateway, so the gateway refuses what the rule covers; \
             run `skillroute install {}` here to make that server direct again",
            rule.file.display(),
            rule.server,
            site.as_arguments()
        )
    });
    library.setup.faults.iter().chain(&bypassed).map(|fault| format!("skillroute: {fault}")).chain(works).collect()
}

/// What the plugin of an install without a catalogue may cut from the system prompt: the skills that we index, and no others.
fn shrink(library: &Library, moment: &Moment) -> Result<Option<Rewrite>> {
    if library.mode != Mode::Live
        || !library.has_plugin
        || library.has_catalogue
        || !matches!(moment, Moment::Prompt(_))
    {
        return Ok(None);
    }
    let records = library.store.records()?.0;
    let routed = records.iter().filter(|record| library.is_shrinkable(&record.id)).map(|record| record.id.clone());
    Ok(Some(Rewrite { routed: routed.collect(), note: library.host().adapter().note(&library.setup.skills_command()) }))
}

struct Hook<'a> {
    session: Session<'a>,
    marks: Marks,
    event: &'a Event,
    folder: &'a Path,
}

impl Hook<'_> {
    fn on_prompt(&mut self, prompt: &str) -> Result<String> {
        let host = self.session.library.host();
        let in_shadow = self.session.library.mode == Mode::Shadow;
        let has_gone_live = std::mem::replace(&mut self.marks.in_shadow, in_shadow) && !in_shadow;
        if self.marks.notices_compaction(host, self.event) || has_gone_live {
            self.forget();
        }
        let capsule = self.capsule();
        let typed = host.typed_skill(prompt);
        typed.map(|name| self.session.typed(name, self.folder)).transpose()?;
        let Some(request) = prompt::request(prompt).filter(|request| host.typed_skill(request).is_none()) else {
            self.session.acknowledge();
            return Ok(joined([self.further_names(capsule.len()), capsule]));
        };
        let room = HOST_CAP_BYTES.saturating_sub(capsule.len());
        let memories = memories::offer(&mut self.session, &mut self.marks, &request, self.folder, room);
        let skills = self.session.prompt(&request, room.saturating_sub(memories.len()))?;
        let names = self.further_names(skills.len() + capsule.len() + memories.len());
        Ok(joined([skills, names, capsule, self.session.carry(memories)]))
    }

    fn further_names(&mut self, taken: usize) -> String {
        // Those that a conversation starts with are charged with its catalogue.
        let is_charged = self.marks.index_stamp.is_none();
        let names = upkeep::further_names(&mut self.session, &mut self.marks, HOST_CAP_BYTES.saturating_sub(taken));
        if is_charged { names } else { self.session.carry(names) }
    }

    fn forget(&mut self) {
        self.session.id.inspect(|id| conversation::forget(&self.session.library.setup.index, id));
        self.session.compact();
        (self.marks.opened, self.marks.has_memory_pointer, self.marks.index_stamp) = (false, false, None);
    }

    fn on_compaction(&mut self) -> String {
        self.forget();
        if !self.event.accepts_text() {
            return String::new();
        }
        let capsule = self.capsule();
        joined([self.session.remind(), self.further_names(capsule.len()), capsule])
    }

    /// The project's, only at a conversation's start and after a compaction.
    fn capsule(&mut self) -> String {
        // Without an id, a conversation's start cannot be told from its later prompts.
        if std::mem::replace(&mut self.marks.opened, true) || self.session.id.is_none() {
            return String::new();
        }
        let setup = self.session.library.setup;
        // A capsule belongs to a project, so one that is switched on for the user holds in each profile.
        let shared = setup.site.profile().and_then(|_| setup.index.ancestors().nth(2));
        let mut switches = [setup.index.as_path()].into_iter().chain(shared);
        self.session.carry(switches.find_map(|index| capsule::for_hook(index, self.folder)).unwrap_or_default())
    }
}

fn joined<const N: usize>(parts: [String; N]) -> String {
    parts.iter().filter(|part| !part.is_empty()).map(|part| part.trim_end()).collect::<Vec<_>>().join("\n")
}
