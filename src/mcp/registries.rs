//! `search`, `list` and `load` as the routers answer them. These calls read files, so they run off the event loop.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use super::{lock, warn};
use crate::index::Record;
use crate::present::{self, Conversation, Repeats, Surface, Wording};
use crate::source::skill_folder;
use crate::state::conversation;
use crate::state::ledger::{Line, LoadLine};
use crate::store::Store;
use crate::text::{self, Size};
use crate::turn::{self, Pending};
use crate::{Error, Kind, Outcome, Request, Result, Settings};

/// Hosts cut a tool's result at about this size. A longer listing keeps every id, and drops the descriptions.
const LONGEST_LISTING_BYTES: usize = 100_000;
/// A host may keep one server for many chats. After this long without a search, nothing counts as already given.
const CHAT_PAUSE: Duration = Duration::from_secs(600);

pub(super) struct Registries {
    pub folder: PathBuf,
    pub settings: Settings,
    /// MCP does not tell where a chat begins, so the life of this process counts as one conversation.
    conversation: String,
    /// The tools whose use is in the ledger.
    used_tools: Mutex<HashSet<String>>,
    asked: Mutex<Asked>,
}

/// The queries since the last long pause, by hash.
#[derive(Default)]
struct Asked {
    queries: HashSet<u64>,
    /// By the wall clock, which also runs while a laptop sleeps.
    last: Option<SystemTime>,
}

#[derive(Debug, PartialEq)]
enum Novelty {
    AfterPause,
    New,
    Repeat,
}

impl Asked {
    fn note(&mut self, query: &str, now: SystemTime) -> Novelty {
        let paused = self.last.replace(now).is_some_and(|last| now > last + CHAT_PAUSE);
        if paused {
            self.queries.clear();
        }
        match self.queries.insert(xxhash_rust::xxh3::xxh3_64(query.to_lowercase().as_bytes())) {
            _ if paused => Novelty::AfterPause,
            true => Novelty::New,
            false => Novelty::Repeat,
        }
    }
}

/// What a search says, and the ids that it offers.
#[derive(Default)]
pub(super) struct Findings {
    pub text: String,
    pub offered_tools: Vec<String>,
}

impl Registries {
    pub fn new(folder: &Path, settings: &Settings) -> Self {
        let conversation = format!("mcp-{}-{}", crate::clock::now_ms(), std::process::id());
        Self {
            folder: folder.to_owned(),
            settings: settings.clone(),
            conversation,
            used_tools: Mutex::default(),
            asked: Mutex::default(),
        }
    }

    /// The routers of those `kinds` that have sources. It opens them afresh, so that a later `build` is followed.
    /// `gateway_tools` takes the place of any indexed tools, which could not be called.
    pub fn open(&self, kinds: &[Kind], gateway_tools: Option<Store>) -> Result<Vec<Store>> {
        let mut stores = Vec::new();
        for &kind in kinds {
            let store = match &gateway_tools {
                Some(store) if kind == Kind::Tool => store.clone(),
                _ => match Store::remembered(&self.folder, kind) {
                    Err(Error::NoSources { .. }) => continue,
                    store => store?.with_settings(self.settings.clone()),
                },
            };
            let load = if kind == Kind::Tool { "`load`, then run it with `call`" } else { "`load`" };
            let store = store.in_command(None).with_wording(Wording::new(load, "`search`", "`list`"));
            if !store.recipe.sources.is_empty() {
                stores.push(store);
            }
        }
        Ok(stores)
    }

    /// Routes the query in each registry. A miss is not served, nor logged, when another registry has a shortlist.
    pub fn search(&self, stores: &[Store], query: &str) -> Result<Findings> {
        // Each search reads and rewrites what the conversation holds.
        let mut asked = lock(&self.asked);
        let novelty = asked.note(query, SystemTime::now());
        if novelty == Novelty::AfterPause {
            conversation::forget(&self.folder, &self.conversation);
        }
        let request = Request::new(query).conversation(&self.conversation);
        // Only the same answer to the same query is cut to its ids: another query may come from a chat that saw nothing.
        let repeats = if novelty == Novelty::Repeat { Repeats::NamedTogether } else { Repeats::Described };
        let surface = Surface { repeats, room: LONGEST_LISTING_BYTES, ..Surface::default() };
        let begin = |store| turn::begin(store, request, &surface);
        let mut turns: Vec<Pending> = stores.iter().map(begin).collect::<Result<_>>()?;
        // Memory stands apart: it comes first, and only its own gate decides how much of it is served.
        let is_memory = |pending: &Pending| pending.turn.choice.kind == Kind::Memory;
        turns.retain(|it| is_memory(it) || it.turn.incomplete || it.turn.choice.records().next().is_some());
        turns.sort_by_key(|pending| !is_memory(pending));
        let is = |pending: &Pending, outcome| !is_memory(pending) && pending.turn.answer.outcome == outcome;
        let any_hit = turns.iter().any(|pending| is(pending, Outcome::Hit));
        let (mut findings, mut passed_over) = (Findings::default(), String::new());
        for pending in turns {
            let kind = pending.turn.choice.kind;
            if any_hit && is(&pending, Outcome::Miss) {
                let _ = writeln!(passed_over, "No {kind} matched; `list` with kind {kind} shows them all.");
                continue;
            }
            if kind == Kind::Tool {
                findings.offered_tools.clone_from(&pending.turn.line.candidates);
            }
            let answer = pending.save();
            answer.warnings.iter().for_each(|warning| warn(warning));
            findings.text += &answer.text;
        }
        findings.text += &passed_over;
        Ok(findings)
    }

