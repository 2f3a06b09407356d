//! A run of cases, saved so that a later one can be compared with it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::files;
use crate::measure::eval::finding::Finding;
use crate::measure::eval::review::Review;
use crate::metrics::case::Case;
use crate::metrics::report::EvalReport;
use crate::metrics::run::{Caller, CaseResult};
use crate::route::Outcome;
use crate::state::{learned, stored};
use crate::store::Store;

const VERSION: u32 = 2;
/// The length of a hash that only tells one text from another.
const SHORT: usize = 12;

pub(super) type Figures = BTreeMap<String, f64>;

#[derive(Serialize, Deserialize)]
pub(crate) struct Baseline {
    version: u32,
    pub(super) inputs: Inputs,
    pub(super) figures: Figures,
    /// Every id, with whether the full listing shows it.
    pub(super) entries: BTreeMap<String, bool>,
    /// A hash of each entry.
    #[serde(default)]
    pub(super) texts: BTreeMap<String, String>,
    #[serde(default)]
    pub(super) findings: BTreeSet<String>,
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
    /// A hash of the request and its labels.
    #[serde(default)]
    pub key: String,
    /// Required entries among the first five.
    #[serde(default)]
    ranked: Vec<String>,
    /// Charged, and of the full registry.
    #[serde(default)]
    bytes: (u64, u64),
}

impl Baseline {
    pub fn of(store: &Store, cases: &[Case], results: &[CaseResult], review: &Review, caller: Caller) -> Baseline {
        let (entries, settings) = (&review.entries, &store.settings);
        let texts: Vec<String> = entries.iter().map(|entry| files::sha256(entry.whole.as_bytes())).collect();
        let learned = learned::requests_by_id(&store.folder, store.kind).unwrap_or_default();
        let ranking = (settings.ranking.key(), settings.hint.min_confidence, &settings.aliases, learned);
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
            cases: digest_of_cases(cases),
            registry: digest(&entries.iter().map(|entry| &entry.id).zip(&texts).collect::<Vec<_>>()),
            settings: digest(&(ranking, &settings.pin, &settings.exclude, &settings.requires, &store.recipe.model)),
        };
        Baseline {
            version: VERSION,
            inputs,
            figures: measured(results),
            entries: entries.iter().map(|entry| (entry.id.clone(), !entry.manual)).collect(),
            texts: entries.iter().zip(&texts).map(|(entry, text)| (entry.id.clone(), text[..SHORT].into())).collect(),
            findings: keys(&review.findings).collect(),
            cases: cases.iter().zip(results).map(|(case, result)| Served::of(case, result)).collect(),
        }
    }

    /// Version 1 has no findings, and no hashes or figures of single entries and cases.
    pub(super) fn is_detailed(&self) -> bool {
        self.version > 1
    }

    pub fn read(path: &Path) -> Result<Baseline> {
        let remedy = "write a baseline with `skillroute eval CASES --save FILE`";
        let absent = || Error::invalid(path, None, format!("does not exist; {remedy}"));
        stored::read(path, VERSION, remedy)?.ok_or_else(absent)
    }

    pub fn has(&self, id: &str) -> bool {
        self.entries.contains_key(id)
    }

    /// One case a line, so that a diff of two baselines shows which cases moved.
    pub fn save(&self, path: &Path) -> Result<()> {
        let mut head = serde_json::json!(self);
        head.as_object_mut().map(|fields| fields.shift_remove("cases"));
        let cases: Vec<String> = self.cases.iter().map(|case| format!("    {}", serde_json::json!(case))).collect();
        let head = format!("{head:#}");
        let open = head.trim_end_matches('}').trim_end();
        files::write_report(path, &format!("{open},\n  \"cases\": [\n{}\n  ]\n}}\n", cases.join(",\n")), "\"figures\":")
    }
}

impl Served {
    fn of(case: &Case, result: &CaseResult) -> Served {
        let missing = result.missing.iter().map(|id| format!("omitted {id}"));
        let forbidden = result.forbidden.iter().map(|id| format!("forbidden {id}"));
        Served {
            id: result.id.clone(),
            query: result.query.clone(),
            outcome: result.outcome,
            candidates: result.candidates.clone(),
            faults: missing.chain(forbidden).chain(result.is_false_alarm().then(|| "false alarm".to_owned())).collect(),
            key: digest_of_case(case)[..SHORT].to_owned(),
            ranked: result.ranking.iter().filter(|id| result.required.contains(id)).cloned().collect(),
            bytes: (result.charged_bytes, result.full_bytes),
        }
    }

    /// The result that this stands for, given that of the same case now.
    pub(super) fn replay(&self, case: &Case, now: &CaseResult) -> CaseResult {
        let mut then = now.clone();
        (then.outcome, then.candidates, then.ranking) = (self.outcome, self.candidates.clone(), self.ranked.clone());
        (then.charged_bytes, then.full_bytes) = self.bytes;
        then.missing =
            case.required.iter().filter(|id| self.faults.contains(&format!("omitted {id}"))).cloned().collect();
        then.forbidden = case.forbidden.iter().filter(|id| self.candidates.contains(id)).cloned().collect();
        then
    }
}

/// What a baseline keeps of a finding: one line for its request, or else one for each skill that it is a twin of.
pub(super) fn keys_of(finding: &Finding) -> impl Iterator<Item = (String, Option<&String>)> {
    finding.twins().iter().map(Some).chain(finding.twins().is_empty().then_some(None)).map(|twin| {
        let about = finding.request().or(twin.map(String::as_str)).unwrap_or_default();
        (format!("{:?} {}: {about}", finding.kind, finding.skill), twin)
    })
}

pub(super) fn keys(findings: &[Finding]) -> impl Iterator<Item = String> {
    findings.iter().flat_map(keys_of).map(|(key, _)| key)
}

fn digest_of_case(case: &Case) -> String {
    let sorted = |ids: &[String]| ids.iter().cloned().collect::<BTreeSet<_>>();
    digest(&(&case.query, sorted(&case.required), sorted(&case.forbidden), &case.group))
}

pub(super) fn digest_of_cases(cases: &[Case]) -> String {
    let mut cases: Vec<String> = cases.iter().map(digest_of_case).collect();
    cases.sort_unstable();
    digest(&cases)
}

fn digest(content: &impl Serialize) -> String {
    files::sha256(&serde_json::to_vec(content).unwrap_or_default())
}

/// The figures that are counts. All others are shares.
pub(super) const COUNTS: [&str; 2] = ["failures", "bytes"];

/// The figures that some case bears on.
pub(super) fn measured(results: &[CaseResult]) -> Figures {
    let known = figures(results).into_iter().filter(|_| !results.is_empty());
    known.filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}

/// Every figure that a change record can name.
pub(super) fn figures(results: &[CaseResult]) -> Vec<(&'static str, Option<f64>)> {
    let report = EvalReport::of(results);
    let shares = report.named_figures().map(|(name, _, figure)| (name, figure.map(|figure| figure.value)));
    let bytes = results.iter().map(|result| result.charged_bytes as f64).sum::<f64>() / results.len().max(1) as f64;
    let counts = COUNTS.into_iter().zip([Some(report.failures.len() as f64), Some(bytes)]);
    shares.into_iter().chain(counts).collect()
}
