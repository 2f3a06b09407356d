//! What routing saves in a host, against the listing that the host would really have sent, and whether to go live.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::entry::Kind;
use crate::state::host_turn::{Bulk, Form, HostTurn};
use crate::state::requests::{Log, LoggedRequest};
use crate::stats::Amount;

pub(crate) const LEAST_RECALL: f64 = 0.95;
/// With fewer loads, a single miss would already be more than the recall allows.
const LEAST_LOADS: usize = 20;

/// The balance of some conversations, real or replayed. Each prompt counts as one request.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Balance {
    pub prompts: usize,
    /// The host's own listing, in all those requests.
    pub native: Amount,
    /// What was left of it.
    pub listing: Amount,
    pub injected: Amount,
    /// Injected text, sent again with later requests.
    pub resent: Amount,
    /// Can be negative.
    pub net_saving: Amount,
    pub loads: usize,
    /// Loads of a skill that the conversation had not been offered, by id.
    pub missed: BTreeMap<String, usize>,
    pub recall: Option<f64>,
}

fn amount(bulk: Bulk) -> Amount {
    Amount::new(bulk.bytes, bulk.tokens)
}

impl Balance {
    pub(super) fn add_request(&mut self, native: Bulk, listing: Bulk, resent: Bulk) {
        self.prompts += 1;
        self.native += amount(native);
        self.listing += amount(listing);
        self.resent += amount(resent);
        self.net_saving += amount(native).minus(amount(listing + resent));
    }

    pub(super) fn add_injection(&mut self, injected: Bulk) {
        self.injected += amount(injected);
        self.net_saving = self.net_saving.minus(amount(injected));
    }

    pub(super) fn add_load(&mut self, id: &str, was_offered: bool) {
        self.loads += 1;
        if !was_offered {
            *self.missed.entry(id.to_owned()).or_default() += 1;
        }
        self.recall = Some(1.0 - self.missed.values().sum::<usize>() as f64 / self.loads as f64);
    }

    /// Why this evidence does not support going live, if it does not.
    pub fn objection(&self) -> Option<String> {
        match self.recall {
            _ if self.loads < LEAST_LOADS => {
                Some(format!("only {} of the {LEAST_LOADS} loads needed have been seen", self.loads))
            }
            Some(recall) if recall < LEAST_RECALL => Some(format!("recall is under {:.0}%", 100.0 * LEAST_RECALL)),
            _ => (self.net_saving.bytes <= 0).then(|| "it would save nothing".to_owned()),
        }
    }
}

/// The skills that a conversation has had in front of it.
#[derive(Default)]
pub(super) struct Seen {
    ids: BTreeSet<String>,
    everything: bool,
}

impl Seen {
    pub fn add(&mut self, ids: &[String], listing: Option<Form>) {
        self.ids.extend(ids.iter().cloned());
        self.everything |= matches!(listing, Some(Form::Descriptions | Form::Names));
    }

    pub fn holds(&self, id: &str) -> bool {
        self.everything || self.ids.contains(id)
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
pub(crate) fn by_host(log: &Log) -> BTreeMap<String, HostStats> {
    let mut hosts: BTreeMap<String, HostStats> = BTreeMap::new();
    let mut conversations: BTreeMap<&str, Seen> = BTreeMap::new();
    for request in &log.requests {
        let Some(turn) = &request.route.host else { continue };
        let stats = hosts.entry(turn.name.clone()).or_default();
        if request.route.kind != Kind::Skill {
            stats.live.get_or_insert_default().add_injection(turn.injected);
            continue;
        }
        let seen =
            conversations.entry(request.route.conversation.as_deref().unwrap_or(&request.route.request)).or_default();
        let balance = if request.route.shadow.is_some() { &mut stats.shadow } else { &mut stats.live };
        count(balance.get_or_insert_default(), seen, request, turn);
        stats.supports_going_live = stats.shadow.as_ref().is_some_and(|shadow| shadow.objection().is_none());
    }
    hosts
}

fn count(balance: &mut Balance, seen: &mut Seen, request: &LoggedRequest, turn: &HostTurn) {
    let route = &request.route;
    let (cost, candidates) =
        route.shadow.as_ref().map_or((route.cost, &route.candidates), |shadow| (shadow.cost, &shadow.candidates));
    balance.add_injection(turn.injected);
    if !turn.mid_turn {
        let ours = turn.injected + turn.resent;
        let listing = Bulk {
            bytes: cost.served_bytes.saturating_sub(ours.bytes),
            tokens: cost.served_tokens.saturating_sub(ours.tokens),
        };
        for _ in 0..=turn.quiet_turns.min(10_000) {
            balance.add_request(Bulk { bytes: cost.full_bytes, tokens: cost.full_tokens }, listing, turn.resent);
        }
    }
    seen.add(candidates, turn.listing);
    // A skill that the user typed says nothing about our choice.
    let is_typed = turn.mid_turn && turn.injected.bytes == 0;
    for load in request.loads.iter().skip(usize::from(is_typed)) {
        balance.add_load(&load.id, seen.holds(&load.id));
    }
}
