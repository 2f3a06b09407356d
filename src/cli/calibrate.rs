//! `skillroute eval --calibrate`.

use crate::eval::cases::Case;
use crate::eval::run::Registries;
use crate::router::Router;

pub(super) fn run(
    _router: &Router,
    _registries: &Registries,
    _cases: &[Case],
    _min_recall: f64,
    _json: bool,
) -> anyhow::Result<()> {
    anyhow::bail!("`--calibrate` is not available in this version")
}
