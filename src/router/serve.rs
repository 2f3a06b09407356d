//! A route from start to end: choose, leave out what the conversation holds, put it into words, record it.

use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;

use super::{Health, Request, Router};
use crate::entry::Kind;
use crate::error::{Error, Result};
use crate::index::{Damaged, Index};
use crate::route::render::{self, Context};
use crate::route::{self, Answer, Choice, Cost, Outcome, Reason, Wish, compact};
use crate::source::tool::{self, ToolFormat};
use crate::state::conversation::Conversation;
use crate::state::ledger::{self, Line, RouteLine};
use crate::text::Size;

/// A choice, with how it came about.
pub(crate) struct Decision {
    pub choice: Choice,
    pub health: Health,
    /// `None` when the choice was made from the sources.
    pub index: Option<Arc<Index>>,
    pub started: Instant,
}

impl Decision {
    /// The stored size of a fixed line, or else an estimate.
    pub fn size_of(&self, line: &str) -> Size {
        self.index.as_ref().map_or_else(|| Size::estimate(line), |index| index.size_of(line))
    }

    /// The answer in which `text` serves this choice.
    pub fn answer(&self, (text, size): (String, Size)) -> Answer {
        Answer {
            outcome: self.choice.outcome,
            reason: self.choice.reason,
            candidates: self.choice.offers.iter().map(|offer| offer.candidate.clone()).collect(),
            text,
            cost: Cost::new(size, self.choice.totals.full),
            repaired: self.health.repaired,
            warnings: self.health.warnings.clone(),
        }
    }

    /// The ledger's line for that answer.
    pub fn ledger_line(&self, request: Request, answer: &Answer) -> RouteLine {
        RouteLine {
            reason: answer.reason,
            candidates: answer.candidates.iter().map(|candidate| candidate.id.clone()).collect(),
            micros: self.started.elapsed().as_micros() as u64,
            repaired: answer.repaired,
            ..RouteLine::new(self.choice.kind, request.query, request.conversation, answer.outcome, answer.cost)
        }
    }
}

