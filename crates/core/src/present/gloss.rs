//! Which names need a few words after them, and those words.

use rustc_hash::FxHashMap;

use super::page::shortened;
use crate::index::Record;
use crate::text::{self, Cues};

const TRIGGER_BYTES: usize = 110;
const SUMMARY_BYTES: usize = 64;

/// These tell the agent when to reach for a skill.
const TIMES: Cues = Cues("when|whenever|before|after");
const ORDERS: Cues = Cues("use|used|invoke|apply|run|load|trigger*|activate*|must|always");
/// Korean, Japanese and Chinese put the time first.
const TIMES_LAST: Cues = Cues("때 사용|때마다|기 전에|직전|직후|前に|た後|たとき|た時|之前|之后|之後|遇到");
/// A state of the work, which no prompt need mention.
const SITUATIONS: Cues = Cues(
    "before|after|about to|any|encounter*|meet|meeting|facing|stuck|fail*|unexpected|finish*|is complete|starting|receiving|\
     proactively|전에|직전|직후|만나|실패|막혔|前に|た後|遭遇|失敗|之前|之后|之後|遇到|失败",
);
/// A skill that waits to be asked for is found by the request's own words.
const REQUESTS: Cues = Cues("user|users|asks|asked|request*|says|mention*|사용자|요청|ユーザー|依頼|用户|用戶");
const FILLERS: [&str; 6] =
    ["use this skill when ", "use this skill to ", "use this skill for ", "this skill ", "use when ", "use for "];

/// Why an entry is glossed, the strongest reason first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cause {
    Pinned,
    /// A situation calls for it, and may share no word with its description.
    Trigger,
    MuchUsed,
    /// Its name is an acronym, a person's or a coined word.
    SaysLittle,
    Confusable,
}

pub(super) struct Gloss {
    /// The place of its record.
    pub at: usize,
    pub cause: Cause,
    pub words: String,
    /// Among those of one cause.
    weight: usize,
}

/// The glosses that would earn their bytes, the most deserving first. `uses` counts what this user has loaded.
pub(super) fn glosses(records: &[&Record], pinned: &[String], uses: &dyn Fn(&str) -> usize) -> Vec<Gloss> {
    let meanings: Vec<Vec<String>> = records.iter().map(|record| known_words(&record.id)).collect();
    let mut namesakes: FxHashMap<&[String], usize> = FxHashMap::default();
    meanings.iter().for_each(|words| *namesakes.entry(words).or_default() += 1);
    let gloss = |(at, record): (usize, &&Record)| {
        let (description, used) = (text::without_disclaimers(&record.description), uses(&record.id));
        let (cause, weight, words) = match trigger(&description) {
            _ if pinned.contains(&record.id) => (Cause::Pinned, 0, record.description.clone()),
            Some((weight, words)) => (Cause::Trigger, weight, words),
            None if used > 1 => (Cause::MuchUsed, used, summary(&description)),
            None if meanings[at].is_empty() && record.id.is_ascii() => {
                // A product's name recurs in its description, and a model knows it; a persona's does not.
                let is_explained = description.to_lowercase().contains(&record.id.to_lowercase());
                (
                    Cause::SaysLittle,
                    2 * usize::from(!is_explained) + usize::from(record.id.len() <= 4),
                    summary(&description),
                )
            }
            None if namesakes[&meanings[at][..]] > 1 && record.id.is_ascii() => {
                (Cause::Confusable, records.len() - namesakes[&meanings[at][..]], summary(&description))
            }
            None => return None,
        };
        (!words.is_empty()).then_some(Gloss { at, cause, words, weight })
    };
    let mut glosses: Vec<Gloss> = records.iter().enumerate().filter_map(gloss).collect();
    // Namesakes stay together, since a gloss on one of them tells little.
    glosses.sort_by_key(|gloss| (gloss.cause, std::cmp::Reverse(gloss.weight), &meanings[gloss.at], gloss.at));
    glosses
}

/// The ordinary words of an id, as sorted stems. A plugin's or a server's prefix says nothing of the entry.
fn known_words(id: &str) -> Vec<String> {
    let own = id.rsplit([':', '/']).next().unwrap_or(id);
    let is_known =
        |term: &String| term.len() > 2 && (text::commonness(term) > 0.0 || text::related_terms(term).next().is_some());
    let mut words: Vec<String> = text::terms(own).into_iter().filter(is_known).collect();
    words.sort();
    words.dedup();
    words
}

/// The clause that says in which situation to use a skill, and how plainly it says so.
fn trigger(description: &str) -> Option<(usize, String)> {
    text::sentences(description).enumerate().find_map(|(place, sentence)| {
        let lower = sentence.to_ascii_lowercase();
        let is_ordered =
            |start: &usize| *start < 48 && (lower[..*start].trim().is_empty() || ORDERS.are_in(&lower[..*start]));
        let start = TIMES.places(&lower).map(|found| found.start).filter(is_ordered).min();
        let start = start.or_else(|| TIMES_LAST.are_in(&lower).then_some(0))?;
        let clause = shortened(sentence[start..].trim().trim_end_matches(['.', '。']), TRIGGER_BYTES);
        let situations = SITUATIONS.places(&clause.to_lowercase()).count();
        // A description that opens with its trigger has nothing else to be found by.
        (situations > 0 && !REQUESTS.are_in(&clause)).then(|| (situations + 2 * usize::from(place == 0), clause))
    })
}

fn summary(description: &str) -> String {
    let first = text::sentences(description).next().unwrap_or_default().trim().trim_end_matches(['.', '。']);
    let opens = |filler: &&&str| first.get(..filler.len()).is_some_and(|start| start.eq_ignore_ascii_case(filler));
    shortened(&first[FILLERS.iter().find(opens).map_or(0, |filler| filler.len())..], SUMMARY_BYTES)
}
