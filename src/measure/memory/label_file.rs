//! Labels from a file, in any format that cases come in. One mistake refuses the whole file.

use std::path::Path;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::label::{self, Decision};
use super::sheet::{self, REQUEST_MARK, UNFILLED};
use crate::error::{Error, Result};
use crate::files::data::{self, Object, Syntax, as_list, field, same_key, text_field};
use crate::index::Record;
use crate::measure::eval::cases;
use crate::memory::labels::{self, Judgement, Label};
use crate::state::requests::Log;
use crate::store::Store;
use crate::{files, limits, secrets, text};

pub(crate) struct LabelFile {
    pub labels: Vec<Label>,
    /// Rows whose `required` is still to be filled in.
    pub unfilled: usize,
    pub warnings: Vec<String>,
}

pub(crate) fn read(store: &Store, log: &Log, path: &Path) -> Result<LabelFile> {
    let content = files::read_text(path, limits::DATA_FILE_BYTES)?;
    let invalid = |syntax: Syntax| syntax.in_file(path);
    let rows = cases::rows(data::unfenced(&content), &cases::extension(path)).map_err(invalid)?;
    if rows.is_empty() {
        return Err(Error::invalid(
            path,
            None,
            "holds no labels; `skillroute memory label --export` prints rows to fill in",
        ));
    }
    let (records, health) = store.records()?;
    let decisions = Decisions::of(store, log)?;
    let mut file = LabelFile { labels: Vec::new(), unfilled: 0, warnings: health.warnings };
    let mut places: FxHashMap<String, usize> = FxHashMap::default();
    for (at, (line, row)) in rows.into_iter().enumerate() {
        let place = if line == 0 { format!("label {}", at + 1) } else { "the label".to_owned() };
        let refuse = |problem| invalid(Syntax { line, problem: format!("{place} {problem}; no label was kept") });
        let Some(label) = to_label(store, &records, &decisions, &row).map_err(refuse)? else {
            file.unfilled += 1;
            continue;
        };
        let place = *places.entry(label.request.clone()).or_insert(file.labels.len());
        match file.labels.get(place) {
            None => file.labels.push(label),
            Some(earlier) if *earlier == label => {}
            Some(_) => {
                return Err(refuse("judges the same request as an earlier one, but differently: remove one".into()));
            }
        }
    }
    Ok(file)
}

/// Every decision that can be labelled, by its request's id and by its query.
struct Decisions {
    all: Vec<Decision>,
    by_request: FxHashMap<String, usize>,
    by_query: FxHashMap<String, usize>,
}

impl Decisions {
    fn of(store: &Store, log: &Log) -> Result<Decisions> {
        // A label can still be corrected after its request has left the ledger.
        let judged = labels::read(&store.folder)?.into_iter().map(|Label { request, time_ms, turn, .. }| Decision {
            request,
            time_ms,
            turn,
            query: None,
            loaded: Vec::new(),
        });
        let all: Vec<Decision> = label::decisions(log).chain(judged).collect();
        // Later keys win, so the newest decision goes last.
        let oldest_first = || all.iter().enumerate().rev();
        Ok(Decisions {
            by_request: oldest_first().map(|(at, decision)| (decision.request.clone(), at)).collect(),
            by_query: oldest_first()
                .filter_map(|(at, decision)| Some((folded(decision.query.as_ref()?), at)))
                .collect(),
            all,
        })
    }

    /// The query also serves when a spreadsheet has turned the request's id into a number.
    fn find(&self, store: &Store, row: &Object) -> Result<&Decision, String> {
        let (request, query) = (text_field(row, &["request"]), text_field(row, &["query"]));
        let by_query = || {
            self.by_query.get(&folded(&store.redactor().excerpt(query.as_ref()?, store.settings.ledger.query_chars)))
        };
        let by_request = |request: &String| self.by_request.get(request.trim_start_matches(REQUEST_MARK));
        let found = request.as_ref().and_then(by_request).or_else(by_query);
        found.map(|&at| &self.all[at]).ok_or_else(|| match request.as_ref().or(query.as_ref()) {
            Some(name) => format!(
                "is about {:?}, which is no logged memory request: start from `skillroute memory label --export`",
                secrets::excerpt(name, 80)
            ),
            None => "has no `request` or `query`: add one".to_owned(),
        })
    }
}

fn folded(query: &str) -> String {
    text::fold_name(&text::one_line(query))
}

fn to_label(store: &Store, records: &[Record], decisions: &Decisions, row: &Value) -> Result<Option<Label>, String> {
    const LISTS: [&str; 3] = ["required", "stale", "overridden"];
    let row = row.as_object().ok_or("is not an object with `request` and `required`")?;
    crate::metrics::case::check_spelling(row, &LISTS)?;
    if !row.keys().any(|key| same_key(key, "required")) {
        return Err("has no `required`: list the ids that were needed, or leave the list empty".to_owned());
    }
    let written = |name| field(row, &[name]).map(as_list).filter(|ids| *ids != [UNFILLED]);
    let is_marked = field(row, &["required"]).is_some() && written("required").is_none();
    if LISTS.iter().all(|name| written(name).is_none_or(|ids| is_marked && ids.is_empty())) {
        return Ok(None);
    }
    let decision = decisions.find(store, row)?;
    let ids_in = |item: &String| {
        let lettered: Option<Vec<String>> =
            item.split_whitespace().map(|letter| sheet::lettered(row, letter)).collect();
        lettered.unwrap_or_else(|| vec![item.clone()])
    };
    let known = |items: Vec<String>| -> Result<Vec<String>, String> {
        items.iter().flat_map(ids_in).map(|id| known_id(store, decision, &id)).collect()
    };
    let list = |name| written(name).map(known).transpose();
    let required = list("required")?.ok_or("has not filled in `required`: write [] if no memory was needed")?;
    let judgement = Judgement::new(required, list("stale")?, list("overridden")?);
    if let Some(id) = judgement.stale.iter().flatten().find(|id| judgement.required.contains(id)) {
        return Err(format!("has {id:?} as both required and stale: remove it from one"));
    }
    Ok(Some(decision.label(judgement, records)))
}

/// The id as the ledger or the index spells it.
pub(crate) fn known_id(store: &Store, decision: &Decision, id: &str) -> Result<String, String> {
    // Memories that were given in code cannot be looked up.
    if decision.ids().contains(&id) || store.recipe.sources.is_empty() {
        return Ok(id.to_owned());
    }
    store.find(id).map(|(record, _)| record.id).map_err(|error| format!("is wrong: {error}"))
}
