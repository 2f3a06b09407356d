//! One life of a server: start it, keep its tool list current, and when it ends, clean up and record why.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::child::Child;
use super::connection::{Connection, Failure, Session};
use super::health::Health;
use super::http::Http;
use super::pipes::Pipes;
use super::{Phase, Upstream};
use crate::mcp::catalog::CatalogBuilder;
use crate::mcp::config::Reach;
use crate::mcp::warn;

const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// A server that announces changes without end is asked for its list only so often.
const REFRESHES_PER_WINDOW: u32 = 10;
const REFRESH_WINDOW: Duration = Duration::from_secs(5);
/// Time to read what a process wrote just before it exited, and to say goodbye over HTTP.
const LINGER: Duration = Duration::from_millis(300);

pub(super) async fn run(upstream: Arc<Upstream>) {
    // The handshake comes first: every older server takes it, and some exit on any other opening.
    let mut failure = live(&upstream, false).await;
    if let Failure::WrongLifecycle(first) = &failure {
        let first = first.clone();
        failure = match live(&upstream, true).await {
            second if matches!(upstream.status.borrow().phase, Phase::Running(_)) => second,
            _ => Failure::Other(first),
        };
    }
    let cause = (!upstream.shared.shutdown.is_cancelled()).then(|| upstream.fit_to_show(&describe(failure)));
    if let Some(cause) = &cause {
        warn(&format!("server `{}` failed: {cause}", upstream.server.name));
    }
    upstream.status.send_modify(|status| {
        if matches!(status.phase, Phase::Starting) {
            // The first retry is at once; then the pause doubles from two seconds.
            let pause = Duration::from_secs(1 << status.failed_starts.min(6)).min(LONGEST_PAUSE);
            status.next_start = (status.failed_starts > 0).then(|| Instant::now() + pause);
            status.failed_starts += 1;
        }
        status.phase = Phase::Stopped;
        status.listing_since = None;
        status.trouble = cause;
    });
}

/// Runs the server until something ends it, and leaves no process behind.
async fn live(upstream: &Upstream, stateless: bool) -> Failure {
    let health = Arc::new(Health::default());
    let mut session = None;
    let shared = &upstream.shared;
    let (failure, child) = match &upstream.server.reach {
        Err(fault) => return Failure::Other(fault.clone()),
        Ok(Reach::Endpoint(endpoint)) => match Http::new(endpoint, Arc::clone(&health)) {
            Err(cause) => return Failure::Other(cause),
            Ok(http) => {
                let opening = Connection::open(http, stateless, Arc::clone(&health));
                (attend(upstream, opening, &health, &mut session).await, None)
            }
        },
        Ok(Reach::Program(program)) => match Child::spawn(program, &shared.marker) {
            Err(cause) => return Failure::Other(cause),
            Ok((mut child, output, input)) => {
                let pipes = Pipes::new(output, input, Arc::clone(&health));
                let opening = Connection::open(pipes, stateless, Arc::clone(&health));
                let failure = tokio::select! {
                    failure = attend(upstream, opening, &health, &mut session) => failure,
                    // A descendant may hold the pipes open after the server is gone.
                    () = async { child.exited().await; sleep(LINGER).await } => Failure::Lost,
                };
                (failure, Some(child))
            }
        },
    };
    health.close();
    let mut failure = health.fault().map_or(failure, Failure::Other);
    let mut child = child;
    if let Some(child) = child.as_mut().filter(|_| !shared.shutdown.is_cancelled()) {
        if matches!(failure, Failure::Lost) {
            failure = Failure::Other(child.exited_soon().await.unwrap_or("it closed its output".into()));
        }
        if let Failure::Other(cause) = &mut failure {
            cause.push_str(&child.last_words(&shared.secrets).await);
        }
    }
    if let Some(mut session) = session {
        let _ = session.close_with_timeout(LINGER).await;
    }
    if let Some(child) = child {
        child.stop().await;
    }
    failure
}

/// Opens the session, which it leaves in `session` for the caller to close, and serves it until it ends.
async fn attend(
    upstream: &Upstream,
    opening: impl Future<Output = Result<(Connection, Session), Failure>>,
    health: &Health,
    session: &mut Option<Session>,
) -> Failure {
    let patience = upstream.server.start_timeout.unwrap_or(upstream.shared.limits.start);
    let start = async {
        let (connection, opened) = opening.await?;
        *session = Some(opened);
        let changes = *connection.list_changes.borrow();
        refresh(upstream, &connection).await?;
        Ok((Arc::new(connection), changes))
    };
    let work = async {
        let (connection, changes) = match timeout(patience, start).await {
            Ok(Ok(started)) => started,
            Ok(Err(failure)) => return failure,
            Err(_) => return Failure::Other(format!("it timed out, with no tool list {patience:?} after its start")),
        };
        upstream.status.send_modify(|status| {
            status.phase = Phase::Running(Arc::clone(&connection));
            (status.failed_starts, status.next_start) = (0, None);
        });
        follow_list_changes(upstream, &connection, changes, patience).await
    };
    tokio::select! {
        biased;
        failure = work => failure,
        () = health.ended() => Failure::Lost,
        () = upstream.shared.shutdown.cancelled() => Failure::Lost,
    }
}

async fn follow_list_changes(
    upstream: &Upstream,
    connection: &Connection,
    mut seen: u64,
    patience: Duration,
) -> Failure {
    let mut changes = connection.list_changes.subscribe();
    let (mut window_end, mut refreshes) = (Instant::now(), 0);
    loop {
        let Ok(count) = changes.wait_for(|count| *count > seen).await.map(|count| *count) else { return Failure::Lost };
        seen = count;
        if refreshes >= REFRESHES_PER_WINDOW {
            sleep_until(window_end).await;
        }
        if window_end <= Instant::now() {
            (window_end, refreshes) = (Instant::now() + REFRESH_WINDOW, 0);
        }
        refreshes += 1;

        upstream.status.send_modify(|status| status.listing_since = Some(Instant::now()));
        // A server that cannot list may still serve calls, so it keeps running with the tools that we know.
        let cause = match timeout(patience, refresh(upstream, connection)).await {
            Ok(Ok(())) => continue,
            Ok(Err(Failure::Lost)) => return Failure::Lost,
            Ok(Err(failure)) => describe(failure),
            Err(_) => format!("it timed out, with no new tool list after {patience:?}"),
        };
        let cause = upstream.fit_to_show(&cause);
        upstream.status.send_modify(|status| (status.listing_since, status.trouble) = (None, Some(cause)));
    }
}

async fn refresh(upstream: &Upstream, connection: &Connection) -> Result<(), Failure> {
    let mut builder = CatalogBuilder::new(&upstream.server, &upstream.shared.policy, &upstream.shared.secrets);
    connection.list_tools(|definition| builder.add(definition)).await?;
    let catalog = builder.finish(connection.instructions());

    // An untouched file keeps the index fresh.
    let changed = upstream.catalog().is_none_or(|known| *known != catalog).then(|| Arc::new(catalog));
    let unsaved = changed.as_ref().and_then(|catalog| catalog.write(&upstream.cache).err());
    upstream.status.send_modify(|status| {
        status.catalog = changed.or(status.catalog.take());
        status.listing_since = None;
        status.trouble = unsaved.map(|error| format!("its tools cannot be searched: {error}"));
    });
    Ok(())
}

fn describe(failure: Failure) -> String {
    match failure {
        Failure::Rejected(error) => format!("it refused to list its tools: {}", error.message),
        Failure::Lost => "the connection was lost".into(),
        Failure::WrongLifecycle(cause) | Failure::Other(cause) => cause,
    }
}
