//! What routing saves in a host, against the listing that the host would really have sent, and whether to go live.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::cost::{Amount, Charge, Priced, PromptCache};
use crate::entry::Kind;
use crate::metrics::stats::Hints;
use crate::present::Form;
use crate::settings::price::Prices;
use crate::state::requests::{Log, LoggedRequest};

pub(crate) const LEAST_RECALL: f64 = 0.95;
/// With fewer loads, a single miss would already be more than the recall allows.
const LEAST_LOADS: usize = 20;
/// Where every name stays, only the saving is in question.
const LEAST_PROMPTS: usize = 20;

/// The balance of some conversations, real or replayed. Each prompt counts as one request.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Balance {
    pub prompts: usize,
    /// Those for which it is only an estimate what was removed from the listing.
    pub estimated_prompts: usize,
    /// The host's own listing, in all those requests.
    pub native: Amount,
    /// What was left of it, with the catalogue.
    pub listing: Amount,
    pub injected: Amount,
    /// Injected text, sent again with later requests.
    pub resent: Amount,
    /// Can be negative.
    pub net_saving: Amount,
    pub priced: Priced,
    pub loads: usize,
    /// Loads of a skill that the conversation had not been offered, by id.
    pub missed: BTreeMap<String, usize>,
    pub recall: Option<f64>,
    pub hints: Hints,
    /// Some request was made without every name in front of the agent, so that recall matters.
    #[serde(skip)]
    pub hides_names: bool,
}

impl Balance {
    /// Adds a request as it was sent, or as it would have been had its shadow been live.
    pub(super) fn add(&mut self, request: &LoggedRequest, cache: &mut PromptCache) {
        let charge = Charge::if_live(request);
        self.prompts = self.prompts.saturating_add(charge.prompts);
        if !request.route.host.as_ref().is_some_and(|turn| turn.measured) {
            self.estimated_prompts = self.estimated_prompts.saturating_add(charge.prompts);
        }
        self.priced += cache.price(request, charge);
        self.native += charge.full;
        self.listing += charge.standing;
        self.injected += charge.served;
        self.resent += charge.resent;
        self.net_saving += charge.saved();
        if request.route.kind == Kind::Skill {
            // A skill that the user typed says nothing about our choice.
            let is_typed = charge == Charge::default();
            self.loads += request.loads.len().saturating_sub(usize::from(is_typed));
            self.hints.count(request);
            self.hides_names |= charge.prompts > 0 && request.route.catalogue.is_none_or(|it| it.form == Form::Groups);
            request
                .omitted
                .iter()
                .chain(&request.unhinted)
                .for_each(|id| *self.missed.entry(id.clone()).or_default() += 1);
            self.recall =
                (self.loads > 0).then(|| 1.0 - self.missed.values().sum::<usize>() as f64 / self.loads as f64);
        }
    }

    /// Why this evidence does not support going live, if it does not.
    pub fn objection(&self) -> Option<String> {
        match self.recall.filter(|_| self.hides_names) {
            _ if !self.hides_names && self.prompts < LEAST_PROMPTS => {
                Some(format!("only {} of the {LEAST_PROMPTS} prompts needed have been seen", self.prompts))
            }
            _ if self.hides_names && self.loads < LEAST_LOADS => {
                Some(format!("only {} of the {LEAST_LOADS} loads needed have been seen", self.loads))
            }
            Some(recall) if recall < LEAST_RECALL => Some(format!("recall is under {:.0}%", 100.0 * LEAST_RECALL)),
            _ if self.net_saving.bytes <= 0 => Some("it would save nothing".to_owned()),
            _ => (self.priced.saved() < 0).then(|| "with a prompt cache it would cost more than it saves".to_owned()),
        }
    }
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct HostStats {
    pub live: Option<Balance>,
    /// What would have been.
    pub shadow: Option<Balance>,
    pub supports_going_live: bool,
}

/// The ledger's requests that came through a hook, by host.
pub(crate) fn by_host(log: &Log, prices: Prices) -> BTreeMap<String, HostStats> {
    let mut hosts = BTreeMap::<String, HostStats>::new();
    let mut cache = PromptCache::new(prices);
    for request in &log.requests {
        let route = &request.route;
        // Memory in shadow sends nothing, and is judged by `memory status`.
        let Some(turn) = route.host.as_ref().filter(|turn| route.kind == Kind::Skill || turn.injected.bytes > 0) else {
            continue;
        };
        let stats = hosts.entry(turn.name.clone()).or_default();
        let balance = if route.shadow.is_some() { &mut stats.shadow } else { &mut stats.live };
        balance.get_or_insert_default().add(request, &mut cache);
        stats.supports_going_live = stats.shadow.as_ref().is_some_and(|shadow| shadow.objection().is_none());
    }
    hosts
}
