//! Reads a stream of server-sent events.

use std::collections::VecDeque;
use std::time::Duration;

use crate::mcp::wire::{self, Object, RpcError};

#[derive(Default)]
pub(super) struct EventStream {
    /// The data of the finished events.
    pub ready: VecDeque<String>,
    /// Where the stream can be taken up again, and after how long.
    pub last_id: Option<String>,
    pub retry: Option<Duration>,
    line: Vec<u8>,
    data: Vec<u8>,
    id: Option<String>,
    name: String,
    after_return: bool,
}

impl EventStream {
    pub fn feed(&mut self, chunk: &[u8]) {
        for part in chunk.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            let completes_break = std::mem::replace(&mut self.after_return, part.ends_with(b"\r")) && part == b"\n";
            match part.split_last() {
                _ if completes_break => {}
                Some((b'\n' | b'\r', text)) => {
                    self.line.extend_from_slice(text);
                    self.end_line();
                }
                _ => self.line.extend_from_slice(part),
            }
        }
    }

    /// The bytes of the event being read.
    pub fn unfinished(&self) -> usize {
        self.line.len() + self.data.len()
    }

    /// Some servers leave out the blank line after their last event. One that was cut off will be sent again, so its
    /// id does not count.
    pub fn finish(&mut self) {
        self.feed(b"\r");
        self.id = None;
        self.feed(b"\r");
    }

    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        let mut parts = line.splitn(2, |&byte| byte == b':');
        let (field, value) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let text = || String::from_utf8_lossy(value).trim().to_owned();
        match field {
            b"data" => self.data.extend([value, b"\n"].concat()),
            b"event" => self.name = text(),
            b"id" => self.id = Some(text()).filter(|id| !id.is_empty()),
            b"retry" => self.retry = text().parse().ok().map(Duration::from_millis).or(self.retry),
            _ if line.is_empty() => {
                let data = wire::mend(&std::mem::take(&mut self.data));
                let message = Object::parse(&data).unwrap_or_default();
                let is_rpc = message.has("jsonrpc");
                match std::mem::take(&mut self.name).as_str() {
                    _ if data.is_empty() => {}
                    // So proxies and frameworks tell of a fault, in their own words.
                    "error" if !is_rpc => {
                        let error = RpcError::of(&message).unwrap_or_else(|| RpcError::new(RpcError::INTERNAL, &data));
                        self.ready.push_back(wire::response("null", Err(error)));
                    }
                    "" | "message" | "error" => self.ready.push_back(data),
                    _ => {}
                }
                self.last_id = self.id.take().or(self.last_id.take());
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_the_same_however_the_stream_is_cut() {
        let stream = ": ping\n\nid: 1\nretry: 5\ndata:\n\nevent: tick\ndata: 0\r\rdata: 1\n\n\
                      event: message\r\ndata: [2,\r\nid: 2\r\ndata:3]\r\n\r\nid: 3\ndata: 4";
        for size in 1..=stream.len() {
            let mut events = EventStream::default();
            stream.as_bytes().chunks(size).for_each(|chunk| events.feed(chunk));
            events.finish();
            assert_eq!(events.ready, ["1", "[2,\n3]", "4"]);
            assert_eq!((events.last_id.as_deref(), events.retry), (Some("2"), Some(Duration::from_millis(5))));
        }
    }
}