impl Router {
    /// Serves a shortlist for the request, or the full listing when it cannot tell, and logs the cost.
    ///
    /// Trouble with the index or the ledger never fails a route; it shows in the answer's `reason` and `warnings`.
    pub fn route<'a>(&self, request: impl Into<Request<'a>>) -> Result<Answer> {
        let request = request.into();
        if self.kind == Kind::Memory {
            return self.route_memory(request);
        }
        let mut decision = self.decide(request)?;
        let holds_listing = self.follow_conversation(request, &mut decision) && !request.everything;
        let answer = self.put_into_words(&decision, request, holds_listing);
        Ok(self.record(decision.ledger_line(request, &answer), answer))
    }

    /// Like [`Router::route`], but the answer's text is a JSON array of tool definitions, ready to send to a model.
    ///
    /// A miss or a fallback gives every tool. The array is always whole, since each model call needs its own.
    pub fn route_tools<'a>(&self, request: impl Into<Request<'a>>, format: ToolFormat) -> Result<Answer> {
        let request = request.into();
        let decision = self.decide(request)?;
        let offered = decision.choice.offers.iter().map(|offer| &offer.record);
        let records: Vec<_> = offered.chain(decision.choice.listed()).collect();
        let definitions = self.read_each(&records)?;
        let reshaped = |(record, definition): (&&crate::index::Record, &String)| {
            tool::reshape(definition, &tool::callable_name(&record.id, format), format)
        };
        let text = Value::Array(records.iter().zip(&definitions).map(reshaped).collect()).to_string() + "\n";
        let stored: Size = records.iter().map(|record| record.whole_size).sum();
        let size = Size { bytes: text.len() as u64, estimated: true, ..stored };
        let mut answer = decision.answer((text, size));
        if answer.outcome != Outcome::Hit {
            // An API's shape drops annotations and icons, which is no saving of ours.
            answer.cost = Cost::new(size, size);
        }
        Ok(self.record(decision.ledger_line(request, &answer), answer))
    }

    /// What to give an agent before any request: the pinned entries, and every id with a few keywords.
    pub fn startup(&self, conversation: Option<&str>) -> Result<Answer> {
        let request = Request { conversation, ..Request::default() };
        if self.kind == Kind::Memory {
            return self.startup_memory(request);
        }
        let started = Instant::now();
        let ask = |index: &Arc<Index>| {
            let (offers, totals) = (route::pinned(index, &self.settings)?, index.meta().totals);
            let choice =
                Choice { kind: self.kind, outcome: Outcome::Hit, reason: None, offers, everything: None, totals };
            Ok((choice, Some(compact::listing(index)?)))
        };
        let everything = |records, reason| (Choice::everything(self.kind, records, Some(reason)), None);
        let ((choice, compact), health) = self.consult(ask, everything)?;
        let mut decision = Decision { choice, health, index: None, started };
        conversation.inspect(|id| Conversation::forget(&self.folder, id));
        self.follow_conversation(request, &mut decision);
        let answer = match compact {
            Some(compact) => decision.answer(render::render_startup(
                self.kind,
                &decision.choice.offers,
                &compact,
                &self.hints(conversation),
            )),
            None => self.put_into_words(&decision, request, false),
        };
        Ok(self.record(RouteLine { startup: true, ..decision.ledger_line(request, &answer) }, answer))
    }

    /// Checks, repairs and chooses. It writes nothing about the request.
    pub(crate) fn decide(&self, request: Request) -> Result<Decision> {
        let started = Instant::now();
        let wish = self.wish(request)?;
        let ask = |index: &Arc<Index>| Ok((self.choose(index, request, wish)?, Some(index.clone())));
        let without_index =
            |records, reason| (route::choose_without_index(self.kind, records, request.query, reason), None);
        let ((choice, index), health) = self.consult(ask, without_index)?;
        Ok(Decision { choice, health, index, started })
    }

    /// Chooses from an index that [`Router::sound_index`] gave, with no further check.
    pub(crate) fn decide_on(&self, index: &Arc<Index>, request: Request) -> Result<Decision> {
        let started = Instant::now();
        let choice = self.choose(index, request, self.wish(request)?).map_err(|Damaged| self.damaged())?;
        Ok(Decision { choice, health: Health::default(), index: Some(index.clone()), started })
    }

    /// The answer that [`Router::route`] gives from such an index, leaving no trace.
    pub(crate) fn route_on(&self, index: &Arc<Index>, request: Request) -> Result<Answer> {
        if self.kind == Kind::Memory {
            return self.route_memory_on(index, request);
        }
        Ok(self.put_into_words(&self.decide_on(index, request)?, request, false))
    }

    fn choose(&self, index: &Index, request: Request, wish: Wish) -> Result<Choice, Damaged> {
        if request.everything {
            return Ok(Choice::everything(self.kind, index.records()?, Some(Reason::Requested)));
        }
        route::choose(index, wish, &self.settings)
    }

    pub(super) fn wish<'a>(&'a self, request: Request<'a>) -> Result<Wish<'a>> {
        let phases = &self.settings.phases;
        let unknown =
            |name: &str| Error::UnknownPhase { name: name.to_owned(), known: phases.keys().cloned().collect() };
        let phase = request.phase.map(|name| phases.get(name).ok_or_else(|| unknown(name))).transpose()?;
        Ok(Wish { query: request.query, phase: phase.map_or(&[], Vec::as_slice), with_pins: true })
    }

    /// Marks repeats, and notes the choice as given. Returns whether it is a full listing that was given before.
    pub(crate) fn follow_conversation(&self, request: Request, decision: &mut Decision) -> bool {
        let Some(id) = request.conversation else { return false };
        let before = Conversation::read(&self.folder, id, self.kind);
        before.mark_repeats(&mut decision.choice);
        let mut after = before.clone();
        after.add_choice(&decision.choice);
        if after != before {
            decision
                .health
                .warnings
                .extend(after.write(&self.folder, id, self.kind).err().map(|error| error.to_string()));
        }
        before.holds_listing(&decision.choice)
    }

    pub(crate) fn put_into_words(&self, decision: &Decision, request: Request, holds_listing: bool) -> Answer {
        let context = Context { holds_listing, pinned: &self.settings.pin, incomplete: decision.health.incomplete };
        let hints = self.hints(request.conversation);
        decision.answer(render::render(&decision.choice, &hints, context, &|line| decision.size_of(line)))
    }

    /// Appends to the ledger. A failure becomes one of the answer's warnings.
    pub(crate) fn record(&self, line: RouteLine, mut answer: Answer) -> Answer {
        answer.warnings.extend(self.log(Line::Route(Box::new(line))));
        answer
    }

    /// Returns a warning if the line could not be written.
    pub(crate) fn log(&self, line: Line) -> Option<String> {
        let is_evidence = matches!(&line, Line::Load(load) if load.kind == Kind::Memory);
        match self.logs.then(|| ledger::append(&self.folder, line, &self.settings.ledger))? {
            Ok(()) => is_evidence.then(|| self.review_promotion()).flatten(),
            Err(error) => Some(format!("this was not logged: {error}")),
        }
    }

    pub(crate) fn damaged(&self) -> Error {
        Error::invalid(&self.index_path(), None, "changed while it was in use; try again")
    }
}
