//! What the ledger records about a request that came through a host's hook.
//!
//! Such a line's cost is that of one whole request: `full` is the host's own listing, and `served` is what is left of
//! that listing plus all that the hook has put into the conversation so far.

use std::ops::Add;

use serde::{Deserialize, Serialize};

use crate::text::Size;

/// An amount of text. Its o200k tokens are an estimate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bulk {
    pub bytes: u64,
    pub tokens: u64,
}

impl Bulk {
    pub fn of_english(bytes: u64) -> Bulk {
        Bulk { bytes, tokens: bytes * 10 / 46 }
    }
}

impl From<Size> for Bulk {
    fn from(size: Size) -> Bulk {
        Bulk { bytes: size.bytes, tokens: size.o200k }
    }
}

impl Add for Bulk {
    type Output = Bulk;

    fn add(self, other: Bulk) -> Bulk {
        Bulk { bytes: self.bytes.saturating_add(other.bytes), tokens: self.tokens.saturating_add(other.tokens) }
    }
}

/// How the registry was served on a miss or a fallback, richest first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Form {
    Descriptions,
    Names,
    Groups,
    /// At most a line, which says how to search.
    Pointer,
}

/// In shadow, every field tells what would have been.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct HostTurn {
    pub name: String,
    /// Added to the conversation for this request.
    pub injected: Bulk,
    /// Added earlier, and sent again with this request.
    pub resent: Bulk,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listing: Option<Form>,
    /// The listing was served in less than its full form.
    pub shortened: bool,
    /// Acknowledgements and notices since the line before. They get no line, but each was a request.
    pub quiet_turns: u32,
    /// The agent asked for this in the middle of a turn, so it is text added to a request and not one more.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub mid_turn: bool,
}
