//! Answers one event from a host: routes a prompt, records a load, or forgets a compacted conversation.

mod answer;
mod event;
#[cfg(fuzzing)]
pub(crate) mod fuzzing;
mod memories;
mod thread;
mod upkeep;

pub(crate) use answer::answer;
pub(crate) use event::Event;
