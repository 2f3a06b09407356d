//! The benchmark's native half: tantivy behind the same commands as skillroute, and a stopwatch for short processes.

mod stopwatch;
mod tantivy_peer;

use std::path::Path;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["build", source, index] => tantivy_peer::build(Path::new(source), Path::new(index)),
        ["search", index, queries] => tantivy_peer::search(Path::new(index), Path::new(queries)),
        ["time", plan] => stopwatch::run(Path::new(plan)),
        _ => bail!("usage: speed-peer build SOURCE INDEX | search INDEX QUERIES | time PLAN"),
    }
}
