//! Answers that join a host's history. They are sent again with every later request, so nothing is said twice.

use super::catalogue::name;
use super::conversation::Conversation;
use super::entries::shortlist_heading;
use super::page::{CLOSE, Form, OPEN, Presented, groups, shortened};
use super::presenter::Presenter;
use super::surface::{Has, Wording};
use crate::index::Record;
use crate::route::{Choice, Offer, Outcome, Reason, Via};
use crate::text::{inert, inert_id, one_line};

const ALSO: &str = "Also: ";
/// The most of a description that each place in a shortlist gets. Further places are only named: they are
/// seldom right, and a request that needs no skill tends to have the longest list.
const DESCRIPTION_BYTES: [usize; 5] = [300, 160, 100, 80, 80];

fn framed(body: &str, instructions: &str) -> String {
    [OPEN, body, instructions, CLOSE.trim_end()].concat()
}

fn instructions(Wording { load, route, list, host_loads, .. }: &Wording) -> String {
    let load = match host_loads {
        true => format!("Load one with {load} before using it."),
        false => format!("Before using one, read it whole with {load}."),
    };
    format!("{load} For another need, run {route}; {list} prints them all.\n")
}

/// Tells a compacted conversation that there are skills to find.
pub fn reminder(wording: &Wording, conversation: &mut Conversation) -> String {
    conversation.instructed = true;
    framed("Skills are offered with the requests that they fit. ", &instructions(wording))
}

/// Names the skills that a conversation's catalogue lacks, or as many as fit `room`.
pub fn further_names(records: &[&Record], wording: &Wording, room: usize) -> String {
    let mut left = room.saturating_sub(300 + wording.list.len());
    let fits = |name: &String| left.checked_sub(name.len() + 2).map(|rest| left = rest).is_some();
    let names: Vec<String> = records.iter().map(|record| name(record)).take_while(fits).collect();
    let more = match records.len() - names.len() {
        0 => String::new(),
        more => format!(", and {more} more that {} prints", wording.list),
    };
    framed(&format!("Further skills here, beside those in the catalogue: {}{more}\n", names.join(", ")), "")
}

fn given_earlier(record: &Record) -> String {
    format!("- {} (described earlier)\n", inert_id(&record.id))
}

