//! A turn of memories. They have a selector of their own, which only watches until it is promoted.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::array::Served;
use super::request::{Ask, MemoryMode};
use super::steps::Steps;
use crate::entry::Kind;
use crate::error::Result;
use crate::index::{Record, Totals};
use crate::memory::{self, Occasion};
use crate::present::{self, Conversation, Form, Has, Presented, Presenter, Wording};
use crate::route::{Choice, Cost, Offer, Outcome, Reason, Via};
use crate::state::host_turn::TextSize;
use crate::state::ledger::{Shadow, Standing};
use crate::state::memory_turn::MemoryTurn;
use crate::text;

struct Memories<'a> {
    steps: Steps<'a>,
    occasion: Occasion<'a>,
    /// What the agent has without us: every memory but those of other users.
    own: Arc<[Record]>,
    /// Those of them that hold here and now.
    current: Arc<[Record]>,
    rules: Vec<Offer>,
    /// A host sends its own memories, and no catalogue of ours.
    is_in_host: bool,
}

pub(super) fn recall(steps: Steps, conversation: &mut Conversation) -> Result<(Choice, Served)> {
    let Steps { store, snapshot, request, .. } = steps;
    let (day, is_live) = match request.memory {
        MemoryMode::LiveOn(day) => (Some(day), true),
        MemoryMode::InHost { may_serve } => (None, may_serve && memory::is_live(store)),
        _ => (None, memory::is_live(store)),
    };
    let occasion = Occasion::new(day, request.scope);
    let own = only(&snapshot.records()?, |record| !record.belongs_to_another(occasion.scope));
    let current = only(&own, |record| occasion.admits(record));
    let (rules, is_in_host) =
        (memory::rules(&current, &store.settings), matches!(request.memory, MemoryMode::InHost { .. }));
    if request.conversation.is_some() && !is_in_host && matches!(request.ask, Ask::Hint | Ask::Shortlist) {
        conversation.asked = Some(memory::asked(snapshot.contents.as_deref().ok(), request.query, occasion.scope));
    }
    let memories = Memories { steps, occasion, own, current, rules, is_in_host };
    if is_live { memories.live(conversation) } else { memories.in_shadow(conversation) }
}

fn only(records: &Arc<[Record]>, keeps: impl Fn(&Record) -> bool) -> Arc<[Record]> {
    if records.iter().all(&keeps) { records.clone() } else { records.iter().filter(|it| keeps(it)).cloned().collect() }
}

impl<'a> Memories<'a> {
    fn live(&self, conversation: &mut Conversation) -> Result<(Choice, Served)> {
        let mut choice = self.choose()?;
        let turn = self.is_evidence().then(|| self.turn(&choice));
        let presented = self.present(&mut choice, conversation);
        let trace = turn.map(|turn| (shadow(&choice, &presented), turn));
        let catalogue = self.catalogue(&presented, self.standing());
        Ok((choice, Served { presented, catalogue, trace, ..Served::default() }))
    }

    /// The agent gets what it would have got without us: at start-up or from a plain route, and so nothing from a hint.
    fn in_shadow(&self, conversation: &mut Conversation) -> Result<(Choice, Served)> {
        let Steps { store, request, .. } = self.steps;
        // Only an agent that was given everything at start-up really has what the selector would have added.
        let imagined = if self.has_catalogue() { conversation } else { &mut Conversation::default() };
        let trace = || {
            let mut choice = self.choose()?;
            let (turn, presented) = (self.turn(&choice), self.present(&mut choice, imagined));
            Ok((shadow(&choice, &presented), turn))
        };
        let trace = if self.is_evidence() && store.settings.memory.shadow { watch(trace)? } else { None };
        let mut choice = Choice::everything(Kind::Memory, self.own.clone(), Some(Reason::Shadow));
        let presented = match request.ask {
            Ask::Hint => Presented::default(),
            _ => self.presenter().entries(&mut choice, &mut Conversation::default()),
        };
        let whole = Standing { form: Form::Descriptions, size: choice.totals.full.into() };
        Ok((choice, Served { catalogue: self.catalogue(&presented, whole), presented, trace, ..Served::default() }))
    }

    fn choose(&self) -> Result<Choice> {
        let Steps { store, snapshot, request, query, .. } = self.steps;
        let listing = |reason| Choice::everything(Kind::Memory, self.current.clone(), reason);
        let choice = match &snapshot.contents {
            _ if request.ask == Ask::Catalogue => Choice::hit(Kind::Memory, self.rules.clone(), Totals::default()),
            Err((_, reason)) => listing(Some(*reason)),
            Ok(_) if request.ask.is_for_all() => listing(Some(Reason::Requested)),
            Ok(index) => {
                let mut choice = memory::select(index, query, &self.occasion, &store.settings)?;
                for Offer { record, .. } in choice.offers.iter_mut().filter(|offer| offer.record.is_cut()) {
                    // A note that cannot be read just now is still served by its opening.
                    let whole = store.read_each(&[record]).unwrap_or_default().concat();
                    memory::show_what_matched(record, &whole, request.query);
                }
                match (request.ask, choice.outcome) {
                    (Ask::Hint, _) => {}
                    (_, Outcome::Hit) => memory::add(&mut choice, self.rules.clone()),
                    _ => choice.everything = Some(self.current.clone()),
                }
                choice
            }
        };
        Ok(Choice { totals: Totals::of(Kind::Memory, &self.own), ..choice })
    }

