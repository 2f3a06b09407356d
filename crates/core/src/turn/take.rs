//! One request from start to end: choose, put it into words, and say what that cost.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use super::array::{Arrays, Served};
use super::request::{MemoryMode, Request};
use super::standing::{Carried, write_catalogue};
use crate::clock::{day_of, now_ms};
use crate::entry::Kind;
use crate::error::{Error, Result};
use crate::memory::{self, Occasion};
use crate::present::{Conversation, Form, Presented, Presenter, Shape, Surface, Wording, catalogue};
use crate::route::talk::Talk;
use crate::route::{self, Answer, Choice, Cost, Outcome, Query, Reason};
use crate::state::host_turn::TextSize;
use crate::state::learned;
use crate::state::ledger::{RouteLine, Shadow, Standing};
use crate::state::memory_turn::MemoryTurn;
use crate::store::{Need, Repair, Snapshot, Store};
use crate::text::Size;
use crate::{secrets, text};

pub struct Turn {
    pub answer: Answer,
    /// The event, for the ledger or for a measurement.
    pub line: RouteLine,
    /// As it is once the agent has the answer.
    pub conversation: Conversation,
    pub choice: Choice,
    /// How a brief answer served the registry.
    pub form: Option<Form>,
    /// Some source could not be read.
    pub incomplete: bool,
}

/// Answers a request that follows `conversation`. It may repair the index, and writes nothing about the request.
pub fn take(store: &Store, request: Request, surface: &Surface, conversation: &Conversation) -> Result<Turn> {
    let started = Instant::now();
    if matches!(surface.shape, Shape::Schemas(_)) && store.kind != Kind::Tool {
        let problem = format!("a tools array holds tools, and this routes {}; use the kind tool", store.kind.plural());
        return Err(Error::invalid(&store.folder, None, problem));
    }
    let phases = &store.settings.phases;
    let unknown = |name: &str| Error::UnknownPhase { name: name.to_owned(), known: phases.keys().cloned().collect() };
    let phase = request.phase.map(|name| phases.get(name).ok_or_else(|| unknown(name))).transpose()?;
    let has_catalogue = if matches!(surface.shape, Shape::Schemas(_)) { request.with_search } else { request.as_hint };
    let as_hint = has_catalogue && !request.everything && store.kind != Kind::Memory;
    let today = &day_of(now_ms());
    let talk = Talk { habits: &learned::habits(&store.folder, store.kind), ..Talk::default() };
    let phase = phase.map_or(&[][..], Vec::as_slice);
    let query = Query { text: request.query, phase, with_pins: true, as_hint, today, talk };
    let chooser = match request.memory {
        _ if store.kind != Kind::Memory => Chooser::Ranking,
        MemoryMode::Bare => Chooser::Ranking,
        MemoryMode::LiveOn(day) => Chooser::Selector(Some(day)),
        MemoryMode::Gated if memory::is_live(store) => Chooser::Selector(None),
        MemoryMode::Gated | MemoryMode::Shadow => Chooser::Shadow,
    };
    // A search has no listing to fall back to, so it waits for a rebuild.
    let need = if request.is_search_call && store.repair != Repair::Never { Need::Index } else { Need::Answer };
    let (mut turn, health) = store
        .ask(need, |snapshot| Steps { store, snapshot, request, query, surface, chooser }.run(conversation.clone()))?;
    (turn.answer.repaired, turn.line.repaired) = (health.repaired, health.repaired);
    turn.answer.warnings.splice(..0, health.warnings);
    turn.line.micros = started.elapsed().as_micros() as u64;
    Ok(turn)
}

#[derive(Clone, Copy, PartialEq)]
enum Chooser<'a> {
    Ranking,
    /// Memory's own, as on the day given or else today.
    Selector(Option<&'a str>),
    /// Nobody: the agent gets every memory.
    Shadow,
}

#[derive(Clone, Copy)]
struct Steps<'a> {
    store: &'a Store,
    snapshot: &'a Snapshot,
    request: Request<'a>,
    query: Query<'a>,
    surface: &'a Surface<'a>,
    chooser: Chooser<'a>,
}

