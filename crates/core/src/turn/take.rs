//! One request from start to end: get a snapshot, answer from it, and say what that cost.

use std::time::Instant;

use xxhash_rust::xxh3::xxh3_64;

use super::array::Served;
use super::memories::recall;
use super::request::{Ask, MemoryMode, Request};
use super::steps::Steps;
use crate::entry::Kind;
use crate::error::{Error, Result};
use crate::present::{Conversation, Presented, Surface};
use crate::route::background_terms::BackgroundTerms;
use crate::route::{self, Answer, Choice, Cost, Query};
use crate::state::learned;
use crate::state::ledger::RouteLine;
use crate::store::{Need, Repair, Store};

pub struct Turn {
    pub answer: Answer,
    /// The event, for the ledger or for a measurement.
    pub line: RouteLine,
    /// As it is once the agent has the answer.
    pub conversation: Conversation,
    pub choice: Choice,
    /// Some source could not be read.
    pub incomplete: bool,
}

/// Answers a request that follows `conversation`. It may repair the index, and writes nothing about the request.
pub fn take(store: &Store, request: Request, surface: &Surface, conversation: &Conversation) -> Result<Turn> {
    let started = Instant::now();
    if request.ask.is_for_array() && store.kind != Kind::Tool {
        let problem = format!("a tools array holds tools, and this routes {}; use the kind tool", store.kind.plural());
        return Err(Error::invalid(&store.folder, None, problem));
    }
    let phases = &store.settings.phases;
    let unknown = |name: &str| Error::UnknownPhase { name: name.to_owned(), known: phases.keys().cloned().collect() };
    let phase = request.phase.map(|name| phases.get(name).ok_or_else(|| unknown(name))).transpose()?;
    let today = &store.today();
    let background =
        BackgroundTerms { habits: &learned::habits(&store.folder, store.kind), ..BackgroundTerms::default() };
    let phase = phase.map_or(&[][..], Vec::as_slice);
    let query = Query {
        text: request.query,
        phase,
        with_pins: true,
        as_hint: request.ask.is_sparing(),
        today,
        background,
        withheld: &[],
    };
    // A search has no listing to fall back to, so it waits for a rebuild.
    let need = if request.ask.is_search_call() && store.repair != Repair::Never { Need::Index } else { Need::Answer };
    let (mut turn, health) =
        store.ask(need, |snapshot| answer(Steps { store, snapshot, request, query, surface }, conversation.clone()))?;
    (turn.answer.repaired, turn.line.repaired) = (health.repaired, health.repaired);
    turn.answer.warnings.splice(..0, health.warnings);
    turn.line.micros = started.elapsed().as_micros() as u64;
    Ok(turn)
}

fn answer(steps: Steps, mut conversation: Conversation) -> Result<Turn> {
    let Steps { store, snapshot, request, .. } = steps;
    let (choice, served) = if store.kind == Kind::Memory && request.memory != MemoryMode::Bare {
        recall(steps, &mut conversation)?
    } else {
        let mut choice = steps.choose()?;
        let served = steps.present(&mut choice, &mut conversation)?;
        (choice, served)
    };
    let Served { presented, catalogue, trace, full, tool_ids, hint, messages, tools, warnings, turn: array } = served;
    let (Presented { text, size, .. }, (shadow, memory)) = (presented, trace.unzip());
    let (outcome, reason) = (choice.outcome, choice.reason);
    let cost = Cost::new(size, full.unwrap_or(choice.totals.full));
    let line = RouteLine {
        reason,
        candidates: choice.offers.iter().map(|offer| offer.record.id.clone()).collect(),
        startup: request.ask == Ask::Catalogue,
        catalogue,
        shadow,
        memory,
        array,
        array_hash: request.ask.is_for_array().then(|| xxh3_64(tools.as_ref().unwrap_or(&text).as_bytes()) >> 16),
        ..RouteLine::new(store.kind, &route::bounded(request.query), request.conversation, outcome, cost)
    };
    let candidates = choice.offers.iter().map(|offer| offer.candidate.clone()).collect();
    let confidence = route::rounded(choice.confidence);
    let answer = Answer {
        outcome,
        reason,
        candidates,
        confidence,
        text,
        hint,
        messages,
        tools,
        tool_ids,
        cost,
        repaired: None,
        warnings,
    };
    Ok(Turn { answer, line, conversation, choice, incomplete: snapshot.health.incomplete })
}
