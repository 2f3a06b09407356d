//! Standing text that costs more than it should, and the ceiling that the history grows to.

use super::{Amount, Concern, Finding, Inventory, Layer, Piece, Survey};
use crate::secrets;
use crate::text::{Cues, grouped};

/// English runs near 4 characters a token.
const COSTLY_BELOW: f64 = 2.2;
const WORTH_REPORTING_TOKENS: u64 = 100;
const UNFINISHED: Cues = Cues(
    "todo:|to-do:|to do:|- [ ]|fixme|wip|in progress|next step:|next steps:|currently working on|waiting for|blocked on|\
     할 일:|할일:|진행 중|진행중|작업 중|作業中|進行中|やること:|待办|进行中",
);
const TEMPORARY: [&str; 5] = ["/tmp/", "/var/folders/", "/var/tmp/", "\\temp\\", "%temp%"];

pub(super) fn costly_text(survey: &Survey) -> Vec<Finding> {
    let finding = |piece: &Piece| {
        let is_costly = |line: &&str| {
            line.contains(|c: char| c.is_alphabetic() && !c.is_ascii())
                && (line.chars().count() as f64) < COSTLY_BELOW * survey.tokenizer.count(line).tokens as f64
        };
        let costly: String = piece.text.split_inclusive('\n').filter(is_costly).collect();
        let size = Some(survey.tokenizer.count(&costly)).filter(|size| size.tokens >= WORTH_REPORTING_TOKENS)?;
        let rate = costly.chars().count() as f64 / size.tokens as f64;
        let place = if piece.layer == Layer::Skills { "the skill listing" } else { &piece.name };
        let share = (100 * costly.len()).div_ceil(piece.text.len());
        let summary = format!("{share}% of {place} runs at {rate:.1} characters a token, where English runs near 4");
        let remedy = match piece.layer {
            Layer::Skills => "shorten those descriptions",
            _ => {
                "shorten it, or keep in English what only the model reads and leave names and set phrases as they are; \
                  a translation has more characters, so audit it again"
            }
        };
        Some(Finding::new(Concern::CostlyText, size, summary, remedy))
    };
    survey.inventory.pieces.iter().filter(|piece| piece.layer <= Layer::Skills).filter_map(finding).collect()
}

pub(super) fn passing_state(survey: &Survey) -> Vec<Finding> {
    let finding = |piece: &Piece| {
        let lines: Vec<&str> = piece.text.lines().filter(|line| is_passing(line)).collect();
        lines.first()?;
        let size = survey.tokenizer.count(&lines.join("\n"));
        let summary = format!("{} is always loaded, yet holds to-dos, temporary paths or hashes", piece.name);
        let remedy = "move it to the project's capsule (`skillroute capsule new`), or delete it once it is done";
        let quotes = lines.iter().map(|line| format!("\"{}\"", secrets::excerpt(line, 80)));
        Some(Finding::new(Concern::PassingState, size, summary, remedy).naming(quotes))
    };
    let is_memory = |piece: &&Piece| matches!(piece.layer, Layer::Memory | Layer::Profile);
    survey.inventory.pieces.iter().filter(is_memory).filter_map(finding).collect()
}

fn is_passing(line: &str) -> bool {
    let is_hash = |word: &str| {
        (7..=64).contains(&word.len())
            && word.chars().all(|c| c.is_ascii_hexdigit())
            && word.contains(char::is_numeric)
            && word.contains(char::is_alphabetic)
    };
    // A hyphen is kept inside a word, since a UUID usually names something that lasts.
    let mut words = line.split(|c: char| !c.is_ascii_alphanumeric() && !"-#".contains(c));
    let lower = line.to_lowercase();
    // Claude Code's own heading holds the memory file's path.
    !line.starts_with("Contents of ")
        && (UNFINISHED.are_in(line)
            || line.contains("TODO")
            || TEMPORARY.iter().any(|path| lower.contains(path))
            || words.any(is_hash))
}

pub(super) fn history_ceiling(inventory: &Inventory, fixed: Amount, unknown: &mut Vec<String>) -> Option<Finding> {
    let (context_length, threshold) = match (inventory.ceiling.context_length, inventory.ceiling.threshold) {
        (Some(context_length), Some(threshold)) => (context_length, threshold),
        (None, None) => return None,
        (length, _) => {
            let flag = if length.is_none() { "--context-length" } else { "--threshold" };
            unknown.push(format!("the history ceiling: give {flag}"));
            return None;
        }
    };
    let tokens = (context_length as f64 * threshold) as u64;
    let remedy = format!(
        "pruning tool results does not lower this: it only delays the compression. Lower the context length or the \
         threshold{}",
        (inventory.customs.ceiling)(tokens)
    );
    let [ceiling, length, fixed] = [tokens, context_length, fixed.tokens].map(grouped);
    let summary = format!(
        "requests grow to {ceiling} tokens ({length} × {threshold}) before the history is compressed, {fixed} of them fixed input"
    );
    Some(Finding::new(Concern::HistoryCeiling, Amount { bytes: 0, tokens, estimated: false }, summary, remedy))
}
