//! `memory label` at a terminal: one choice at a time, each label kept as soon as it is given.

use std::io::{self, BufRead};

use anyhow::Result;

use crate::cli::host::counted;
use crate::cli::output;
use crate::clock::day_of;
use crate::index::Record;
use crate::measure::memory::label::{self, Decision};
use crate::measure::memory::label_file;
use crate::memory::labels::Judgement;
use crate::store::Store;
use crate::text;

const HELP: &str = "\
Answer with numbers or ids, or 0 for none. /WORDS finds a memory that is not shown,
?N shows one whole, s skips a request, b starts it again and q quits.
";
const SHOWN_CHARS: usize = 160;
/// Standing rules come with every request, so a reminder is enough.
const RULE_CHARS: usize = 24;
const FOUND: usize = 5;
/// Further ones can be found by their words.
const MOST_SHOWN: usize = 20;

/// What ends a question without an answer.
enum Leave {
    Skip,
    Back,
    Quit,
    Failed(anyhow::Error),
}

/// One request on the screen. A memory's number is its place in `shown`, from 1.
struct Sheet<'a> {
    store: &'a Store,
    records: &'a [Record],
    decision: &'a Decision,
    shown: Vec<String>,
}

pub(super) fn walk(store: &Store, pending: &[Decision]) -> Result<()> {
    let (records, health) = store.records()?;
    output::warn(health.warnings);
    output::print(HELP)?;
    let mut kept = 0;
    'requests: for (at, decision) in pending.iter().enumerate() {
        let mut sheet = Sheet { store, records: &records, decision, shown: Vec::new() };
        output::print(&format!("\n[{}/{}] {}", at + 1, pending.len(), sheet.open()))?;
        let judgement = loop {
            match sheet.judge() {
                Ok(judgement) => break judgement,
                Err(Leave::Back) => {}
                Err(Leave::Skip) => continue 'requests,
                Err(Leave::Quit) => break 'requests,
                Err(Leave::Failed(error)) => return Err(error),
            }
        };
        output::warn(label::keep(store, vec![decision.label(judgement, &records)])?);
        kept += 1;
    }
    output::print(&format!("\nKept {}. `skillroute memory status` shows what they come to.\n", counted(kept, "label")))
}

