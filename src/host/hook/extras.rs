//! What a prompt gets besides skills: the project's capsule, and memories.

use super::Hook;

impl Hook<'_> {
    /// Only at a conversation's start and after a compaction.
    pub(super) fn capsule(&mut self) -> String {
        self.thread.opened = true;
        String::new()
    }

    /// Records a choice for the prompt. Only memory that has been promoted gives any text.
    pub(super) fn memories(&mut self, request: &str) -> String {
        let Some(router) = self.library.memory_router() else { return String::new() };
        let request = crate::router::Request { conversation: self.id.as_deref(), ..request.into() };
        self.warnings
            .extend(router.with_ledger(self.library.router.logs).route(request).err().map(|error| error.to_string()));
        String::new()
    }
}
