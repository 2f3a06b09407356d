//! The sample memories and their cases, compiled in so that an installed binary can test its own selector.

/// The day on which the cases were labelled. What has expired must not depend on the clock.
pub(super) const DAY: &str = "2026-06-01";
pub(super) const CASES: &str = include_str!("../../../fixtures/cases/memories.jsonl");
pub(super) const JSON_LINES: (&str, &str) = ("team.jsonl", include_str!("../../../fixtures/memories/team.jsonl"));

macro_rules! notes {
    ($($name:literal,)*) => {
        &[$((concat!($name, ".md"), include_str!(concat!("../../../fixtures/memories/notes/", $name, ".md")))),*]
    };
}

/// Each file's name and text. A test compares what they give with what the folder gives.
#[rustfmt::skip]
pub(super) const NOTES: &[(&str, &str)] = notes![
    "atlas-database", "atlas-search-old", "atlas-search", "atlas-tests", "blog-image-size", "brand-colours",
    "cloud-credits", "deploy-window-first", "deploy-window-second", "deploy-window", "freeze-new-year",
    "harbor-database", "harbor-retries-old", "harbor-retries", "harbor-tests", "hotel-cap-2025", "hotel-cap-2026",
    "lantern-database", "lantern-tests", "pref-airport", "pref-commit-language", "pref-flight-seat",
    "pref-hotel-area", "pref-image-format", "pref-indent", "pref-lunch-ko", "pref-mail-tone-ja",
    "pref-meeting-hours", "pref-merge-style", "pref-package-manager", "pref-report-currency", "pref-slide-theme",
    "pref-spelling", "pref-summary-format", "pref-train-seat-ko", "rule-confirm-spending", "rule-customer-data",
    "scripts-location", "seoul-office-old", "seoul-office", "standup-2025", "standup-2026", "tokyo-lift-works-ja",
];