    fn present(&self, choice: &mut Choice, conversation: &mut Conversation) -> Presented {
        let (presenter, is_small) = (self.presenter(), present::is_small(&self.current));
        match self.steps.request.ask {
            Ask::Catalogue => presenter.memory_catalogue(&self.current, &self.rules, conversation),
            Ask::Hint if self.is_in_host || choice.everything.is_none() => self.hint(choice, is_small, conversation),
            _ => {
                choice.everything = choice.everything.take().or(is_small.then(|| self.current.clone()));
                presenter.memories(choice, conversation)
            }
        }
    }

    fn hint(&self, choice: &Choice, is_small: bool, conversation: &mut Conversation) -> Presented {
        // Where the conversation was served its catalogue, it is known what has been added to the store since.
        let is_presumed = self.has_catalogue() && !conversation.has_catalogue;
        let is_new = |record: &Record| (self.steps.surface.has)(record) == Has::Nothing && !conversation.holds(record);
        let matched = choice.offers.iter().filter(|offer| offer.candidate.via != Via::Pin);
        let matched = matched.filter(|offer| !(is_presumed && is_small) || offer.record.manual);
        let new: Vec<&Offer> =
            matched.chain(self.rules.iter().filter(|_| !is_presumed)).filter(|it| is_new(&it.record)).collect();
        if self.is_in_host && new.is_empty() && choice.outcome != Outcome::Hit {
            let unseen = self.current.iter().filter(|record| is_new(record)).count();
            return self.presenter().memory_pointer(unseen, conversation);
        }
        self.presenter().memory_hint(new, conversation)
    }

    fn has_catalogue(&self) -> bool {
        self.steps.request.ask == Ask::Hint && !self.is_in_host
    }

    fn catalogue(&self, presented: &Presented, expected: Standing) -> Option<Standing> {
        let served = Standing { size: presented.size.into(), ..expected };
        (self.steps.request.ask == Ask::Catalogue).then_some(served).or(self.has_catalogue().then_some(expected))
    }

    /// About what the live catalogue takes. A hint is not worth writing it for.
    fn standing(&self) -> Standing {
        if present::is_small(&self.current) {
            return Standing { form: Form::Descriptions, size: Totals::of(Kind::Memory, &self.current).full.into() };
        }
        let rules: text::Size = self.rules.iter().map(|rule| rule.record.line_size).sum();
        Standing { form: Form::Groups, size: TextSize::from(rules) + TextSize::of_english(present::ACCOUNT_BYTES) }
    }

    /// A fallback for a broken index, or on request, says nothing of the selector.
    fn is_evidence(&self) -> bool {
        matches!(self.steps.request.ask, Ask::Hint | Ask::Shortlist) && self.steps.snapshot.contents.is_ok()
    }

    /// The choice as it is judged. That a small store is sent whole is no credit to the selector, since stores grow.
    fn turn(&self, choice: &Choice) -> MemoryTurn {
        let rules = if choice.everything.is_some() { &[][..] } else { &self.rules };
        MemoryTurn {
            hint: self.steps.request.ask == Ask::Hint,
            catalogue: self.has_catalogue().then(|| self.standing().size),
            ..memory::trace(choice, rules, &self.occasion, memory::selector(self.steps.store))
        }
    }

    fn presenter(&self) -> Presenter<'a> {
        let Steps { store, request, .. } = self.steps;
        // Every conversation gets the same catalogue.
        let conversation = request.conversation.filter(|_| request.ask != Ask::Catalogue);
        let mut presenter = Presenter { wording: store.wording(conversation), ..self.steps.presenter() };
        if store.own_wording().is_none() {
            // Without the scope these would show other users' memories, and `list` shows outdated ones too.
            let scope = request.scope.map(|scope| format!(" --scope={}", text::shell_word(scope))).unwrap_or_default();
            let flags = store.flags() + &scope;
            presenter.wording = Wording::commands(&flags, conversation);
            presenter.wording.list = format!("`skillroute route --all{flags}`");
        }
        presenter
    }
}

fn shadow(choice: &Choice, presented: &Presented) -> Shadow {
    let candidates = choice.offers.iter().map(|offer| offer.record.id.clone()).collect();
    Shadow { outcome: choice.outcome, candidates, cost: Cost::new(presented.size, choice.totals.full) }
}

/// Runs a selector in shadow. Damage is passed on, so that the index gets repaired; a panic only costs the comparison.
fn watch<T>(selector: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
    catch_unwind(AssertUnwindSafe(selector)).ok().transpose()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    #[test]
    fn a_selector_that_panics_costs_only_the_comparison() {
        assert!(matches!(watch::<()>(|| panic!("a bug in the selector")), Ok(None)));
        assert!(matches!(watch::<()>(|| Err(Error::Damaged)), Err(Error::Damaged)));
    }
}
