//! The stdio transport: one message a line.

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc::Receiver;

use super::MAX_MESSAGE_BYTES;

/// How many messages may wait for a reader that is slow.
pub(in crate::mcp) const QUEUED_MESSAGES: usize = 1 << 16;

pub(in crate::mcp) enum Frame {
    Whole(Vec<u8>),
    /// The start of a line past the limit. The rest of it is still to be read.
    TooLong(Vec<u8>),
}

/// `None` at the end of the input.
pub(in crate::mcp) async fn read_line(input: &mut (impl AsyncBufRead + Unpin)) -> Option<Frame> {
    // Buffered lines need no I/O, so without this a flood would starve every other task.
    tokio::task::coop::consume_budget().await;
    let mut line = Vec::new();
    match input.take(MAX_MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut line).await.ok()? {
        0 => None,
        length if length > MAX_MESSAGE_BYTES && !line.ends_with(b"\n") => Some(Frame::TooLong(line)),
        _ => Some(Frame::Whole(line)),
    }
}

/// Writes until the messages end, or the other side closes the pipe.
pub(in crate::mcp) async fn write_lines(mut messages: Receiver<String>, mut output: impl AsyncWrite + Unpin) {
    while let Some(mut line) = messages.recv().await {
        // What came over HTTP may be spread over lines. In JSON a bare line break is only ever white space.
        if line.contains('\n') || line.contains('\r') {
            line = line.replace(['\n', '\r'], " ");
        }
        line.push('\n');
        if output.write_all(line.as_bytes()).await.is_err() || output.flush().await.is_err() {
            return;
        }
    }
}
