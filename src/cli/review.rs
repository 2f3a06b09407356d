//! What `eval` says of each skill.

use std::fmt::Write;

use crate::measure::eval::review::Review;
use crate::measure::eval::triggers::report::SkillReport;
use crate::report::plain;

pub(super) fn describe(review: &Review, only_new: bool) -> String {
    let mut text = String::new();
    for row in review.rows(only_new).iter().filter(|row| !row.findings.is_empty()) {
        let counts = row.tests.map(|SkillReport { should_trigger, triggered, should_not_trigger, stayed_out, .. }| {
            format!(
                ": offered for {triggered} of {should_trigger} that should trigger it, and for {} of {should_not_trigger} \
                 that should not",
                should_not_trigger - stayed_out
            )
        });
        let _ = writeln!(text, "{}{}", plain(row.skill), counts.unwrap_or_default());
        text.extend(row.findings.iter().map(|finding| format!("  {}\n", finding.describe(plain))));
        let place = row.file().map(|file| format!("in {}, ", plain(file))).unwrap_or_default();
        let _ = writeln!(text, "  -> {place}{}\n", row.remedies().join("; "));
    }
    text
}
