//! One server behind the gateway: its tools, its state, and calls to it.
//!
//! A server starts when it is needed, and again, after it has failed, only when it is needed again. Nothing here waits
//! on any other server.

mod child;
mod connection;
mod events;
mod exchange;
mod http;
mod http_setup;
mod liveness;
mod pipes;
mod supervisor;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use connection::Connection;
pub(super) use exchange::Failure;

use super::catalog::{Catalog, Tool};
use super::config::{Secrets, Server};
use super::policy::Policy;
use super::shorten;
use super::wire::{self, Object};
use crate::settings::gateway::GatewaySettings;

/// After this many failed starts in a row, only a call tries again.
const MAX_UNASKED_STARTS: u32 = 4;
/// A running server is not asked for its tools again within this time, unless it announces a change.
const FRESH_LIST: Duration = Duration::from_secs(2);
const MAX_CAUSE_BYTES: usize = 1500;

/// What all servers share.
pub(super) struct Shared {
    pub policy: Policy,
    pub secrets: Secrets,
    pub timeouts: GatewaySettings,
    /// Added to each child's environment, so that a gateway can tell when it has started itself.
    pub marker: (String, String),
    pub shutdown: CancellationToken,
}

pub(super) struct Upstream {
    pub server: Server,
    pub cache: PathBuf,
    shared: Arc<Shared>,
    status: watch::Sender<ServerStatus>,
}

#[derive(Default)]
struct ServerStatus {
    phase: RunState,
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
enum RunState {
    #[default]
    Stopped,
    Starting,
    Running(Arc<Connection>),
}

/// The client's side of a call.
pub(super) struct CallContext<'a> {
    pub cancelled: CancellationToken,
    /// The request's `_meta`.
    pub meta: Object<'a>,
    /// Takes messages for the client.
    pub output: &'a mpsc::Sender<String>,
}

impl Upstream {
    /// With `refresh`, the cache is ignored.
    pub fn new(server: Server, cache_folder: &Path, refresh: bool, shared: Arc<Shared>) -> Arc<Self> {
        let cache = Catalog::path(cache_folder, &server, &shared.policy, &shared.secrets);
        let catalog = if refresh { None } else { Catalog::read(&cache).map(Arc::new) };
        let status = watch::Sender::new(ServerStatus { catalog, ..ServerStatus::default() });
        Arc::new(Self { server, cache, shared, status })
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
        let _ = timeout_at(since + self.shared.timeouts.wait, status.wait_for(|now| now.listing_since.is_none())).await;
    }

    /// Asks for the tools again, whatever is cached, since a server may gain one and not say so. [`Self::settle`] waits
    /// for them.
    pub fn recheck(self: &Arc<Self>) {
        let is_fresh = self.status.borrow().listed.is_some_and(|at| at.elapsed() < FRESH_LIST);
        let is_asked = match &self.status.borrow().phase {
            RunState::Running(connection) if !is_fresh => {
                connection.exchange.list_changes.send_replace(());
                true
            }
            RunState::Running(_) | RunState::Starting => return,
            RunState::Stopped => false,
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
            (None, RunState::Starting) if status.catalog.is_none() => {
                Some(format!("Server `{name}` is still starting; ask again shortly for its tools."))
            }
            (None, RunState::Starting) => {
                Some(format!("Server `{name}` is still starting; these tools are from its last run."))
            }
            _ if unusable > 0 => Some(format!("Server `{name}` listed {unusable} tools without a name of their own.")),
            _ => None,
        }
    }

    /// The running server, started if need be. Once it returns, [`Self::catalog`] is that server's current list.
    pub async fn link(self: &Arc<Self>) -> Result<Arc<Connection>, String> {
        let mut status = self.status.subscribe();
        let is_ending =
            |now: &ServerStatus| matches!(&now.phase, RunState::Running(link) if link.exchange.liveness.has_ended());
        let _ = status.wait_for(|now| !is_ending(now)).await;
        let tried = self.start();
        let _ = status.wait_for(|now| !matches!(now.phase, RunState::Starting)).await;
        let now = status.borrow();
        if let RunState::Running(connection) = &now.phase {
            return Ok(Arc::clone(connection));
        }
        let cause = now.trouble.as_deref().unwrap_or("the gateway is shutting down");
        let pause = now.next_start.filter(|_| !tried).map(|next| next.saturating_duration_since(Instant::now()));
        let retry = pause.map(|pause| format!("\nA call in {} s or later will try it again.", pause.as_secs() + 1));
        Err(format!("Server `{}` is not available: {cause}{}", self.server.name, retry.unwrap_or_default()))
    }

    /// Calls a tool, once. The arguments and the result are JSON text. [`Failure::Other`] names the server and the cause.
    pub async fn call(
        &self,
        connection: Arc<Connection>,
        tool: &Tool,
        arguments: &str,
        caller: &CallContext<'_>,
    ) -> Result<String, Failure> {
        let on_progress = |report: &str| {
            let (Some(token), Some(mut report)) = (caller.meta.get("progressToken"), Object::parse(report)) else {
                return;
            };
            if let Some(message) = report.text("message") {
                report.set("message", serde_json::Value::from(self.shared.secrets.scrub_certain(&message)));
            }
            report.set("progressToken", token);
            // A client that is far behind can do without this one.
            let _ = caller.output.try_send(wire::notification("notifications/progress", report));
        };
        let patience = self.server.call_timeout.unwrap_or(self.shared.timeouts.call_timeout);
        let cause = match connection.call(tool, arguments, caller, patience, &on_progress).await {
            Err(Failure::Other(cause)) => self.fit_to_show(&cause),
            Err(Failure::Lost) => {
                connection.exchange.liveness.close();
                let mut status = self.status.subscribe();
                let is_over =
                    |now: &ServerStatus| !matches!(&now.phase, RunState::Running(c) if Arc::ptr_eq(c, &connection));
                let cause = status.wait_for(is_over).await.ok().and_then(|now| now.trouble.clone());
                format!("{}\nThe next call starts it afresh", cause.as_deref().unwrap_or("the connection was lost"))
            }
            outcome => return outcome,
        };
        Err(Failure::Other(format!(
            "Server `{}` failed during `{}`: {cause}. This call was not repeated, and may have taken effect.",
            self.server.name, tool.name
        )))
    }

    /// Waits until the server has ended, after [`Shared::shutdown`].
    pub async fn stopped(&self) {
        let _ = self.status.subscribe().wait_for(|now| matches!(now.phase, RunState::Stopped)).await;
    }

    /// Says whether a start is now under way.
    fn start(self: &Arc<Self>) -> bool {
        let may_start = |status: &ServerStatus| {
            matches!(status.phase, RunState::Stopped)
                && status.next_start.is_none_or(|next| next <= Instant::now())
                && !self.shared.shutdown.is_cancelled()
        };
        if may_start(&self.status.borrow()) {
            self.status.send_modify(|status| {
                status.phase = RunState::Starting;
                // Searches wait for a first attempt only, and only when they would otherwise lack its tools.
                status.listing_since = (status.catalog.is_none() && status.failed_starts == 0).then(Instant::now);
            });
            tokio::spawn(supervisor::run(Arc::clone(self)));
        }
        matches!(self.status.borrow().phase, RunState::Starting)
    }

    fn fit_to_show(&self, cause: &str) -> String {
        shorten(&self.shared.secrets.scrub(cause), MAX_CAUSE_BYTES)
    }
}
