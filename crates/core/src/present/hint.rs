//! Short answers for an agent that has the catalogue. They stay in its history, so nothing is said twice.

use super::catalogue::name;
use super::conversation::Conversation;
use super::entries::shortlist_heading;
use super::page::{CLOSE, OPEN, Presented, shortened};
use super::presenter::Presenter;
use super::surface::{Has, Wording};
use crate::index::Record;
use crate::route::{Choice, Offer, Outcome, Reason};
use crate::text::{inert, inert_id, one_line};

/// The most of a description that the first, the second and any further place gets.
const DESCRIPTION_BYTES: [usize; 3] = [300, 160, 100];

fn framed(body: &str) -> String {
    [OPEN, body, CLOSE.trim_end()].concat()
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
    framed(&format!("Further skills here, beside those in the catalogue: {}{more}\n", names.join(", ")))
}

impl Presenter<'_> {
    /// Nothing is said twice, yet what is said keeps its order: a runner-up must never pass for the best.
    pub fn hint(&self, choice: &mut Choice, conversation: &mut Conversation) -> Presented {
        let (mut text, mut is_news) = (shortlist_heading(choice.kind), false);
        for (place, Offer { record, candidate }) in choice.offers.iter_mut().enumerate() {
            candidate.repeated = conversation.holds(record);
            is_news |= !candidate.repeated;
            text += &match candidate.repeated || (self.surface.has)(record) == Has::Everything {
                true => format!("- {} (described earlier)\n", inert_id(&record.id)),
                false => self.described(record, DESCRIPTION_BYTES[place.min(2)], place == 0),
            };
            conversation.add(record);
        }
        if is_news { framed(&text).into() } else { Presented::default() }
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
