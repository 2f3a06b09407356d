//! All the servers behind the gateway: finds a tool by its id, and passes a call to it and the answer back.

use std::path::Path;
use std::sync::Arc;

use futures::future::join_all;
use serde_json::Value;

use super::arguments::Checker;
use super::catalog::Tool;
use super::config::Server;
use super::policy::Withheld;
use super::relay::{self, failure};
use super::upstream::{CallError, Caller, Shared, Upstream};
use super::wire::{self, RpcError};

/// Each change to a server or to the policy leaves one behind, and other gateways share the folder.
const OTHER_CATALOGS_KEPT: usize = 128;

const SUGGESTIONS: usize = 3;
const SUGGESTION_LIKENESS: f64 = 0.6;

pub(super) struct Gateway {
    pub upstreams: Vec<Arc<Upstream>>,
    pub shared: Arc<Shared>,
    checker: Checker,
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
        Self { upstreams, shared, checker: Checker::default() }
    }

    /// Gives the servers whose tools are unknown or changing a short while to list them.
    pub async fn settle(&self) {
        self.upstreams.iter().for_each(Upstream::discover);
        join_all(self.upstreams.iter().map(|upstream| upstream.settle())).await;
    }

    /// Asks every server for its tools again.
    pub fn recheck(&self) {
        self.upstreams.iter().for_each(Upstream::recheck);
    }

    pub async fn stop(&self) {
        self.shared.shutdown.cancel();
        join_all(self.upstreams.iter().map(|upstream| upstream.stopped())).await;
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
        let owners = self.upstreams.iter().filter(|upstream| policy.may_pin_from(&upstream.server.name));
        join_all(owners.map(|upstream| upstream.settle())).await;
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

    /// Has the tool run at most once, and returns a result as JSON text. The server's own JSON-RPC error is the only `Err`.
    pub async fn call(&self, found: &Found, arguments: &str, caller: &Caller<'_>) -> Result<String, RpcError> {
        let mut outcome = self.attempt(found, arguments, caller).await;
        if matches!(outcome, Err(CallError::Unrun)) {
            outcome = self.attempt(found, arguments, caller).await;
        }
        let (server, secrets) = (found.server(), &self.shared.secrets);
        match outcome {
            Ok(result) => Ok(relay::from_server(server, &result, secrets)),
            Err(CallError::Failed(message)) => Ok(failure(&message)),
            Err(CallError::Unrun) => Ok(failure(&format!(
                "Server `{server}` ended the session, and a new one too (HTTP 404). Nothing has run."
            ))),
            Err(CallError::Rejected(error)) if error.code == RpcError::INVALID_PARAMS => {
                Ok(failure(&misfit(found, &secrets.scrub(&error.message))))
            }
            Err(CallError::Rejected(RpcError { code, message, data })) => Err(RpcError {
                code,
                message: format!("Server `{server}`: {}", secrets.scrub(&message)),
                data: data.map(|data| wire::map_strings(&data, |text| secrets.scrub(text))),
            }),
        }
    }

    async fn attempt(&self, found: &Found, arguments: &str, caller: &Caller<'_>) -> Result<String, CallError> {
        let upstream = &found.upstream;
        let prepare = async {
            let link = upstream.link().await?;
            // What counts is the running server's list: a cached one may be out of date, even about what is read-only.
            let found = self.offered(upstream, &found.tool.name)?;
            match self.checker.misfit(&found.tool.definition, arguments).await {
                Some(causes) => Err(misfit(&found, &self.shared.secrets.scrub_certain(&causes))),
                None => Ok((link, found.tool)),
            }
        };
        let prepared = tokio::select! {
            biased;
            () = caller.cancelled.cancelled() => Err("The call was cancelled.".to_owned()),
            prepared = prepare => prepared,
        };
        let (link, tool) = prepared.map_err(CallError::Failed)?;
        upstream.call(link, &tool, arguments, caller).await
    }
}

fn withheld(id: &str, reason: Withheld) -> String {
    format!("`{id}` cannot be used: {reason}.")
}

fn misfit(found: &Found, causes: &str) -> String {
    let definition: Value = serde_json::from_str(&found.tool.definition).unwrap_or_default();
    format!("The arguments do not fit `{}`:\n{causes}\nIts inputSchema: {}", found.id(), definition["inputSchema"])
}
