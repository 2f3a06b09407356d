//! `search`, `list` and `load` as the routers answer them. These calls read files, so they run off the event loop.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use super::{lock, skill_file, warn};
use crate::index::Record;
use crate::route::render::Hints;
use crate::router::Decision;
use crate::state::conversation::Conversation;
use crate::state::ledger::{Line, LoadLine};
use crate::text::{self, Size};
use crate::{Error, Kind, Outcome, Request, Result, Router, Settings};

/// Hosts cut a tool's result at about this size. A longer listing keeps every id, and drops the descriptions.
const LONGEST_LISTING_BYTES: usize = 100_000;
/// A host may keep one server for many chats. After this long without a search, nothing counts as already given.
const CHAT_PAUSE: Duration = Duration::from_secs(600);

pub(super) struct Registries {
    folder: PathBuf,
    settings: Settings,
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
        let conversation = format!("mcp-{}-{}", crate::state::now_ms(), std::process::id());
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
    pub fn open(&self, kinds: &[Kind], gateway_tools: Option<Router>) -> Result<Vec<Router>> {
        let mut routers = Vec::new();
        for &kind in kinds {
            let mut router = match &gateway_tools {
                Some(router) if kind == Kind::Tool => router.clone(),
                _ => match Router::remembered(&self.folder, kind) {
                    Err(Error::NoSources { .. }) => continue,
                    router => router?.with_settings(self.settings.clone()),
                },
            };
            router.program = std::env::current_exe().ok();
            let load = if kind == Kind::Tool { "`load`, then run it with `call`" } else { "`load`" };
            router.hints = Some(Hints { load: load.into(), route: "`search`".into(), list: "`list`".into() });
            if !router.recipe.sources.is_empty() {
                routers.push(router);
            }
        }
        Ok(routers)
    }

    /// Routes the query in each registry. A miss is not served, nor logged, when another registry has a shortlist.
    pub fn search(&self, routers: &[Router], query: &str) -> Result<Findings> {
        // Each search reads and rewrites what the conversation holds.
        let mut asked = lock(&self.asked);
        let novelty = asked.note(query, SystemTime::now());
        if novelty == Novelty::AfterPause {
            Conversation::forget(&self.folder, &self.conversation);
        }
        let request = Request::new(query).conversation(&self.conversation);
        let mut findings = Findings::default();
        let mut decisions = Vec::new();
        for router in routers {
            if router.kind == Kind::Memory {
                // Only the router knows whether memory is still in shadow.
                let answer = router.route(request)?;
                answer.warnings.iter().for_each(|warning| warn(warning));
                findings.text += &answer.text;
            } else {
                decisions.push((router, router.decide(request)?));
            }
        }
        let is = |decision: &Decision, outcome| decision.choice.outcome == outcome;
        let is_empty = |made: &Decision| made.choice.offers.is_empty() && made.choice.listed().next().is_none();
        decisions.retain(|(_, decision)| !is_empty(decision) || decision.health.incomplete);
        let any_hit = decisions.iter().any(|(_, decision)| is(decision, Outcome::Hit));
        let mut passed_over = String::new();
        for (router, decision) in decisions {
            if any_hit && is(&decision, Outcome::Miss) {
                let _ = writeln!(passed_over, "No {0} matched; `list` with kind {0} shows them all.", router.kind);
                continue;
            }
            if router.kind == Kind::Tool {
                findings.offered_tools = decision.choice.offers.iter().map(|offer| offer.record.id.clone()).collect();
            }
            findings.text += &serve(router, request, decision, novelty == Novelty::Repeat);
        }
        findings.text += &passed_over;
        Ok(findings)
    }

