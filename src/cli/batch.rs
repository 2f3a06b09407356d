//! `--batch`: `{"id", "query"}` lines in, one JSON answer a line out, in order.

use std::io::{BufRead, Read};
use std::path::Path;

use anyhow::{Result, bail};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::output;
use crate::files::data;
use crate::{files, limits};

/// Bounds the memory that answers holding the full listing take.
const LINES_AT_ONCE: usize = 64;

/// From a query to its answer, as a JSON object with some field.
type Answering<'a> = &'a (dyn Fn(&str) -> Result<String> + Sync);

/// A line that cannot be answered gets `{"id", "error"}`, so that the output stays in step; the command then fails.
pub(super) fn run(input: &Path, answer: Answering) -> Result<()> {
    let mut first_problem = None;
    let mut reply_to = |lines: &[(usize, &str)]| {
        let replies: Vec<_> = lines.par_iter().map(|&(number, line)| reply(number, line, answer)).collect();
        let mut text = String::new();
        for (json, problem) in replies {
            text.extend([json.as_str(), "\n"]);
            first_problem = first_problem.take().or(problem);
        }
        output::print(&text)
    };
    if input == Path::new("-") {
        // Line by line, so that another program can wait for each answer.
        let mut stdin = std::io::stdin().lock();
        for number in 1.. {
            let mut bytes = Vec::new();
            match stdin.by_ref().take(limits::LINE_BYTES + 1).read_until(b'\n', &mut bytes)? as u64 {
                0 => break,
                1..=limits::LINE_BYTES => {}
                _ => bail!(
                    "standard input: line {number} is over the limit of {} MiB; put each request on a line of its own",
                    limits::LINE_BYTES >> 20
                ),
            }
            let line = String::from_utf8_lossy(&bytes);
            reply_to(&data::value_lines(&line).map(|(_, line)| (number, line)).collect::<Vec<_>>())?;
        }
    } else {
        let text = files::read_text(input, limits::LINES_FILE_BYTES)?;
        let lines: Vec<_> = data::value_lines(&text).collect();
        // From inside the pool, handing over a chunk puts no thread to sleep.
        rayon::scope(|_| lines.chunks(LINES_AT_ONCE).try_for_each(&mut reply_to))?;
    }
    match first_problem {
        Some(problem) => bail!("{}: {problem}", input.display()),
        None => Ok(()),
    }
}

fn reply(number: usize, line: &str, answer: Answering) -> (String, Option<String>) {
    let request = data::parse_json(line).map_err(|syntax| syntax.problem);
    let id = request.as_ref().ok().and_then(|request| request.get("id")).cloned().unwrap_or_default();
    let answered = request.and_then(|request| {
        let query = request.get("query").and_then(Value::as_str).ok_or("has no `query` text; add one")?;
        let answer = answer(query).map_err(|error| error.to_string())?;
        Ok(["{\"id\":", &id.to_string(), ",", answer.trim_start_matches('{')].concat())
    });
    match answered.map_err(|problem| format!("line {number}: {problem}")) {
        Ok(json) => (json, None),
        Err(problem) => (json!({"id": id, "error": problem}).to_string(), Some(problem)),
    }
}
