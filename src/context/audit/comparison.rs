//! The skills and tools that one request has and a later one lacks.

use serde::Serialize;

use super::piece::{Layer, Piece};
use super::{listing, tools, unused};

#[derive(Serialize)]
pub(crate) struct Lacking {
    pub skills: Vec<String>,
    pub tools: Vec<String>,
    /// The later request has a search for tools, behind which a request does not let us see.
    pub has_tool_search: bool,
}

impl Lacking {
    /// A name counts anywhere in the host's own text, since a listing may have a form that we do not know.
    pub(super) fn between(before: &[Piece], after: &[Piece]) -> Lacking {
        let standing = after.iter().filter(|piece| matches!(piece.layer, Layer::Skills | Layer::System));
        let text: String = standing.flat_map(|piece| [piece.text.as_str(), "\n"]).collect();
        let sent = || after.iter().filter_map(|piece| piece.tool.as_deref());
        let mut skills: Vec<String> = listing::items(before).into_keys().map(str::to_owned).collect();
        skills.retain(|name| !unused::names(&text, name));
        skills.sort();
        // Prose mentions tools too. A host that defers one gives its name a line.
        let is_there = |name: &str| sent().any(|it| it == name) || text.lines().any(|line| line == name);
        let tools = before.iter().filter_map(|piece| piece.tool.clone()).filter(|name| !is_there(name)).collect();
        Lacking { skills, tools, has_tool_search: sent().any(tools::is_search) }
    }
}
