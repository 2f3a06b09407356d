//! What the memory selector made of one request, live or in shadow. Labels are judged against it.

use serde::{Deserialize, Serialize};

use super::host_turn::TextSize;
use crate::route::{LeftOut, Why};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MemoryTurn {
    /// Stands for the model and ranking that chose. Evidence about one selector says nothing about another.
    pub selector: String,
    /// The project that the request was made in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    /// The shortlist, standing rules aside. Empty when the choice was the full listing, or a hint of nothing.
    pub chosen: Vec<String>,
    /// The standing rules that came with the shortlist.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
    /// Memories that matched as well, and were not chosen.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<LeftOut>,
    /// The bytes of the chosen memories and rules, as a share of the full listing's.
    pub load: f64,
    /// How many memories the agent has without us.
    #[serde(default)]
    pub memories: usize,
    /// A hint was asked for, so a miss brings no listing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hint: bool,
    /// The catalogue that the hint would stand beside.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub catalogue: Option<TextSize>,
}

impl MemoryTurn {
    pub fn is_listing(&self) -> bool {
        !self.hint && self.chosen.is_empty() && self.rules.is_empty()
    }

    pub fn offers(&self, id: &str) -> bool {
        self.chosen.iter().chain(&self.rules).any(|offered| offered == id)
    }

    /// Whether the agent gets this memory, in the shortlist or in a full listing.
    pub fn reaches(&self, id: &str) -> bool {
        let is_withheld = |left: &LeftOut| left.id == id && !matches!(left.why, Why::NoRoom | Why::Overruled);
        self.offers(id) || (self.is_listing() && !self.left_out.iter().any(is_withheld))
    }
}
