//! What the index would have served, as the ledger records it while the agent gets something else.

use serde::{Deserialize, Serialize};

use crate::route::{Cost, Outcome};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shadow {
    pub outcome: Outcome,
    pub candidates: Vec<String>,
    pub cost: Cost,
}
