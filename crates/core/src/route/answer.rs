//! What a route answers. The serialised forms are the JSON that the command prints.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::entry::Kind;
use crate::index::Unusable;
use crate::text::Size;

/// The answer to one request.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// Whether a shortlist or the full listing was served.
    pub outcome: Outcome,
    /// Set for a fallback.
    pub reason: Option<Reason>,
    /// The shortlist, best first.
    pub candidates: Vec<Candidate>,
    /// From 0 to 1: the chance that the leading candidates hold a needed entry. It is 0 where nothing was ranked.
    pub confidence: f64,
    /// Exactly what to hand the agent. It names every offered id, and is empty where a hint has nothing new to say.
    pub text: String,
    /// With an array that has `search_tools`: hinted tools as text, to add to the user's message. Often empty.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub hint: String,
    /// The same where the API loads tools itself: a JSON array of messages, to send after the user's.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_json")]
    pub messages: Option<String>,
    /// After [`Router::search_tools`](crate::Router::search_tools): the conversation's JSON array, unchanged.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_json")]
    pub tools: Option<String>,
    /// For a tools array: from the name that the model calls to the tool's id. Our own two have none.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub tool_ids: BTreeMap<String, String>,
    /// What the model reads of all this, against sending everything.
    pub cost: Cost,
    /// What was wrong with the index, if it was rebuilt for this request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repaired: Option<Reason>,
    /// For the operator, not the agent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

fn as_json<S: Serializer>(text: &Option<String>, serializer: S) -> Result<S::Ok, S::Error> {
    text.as_deref().and_then(|text| serde_json::from_str::<&RawValue>(text).ok()).serialize(serializer)
}

/// What was served.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// A shortlist, or a hint.
    Hit,
    /// The index was sound and nothing matched well enough: the full listing, or in place of a hint nothing.
    #[default]
    Miss,
    /// The full listing, for a [`Reason`].
    Fallback,
}

/// Why the router fell back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Reason {
    /// There was no index file.
    Missing,
    /// The index file was damaged.
    Corrupt,
    /// The sources or settings had changed.
    Stale,
    /// Very many entries matched equally well.
    Ambiguous,
    /// The caller asked for everything.
    Requested,
    /// Memory selection has not been promoted.
    Shadow,
}

impl From<Unusable> for Reason {
    fn from(unusable: Unusable) -> Self {
        match unusable {
            Unusable::Missing => Reason::Missing,
            Unusable::Corrupt => Reason::Corrupt,
            Unusable::Stale => Reason::Stale,
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One entry of a shortlist or ranking.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// What `load` takes.
    pub id: String,
    /// Its kind.
    pub kind: Kind,
    /// Comparable within one answer only; 0 for an entry that the settings added.
    pub score: f64,
    /// The words of the query that it matched.
    pub matched: Vec<String>,
    /// Those of `matched` that it matched only by meaning: through a related word or a model's expansion.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub expanded: Vec<String>,
    /// Why it is offered.
    pub via: Via,
    /// Its author allows it only when a request names it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub manual: bool,
    /// The conversation already holds it, so the text only names it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub repeated: bool,
}

/// Why a candidate is offered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Via {
    /// The request's words matched it.
    Match,
    /// The request named it.
    Name,
    /// Another candidate requires it.
    Requirement,
    /// It belongs to the phase asked for.
    Phase,
    /// It is pinned.
    Pin,
}

/// The size of an answer beside that of the whole registry. Tokens are o200k.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cost {
    /// Bytes of the text served.
    pub served_bytes: u64,
    /// Bytes of the full listing, or for tools of all schemas.
    pub full_bytes: u64,
    /// Tokens of the text served.
    pub served_tokens: u64,
    /// Tokens of the full listing, or for tools of all schemas.
    pub full_tokens: u64,
    /// Some token count was not stored, and had to be estimated.
    #[serde(default)]
    pub estimated: bool,
}

impl Cost {
    #[doc(hidden)]
    pub fn new(served: Size, full: Size) -> Cost {
        Cost {
            served_bytes: served.bytes,
            full_bytes: full.bytes,
            served_tokens: served.o200k,
            full_tokens: full.o200k,
            estimated: served.estimated || full.estimated,
        }
    }
}
