//! Is the routing good? Recall and load on labelled cases.

pub(crate) mod calibrate;
pub(crate) mod cases;
mod csv_cases;
pub(crate) mod curve;
pub(crate) mod gate;
pub(crate) mod interval;
pub(crate) mod registries;
pub(crate) mod report;
pub(crate) mod run;
