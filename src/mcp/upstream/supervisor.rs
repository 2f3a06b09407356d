//! One life of a server: start it, keep its tool list current, and when it ends, clean up and record why.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};

use super::child::Child;
use super::connection::{Connection, Transport};
use super::exchange::{Exchange, Failure};
use super::http::Http;
use super::{RunState, Upstream, pipes};
use crate::mcp::catalog::CatalogBuilder;
use crate::mcp::config::Reach;
use crate::mcp::warn;
use crate::mcp::wire::Object;

const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// A server that announces changes without end is asked for its list only so often.
const REFRESH_PAUSE: Duration = Duration::from_millis(250);
/// Time to read what a process wrote just before it exited, and to say goodbye over HTTP.
const LINGER: Duration = Duration::from_millis(300);

pub(super) async fn run(upstream: Arc<Upstream>) {
    // The handshake comes first: every older server takes it, and some exit on any other opening.
    let mut exchange = Arc::default();
    let mut failure = live(&upstream, &exchange, false).await;
    let is_running = || matches!(upstream.status.borrow().phase, RunState::Running(_));
    if let Failure::WrongLifecycle(first) = &failure {
        let first = first.clone();
        exchange = Arc::default();
        failure = match live(&upstream, &exchange, true).await {
            second if is_running() => second,
            _ => Failure::Other(first),
        };
    }
    // A server that has restarted is in no trouble, but may have other tools.
    let renews = is_running() && exchange.liveness.has_expired();
    let cause =
        (!renews && !upstream.shared.shutdown.is_cancelled()).then(|| upstream.fit_to_show(&failure.to_string()));
    if let Some(cause) = &cause {
        warn(&format!("server `{}` failed: {cause}", upstream.server.name));
    }
    upstream.status.send_modify(|status| {
        if matches!(status.phase, RunState::Starting) {
            // The first retry is at once; then the pause doubles from two seconds.
            let pause = Duration::from_secs(1 << status.failed_starts.min(6)).min(LONGEST_PAUSE);
            status.next_start = (status.failed_starts > 0).then(|| Instant::now() + pause);
            status.failed_starts += 1;
        }
        status.phase = RunState::Stopped;
        status.listing_since = None;
        status.trouble = cause;
    });
    if renews {
        upstream.recheck();
    }
}

/// Runs the server until something ends it, and leaves no process behind.
async fn live(upstream: &Upstream, exchange: &Arc<Exchange>, stateless: bool) -> Failure {
    let (shared, liveness) = (&upstream.shared, &exchange.liveness);
    let (transport, mut child) = match &upstream.server.reach {
        Err(fault) => return Failure::Other(fault.clone()),
        Ok(Reach::Endpoint(endpoint)) => match Http::new(endpoint, Arc::clone(exchange)) {
            Err(cause) => return Failure::Other(cause),
            Ok(http) => (Transport::Http(http.into()), None),
        },
        Ok(Reach::Program(program)) => match Child::spawn(program, &shared.marker) {
            Err(cause) => return Failure::Other(cause),
            Ok((child, output, input)) => {
                (Transport::Pipes(pipes::open(output, input, Arc::clone(exchange))), Some(child))
            }
        },
    };
    let connection = Arc::new(Connection::new(Arc::clone(exchange), transport, stateless));
    // A descendant may hold the pipes open after the server is gone.
    let exit = async {
        child.as_mut()?.exited().await;
        sleep(LINGER).await;
        Some(())
    };
    let failure = tokio::select! {
        biased;
        Err(failure) = attend(upstream, &connection) => failure,
        () = liveness.ended() => Failure::Lost,
        () = shared.shutdown.cancelled() => Failure::Lost,
        Some(()) = exit => Failure::Lost,
    };
    liveness.close();
    let mut failure = liveness.fault().map_or(failure, Failure::Other);
    if let Some(child) = child.as_mut().filter(|_| !shared.shutdown.is_cancelled()) {
        if matches!(failure, Failure::Lost) {
            failure = Failure::Other(child.exited_soon().await.unwrap_or("it closed its input or output".into()));
        }
        if let Failure::Other(cause) = &mut failure {
            cause.push_str(&child.last_words(&shared.secrets).await);
        }
    }
    if !liveness.has_expired() {
        let _ = timeout(LINGER, connection.say_goodbye()).await;
    }
    if let Some(child) = child {
        child.stop().await;
    }
    failure
}

/// Opens the session, and serves it until it fails.
async fn attend(upstream: &Upstream, connection: &Arc<Connection>) -> Result<Infallible, Failure> {
    let patience = upstream.server.start_timeout.unwrap_or(upstream.shared.timeouts.start_timeout);
    let deadline = Instant::now() + patience;
    let late = |_| Failure::Other(format!("it timed out, with no tool list {patience:?} after its start"));
    let about = timeout_at(deadline, connection.open()).await.map_err(late)??;
    let about = Object::parse(&about).unwrap_or_default();
    let work = async {
        let changes = connection.exchange.list_changes.subscribe();
        timeout_at(deadline, refresh(upstream, connection, &about)).await.map_err(late)??;
        upstream.status.send_modify(|status| {
            status.phase = RunState::Running(Arc::clone(connection));
            (status.failed_starts, status.next_start) = (0, None);
        });
        Err(follow_list_changes(upstream, connection, &about, changes, patience).await)
    };
    let listen = async {
        connection.listen(&about).await;
        std::future::pending().await
    };
    tokio::select! {
        biased;
        failure = listen => failure,
        failure = work => failure,
    }
}

async fn follow_list_changes(
    upstream: &Upstream,
    connection: &Connection,
    about: &Object<'_>,
    mut changes: watch::Receiver<()>,
    patience: Duration,
) -> Failure {
    let mut earliest = Instant::now();
    while changes.changed().await.is_ok() {
        upstream.status.send_modify(|status| status.listing_since = Some(Instant::now()));
        sleep_until(earliest).await;
        earliest = Instant::now() + REFRESH_PAUSE;
        // A server that cannot list may still serve calls, so it keeps running with the tools that we know.
        let cause = match timeout(patience, refresh(upstream, connection, about)).await {
            Ok(Ok(())) => continue,
            Ok(Err(failure)) if connection.exchange.liveness.has_ended() => return failure,
            Ok(Err(failure)) => failure.to_string(),
            Err(_) => format!("it timed out, with no new tool list after {patience:?}"),
        };
        let cause = upstream.fit_to_show(&cause);
        upstream.status.send_modify(|status| (status.listing_since, status.trouble) = (None, Some(cause)));
    }
    Failure::Lost
}

async fn refresh(upstream: &Upstream, connection: &Connection, about: &Object<'_>) -> Result<(), Failure> {
    let mut builder = CatalogBuilder::new(&upstream.server, &upstream.shared.policy, &upstream.shared.secrets);
    connection.list_tools(|definition| builder.add(definition)).await?;
    let catalog = builder.finish(about.text("instructions"));

    // An untouched file keeps the index fresh.
    let changed = upstream.catalog().is_none_or(|known| *known != catalog).then(|| Arc::new(catalog));
    let unsaved = changed.as_ref().and_then(|catalog| catalog.write(&upstream.cache).err());
    upstream.status.send_modify(|status| {
        status.catalog = changed.or(status.catalog.take());
        (status.listing_since, status.listed) = (None, Some(Instant::now()));
        status.trouble = unsaved.map(|error| format!("its tools cannot be searched: {error}"));
    });
    Ok(())
}
