//! Ways to make every request smaller that need no record of use.

use rustc_hash::FxHashSet;

use super::{Amount, Concern, Finding, Layer, Piece, Survey, tools};
use crate::context::prose::prose_lines;
use crate::secrets;

const LONG_RULES_BYTES: u64 = 8_000;
const LONG_MEMORY_BYTES: u64 = 2_000;
/// Headings and short rules repeat for good reasons.
const SHORTEST_REPEAT_BYTES: usize = 80;

pub(super) fn deferral(survey: &Survey) -> Option<Finding> {
    let inventory = survey.inventory;
    let command = inventory.install_command.as_ref().filter(|_| inventory.can_defer && inventory.sends_servers())?;
    let schemas = survey.size_of(inventory.pieces.iter().filter(|piece| tools::is_servers(piece)));
    let search = survey.tokenizer.amount(tools::search_tools().size);
    let size = Amount {
        bytes: schemas.bytes.saturating_sub(search.bytes),
        tokens: schemas.tokens.saturating_sub(search.tokens),
        estimated: true,
    };
    let summary = "Hold back MCP tools' schemas until the agent searches for one";
    let finding = Finding::new(Concern::ToolSchemas, size, summary, format!("{command} --tools"));
    (size.bytes > 0 || inventory.has_unsized_servers()).then(|| survey.lever(finding, None))
}

pub(super) fn listing(survey: &Survey) -> Option<Finding> {
    let ((size, priced), command) = survey.inventory.shortening.zip(survey.inventory.install_command.as_ref())?;
    let summary = "Shorten the skill listing to glosses, and add hints";
    let mut finding =
        survey.lever(Finding::new(Concern::SkillListing, survey.tokenizer.amount(size), summary, command), None);
    finding.lever.iter_mut().for_each(|lever| lever.priced = priced);
    Some(finding)
}

/// Paragraphs, and the items of lists, that the rules have said before.
pub(super) fn repeats(survey: &Survey) -> Option<Finding> {
    let (mut seen, mut repeated, mut subjects) = (FxHashSet::default(), String::new(), Vec::new());
    for piece in survey.inventory.pieces.iter().filter(|piece| piece.layer == Layer::Rules) {
        let lines: Vec<&str> = prose_lines(&piece.text).map(str::trim).collect();
        let goes_on = |line: &&str, next: &&str| {
            !line.is_empty() && !line.starts_with('#') && !next.is_empty() && !next.starts_with(['-', '*', '#', '|'])
        };
        for paragraph in lines.chunk_by(goes_on).map(|lines| lines.join(" ")) {
            if paragraph.len() >= SHORTEST_REPEAT_BYTES && !seen.insert(paragraph.clone()) {
                subjects.push(format!("\"{}…\" in {}", secrets::excerpt(&paragraph, 40), piece.name));
                repeated += &paragraph;
            }
        }
    }
    subjects.first()?;
    let size = survey.tokenizer.count(&repeated);
    let finding = Finding::new(Concern::RepeatedRules, size, "Say each rule once", "delete the second copy");
    Some(survey.lever(finding.naming(subjects), None))
}

pub(super) fn long_rules(survey: &Survey) -> Option<Finding> {
    let remedy = "move what only some tasks need into skills";
    let loss = "a moved rule, in tasks that do not load its skill";
    shorten(survey, Concern::LongRules, &[Layer::Rules], LONG_RULES_BYTES, ["the rules", remedy, loss])
}

pub(super) fn long_memory(survey: &Survey) -> Option<Finding> {
    let words = ["the memory", "delete the notes that are out of date", "the notes that you delete"];
    shorten(survey, Concern::LongMemory, &[Layer::Memory, Layer::Profile], LONG_MEMORY_BYTES, words)
}

/// Only the user can say how much may go, so the size is that of all of it.
fn shorten(survey: &Survey, kind: Concern, layers: &[Layer], least: u64, words: [&str; 3]) -> Option<Finding> {
    let [what, remedy, loss] = words;
    let mut pieces: Vec<&Piece> = survey.inventory.pieces.iter().filter(|it| layers.contains(&it.layer)).collect();
    pieces.sort_by_key(|piece| std::cmp::Reverse(piece.size.bytes));
    let size = Some(survey.size_of(pieces.iter().copied())).filter(|size| size.bytes >= least)?;
    let finding = Finding::new(kind, size, format!("Shorten {what}, by up to this much"), remedy);
    let subjects = pieces.iter().filter(|piece| piece.size.bytes > 0).map(|piece| piece.name.clone());
    Some(survey.lever(finding.naming(subjects), Some(loss.to_owned())))
}
