//! One open MCP session with a server, over either transport and either lifecycle.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientCapabilities, ClientConfig, ClientRequest, ErrorCode, Implementation,
    JsonObject, ListToolsRequest, PaginatedRequestParams, ProgressNotificationParam, ProtocolVersion,
    SubscriptionFilter,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext, PeerRequestOptions,
    RunningService,
};
use rmcp::transport::Transport;
use rmcp::{ClientHandler, ErrorData, Peer, RoleClient, ServiceError};
use tokio::sync::{broadcast, mpsc, watch};
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::health::{Health, oversized};
use super::http;
use super::verbatim::{Page, result_text};

const MAX_PAGES: usize = 1000;
const MAX_LIST_BYTES: usize = 64 << 20;
/// Progress extends a call's time-out, but not past this.
const LONGEST_CALL: Duration = Duration::from_secs(3600);
/// How long a server gets to show a sign of life after a call timed out.
const PROBE_PATIENCE: Duration = Duration::from_secs(2);
/// Progress reports that may wait to be passed on; older ones give way.
pub(in crate::mcp) const PROGRESS_BACKLOG: usize = 256;

/// Why a request got no result.
pub(super) enum Failure {
    /// The server answered with an error.
    Rejected(ErrorData),
    /// The connection ended first. Its supervisor knows why.
    Lost,
    /// The server does not take the lifecycle that we tried.
    WrongLifecycle(String),
    Other(String),
}

/// The caller's side of a call in flight.
pub(in crate::mcp) struct Caller {
    pub cancelled: CancellationToken,
    pub progress: mpsc::Sender<ProgressNotificationParam>,
}

/// Receives what the server sends unasked.
pub(super) struct Listener {
    progress: broadcast::Sender<ProgressNotificationParam>,
    list_changes: watch::Sender<u64>,
}

