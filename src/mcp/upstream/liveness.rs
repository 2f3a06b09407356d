//! Whether a connection is still good, and if not, the first thing that went wrong with it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use crate::mcp::lock;
use crate::mcp::wire::MAX_MESSAGE_BYTES;

const FLOOD_WINDOW: Duration = Duration::from_secs(60);
/// Far more than any burst of logs, so that only output without end reaches it.
const FLOOD_MESSAGES: usize = 100_000;

#[derive(Default)]
pub(super) struct Liveness {
    fault: OnceLock<String>,
    ended: CancellationToken,
    expired: AtomicBool,
    chatter: Mutex<Option<Chatter>>,
}

/// What a server has sent of late that answered no request.
struct Chatter {
    since: Instant,
    messages: usize,
    bytes: usize,
}

impl Chatter {
    fn is_flood(&self) -> bool {
        self.messages > FLOOD_MESSAGES || self.bytes > MAX_MESSAGE_BYTES
    }
}

impl Liveness {
    /// Ends the connection for a cause that we know.
    pub fn fail(&self, cause: String) {
        let _ = self.fault.set(cause);
        self.ended.cancel();
    }

    /// Ends the connection because the other side did; its process may yet tell why.
    pub fn close(&self) {
        self.ended.cancel();
    }

    /// Ends the connection because the server, which is still there, no longer knows the session.
    pub fn expire(&self, cause: String) {
        self.expired.store(true, Ordering::Relaxed);
        self.fail(cause);
    }

    pub fn has_expired(&self) -> bool {
        self.expired.load(Ordering::Relaxed)
    }

    pub fn fault(&self) -> Option<String> {
        self.fault.get().cloned()
    }

    pub fn has_ended(&self) -> bool {
        self.ended.is_cancelled()
    }

    pub async fn ended(&self) {
        self.ended.cancelled().await;
    }

    /// An answer or a progress report shows that the server is working, however much else it says.
    pub fn note_work(&self) {
        *lock(&self.chatter) = None;
    }

    /// Counts output that answers no request, and fails the connection when it amounts to a flood.
    pub fn note_chatter(&self, bytes: usize) {
        let mut chatter = lock(&self.chatter);
        chatter.take_if(|chatter| chatter.since.elapsed() > FLOOD_WINDOW);
        let chatter = chatter.get_or_insert_with(|| Chatter { since: Instant::now(), messages: 0, bytes: 0 });
        chatter.messages += 1;
        chatter.bytes += bytes;
        if chatter.is_flood() {
            self.fail(format!("it flooded the gateway with {} messages that answer no request", chatter.messages));
        }
    }

    pub fn is_flooded(&self) -> bool {
        lock(&self.chatter).as_ref().is_some_and(Chatter::is_flood)
    }
}

/// The cause to report for a message past [`MAX_MESSAGE_BYTES`].
pub(super) fn oversized() -> String {
    format!("it flooded the gateway with a message of more than {} MB", MAX_MESSAGE_BYTES >> 20)
}
