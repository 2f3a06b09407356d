//! The transport to a child, over its standard streams.

use std::sync::Arc;

use tokio::io::{self, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::mpsc::{Sender, channel};
use tokio::time::timeout;

use super::child::GRACE;
use super::exchange::{Exchange, Failure, Incoming, NO_ID, Update};
use super::liveness::oversized;
use crate::mcp::wire::{self, Frame, RpcError};

/// Serves the streams until the connection ends, and returns what takes messages for the child.
pub(super) fn open(output: ChildStdout, input: ChildStdin, exchange: Arc<Exchange>) -> Sender<String> {
    let (sender, messages) = channel(wire::QUEUED_MESSAGES);
    let responses = sender.clone();
    tokio::spawn(async move {
        let mut output = BufReader::new(output);
        tokio::select! {
            // What it wrote before it closed its input may be an answer.
            biased;
            () = read(&mut output, &exchange, &responses) => {}
            () = wire::write_lines(messages, input) => {}
            () = exchange.liveness.ended() => {}
        }
        exchange.liveness.close();
        // A server that prints while it saves its work must not meet a closed pipe.
        let _ = timeout(2 * GRACE, io::copy_buf(&mut output, &mut io::sink())).await;
    });
    sender
}

async fn read(output: &mut BufReader<ChildStdout>, exchange: &Exchange, responses: &Sender<String>) {
    while !exchange.liveness.has_ended() {
        let line = match wire::read_line(output).await {
            None => return,
            Some(Frame::TooLong(_)) => return exchange.liveness.fail(oversized()),
            Some(Frame::Whole(line)) => wire::mend(&line),
        };
        for text in wire::messages(&line) {
            // A log that lacks its line break runs into the next message. Only a sound answer counts there.
            let (log, message) = text.split_at(text.find('{').unwrap_or(0));
            match exchange.receive(message) {
                Incoming::Answer(Some(id), outcome @ (Ok(_) | Err(Failure::Rejected(_)))) => {
                    exchange.tell(id, Update::Answer(outcome))
                }
                _ if !log.is_empty() => {}
                Incoming::Nothing => {}
                Incoming::Respond(response) => drop(responses.try_send(response)),
                Incoming::Answer(Some(id), outcome) => exchange.tell(id, Update::Answer(outcome)),
                // So simple servers answer a notification.
                Incoming::Answer(None, Err(Failure::Rejected(error))) if error.code == RpcError::METHOD_NOT_FOUND => {}
                Incoming::Answer(None, Ok(result)) if result == "{}" => {}
                Incoming::Answer(None, Err(Failure::Rejected(error))) => {
                    exchange.tell_all_of_malformed(&format!("{NO_ID}: {}", error.message))
                }
                Incoming::Answer(None, Err(other)) => exchange.tell_all_of_malformed(&other.to_string()),
                Incoming::Answer(None, Ok(_)) => exchange.tell_all_of_malformed(NO_ID),
            }
        }
    }
}