impl ClientHandler for Listener {
    async fn on_progress(&self, report: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        let _ = self.progress.send(report);
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.list_changes.send_modify(|count| *count += 1);
    }

    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(ClientCapabilities::default(), Implementation::new("skillroute", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }
}

/// Keeps the session's task running; dropping it closes the transport.
pub(super) type Session = RunningService<RoleClient, Listener>;

pub(super) struct Connection {
    peer: Peer<RoleClient>,
    progress: broadcast::Sender<ProgressNotificationParam>,
    /// Counts the server's notices that its tool list has changed.
    pub list_changes: watch::Sender<u64>,
    pub health: Arc<Health>,
    calls_in_flight: AtomicUsize,
}

impl Connection {
    pub async fn open(
        transport: impl Transport<RoleClient> + 'static,
        stateless: bool,
        health: Arc<Health>,
    ) -> Result<(Self, Session), Failure> {
        let (progress, list_changes) = (broadcast::Sender::new(PROGRESS_BACKLOG), watch::Sender::new(0));
        let listener = Listener { progress: progress.clone(), list_changes: list_changes.clone() };
        let lifecycle = match stateless {
            true => ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] },
            false => ClientLifecycleMode::Initialize,
        };
        let session = listener.serve_with_lifecycle(transport, lifecycle).await.map_err(opening_failure)?;
        let peer = session.peer().clone();
        let connection = Self { peer, progress, list_changes, health, calls_in_flight: AtomicUsize::new(0) };
        connection.subscribe_to_list_changes();
        Ok((connection, session))
    }

    /// A stateless server sends notices only to those who ask.
    fn subscribe_to_list_changes(&self) {
        let Some(server) = self.peer.peer_info() else { return };
        let announces = server.capabilities.tools.as_ref().is_some_and(|tools| tools.list_changed == Some(true));
        if announces && !server.protocol_version.has_initialize() {
            let (peer, list_changes) = (self.peer.clone(), self.list_changes.clone());
            tokio::spawn(async move {
                let filter = SubscriptionFilter::builder().tools_list_changed().build();
                let Ok(mut subscription) = peer.listen(filter).await else { return };
                while let Ok(Some(_)) = subscription.next().await {
                    list_changes.send_modify(|count| *count += 1);
                }
            });
        }
    }

    /// What the server says about its own use.
    pub fn instructions(&self) -> Option<String> {
        self.peer.peer_info()?.instructions.clone()
    }

    /// Hands each tool's definition, as JSON text, to `each`.
    pub async fn list_tools(&self, mut each: impl FnMut(&str)) -> Result<(), Failure> {
        let (mut cursor, mut bytes) = (None, 0);
        for _ in 0..MAX_PAGES {
            let request = ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor.clone()));
            let text = match self.peer.send_request(request.into()).await {
                Ok(result) => result_text(result),
                // It offers only resources or prompts.
                Err(ServiceError::McpError(error)) if error.code == ErrorCode::METHOD_NOT_FOUND => return Ok(()),
                Err(error) => return Err(self.failure(error)),
            };
            bytes += text.len();
            if bytes > MAX_LIST_BYTES {
                return Err(Failure::Other(format!("its tool list is larger than {} MB", MAX_LIST_BYTES >> 20)));
            }
            let page: Page = serde_json::from_str(&text)
                .map_err(|error| Failure::Other(format!("its tool list is malformed: {error}")))?;
            for tool in page.tools {
                each(tool.get());
                tokio::task::coop::consume_budget().await;
            }
            // Some servers mark the last page with an empty cursor, or repeat its own.
            match page.next_cursor.filter(|next| !next.is_empty() && Some(next) != cursor.as_ref()) {
                None => return Ok(()),
                next => cursor = next,
            }
        }
        Err(Failure::Other(format!("its tool list did not end within {MAX_PAGES} pages")))
    }

    /// Calls a tool, once, and returns its result as JSON text. `patience` is the longest silence allowed.
    pub async fn call(
        &self,
        name: &str,
        arguments: JsonObject,
        patience: Duration,
        caller: &Caller,
    ) -> Result<String, Failure> {
        self.calls_in_flight.fetch_add(1, Ordering::Relaxed);
        let request = CallToolRequest::new(CallToolRequestParams::new(name.to_owned()).with_arguments(arguments));
        let outcome = self.follow(request.into(), patience, caller).await;
        self.calls_in_flight.fetch_sub(1, Ordering::Relaxed);
        outcome
    }

    async fn follow(&self, request: ClientRequest, patience: Duration, caller: &Caller) -> Result<String, Failure> {
        let mut reports = self.progress.subscribe();
        let sent = self.peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await;
        let mut handle = sent.map_err(|error| self.failure(error))?;
        let token = handle.progress_token.clone();
        let started = Instant::now();
        let mut deadline = started + patience;
        let timed_out = loop {
            tokio::select! {
                answer = &mut handle.rx => {
                    // Reports that came just before the answer are still on their way through rmcp's tasks.
                    tokio::task::yield_now().await;
                    for _ in 0..reports.len() {
                        if let Ok(report) = reports.try_recv() && report.progress_token == token {
                            let _ = caller.progress.try_send(report);
                        }
                    }
                    return answer.map_err(|_| Failure::Lost)?.map(result_text).map_err(|error| self.failure(error));
                }
                report = reports.recv() => if let Ok(report) = report && report.progress_token == token {
                    deadline = (Instant::now() + patience).min(started + LONGEST_CALL.max(patience));
                    let _ = caller.progress.try_send(report);
                },
                () = caller.cancelled.cancelled() => break false,
                () = sleep_until(deadline) => break true,
            }
        };
        let reason = if timed_out { "timed out" } else { "cancelled by the client" };
        let _ = timeout(PROBE_PATIENCE, handle.cancel(Some(reason.into()))).await;
        if !timed_out {
            return Err(Failure::Other("the call was cancelled".into()));
        }
        let cause = format!("it timed out, with no answer after {:.1?}", started.elapsed());
        if self.is_hung().await {
            self.health.fail(cause);
            return Err(Failure::Lost);
        }
        Err(Failure::Other(cause))
    }

    /// Any answer to a ping, even an error, is a sign of life. A server busy with another call is left to it.
    async fn is_hung(&self) -> bool {
        let alone = || self.calls_in_flight.load(Ordering::Relaxed) == 1;
        let ping = self.peer.send_request(ClientRequest::PingRequest(Default::default()));
        alone() && timeout(PROBE_PATIENCE, ping).await.is_err() && alone()
    }

    fn failure(&self, error: ServiceError) -> Failure {
        match error {
            ServiceError::McpError(error) => Failure::Rejected(error),
            ServiceError::TransportClosed => Failure::Lost,
            ServiceError::ResponseTooLarge { .. } => Failure::Other(oversized()),
            ServiceError::TransportSend(error) => match http::explain(&error) {
                Some(refusal) if refusal.passing => Failure::Other(refusal.cause),
                Some(refusal) => {
                    self.health.fail(refusal.cause);
                    Failure::Lost
                }
                None => Failure::Lost,
            },
            other => Failure::Other(other.to_string()),
        }
    }
}

fn opening_failure(error: ClientInitializeError) -> Failure {
    match error {
        ClientInitializeError::JsonRpcError(error) => {
            Failure::WrongLifecycle(format!("it refused to start a session: {}", error.message))
        }
        ClientInitializeError::ConnectionClosed(_) => Failure::Lost,
        ClientInitializeError::TransportError { error, .. } => match http::explain(&error) {
            Some(refusal) if refusal.bad_request => Failure::WrongLifecycle(refusal.cause),
            Some(refusal) => Failure::Other(refusal.cause),
            None => Failure::Lost,
        },
        other => Failure::Other(format!("it does not speak MCP as expected: {other}")),
    }
}
