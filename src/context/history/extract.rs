//! The built-in summary: the sentences that hold a decision, an owner, a number or a reason, word for word.

use super::message::{Message, Role};
use crate::context::prose::prose_lines;
use crate::text::language::{DECISION, OWNER, REASON};
use crate::{secrets, text};

/// Anything longer is a pasted log or table, not a sentence.
const SENTENCE_CHARS: usize = 600;
/// A sentence that opens with one of these means nothing without the one before it.
const CONTINUATIONS: [&str; 14] = [
    "Because",
    "The reason",
    "Reason:",
    "That is because",
    "That's because",
    "This is because",
    "Otherwise",
    "왜냐하면",
    "이유는",
    "なぜなら",
    "理由は",
    "因为",
    "因為",
    "原因是",
];

/// Tool results stay out: nobody in the conversation said them, and a summary stands in the system text.
pub(super) fn summarise(messages: &[&Message]) -> String {
    let mut summary = String::new();
    for message in messages.iter().filter(|message| message.role != Role::Tool) {
        for sentence in sentences(&secrets::mask(&message.words)) {
            if weight(&sentence) > 0 && sentence.chars().count() <= SENTENCE_CHARS {
                summary += &format!("{}: {sentence}\n", text::one_line(&message.speaker));
            }
        }
    }
    summary
}

/// How much would be lost with this sentence.
pub(super) fn weight(sentence: &str) -> u32 {
    let has_number = sentence.contains(char::is_numeric);
    let marks =
        [(DECISION.are_in(sentence), 3), (REASON.are_in(sentence), 3), (OWNER.are_in(sentence), 2), (has_number, 2)];
    let weight = marks.iter().filter(|(holds, _)| *holds).map(|(_, weight)| weight).sum();
    if sentence.ends_with(['?', '？']) { weight / 4 } else { weight }
}

/// The sentences outside code blocks, each on one line.
pub(super) fn sentences(prose: &str) -> Vec<String> {
    let mut sentences = Vec::<String>::new();
    for mut rest in prose_lines(prose) {
        while !rest.is_empty() {
            let (sentence, after) = rest.split_at(sentence_end(rest));
            let sentence = text::one_line(sentence.trim_start().trim_start_matches("- "));
            match sentences.last_mut() {
                _ if sentence.is_empty() => {}
                Some(last) if CONTINUATIONS.iter().any(|word| sentence.starts_with(word)) => {
                    last.extend([" ", &sentence])
                }
                _ => sentences.push(sentence),
            }
            rest = after;
        }
    }
    sentences
}

fn sentence_end(line: &str) -> usize {
    let ends = |(at, mark): &(usize, &str)| {
        let after = &line[at + mark.len()..];
        // "1." numbers an item, and "Dr." or "e.g." goes on.
        let word = || line[..*at].rsplit(' ').next().unwrap_or_default();
        let goes_on = || {
            (*at <= 3 && word().parse::<u8>().is_ok())
                || ["Mr", "Ms", "Mrs", "Dr", "vs", "e.g", "i.e", "No"].contains(&word())
                || after.trim_start().starts_with(char::is_lowercase)
        };
        !mark.is_ascii() || (after.starts_with(' ') && !goes_on())
    };
    line.match_indices(['.', '!', '?', '。', '！', '？']).find(ends).map_or(line.len(), |(at, mark)| at + mark.len())
}

#[cfg(test)]
mod tests {
    use super::sentences;

    #[test]
    fn a_reason_stays_with_its_decision_and_numbers_stay_whole() {
        let prose = "1. Ask Dr. Gray. We cap it at 99.3%. Because phones crash.\n```\nlet x = 1;\n```\n東京にします。理由は安いからです。次へ。";
        let expected = [
            "1. Ask Dr. Gray.",
            "We cap it at 99.3%. Because phones crash.",
            "東京にします。 理由は安いからです。",
            "次へ。",
        ];
        assert_eq!(sentences(prose), expected);
    }
}
