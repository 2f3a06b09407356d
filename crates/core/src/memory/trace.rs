//! What the ledger keeps of the selector's choice, for labels to be judged against.

use super::labels::Judgement;
use super::occasion::Occasion;
use crate::index::Record;
use crate::route::{Choice, LeftOut, Offer, Via};
use crate::state::memory_turn::MemoryTurn;
use crate::text;

/// Of a project's name or folder.
const SCOPE_CHARS: usize = 1_024;

/// `rules` are those that the agent has with this choice.
pub fn trace(choice: &Choice, rules: &[Offer], occasion: &Occasion, selector: String) -> MemoryTurn {
    let chosen = || choice.offers.iter().filter(|offer| offer.candidate.via != Via::Pin);
    let sent = chosen().chain(rules).map(|offer| &offer.record).chain(choice.listed());
    let bytes: u64 = sent.map(|record| record.line_size.bytes).sum();
    MemoryTurn {
        selector,
        scope: occasion.scope.map(|scope| text::start_of(scope, SCOPE_CHARS).to_owned()),
        chosen: chosen().map(|offer| offer.record.id.clone()).collect(),
        rules: rules.iter().map(|rule| rule.record.id.clone()).collect(),
        left_out: choice.left_out.clone(),
        load: (1e3 * bytes as f64 / choice.totals.full.bytes.max(1) as f64).round() / 1e3,
        memories: choice.totals.listed as usize,
        ..MemoryTurn::default()
    }
}

/// A turn names only the withheld memories that matched. This adds those that a judgement asks about, so that a full
/// listing is neither blamed nor credited for what it left out.
pub fn note_withheld(turn: &mut MemoryTurn, records: &[Record], judgement: &Judgement, day: &str) {
    let occasion = Occasion::new(Some(day), turn.scope.as_deref());
    let asked = |record: &&Record| judgement.names(&record.id) && turn.is_listing() && turn.reaches(&record.id);
    let withheld = |record: &Record| Some(LeftOut { id: record.id.clone(), why: occasion.objection(record)? });
    let withheld: Vec<LeftOut> = records.iter().filter(asked).filter_map(withheld).collect();
    turn.left_out.extend(withheld);
}

/// A warning for one who loads a memory that is no longer current, since its own text need not say so.
pub fn warn_if_outdated(record: &Record) -> Option<String> {
    let facts = record.facts.as_ref()?;
    Occasion::new(None, None).objection(record)?;
    Some(format!("{} is no longer current{}", record.id, facts.remark()))
}
