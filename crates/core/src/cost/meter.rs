//! The running cost of a conversation in a host, where all that we add is sent again with every later request.

use serde::{Deserialize, Serialize};

use crate::route::{Outcome, Reason};
use crate::state::host_turn::{HostTurn, ListingSizes, TextSize};
use crate::state::ledger::{RouteLine, Shadow};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meter {
    /// Hosts fix their listing when a conversation starts, so it is sized once.
    pub sizes: Option<ListingSizes>,
    /// All that we have put into the conversation.
    resent: TextSize,
    /// Acknowledgements and notices since the last line.
    pub quiet_turns: u32,
    compacted: bool,
}

impl Meter {
    /// Counts text as carried by every request from now on.
    pub fn carry(&mut self, size: TextSize) {
        self.resent = self.resent + size;
    }

    pub fn forget(&mut self) {
        (self.resent, self.compacted) = (TextSize::default(), true);
    }

    /// Turns the cost of an answer alone into that of the request which carries it.
    /// `turn` says in which host, and whether the answer is an addition to a request that has a line of its own.
    pub fn bill(&mut self, line: &mut RouteLine, mut turn: HostTurn) {
        let sizes = self.sizes.unwrap_or_default();
        turn.injected = TextSize { bytes: line.cost.served_bytes, tokens: line.cost.served_tokens };
        line.cost = ListingSizes::default().cost(turn.injected);
        if !turn.mid_turn {
            (turn.resent, turn.quiet_turns) = (self.resent, std::mem::take(&mut self.quiet_turns));
            (line.cost, turn.measured) = (sizes.cost(turn.resent + turn.injected), sizes.measured);
        }
        turn.after_compaction = std::mem::take(&mut self.compacted);
        self.carry(turn.injected);
        line.host = Some(turn);
    }

    /// Files a billed line as what would have been, beside the host's own listing, which is what the agent got.
    pub fn withhold(line: &mut RouteLine) {
        let native = TextSize { bytes: line.cost.full_bytes, tokens: line.cost.full_tokens };
        let candidates = std::mem::take(&mut line.candidates);
        line.shadow = Some(Shadow { outcome: line.outcome, candidates, cost: line.cost });
        (line.outcome, line.reason) = (Outcome::Fallback, Some(Reason::Shadow));
        line.cost = ListingSizes::whole(native).cost(TextSize::default());
    }
}
