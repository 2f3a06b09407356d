//! Routes every case, and says what each was offered and charged.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::case::Case;
use super::registries::{Registries, record_of};
use super::stats::Hints;
use crate::cost::{Charge, Priced, PromptCache};
use crate::entry::Entry;
use crate::error::{Error, Result};
use crate::index::{self, Counting, Record};
use crate::present::{Conversation, Surface, compact};
use crate::route::{Cost, Outcome, Reason};
use crate::settings::price::Prices;
use crate::source::tool::ToolFormat;
use crate::state::ledger::{Line, LoadLine, RouteLine};
use crate::state::requests::Log;
use crate::store::Store;
use crate::text::Size;
use crate::turn::{self, Ask, MemoryMode, Request, Turn};

const RANKING_DEPTH: usize = 5;

/// What one case got.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CaseResult {
    /// As given, or else its number.
    pub id: String,
    /// With secrets masked.
    pub query: String,
    /// The ids that it needs.
    pub required: Vec<String>,
    /// What was served.
    pub outcome: Outcome,
    /// Set for a fallback.
    pub reason: Option<Reason>,
    /// The ids offered, best first.
    pub candidates: Vec<String>,
    /// Required, but in neither the shortlist nor a listing of descriptions that was served.
    #[serde(rename = "omitted")]
    pub missing: Vec<String>,
    /// Forbidden, but in the shortlist.
    pub forbidden: Vec<String>,
    #[serde(skip)]
    pub(super) has_forbidden: bool,
    #[serde(skip)]
    pub(super) is_partial: bool,
    /// The start of the bare ranking.
    #[serde(skip)]
    #[doc(hidden)]
    pub ranking: Vec<String>,
    #[serde(skip)]
    pub(super) hints: Hints,
    #[serde(skip)]
    pub(super) priced: Priced,
    /// What the agent read, a catalogue and the cost of omissions included.
    pub charged_bytes: u64,
    /// What it would have read without routing.
    pub full_bytes: u64,
}

#[doc(hidden)]
impl CaseResult {
    pub fn needs_nothing(&self) -> bool {
        self.required.is_empty() && !self.is_partial
    }

    pub fn is_false_alarm(&self) -> bool {
        self.needs_nothing() && self.outcome == Outcome::Hit
    }

    /// The shortlist alone was not right: it lacked an entry, held a forbidden one, or was not called for.
    pub fn is_failure(&self) -> bool {
        self.is_false_alarm()
            || !self.forbidden.is_empty()
            || self.required.iter().any(|id| !self.candidates.contains(id))
    }

    /// Why it is a failure, in words.
    pub fn faults(&self) -> Vec<String> {
        let mut faults = Vec::new();
        let omitted = if self.hints.requests > 0 { "no hint for" } else { "omitted" };
        if self.is_false_alarm() {
            faults.push(format!("false alarm: offered {}", self.candidates.join(", ")));
        } else if !self.missing.is_empty() && self.candidates.is_empty() {
            faults.push(format!("{}: {omitted} {}", self.outcome, self.missing.join(", ")));
        } else if !self.missing.is_empty() {
            faults.push(format!("{omitted} {}, and offered {}", self.missing.join(", "), self.candidates.join(", ")));
        } else if self.outcome != Outcome::Hit {
            faults.push(format!("{}: only the full listing had {}", self.outcome, self.required.join(", ")));
        }
        if !self.forbidden.is_empty() {
            faults.push(format!("offered the forbidden {}", self.forbidden.join(", ")));
        }
        faults
    }

    pub fn load(&self) -> f64 {
        self.charged_bytes as f64 / self.full_bytes.max(1) as f64
    }
}

/// The events of a conversation with one prompt, after which the agent loads these entries.
pub type FirstPrompt<'a> = dyn Fn(&Store, &str, &[Record]) -> Result<Vec<Line>> + Sync + 'a;

/// Whose agent the cases are put to.
#[derive(Clone, Copy)]
pub enum Caller<'a> {
    /// One that reads the text of a plain `route`.
    Route,
    /// One that has the catalogue, and gets hints.
    Hinted,
    /// One that gets a tools array with `search_tools`, and searches for the names of those that it lacks.
    Searching(ToolFormat),
    /// One that matches on the compact listing alone, and carries that text in every request.
    InPrompt,
    /// A host's, by its id.
    Host(&'a str, &'a FirstPrompt<'a>),
}

