//! Does it pay? On labelled cases, in real use, after learning, and for memory's promotion.

pub(crate) mod eval;
pub(crate) mod learn;
pub(crate) mod memory;
pub(crate) mod stats;
