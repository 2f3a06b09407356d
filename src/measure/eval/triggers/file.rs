//! Reads the shapes that authors give their tests: rows with a `should_trigger` flag, as Anthropic's skill-creator and
//! OpenAI's guide have them, or a `should_trigger` and a `should_not_trigger` list, at any depth. In
//! skill-creator's `evals.json` there is no flag, and every prompt should trigger the skill.

use std::path::Path;

use serde_json::Value;

use crate::error::{Error, Result};
use crate::files::data::{self, Object, Syntax, field, flag_field, same_key, text_field};
use crate::limits;
use crate::measure::eval::cases;
use crate::metrics::case::to_case;

const FLAG: &str = "should_trigger";
const QUERY: [&str; 9] =
    ["query", "prompt", "text", "input", "request", "question", "user_prompt", "user_message", "message"];
const SKILL: [&str; 3] = ["skill", "skill_name", "target_skill"];
const EXPECTED: [&str; 2] = ["expected_skill", "expect_skill"];
/// Fields whose value may be the words `should_trigger` or `should_not_trigger`.
const VERDICT: [&str; 5] = ["type", "expected", "expect", "label", "category"];
/// What skill-creator's tests say of the answer.
const OUTCOME: [&str; 4] = ["expected_output", "expectations", "assertions", "expected_behavior"];

pub(super) struct Row {
    pub id: Option<String>,
    pub query: String,
    pub should_trigger: bool,
    /// The skill that the row says it is about.
    pub skill: Option<String>,
    /// The skill that should get the request.
    pub expected: Option<String>,
    /// The keys and names above the row, outermost first. Any may be a skill's.
    pub headings: Vec<String>,
}

#[derive(Default)]
pub(super) struct Contents {
    pub rows: Vec<Row>,
    pub undecided: usize,
    pub without_query: usize,
    /// A row of `evals` is a test even if it says nothing of the answer.
    names_its_skill: bool,
    is_evals_file: bool,
}

pub(super) fn may_hold_tests(path: &Path, text: &str) -> bool {
    is_evals_file(path, text) || mentions_triggers(text)
}

fn is_evals_file(path: &Path, text: &str) -> bool {
    let is_named = path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("evals"));
    is_named || text.contains("\"skill_name\"") && text.contains("\"evals\"")
}

fn mentions_triggers(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let is_flag = |before: &str| {
        let before = before.trim_end_matches(['_', '-', ' ']);
        before.strip_suffix("not").unwrap_or(before).trim_end_matches(['_', '-', ' ']).ends_with("should")
    };
    // A skill may be called `trigger`, but then no case expects one called `skip` as well.
    let expects = |word: &str| {
        let is_value = |before: &str| before.trim_end_matches(['"', ':', ' ']).ends_with("expected");
        text.match_indices(word)
            .any(|(at, _)| is_value(&text[..at]) && text[at + word.len()..].starts_with(['"', '\n']))
    };
    text.match_indices("trigger").any(|(at, _)| is_flag(&text[..at])) || expects("trigger") && expects("skip")
}

/// What skill-creator writes after a run repeats the tests.
pub(super) fn holds_results(text: &str) -> bool {
    text.contains("\"trigger_rate\"")
}

pub(super) fn parse(path: &Path, text: &str) -> Result<Contents> {
    let (is_evals_file, names_its_skill) = (is_evals_file(path, text), text.contains("skill_name"));
    let mut contents = Contents { is_evals_file, names_its_skill, ..Contents::default() };
    if !may_hold_tests(path, text) {
        return Ok(contents);
    }
    let invalid = |syntax: Syntax| syntax.in_file(path);
    for (line, document) in cases::documents(data::unfenced(text), &cases::extension(path)).map_err(invalid)? {
        contents.gather(&document, None, &mut Vec::new()).map_err(|problem| invalid(Syntax { line, problem }))?;
    }
    if contents.rows.is_empty() && contents.without_query > 0 {
        return Err(Error::invalid(path, None, "its tests have no `query` or `prompt`; add one to each"));
    }
    Ok(contents)
}

