//! What the ledger records about a request that came through a host's hook.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct HostTurn {
    pub name: String,
}
