//! The bill for one logged request.

use super::amount::Amount;
use crate::entry::Kind;
use crate::route::Cost;
use crate::state::ledger::RouteLine;
use crate::state::requests::LoggedRequest;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Charge {
    /// Requests to the model. A host's line also stands for the acknowledgements before it.
    pub prompts: usize,
    /// What they would have carried without us.
    pub full: Amount,
    /// What stands in each of them: the catalogue, and what is left of a host's listing.
    pub standing: Amount,
    /// What we added for them.
    pub served: Amount,
    /// What we added earlier, sent again.
    pub resent: Amount,
    /// What the agent had to fetch because it did not have the registry.
    pub fetched: Amount,
}

impl Charge {
    /// For what the agent was really sent.
    pub fn of(request: &LoggedRequest) -> Charge {
        let route = &request.route;
        let charge = Charge::at(request, route.cost);
        match route.host.as_ref().and(route.shadow.as_ref()) {
            Some(_) => {
                Charge { prompts: charge.prompts, full: charge.full, standing: charge.full, ..Charge::default() }
            }
            None => charge,
        }
    }

    /// For what it would have been sent, had a host's shadow been live.
    pub fn if_live(request: &LoggedRequest) -> Charge {
        Charge::at(request, request.route.shadow.as_ref().map_or(request.route.cost, |shadow| shadow.cost))
    }

    /// One model call with a tools array that has `search_tools`.
    pub(super) fn of_array(route: &RouteLine) -> Charge {
        let (turn, cost) = (route.array.unwrap_or_default(), route.cost);
        let standing = route.catalogue.map_or(Amount::default(), |it| it.size.into());
        let sent = Amount::new(cost.served_bytes, cost.served_tokens) + turn.carried.into();
        let (prompts, served) = (u32::from(!turn.is_search), turn.added.into());
        Charge {
            prompts: prompts as usize,
            full: Amount::new(cost.full_bytes, cost.full_tokens) * prompts,
            standing,
            served,
            resent: sent - standing - served,
            fetched: Amount::default(),
        }
    }

    fn at(request: &LoggedRequest, cost: Cost) -> Charge {
        let fetched = request.searches.iter().fold(Amount::default(), |sum, it| sum + Charge::of_array(it).total());
        let charge = Charge::before_searches(request, cost);
        Charge { fetched: charge.fetched + fetched, ..charge }
    }

    fn before_searches(request: &LoggedRequest, cost: Cost) -> Charge {
        let served = Amount::new(cost.served_bytes, cost.served_tokens);
        let full = Amount::new(cost.full_bytes, cost.full_tokens);
        match &request.route.host {
            Some(turn) if turn.mid_turn => Charge { served: turn.injected.into(), ..Charge::default() },
            // A hook sees what the agent does about an omission and logs that, so nothing is assumed here.
            Some(turn) => {
                let (prompts, injected, resent) = (turn.quiet_turns.saturating_add(1), turn.injected, turn.resent);
                Charge {
                    prompts: prompts as usize,
                    full: full * prompts,
                    standing: (served - (injected + resent).into()) * prompts,
                    served: injected.into(),
                    resent: Amount::from(resent) * prompts,
                    fetched: Amount::default(),
                }
            }
            None if request.is_carried => Charge::default(),
            // A tool's definition is charged when it arrives, and not again when it is loaded.
            None if request.route.array.is_some() => Charge::of_array(&request.route),
            None => {
                // The comparison for tools is with sending every schema. A skill's body is read with or without us.
                let schemas = request.loads.iter().filter(|load| load.kind == Kind::Tool);
                let after_omission = if request.omitted.is_empty() { Amount::default() } else { full };
                let fetched = schemas.fold(after_omission, |sum, load| sum + Amount::new(load.bytes, load.tokens));
                let prompts = u32::from(!request.route.startup);
                let standing = request.route.catalogue.map_or(Amount::default(), |it| it.size.into()) * prompts;
                Charge {
                    prompts: prompts as usize,
                    full: full * prompts,
                    standing,
                    served,
                    fetched,
                    resent: Amount::default(),
                }
            }
        }
    }

    pub fn total(&self) -> Amount {
        self.standing + self.served + self.resent + self.fetched
    }

    /// Can be negative.
    pub fn saved(&self) -> Amount {
        self.full - self.total()
    }
}
