//! What else fills the prompt: the fixed input, a project's capsule, and a long conversation.

#![allow(dead_code, unused_imports, reason = "until the hook and stats call their parts")]
pub(crate) mod capsule;
mod cues;
pub(crate) mod html;
