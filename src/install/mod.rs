//! Wires a host to the router, or takes the wiring out again. A [`Plan`] says what would change before anything does.

mod changes;
pub(crate) mod language;
pub(crate) mod moved_servers;
mod plan;
mod program;
pub(crate) mod proof;
mod spelling;
mod trial;

pub(crate) use changes::{Changes, leftovers, mend};
pub(crate) use plan::{Options, Plan, build};
