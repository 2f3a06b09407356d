//! What the command adds to the scoring of cases: their files, a review of each skill, sweeps of the settings, and the gate.

pub(crate) mod calibrate;
pub(crate) mod cases;
mod csv_cases;
pub(crate) mod curve;
pub(crate) mod finding;
pub(crate) mod flaws;
pub(crate) mod gate;
pub(crate) mod review;
pub(crate) mod triggers;
