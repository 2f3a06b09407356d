//! Routing memories, which stays in shadow until it is promoted.
//!
//! In shadow the answer is made from the records alone, before the selector's result is looked at.

mod overrule;
mod select;
mod standing;
mod words;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use super::{Decision, Health, Request, Router};
use crate::entry::Kind;
use crate::error::Result;
use crate::index::{Damaged, Index, Record};
use crate::route::{Answer, Choice, Outcome, Reason};
use crate::state::conversation::Conversation;
use crate::state::ledger::RouteLine;
use crate::state::memory_turn::MemoryTurn;
use crate::state::shadow::Shadow;
use crate::state::{day_of, now_ms};
use select::{Occasion, Selection};

impl Router {
    pub(super) fn route_memory(&self, request: Request) -> Result<Answer> {
        let (live, notice) = self.standing();
        let (line, mut answer) = if live { self.route_live(request)? } else { self.route_in_shadow(request)? };
        answer.warnings.extend(notice);
        Ok(self.record(line, answer))
    }

    /// Live, the standing rules; in shadow, the full listing.
    pub(super) fn startup_memory(&self, request: Request) -> Result<Answer> {
        request.conversation.inspect(|id| Conversation::forget(&self.folder, id));
        let (live, notice) = self.standing();
        let (line, mut answer) = if live {
            let (started, (records, health)) = (Instant::now(), self.records()?);
            let choice = select::rules_alone(&records, &Occasion::now(request), &self.settings);
            self.serve_live(request, Selection::of(choice), health, started)
        } else {
            self.route_in_shadow(request.everything())?
        };
        answer.warnings.extend(notice);
        Ok(self.record(RouteLine { startup: true, memory: None, ..line }, answer))
    }

    pub(super) fn route_memory_on(&self, index: &Arc<Index>, request: Request) -> Result<Answer> {
        if self.memory_is_live() {
            return Ok(self.live_answer_on(index, request)?.0);
        }
        let mut decision = self.decide_on(index, request.everything())?;
        decision.choice.reason = Some(Reason::Shadow);
        Ok(self.put_into_words(&decision, request, false))
    }

    /// What a live route would answer, whether or not memory is live. For measuring, never for an agent.
    pub(crate) fn live_answer_on(&self, index: &Index, request: Request) -> Result<(Answer, MemoryTurn)> {
        let wish = self.wish(request)?;
        let selection = select::select(index, wish, &Occasion::now(request), &self.settings);
        Ok(self.try_on(request, selection.map_err(|Damaged| self.damaged())?))
    }

    fn try_on(&self, request: Request, mut selection: Selection) -> (Answer, MemoryTurn) {
        let text = words::render(&selection, &self.hints(request.conversation), words::Context::default());
        let turn = selection.take_turn(self.selector(), text.1);
        let decision =
            Decision { choice: selection.choice, health: Health::default(), index: None, started: Instant::now() };
        (decision.answer(text), turn)
    }

    fn route_in_shadow(&self, request: Request) -> Result<(RouteLine, Answer)> {
        let (started, wish, occasion) = (Instant::now(), self.wish(request)?, Occasion::now(request));
        let watches = self.settings.memory.shadow && !request.everything;
        let ask = |index: &Arc<Index>| {
            // Damage is passed on, so that the index gets repaired; a panic only costs the comparison.
            let watch =
                || select::select(index, wish, &occasion, &self.settings).map(|found| self.try_on(request, found));
            let watched = watches.then(|| catch_unwind(AssertUnwindSafe(watch)).ok()).flatten().transpose()?;
            Ok((index.records()?, Some(index.clone()), watched))
        };
        let ((records, index, watched), health) = self.consult(ask, |records, _| (records, None, None))?;
        let choice = Choice::everything(Kind::Memory, records, Some(Reason::Shadow));
        let decision = Decision { choice, health, index, started };
        let answer = self.put_into_words(&decision, request, false);

        let mut line = decision.ledger_line(request, &answer);
        if let Some((Answer { outcome, candidates, cost, .. }, turn)) = watched {
            let candidates = candidates.into_iter().map(|candidate| candidate.id).collect();
            (line.shadow, line.memory) = (Some(Shadow { outcome, candidates, cost }), Some(turn));
        }
        Ok((line, answer))
    }

    fn route_live(&self, request: Request) -> Result<(RouteLine, Answer)> {
        let (started, wish, occasion) = (Instant::now(), self.wish(request)?, Occasion::now(request));
        let listing = |records: Arc<[Record]>, reason| Selection::of(occasion.listing(&records, Some(reason)));
        let ask = |index: &Arc<Index>| select::select(index, wish, &occasion, &self.settings);
        let (selection, health) = self.consult(ask, listing)?;
        Ok(self.serve_live(request, selection, health, started))
    }

    fn serve_live(
        &self,
        request: Request,
        selection: Selection,
        health: Health,
        started: Instant,
    ) -> (RouteLine, Answer) {
        let mut decision = Decision { choice: selection.choice.clone(), health, index: None, started };
        let holds_listing = self.follow_conversation(request, &mut decision) && !request.everything;
        let context = words::Context { holds_listing, incomplete: decision.health.incomplete };
        let served = Selection { choice: decision.choice.clone(), left_out: selection.left_out.clone() };
        let answer = decision.answer(words::render(&served, &self.hints(request.conversation), context));
        // A fallback for a broken index, or on request, says nothing about the selector.
        let selected = answer.outcome != Outcome::Fallback || answer.reason == Some(Reason::Ambiguous);
        let memory = selected.then(|| self.try_on(request, selection).1);
        (RouteLine { memory, ..decision.ledger_line(request, &answer) }, answer)
    }
}

impl<'a> Occasion<'a> {
    fn now(request: Request<'a>) -> Occasion<'a> {
        let scope = request.scope.filter(|scope| !scope.trim().is_empty());
        Occasion { today: day_of(now_ms()), scope, everything: request.everything }
    }
}
