//! Does it pay? On labelled cases, and in real use.

pub mod case;
pub mod interval;
pub mod registries;
pub mod report;
pub mod run;
pub mod stats;
