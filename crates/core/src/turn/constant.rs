//! A turn with a tools array that never changes, so that the prompt cache holds. Other tools arrive in messages.

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::array::{Arrays, Served, names};
use super::asked::{Asked, query_of};
use super::request::Ask;
use crate::entry::Kind;
use crate::error::Result;
use crate::files::long_numbers::to_json;
use crate::index::Record;
use crate::present::tools::{self, Found, Sent, Unsent};
use crate::present::{Conversation, Presented, StandingArray};
use crate::route::{self, Choice, Offer, Outcome, Query, Via};
use crate::source::tool::{Names, ToolFormat};
use crate::state::conversation::{keep_array, kept_array};
use crate::state::ledger::{ArrayTurn, Standing};
use crate::text::Size;

/// A search in words defines this many tools, and names those after them.
const MOST_DEFINED: usize = 2;
const MOST_SHOWN: usize = 6;
const TIED: f64 = 0.95;
/// Anthropic takes no more in one request.
const MOST_DEFERRED: usize = 10_000;

fn offer(record: &Record, via: Via) -> Offer {
    Offer::new(Kind::Tool, record.clone(), via)
}

/// The array of a conversation.
struct Array<'a> {
    text: String,
    standing: Standing,
    /// The ids of the tools that the model sees in it.
    at_hand: FxHashSet<&'a str>,
    /// The API itself can load the others.
    loads: bool,
}

pub(super) struct Constant<'a> {
    arrays: Arrays<'a>,
    records: &'a [Record],
    names: &'a Names,
    sent: &'a [Sent<'a>],
    unsent: &'a [Unsent<'a>],
    by_id: FxHashMap<&'a str, &'a Sent<'a>>,
}

/// Leaves in `choice` the tools that were hinted or found.
pub(super) fn serve(arrays: Arrays, choice: &mut Choice, conversation: &mut Conversation) -> Result<Served> {
    let records = &arrays.snapshot.records()?;
    let (all, names) = (Vec::from_iter(records.iter()), &names(records, arrays.format, true));
    let (sent, unsent) = &tools::sendable(&all, &arrays.store.read_each(&all)?, names, arrays.format);
    let by_id = sent.iter().map(|tool| (tool.id(), tool)).collect();
    Constant { arrays, records, names, sent, unsent, by_id }.serve(choice, conversation)
}

impl<'a> Constant<'a> {
    fn serve(&self, choice: &mut Choice, conversation: &mut Conversation) -> Result<Served> {
        let Arrays { store, request, format, .. } = self.arrays;
        let (mut served, is_search) = (Served::default(), request.ask.is_search_call());
        let is_first = conversation.array.is_none();
        let array = self.array(conversation, &mut served.warnings);
        let query = route::bounded(request.query);
        let query = if is_search { query_of(&query) } else { route::wanted(&query, store.kind).to_string() };
        let asked = Asked::read(&query, self.records, self.names);
        let mut found = Found::default();
        match is_search {
            true => choice.offers = self.search(asked, &mut found)?,
            false => self.hint(asked, &mut choice.offers),
        }
        self.complete(&mut choice.offers);
        let is_offered = |id: &str| choice.offers.iter().any(|offer| offer.record.id == id);
        let is_news = |it: &&Unsent| is_first && !it.record.manual || is_offered(&it.record.id);
        served.warnings.extend(self.unsent.iter().filter(is_news).map(|unsent| unsent.warning.clone()));
        found.unavailable = self.unsent.iter().map(|it| it.record).filter(|record| is_offered(&record.id)).collect();
        found.others.retain(|record| !is_offered(&record.id));

        let offered = choice.offers.iter().filter_map(|offer| self.by_id.get(offer.record.id.as_str()).copied());
        let rest = self.listed().filter(|tool| request.ask.is_for_all() && !is_offered(tool.id()));
        for (tool, record) in offered.chain(rest).filter_map(|tool| Some((tool, tool.record?))) {
            let is_at_hand = array.at_hand.contains(tool.id());
            match request.ask {
                Ask::WrongCall(_) if tool.is_function() => found.defined.push(tool),
                _ if is_at_hand => found.at_hand.push(tool),
                _ if !tool.can_arrive(format) => found.unavailable.push(record),
                // A model that searches again has lost what it had.
                _ if is_search || !conversation.holds(record) => found.defined.push(tool),
                _ => {}
            }
        }
        choice.offers.retain(|offer| found.unavailable.iter().all(|record| record.id != offer.record.id));
        choice.offers.iter_mut().for_each(|offer| offer.candidate.repeated = conversation.holds(&offer.record));
        if choice.everything.is_none() {
            choice.outcome = if choice.offers.is_empty() { Outcome::Miss } else { Outcome::Hit };
        }
        found.defined.iter().filter_map(|tool| tool.record).for_each(|record| conversation.add(record));
        let is_callable = |record: &&Record| {
            array.loads && format == ToolFormat::Anthropic
                || array.at_hand.contains(record.id.as_str())
                || conversation.holds(record)
        };
        let callable = |tool: &Sent| Some((tool.name.clone(), tool.record.filter(is_callable)?.id.clone()));
        served.tool_ids = self.sent.iter().filter_map(callable).collect();

        let state = conversation.array.get_or_insert_default();
        let (result, added) = self.deliver(&found, &array, state.carried, &query, &mut served);
        served.turn = Some(ArrayTurn { is_search, added: added.into(), carried: state.carried.into() });
        (served.catalogue, served.full) = (Some(array.standing), Some(self.listed().map(|tool| tool.size).sum()));
        let size = state.size + added;
        state.carried += added;
        served.tools = result.is_some().then(|| array.text.clone());
        Ok(Served { presented: Presented { text: result.unwrap_or(array.text), size, form: None }, ..served })
    }

