//! What a conversation is told for one request, within the hook's budgets. The hook and the replay share it.
//!
//! Injected text is sent again with every later request, so nothing is said twice.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::wiring::Mode;
use super::{Host, Library, prompt};
use crate::error::Result;
use crate::index::Record;
use crate::route::{Choice, Offer, Outcome, Reason, Via};
use crate::router::Decision;
use crate::state::conversation::Conversation;
use crate::state::host_turn::Form;
use crate::text::{inert, inert_id};

pub(super) const HIT_BYTES: usize = 1_500;
/// Hosts cut a hook's text at about 10,000 characters.
pub(super) const HOST_CAP_BYTES: usize = 9_900;
const OPEN: &str = "<skillroute>\n";
const CLOSE: &str = "</skillroute>";
const ALSO: &str = "Also: ";
/// The most of a description that each place in a shortlist gets. Further places are only named: they are
/// seldom right, and a request that needs no skill tends to have the longest list.
const DESCRIPTION_BYTES: [usize; 5] = [300, 160, 100, 80, 80];

/// What a conversation has had from us since it began or was compacted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Held {
    skills: Conversation,
    /// Skills that a shortlist had room only to name.
    named: BTreeSet<String>,
    /// It knows how to load a skill and how to search again.
    pub instructed: bool,
    /// It has had its one listing.
    listed: bool,
    /// The start of the last request that stood by itself.
    previous: String,
}

#[derive(Debug, Default)]
pub(super) struct Offered {
    pub text: String,
    /// The chosen ids that are now in front of the model, by this text or an earlier one.
    pub ids: Vec<String>,
    pub listing: Option<Form>,
}

impl Held {
    pub fn add(&mut self, record: &Record) {
        self.skills.add(record);
    }

    /// A compaction keeps the gist of the task, so a follow-up still leans on the request before it.
    pub fn forget(&mut self) {
        *self = Held { previous: std::mem::take(&mut self.previous), ..Held::default() };
    }

    /// Chooses for `request`. A short one that finds nothing by itself is tried with the request before it.
    pub fn decide(
        &mut self,
        library: &Library,
        request: &str,
        decide: impl Fn(&str) -> Result<Decision>,
    ) -> Result<Decision> {
        let alone = decide(request)?;
        let is_vague = alone.choice.outcome == Outcome::Miss || alone.choice.reason == Some(Reason::Ambiguous);
        if is_vague && prompt::is_follow_up(request) && !self.previous.is_empty() {
            return Ok(Decision { started: alone.started, ..decide(&format!("{}\n{request}", self.previous))? });
        }
        self.previous = crate::text::start_of(request, library.setup.settings.ledger.query_chars).to_owned();
        Ok(alone)
    }

    /// `room` is what the host's cap leaves for a listing.
    pub fn offer(&mut self, library: &Library, choice: &Choice, room: usize) -> Offered {
        let (kept, chosen): (Vec<&Offer>, Vec<&Offer>) =
            choice.offers.iter().partition(|offer| library.is_kept(&offer.record.id));
        let instructions = if self.instructed { String::new() } else { instructions(library) };
        let frame = OPEN.len() + instructions.len() + CLOSE.len();
        let (mut body, mut ids) = self.shortlist(library.host(), &chosen, HIT_BYTES.saturating_sub(frame));
        ids.extend(kept.iter().map(|offer| offer.record.id.clone()));
        let mut form = None;
        if choice.outcome != Outcome::Hit {
            let budget = library.setup.settings.hook.listing_bytes.min(room).saturating_sub(frame + body.len());
            let (text, served) = self.listing(library, choice, budget);
            body += &text;
            form = Some(served);
        }
        self.instructed |= !body.is_empty();
        let text = if body.is_empty() { body } else { [OPEN, &body, &instructions, CLOSE].concat() };
        Offered { text, ids, listing: form }
    }

    /// Tells a compacted conversation that there are skills to find.
    pub fn remind(&mut self, library: &Library) -> String {
        self.instructed = true;
        [OPEN, "Skills are offered with the requests that they fit. ", &instructions(library), CLOSE].concat()
    }

