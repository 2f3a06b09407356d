//! Tells what a description offers from what it turns away, as in "Do not use for X" or "For X, see Y".

/// Each opens a clause that runs to the end of its sentence.
const OPENERS: [&str; 21] = [
    "do not use",
    "don't use",
    "don’t use",
    "dont use",
    "never use",
    "not to be used",
    "should not be used",
    "must not be used",
    "do not trigger",
    "don't trigger",
    "do not invoke",
    "do not activate",
    "do not load",
    "do not call",
    "when not to use",
    "not intended for",
    "not meant for",
    "not suitable for",
    "avoid using",
    "skip for",
    "skip when",
];

/// These open one only at the start of a clause: "whether or not for profit" turns nothing away.
const CLAUSE_OPENERS: [&str; 7] = ["not for", "not when", "but not for", "never for", "不要用", "不适用", "不適用"];

/// Korean and Japanese put the verb last, so these close a clause.
const CLOSERS: [&str; 10] = [
    "사용하지 마",
    "사용하지 말",
    "사용하지 않",
    "쓰지 마",
    "쓰지 말",
    "쓰지 않",
    "使わない",
    "使用しない",
    "使いません",
    "使用しません",
];

/// What `description` offers.
pub fn without_disclaimers(description: &str) -> String {
    let mut offered = String::with_capacity(description.len());
    for sentence in sentences(description) {
        let (start, end) = disclaimer(&sentence.to_ascii_lowercase()).unwrap_or((0, 0));
        offered.extend([&sentence[..start], &sentence[end..]]);
    }
    offered
}

/// Each sentence or line, with its closing mark. A dot inside a name such as `.NET` or `a.md` closes none.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut previous = ' ';
    text.split_inclusive(move |c: char| {
        let after_mark = matches!(std::mem::replace(&mut previous, c), '.' | '!' | '?');
        matches!(c, '\n' | '。' | '！' | '？') || (after_mark && c == ' ')
    })
}

/// The byte range of a lower-case sentence's disclaimer.
fn disclaimer(sentence: &str) -> Option<(usize, usize)> {
    let opens_clause = |&at: &usize| {
        let before = sentence[..at].trim_end_matches([' ', '*']);
        before.is_empty() || before.ends_with([',', ';', ':', '(', '-', '—', '–', '，', '；', '（'])
    };
    let anywhere = OPENERS.iter().filter_map(|opener| find(sentence, opener));
    let at_clause = CLAUSE_OPENERS.iter().filter_map(|opener| find(sentence, opener).filter(opens_clause));
    if let Some(start) = anywhere.chain(at_clause).min() {
        let bracket = sentence[start..].find(')').filter(|_| sentence[..start].ends_with('('));
        let turn = ["; use when", "; use for", "; use it", ", but use"].iter().find_map(|t| sentence[start..].find(t));
        return Some((start, bracket.or(turn).map_or(sentence.len(), |length| start + length)));
    }
    if let Some(verb) = CLOSERS.iter().find_map(|closer| find(sentence, closer)) {
        // A list of refused uses has commas of its own, so only a joining verb ending parts it from what is offered.
        let joint =
            ["지만", "하고,", "하며", "が、", ";"].iter().filter_map(|j| Some(sentence[..verb].rfind(j)? + j.len()));
        return Some((joint.max().unwrap_or(0), sentence.len()));
    }
    let points_elsewhere = sentence.contains(", see ") || sentence.contains(" instead");
    let conditional = ["for ", "if ", "to "].iter().any(|word| sentence.trim_start().starts_with(word));
    (conditional && points_elsewhere && !sentence.contains("instead of")).then_some((0, sentence.len()))
}

/// `contains` is vectorised and `find` is not, and nearly every sentence holds no phrase.
fn find(sentence: &str, phrase: &str) -> Option<usize> {
    sentence.contains(phrase).then(|| sentence.find(phrase)).flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refused_uses_are_set_apart() {
        for (description, offered) in [
            ("Edits PDFs. Do NOT use for .docx files. Also signs.", "Edits PDFs. Also signs."),
            ("Prunes trees; not for hedges.", "Prunes trees; "),
            ("Prunes trees (not for hedges) in winter.", "Prunes trees () in winter."),
            ("Writes posts. For emails, see mailer.", "Writes posts. "),
            ("Use even if the user does not say so.", "Use even if the user does not say so."),
            ("For speed, use this instead of grep.", "For speed, use this instead of grep."),
            ("지하철을 안내한다. 버스에는 사용하지 않는다.", "지하철을 안내한다. "),
            ("画像を縮小する。動画には使わないでください。", "画像を縮小する。"),
            ("查询火车，不适用于航班。", "查询火车，"),
        ] {
            assert_eq!(without_disclaimers(description), offered);
        }
    }
}
