//! A run of cases, saved so that a later one can be compared with it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::files;
use crate::measure::eval::cases::CaseFile;
use crate::route::Outcome;
use crate::score::report::EvalReport;
use crate::score::run::{Caller, CaseResult};
use crate::state::stored;
use crate::store::Store;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Baseline {
    version: u32,
    pub(super) inputs: Inputs,
    pub(super) figures: BTreeMap<String, f64>,
    /// Every id, with whether the full listing shows it.
    pub(super) entries: BTreeMap<String, bool>,
    pub(super) cases: Vec<Served>,
}

/// What a run depended on. The hashes are SHA-256 of the content as read, so a file's layout and place do not count.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Inputs {
    pub skillroute: String,
    pub kind: String,
    pub in_prompt: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hint: bool,
    /// The API whose arrays were scored with `search_tools`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub with_search: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    pub cases: String,
    pub registry: String,
    pub settings: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Served {
    pub id: String,
    pub query: String,
    pub outcome: Outcome,
    pub candidates: Vec<String>,
    /// Required entries that were not served, forbidden ones that were, and a shortlist where none was called for.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub faults: BTreeSet<String>,
}

impl Baseline {
    pub fn of(store: &Store, file: &CaseFile, results: &[CaseResult], caller: Caller) -> Result<Baseline> {
        let entries = store.read_registry()?.entries;
        let cases = file.cases.iter().map(|case| {
            let sorted = |ids: &[String]| ids.iter().cloned().collect::<BTreeSet<_>>();
            digest(&(&case.query, sorted(&case.required), sorted(&case.forbidden), &case.group))
        });
        let mut cases: Vec<String> = cases.collect();
        cases.sort_unstable();
        let settings = &store.settings;
        let mut ranking = settings.ranking.key();
        // Only when there are any, so that earlier baselines stay comparable.
        if !settings.aliases.is_empty() {
            ranking += &digest(&settings.aliases);
        }
        let inputs = Inputs {
            skillroute: env!("CARGO_PKG_VERSION").to_owned(),
            kind: store.kind.to_string(),
            hint: matches!(caller, Caller::Hinted),
            with_search: if let Caller::Searching(format) = caller {
                Some(format!("{format:?}").to_lowercase())
            } else {
                None
            },
            in_prompt: matches!(caller, Caller::InPrompt),
            host: if let Caller::Host(id, _) = caller { Some(id.to_owned()) } else { None },
            cases: digest(&cases),
            registry: digest(&entries.iter().map(|entry| digest(&(&entry.id, &entry.whole))).collect::<Vec<_>>()),
            settings: digest(&(ranking, &settings.pin, &settings.exclude, &settings.requires, &store.recipe.model)),
        };
        Ok(Baseline {
            version: VERSION,
            inputs,
            figures: figures(results).into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect(),
            entries: entries.into_iter().map(|entry| (entry.id, !entry.manual)).collect(),
            cases: results.iter().map(Served::of).collect(),
        })
    }

    pub fn read(path: &Path) -> Result<Baseline> {
        let remedy = "write a baseline with `skillroute eval CASES --save FILE`";
        let absent = || Error::invalid(path, None, format!("does not exist; {remedy}"));
        let mut baseline: Baseline = stored::read(path, VERSION, remedy)?.ok_or_else(absent)?;
        // Not every release masked what it saved, and cases are paired by their query.
        baseline.cases.iter_mut().for_each(|case| case.query = crate::secrets::mask(&case.query).into_owned());
        Ok(baseline)
    }

    pub fn has(&self, id: &str) -> bool {
        self.entries.contains_key(id)
    }

    /// One case a line, so that a diff of two baselines shows which cases moved.
    pub fn save(&self, path: &Path) -> Result<()> {
        let head = serde_json::json!({"version": self.version, "inputs": self.inputs, "figures": self.figures, "entries": self.entries});
        let cases: Vec<String> = self.cases.iter().map(|case| format!("    {}", serde_json::json!(case))).collect();
        let head = format!("{head:#}");
        let open = head.trim_end_matches('}').trim_end();
        files::write_report(path, &format!("{open},\n  \"cases\": [\n{}\n  ]\n}}\n", cases.join(",\n")), "\"figures\":")
    }
}

impl Served {
    fn of(result: &CaseResult) -> Served {
        let missing = result.missing.iter().map(|id| format!("omitted {id}"));
        let forbidden = result.forbidden.iter().map(|id| format!("forbidden {id}"));
        Served {
            id: result.id.clone(),
            query: result.query.clone(),
            outcome: result.outcome,
            candidates: result.candidates.clone(),
            faults: missing.chain(forbidden).chain(result.is_false_alarm().then(|| "false alarm".to_owned())).collect(),
        }
    }
}

fn digest(content: &impl Serialize) -> String {
    files::sha256(&serde_json::to_vec(content).unwrap_or_default())
}

/// The figures that are counts. All others are shares.
pub(super) const COUNTS: [&str; 2] = ["failures", "bytes"];

/// Every figure that a change record can name.
pub(super) fn figures(results: &[CaseResult]) -> Vec<(&'static str, Option<f64>)> {
    let report = EvalReport::of(results);
    let shares = [
        ("recall", report.recall),
        ("shortlist_recall", report.shortlist_recall),
        ("recall_at_5", report.recall_at_5),
        ("complete", report.complete),
        ("unneeded", report.unneeded),
        ("forbidden", report.forbidden),
        ("false_alarms", report.false_alarms),
        ("hit_rate", report.hit_rate),
        ("load", report.load),
        ("load_on_hits", report.load_on_hits),
        ("load_on_misses", report.load_on_misses),
        ("fallback_overhead", report.fallback_overhead),
        ("net_saving", report.net_saving),
    ];
    let bytes = results.iter().map(|result| result.charged_bytes as f64).sum::<f64>() / results.len().max(1) as f64;
    let counts = COUNTS.into_iter().zip([Some(report.failures.len() as f64), Some(bytes)]);
    shares.into_iter().map(|(name, figure)| (name, figure.map(|figure| figure.value))).chain(counts).collect()
}
