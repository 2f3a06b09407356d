//! One request to route.

/// A query, and where in a task it stands. A plain `&str` converts into one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    pub(crate) query: &'a str,
    pub(crate) conversation: Option<&'a str>,
    pub(crate) phase: Option<&'a str>,
    pub(crate) scope: Option<&'a str>,
    pub(crate) everything: bool,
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
