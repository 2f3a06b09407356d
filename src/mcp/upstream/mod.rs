//! One server behind the gateway: its tools, its state, and calls to it.
//!
//! A server starts when it is needed, and again, after it has failed, only when it is needed again. Nothing here waits
//! on any other server.

mod child;
mod connection;
mod events;
mod exchange;
mod health;
mod http;
mod http_setup;
mod pipes;
mod strays;
mod supervisor;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use connection::{Call, Connection};
use exchange::Failure;

use super::catalog::{Catalog, Tool};
use super::config::{Secrets, Server};
use super::policy::Policy;
use super::shorten;
use super::wire::{self, Object, RpcError};

/// After this many failed starts in a row, only a call tries again.
const MAX_UNASKED_STARTS: u32 = 4;
/// A running server is not asked for its tools again within this time, unless it announces a change.
const FRESH_LIST: Duration = Duration::from_secs(2);
const MAX_CAUSE_BYTES: usize = 1500;

/// How long the gateway waits for its servers.
#[derive(Debug)]
pub(super) struct Limits {
    /// For a server that is listing its tools, before answering without them.
    pub wait: Duration,
    /// For a server to start and list its tools.
    pub start: Duration,
    /// For a call's result, or its next progress report.
    pub call: Duration,
}

/// What all servers share.
pub(super) struct Shared {
    pub policy: Policy,
    pub secrets: Secrets,
    pub limits: Limits,
    /// Added to each child's environment, so that a gateway can tell when it has started itself.
    pub marker: (String, String),
    pub shutdown: CancellationToken,
}

pub(super) struct Upstream {
    pub server: Server,
    pub cache: PathBuf,
    shared: Arc<Shared>,
    status: watch::Sender<Status>,
}

#[derive(Default)]
struct Status {
    phase: Phase,
    catalog: Option<Arc<Catalog>>,
    /// Set while a list of tools that is worth a short wait is on its way.
    listing_since: Option<Instant>,
    listed: Option<Instant>,
    /// What last went wrong; cleared when the server lists its tools.
    trouble: Option<String>,
    failed_starts: u32,
    next_start: Option<Instant>,
}

#[derive(Default)]
enum Phase {
    #[default]
    Stopped,
    Starting,
    Running(Arc<Connection>),
}

/// Why a call has no result.
pub(super) enum CallError {
    /// The server's own JSON-RPC error.
    Rejected(RpcError),
    /// The server refused it for a session that has ended. It may be made again.
    Unrun,
    /// A message that names the server and the cause.
    Failed(String),
}

/// The client's side of a call.
pub(super) struct Caller<'a> {
    pub cancelled: CancellationToken,
    /// The request's `_meta`.
    pub meta: Object<'a>,
    /// Takes messages for the client.
    pub output: &'a mpsc::UnboundedSender<String>,
}

/// A running server.
pub(super) struct Link(Arc<Connection>);

impl Upstream {
    /// With `refresh`, the cache is ignored.
    pub fn new(server: Server, cache_folder: &Path, refresh: bool, shared: Arc<Shared>) -> Arc<Self> {
        let cache = Catalog::path(cache_folder, &server, &shared.policy, &shared.secrets);
        let catalog = if refresh { None } else { Catalog::read(&cache).map(Arc::new) };
        Arc::new(Self { server, cache, shared, status: watch::Sender::new(Status { catalog, ..Status::default() }) })
    }

    pub fn catalog(&self) -> Option<Arc<Catalog>> {
        self.status.borrow().catalog.clone()
    }

    /// Starts the server if its tools are unknown, within the bound on retries.
    pub fn discover(self: &Arc<Self>) {
        if self.catalog().is_none() && self.status.borrow().failed_starts < MAX_UNASKED_STARTS {
            self.start();
        }
    }

    /// Waits for a tool list that is on its way, until the short wait since it was asked for is over.
    pub async fn settle(&self) {
        let Some(since) = self.status.borrow().listing_since else { return };
        let mut status = self.status.subscribe();
        let _ = timeout_at(since + self.shared.limits.wait, status.wait_for(|now| now.listing_since.is_none())).await;
    }

    /// Asks for the tools again, whatever is cached, since a server may gain one and not say so. [`Self::settle`] waits
    /// for them.
    pub fn recheck(self: &Arc<Self>) {
        let is_fresh = self.status.borrow().listed.is_some_and(|at| at.elapsed() < FRESH_LIST);
        let is_asked = match &self.status.borrow().phase {
            Phase::Running(_) if is_fresh => return,
            Phase::Running(connection) => {
                connection.exchange.list_changes.send_modify(|count| *count += 1);
                true
            }
            Phase::Starting => return,
            Phase::Stopped => false,
        };
        let failed_starts = self.status.borrow().failed_starts;
        if is_asked || failed_starts < MAX_UNASKED_STARTS && self.start() && failed_starts == 0 {
            self.status.send_modify(|status| status.listing_since = status.listing_since.or(Some(Instant::now())));
        }
    }

