//! The size of Claude Code's listing. It names every skill, and describes them in order while a budget lasts.

use std::path::Path;

use serde_json::{Value, json};

use crate::hosts::adapter::{Listed, Listing, Recorded};
use crate::hosts::home::HostHome;
use crate::hosts::{config, edits, history};
use crate::text;

/// The heading and the bundled skills.
const FRAMING_BYTES: u64 = 6_540;
/// What it says around a rules file, and the marks around the catalogue.
const RULES_FILE_BYTES: u64 = 400;
/// With a context of a million tokens, and with a smaller one.
const BUDGET_CHARS: [f64; 2] = [30_000.0, 8_000.0];
const USUAL_BUDGET_FRACTION: f64 = 0.01;
/// Installs of version 1 set this, so it does not tell what the user would have.
const NO_BUDGET: f64 = 0.00001;
const DESCRIPTION_CHARS: u64 = 1_536;
const CONTEXT_NOTE: &str = "context.json";
/// The listing follows a conversation's first prompt.
const ROWS_SEARCHED: usize = 200;

/// The budget follows the model's context, which the hook is told after a turn. Until then the model's name tells.
fn budget_chars(home: &HostHome, settings: &Value) -> usize {
    let model = home.environment.variable("ANTHROPIC_MODEL").or(settings["model"].as_str()).unwrap_or_default();
    let is_named_small = !model.ends_with("[1m]") && ["haiku", "-3-", "-4"].iter().any(|it| model.contains(it));
    let seen = config::read_or_empty(&home.note_file(CONTEXT_NOTE))["tokens"].as_u64();
    let usual = BUDGET_CHARS[usize::from(seen.map_or(is_named_small, |tokens| tokens < 1_000_000))];
    let share = settings["skillListingBudgetFraction"].as_f64().filter(|share| *share != NO_BUDGET);
    let forced = home.environment.variable("SLASH_COMMAND_TOOL_CHAR_BUDGET").and_then(|chars| chars.parse().ok());
    forced.unwrap_or((usual * share.map_or(1.0, |share| share / USUAL_BUDGET_FRACTION)) as usize)
}

/// The descriptions of `skills` that fit in `room` characters, each as it would follow its name.
fn descriptions<'a>(settings: &Value, skills: impl Iterator<Item = &'a Listed<'a>>, mut room: usize) -> String {
    let longest = settings["skillListingMaxDescChars"].as_u64().unwrap_or(DESCRIPTION_CHARS) as usize;
    let mut shown = String::new();
    for description in skills.map(|skill| text::start_of(skill.description, longest)).filter(|it| !it.is_empty()) {
        if let Some(left) = room.checked_sub(description.chars().count() + ": ".len()) {
            shown.extend([": ", description]);
            room = left;
        }
    }
    shown
}

pub(super) fn estimate(home: &HostHome, skills: &[Listed]) -> Listing {
    let settings = home.settings();
    let names: String = skills.iter().map(|skill| format!("- {}\n", skill.id)).collect();
    let room = budget_chars(home, &settings).saturating_sub(names.chars().count() + FRAMING_BYTES as usize);
    let rules_file = if skills.iter().any(|skill| skill.shrunk) { RULES_FILE_BYTES } else { 0 };
    let lines = names + &descriptions(&settings, skills.iter().filter(|skill| !skill.shrunk), room);
    Listing { lines, framing_bytes: FRAMING_BYTES + rules_file }
}

/// A transcript has the listing as it was sent. Without us, the budget that it left would have gone to our skills.
pub(super) fn recorded(home: &HostHome, event: &Value, skills: &[Listed]) -> Recorded {
    if let Some(tokens) = event["context_window"]["context_window_size"].as_u64() {
        let _ = edits::put(&home.note_file(CONTEXT_NOTE), Some(&json!({"version": 1, "tokens": tokens}).to_string()));
    }
    let rows = history::rows(Path::new(event["transcript_path"].as_str().unwrap_or_default()));
    let Some(row) = rows.take(ROWS_SEARCHED).find(|row| row["attachment"]["type"] == "skill_listing") else {
        return Recorded::Nothing;
    };
    let sent = row["attachment"]["content"].as_str().unwrap_or_default();
    // A skill whose `name` is not its folder's has that in brackets.
    let names = sent.lines().filter(|line| !line.contains(": ")).filter_map(|line| line.strip_prefix("- "));
    let names: Vec<&str> = names.filter_map(|name| name.split(" (").next()).collect();
    let bare: Vec<&Listed> = skills.iter().filter(|skill| skill.shrunk && names.contains(&skill.id)).collect();
    if 2 * bare.len() < skills.iter().filter(|skill| skill.shrunk).count() {
        return Recorded::Unshortened;
    }
    let settings = home.settings();
    let room = budget_chars(home, &settings).saturating_sub(sent.chars().count());
    let removed = descriptions(&settings, bare.into_iter(), room).len();
    Recorded::Sizes { native: (sent.len() + removed) as u64, sent: sent.len() as u64 + RULES_FILE_BYTES }
}
