//! All the servers behind the gateway: finds a tool by its id, and passes a call to it and the answer back.

use std::path::Path;
use std::sync::Arc;

use futures::future::join_all;
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock, ErrorCode, JsonObject};
use serde_json::Value;

use super::arguments::Checker;
use super::catalog::Tool;
use super::config::{Secrets, Server};
use super::policy::Withheld;
use super::upstream::{CallError, Caller, Shared, Upstream};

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

/// A result that tells the model what went wrong.
pub(super) fn failure(message: impl Into<String>) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(message)])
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

    /// Calls the tool, once. The server's own JSON-RPC error is the only `Err`.
    pub async fn call(
        &self,
        found: Found,
        arguments: JsonObject,
        caller: &Caller,
    ) -> Result<CallToolResult, ErrorData> {
        let upstream = &found.upstream;
        let link = tokio::select! {
            biased;
            () = caller.cancelled.cancelled() => return Ok(failure("The call was cancelled.")),
            link = upstream.link() => link,
        };
        // What counts is the running server's list: a cached one may be out of date, even about what is read-only.
        let (link, found) = match link.and_then(|link| Ok((link, self.offered(upstream, &found.tool.name)?))) {
            Ok(current) => current,
            Err(message) => return Ok(failure(message)),
        };
        if let Some(causes) = self.checker.misfit(&found.tool.definition, &arguments).await {
            return Ok(misfit(&found, &self.shared.secrets.scrub_certain(&causes)));
        }
        if caller.cancelled.is_cancelled() {
            return Ok(failure("The call was cancelled."));
        }
        let secrets = &self.shared.secrets;
        match upstream.call(link, &found.tool.name, arguments, caller).await {
            Ok(result) => Ok(self.relay(&found, &result)),
            Err(CallError::Failed(message)) => Ok(failure(message)),
            Err(CallError::Rejected(error)) if error.code == ErrorCode::INVALID_PARAMS => {
                Ok(misfit(&found, &secrets.scrub(&error.message)))
            }
            Err(CallError::Rejected(mut error)) => {
                error.message = format!("Server `{}`: {}", found.server(), secrets.scrub(&error.message)).into();
                error.data.iter_mut().for_each(|data| secrets.scrub_json(data, Secrets::scrub));
                Err(error)
            }
        }
    }

    /// A server's result, as ours. Only an error's text is changed, to mask secrets.
    fn relay(&self, found: &Found, result: &str) -> CallToolResult {
        let server = found.server();
        let Ok(mut result @ Value::Object(_)) = serde_json::from_str(result) else {
            return failure(format!("Server `{server}` answered with something that is not a tool's result."));
        };
        if result["resultType"].as_str().is_some_and(|kind| kind != "complete") {
            return failure(format!(
                "Server `{server}` asked for the user's input or began a task, which the gateway does not forward. \
                 For this tool, connect the server to the host directly."
            ));
        }
        if result["isError"] == true {
            let secrets = &self.shared.secrets;
            let blocks = result.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten();
            let texts = blocks.filter_map(|block| block.get_mut("text"));
            texts.for_each(|text| secrets.scrub_json(text, Secrets::scrub));
            secrets.scrub_json(&mut result, Secrets::scrub_certain);
        }
        let mut take = |field: &str| result.get_mut(field).map(Value::take).filter(|value| !value.is_null());
        let blocks = match take("content") {
            Some(Value::Array(blocks)) => blocks,
            other => other.into_iter().collect(),
        };
        // A block of a kind that we do not know still reaches the model, as text.
        let decode = |block: Value| {
            serde::Deserialize::deserialize(&block).unwrap_or_else(|_| ContentBlock::text(block.to_string()))
        };
        let mut relayed = CallToolResult::success(blocks.into_iter().map(decode).collect());
        relayed.structured_content = take("structuredContent");
        relayed.is_error = take("isError").and_then(|flag| flag.as_bool());
        relayed.meta = take("_meta").and_then(|meta| serde_json::from_value(meta).ok());
        relayed
    }
}

fn withheld(id: &str, reason: Withheld) -> String {
    format!("`{id}` cannot be used: {reason}.")
}

fn misfit(found: &Found, causes: &str) -> CallToolResult {
    let definition: Value = serde_json::from_str(&found.tool.definition).unwrap_or_default();
    failure(format!(
        "The arguments do not fit `{}`:\n{causes}\nIts inputSchema: {}",
        found.id(),
        definition["inputSchema"]
    ))
}
