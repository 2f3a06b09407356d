//! All that differs between callers: what their agent already has, how much fits, and how it goes on from an answer.

use crate::entry::Kind;
use crate::index::Record;
use crate::text;

#[derive(Clone, Copy)]
pub struct Surface<'a> {
    /// What the agent has of an entry in every request, without us.
    pub has: &'a (dyn Fn(&Record) -> Has + Sync),
    pub repeats: Repeats,
    /// Where the host cuts a text. A longer listing shrinks to ids, and a hint names the memories that do not fit.
    pub room: usize,
}

/// That of a caller whose agent sees nothing but our answers.
impl Default for Surface<'_> {
    fn default() -> Self {
        Surface { has: &|_| Has::Nothing, repeats: Repeats::Named, room: usize::MAX }
    }
}

/// What becomes of a candidate that the conversation was offered before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeats {
    Named,
    /// Named only if the whole shortlist is a repeat.
    NamedTogether,
    /// The request may come from a chat that saw nothing.
    Described,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Has {
    Nothing,
    Name,
    /// All that we could say of it.
    Everything,
}

/// The caller's ways onward from an answer. Each text is a phrase that follows "with".
#[derive(Clone, Debug, Default)]
pub struct Wording {
    pub load: String,
    pub route: String,
    pub list: String,
    /// The agent is used to reading a skill by its path.
    pub shows_path: bool,
    /// The agent may not start a manual skill, even when the request names it.
    pub only_user_starts_manual: bool,
}

impl Wording {
    pub fn new(load: impl Into<String>, route: impl Into<String>, list: impl Into<String>) -> Wording {
        Wording { load: load.into(), route: route.into(), list: list.into(), ..Wording::default() }
    }

    /// Tools of the caller's own.
    pub fn tools(kind: Kind) -> Wording {
        let plural = kind.plural();
        Wording::new(format!("`load_{kind}`"), format!("`search_{plural}`"), format!("`list_{plural}`"))
    }

    /// Commands that work as printed. `flags` is empty or starts with a space.
    pub fn commands(flags: &str, conversation: Option<&str>) -> Wording {
        let joined = conversation.map(|id| format!(" --conversation={}", text::shell_word(id))).unwrap_or_default();
        Wording::new(
            format!("`skillroute load ID{flags}{joined}`"),
            format!("`skillroute route \"NEED\"{flags}{joined}`"),
            format!("`skillroute list{flags}`"),
        )
    }
}