impl Presenter<'_> {
    /// Nothing is said twice, yet what is said keeps its order: a runner-up must never pass for the best.
    pub fn hint(&self, choice: &mut Choice, conversation: &mut Conversation) -> Presented {
        let (mut text, mut is_news) = (shortlist_heading(choice.kind), false);
        for (place, Offer { record, candidate }) in choice.offers.iter_mut().enumerate() {
            candidate.repeated = conversation.holds(record);
            is_news |= !candidate.repeated;
            text += &match candidate.repeated || (self.surface.has)(record) == Has::Everything {
                true => given_earlier(record),
                false => self.described(record, DESCRIPTION_BYTES[place.min(2)], place == 0),
            };
            conversation.add(record);
        }
        if is_news { framed(&text, "").into() } else { Presented::default() }
    }

    pub fn brief(&self, choice: &Choice, conversation: &mut Conversation) -> Presented {
        let instructions = if conversation.instructed { String::new() } else { instructions(self.wording) };
        let frame = framed("", &instructions).len();
        let (mut body, dropped) =
            self.shortlist(choice, conversation, self.surface.shortlist_bytes.saturating_sub(frame));
        let room = self.surface.listing_bytes.saturating_sub(frame + body.len());
        let listing = (choice.outcome != Outcome::Hit).then(|| self.listing_once(choice, conversation, room));
        body.extend(listing.iter().map(|(text, _)| text.as_str()));
        conversation.instructed |= !body.is_empty();
        let text = if body.is_empty() { body } else { framed(&body, &instructions) };
        Presented { dropped, form: listing.map(|(_, form)| form), ..text.into() }
    }

    /// The agent has asked, so all that was found is described.
    pub fn found(&self, choice: &Choice, conversation: &mut Conversation) -> Presented {
        let mut text = String::new();
        for Offer { record, .. } in &choice.offers {
            text += &self.described(record, DESCRIPTION_BYTES[0], true);
            conversation.add(record);
        }
        match choice.reason {
            _ if choice.outcome == Outcome::Hit => {}
            None | Some(Reason::Ambiguous) => {
                text += &format!("No {} stands out. Try other words, or {}.\n", choice.kind, self.wording.list);
            }
            // It asked for all, or a sandbox keeps the index from being rebuilt.
            Some(_) => text.extend(choice.listed().map(Record::line)),
        }
        text.into()
    }

    /// Describes the leading entries and names the rest, in at most `room` bytes. Also returns the ids that did not fit.
    fn shortlist(&self, choice: &Choice, conversation: &mut Conversation, room: usize) -> (String, Vec<String>) {
        let heading = shortlist_heading(choice.kind);
        let mut room = room.saturating_sub(heading.len() + ALSO.len());
        let mut chosen: Vec<&Offer> =
            choice.offers.iter().filter(|offer| (self.surface.has)(&offer.record) < Has::Everything).collect();
        // Names come first: a skill that is only named can still be loaded.
        let name_bytes = |record: &Record| inert_id(&record.id).len() + 2;
        let fits = |offer: &&&Offer| room.checked_sub(name_bytes(&offer.record)).map(|left| room = left).is_some();
        let dropped = chosen.split_off(chosen.iter().take_while(fits).count());
        let (mut text, mut named) = (String::new(), Vec::new());
        // A runner-up must never pass for the best.
        let best = choice.offers.first().map(|offer| &offer.record);
        let best = best.filter(|best| conversation.holds(best) || (self.surface.has)(best) == Has::Everything);
        let heading = heading + &best.map(given_earlier).unwrap_or_default();
        room = room.saturating_sub(best.map_or(0, |best| given_earlier(best).len()));
        for (place, Offer { record, candidate }) in chosen.into_iter().enumerate() {
            // One that the request or the settings ask for, and not just its words, is worth a line in any place.
            let most =
                DESCRIPTION_BYTES.get(place).or(DESCRIPTION_BYTES.last().filter(|_| candidate.via != Via::Match));
            let line = most.map(|&most| self.described(record, most, place == 0));
            // Room is spent on held skills too, so that a repeated request does not describe the next few.
            let line = line.filter(|line| line.len() <= room + name_bytes(record));
            room = line.as_ref().map_or(room, |line| room + name_bytes(record) - line.len());
            match line {
                _ if conversation.holds(record) => {}
                Some(line) => {
                    text += &line;
                    conversation.add(record);
                }
                None if conversation.named.insert(record.id.clone()) => named.push(inert_id(&record.id)),
                None => {}
            }
        }
        if !named.is_empty() {
            text += &format!("{ALSO}{}\n", named.join(", "));
        }
        let dropped = dropped.iter().map(|offer| offer.record.id.clone()).collect();
        (if text.is_empty() { text } else { heading + &text }, dropped)
    }

    /// The registry in the richest form that fits `room`, once in a conversation.
    fn listing_once(&self, choice: &Choice, conversation: &mut Conversation, room: usize) -> (String, Form) {
        let all = choice.listed().count();
        if std::mem::replace(&mut conversation.listed, true) || all == 0 {
            return (String::new(), Form::Pointer);
        }
        let has = self.surface.has;
        let unseen: Vec<&Record> =
            choice.listed().filter(|record| has(record) < Has::Line && !conversation.holds(record)).collect();
        let opening = match choice.reason {
            None | Some(Reason::Ambiguous) => format!("No skill stands out for this request. There are {all}"),
            Some(_) => format!("The skill index is being rebuilt, so this request was not looked up. There are {all}"),
        };
        let pointer = (format!("{opening}.\n"), Form::Pointer);
        let lines =
            |form, body: String| Some((format!("{opening}{body}"), form)).filter(|(text, _)| text.len() <= room);
        let is_small = unseen.iter().map(|record| record.line_size.bytes).sum::<u64>() <= room as u64;
        let descriptions = (is_small && !unseen.is_empty()).then(|| unseen.iter().map(|record| record.line()));
        let described =
            |all| lines(Form::Descriptions, format!(". Those not described so far:\n{}", String::from_iter(all)));
        if let Some(served) = descriptions.and_then(described) {
            unseen.iter().for_each(|record| conversation.add(record));
            return served;
        }
        if unseen.iter().all(|record| has(record) == Has::Name) {
            return pointer;
        }
        let names: Vec<_> = unseen.iter().map(|record| inert_id(&record.id)).collect();
        let by_group = || {
            let groups = groups(&unseen, room.saturating_sub(opening.len() + 80))?;
            lines(Form::Groups, format!(", too many to name here. By group: {groups}\n"))
        };
        lines(Form::Names, format!(". Those not listed so far, by name only: {}\n", names.join(", ")))
            .or_else(by_group)
            .unwrap_or(pointer)
    }

    fn described(&self, record: &Record, most: usize, with_path: bool) -> String {
        let mut line = format!("- {}: {}", inert_id(&record.id), shortened(&inert(&record.description), most));
        line += match (record.manual, self.wording.only_user_starts_manual) {
            (false, _) => "",
            (true, true) => " [manual: only the user can start it, by typing its /name]",
            (true, false) => " [manual: use it only because the request names it]",
        };
        if with_path && self.wording.shows_path {
            line += &format!(" (file: {})", inert(&one_line(&record.path)));
        }
        line + "\n"
    }
}
