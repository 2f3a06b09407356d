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
use crate::state::ledger::{ArrayTurn, Standing};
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

/// What an answer adds to its turn, beside its text. All but the catalogue is a tools array's.
#[derive(Default)]
pub(super) struct Served {
    /// All tools in this API's shape, where they were shaped. It drops annotations and icons, which is no saving of ours.
    pub full: Option<Size>,
    pub tool_ids: BTreeMap<String, String>,
    pub hint: String,
    pub messages: Option<String>,
    /// The array, where the text is a search's result.
    pub tools: Option<String>,
    pub warnings: Vec<String>,
    pub catalogue: Option<Standing>,
    pub turn: Option<ArrayTurn>,
}

impl Arrays<'_> {
    pub fn names(&self, records: &[Record], with_search: bool) -> Names {
        Names::new(records.iter().map(|record| (record.id.as_str(), record.name())), self.format, with_search)
    }

    /// Leaves in `choice` only the offers that the array holds.
    pub fn serve(&self, choice: &mut Choice) -> Result<(Presented, Served)> {
        let mut served = Served::default();
        let presented = self.shortlist(&self.names(&self.snapshot.records()?, false), choice, &mut served)?;
        let held: FxHashSet<&String> = served.tool_ids.values().collect();
        choice.offers.retain(|offer| held.contains(&offer.record.id));
        if choice.everything.is_none() {
            choice.outcome = if choice.offers.is_empty() { Outcome::Miss } else { Outcome::Hit };
        }
        Ok((presented, served))
    }

    fn shortlist(&self, names: &Names, choice: &mut Choice, served: &mut Served) -> Result<Presented> {
        let mut seen = FxHashSet::default();
        let records: Vec<&Record> = choice.records().filter(|record| seen.insert(&record.id)).collect();
        let (sent, unsent) = tools::sendable(&records, &self.store.read_each(&records)?, names, self.format);
        if sent.is_empty() && choice.outcome == Outcome::Hit {
            // An empty array would hide every tool, and some APIs refuse it.
            let all = Choice::everything(choice.kind, self.snapshot.records()?, None);
            *choice = Choice { offers: std::mem::take(&mut choice.offers), ..all };
            return self.shortlist(names, choice, served);
        }
        served.warnings.extend(unsent.into_iter().map(|unsent| unsent.warning));
        let mut array: Vec<&Sent> = sent.iter().collect();
        if array.len() > self.format.most_tools() {
            let likeliest = self.likeliest(choice)?;
            array.sort_by_cached_key(|tool| likeliest.iter().position(|id| id == tool.id()).unwrap_or(usize::MAX));
            let beyond = array.split_off(self.format.most_tools());
            served.warnings.push(self.over_limit(&beyond));
        }
        served.tool_ids = array.iter().map(|tool| (tool.name.clone(), tool.id().to_owned())).collect();
        let presented = tools::write(&array, self.format, &mut served.warnings);
        served.full = (choice.outcome != Outcome::Hit).then_some(presented.size);
        Ok(presented)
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