pub fn run(registries: &Registries, cases: &[Case], caller: Caller) -> Result<Vec<CaseResult>> {
    let (mut compacts, mut catalogues) = (BTreeMap::new(), BTreeMap::new());
    for (group, store) in BTreeMap::from_iter(cases.iter().map(|case| (&case.group, registries.of(case)))) {
        if let Caller::InPrompt = caller {
            compacts.insert(group, Compact::of(store)?);
        } else if let Caller::Hinted = caller {
            catalogues.insert(group, first_turn(store, Request::default().asking(Ask::Catalogue))?.line);
        }
    }
    let run = |case: &Case| {
        let (store, compact) = (registries.of(case), compacts.get(&case.group));
        let needed: Vec<Record> = case.required.iter().filter_map(|id| record_of(store, id)).collect();
        let load = |record: &Record| Line::Load(LoadLine::new(store.kind, &record.id, None, record.whole_size));
        let with_loads =
            |lines: Vec<RouteLine>| lines.into_iter().map(Line::from).chain(needed.iter().map(load)).collect();
        let events = match caller {
            Caller::Host(_, first_prompt) => first_prompt(store, &case.query, &needed)?,
            Caller::Searching(format) => with_loads(searched(store, format, &case.query, &needed)?),
            Caller::Hinted => with_loads(vec![catalogues[&case.group].clone(), routed(store, Ask::Hint, &case.query)?]),
            Caller::InPrompt => with_loads(vec![compacts[&case.group].routed(store, &case.query)?]),
            Caller::Route => with_loads(vec![routed(store, Ask::Shortlist, &case.query)?]),
        };
        let mut result = judge(compact.map_or(store, |compact| &compact.store), case, &needed, events)?;
        // The compact listing is charged as served, yet it stands in the cached part.
        let Prices { cache_read, cache_write } = store.settings.price;
        result.priced.with -= compact.map_or(0.0, |compact| (cache_write - cache_read) * compact.size.o200k as f64);
        Ok(result)
    };
    cases.par_iter().map(run).collect()
}

struct Compact {
    size: Size,
    /// Over the compact listing's lines.
    store: Store,
}

impl Compact {
    fn of(store: &Store) -> Result<Compact> {
        let (text, records) = (compact::listing(&*store.index()?)?, store.records()?.0);
        let entry = |(record, line): (&Record, &str)| Entry {
            id: record.id.clone(),
            kind: store.kind,
            name: record.id.clone(),
            description: line.get(crate::text::inert_id(&record.id).len()..).unwrap_or_default().to_owned(),
            ..Entry::default()
        };
        let entries: Vec<Entry> = records.iter().filter(|record| !record.manual).zip(text.lines()).map(entry).collect();
        let index = index::build_plain(store.kind, &entries, Counting::Estimate).map_err(|e| store.cannot_build(e))?;
        Ok(Compact { size: Size::estimate(&text), store: store.frozen_at(Arc::new(index)) })
    }

    /// Such an agent reads the real lines of what it picked, with no words of ours around them.
    fn routed(&self, real: &Store, query: &str) -> Result<RouteLine> {
        let (line, totals) = (routed(&self.store, Ask::Shortlist, query)?, real.index()?.meta().totals);
        let picked = line.candidates.iter().filter_map(|id| record_of(real, id)).map(|record| record.line_size);
        let read = if line.outcome == Outcome::Hit { picked.sum() } else { totals.listing };
        Ok(RouteLine { cost: Cost::new(self.size + read, totals.full), ..line })
    }
}

fn first_turn(store: &Store, request: Request) -> Result<Turn> {
    turn::take(store, request, &Surface::default(), &Conversation::default())
}

fn routed(store: &Store, ask: Ask, query: &str) -> Result<RouteLine> {
    Ok(first_turn(store, Request { memory: MemoryMode::Bare, ask, ..Request::new(query) })?.line)
}

fn searched(store: &Store, format: ToolFormat, query: &str, needed: &[Record]) -> Result<Vec<RouteLine>> {
    let first = first_turn(store, Request::new(query).with_search().tools(format))?;
    let is_held = |id: &&str| first.answer.tool_ids.values().any(|held| held == id);
    let lacking: Vec<&str> = needed.iter().map(|record| record.id.as_str()).filter(|id| !is_held(id)).collect();
    if lacking.is_empty() {
        return Ok(vec![first.line]);
    }
    let search = Request { query: &lacking.join(","), ask: Ask::SearchCall(format), ..Request::default() };
    Ok(vec![first.line, turn::take(store, search, &Surface::default(), &first.conversation)?.line])
}

fn judge(store: &Store, case: &Case, needed: &[Record], events: Vec<Line>) -> Result<CaseResult> {
    let mut log = Log::default();
    events.into_iter().for_each(|event| log.push(event));
    let request = log.requests.last().ok_or(Error::Damaged)?;
    let (route, charge) = (&request.route, Charge::of(request));
    // No listing has an entry that is manual, or gone.
    let is_listable = |id: &String| needed.iter().any(|record| record.id == *id && !record.manual);
    let is_missing = |id: &&String| {
        !route.candidates.contains(id)
            && (request.omitted.contains(id) || request.unhinted.contains(id) || !is_listable(id))
    };
    let ranking = store.search(&case.query, RANKING_DEPTH)?.0;
    let mut hints = Hints::default();
    hints.count(request);
    Ok(CaseResult {
        hints,
        priced: PromptCache::price_warm(store.settings.price, request),
        id: case.id.clone(),
        query: crate::secrets::mask(&case.query).into_owned(),
        required: case.required.clone(),
        outcome: route.outcome,
        reason: route.reason,
        candidates: route.candidates.clone(),
        missing: case.required.iter().filter(is_missing).cloned().collect(),
        forbidden: case.forbidden.iter().filter(|id| route.candidates.contains(id)).cloned().collect(),
        has_forbidden: !case.forbidden.is_empty(),
        is_partial: case.is_partial,
        ranking: ranking.into_iter().map(|offer| offer.record.id).collect(),
        charged_bytes: charge.total().bytes.unsigned_abs(),
        full_bytes: charge.full.bytes.unsigned_abs(),
    })
}
