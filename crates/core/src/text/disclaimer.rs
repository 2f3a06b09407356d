//! Tells what a description offers from what it turns away, as in "Do not use for X" or "For X, see Y".

use super::language::{DISCLAIMER, DISCLAIMER_CLAUSE, DISCLAIMER_JOINT, DISCLAIMER_LAST};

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
    let anywhere = DISCLAIMER.iter().filter_map(|opener| find(sentence, opener));
    let at_clause = DISCLAIMER_CLAUSE.iter().filter_map(|opener| find(sentence, opener).filter(opens_clause));
    if let Some(start) = anywhere.chain(at_clause).min() {
        let bracket = sentence[start..].find(')').filter(|_| sentence[..start].ends_with('('));
        let turn = ["; use when", "; use for", "; use it", ", but use"].iter().find_map(|t| sentence[start..].find(t));
        return Some((start, bracket.or(turn).map_or(sentence.len(), |length| start + length)));
    }
    if let Some(verb) = DISCLAIMER_LAST.iter().find_map(|closer| find(sentence, closer)) {
        // A list of refused uses has commas of its own, so only a joining verb ending parts it from what is offered.
        let joint = DISCLAIMER_JOINT.iter().filter_map(|j| Some(sentence[..verb].rfind(j)? + j.len()));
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
