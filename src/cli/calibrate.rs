//! `skillroute eval --calibrate`.

use std::fmt::Write;

use anyhow::{Context, Result, ensure};

use super::common::Refusal;
use super::output;
use crate::measure::eval::calibrate::{Calibration, calibrate};
use crate::metrics::case::Case;
use crate::metrics::registries::Registries;

pub(super) fn run(registries: &Registries, cases: &[Case], min_recall: f64, json: bool) -> Result<()> {
    let found = calibrate(registries, cases, min_recall)?
        .context("calibrating needs at least 5 cases that require an entry; add some")?;
    let printed = if json { output::print_json(&found) } else { output::print(&describe(&found, min_recall)) };
    let refusal = format!("no settings reach a recall of {:.1}%; `eval` lists the failing cases", 100.0 * min_recall);
    ensure!(found.reached, Refusal(refusal));
    printed
}

/// Valid TOML, so that it can be pasted whole.
fn describe(found: &Calibration, min_recall: f64) -> String {
    let mut text = String::new();
    let rows = [
        ("present settings", &found.current),
        ("these settings, on the cases that chose them", &found.fitted),
        ("cross-validated: what to expect on new requests", &found.cross_validated),
    ];
    for (title, figures) in rows {
        let _ = writeln!(text, "# {title}");
        for (name, figure) in
            [("recall", figures.recall), ("load", figures.load), ("false alarms", figures.false_alarms)]
        {
            let _ = writeln!(text, "#   {name:<14}{}", figure.map_or("not measured".to_owned(), |f| f.to_string()));
        }
    }
    if found.cross_validated.recall.is_some_and(|recall| recall.value < min_recall) {
        text.push_str(
            "# The cross-validated recall is under the target; more cases, or a higher target, add a margin.\n",
        );
    }
    let settings = &found.settings;
    let _ = writeln!(
        text,
        "\n# For skillroute.toml in the index folder:\n[ranking]\nmax_candidates = {}\nkeep_ratio = {:?}\nmiss_below = {:?}",
        settings.max_candidates, settings.keep_ratio, settings.miss_below
    );
    text
}
