//! Does it pay? On labelled cases, and in real use.

pub mod case;
pub mod interval;
pub mod registries;
pub mod report;
pub mod run;
pub mod stats;

use serde_json::Value;

use crate::error::{Error, Result};
use crate::store::Store;
use case::Case;
use registries::Registries;
use report::EvalReport;

/// Scores cases that were given in code.
pub fn evaluate(store: &Store, rows: Vec<Value>, caller: run::Caller) -> Result<EvalReport> {
    let refuse = |problem| Error::argument("cases", problem);
    let case = |(at, row)| case::to_case(at, 0, row).map_err(|problem| refuse(format!("case {} {problem}", at + 1)));
    let cases: Vec<Case> = rows.into_iter().enumerate().map(case).collect::<Result<_>>()?;
    if cases.is_empty() {
        return Err(refuse("there are none; each needs a `query` and a `required` list".to_owned()));
    }
    let blame = |case: &Case, _: &str, problem| refuse(format!("case {}: {problem}", case.id));
    let registries = Registries::open(store, &cases, &["required", "forbidden"], &|_| false, &blame)?;
    Ok(EvalReport::of(&run::run(&registries, &cases, caller)?))
}