    /// The whole entry, and a line that tells where a skill's other files are.
    pub fn load(&self, stores: &[Store], id: &str) -> Result<Vec<String>, String> {
        let mut similar = Vec::new();
        for store in stores {
            match turn::load(store, id, Some(&self.conversation)) {
                Ok(loaded) => {
                    loaded.warnings.iter().for_each(|warning| warn(warning));
                    let folder = loaded.folder.map(|folder| {
                        format!("This skill's folder is {}. `load` with `file` reads a file in it.", folder.display())
                    });
                    return Ok([loaded.text].into_iter().chain(folder).collect());
                }
                Err(Error::UnknownId { suggestions, .. }) => similar.extend(suggestions),
                Err(error) => return Err(error.to_string()),
            }
        }
        let next = if similar.is_empty() {
            "`list` shows every id".into()
        } else {
            format!("Similar ids: {}", similar.join(", "))
        };
        Err(format!("Nothing indexed has the id `{id}`. {next}."))
    }

    /// Logs the first load or call of a gateway's tool, so that one which no search offered counts as an omission.
    /// `shown` is the text that the model was given.
    pub fn note_use(&self, id: &str, shown: &str) {
        if lock(&self.used_tools).insert(id.to_owned()) || !shown.is_empty() {
            let line = LoadLine::new(Kind::Tool, id, Some(&self.conversation), Size::estimate(shown));
            let store = Store::new(&self.folder, Kind::Tool, []).with_settings(self.settings.clone());
            turn::log(&store, Line::Load(line)).inspect(|warning| warn(warning));
        }
    }
}

/// The kinds that have a shortlist for the query. Nothing is logged.
pub(super) fn kinds_with_hits(stores: &[Store], query: &str) -> Result<Vec<Kind>> {
    let mut kinds = Vec::new();
    for store in stores {
        let turn = turn::take(store, Request::new(query), &Surface::default(), &Conversation::default())?;
        kinds.extend((turn.answer.outcome == Outcome::Hit).then_some(store.kind));
    }
    Ok(kinds)
}

/// The full listings, or the part of them in `group`. `Err` names the groups when there is no such one.
pub(super) fn list(stores: &[Store], group: Option<&str>) -> Result<Result<String, BTreeSet<String>>> {
    let (mut text, mut groups) = (String::new(), BTreeSet::new());
    let wanted = group.map(text::fold_name);
    for store in stores {
        let (records, health) = store.listing()?;
        groups.extend(records.iter().filter_map(|record| record.group.clone()));
        let in_group = |record: &&Record| wanted.is_none() || record.group.as_deref().map(text::fold_name) == wanted;
        let chosen: Vec<_> = records.iter().filter(in_group).collect();
        if !chosen.is_empty() {
            text += &present::listing(store.kind, &chosen, &store.wording(None), LONGEST_LISTING_BYTES);
        }
        if health.incomplete {
            let _ = writeln!(text, "A source could not be read, so some {} are missing.", store.kind.plural());
        }
    }
    Ok(if text.is_empty() && group.is_some() { Err(groups) } else { Ok(text) })
}

/// A file from the folder of the skill `id`.
pub(super) fn load_file(skills: &[Store], id: &str, file: &str) -> Result<String, String> {
    let store = skills.first().ok_or("There are no skills, and only a skill has files.")?;
    let (record, _) = store.find(id).map_err(|error| error.to_string())?;
    skill_folder::read(&store.recipe.sources, &record.origin(), file)
}

/// The names of the skills' groups, in order.
pub(super) fn groups(skills: &[Store]) -> Result<BTreeSet<String>> {
    let Some(store) = skills.first() else { return Ok(BTreeSet::new()) };
    Ok(store.listing()?.0.into_iter().filter_map(|record| record.group).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_pause_makes_every_query_new() {
        let mut asked = Asked::default();
        let at = |minute: u64| SystemTime::UNIX_EPOCH + Duration::from_secs(60 * minute);
        let seen = [("kiln", 0), ("loom", 8), ("Kiln", 16), ("kiln", 27), ("loom", 28)];
        let seen = seen.map(|(query, minute)| asked.note(query, at(minute)));
        assert_eq!(seen, [Novelty::New, Novelty::New, Novelty::Repeat, Novelty::AfterPause, Novelty::New]);
    }
}
