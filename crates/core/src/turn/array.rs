//! A turn whose answer is a tools array: a shortlist, or with `search_tools` one that grows with its conversation.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::asked::{Asked, query_of};
use super::growth::Growth;
use super::request::Request;
use crate::error::Result;
use crate::index::Record;
use crate::present::tools::{self, Sent, Unsent};
use crate::present::{Conversation, Presented};
use crate::route::{self, Choice, Outcome, Query, Via};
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

/// What a tools array adds to a turn, beside its text.
#[derive(Default)]
pub(super) struct Served {
    /// All tools in this API's shape, where they were shaped. It drops annotations and icons, which is no saving of ours.
    pub full: Option<Size>,
    pub tool_ids: BTreeMap<String, String>,
    /// The array, where the text is a search's result.
    pub tools: Option<String>,
    pub warnings: Vec<String>,
    pub catalogue: Option<Standing>,
    pub turn: Option<ArrayTurn>,
}

impl Arrays<'_> {
    /// Leaves in `choice` only the offers that the array holds.
    pub fn serve(&self, choice: &mut Choice, conversation: &mut Conversation) -> Result<(Presented, Served)> {
        let records = self.snapshot.records()?;
        let names = Names::new(records.iter().map(|record| record.id.as_str()), self.format, self.request.with_search);
        let mut served = Served::default();
        let presented = match self.request.with_search {
            true => self.grown(&records, &names, choice, conversation, &mut served)?,
            false => self.shortlist(&names, choice, &mut served)?,
        };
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
            served.warnings.push(self.over_limit("so these are left out (`--with-search` reaches them all)", &beyond));
        }
        let presented = self.write(&array, served);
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

    fn grown(
        &self,
        records: &[Record],
        names: &Names,
        choice: &mut Choice,
        conversation: &mut Conversation,
        served: &mut Served,
    ) -> Result<Presented> {
        let Arrays { store, snapshot, request, format } = *self;
        let all: Vec<&Record> = records.iter().collect();
        let (sent, unsent) = tools::sendable(&all, &store.read_each(&all)?, names, format);
        let by_id: FxHashMap<&str, &Sent> = sent.iter().map(|tool| (tool.id(), tool)).collect();
        let listed = || sent.iter().filter_map(|tool| Some((tool.record.filter(|it| !it.manual)?, tool.size)));
        let catalogue: Vec<&Record> = listed().map(|(record, _)| record).collect();
        let (search, form) = tools::search_tool(&catalogue, format, store.settings.catalogue.budget_bytes);
        let full: Size = listed().map(|(_, size)| size).sum();

        let is_first = conversation.described.array.is_none();
        let state = conversation.described.array.get_or_insert_default();
        let is_known = |id: &String| by_id.contains_key(id.as_str()) || unsent.iter().any(|it| it.record.id == *id);
        // A source that cannot be read may come back.
        for id in state.ids.extract_if(.., |id| !is_known(id) && !snapshot.health.incomplete) {
            served.warnings.push(format!("the tool {id:?} has left the registry, and so this conversation's array"));
        }
        let mut array: Vec<&Sent> = state.ids.iter().filter_map(|id| by_id.get(id.as_str()).copied()).collect();

        let query = route::bounded(request.query);
        let query =
            if request.is_search_call { query_of(&query) } else { route::wanted(&query, store.kind).to_string() };
        let asked = Asked::read(&query, records, names);
        let unknown = asked.unknown_names();
        let growth = Growth { store, by_id: &by_id, held: &array, full_bytes: full.bytes };
        let others = match request.is_search_call {
            true => growth.by_search(choice, asked, snapshot)?,
            false => {
                growth.by_hint(choice, asked);
                Vec::new()
            }
        };
        let is_offered = |id: &str| choice.offers.iter().any(|offer| offer.record.id == id);
        let is_news = |it: &&Unsent| is_first && !it.record.manual || is_offered(&it.record.id);
        served.warnings.extend(unsent.iter().filter(is_news).map(|unsent| unsent.warning.clone()));

        let everything = catalogue.iter().filter(|_| request.everything).map(|record| &record.id);
        let wanted =
            store.settings.pin.iter().chain(choice.offers.iter().map(|offer| &offer.record.id)).chain(everything);
        let mut held: FxHashSet<&str> = array.iter().map(|tool| tool.id()).collect();
        let before = held.clone();
        array.extend(wanted.filter_map(|id| by_id.get(id.as_str())).filter(|tool| held.insert(tool.id())));
        let evicted = self.make_room(&mut array, &before, choice, served);
        let added = || array.iter().filter(|tool| !before.contains(tool.id()));
        state.ids.retain(|id| !evicted.contains(&id.as_str()));
        state.ids.extend(added().map(|tool| tool.id().to_owned()));
        choice.offers.iter_mut().for_each(|it| it.candidate.repeated = before.contains(it.record.id.as_str()));

        let mut turn = ArrayTurn {
            is_search: request.is_search_call,
            added: added().map(|tool| tool.size).sum::<Size>().into(),
            earlier_searches: state.searches.into(),
        };
        let mut presented = self.write(&[&[&search], &array[..]].concat(), served);
        if request.is_search_call {
            let in_array = |id: &str| array.iter().find(|tool| tool.id() == id).copied();
            let offered = || choice.offers.iter().map(|offer| &offer.record);
            let found: Vec<&Sent> = offered().filter_map(|record| in_array(&record.id)).collect();
            let unavailable: Vec<&Record> = offered().filter(|record| in_array(&record.id).is_none()).collect();
            let result = tools::search_result(&unknown, &found, &others.iter().collect::<Vec<_>>(), &unavailable);
            let said = Size::estimate(&query) + Size::estimate(&result);
            (state.searches, turn.added) = (state.searches + said, turn.added + said.into());
            presented.size += said;
            served.tools = Some(std::mem::replace(&mut presented.text, result));
        }
        served.catalogue = Some(Standing { form, size: search.size.into() });
        (served.full, served.turn) = (Some(full), Some(turn));
        Ok(presented)
    }

    /// At the API's limit a guess is not added. For a tool that was asked for, the oldest gives way, since every tool
    /// must stay within reach. Returns the ids that have gone.
    fn make_room<'t>(
        &self,
        array: &mut Vec<&'t Sent>,
        before: &FxHashSet<&str>,
        choice: &Choice,
        served: &mut Served,
    ) -> Vec<&'t str> {
        let surplus = array.len().saturating_sub(self.format.most_tools() - 1);
        if surplus == 0 {
            return Vec::new();
        }
        let is_asked = |id: &str| {
            let mut offers =
                choice.offers.iter().filter(|it| self.request.is_search_call || it.candidate.via != Via::Match);
            offers.any(|offer| offer.record.id == id) || self.store.settings.pin.iter().any(|pin| pin == id)
        };
        let mut leaving: Vec<usize> = (0..array.len()).collect();
        leaving.sort_by_cached_key(|&at| match (is_asked(array[at].id()), before.contains(array[at].id())) {
            (false, false) => (0, array.len() - at),
            (false, true) => (1, at),
            (true, _) => (2, array.len() - at),
        });
        let gone: Vec<&Sent> = leaving[..surplus].iter().map(|&at| array[at]).collect();
        served.warnings.push(self.over_limit("so these are left for `search_tools` to find", &gone));
        let ids: FxHashSet<&str> = gone.iter().map(|tool| tool.id()).collect();
        array.retain(|tool| !ids.contains(tool.id()));
        ids.into_iter().filter(|id| before.contains(id)).collect()
    }

    fn over_limit(&self, result: &str, tools: &[&Sent]) -> String {
        let named: Vec<&str> = tools.iter().take(MOST_NAMED).map(|tool| tool.id()).collect();
        let more =
            if tools.len() > named.len() { format!(", and {} more", tools.len() - named.len()) } else { String::new() };
        format!(
            "{} takes at most {} tools, {result}: {}{more}",
            self.format.api(),
            self.format.most_tools(),
            named.join(", ")
        )
    }

    fn write(&self, array: &[&Sent], served: &mut Served) -> Presented {
        served.tool_ids = array.iter().filter_map(|tool| Some((tool.name.clone(), tool.record?.id.clone()))).collect();
        tools::write(array, self.format, &mut served.warnings)
    }
}
