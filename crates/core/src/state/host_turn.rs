//! What the ledger records about a request that came through a host's hook.
//!
//! Such a line's cost is that of one whole request: `full` is the host's own listing, and `served` is what is left of
//! that listing plus all that the hook has put into the conversation so far.

use std::ops::Add;

use serde::{Deserialize, Serialize};

use crate::present::Form;
use crate::route::Cost;
use crate::text::Size;

/// An amount of text. Its o200k tokens are an estimate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TextSize {
    pub bytes: u64,
    pub tokens: u64,
}

impl TextSize {
    pub fn of_english(bytes: u64) -> TextSize {
        TextSize { bytes, tokens: bytes * 10 / 46 }
    }
}

impl From<Size> for TextSize {
    fn from(size: Size) -> TextSize {
        TextSize { bytes: size.bytes, tokens: size.o200k }
    }
}

impl Add for TextSize {
    type Output = TextSize;

    fn add(self, other: TextSize) -> TextSize {
        TextSize { bytes: self.bytes.saturating_add(other.bytes), tokens: self.tokens.saturating_add(other.tokens) }
    }
}

/// The size of the host's own listing in each request, without us and with us.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ListingSizes {
    pub native: TextSize,
    /// With the catalogue.
    pub shrunk: TextSize,
    /// Their difference is known: from a plugin, from the host's own record, or because there is none.
    pub measured: bool,
}

impl ListingSizes {
    pub fn whole(native: TextSize) -> ListingSizes {
        ListingSizes { native, shrunk: native, measured: true }
    }

    /// The cost of a request that carries this listing, and what the hook has `added` to the conversation.
    pub fn cost(&self, added: TextSize) -> Cost {
        let served = self.shrunk + added;
        Cost {
            served_bytes: served.bytes,
            served_tokens: served.tokens,
            full_bytes: self.native.bytes,
            full_tokens: self.native.tokens,
            estimated: true,
        }
    }
}

/// A listing can be measured only once its request is made. This corrects the line of that request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListingLine {
    pub conversation: String,
    #[serde(flatten)]
    pub sizes: ListingSizes,
}

/// In shadow, every field tells what would have been.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HostTurn {
    pub name: String,
    /// What was removed from the listing is known, and not an estimate.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub measured: bool,
    /// Added to the conversation for this request.
    pub injected: TextSize,
    /// Added earlier, and sent again with this request.
    pub resent: TextSize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listing: Option<Form>,
    /// Acknowledgements and notices since the line before. They get no line, but each was a request.
    pub quiet_turns: u32,
    /// Text added to a request, and not one more: memories, or what the agent asked for in the middle of a turn.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub mid_turn: bool,
    /// The conversation was compacted since the line before, and no longer holds what it was offered.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub after_compaction: bool,
}