/// What a key such as `should_not_trigger_prompts` says of the requests under it.
fn verdict_of(key: &str) -> Option<bool> {
    let letters: String = key.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect();
    let starts = |start: &&str| letters.starts_with(*start);
    starts(&"shouldtrigger").then_some(true).or(["shouldnottrigger", "nearneighbo"].iter().any(starts).then_some(false))
}

fn own_verdict(row: &Object) -> Option<bool> {
    let worded = || {
        VERDICT.iter().find_map(|name| match field(row, &[name])? {
            Value::Object(expected) => flag_field(expected, &[FLAG]),
            word if *name == "expected" && (word == "trigger" || word == "skip") => Some(word == "trigger"),
            words => verdict_of(words.as_str()?),
        })
    };
    flag_field(row, &[FLAG]).or_else(|| flag_field(row, &["should_not_trigger"]).map(|not| !not)).or_else(worded)
}

impl Contents {
    /// `listed` is what the list that holds `value` says of it.
    fn gather(&mut self, value: &Value, listed: Option<bool>, headings: &mut Vec<String>) -> Result<(), String> {
        match (value, listed) {
            (Value::Array(items), _) => items.iter().try_for_each(|item| self.gather(item, listed, headings)),
            (Value::String(query), Some(should_trigger)) if !query.trim().is_empty() => {
                self.push(&Object::new(), query.trim().to_owned(), should_trigger, headings)
            }
            // A case of our own may carry the flag as a note.
            (Value::Object(row), _) if row.keys().any(|key| same_key(key, "required") || key == "trigger_rate") => {
                Ok(())
            }
            (Value::Object(row), _) => self.gather_object(row, listed, headings),
            _ => Ok(()),
        }
    }

    fn gather_object(&mut self, row: &Object, listed: Option<bool>, headings: &mut Vec<String>) -> Result<(), String> {
        let has_flag = field(row, &[FLAG]).is_some_and(|flag| !flag.is_array() && !flag.is_object());
        let query =
            QUERY.iter().find_map(|name| field(row, &[name]).filter(|query| !query.is_object()).map(data::as_text));
        let implied = self.implied_verdict(row, headings);
        match (query.filter(|query| !query.is_empty()), own_verdict(row).or(listed.or(implied).filter(|_| !has_flag))) {
            (Some(query), Some(should_trigger)) => return self.push(row, query, should_trigger, headings),
            (Some(_), None) if has_flag => self.undecided += 1,
            (None, Some(_)) if has_flag || implied.is_some() => self.without_query += 1,
            _ => {}
        }
        let depth = headings.len();
        headings.extend(text_field(row, &SKILL).or_else(|| text_field(row, &["name"])));
        for (key, inner) in row.iter().filter(|(_, inner)| inner.is_array() || inner.is_object()) {
            headings.push(key.clone());
            self.gather(inner, verdict_of(key).or(listed), headings)?;
            headings.pop();
        }
        headings.truncate(depth);
        Ok(())
    }

    fn implied_verdict(&self, row: &Object, headings: &[String]) -> Option<bool> {
        let is_listed = headings.last().is_some_and(|key| key == "evals") && self.names_its_skill;
        // A case of our own, perhaps about a tool, may describe its answer too.
        let is_a_case = || !row.contains_key(EXPECTED[0]) && to_case(0, 0, row.clone().into()).is_ok();
        let is_test = self.is_evals_file && (is_listed || field(row, &OUTCOME).is_some() && !is_a_case());
        is_test.then(|| !row.get(EXPECTED[0]).is_some_and(Value::is_null))
    }

    fn push(&mut self, row: &Object, query: String, should_trigger: bool, headings: &[String]) -> Result<(), String> {
        if self.rows.len() >= limits::ENTRIES {
            return Err(Syntax::too_many_items().problem);
        }
        let (id, skill, expected) = (text_field(row, &["id"]), text_field(row, &SKILL), text_field(row, &EXPECTED));
        self.rows.push(Row { id, query, should_trigger, skill, expected, headings: headings.to_vec() });
        Ok(())
    }
}