    /// Describes the leading skills and names the rest, in at most `room` bytes.
    fn shortlist(&mut self, host: Host, chosen: &[&Offer], room: usize) -> (String, Vec<String>) {
        let mut text = String::from("These skills may fit this request:\n");
        let mut room = room.saturating_sub(text.len() + ALSO.len());
        let (mut ids, mut named, mut is_news) = (Vec::new(), Vec::new(), false);
        // Names come first: a skill that is only named can still be loaded.
        let name_bytes = |record: &Record| inert_id(&record.id).len() + 2;
        let fits = |offer: &&&Offer| room.checked_sub(name_bytes(&offer.record)).map(|left| room = left).is_some();
        let chosen: Vec<&&Offer> = chosen.iter().take_while(fits).collect();
        for (place, Offer { record, candidate }) in chosen.into_iter().enumerate() {
            // One that the request or the settings ask for, and not just its words, is worth a line in any place.
            let most =
                DESCRIPTION_BYTES.get(place).or(DESCRIPTION_BYTES.last().filter(|_| candidate.via != Via::Match));
            let line = most.map(|&most| described(host, record, most, place == 0));
            // Room is spent on held skills too, so that a repeated request does not describe the next few.
            let line = line.filter(|line| line.len() <= room + name_bytes(record));
            room = line.as_ref().map_or(room, |line| room + name_bytes(record) - line.len());
            ids.push(record.id.clone());
            match line {
                _ if self.skills.holds(record) => {}
                Some(line) => {
                    text += &line;
                    self.skills.add(record);
                    is_news = true;
                }
                None if self.named.insert(record.id.clone()) => named.push(inert_id(&record.id)),
                None => {}
            }
        }
        if !named.is_empty() {
            text += &format!("{ALSO}{}\n", named.join(", "));
        }
        if is_news || !named.is_empty() { (text, ids) } else { (String::new(), ids) }
    }

    /// The registry in the richest form that fits `room`, once in a conversation.
    fn listing(&mut self, library: &Library, choice: &Choice, room: usize) -> (String, Form) {
        let all = choice.listed().count();
        if std::mem::replace(&mut self.listed, true) || all == 0 {
            return (String::new(), Form::Pointer);
        }
        let is_waiting = library.setup.mode() == Mode::Waiting;
        let is_unseen =
            |record: &&Record| !is_waiting && library.is_shrinkable(&record.id) && !self.skills.holds(record);
        let unseen: Vec<&Record> = choice.listed().filter(is_unseen).collect();
        let opening = format!("No skill stands out for this request. There are {all}");
        let pointer = (format!("{opening}.\n"), Form::Pointer);
        let lines =
            |form, body: String| Some((format!("{opening}{body}"), form)).filter(|(text, _)| text.len() <= room);
        if unseen.is_empty() {
            return pointer;
        }
        let is_small = unseen.iter().map(|record| record.line_size.bytes).sum::<u64>() <= room as u64;
        let descriptions = is_small.then(|| unseen.iter().map(|record| record.line()).collect::<String>());
        if let Some(served) =
            descriptions.and_then(|body| lines(Form::Descriptions, format!(". Those not described so far:\n{body}")))
        {
            unseen.iter().for_each(|record| self.skills.add(record));
            return served;
        }
        if library.host() == Host::ClaudeCode {
            // Its own listing still names every skill.
            return pointer;
        }
        let names: Vec<_> = unseen.iter().map(|record| inert_id(&record.id)).collect();
        let room_for_groups = room.saturating_sub(opening.len() + 80);
        lines(Form::Names, format!(". Those not listed so far, by name only: {}\n", names.join(", ")))
            .or_else(|| {
                lines(
                    Form::Groups,
                    format!(", too many to name here. By group: {}\n", groups(&unseen, room_for_groups)?),
                )
            })
            .unwrap_or(pointer)
    }
}

fn instructions(library: &Library) -> String {
    let command = library.setup.skills_command();
    let load = match library.host() {
        Host::Hermes => "Load one with skill_view before using it.".to_owned(),
        Host::ClaudeCode => "Load one with the Skill tool before using it.".to_owned(),
        Host::Codex | Host::Gemini => format!("Before using one, read it whole with `{command} load NAME`."),
    };
    format!("{load} For another need, run `{command} find \"WORDS\"`; `{command} list` prints them all.\n")
}

/// One line of a shortlist. Codex's models are used to reading a skill by its path.
pub(super) fn described(host: Host, record: &Record, most: usize, with_path: bool) -> String {
    let description = inert(&record.description);
    let end = description.floor_char_boundary(most);
    let shown = match description[..end].rfind(' ') {
        _ if end == description.len() => description.into_owned(),
        Some(space) if space > end * 3 / 4 => format!("{}…", &description[..space]),
        _ => format!("{}…", &description[..end]),
    };
    let mut line = format!("- {}: {shown}", inert_id(&record.id));
    if record.manual {
        line += if host == Host::ClaudeCode {
            " [manual: only the user can start it, by typing its /name]"
        } else {
            " [manual: use it only because the request names it]"
        };
    }
    if with_path && host == Host::Codex {
        line += &format!(" (file: {})", inert(&crate::text::one_line(&record.path)));
    }
    line + "\n"
}

/// The largest groups that fit `room`, with their counts. Skills in no folder are grouped by their first word.
fn groups(records: &[&Record], room: usize) -> Option<String> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for record in records {
        let group =
            record.group.as_deref().unwrap_or_else(|| record.id.split(['-', '_', ':']).next().unwrap_or_default());
        *counts.entry(group.split('/').next().unwrap_or_default()).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let (mut text, mut others) = (String::new(), 0);
    for (group, count) in counts {
        let item = format!("{} ({count}), ", inert_id(group));
        if text.len() + item.len() <= room { text += &item } else { others += count }
    }
    let named = text.strip_suffix(", ")?;
    Some(if others == 0 { named.to_owned() } else { format!("{named}, others ({others})") })
}
