//! Routing memories, which stays in shadow until it is promoted.
//!
//! In shadow the answer is made from the records alone, before the selector's result is looked at.

mod beside;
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
use crate::route::render::Hints;
use crate::route::{Answer, Choice, Outcome, Reason};
use crate::state::conversation::Conversation;
use crate::state::labels::Judgement;
use crate::state::ledger::RouteLine;
use crate::state::memory_turn::{LeftOut, MemoryTurn};
use crate::state::shadow::Shadow;
use crate::state::{day_of, now_ms};
pub(crate) use beside::Beside;
use select::{Occasion, Selection};

/// The ledger keeps this much of a project's name or folder.
const SCOPE_CHARS: usize = 1_024;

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
            return Ok(self.select_on(index, request, &Occasion::now(request))?.0);
        }
        let mut decision = self.decide_on(index, request.everything())?;
        decision.choice.reason = Some(Reason::Shadow);
        Ok(self.put_into_words(&decision, request, false))
    }

    /// What the selector would choose on this day, whether or not memory is live. For measuring, never for an agent.
    pub(crate) fn memory_turn_on(&self, index: &Index, request: Request, day: &str) -> Result<MemoryTurn> {
        Ok(self.select_on(index, request, &Occasion { today: day.to_owned(), ..Occasion::now(request) })?.1)
    }

    /// A turn names only the withheld memories that matched. This adds those that a judgement asks about, so that a
    /// full listing is neither blamed nor credited for what it left out.
    pub(crate) fn note_withheld(turn: &mut MemoryTurn, records: &[Record], judgement: &Judgement, day: &str) {
        let occasion = Occasion { today: day.to_owned(), scope: turn.scope.as_deref(), everything: false };
        let asked = |record: &&Record| judgement.names(&record.id) && turn.is_listing() && turn.reaches(&record.id);
        let withheld = |record: &Record| Some(LeftOut { id: record.id.clone(), why: occasion.objection(record)? });
        let withheld: Vec<LeftOut> = records.iter().filter(asked).filter_map(withheld).collect();
        turn.left_out.extend(withheld);
    }

    /// A warning for one who loads a memory that is no longer current, since its own text need not say so.
    pub(super) fn warn_if_outdated(record: &Record) -> Option<String> {
        Occasion::now(Request::default()).objection(record)?;
        Some(format!("{} is no longer current{}", record.id, record.facts.as_ref()?.remark()))
    }

    /// `list` would show outdated memories too, and other projects'.
    fn live_hints(&self, request: Request) -> Hints {
        let scope =
            request.scope.map(|scope| format!(" --scope={}", crate::text::shell_word(scope))).unwrap_or_default();
        let list = format!("`skillroute route --all{}{scope}`", self.flags());
        self.hints.clone().unwrap_or_else(|| Hints { list, ..self.hints(request.conversation) })
    }

    fn select_on(&self, index: &Index, request: Request, occasion: &Occasion) -> Result<(Answer, MemoryTurn)> {
        let selection = select::select(index, self.wish(request)?, occasion, &self.settings);
        Ok(self.try_on(request, selection.map_err(|Damaged| self.damaged())?))
    }

    fn try_on(&self, request: Request, mut selection: Selection) -> (Answer, MemoryTurn) {
        let text = words::render(&selection, &self.live_hints(request), words::Context::default());
        let scope = Occasion::now(request).scope.map(|scope| crate::text::start_of(scope, SCOPE_CHARS).to_owned());
        let turn = MemoryTurn { scope, ..selection.take_turn(self.selector(), text.1) };
        let decision =
            Decision { choice: selection.choice, health: Health::default(), index: None, started: Instant::now() };
        (decision.answer(text), turn)
    }

    fn route_in_shadow(&self, request: Request) -> Result<(RouteLine, Answer)> {
        let (wish, occasion) = (self.wish(request)?, Occasion::now(request));
        self.list_and_watch(request, |index| select::select(index, wish, &occasion, &self.settings))
    }

    fn list_and_watch(
        &self,
        request: Request,
        selector: impl Fn(&Index) -> Result<Selection, Damaged>,
    ) -> Result<(RouteLine, Answer)> {
        let started = Instant::now();
        let watches = self.settings.memory.shadow && !request.everything;
        let ask = |index: &Arc<Index>| {
            // Damage is passed on, so that the index gets repaired; a panic only costs the comparison.
            let watch = || selector(index).map(|found| self.try_on(request, found));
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
        let answer = decision.answer(words::render(&served, &self.live_hints(request), context));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Source;

    #[test]
    fn a_selector_that_panics_costs_only_the_comparison() {
        let folder = tempfile::tempdir().unwrap();
        let memories = Source::memory(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/memories"));
        let (router, request) = (Router::new(folder.path(), Kind::Memory, [memories]), Request::new("hotel limit"));
        let (watched, sound) = router.route_in_shadow(request).unwrap();
        let (unwatched, failed) = router.list_and_watch(request, |_| panic!("a bug in the selector")).unwrap();
        assert_eq!(failed.text, sound.text);
        assert!(watched.shadow.is_some() && unwatched.shadow.is_none());
    }
}
