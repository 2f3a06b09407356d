//! Does it pay? With other settings, after learning, and for memory's promotion.

pub(crate) mod eval;
pub(crate) mod learn;
pub(crate) mod memory;
