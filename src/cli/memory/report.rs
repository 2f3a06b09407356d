//! The status of memory, in words and as JSON.

use std::fmt::Write;

use serde_json::{Value, json};

use super::hosts;
use crate::cli::host::counted;
use crate::clock::day_of;
use crate::hook::memory_share::MemoryShare;
use crate::measure::memory::status::{self, Row, Status};
use crate::memory::criteria::{Count, Origin, Scorecard};
use crate::settings::memory::GateSettings;
use crate::store::Store;
use crate::{secrets, text};

const MISSED_SHOWN: usize = 5;
const MISSED_CHARS: usize = 80;

pub(super) fn json(status: &Status, shares: &[MemoryShare], thresholds: &GateSettings, profile: Option<&str>) -> Value {
    let figures = |scorecard: &Scorecard| {
        let mut figures = json!({"labelled": scorecard.labelled, "observed": scorecard.observed});
        for row in status::rows(scorecard, thresholds) {
            figures[row.check.criterion.key()] = json!(row);
        }
        figures["shortlisted"] = json!(status::share(scorecard.shortlisted));
        figures["contradicting"] = json!(status::share(scorecard.contradicting));
        figures
    };
    let (gate, real_use) = (&status.gate, &status.evidence.real_use);
    json!({
        "mode": if gate.promotion.is_some() { "live" } else { "shadow" },
        "profile": profile,
        "promoted": gate.promotion.as_ref().map(|promotion| day_of(promotion.time_ms)),
        "demoted": gate.demotion.as_ref().map(|last| json!({"date": day_of(last.time_ms), "reason": last.reason})),
        "cases_file": status.cases.as_ref().map(|path| path.to_string_lossy()),
        "fixtures": figures(&status.evidence.fixtures),
        "real_use": figures(real_use),
        "observed": {"used": real_use.used.of, "chosen": real_use.used.yes},
        "missed": real_use.missed,
        "priced": status.priced,
        "hosts": shares,
        "lacking": status.lacking,
        "unlabelled": status.unlabelled,
        "outdated_labels": status.outdated_labels,
        "skipped_lines": status.skipped_lines,
    })
}

pub(super) fn text(status: &Status, shares: &[MemoryShare], store: &Store) -> String {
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
    text += &summary(status, !shares.is_empty(), store);
    text.extend(shares.iter().map(hosts::describe));
    for (origin, scorecard) in status.evidence.scorecards().filter(|(_, card)| !card.loads.is_empty()) {
        let _ = writeln!(text, "\n{}, with 95% intervals", title(status, origin, scorecard));
        for Row { check, estimate, .. } in status::rows(scorecard, &store.settings.memory.gate) {
            let (name, figure) =
                (check.criterion.title(), estimate.map(|figure| figure.to_string()).unwrap_or_default());
            let _ = writeln!(text, "  {name:<35}{figure:<35}{:<14}{}", check.demand(), check.verdict.name());
        }
        if let Some(share) = status::share(scorecard.contradicting) {
            let _ = writeln!(text, "  {:<35}{share}", "contradicted ones still sent");
        }
    }
    text += "\n";
    if status.outdated_labels > 0 {
        let _ = writeln!(
            text,
            "Not counted: {} on the choices of an earlier selector.",
            counted(status.outdated_labels, "label")
        );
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

/// What the agent's own replies say of the selector, and what it would cost.
fn summary(status: &Status, is_in_host: bool, store: &Store) -> String {
    let Scorecard { used: Count { yes: chosen, of: used }, missed, .. } = &status.evidence.real_use;
    let mut text = match (*used, used - missed.values().sum::<usize>()) {
        (0, _) if is_in_host => "No reply in the host's transcripts has drawn on a memory yet.\n".to_owned(),
        (0, _) => {
            "No reply has drawn on a memory yet. Pass each to `skillroute memory observe` or `Router.observe`.\n".into()
        }
        (_, sent) => {
            let listed = (sent > *chosen).then(|| format!(", {} of them in a full listing", sent - chosen));
            let (times, listed) = (counted(*used, "time"), listed.unwrap_or_default());
            format!(
                "The agent's replies drew on a memory {times}. The selector would have sent {sent} of those{listed}.\n"
            )
        }
    };
    text.extend(status.priced.map(|it| format!("With a prompt cache its choices would cost {}.\n", it.describe())));
    let mut missed = Vec::from_iter(missed);
    missed.sort_by_key(|(_, times)| std::cmp::Reverse(**times));
    if !missed.is_empty() {
        let records = store.records().map(|(records, _)| records).unwrap_or_default();
        let line = |(id, times): &(&String, &usize)| {
            let record = records.iter().find(|record| record.id == **id);
            let words = record.map(|it| format!(": {}", secrets::excerpt(it.text(), MISSED_CHARS))).unwrap_or_default();
            text::one_line(&format!("{id} ({}){words}", counted(**times, "time")))
        };
        let lines = Vec::from_iter(missed.iter().take(MISSED_SHOWN).map(line));
        let more = if missed.len() > lines.len() { " most often" } else { "" };
        let _ = writeln!(text, "It missed these{more}:{}", bullets(&lines));
    }
    if *used > 0 {
        text += "This evidence is weak. It sees a memory only when a reply repeats its rare words, so it misses one that was\n\
                 silently obeyed, and cannot tell an outdated one. On LoCoMo, 80% of what it named was labelled as needed.\n";
    }
    text
}

fn title(status: &Status, origin: Origin, scorecard: &Scorecard) -> String {
    match status.cases.as_ref().filter(|_| origin == Origin::Fixtures) {
        Some(path) => format!("{} in {}", counted(scorecard.labelled, "case"), path.display()),
        None => {
            let labelled = counted(scorecard.labelled, "labelled request");
            format!("Real use: {labelled}, and {} known by what the agent used or loaded", scorecard.observed)
        }
    }
}

pub(super) fn refusal(status: &Status) -> String {
    let verdict =
        if status.gate.promotion.is_some() { "the earlier promotion stands" } else { "memory stays in shadow" };
    let next = "`skillroute memory status` has the figures, and `memory observe` and `memory label` add evidence";
    format!("not promoted, so {verdict}:{}\n{next}", bullets(&status.lacking))
}

fn bullets(lines: &[String]) -> String {
    lines.iter().map(|line| format!("\n  - {line}")).collect()
}
