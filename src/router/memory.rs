//! Routing memories, which stays in shadow until it is promoted.

use std::sync::Arc;

use super::{Request, Router};
use crate::error::Result;
use crate::index::Index;
use crate::route::{Answer, Reason};

impl Router {
    pub(super) fn route_memory(&self, request: Request) -> Result<Answer> {
        let mut decision = self.decide(request.everything())?;
        decision.choice.reason = Some(Reason::Shadow);
        let answer = self.put_into_words(&decision, request, false);
        Ok(self.record(decision.ledger_line(request, &answer), answer))
    }

    pub(super) fn route_memory_on(&self, index: &Arc<Index>, request: Request) -> Result<Answer> {
        let mut decision = self.decide_on(index, request.everything())?;
        decision.choice.reason = Some(Reason::Shadow);
        Ok(self.put_into_words(&decision, request, false))
    }
}
