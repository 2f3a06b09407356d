//! Routes every case, and says what each was offered and charged.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cases::{Case, CaseFile};
use crate::entry::{Entry, Kind};
use crate::error::Result;
use crate::index::{self, Counting, Index, Record};
use crate::route::{self, Outcome, Reason, compact};
use crate::router::{Request, Router};
use crate::source::Registry;

const RANKING_DEPTH: usize = 5;

/// The index of each case: the whole registry's, or its group's.
pub(crate) struct Registries {
    pub whole: Arc<Index>,
    groups: BTreeMap<String, Arc<Index>>,
    pub warnings: Vec<String>,
}

impl Registries {
    /// Fails on the first id, in any of the `lists` of a case, that its registry lacks.
    pub fn open(router: &Router, file: &CaseFile, lists: &[&str]) -> Result<Registries> {
        Registries::open_allowing(router, file, lists, &|_| false)
    }

    /// The same, but for ids that `may_lack` accepts.
    pub fn open_allowing(
        router: &Router,
        file: &CaseFile,
        lists: &[&str],
        may_lack: &dyn Fn(&str) -> bool,
    ) -> Result<Registries> {
        let (whole, health) = router.sound_index()?;
        let warnings = health.warnings.into_iter().chain(file.caveat.clone()).collect();
        let mut registries = Registries { whole, groups: BTreeMap::new(), warnings };
        let grouped = file.cases.iter().any(|case| case.group.is_some());
        let all = if grouped { router.read_registry()?.entries } else { Vec::new() };
        for case in &file.cases {
            if let Some(group) = case.group.as_ref().filter(|group| !registries.groups.contains_key(*group)) {
                let entries: Vec<Entry> = all.iter().filter(|entry| entry.group == case.group).cloned().collect();
                if entries.is_empty() {
                    return Err(file.error_at(
                        case,
                        group,
                        format!("no {} has the group {group:?}; correct it", router.kind),
                    ));
                }
                let index = router.assemble_fully(&Registry { entries, ..Registry::default() }, None, &|_| {})?;
                registries.groups.insert(group.clone(), Arc::new(index));
            }
            for id in lists.iter().flat_map(|list| case.list(list)) {
                if record_of(registries.of(case), &id).is_none() && !may_lack(&id) {
                    return Err(file.error_at(case, &id, unknown_id(router, case, &id)));
                }
            }
        }
        Ok(registries)
    }

    pub fn of(&self, case: &Case) -> &Arc<Index> {
        case.group.as_ref().and_then(|group| self.groups.get(group)).unwrap_or(&self.whole)
    }
}

fn record_of(index: &Index, id: &str) -> Option<Record> {
    index.named(id).ok()?.into_iter().map(|(_, record)| record).find(|record| record.id == id)
}

fn unknown_id(router: &Router, case: &Case, id: &str) -> String {
    match (router.find(id), &case.group) {
        (Ok((record, _)), Some(group)) if record.id == id => format!("{id:?} is not in the case's group {group:?}"),
        (Ok((record, _)), _) => format!("no {} has the id {id:?}; did you mean {}?", router.kind, record.id),
        (Err(error), _) => error.to_string(),
    }
}

/// What one case got.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CaseResult {
    pub id: String,
    pub query: String,
    pub required: Vec<String>,
    pub outcome: Outcome,
    pub reason: Option<Reason>,
    pub candidates: Vec<String>,
    /// Required, but in neither the shortlist nor a full listing that was served.
    #[serde(rename = "omitted")]
    pub missing: Vec<String>,
    /// Forbidden, but in the shortlist.
    pub forbidden: Vec<String>,
    #[serde(skip)]
    pub has_forbidden: bool,
    /// The start of the bare ranking.
    #[serde(skip)]
    pub ranking: Vec<String>,
    pub charged_bytes: u64,
    pub full_bytes: u64,
}

