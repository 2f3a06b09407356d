//! The status of memory, in words and as JSON.

use std::fmt::Write;

use serde_json::{Value, json};

use super::hosts;
use crate::cli::site::counted;
use crate::clock::day_of;
use crate::host::memory_share::MemoryShare;
use crate::measure::memory::status::{self, Row, Status};
use crate::memory::evidence::{Criterion, Origin, Tally};
use crate::settings::memory::GateSettings;

pub(super) fn json(status: &Status, shares: &[MemoryShare], thresholds: &GateSettings, profile: Option<&str>) -> Value {
    let figures = |origin, tally: &Tally| {
        let mut figures = json!({"labelled": tally.labelled, "observed": tally.observed});
        for row in status::rows(tally, origin, thresholds) {
            figures[row.check.criterion.key()] = json!(row);
        }
        figures["shortlisted"] = json!(status::share(tally.shortlisted));
        figures
    };
    let gate = &status.gate;
    json!({
        "mode": if gate.promotion.is_some() { "live" } else { "shadow" },
        "profile": profile,
        "promoted": gate.promotion.as_ref().map(|promotion| day_of(promotion.time_ms)),
        "demoted": gate.demotion.as_ref().map(|last| json!({"date": day_of(last.time_ms), "reason": last.reason})),
        "cases_file": status.cases.as_ref().map(|path| path.to_string_lossy()),
        "fixtures": figures(Origin::Fixtures, &status.evidence.fixtures),
        "real_use": figures(Origin::RealUse, &status.evidence.real_use),
        "hosts": shares,
        "lacking": status.lacking,
        "unlabelled": status.unlabelled,
        "outdated_labels": status.outdated_labels,
        "skipped_lines": status.skipped_lines,
    })
}

pub(super) fn text(status: &Status, shares: &[MemoryShare], thresholds: &GateSettings) -> String {
    let mut text = match &status.gate.promotion {
        Some(promotion) => format!("Memory selection has been live since {}.\n", day_of(promotion.time_ms)),
        None if !shares.is_empty() => {
            "Memory selection is in shadow: the hook adds no memory to a prompt.\n".to_owned()
        }
        None => "Memory selection is in shadow: the agent gets the full listing.\n".to_owned(),
    };
    if let Some(last) = &status.gate.demotion {
        let _ = writeln!(text, "It went back to shadow on {}, because of {}.", day_of(last.time_ms), last.reason);
    }
    text.extend(shares.iter().map(hosts::describe));
    for (origin, tally) in status.evidence.tallies() {
        let _ = writeln!(text, "\n{}", title(status, origin, tally));
        for Row { check, estimate, .. } in status::rows(tally, origin, thresholds) {
            let (name, figure) =
                (check.criterion.title(), estimate.map(|figure| figure.to_string()).unwrap_or_default());
            let _ = writeln!(text, "  {name:<37}{figure:<33}{:<14}{}", check.demand(), check.verdict.name());
            if let Some(share) = status::share(tally.shortlisted).filter(|_| check.criterion == Criterion::Needed) {
                let _ = writeln!(text, "  {:<37}{share}", "    by a shortlist alone");
            }
        }
    }
    text += "\nRanges are 95% intervals.\n";
    if status.outdated_labels > 0 {
        let _ =
            writeln!(text, "Not counted: {} on an earlier model or ranking.", counted(status.outdated_labels, "label"));
    }
    if status.unlabelled > 0 {
        let _ = writeln!(text, "`skillroute memory label` has {} to judge.", counted(status.unlabelled, "request"));
    }
    match (&status.gate.promotion, &status.lacking[..]) {
        (Some(_), _) => text,
        (None, []) => text + "Every criterion passes. `skillroute memory promote` makes it live.\n",
        (None, lacking) => text + "Before it can go live:" + &bullets(lacking) + "\n",
    }
}

fn title(status: &Status, origin: Origin, tally: &Tally) -> String {
    let cases = counted(tally.labelled, "case");
    match (origin, &status.cases) {
        (Origin::Fixtures, None) => format!("Fixtures: {cases}, model-labelled, on the built-in sample memories"),
        (Origin::Fixtures, Some(path)) => format!("Fixtures: {cases} in {}", path.display()),
        (Origin::RealUse, _) => {
            let labelled = counted(tally.labelled, "labelled request");
            format!("Real use: {labelled}, and {} known only by what the agent loaded", tally.observed)
        }
    }
}

pub(super) fn refusal(status: &Status) -> String {
    let verdict =
        if status.gate.promotion.is_some() { "the earlier promotion stands" } else { "memory stays in shadow" };
    let next = "`skillroute memory status` has the figures, and `skillroute memory label` adds real evidence";
    format!("not promoted, so {verdict}:{}\n{next}", bullets(&status.lacking))
}

fn bullets(lines: &[String]) -> String {
    lines.iter().map(|line| format!("\n  - {line}")).collect()
}