impl Steps<'_> {
    fn run(&self, mut conversation: Conversation) -> Result<Turn> {
        let Steps { store, snapshot, request, .. } = *self;
        // An earlier release, or other settings, may have kept more.
        conversation.previous = secrets::excerpt(&conversation.previous, store.settings.ledger.query_chars);
        let mut choice = self.choose(self.query)?;
        let is_vague = choice.outcome == Outcome::Miss || choice.reason == Some(Reason::Ambiguous);
        if is_vague && request.is_follow_up && !conversation.previous.is_empty() {
            choice =
                self.choose(Query { text: &format!("{}\n{}", conversation.previous, request.query), ..self.query })?;
        } else if self.surface.shape == Shape::Brief {
            conversation.previous = secrets::excerpt(request.query, store.settings.ledger.query_chars);
        }
        let (shadow, memory) = self.evidence(&choice)?;
        let (Presented { text, size, dropped, form }, served) = match self.surface.shape {
            Shape::Schemas(format) => {
                Arrays { store, snapshot, request, format }.serve(&mut choice, &mut conversation)?
            }
            _ => (self.present(&mut choice, &mut conversation)?, Served::default()),
        };
        let Served { full, tool_ids, tools, warnings, catalogue, turn: array } = served;
        let full = full.unwrap_or(choice.totals.full);
        let (outcome, reason, cost) = (choice.outcome, choice.reason, Cost::new(size, full));
        let line = RouteLine {
            reason,
            candidates: ids_of(&choice).filter(|id| !dropped.contains(id)).collect(),
            startup: request.startup,
            catalogue: catalogue.or_else(|| self.standing(&choice, form, size)),
            array,
            shadow,
            memory,
            ..RouteLine::new(store.kind, &route::bounded(request.query), request.conversation, outcome, cost)
        };
        let candidates = choice.offers.iter().map(|offer| offer.candidate.clone()).collect();
        let confidence = (f64::from(choice.confidence) * 1e3).round() / 1e3;
        let answer =
            Answer { outcome, reason, candidates, confidence, text, tools, tool_ids, cost, repaired: None, warnings };
        Ok(Turn { answer, line, conversation, choice, form, incomplete: snapshot.health.incomplete })
    }

    fn choose(&self, query: Query) -> Result<Choice> {
        let Steps { store: Store { kind, settings, .. }, snapshot, request, .. } = *self;
        let everything = |reason| Ok(Choice::everything(*kind, snapshot.records()?, Some(reason)));
        match (self.chooser, &snapshot.contents) {
            (Chooser::Shadow, _) => everything(Reason::Shadow),
            (Chooser::Selector(day), contents) => {
                let occasion = Occasion::new(day, request.scope);
                Ok(match contents {
                    _ if request.startup => memory::rules_alone(&snapshot.records()?, &occasion, settings),
                    Err((records, reason)) => occasion.listing(records, Some(*reason)),
                    Ok(index) if request.everything => occasion.listing(&index.records()?, Some(Reason::Requested)),
                    Ok(index) => memory::select(index, query, &occasion, settings)?,
                })
            }
            (_, Err((records, reason))) => Ok(route::choose_without_index(*kind, records.clone(), query.text, *reason)),
            (_, Ok(index)) if request.startup => {
                Ok(Choice::hit(*kind, route::pinned(index, settings)?, index.meta().totals))
            }
            (_, Ok(_)) if request.everything => everything(Reason::Requested),
            (_, Ok(index)) => Ok(route::choose(index, query, settings)?),
        }
    }

    fn present(&self, choice: &mut Choice, conversation: &mut Conversation) -> Result<Presented> {
        let Steps { store, snapshot, surface, .. } = *self;
        let presenter = Presenter {
            surface,
            wording: &self.wording(),
            pinned: &store.settings.pin,
            incomplete: snapshot.health.incomplete,
            size_of: &|line| snapshot.size_of(line),
        };
        Ok(match (self.chooser, surface.shape) {
            // In shadow the agent gets exactly what it would have got without us.
            (Chooser::Shadow, Shape::Whole(repeats)) => {
                presenter.entries(choice, &mut Conversation::default(), repeats)
            }
            (Chooser::Shadow, _) => Presented::default(),
            (Chooser::Selector(_), Shape::Brief) => presenter.new_memories(choice, conversation),
            (Chooser::Selector(_), _) => presenter.memories(choice, conversation),
            _ if self.request.startup => {
                // It describes the pinned entries, so a shortlist need not.
                choice.offers.iter().for_each(|offer| conversation.add(&offer.record));
                let records = snapshot.records()?;
                let listed: Vec<_> = records.iter().filter(|record| !record.manual).collect();
                write_catalogue(
                    store,
                    &listed,
                    Carried { postscript: &presenter.gap(store.kind), ..Carried::default() },
                )
            }
            _ if self.query.as_hint => presenter.hint(choice, conversation),
            (Chooser::Ranking, Shape::Whole(repeats)) => presenter.entries(choice, conversation, repeats),
            (Chooser::Ranking, Shape::Brief) => presenter.brief(choice, conversation),
            (Chooser::Ranking, _) => presenter.found(choice, conversation),
        })
    }

    /// The catalogue that the agent has. A hint is not worth reading the records for, so its line holds a guess.
    fn standing(&self, choice: &Choice, form: Option<Form>, size: Size) -> Option<Standing> {
        if self.request.startup {
            return form.map(|form| Standing { form, size: size.into() });
        }
        let (form, bytes) = catalogue::expected(choice.totals, self.store.settings.catalogue.budget_bytes);
        self.query.as_hint.then(|| Standing { form, size: TextSize::of_english(bytes) })
    }

    fn wording(&self) -> Wording {
        let Steps { store, request, .. } = *self;
        let mut wording = store.wording(request.conversation);
        if matches!(self.chooser, Chooser::Selector(_)) && store.own_wording().is_none() {
            // `list` would show outdated memories too, and other projects'.
            let scope = request.scope.map(|scope| format!(" --scope={}", text::shell_word(scope))).unwrap_or_default();
            wording.list = format!("`skillroute route --all{}{scope}`", store.flags());
        }
        wording
    }

    /// What the ledger keeps about memory's selector. A fallback for a broken index, or on request, says nothing of it.
    fn evidence(&self, choice: &Choice) -> Result<(Option<Shadow>, Option<MemoryTurn>)> {
        let Steps { store, snapshot, request, .. } = *self;
        match self.chooser {
            _ if request.startup || request.everything || snapshot.contents.is_err() => Ok((None, None)),
            Chooser::Selector(day) => Ok((None, Some(self.weigh(choice.clone(), day)?.1))),
            Chooser::Shadow if store.settings.memory.shadow => {
                let live = Steps { chooser: Chooser::Selector(None), ..*self };
                Ok(watch(|| live.weigh(live.choose(self.query)?, None))?.unzip())
            }
            _ => Ok((None, None)),
        }
    }

    /// Sizes a choice of memories as a conversation's first.
    fn weigh(&self, mut choice: Choice, day: Option<&str>) -> Result<(Shadow, MemoryTurn)> {
        let size =
            Steps { surface: &Surface::default(), ..*self }.present(&mut choice, &mut Conversation::default())?.size;
        let occasion = Occasion::new(day, self.request.scope);
        let cost = Cost::new(size, choice.totals.full);
        let shadow = Shadow { outcome: choice.outcome, candidates: ids_of(&choice).collect(), cost };
        Ok((shadow, memory::trace(&choice, size.bytes, &occasion, memory::selector(self.store))))
    }
}

fn ids_of(choice: &Choice) -> impl Iterator<Item = String> {
    choice.offers.iter().map(|offer| offer.record.id.clone())
}

/// Runs a selector in shadow. Damage is passed on, so that the index gets repaired; a panic only costs the comparison.
fn watch<T>(selector: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
    catch_unwind(AssertUnwindSafe(selector)).ok().transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selector_that_panics_costs_only_the_comparison() {
        assert!(matches!(watch::<()>(|| panic!("a bug in the selector")), Ok(None)));
        assert!(matches!(watch::<()>(|| Err(Error::Damaged)), Err(Error::Damaged)));
    }
}
