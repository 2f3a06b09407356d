//! Does routing pay? The questions of `eval`, asked of the ledger.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::cost::{Amount, Charge, Priced, PromptCache};
use crate::entry::Kind;
use crate::route::{Outcome, Reason};
use crate::settings::price::Prices;
use crate::state::ledger::RouteLine;
use crate::state::requests::{Log, LoggedRequest};

/// Some requests: what they were charged, and what sending everything would have cost.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Tally {
    /// How many.
    pub requests: usize,
    /// What the agent read.
    pub charged: Amount,
    /// What it would have read without routing.
    pub full: Amount,
}

impl Tally {
    fn add(&mut self, other: Tally) {
        self.requests += other.requests;
        self.charged += other.charged;
        self.full += other.full;
    }

    fn saved(&self) -> Amount {
        self.full - self.charged
    }
}

/// What became of the hints to an agent that had the catalogue. Standing in the catalogue never counts as a hit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hints {
    /// Requests made with a catalogue.
    pub requests: usize,
    /// Hints after which their conversation loaded one of their entries.
    pub followed: usize,
    /// The other hints.
    pub ignored: usize,
    /// Loads of an entry that no hint had pointed out.
    pub unhinted_loads: usize,
}

impl std::ops::Add for Hints {
    type Output = Hints;

    fn add(self, other: Hints) -> Hints {
        Hints {
            requests: self.requests + other.requests,
            followed: self.followed + other.followed,
            ignored: self.ignored + other.ignored,
            unhinted_loads: self.unhinted_loads + other.unhinted_loads,
        }
    }
}

#[doc(hidden)]
impl Hints {
    pub fn count(&mut self, request: &LoggedRequest) {
        let Some(_) = request.route.catalogue.filter(|_| !request.route.startup) else { return };
        self.unhinted_loads += request.unhinted.len() + request.omitted.len();
        if request.route.host.as_ref().is_none_or(|turn| !turn.mid_turn) {
            let route = &request.route;
            let is_hit = route.shadow.as_ref().map_or(route.outcome, |shadow| shadow.outcome) == Outcome::Hit;
            // A hit that only repeats an earlier hint says nothing.
            let is_given = is_hit && Charge::if_live(request).served.bytes > 0;
            self.requests += 1;
            self.followed += usize::from(is_given && request.followed);
            self.ignored += usize::from(is_given && !request.followed);
        }
    }

    /// `None` where no agent had a catalogue.
    pub fn describe(&self) -> Option<String> {
        let Hints { requests, followed, ignored, unhinted_loads } = self;
        (*requests > 0).then(|| format!("{followed} followed, {ignored} ignored; unhinted loads: {unhinted_loads}"))
    }
}

/// Where the charges went.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Costs {
    /// Requests that got a shortlist or a hint.
    pub hits: Tally,
    /// Those for which nothing stood out.
    pub misses: Tally,
    /// Those that got everything, for a reason.
    pub fallbacks: Tally,
    /// Catalogues served before any request.
    pub startup: Amount,
    /// Memories that a hook added to a request about skills.
    pub beside: Amount,
    /// The part of the requests' charges that is a catalogue, or what is left of a host's listing.
    pub standing: Amount,
    /// All of it.
    pub total: Tally,
}

/// What `skillroute stats` reports. Rates are from 0 to 1, and `None` without requests.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// Hits, misses and fallbacks together.
    pub requests: usize,
    /// Requests that got a shortlist or a hint.
    pub hits: usize,
    /// Those for which nothing stood out.
    pub misses: usize,
    /// Those that got everything, for a reason.
    pub fallbacks: usize,
    /// Hits, over requests.
    pub hit_rate: Option<f64>,
    /// Misses, over requests.
    pub miss_rate: Option<f64>,
    /// Fallbacks, over requests.
    pub fallback_rate: Option<f64>,
    /// How often each reason held.
    pub fallback_reasons: BTreeMap<Reason, usize>,
    /// Requests that rebuilt the index.
    pub repairs: usize,
    /// Calls of `search_tools`. Each is charged to the request before it.
    pub searches: usize,
    /// Requests after which the agent loaded something that it had not been offered.
    pub omissions: usize,
    /// How often that was each id.
    pub omitted: BTreeMap<String, usize>,
    /// Where the agent had a catalogue.
    pub hints: Hints,
    /// How many entries were read whole.
    pub loads: usize,
    /// Their size.
    pub loaded: Amount,
    /// How often each was offered.
    pub offered_never_loaded: BTreeMap<String, usize>,
    /// Where the charges went.
    pub cost: Costs,
    /// Sending everything, less the charges.
    pub net_saving: Amount,
    /// In tokens, as a share of sending everything.
    pub net_saving_rate: Option<f64>,
    /// What they cost with a prompt cache, by the `[price]` settings.
    pub priced: Priced,
    /// The hit rate below which routing costs more than it saves; `None` until a hit has saved something.
    pub break_even_hit_rate: Option<f64>,
    /// The time of a route.
    pub median_micros: Option<u64>,
    /// Some token counts are estimates.
    pub estimated: bool,
    /// Ledger lines that were torn, or of a later release.
    pub skipped_lines: usize,
}