    /// What the model should know about this server when it looks for a tool.
    pub fn notice(&self) -> Option<String> {
        let status = self.status.borrow();
        let name = &self.server.name;
        let unusable = status.catalog.as_ref().map_or(0, |catalog| catalog.unusable);
        match (&status.trouble, &status.phase) {
            (Some(cause), _) => Some(format!("Server `{name}` failed: {cause}")),
            (None, Phase::Starting) if status.catalog.is_none() => {
                Some(format!("Server `{name}` is still starting; ask again shortly for its tools."))
            }
            (None, Phase::Starting) => {
                Some(format!("Server `{name}` is still starting; these tools are from its last run."))
            }
            _ if unusable > 0 => Some(format!("Server `{name}` listed {unusable} tools without a name of their own.")),
            _ => None,
        }
    }

    /// The running server, started if need be. Once it returns, [`Self::catalog`] is that server's current list.
    pub async fn link(self: &Arc<Self>) -> Result<Link, String> {
        let mut status = self.status.subscribe();
        let is_ending = |now: &Status| matches!(&now.phase, Phase::Running(link) if link.exchange.health.has_ended());
        let _ = status.wait_for(|now| !is_ending(now)).await;
        let tried = self.start();
        let _ = status.wait_for(|now| !matches!(now.phase, Phase::Starting)).await;
        let now = status.borrow();
        if let Phase::Running(connection) = &now.phase {
            return Ok(Link(Arc::clone(connection)));
        }
        let cause = now.trouble.as_deref().unwrap_or("the gateway is shutting down");
        let pause = now.next_start.filter(|_| !tried).map(|next| next.saturating_duration_since(Instant::now()));
        let retry = pause.map(|pause| format!("\nA call in {} s or later will try it again.", pause.as_secs() + 1));
        Err(format!("Server `{}` is not available: {cause}{}", self.server.name, retry.unwrap_or_default()))
    }

    /// Calls a tool, once. The arguments and the result are JSON text.
    pub async fn call(
        &self,
        Link(connection): Link,
        tool: &Tool,
        arguments: &str,
        caller: &Caller<'_>,
    ) -> Result<String, CallError> {
        let on_progress = |report: &str| {
            let (Some(token), Some(mut report)) = (caller.meta.get("progressToken"), Object::parse(report)) else {
                return;
            };
            if let Some(message) = report.text("message") {
                report.set("message", serde_json::Value::from(self.shared.secrets.scrub_certain(&message)));
            }
            report.set("progressToken", token);
            let _ = caller.output.send(wire::notification("notifications/progress", report));
        };
        let call = Call {
            tool,
            arguments,
            meta: caller.meta.clone(),
            patience: self.server.call_timeout.unwrap_or(self.shared.limits.call),
            cancelled: &caller.cancelled,
            on_progress: &on_progress,
        };
        let cause = match connection.call(call).await {
            Ok(result) => return Ok(result),
            Err(Failure::Unrun) => return Err(CallError::Unrun),
            Err(Failure::Rejected(error)) => return Err(CallError::Rejected(error)),
            Err(Failure::Other(cause) | Failure::WrongLifecycle(cause)) => self.fit_to_show(&cause),
            Err(Failure::Lost) => {
                connection.exchange.health.close();
                let mut status = self.status.subscribe();
                let is_over = |now: &Status| !matches!(&now.phase, Phase::Running(c) if Arc::ptr_eq(c, &connection));
                let cause = status.wait_for(is_over).await.ok().and_then(|now| now.trouble.clone());
                format!("{}\nThe next call starts it afresh", cause.as_deref().unwrap_or("the connection was lost"))
            }
        };
        Err(CallError::Failed(format!(
            "Server `{}` failed during `{}`: {cause}. This call was not repeated, and may have taken effect.",
            self.server.name, tool.name
        )))
    }

    /// Waits until the server has ended, after [`Shared::shutdown`].
    pub async fn stopped(&self) {
        let _ = self.status.subscribe().wait_for(|now| matches!(now.phase, Phase::Stopped)).await;
    }

    /// Says whether a start is now under way.
    fn start(self: &Arc<Self>) -> bool {
        let may_start = |status: &Status| {
            matches!(status.phase, Phase::Stopped)
                && status.next_start.is_none_or(|next| next <= Instant::now())
                && !self.shared.shutdown.is_cancelled()
        };
        if may_start(&self.status.borrow()) {
            self.status.send_modify(|status| {
                status.phase = Phase::Starting;
                // Searches wait for a first attempt only, and only when they would otherwise lack its tools.
                status.listing_since = (status.catalog.is_none() && status.failed_starts == 0).then(Instant::now);
            });
            tokio::spawn(supervisor::run(Arc::clone(self)));
        }
        matches!(self.status.borrow().phase, Phase::Starting)
    }

    fn fit_to_show(&self, cause: &str) -> String {
        shorten(&self.shared.secrets.scrub(cause), MAX_CAUSE_BYTES)
    }
}
