//! Works out which request a stray answer on a pipe was meant for: one whose id is null, wrong or unreadable.
//!
//! It is known once no more requests remain unanswered, of those sent before it, than there are such answers. So a
//! stray costs no other request its result, and is never passed on as one.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use super::exchange::SECOND_CHANCE;

/// For a stray that has another likely meaning: the answer to a notification, or a second one to an earlier request.
const LONG_CHANCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Strays {
    last_sent: u64,
    unanswered: BTreeSet<u64>,
    /// The requests whose answers may still come, and are not wanted.
    abandoned: HashSet<u64>,
    /// The last request before a notification, until the answer to a later one shows that the server is past it.
    notified_after: Option<u64>,
    strays: Vec<Stray>,
}

struct Stray {
    last_sent: u64,
    cause: String,
    chance: Duration,
}

impl Strays {
    pub fn sent(&mut self, id: u64) {
        self.last_sent = self.last_sent.max(id);
        self.unanswered.insert(id);
    }

    pub fn was_sent(&self, id: u64) -> bool {
        (1..=self.last_sent).contains(&id)
    }

    pub fn notified(&mut self) {
        self.notified_after = Some(self.last_sent);
    }

    /// Simple servers answer a notification as an unknown method.
    pub fn may_answer_notification(&self) -> bool {
        self.notified_after.is_some()
    }

    pub fn abandon(&mut self, id: u64) {
        if self.unanswered.remove(&id) {
            self.abandoned.insert(id);
        }
    }

    /// Notes an answer, and says whether a request had this id and no answer yet.
    pub fn answered(&mut self, id: u64) -> bool {
        let is_known = self.unanswered.remove(&id) || self.abandoned.remove(&id);
        self.notified_after.take_if(|last| is_known && id > *last);
        is_known
    }

    pub fn add(&mut self, id: Option<u64>, cause: String) {
        let is_doubtful = self.may_answer_notification() || id.is_some_and(|id| self.was_sent(id));
        let chance = if is_doubtful { LONG_CHANCE } else { SECOND_CHANCE };
        self.strays.push(Stray { last_sent: self.last_sent, cause, chance });
    }

    /// The requests that the strays are now known to have answered, each with a cause and its chance of a better answer.
    pub fn blamed(&mut self) -> Vec<(u64, String, Duration)> {
        let suspects = |stray: &Stray| self.unanswered.range(..=stray.last_sent).copied();
        self.strays.retain(|stray| suspects(stray).next().is_some());
        let is_settled = |(place, stray): (usize, &Stray)| suspects(stray).nth(place + 1).is_none();
        let Some(last) = self.strays.iter().enumerate().rposition(is_settled) else { return Vec::new() };
        let ids: Vec<_> = suspects(&self.strays[last]).collect();
        let settled: Vec<_> = self.strays.drain(..=last).collect();
        // Which of several was whose is not known.
        let causes: BTreeSet<_> = settled.iter().map(|stray| stray.cause.as_str()).collect();
        let cause = Vec::from_iter(causes).join(", or ");
        let chance = settled.iter().map(|stray| stray.chance).max().unwrap_or_default();
        ids.iter().for_each(|&id| self.abandon(id));
        ids.into_iter().map(|id| (id, cause.clone(), chance)).collect()
    }
}