/// Whether a hook added these memories to a request about skills. Without any of those, they are requests of their own.
pub fn is_beside_skills(log: &Log) -> impl Fn(&RouteLine) -> bool {
    let has_skills = log.requests.iter().any(|request| request.route.kind == Kind::Skill);
    move |route| has_skills && route.kind == Kind::Memory && route.host.is_some()
}

impl Stats {
    #[doc(hidden)]
    pub fn of(log: &Log, prices: Prices) -> Stats {
        let mut stats = Stats { skipped_lines: log.skipped_lines, ..Stats::default() };
        let mut loaded = BTreeSet::new();
        for load in log.requests.iter().flat_map(|request| &request.loads).chain(&log.unjoined) {
            stats.loads += 1;
            stats.loaded += Amount::new(load.bytes, load.tokens);
            stats.estimated |= load.estimated;
            loaded.insert((load.kind, &load.id));
        }
        let (is_beside, mut cache) = (is_beside_skills(log), PromptCache::new(prices));
        for request @ LoggedRequest { route, .. } in &log.requests {
            stats.count(request, is_beside(route));
            stats.priced += cache.price(request, Charge::of(request));
            for id in route.candidates.iter().filter(|&id| !loaded.contains(&(route.kind, id))) {
                *stats.offered_never_loaded.entry(id.clone()).or_default() += 1;
            }
        }
        let Costs { hits, misses, fallbacks, total, .. } = stats.cost;
        (stats.requests, stats.hits, stats.misses, stats.fallbacks) =
            (total.requests, hits.requests, misses.requests, fallbacks.requests);
        let rate = |count: usize| (total.requests > 0).then(|| count as f64 / total.requests as f64);
        (stats.hit_rate, stats.miss_rate, stats.fallback_rate) =
            (rate(stats.hits), rate(stats.misses), rate(stats.fallbacks));
        stats.net_saving = total.saved();
        stats.net_saving_rate = (total.full.tokens > 0).then(|| total.saved().tokens as f64 / total.full.tokens as f64);
        stats.break_even_hit_rate = stats.cost.break_even();
        let mut times: Vec<u64> = log.requests.iter().map(|request| request.route.micros).collect();
        times.sort_unstable();
        stats.median_micros = times.get(times.len() / 2).copied();
        stats
    }

    fn count(&mut self, request: &LoggedRequest, is_beside: bool) {
        let (route, charge) = (&request.route, Charge::of(request));
        let requests = usize::from(!route.startup && !is_beside);
        let tally = Tally { requests, charged: charge.total(), full: charge.full };
        self.cost.total.add(tally);
        self.cost.standing += charge.standing;
        self.searches += request.searches.len();
        self.estimated |= route.cost.estimated;
        self.repairs += usize::from(route.repaired.is_some());
        match route.outcome {
            _ if route.startup => return self.cost.startup += tally.charged,
            _ if is_beside => return self.cost.beside += tally.charged,
            Outcome::Hit => self.cost.hits.add(tally),
            Outcome::Miss => self.cost.misses.add(tally),
            Outcome::Fallback => self.cost.fallbacks.add(tally),
        }
        route.reason.inspect(|&reason| *self.fallback_reasons.entry(reason).or_default() += 1);
        // In shadow the agent had everything.
        if route.shadow.is_none() {
            self.hints.count(request);
            self.omissions += usize::from(!request.omitted.is_empty());
            request.omitted.iter().for_each(|id| *self.omitted.entry(id.clone()).or_default() += 1);
        }
    }
}

impl Costs {
    /// Solves `h × gain = (1 − h) × loss + standing` for the hit rate `h`, in tokens a request.
    fn break_even(&self) -> Option<f64> {
        let each = |tokens: i64, requests: usize| tokens as f64 / requests.max(1) as f64;
        let mut others = self.misses;
        others.add(self.fallbacks);
        let gain = each(self.hits.saved().tokens, self.hits.requests);
        let loss = (-each(others.saved().tokens, others.requests)).max(0.0);
        (gain > 0.0).then(|| (loss + each((self.startup + self.beside).tokens, self.total.requests)) / (gain + loss))
    }
}
