//! The part of a hook that reads its input, with no file touched.

use super::event::{Event, Moment};
use crate::hosts::{Host, prompt};

/// Reads the input as each host's, replies to it, and returns the requests that would be routed.
pub(crate) fn requests_in(input: &[u8]) -> Vec<String> {
    let mut requests = Vec::new();
    for host in Host::all() {
        let Ok(event) = Event::parse(host, input) else { continue };
        let _ = (event.conversation(), event.summary_hash("["), event.accepts_text(), event.reaches_user());
        assert!(event.reply("text").is_object());
        if let Moment::Prompt(text) | Moment::Delegation(text) = event.moment() {
            let _ = host.typed_skill(&text);
            requests.extend(prompt::request(&text));
        }
    }
    requests.dedup();
    requests
}
