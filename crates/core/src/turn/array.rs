//! A turn whose answer is a tools array of the shortlist.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::request::Request;
use crate::error::Result;
use crate::index::Record;
use crate::present::Presented;
use crate::present::tools::{self, Sent};
use crate::route::{self, Choice, Outcome, Query};
use crate::source::tool::{Names, ToolFormat};
use crate::state::ledger::{ArrayTurn, Shadow, Standing};
use crate::state::memory_turn::MemoryTurn;
use crate::store::{Snapshot, Store};
use crate::text::Size;

/// A warning names at most this many tools.
const MOST_NAMED: usize = 500;

#[derive(Clone, Copy)]
pub(super) struct Arrays<'a> {
    pub store: &'a Store,
    pub snapshot: &'a Snapshot,
    pub request: Request<'a>,
    pub format: ToolFormat,
}

/// What a choice became. Only a tools array has the fields from `full` on.
#[derive(Default)]
pub(super) struct Served {
    pub presented: Presented,
    /// The catalogue that this served, or that a hint stands beside.
    pub catalogue: Option<Standing>,
    /// What the ledger keeps about the memory selector's choice.
    pub trace: Option<(Shadow, MemoryTurn)>,
    /// All tools in this API's shape, where they were shaped. It drops annotations and icons, which is no saving of ours.
    pub full: Option<Size>,
    pub tool_ids: BTreeMap<String, String>,
    pub hint: String,
    pub messages: Option<String>,
    /// The array, where the text is a search's result.
    pub tools: Option<String>,
    pub warnings: Vec<String>,
    pub turn: Option<ArrayTurn>,
}

pub(super) fn names(records: &[Record], format: ToolFormat, with_search: bool) -> Names {
    Names::new(records.iter().map(|record| (record.id.as_str(), record.name())), format, with_search)
}

impl Arrays<'_> {
    /// Leaves in `choice` only the offers that the array holds.
    pub fn serve(&self, choice: &mut Choice) -> Result<Served> {
        let served = self.shortlist(&names(&self.snapshot.records()?, self.format, false), choice)?;
        let held: FxHashSet<&String> = served.tool_ids.values().collect();
        choice.offers.retain(|offer| held.contains(&offer.record.id));
        if choice.everything.is_none() {
            choice.outcome = if choice.offers.is_empty() { Outcome::Miss } else { Outcome::Hit };
        }
        Ok(served)
    }

    fn shortlist(&self, names: &Names, choice: &mut Choice) -> Result<Served> {
        let mut seen = FxHashSet::default();
        let records: Vec<&Record> = choice.records().filter(|record| seen.insert(&record.id)).collect();
        let (sent, unsent) = tools::sendable(&records, &self.store.read_each(&records)?, names, self.format);
        if sent.is_empty() && choice.outcome == Outcome::Hit {
            // An empty array would hide every tool, and some APIs refuse it.
            let all = Choice::everything(choice.kind, self.snapshot.records()?, None);
            *choice = Choice { offers: std::mem::take(&mut choice.offers), ..all };
            return self.shortlist(names, choice);
        }
        let mut warnings: Vec<String> = unsent.into_iter().map(|unsent| unsent.warning).collect();
        let mut array: Vec<&Sent> = sent.iter().collect();
        if array.len() > self.format.most_tools() {
            let likeliest = self.likeliest(choice)?;
            array.sort_by_cached_key(|tool| likeliest.iter().position(|id| id == tool.id()).unwrap_or(usize::MAX));
            let beyond = array.split_off(self.format.most_tools());
            warnings.push(self.over_limit(&beyond));
        }
        let tool_ids = array.iter().map(|tool| (tool.name.clone(), tool.id().to_owned())).collect();
        let presented = tools::write(&array, self.format, &mut warnings);
        let full = (choice.outcome != Outcome::Hit).then_some(presented.size);
        Ok(Served { presented, full, tool_ids, warnings, ..Served::default() })
    }

    /// The ids to keep first when not all fit.
    fn likeliest(&self, choice: &Choice) -> Result<Vec<String>> {
        let query = Query { text: self.request.query, ..Query::default() };
        let ranked = self.snapshot.index().ok().map(|index| route::search(index, query, self.format.most_tools()));
        let ranked = ranked.transpose()?.into_iter().flatten().map(|offer| offer.record.id);
        let offered = choice.offers.iter().map(|offer| offer.record.id.clone());
        Ok(offered.chain(self.store.settings.pin.iter().cloned()).chain(ranked).collect())
    }

    fn over_limit(&self, tools: &[&Sent]) -> String {
        let named: Vec<&str> = tools.iter().take(MOST_NAMED).map(|tool| tool.id()).collect();
        let more =
            if tools.len() > named.len() { format!(", and {} more", tools.len() - named.len()) } else { String::new() };
        format!(
            "{} takes at most {} tools, so these are left out (`--with-search` reaches them all): {}{more}",
            self.format.api(),
            self.format.most_tools(),
            named.join(", ")
        )
    }
}
