//! Finds the parts of a request that change how things are usually done, in English, Korean, Japanese and Chinese.
//!
//! It goes by wording alone, so it misses a change that is merely implied. The gate measures how often.

use crate::text::Cues;

/// A request that changes more than this is a pasted document.
const MOST_CHANGES: usize = 4;

/// These announce a change wherever they stand.
const CHANGES: Cues = Cues(
    "from now on|going forward|in future|in the future|from today|no longer|any more|\
     anymore|instead|rather than|this time|this once|for once|for a change|\
     as an exception|no more|\
     앞으로|이제부터|지금부터|이번에는|이번엔|이번만|오늘만|대신|말고|더 이상|더는|\
     今後|これから|今回は|今回だけ|今日だけ|代わりに|ではなく|じゃなく|\
     从现在|從現在|以后|以後|今后|这次|這次|改用|改成|改为|改為|换成|換成|而不是|不再",
);
/// These do so in an order, but not in a question.
const REFUSALS: Cues = Cues("without|지 마|지마|빼고|빼줘|빼 줘|없이|ないで|やめて|なしで|禁止|不要|别用|別用|不用");
/// These do so only as a clause's first words: "don't squash", but not "I don't know".
const OPENINGS: Cues = Cues(
    "no|not|don't|dont|do not|never|stop|avoid|skip|drop|omit|\
     switch|change|replace|leave",
);
/// These say that nothing changes, whatever else the clause holds.
const REAFFIRMATIONS: Cues = Cues(
    "forget|as usual|as always|as before|same|stick|still|\
     이번에도|그대로|평소|잊지|今回も|いつも|これからも|今後も|忘れ|照常|照旧|照舊|一样|一樣|忘了|忘记",
);
const CONJUNCTIONS: [&str; 5] = [" but ", " and ", " then ", " so ", " because "];

/// The clauses that change something, in lower case.
pub(super) fn changes(query: &str) -> Vec<String> {
    let query = query.to_lowercase().replace('’', "'").replace(". ", ".\n");
    let mut changes = Vec::new();
    for sentence in query.split_inclusive(['\n', '!', '?', ';', '。', '！', '？']) {
        let is_question = sentence.trim_end().ends_with(['?', '？']);
        let parts = CONJUNCTIONS.iter().fold(sentence.to_owned(), |text, word| text.replace(word, "\n"));
        for part in parts.split('\n') {
            let clauses: Vec<String> = part.split([',', '、', '，']).map(padded).collect();
            let is_change = |clause: &&String| {
                let order = clause.strip_prefix(" please").unwrap_or(clause);
                let refuses = REFUSALS.are_in(clause) || OPENINGS.open(order);
                !REAFFIRMATIONS.are_in(clause) && (CHANGES.are_in(clause) || (refuses && !is_question))
            };
            // "From now on," and ", not won" say too little by themselves, so a short clause takes its neighbours.
            let with_context = |clause: &String| if clause.len() < 20 { clauses.concat() } else { clause.clone() };
            changes.extend(clauses.iter().filter(is_change).map(with_context));
        }
    }
    changes.dedup();
    changes.truncate(MOST_CHANGES);
    changes
}

/// The request without the English phrases that announce a change: "this time" is not about times, nor "from now on"
/// about now.
pub(super) fn topic(query: &str) -> String {
    let (mut topic, folded) = (query.to_owned(), query.to_ascii_lowercase());
    let is_edge = |next: Option<char>| next.is_none_or(|c| !c.is_alphanumeric() && !"-_/".contains(c));
    for cue in CHANGES.places(&folded).filter(|cue| folded[cue.clone()].is_ascii()) {
        if is_edge(folded[..cue.start].chars().next_back()) && is_edge(folded[cue.end..].chars().next()) {
            topic.replace_range(cue.clone(), &" ".repeat(cue.len()));
        }
    }
    topic
}

/// Words between single spaces, so that no punctuation parts a cue.
fn padded(clause: &str) -> String {
    let words = clause.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty());
    words.fold(" ".to_owned(), |text, word| text + word + " ")
}

#[cfg(test)]
mod tests {
    use super::{changes, topic};

    #[test]
    fn the_topic_lacks_whole_cues_only() {
        assert_eq!(topic("This time é, this timer"), "          é, this timer");
    }

    #[test]
    fn only_the_clause_that_changes_something_is_found() {
        assert_eq!(changes("Use yarn instead of pnpm, then run the tests"), [" use yarn instead of pnpm "]);
        assert_eq!(changes("Please don’t sign the mail. Send it today."), [" please don't sign the mail "]);
        assert_eq!(changes("以后用空格缩进").len(), 1);
        for unchanged in ["I don't know the gate code", "don't forget the receipt", "can I enter without a badge?"] {
            assert_eq!(changes(unchanged), [""; 0], "{unchanged}");
        }
    }
}
