//! What else fills the prompt: the fixed input, a project's capsule, and a long conversation.

pub(crate) mod audit;
pub(crate) mod capsule;
pub(crate) mod history;
mod prose;
