//! One request to route.

use crate::source::tool::ToolFormat;

/// A query, and where in a task it stands. A plain `&str` converts into one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    #[doc(hidden)]
    pub query: &'a str,
    #[doc(hidden)]
    pub conversation: Option<&'a str>,
    #[doc(hidden)]
    pub phase: Option<&'a str>,
    #[doc(hidden)]
    pub scope: Option<&'a str>,
    #[doc(hidden)]
    pub ask: Ask,
    /// Only [`Request::tools`] reads it, so that one request can go to a router of skills and to one of tools.
    #[doc(hidden)]
    pub with_search: bool,
    #[doc(hidden)]
    pub memory: MemoryMode<'a>,
}

/// What a request asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ask {
    /// Every entry, briefly. Of memories, the standing rules and what else there is.
    Catalogue,
    /// A few entries when the router is sure, and else nothing.
    Hint,
    /// Whole descriptions, and the full listing when nothing stands out.
    #[default]
    Shortlist,
    /// The full listing.
    All,
    /// A host's agent searches in mid-turn. It gets what was found, and no listing for a miss.
    Find,
    /// A host's agent lists in mid-turn.
    List,
    /// The shortlist or `all`, as a tools array.
    Tools { format: ToolFormat, all: bool },
    /// A tools array that starts with `search_tools` and never changes. A hint, or `all`, comes beside it.
    ConstantTools { format: ToolFormat, all: bool },
    /// The query is a model's call of `search_tools`.
    SearchCall(ToolFormat),
    /// The query is the name in a call that cannot be run. It is searched for, and answered in words.
    WrongCall(ToolFormat),
}

impl Ask {
    pub(super) fn is_for_all(self) -> bool {
        matches!(self, Ask::All | Ask::List | Ask::Tools { all: true, .. } | Ask::ConstantTools { all: true, .. })
    }

    /// The agent knows every name, so precision matters more than recall, and a miss needs no listing.
    pub(super) fn is_sparing(self) -> bool {
        matches!(self, Ask::Hint | Ask::ConstantTools { all: false, .. }) || self.is_search_call()
    }

    pub(super) fn is_for_array(self) -> bool {
        matches!(self, Ask::Tools { .. } | Ask::ConstantTools { .. }) || self.is_search_call()
    }

    pub(super) fn is_search_call(self) -> bool {
        matches!(self, Ask::SearchCall(_) | Ask::WrongCall(_))
    }
}

/// How memories are chosen. Only measurements depart from the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MemoryMode<'a> {
    /// By the selector once it is promoted; until then the agent gets them all.
    #[default]
    Gated,
    /// Beside a host's own memories. Unless it may serve, the selector only watches, even once it is promoted.
    InHost { may_serve: bool },
    /// By the selector as on this day, promoted or not.
    LiveOn(&'a str),
    /// Ranked like skills, with outdated and other projects' memories.
    Bare,
}

impl<'a> Request<'a> {
    /// A request that stands alone.
    pub fn new(query: &'a str) -> Request<'a> {
        Request { query, ..Request::default() }
    }

    /// Part of a conversation, by any id of the caller's: what that was offered before is only named.
    pub fn conversation(self, id: &'a str) -> Request<'a> {
        Request { conversation: Some(id), ..self }
    }

    /// Adds the entries of a phase named in the settings.
    pub fn phase(self, name: &'a str) -> Request<'a> {
        Request { phase: Some(name), ..self }
    }

    /// Names the user who asks, or the project that the request is made in, so that others' memories are left out.
    pub fn scope(self, project: &'a str) -> Request<'a> {
        Request { scope: Some(project), ..self }
    }

    /// Says that the agent has the [catalogue](crate::Router::startup). It then gets a few entries when the router is
    /// sure, and otherwise no text at all.
    pub fn hint(self) -> Request<'a> {
        if self.ask == Ask::All { self } else { self.asking(Ask::Hint) }
    }

    /// For [`route_tools`](crate::Router::route_tools): the array starts with `search_tools`, which names every tool, and
    /// is the same bytes for a whole conversation. Other tools arrive in the answer's `hint` or `messages`, or by a
    /// search. Give each of the model's calls to [`resolve`](crate::Router::resolve).
    pub fn with_search(self) -> Request<'a> {
        Request { with_search: true, ..self }
    }

    /// Asks for the full listing, which is logged as a fallback with the reason `requested`.
    pub fn everything(self) -> Request<'a> {
        self.asking(Ask::All)
    }

    #[doc(hidden)]
    pub fn asking(self, ask: Ask) -> Request<'a> {
        Request { ask, ..self }
    }

    /// The same request, to be answered with a tools array.
    #[doc(hidden)]
    pub fn tools(self, format: ToolFormat) -> Request<'a> {
        let all = self.ask == Ask::All;
        self.asking(if self.with_search { Ask::ConstantTools { format, all } } else { Ask::Tools { format, all } })
    }
}

impl<'a> From<&'a str> for Request<'a> {
    fn from(query: &'a str) -> Self {
        Request::new(query)
    }
}
