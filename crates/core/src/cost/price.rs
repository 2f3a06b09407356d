//! What requests cost with a prompt cache.
//!
//! Text is written to the cache once and read by each later request of its conversation. Requests outside any
//! conversation share their standing text, and nothing else. The cache is taken never to expire, which favours sending
//! everything.

use std::ops::AddAssign;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize, Serializer};

use super::charge::Charge;
use crate::entry::Kind;
use crate::route::Reason;
use crate::settings::price::Prices;
use crate::state::ledger::RouteLine;
use crate::state::requests::LoggedRequest;
use crate::text::grouped;

/// The cost of some input with a prompt cache, in fresh tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Priced {
    /// With routing.
    #[serde(serialize_with = "whole")]
    pub with: f64,
    /// With the whole registry in the cached part of the prompt.
    #[serde(serialize_with = "whole")]
    pub without: f64,
}

fn whole<S: Serializer>(tokens: &f64, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_i64(tokens.round() as i64)
}

impl AddAssign for Priced {
    fn add_assign(&mut self, other: Priced) {
        (self.with, self.without) = (self.with + other.with, self.without + other.without);
    }
}

#[doc(hidden)]
impl Priced {
    /// Negative where routing costs more.
    pub fn saved(&self) -> i64 {
        (self.without.round() - self.with.round()) as i64
    }

    pub fn describe(&self) -> String {
        let [with, without] = [self.with, self.without].map(|tokens| grouped(tokens.round() as i64));
        let percent = 100.0 * (self.with - self.without).abs() / self.without;
        let verdict = match self.saved() {
            0 => "no saving".to_owned(),
            1.. => format!("{percent:.1}% less"),
            _ if self.without > 0.0 => format!("{percent:.1}% more, so routing costs more than it saves"),
            _ => "routing costs more than it saves".to_owned(),
        };
        format!("{with} fresh tokens in place of {without}: {verdict}")
    }
}

/// What the cache holds of one kind's text in one conversation.
#[derive(Default)]
struct Held {
    /// The size of the standing text, and the hash of a tools array.
    prefix: Option<(i64, Option<u64>)>,
    /// Without us it would hold the registry.
    has_full: bool,
    /// What we have added to the messages, in tokens.
    carried: f64,
}

/// Prices requests, oldest first.
pub struct PromptCache {
    prices: Prices,
    held: FxHashMap<Option<String>, FxHashMap<Kind, Held>>,
}

impl PromptCache {
    pub fn new(prices: Prices) -> PromptCache {
        PromptCache { prices, held: FxHashMap::default() }
    }

    /// The price of a request whose standing text is cached already.
    pub fn price_warm(prices: Prices, request: &LoggedRequest) -> Priced {
        let mut cache = PromptCache::new(prices);
        cache.price(request, Charge::of(request));
        cache.held.values_mut().flat_map(FxHashMap::values_mut).for_each(|held| held.carried = 0.0);
        cache.price(request, Charge::of(request))
    }

    /// `charge` is the request's, as it was sent or as it would have been.
    pub fn price(&mut self, request: &LoggedRequest, mut charge: Charge) -> Priced {
        let searches = || request.searches.iter().map(|search| (search, Charge::of_array(search)));
        charge.fetched = searches().fold(charge.fetched, |rest, (_, search)| rest - search.total());
        let mut priced = self.call(&request.route, charge);
        searches().for_each(|(search, charge)| priced += self.call(search, charge));
        priced
    }

    fn call(&mut self, route: &RouteLine, mut charge: Charge) -> Priced {
        let Prices { cache_read: read, cache_write: write } = self.prices;
        let kinds = self.held.entry(route.conversation.clone()).or_default();
        let held = kinds.entry(route.kind).or_default();
        if route.startup && route.conversation.is_some() {
            held.carried = 0.0;
        }
        // A shortlist of tools heads the prompt, and memories in shadow stay wherever they were.
        let is_shortlist = route.array_hash.is_some() && route.array.is_none();
        if is_shortlist || route.host.is_none() && route.reason == Some(Reason::Shadow) {
            charge.standing += std::mem::take(&mut charge.served);
        }
        let added = (charge.served + charge.fetched).tokens as f64;
        let calls = charge.prompts + usize::from(route.array.is_some_and(|turn| turn.is_search));
        let is_metered = route.host.is_some() || route.array.is_some();
        let resent = if is_metered { charge.resent.tokens as f64 } else { held.carried };
        held.carried += if route.conversation.is_some() && !is_shortlist { added } else { 0.0 };
        if calls == 0 {
            return Priced { with: write * added, without: 0.0 };
        }
        // A host fixes its listing when a conversation starts, though our measure of it may improve.
        let prefix = (if route.host.is_some() { 0 } else { charge.standing.tokens }, route.array_hash);
        // Ledgers of earlier releases have arrays that grew.
        let has_grown = route.array_hash.is_none() && route.array.is_some_and(|turn| turn.added.bytes > 0);
        let before = held.prefix.replace(prefix);
        let is_changed = before != Some(prefix) || has_grown;
        // A catalogue changes with its registry.
        let is_new_registry = !is_shortlist && before.is_some_and(|before| before != prefix);
        let is_full_new = !std::mem::replace(&mut held.has_full, true) || is_new_registry;
        if is_changed && before.is_some() && route.kind == Kind::Tool && route.conversation.is_some() {
            kinds.iter_mut().filter(|(kind, _)| **kind != Kind::Tool).for_each(|(_, later)| later.prefix = None);
        }
        let rate = |is_new: bool| if is_new { read + (write - read) / calls as f64 } else { read };
        Priced {
            with: rate(is_changed) * (charge.standing.tokens as f64 + resent) + write * added,
            without: rate(is_full_new) * charge.full.tokens as f64,
        }
    }
}
