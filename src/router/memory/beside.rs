//! Routing memories for a host's hook. The host goes on sending its own memory, so all that we serve is extra.

use std::sync::Arc;
use std::time::Instant;

use super::select::{self, Occasion, Selection};
use super::words;
use crate::error::Result;
use crate::index::{Index, Record};
use crate::route::{Answer, Choice, Cost, Outcome, Reason, Via};
use crate::router::{Decision, Request, Router};
use crate::state::conversation::Conversation;
use crate::state::host_turn::HostTurn;
use crate::state::ledger::RouteLine;
use crate::state::memory_turn::{LeftOut, Why};
use crate::text::Size;

/// What the host does with memory by itself, and what it lets us add.
pub(crate) struct Beside<'a> {
    pub host: &'a str,
    /// Whether the host puts this memory into every request.
    pub is_sent: &'a dyn Fn(&Record) -> bool,
    /// The most bytes to serve. With none, the choice is only recorded, even once it is promoted.
    pub room: usize,
    /// The conversation has been told of the memories that it does not have.
    pub has_pointer: bool,
}

impl Router {
    /// Records a choice for the request. The answer's text is empty unless memory is live and there is something new.
    pub(crate) fn route_memory_beside(&self, request: Request, beside: &Beside) -> Result<Answer> {
        let (live, notice) = self.standing();
        let (line, mut answer) = if live && beside.room > 0 {
            self.route_live_beside(request, beside)?
        } else {
            let (line, answer) = self.route_in_shadow(request)?;
            (line, Answer { text: String::new(), ..answer })
        };
        answer.warnings.extend(notice);
        Ok(self.record(line, answer))
    }

    fn route_live_beside(&self, request: Request, beside: &Beside) -> Result<(RouteLine, Answer)> {
        let (started, wish, occasion) = (Instant::now(), self.wish(request)?, Occasion::now(request));
        let listing = |records: Arc<[Record]>, reason| Selection::of(occasion.listing(&records, Some(reason)));
        let ask = |index: &Arc<Index>| select::select(index, wish, &occasion, &self.settings);
        let (selection, health) = self.consult(ask, listing)?;
        let mut decision = Decision { choice: selection.choice.clone(), health, index: None, started };

        let mut held =
            request.conversation.map(|id| Conversation::read(&self.folder, id, self.kind)).unwrap_or_default();
        let is_new = |record: &Record| !(beside.is_sent)(record) && !held.holds(record);
        let (text, served) = match decision.choice.outcome {
            Outcome::Hit => self.news(&selection, &is_new, beside.room),
            _ if beside.has_pointer => Default::default(),
            _ => (self.pointer(decision.choice.listed().filter(|record| is_new(record)).count()), Vec::new()),
        };
        if let Some(id) = request.conversation.filter(|_| !served.is_empty()) {
            served.iter().for_each(|record| held.add(record));
            decision
                .health
                .warnings
                .extend(held.write(&self.folder, id, self.kind).err().map(|error| error.to_string()));
        }

        let size = Size::estimate(&text);
        let answer = Answer { cost: Cost::new(size, Size::default()), ..decision.answer((text, size)) };
        let selected = answer.outcome != Outcome::Fallback || answer.reason == Some(Reason::Ambiguous);
        let memory = selected.then(|| self.try_on(request, selection).1);
        let turn =
            HostTurn { name: beside.host.to_owned(), injected: size.into(), mid_turn: true, ..HostTurn::default() };
        Ok((RouteLine { memory, host: Some(turn), ..decision.ledger_line(request, &answer) }, answer))
    }

    /// The block for the chosen memories that are new, and those that it holds. What does not fit is named, never cut.
    fn news(&self, selection: &Selection, is_new: &dyn Fn(&Record) -> bool, room: usize) -> (String, Vec<Record>) {
        let offers = selection.choice.offers.iter().filter(|offer| is_new(&offer.record)).cloned().collect();
        let choice = Choice { offers, ..selection.choice.clone() };
        let mut new = Selection { choice, left_out: selection.left_out.clone() };
        while !new.choice.offers.is_empty() || new.left_out.len() > selection.left_out.len() {
            let text = words::render(&new, &self.hints(None), words::Context::default()).0;
            if text.len() <= room {
                return (text, new.choice.offers.into_iter().map(|offer| offer.record).collect());
            }
            // Standing rules come last in a selection, and are the last to go.
            let weakest = new.choice.offers.iter().rposition(|offer| offer.candidate.via != Via::Pin);
            let Some(at) = weakest.or(new.choice.offers.len().checked_sub(1)) else { break };
            new.left_out.insert(0, LeftOut { id: new.choice.offers.remove(at).record.id, why: Why::NoRoom });
        }
        Default::default()
    }

    fn pointer(&self, unseen: usize) -> String {
        if unseen == 0 {
            return String::new();
        }
        format!("No memory stands out for this request; {unseen} more can be read with {}.\n", self.hints(None).list)
    }
}
