//! The transport to a child: one JSON message a line.
//!
//! rmcp's own reads a flood for ever. This one does not, and it keeps the results of `tools/list` and `tools/call` as
//! text (see `verbatim`).

use std::collections::HashSet;
use std::io;
use std::sync::Arc;

use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::Mutex;

use super::health::{Health, MAX_MESSAGE_BYTES, oversized};
use super::verbatim::{self, Envelope};

pub(super) struct Pipes {
    output: BufReader<ChildStdout>,
    /// The part of a line read so far: `receive` may be dropped at any await.
    line: Vec<u8>,
    input: Arc<Mutex<Option<ChildStdin>>>,
    /// The requests whose results stay text.
    verbatim: HashSet<String>,
    health: Arc<Health>,
}

impl Pipes {
    pub fn new(output: ChildStdout, input: ChildStdin, health: Arc<Health>) -> Self {
        let input = Arc::new(Mutex::new(Some(input)));
        Self { output: BufReader::new(output), line: Vec::new(), input, verbatim: HashSet::new(), health }
    }

    /// Banners and logs on stdout are against the protocol, but common; they are skipped.
    fn decode(&mut self, line: &[u8]) -> Option<ServerJsonRpcMessage> {
        let text = String::from_utf8_lossy(line);
        let text = text.trim_start_matches('\u{feff}');
        let envelope = serde_json::from_str::<Envelope>(text).ok();
        if let Some(Envelope { id: Some(id), method: None, result }) = &envelope
            && self.verbatim.remove(&id.to_string())
        {
            self.health.note_answer();
            let parsed = || serde_json::from_str(text).ok();
            let as_text = |result: &str| verbatim::answer(id.clone(), result.to_owned());
            // An answer that makes no sense must still end the wait for it.
            return result.map(|result| as_text(result.get())).or_else(parsed).or_else(|| Some(as_text("null")));
        }
        self.health.note_chatter(line.len());
        let is_log = envelope?.method.is_some_and(|method| method == "notifications/message");
        if is_log { None } else { serde_json::from_str(text).ok() }
    }
}

impl Transport<RoleClient> for Pipes {
    type Error = io::Error;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        if let JsonRpcMessage::Request(request) = &message
            && matches!(request.request, ClientRequest::ListToolsRequest(_) | ClientRequest::CallToolRequest(_))
        {
            self.verbatim.insert(request.id.to_string());
        }
        let input = Arc::clone(&self.input);
        async move {
            let mut line = serde_json::to_vec(&message)?;
            line.push(b'\n');
            let mut input = input.lock().await;
            let input = input.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
            input.write_all(&line).await?;
            input.flush().await
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        while self.health.fault().is_none() {
            // Buffered lines need no I/O, so without this a flood would starve the other servers.
            tokio::task::coop::consume_budget().await;
            let room = (MAX_MESSAGE_BYTES + 1).saturating_sub(self.line.len()) as u64;
            let read = (&mut self.output).take(room).read_until(b'\n', &mut self.line).await;
            let line = std::mem::take(&mut self.line);
            if line.len() > MAX_MESSAGE_BYTES {
                self.health.fail(oversized());
            } else if read.is_err() || line.is_empty() {
                break;
            } else if let Some(message) = self.decode(&line) {
                return Some(message);
            }
        }
        self.health.close();
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        self.input.lock().await.take();
        Ok(())
    }
}
