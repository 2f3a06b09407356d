//! Times processes from spawn to exit. An interpreter's own overhead would be as large as what is measured.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};

/// The plan is JSON: rounds, each a list of commands. Prints the seconds that each took, in the same shape.
pub fn run(plan: &Path) -> Result<()> {
    let rounds: Vec<Vec<Vec<String>>> = serde_json::from_slice(&std::fs::read(plan)?)?;
    let time = |words: &Vec<String>| {
        let start = Instant::now();
        let status = Command::new(&words[0]).args(&words[1..]).stdout(Stdio::null()).status()?;
        ensure!(status.success(), "{words:?} failed");
        Ok(start.elapsed().as_secs_f64())
    };
    let times: Vec<Vec<f64>> = rounds.iter().map(|round| round.iter().map(time).collect()).collect::<Result<_>>()?;
    println!("{}", serde_json::to_string(&times)?);
    Ok(())
}
