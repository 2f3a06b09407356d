//! The steps chosen so far, and what is left of the budget.

use super::conversation::Conversation;
use super::message::Role;

pub(super) struct Basket<'a> {
    conversation: &'a Conversation,
    kept: Vec<bool>,
    pub tokens: u64,
    budget: u64,
}

impl<'a> Basket<'a> {
    pub fn new(conversation: &'a Conversation, tokens: u64, budget: u64) -> Basket<'a> {
        Basket { conversation, kept: vec![false; conversation.steps.len()], tokens, budget }
    }

    pub fn room(&self) -> u64 {
        self.budget.saturating_sub(self.tokens)
    }

    pub fn holds(&self, step: usize) -> bool {
        self.kept[step]
    }

    /// What `step` brings that is not here yet: itself, its turn's request, and that request's last reply, without which
    /// a model would take it as still open. A reply that would fill a quarter of the budget is not brought along.
    fn missing_for(&self, step: usize) -> Vec<usize> {
        let conversation = self.conversation;
        let turn = &conversation.turns[conversation.steps[step].turn];
        let is_reply = conversation.in_step(turn.end - 1).all(|message| message.role == Role::Assistant);
        let reply = Some(turn.end - 1).filter(|&last| is_reply && conversation.step_tokens(last) <= self.budget / 4);
        let mut steps: Vec<usize> = [turn.start, step].into_iter().chain(reply).filter(|&at| !self.kept[at]).collect();
        steps.dedup();
        steps
    }

    fn take_within(&mut self, step: usize, room: u64) -> bool {
        let steps = self.missing_for(step);
        let cost: u64 = steps.iter().map(|&at| self.conversation.step_tokens(at)).sum();
        if cost <= room {
            self.tokens += cost;
            steps.into_iter().for_each(|at| self.kept[at] = true);
        }
        cost <= room
    }

    /// Takes the step if it fits.
    pub fn take(&mut self, step: usize) -> bool {
        self.take_within(step, self.room())
    }

    /// Takes the step, even over the budget.
    pub fn insist(&mut self, step: usize) {
        self.take_within(step, u64::MAX);
    }

    /// Takes the last `turns` turns, newest step first, until a step does not fit into `allowance`.
    pub fn take_recent(&mut self, turns: usize, allowance: u64) {
        let ceiling = self.tokens + allowance.min(self.room());
        for step in self.conversation.turns.iter().rev().take(turns).flat_map(|turn| turn.clone().rev()) {
            if !self.take_within(step, ceiling - self.tokens) {
                return;
            }
        }
    }

    /// The positions of the messages to send.
    pub fn positions(&self) -> Vec<usize> {
        let Conversation { messages, steps, .. } = self.conversation;
        let mut sent: Vec<bool> = messages.iter().map(|message| message.role == Role::System).collect();
        for (step, _) in steps.iter().zip(&self.kept).filter(|(_, kept)| **kept) {
            sent[step.messages.clone()].fill(true);
        }
        (0..messages.len()).filter(|&at| sent[at]).collect()
    }
}
