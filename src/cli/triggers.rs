//! What `eval` says of skill authors' own tests.

use std::fmt::Write;

use crate::measure::eval::triggers::report::{Finding, SkillReport};
use crate::text::{one_line, start_of};

const QUERY_CHARS: usize = 100;

pub(super) fn describe(reports: &[SkillReport]) -> String {
    let mut text = String::new();
    for report in reports {
        let SkillReport { should_trigger, triggered, should_not_trigger, stayed_out, .. } = report;
        let counts = match should_trigger + should_not_trigger {
            0 => "has no tests".to_owned(),
            _ => format!(
                "offered for {triggered} of {should_trigger} that should trigger it, and for {} of {should_not_trigger} that \
                 should not",
                should_not_trigger - stayed_out
            ),
        };
        let _ = writeln!(text, "{}: {counts}", one_line(&report.skill));
        let misses = report.misses.iter().map(|miss| ("misses", "to", miss));
        for (verb, link, finding) in misses.chain(report.steals.iter().map(|steal| ("steals", "from", steal))) {
            let Finding { neighbour, guessed, query, .. } = finding;
            let perhaps = if *guessed { "perhaps " } else { "" };
            let whose = neighbour.as_ref().map(|id| format!(", {perhaps}{link} {}", one_line(id))).unwrap_or_default();
            let _ = writeln!(text, "  {verb}{whose}: {}", one_line(start_of(query, QUERY_CHARS)));
        }
    }
    text
}
