//! The result of `eval` in Markdown, short enough for a pull request.

use std::path::Path;

use super::eval::{Evaluation, plain};
use crate::error::Result;
use crate::measure::eval::gate::Verdict;
use crate::{files, text};

/// Also lets a workflow find its earlier comment.
const MARK: &str = "<!-- skillroute eval -->";
const ROWS: usize = 10;
const FINDINGS_IN_A_ROW: usize = 3;

pub(crate) fn write_comment(path: &Path, evaluation: &Evaluation) -> Result<()> {
    let mut comment = format!("{MARK}\n### skillroute: {}\n\n{}\n", evaluation.verdict(), evaluation.summary());
    let (columns, rows) = evaluation.table(evaluation.receipt.is_some(), FINDINGS_IN_A_ROW, code);
    let rows: Vec<_> = rows.into_iter().filter(|[.., remedies]| !remedies.is_empty()).collect();
    if !rows.is_empty() {
        comment += &format!("\n| {} |\n|---|---|---|---|\n", columns.join(" | "));
        comment.extend(rows.iter().take(ROWS).map(|row| format!("| {} |\n", row.join(" | ").replace('\n', "<br>"))));
    }
    if rows.len() > ROWS {
        comment += &format!("\nAnd {} more, which `skillroute eval` prints.\n", rows.len() - ROWS);
    }
    for line in evaluation.receipt.iter().flat_map(|it| &it.lines).filter(|line| line.verdict != Verdict::Pass) {
        comment += &format!("\n- {}: {} ({})", line.verdict, code(&line.line), code(&line.detail));
    }
    files::write_report(path, &format!("{}\n", comment.trim_end()), MARK)
}

/// Only in a code span does a forge make no link, image or mention. Nothing in it may close the span or its cell.
fn code(text: &str) -> String {
    format!("` {} `", text::inert(&plain(text)).replace('`', "'").replace(r"\|", r"\ |").replace('|', r"\|"))
}
