//! What the hook remembers of a conversation between two events. It is a cache: losing it only repeats some text.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::event::Event;
use crate::cost::Meter;
use crate::hosts::history;
use crate::hosts::spec::{Compaction, Host};
use crate::present::Conversation;
use crate::state::ledger::Standing;

pub(super) const TOPIC: &str = "hook";
/// The most of a transcript's end that is searched for a summary.
const TRANSCRIPT_TAIL_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SessionState {
    pub held: Conversation,
    #[serde(flatten)]
    pub meter: Meter,
    /// Sized once, with the listing.
    pub catalogue: Option<Standing>,
    /// A plugin's report or the host's record has told what became of the listing.
    pub is_measured: bool,
    pub unreported_turns: u8,
    /// The user has had the notices that come with each conversation.
    pub is_greeted: bool,
    /// The project's capsule has had its turn.
    pub opened: bool,
    /// Of the index when the conversation's names were last compared with it.
    pub index_stamp: Option<u64>,
    /// What it was "given" was withheld.
    pub in_shadow: bool,
    summary_hash: Option<u64>,
    transcript_read: u64,
}

impl SessionState {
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
        let (text, length) = history::tail(transcript, self.transcript_read, TRANSCRIPT_TAIL_BYTES)?;
        self.transcript_read = length;
        Some(text)
    }
}