    /// The whole entry, and a line that tells where a skill's other files are.
    pub fn load(&self, routers: &[Router], id: &str) -> Result<Vec<String>, String> {
        let mut similar = Vec::new();
        for router in routers {
            match router.load(id, Some(&self.conversation)) {
                Ok(loaded) => {
                    loaded.warnings.iter().for_each(|warning| warn(warning));
                    let folder = skill_folder(loaded.kind, &loaded.path).map(|folder| {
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
    pub fn note_use(&self, router: &Router, id: &str, shown: &str) {
        if lock(&self.used_tools).insert(id.to_owned()) || !shown.is_empty() {
            let line = LoadLine::new(Kind::Tool, id, Some(&self.conversation), Size::estimate(shown));
            router.log(Line::Load(line)).inspect(|warning| warn(warning));
        }
    }
}

fn serve(router: &Router, request: Request, mut decision: Decision, is_repeat: bool) -> String {
    let holds_listing = router.follow_conversation(request, &mut decision);
    // Only the same answer to the same query is cut to its ids: another query may come from a chat that saw nothing.
    if !is_repeat || decision.choice.offers.iter().any(|offer| !offer.candidate.repeated) {
        decision.choice.offers.iter_mut().for_each(|offer| offer.candidate.repeated = false);
    }
    let mut answer = router.put_into_words(&decision, request, holds_listing);
    if answer.text.len() > LONGEST_LISTING_BYTES && answer.outcome != Outcome::Hit {
        let named = decision.choice.offers.iter().map(|offer| &offer.record);
        let text = ids_by_group(router.kind, named.chain(decision.choice.listed()));
        let size = Size::estimate(&text);
        answer = decision.answer((text, size));
    }
    let answer = router.record(decision.ledger_line(request, &answer), answer);
    answer.warnings.iter().for_each(|warning| warn(warning));
    answer.text
}

/// The full listings, or the part of them in `group`. `Err` names the groups when there is no such one.
pub(super) fn list(routers: &[Router], group: Option<&str>) -> Result<Result<String, BTreeSet<String>>> {
    let (mut text, mut groups) = (String::new(), BTreeSet::new());
    let wanted = group.map(text::fold_name);
    for router in routers {
        let (records, health) = router.records()?;
        let listed = || records.iter().filter(|record| !record.manual);
        groups.extend(listed().filter_map(|record| record.group.clone()));
        let in_group = |record: &&Record| wanted.is_none() || record.group.as_deref().map(text::fold_name) == wanted;
        let chosen: Vec<_> = listed().filter(in_group).collect();
        let bytes: u64 = chosen.iter().map(|record| record.line_size.bytes).sum();
        if bytes > LONGEST_LISTING_BYTES as u64 && router.kind != Kind::Memory {
            text += &ids_by_group(router.kind, chosen.into_iter());
        } else if !chosen.is_empty() {
            let _ = writeln!(text, "{}:", router.kind.counted(chosen.len()));
            text.extend(chosen.iter().map(|record| record.line()));
        }
        if health.incomplete {
            let _ = writeln!(text, "A source could not be read, so some {} are missing.", router.kind.plural());
        }
    }
    Ok(if text.is_empty() && group.is_some() { Err(groups) } else { Ok(text) })
}

/// The groups come first, so that a host which cuts even this leaves the model a way on.
fn ids_by_group<'a>(kind: Kind, records: impl Iterator<Item = &'a Record>) -> String {
    let (mut counts, mut ids) = (BTreeMap::<&str, usize>::new(), String::new());
    for record in records {
        record.group.iter().for_each(|group| *counts.entry(group).or_default() += 1);
        ids.extend([&text::inert_id(&record.id), "\n"]);
    }
    let groups: Vec<_> = counts.iter().map(|(group, count)| format!("{} ({count})", text::inert(group))).collect();
    let by_group =
        if groups.len() > 1 { format!(", or `list` one group: {}", groups.join(", ")) } else { String::new() };
    format!(
        "There are too many {} to describe, so only their ids follow. `search` with other words{by_group}.\n{ids}",
        kind.plural()
    )
}

/// A file from the folder of the skill `id`.
pub(super) fn load_file(skills: &[Router], id: &str, file: &str) -> Result<String, String> {
    let router = skills.first().ok_or("There are no skills, and only a skill has files.")?;
    let (record, _) = router.find(id).map_err(|error| error.to_string())?;
    let folder = skill_folder(Kind::Skill, record.file());
    skill_file::read(
        folder.ok_or_else(|| format!("`{}` has no folder of its own, so it has no files.", record.id))?,
        file,
    )
}

/// The names of the skills' groups, in order.
pub(super) fn groups(skills: &[Router]) -> Result<BTreeSet<String>> {
    let Some(router) = skills.first() else { return Ok(BTreeSet::new()) };
    Ok(router.records()?.0.iter().filter(|record| !record.manual).filter_map(|record| record.group.clone()).collect())
}

/// A skill in a registry file, or in a file of another name, shares its folder with things that are not its own.
fn skill_folder(kind: Kind, path: &Path) -> Option<&Path> {
    path.parent()
        .filter(|_| kind == Kind::Skill && path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md")))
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
