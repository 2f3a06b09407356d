//! All the servers behind the gateway: finds a tool by its id, and passes a call to it and the answer back.

use std::path::Path;
use std::sync::Arc;

use tokio::time::timeout;

use super::catalog::Tool;
use super::config::Server;
use super::policy::Withheld;
use super::relay::{self, failure};
use super::upstream::{CallContext, Failure, Shared, Upstream};
use super::wire::{self, Object, RpcError};

/// Each change to a server or to the policy leaves one behind, and other gateways share the folder.
const OTHER_CATALOGS_KEPT: usize = 128;

const SUGGESTIONS: usize = 3;
const SUGGESTION_LIKENESS: f64 = 0.6;

pub(super) struct Gateway {
    pub upstreams: Vec<Arc<Upstream>>,
    pub shared: Arc<Shared>,
}

/// A tool that may be called.
pub(super) struct Found {
    upstream: Arc<Upstream>,
    pub tool: Tool,
}

impl Found {
    pub fn id(&self) -> String {
        format!("{}/{}", self.server(), self.tool.name)
    }

    pub fn server(&self) -> &str {
        &self.upstream.server.name
    }

    /// What goes with the server's errors. Servers report unfit arguments as they do any other failure, so every error
    /// of a tool that declares arguments has it.
    fn schema_note(&self) -> Option<String> {
        let definition = Object::parse(&self.tool.definition)?;
        let schema = definition.object("inputSchema");
        let declares =
            |key| !matches!(key, "type" | "$schema" | "title") && !matches!(schema.get(key), Some("{}" | "[]"));
        schema
            .keys()
            .any(declares)
            .then(|| format!("\nIn case the arguments were the cause, its inputSchema: {schema}"))
    }
}

impl Gateway {
    /// Starts, in the background, the servers whose tools are not cached.
    pub fn start(servers: Vec<Server>, cache_folder: &Path, refresh: bool, shared: Shared) -> Self {
        let shared = Arc::new(shared);
        let allowed = servers.into_iter().filter(|server| !shared.policy.denies_server(&server.name));
        let upstreams: Vec<_> =
            allowed.map(|server| Upstream::new(server, cache_folder, refresh, Arc::clone(&shared))).collect();
        let in_use: Vec<_> = upstreams.iter().map(|upstream| upstream.cache.clone()).collect();
        crate::files::trim_cache(cache_folder, OTHER_CATALOGS_KEPT, std::time::Duration::MAX, &in_use);
        upstreams.iter().for_each(Upstream::discover);
        Self { upstreams, shared }
    }

    /// Gives the servers whose tools are unknown or changing a short while to list them.
    pub async fn settle(&self) {
        self.upstreams.iter().for_each(Upstream::discover);
        self.await_lists(|_| true).await;
    }

    async fn await_lists(&self, wanted: impl Fn(&str) -> bool) {
        let all = async {
            for upstream in &self.upstreams {
                if wanted(&upstream.server.name) {
                    upstream.settle().await;
                }
            }
        };
        let _ = timeout(self.shared.timeouts.wait, all).await;
    }

    /// Asks every server for its tools again.
    pub fn recheck(&self) {
        self.upstreams.iter().for_each(Upstream::recheck);
    }

    pub async fn stop(&self) {
        self.shared.shutdown.cancel();
        for upstream in &self.upstreams {
            upstream.stopped().await;
        }
    }

    pub fn upstream(&self, name: &str) -> Option<&Arc<Upstream>> {
        self.upstreams.iter().find(|upstream| upstream.server.name == name)
    }

