//! One request to route.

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
    pub everything: bool,
    #[doc(hidden)]
    pub as_hint: bool,
    /// Asks for the catalogue.
    #[doc(hidden)]
    pub startup: bool,
    /// A follow-up that finds nothing by itself is tried with the request before it.
    #[doc(hidden)]
    pub is_follow_up: bool,
    #[doc(hidden)]
    pub with_search: bool,
    /// The query is a model's call of `search_tools`.
    #[doc(hidden)]
    pub is_search_call: bool,
    #[doc(hidden)]
    pub memory: MemoryMode<'a>,
}

/// How memories are chosen. Only measurements depart from the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MemoryMode<'a> {
    /// By the selector once it is promoted; until then the agent gets them all.
    #[default]
    Gated,
    /// The selector only watches, even once it is promoted.
    Shadow,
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

    /// Names the project that the request is made in, so that other projects' memories are left out.
    pub fn scope(self, project: &'a str) -> Request<'a> {
        Request { scope: Some(project), ..self }
    }

    /// Says that the agent has the [catalogue](crate::Router::startup). It then gets a few entries when the router is
    /// sure, and otherwise no text at all. Memories have no catalogue, and are routed as usual.
    pub fn hint(self) -> Request<'a> {
        Request { as_hint: true, ..self }
    }

    /// For [`route_tools`](crate::Router::route_tools): the array starts with `search_tools`, which names every tool and
    /// is answered by [`search_tools`](crate::Router::search_tools). Within a conversation it then only grows, at its end.
    pub fn with_search(self) -> Request<'a> {
        Request { with_search: true, ..self }
    }

    #[doc(hidden)]
    pub fn search_call(self) -> Request<'a> {
        Request { is_search_call: true, ..self.with_search() }
    }

    /// Asks for the full listing, which is logged as a fallback with the reason `requested`.
    pub fn everything(self) -> Request<'a> {
        Request { everything: true, ..self }
    }
}

impl<'a> From<&'a str> for Request<'a> {
    fn from(query: &'a str) -> Self {
        Request::new(query)
    }
}
