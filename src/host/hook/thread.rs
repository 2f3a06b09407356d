//! What the hook remembers of a conversation between two events. It is a cache: losing it only repeats some text.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::event::Event;
use crate::files;
use crate::host::session::SessionState;
use crate::host::spec::{Compaction, Host};

pub(super) const TOPIC: &str = "hook";
/// The most of a transcript's end that is searched for a summary.
const TRANSCRIPT_TAIL_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Thread {
    #[serde(flatten)]
    pub session: SessionState,
    #[serde(flatten)]
    pub marks: Marks,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Marks {
    /// The project's capsule has had its turn.
    pub opened: bool,
    /// A memory miss has had its one line.
    pub has_memory_pointer: bool,
    /// Of the index when the conversation's names were last compared with it.
    pub index_stamp: Option<u64>,
    /// What it was "given" was withheld.
    pub in_shadow: bool,
    summary_hash: Option<u64>,
    transcript_read: u64,
}

impl Marks {
    /// Where no event follows a compaction, we look for a new summary.
    pub fn notices_compaction(&mut self, host: Host, event: &Event) -> bool {
        match host.hook.compaction {
            Compaction::Event => false,
            Compaction::EachPrompt => true,
            Compaction::InPayload(mark) => {
                std::mem::replace(&mut self.summary_hash, event.summary_hash(mark)) != self.summary_hash
            }
            Compaction::InTranscript(mark) => {
                event.transcript().and_then(|path| self.read_on(&path)).is_some_and(|new| new.contains(mark))
            }
        }
    }

    /// What the transcript has gained since the last prompt.
    fn read_on(&mut self, transcript: &Path) -> Option<String> {
        let (mut file, length) = files::open_regular(transcript).ok()?;
        let read = std::mem::replace(&mut self.transcript_read, length);
        let start = if read <= length { read } else { 0 }.max(length.saturating_sub(TRANSCRIPT_TAIL_BYTES));
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(start)).and_then(|_| file.take(length - start).read_to_end(&mut bytes)).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}