    /// The server that an id names, and the tool's own name.
    pub fn owner<'a>(&self, id: &'a str) -> Option<(&Arc<Upstream>, &'a str)> {
        id.split_once('/').and_then(|(server, name)| Some((self.upstream(server)?, name)))
    }

    /// Whether a server is known to have this tool, offered or not.
    pub fn knows(&self, id: &str) -> bool {
        self.owner(id)
            .is_some_and(|(upstream, name)| upstream.catalog().is_some_and(|tools| tools.find(name).is_some()))
    }

    /// The tools that the policy pins, once their servers have had a short while to list them.
    pub async fn pinned(&self) -> Vec<Found> {
        let policy = &self.shared.policy;
        self.await_lists(|server| policy.may_pin_from(server)).await;
        self.known_tools(|server, tool| policy.pins(server, tool))
    }

    /// The tool with this id. A bare name will do where only one server has it.
    pub async fn find(&self, id: &str) -> Result<Found, String> {
        let Some((upstream, name)) = self.owner(id) else { return self.find_by_name(id).await };
        if let Some(reason) = self.shared.policy.withholds_by_name(&upstream.server, name) {
            return Err(withheld(id, reason));
        }
        if upstream.catalog().is_none_or(|catalog| catalog.find(name).is_none()) {
            // The server may have gained the tool since its list was cached.
            upstream.link().await?;
            upstream.recheck();
            upstream.settle().await;
        }
        self.offered(upstream, name)
    }

    async fn find_by_name(&self, name: &str) -> Result<Found, String> {
        if name.split_once('/').is_some_and(|(server, _)| self.shared.policy.denies_server(server)) {
            return Err(withheld(name, Withheld::Denied));
        }
        self.settle().await;
        let mut namesakes = self.known_tools(|_, tool| tool == name);
        match namesakes.len() {
            0 => Err(self.unknown(name)),
            1 => Ok(namesakes.remove(0)),
            _ => {
                let ids: Vec<_> = namesakes.iter().map(Found::id).collect();
                Err(format!("Several servers have a tool `{name}`. Use one of these ids: {}.", ids.join(", ")))
            }
        }
    }

    fn offered(&self, upstream: &Arc<Upstream>, name: &str) -> Result<Found, String> {
        let id = || format!("{}/{name}", upstream.server.name);
        match upstream.catalog().as_ref().and_then(|catalog| catalog.find(name)) {
            Some(Ok(tool)) => Ok(Found { upstream: Arc::clone(upstream), tool: tool.clone() }),
            Some(Err(reason)) => Err(withheld(&id(), reason)),
            None => Err(self.unknown(&id())),
        }
    }

    fn known_tools(&self, mut wanted: impl FnMut(&str, &str) -> bool) -> Vec<Found> {
        let mut found = Vec::new();
        for upstream in &self.upstreams {
            let catalog = upstream.catalog().unwrap_or_default();
            let tools = catalog.tools.iter().filter(|tool| wanted(&upstream.server.name, &tool.name));
            found.extend(tools.map(|tool| Found { upstream: Arc::clone(upstream), tool: tool.clone() }));
        }
        found
    }

    fn unknown(&self, id: &str) -> String {
        if self.upstreams.is_empty() {
            return format!("There is no tool `{id}` to call: no server is behind this gateway.");
        }
        let name = id.split_once('/').map_or(id, |(_, name)| name);
        let likeness = |tool: &str| strsim::sorensen_dice(tool, name);
        let mut near = self.known_tools(|_, tool| likeness(tool) >= SUGGESTION_LIKENESS);
        near.sort_by(|a, b| likeness(&b.tool.name).total_cmp(&likeness(&a.tool.name)));
        let near: Vec<_> = near.iter().take(SUGGESTIONS).map(Found::id).collect();
        match near.is_empty() {
            true => format!("There is no tool `{id}`. Use `search` or `list` to find an id."),
            false => format!("There is no tool `{id}`. Similar ids: {}.", near.join(", ")),
        }
    }

    /// Has the tool run at most once, and returns a result as JSON text. The server judges the arguments, and its own
    /// JSON-RPC error is the only `Err`.
    pub async fn call(&self, found: &Found, arguments: &str, caller: &CallContext<'_>) -> Result<String, RpcError> {
        let mut outcome = self.attempt(found, arguments, caller).await;
        if matches!(outcome, Err(Failure::Unrun)) {
            outcome = self.attempt(found, arguments, caller).await;
        }
        let (server, secrets) = (found.server(), &self.shared.secrets);
        match outcome {
            Ok(result) => Ok(relay::from_server(server, &result, secrets, || found.schema_note())),
            Err(Failure::Rejected(RpcError { code, message, data })) => {
                let note = found.schema_note().unwrap_or_default();
                let message = format!("Server `{server}`: {}{note}", secrets.scrub(&message));
                let data = data.map(|data| wire::map_strings(&data, |text| secrets.scrub(text)));
                // Hosts show the model a result, and not always an error.
                if code == RpcError::INVALID_PARAMS {
                    Ok(failure(&message))
                } else {
                    Err(RpcError { code, message, data })
                }
            }
            Err(Failure::Unrun) => Ok(failure(&format!(
                "Server `{server}` ended the session, and a new one too (HTTP 404). Nothing has run."
            ))),
            Err(other) => Ok(failure(&other.to_string())),
        }
    }

    async fn attempt(&self, found: &Found, arguments: &str, caller: &CallContext<'_>) -> Result<String, Failure> {
        let upstream = &found.upstream;
        let link = caller.cancelled.run_until_cancelled(upstream.link()).await;
        let link = link.ok_or(Failure::Cancelled)?.map_err(Failure::Other)?;
        // What counts is the running server's list: a cached one may be out of date, even about what is read-only.
        let found = self.offered(upstream, &found.tool.name).map_err(Failure::Other)?;
        upstream.call(link, &found.tool, arguments, caller).await
    }
}

fn withheld(id: &str, reason: Withheld) -> String {
    format!("`{id}` cannot be used: {reason}.")
}