impl Sheet<'_> {
    fn open(&mut self) -> String {
        let Decision { time_ms, query, turn, .. } = self.decision;
        let scope = turn.scope.as_ref().map(|scope| format!(", in {}", text::one_line(scope))).unwrap_or_default();
        let mut text =
            format!("{}{scope}\n> {}\n", day_of(*time_ms), text::one_line(query.as_deref().unwrap_or_default()));
        if turn.is_listing() {
            text += "  Nothing was chosen, so the agent would get every current memory.\n";
        }
        self.decision.ids().into_iter().take(MOST_SHOWN).for_each(|id| text += &self.show(id));
        text
    }

    /// A memory's line, with the number that it has from now on.
    fn show(&mut self, id: &str) -> String {
        let number = self.shown.iter().position(|shown| shown == id).unwrap_or(self.shown.len()) + 1;
        if number > self.shown.len() {
            self.shown.push(id.to_owned());
        }
        let words = self.record(id).map_or("(not among the memories here)".to_owned(), |record| {
            let is_rule = self.decision.turn.rules.contains(&record.id);
            let start = text::start_of(&record.description, if is_rule { RULE_CHARS } else { SHOWN_CHARS });
            let facts = record.facts.as_ref().filter(|_| !is_rule).map(|facts| facts.remark()).unwrap_or_default();
            format!("{start}{}{facts}", if start.len() < record.description.len() { "…" } else { "" })
        });
        format!("{number:>3} {:<14}{}\n", self.decision.standing(id), text::one_line(&format!("{id}: {words}")))
    }

    fn record(&self, id: &str) -> Option<&Record> {
        self.records.iter().find(|record| record.id == id)
    }

    fn judge(&mut self) -> Result<Judgement, Leave> {
        // Enter alone never answers the first question, so that a held key cannot vouch for anything.
        let required = self.ask("Which were needed? ", false)?;
        let stale = self.ask("Which are outdated? [none] ", true)?;
        let overridden = self.ask("Which contradict the request? [none] ", true)?;
        Ok(Judgement::new(required, Some(stale), Some(overridden)))
    }

    fn ask(&mut self, question: &str, has_default: bool) -> Result<Vec<String>, Leave> {
        loop {
            output::print(question).map_err(Leave::Failed)?;
            let mut line = Vec::new();
            if io::stdin().lock().read_until(b'\n', &mut line).map_err(|error| Leave::Failed(error.into()))? == 0 {
                return Err(Leave::Quit);
            }
            let line = text::one_line(&String::from_utf8_lossy(&line));
            let reply = match (text::fold_name(&line).as_str(), line.split_at_checked(1)) {
                ("q" | "quit", _) => return Err(Leave::Quit),
                ("s" | "skip", _) => return Err(Leave::Skip),
                ("b" | "back", _) => return Err(Leave::Back),
                ("", _) if has_default => return Ok(Vec::new()),
                ("0" | "none", _) => return Ok(Vec::new()),
                ("" | "?" | "help", _) => Ok(HELP.to_owned()),
                (_, Some(("/", words))) => self.search(words),
                (_, Some(("?", which))) => self.whole(which.trim()),
                _ => match self.ids_in(&line) {
                    Ok(ids) => return Ok(ids),
                    Err(problem) => Err(problem),
                },
            };
            let reply = reply.unwrap_or_else(|problem| format!("That {}\n", text::one_line(&problem)));
            output::print(&reply).map_err(Leave::Failed)?;
        }
    }

    fn search(&mut self, words: &str) -> Result<String, String> {
        let found = self.store.search(words, FOUND).map_err(|error| format!("failed: {error}"))?.0;
        let mut ids: Vec<&str> = found.iter().map(|offer| offer.record.id.as_str()).collect();
        let (records, part) = (self.records, text::fold_name(words));
        let by_id = records.iter().map(|record| record.id.as_str()).filter(|id| text::fold_name(id).contains(&part));
        ids.extend(by_id.filter(|id| found.iter().all(|offer| offer.record.id != *id)).take(FOUND));
        let lines: String = ids.into_iter().map(|id| self.show(id)).collect();
        if lines.is_empty() { Err("matches no memory".to_owned()) } else { Ok(lines) }
    }

    /// Not by `load`, which would log it as the agent's.
    fn whole(&self, which: &str) -> Result<String, String> {
        let record = self.record(&self.id_of(which)?).ok_or("is not among the memories here")?;
        let whole = self.store.read_each(&[record]).map_err(|error| format!("failed: {error}"))?.concat();
        Ok(whole.lines().map(|line| format!("    | {}\n", text::one_line(line))).collect())
    }

    /// An id may hold spaces, so each part between commas is first tried whole.
    fn ids_in(&self, line: &str) -> Result<Vec<String>, String> {
        let mut ids = Vec::new();
        for part in line.split([',', '、', '，']).map(str::trim) {
            match self.id_of(part) {
                Ok(id) => ids.push(id),
                Err(_) => {
                    ids.extend(part.split_whitespace().map(|word| self.id_of(word)).collect::<Result<Vec<_>, _>>()?)
                }
            }
        }
        Ok(ids)
    }

    fn id_of(&self, word: &str) -> Result<String, String> {
        let number = text::fold_name(word).parse::<usize>().ok();
        match number.and_then(|number| self.shown.get(number.checked_sub(1)?)) {
            Some(id) => Ok(id.clone()),
            None => label_file::known_id(self.store, self.decision, word).map_err(|problem| {
                number.map_or(problem, |number| format!("is wrong: no memory here is number {number}"))
            }),
        }
    }
}