impl CaseResult {
    pub fn is_false_alarm(&self) -> bool {
        self.required.is_empty() && self.outcome == Outcome::Hit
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
        if self.is_false_alarm() {
            faults.push(format!("false alarm: offered {}", self.candidates.join(", ")));
        } else if !self.missing.is_empty() {
            faults.push(format!("omitted {}, and offered {}", self.missing.join(", "), self.candidates.join(", ")));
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

/// What a request costs: the text that is always there, what was served, and after an omission the full registry too.
pub(crate) fn charge(standing: u64, served: u64, omission: bool, full: u64) -> u64 {
    standing + served + if omission { full } else { 0 }
}

/// Routes the cases. `in_prompt` matches on the compact listing alone, and charges that text to every request.
pub(crate) fn run(
    router: &Router,
    registries: &Registries,
    cases: &[Case],
    in_prompt: bool,
) -> Result<Vec<CaseResult>> {
    let mut compacts = BTreeMap::new();
    for case in cases.iter().filter(|_| in_prompt) {
        if !compacts.contains_key(&case.group) {
            compacts.insert(case.group.clone(), Compact::of(router, registries.of(case))?);
        }
    }
    cases.par_iter().map(|case| run_case(router, registries.of(case), compacts.get(&case.group), case)).collect()
}

struct Compact {
    bytes: u64,
    index: Arc<Index>,
}

impl Compact {
    fn of(router: &Router, index: &Index) -> Result<Compact> {
        let text = compact::listing(index).map_err(|_| router.damaged())?;
        let records = index.records().map_err(|_| router.damaged())?;
        let entry = |(record, line): (&Record, &str)| Entry {
            id: record.id.clone(),
            kind: router.kind,
            name: record.id.clone(),
            description: line.get(crate::text::inert_id(&record.id).len()..).unwrap_or_default().to_owned(),
            ..Entry::default()
        };
        let entries: Vec<Entry> = records.iter().filter(|record| !record.manual).zip(text.lines()).map(entry).collect();
        let index =
            index::build_plain(router.kind, &entries, Counting::Estimate).map_err(|e| router.cannot_build(e))?;
        Ok(Compact { bytes: text.len() as u64, index: Arc::new(index) })
    }
}

fn run_case(router: &Router, index: &Arc<Index>, compact: Option<&Compact>, case: &Case) -> Result<CaseResult> {
    let (request, matcher) = (Request::new(&case.query), compact.map_or(index, |compact| &compact.index));
    let decision = router.decide_on(matcher, request)?;
    let (choice, totals) = (&decision.choice, index.meta().totals);
    let candidates: Vec<String> = choice.offers.iter().map(|offer| offer.record.id.clone()).collect();
    let is_served = |id: &String| candidates.contains(id) || choice.listed().any(|record| record.id == *id);
    let missing: Vec<String> = case.required.iter().filter(|id| !is_served(id)).cloned().collect();
    let bytes_of = |ids: &[String], size: fn(Record) -> u64| {
        ids.iter().filter_map(|id| record_of(index, id)).map(size).sum::<u64>()
    };
    let mut served = match (compact, choice.outcome) {
        (None, _) => router.put_into_words(&decision, request, false).cost.served_bytes,
        (Some(_), Outcome::Hit) => bytes_of(&candidates, |record| record.line_size.bytes),
        (Some(_), _) => totals.listing.bytes,
    };
    if router.kind == Kind::Tool {
        // The comparison is with every schema, so the schemas that the agent must then load count too.
        served += bytes_of(&case.required, |record| record.whole_size.bytes);
    }
    let ranking = route::search(matcher, &case.query, RANKING_DEPTH).map_err(|_| router.damaged())?;
    let standing = compact.map_or(0, |compact| compact.bytes);
    Ok(CaseResult {
        id: case.id.clone(),
        query: case.query.clone(),
        required: case.required.clone(),
        outcome: choice.outcome,
        reason: choice.reason,
        forbidden: case.forbidden.iter().filter(|id| candidates.contains(id)).cloned().collect(),
        has_forbidden: !case.forbidden.is_empty(),
        ranking: ranking.into_iter().map(|offer| offer.record.id).collect(),
        charged_bytes: charge(standing, served, !missing.is_empty(), totals.listing.bytes),
        full_bytes: totals.full.bytes,
        missing,
        candidates,
    })
}
