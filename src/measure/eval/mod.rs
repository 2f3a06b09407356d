//! What the command adds to the scoring of cases: their files, sweeps of the settings, and the change gate.

pub(crate) mod calibrate;
pub(crate) mod cases;
mod csv_cases;
pub(crate) mod curve;
pub(crate) mod gate;
pub(crate) mod triggers;