    fn listed(&self) -> impl Iterator<Item = &'a Sent<'a>> {
        self.sent.iter().filter(|tool| tool.record.is_some_and(|record| !record.manual))
    }

    /// It depends on the registry and the settings alone, and a conversation keeps the one that it began with.
    fn array(&self, conversation: &mut Conversation, warnings: &mut Vec<String>) -> Array<'a> {
        let Arrays { store, request, format, .. } = self.arrays;
        let catalogue: Vec<&Record> = self.listed().filter_map(|tool| tool.record).collect();
        let (fixed, form) = tools::fixed_tools(&catalogue, self.names, format, store.settings.catalogue.budget_bytes);
        let pinned = store.settings.pin.iter().filter_map(|id| self.by_id.get(id.as_str()).copied());
        let mut at_hand = FxHashSet::default();
        let seen = self.listed().filter(|tool| !tool.can_arrive(format)).chain(pinned);
        let seen = seen.filter(|tool| !tool.is_search_of(format) && at_hand.insert(tool.id()));
        let seen: Vec<&Sent> = seen.take(format.most_tools() - fixed.len()).collect();
        let defers = format == ToolFormat::Anthropic && self.sent.len() + fixed.len() <= MOST_DEFERRED;
        let unseen = self.sent.iter().filter(|tool| defers && tool.can_arrive(format) && !at_hand.contains(tool.id()));
        let loaded: Vec<Sent> = seen.iter().map(|tool| tool.deferred(false)).collect();
        let deferred: Vec<Sent> = unseen.map(|tool| tool.deferred(true)).collect();
        let mut changes = Vec::new();
        let all = Vec::from_iter(fixed.iter().chain(&loaded).chain(&deferred));
        let Presented { mut text, mut size, .. } = tools::write(&all, format, &mut changes);
        if defers {
            // The model reads a deferred tool only once it is loaded.
            size = fixed.iter().chain(&loaded).map(|tool| tool.size).sum();
        }
        let (hash, api) = (xxh3_64(text.as_bytes()), format.api().to_owned());
        let began = conversation.array.as_ref().filter(|began| began.api == api);
        let earlier =
            began.filter(|began| began.hash != hash).map(|began| (kept_array(&store.folder, began.hash), began));
        let mut loads = defers || format == ToolFormat::Responses;
        match earlier {
            Some((Some(kept), began)) => {
                let is_kept = |tool: &&Sent| kept.contains(&tool.json());
                at_hand = loaded.iter().zip(&seen).filter(|(it, _)| is_kept(it)).map(|(_, tool)| tool.id()).collect();
                // A reference would lead to the old definition, or to none.
                (text, size, loads) = (kept, began.size, format == ToolFormat::Responses);
            }
            None if began.is_some() => {}
            _ => {
                warnings.append(&mut changes);
                warnings.extend(request.conversation.and_then(|_| keep_array(&store.folder, hash, &text)));
                *conversation = Conversation::default();
                conversation.array = Some(StandingArray { api, hash, size, carried: Size::default() });
            }
        }
        Array { text, standing: Standing { form, size: size.into() }, at_hand, loads }
    }

    /// Tools that the request names come first. A definition is long, so of the matches only the best is given,
    /// and the next if the two cannot be told apart.
    fn hint(&self, asked: Asked, offers: &mut Vec<Offer>) {
        let named = asked.named.iter().filter(|record| !record.manual).map(|record| offer(record, Via::Name));
        let named: Vec<Offer> = named.collect();
        let matches = offers.iter().filter(|offer| offer.candidate.via == Via::Match);
        let scores: Vec<_> = matches.map(|offer| offer.candidate.score).take(MOST_DEFINED).collect();
        let close = scores.iter().filter(|score| **score >= TIED * scores[0]).count();
        let mut room = 0..if !asked.phrases.is_empty() || named.is_empty() { close } else { 0 };
        offers.retain(|offer| match offer.candidate.via {
            Via::Requirement => false,
            Via::Match => room.next().is_some(),
            _ => true,
        });
        let is_new = |named: &Offer| offers.iter().all(|offer| offer.record.id != named.record.id);
        let named: Vec<Offer> = named.into_iter().filter(is_new).collect();
        offers.splice(..0, named);
    }

    fn search(&self, asked: Asked, found: &mut Found) -> Result<Vec<Offer>> {
        found.unknown = asked.unknown_names();
        let mut offers: Vec<Offer> = asked.named.iter().map(|record| offer(record, Via::Name)).collect();
        for text in &asked.phrases {
            let Ok(index) = self.arrays.snapshot.index() else { break };
            let ranked = route::search(index, Query { text, ..Query::default() }, 4 * MOST_SHOWN)?.into_iter();
            let mut ranked = ranked.filter(|offer| self.by_id.contains_key(offer.record.id.as_str())).take(MOST_SHOWN);
            offers.extend(ranked.by_ref().take(MOST_DEFINED));
            let others: Vec<Record> = ranked.map(|it| it.record).filter(|it| !found.others.contains(it)).collect();
            found.others.extend(others);
        }
        Ok(offers)
    }

    /// Drops repeats, and adds what the offers require.
    fn complete(&self, offers: &mut Vec<Offer>) {
        let mut seen = FxHashSet::default();
        offers.retain(|offer| seen.insert(offer.record.id.clone()));
        let mut at = 0;
        while let Some(id) = offers.get(at).map(|offer| offer.record.id.clone()) {
            let required = self.arrays.store.settings.requires.get(&id).into_iter().flatten();
            let records = required.filter_map(|id| self.by_id.get(id.as_str())?.record);
            let new = records.filter(|record| !record.manual && seen.insert(record.id.clone()));
            offers.extend(new.map(|record| offer(record, Via::Requirement)));
            at += 1;
        }
    }

    /// Returns a search's result, and the size of all that this turn adds to the messages.
    fn deliver(
        &self,
        found: &Found,
        array: &Array,
        carried: Size,
        query: &str,
        served: &mut Served,
    ) -> (Option<String>, Size) {
        let (Arrays { request, format, .. }, defined) = (self.arrays, &found.defined[..]);
        served.warnings.extend(defined.iter().flat_map(|tool| tool.warnings(format)));
        let schemas: Size = defined.iter().map(|tool| tool.size).sum();
        let expanded =
            |json: &str| if format == ToolFormat::Anthropic { Size::estimate(json) + schemas } else { schemas };
        match request.ask {
            // Anthropic takes no words beside references, and a `tool_search_output` has no place for any.
            Ask::SearchCall(_) if array.loads && (format == ToolFormat::Responses || !defined.is_empty()) => {
                let result = to_json(&tools::loaded(defined, format));
                let size = Size::estimate(query) + expanded(&result);
                (Some(result), size)
            }
            Ask::SearchCall(_) | Ask::WrongCall(_) => {
                let result = found.in_words(self.names, format);
                let size = Size::estimate(query) + Size::estimate(&result);
                (Some(result), size)
            }
            _ if defined.is_empty() => (None, Size::default()),
            _ if array.loads => {
                let serial = xxh3_64(format!("{} {query}", carried.bytes).as_bytes());
                (None, expanded(served.messages.insert(to_json(&tools::hint_messages(defined, format, serial)))))
            }
            _ => {
                served.hint = tools::hint_text(defined);
                (None, Size::estimate(&served.hint))
            }
        }
    }
}
