//! What skillroute does inside a host's conversations: it answers each event, and keeps the account of what that cost.

mod answer;
pub(crate) mod balance;
pub(crate) mod commands;
mod event;
#[cfg(fuzzing)]
pub(crate) mod fuzzing;
mod measure;
mod memories;
pub(crate) mod memory_share;
pub(crate) mod notices;
pub(crate) mod replay;
pub(crate) mod replies;
mod session;
mod state;
mod upkeep;

pub(crate) use answer::answer;
pub(crate) use event::Event;
