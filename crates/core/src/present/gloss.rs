//! The few words after a name, taken from its description: what the entry does, and when if a situation calls for it.

use rustc_hash::FxHashMap;

use crate::index::Record;
use crate::text::language::{ASKER, ASKS, LEAD_IN, MEANS_LAST, OPENING, SITUATION, SITUATION_LAST, STOP, TIME, Words};
use crate::text::lexicon::{self, Piece};
use crate::text::{self, Script};

/// Fewer columns than this hold no statement.
pub(super) const SHORTEST: usize = 24;
/// The most that [`Gloss::name_says`] can be.
pub(super) const PLAIN_NAME: usize = 3;
/// A sentence that stands in this many descriptions tells none of them apart.
const BOILERPLATE: usize = 3;
const CLAUSE_ENDS: [&str; 10] = [", ", "; ", ": ", " — ", " – ", " - ", "、", "，", "；", "："];
const FULL_STOPS: [char; 3] = ['.', '。', ' '];

pub(super) struct Gloss {
    /// The description's sentences, each without its lead-in.
    sentences: Vec<String>,
    /// The first of them that names a state of the work, which no request need mention.
    situation: Option<usize>,
    /// From 0 for a coined name, or one that a situation must bring to mind.
    pub name_says: usize,
}

pub(super) fn glosses(records: &[&Record]) -> Vec<Gloss> {
    let offered: Vec<String> = records.iter().map(|it| text::without_disclaimers(&it.description)).collect();
    let mut holders: FxHashMap<&str, usize> = FxHashMap::default();
    offered.iter().flat_map(|it| text::sentences(it)).for_each(|it| *holders.entry(it.trim()).or_default() += 1);
    let gloss = |(record, offered): (&&Record, &String)| {
        let mut sentences: Vec<&str> = text::sentences(offered).map(str::trim).collect();
        if sentences.iter().any(|it| holders[it] < BOILERPLATE) {
            sentences.retain(|it| holders[it] < BOILERPLATE);
        }
        sentences.retain(|it| it.contains(char::is_alphanumeric));
        if sentences.is_empty() {
            sentences.push(&record.description);
        }
        Gloss::new(record.id.rsplit([':', '/']).next().unwrap_or_default(), &sentences)
    };
    records.iter().zip(&offered).map(gloss).collect()
}

impl Gloss {
    fn new(name: &str, sentences: &[&str]) -> Gloss {
        let mut gloss = Gloss { sentences: Vec::new(), situation: None, name_says: 0 };
        for (at, sentence) in sentences.iter().enumerate() {
            let sentence = sentence.replace("**", "");
            let gist = without_lead_in(without_name(&sentence, name));
            let opening = gist.split(' ').next().unwrap_or_default().to_lowercase();
            // Without an order to use it, "After that, …" only goes on with what the entry does.
            let is_situation = SITUATION.contains(&opening) && (at == 0 || gist.len() < sentence.len());
            if is_situation || (!gist.is_ascii() && SITUATION_LAST.are_in(gist)) {
                gloss.situation.get_or_insert(at);
            }
            gloss.sentences.push(if at == 0 || gist == sentence { gist.to_owned() } else { capitalised(gist) });
        }
        let first = gloss.sentences.first().map_or("", String::as_str);
        if gloss.situation.is_none() && !TIME.contains(&first.split(' ').next().unwrap_or_default().to_lowercase()) {
            gloss.name_says = name_says(name, first);
        }
        gloss
    }

    /// At most `most` columns, where a Korean, Japanese or Chinese letter takes two.
    pub fn words(&self, most: usize) -> String {
        match self.situation {
            Some(at @ 1..) if columns(&self.sentences[..=at].join(" ")) > most => {
                // The name must do for what it does, where there is no room for both.
                let what = if most < 2 * SHORTEST { String::new() } else { opening(&self.sentences[..at], most / 2) };
                let what = if what.is_empty() || what.ends_with('…') { what } else { what + "." };
                let when = opening(&self.sentences[at..=at], most.saturating_sub(columns(&what) + 1));
                format!("{what} {when}").trim().to_owned()
            }
            _ => opening(&self.sentences, most),
        }
    }
}

/// One for each of two ordinary words in the name, and one if the description bears a word of it out.
fn name_says(name: &str, description: &str) -> usize {
    let is_known = |term: &String| {
        let is_english = || text::commonness(term) > 0.0 || text::related_terms(term).next().is_some();
        term.len() > 3 && (!term.is_ascii() || is_english())
    };
    let known: Vec<String> = text::terms(name).into_iter().filter(is_known).collect();
    let description = description.to_lowercase();
    known.len().min(PLAIN_NAME - 1) + usize::from(known.iter().any(|term| description.contains(term)))
}

/// "Himalaya: a mail client" says its name twice.
fn without_name<'a>(sentence: &'a str, name: &str) -> &'a str {
    let rest = sentence.split_at_checked(name.len()).filter(|(start, _)| start.eq_ignore_ascii_case(name));
    let rest = rest.and_then(|(_, rest)| CLAUSE_ENDS[2..].iter().find_map(|mark| rest.strip_prefix(mark)));
    rest.unwrap_or(sentence)
}

/// Takes off "Use this skill when the user wants to". A "when" stays unless a request follows it.
fn without_lead_in(sentence: &str) -> &str {
    if let Some(rest) = OPENING.iter().find_map(|opening| sentence.strip_prefix(opening)) {
        return rest.trim_start_matches([' ', '、', '，']);
    }
    let rest = after_run(sentence, LEAD_IN);
    let lead_in = sentence[..sentence.len() - rest.len()].to_lowercase();
    let Some((joint, after)) = rest.split_once(' ') else { return sentence };
    match joint.trim_end_matches(':').to_lowercase().as_str() {
        joint if TIME.contains(joint) || SITUATION.contains(joint) => {
            let asking = after_run(after, ASKER);
            let asked = after_run(asking, ASKS);
            if TIME.contains(joint) && asked.len() < asking.len() { asked } else { rest }
        }
        "to" | "for" if !lead_in.is_empty() => after,
        _ if lead_in.ends_with("this skill ") => rest,
        _ => sentence,
    }
}

/// What follows the words of a list that a text opens with. Its last word always stays.
fn after_run(mut text: &str, list: Words) -> &str {
    while let Some((word, rest)) = text.split_once(' ')
        && list.contains(&word.trim_end_matches([':', ',']).to_lowercase())
    {
        text = rest;
    }
    text
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn columns_of(c: char) -> usize {
    1 + usize::from(Script::of_char(c).is_translated())
}

fn columns(text: &str) -> usize {
    text.chars().map(columns_of).sum()
}

/// The whole sentences that fit, and the start of the next if that has room to say something.
fn opening(sentences: &[String], most: usize) -> String {
    let mut said = String::new();
    for sentence in sentences {
        let left = most.saturating_sub(columns(&said));
        let fits = |text: &str| columns(text.trim_end_matches(FULL_STOPS)) <= left;
        let mut sentence = if fits(sentence) { sentence.clone() } else { without_asides(sentence) };
        if !fits(&sentence) {
            sentence = without_means(&sentence).to_owned();
        }
        if !fits(&sentence) {
            said.extend((said.is_empty() || left >= SHORTEST).then(|| cut(&sentence, left)));
            break;
        }
        said.extend([sentence.as_str(), if sentence.ends_with('。') { "" } else { " " }]);
    }
    said.trim_end_matches(FULL_STOPS).trim_end_matches([',', ';', '(', '，', '；', ' ']).to_owned()
}

fn without_asides(sentence: &str) -> String {
    let (mut kept, mut rest) = (String::new(), sentence);
    while let Some((before, aside)) = rest.split_once(['(', '（'])
        && let Some((_, after)) = aside.split_once([')', '）']).filter(|(inside, _)| !inside.contains(['(', '（']))
    {
        kept += before.trim_end();
        rest = after;
    }
    kept + rest
}

/// Korean and Japanese say by which API first, and what is done last, where a cut would take it.
fn without_means(sentence: &str) -> &str {
    const NEAR_CHARS: usize = 12;
    let follows_a_name = |end: usize| sentence[..end].chars().rev().take(NEAR_CHARS).any(|c| c.is_ascii_alphabetic());
    // After an object the same particle says into what: 문서를 PDF로.
    let follows_an_object = |start: usize| ["를 ", "을 "].iter().any(|it| sentence[..start].trim_end().contains(it));
    let ends = MEANS_LAST.places(sentence).filter(|mark| !follows_an_object(mark.start)).map(|mark| mark.end);
    let ends = ends.filter(|&end| sentence[end..].starts_with([' ', '、']));
    let mut ends: Vec<usize> = ends.filter(|&end| 5 * end < 3 * sentence.len() && follows_a_name(end)).collect();
    // Only the first mark after a name is its own. A later one may be the end of a noun: API로 고속도로.
    ends.sort_unstable();
    ends.dedup_by_key(|end| sentence[..*end].rfind(|c: char| c.is_ascii_alphabetic()));
    sentence[ends.pop().unwrap_or(0)..].trim_start_matches([' ', '、'])
}

/// Ends after a clause if one ends near enough, else after a word that can stand last.
fn cut(sentence: &str, most: usize) -> String {
    let mut used = 0;
    let is_over = |c| {
        used += columns_of(c);
        used >= most
    };
    let end = sentence.find(is_over).unwrap_or(sentence.len());
    // The character at the limit is looked at too, since it may be the space after a whole word.
    let seen = &sentence[..sentence.ceil_char_boundary(end + 1)];
    let clause = CLAUSE_ENDS.iter().filter_map(|mark| seen.rfind(mark)).max().filter(|at| 5 * at > 4 * end);
    let is_in_latin_word = seen.ends_with(|c: char| c.is_ascii_alphanumeric());
    let word = || seen.rfind([' ', '、', '，', '·', '・']).filter(|at| 3 * at > 2 * end);
    let latin = || seen.rfind([' ', '/']).filter(|at| is_in_latin_word && 3 * at > end);
    let unspaced = || {
        let known = lexicon::cut(sentence).into_iter().filter(Piece::is_known);
        let ends = known.map(|word| word.text.as_ptr().addr() + word.text.len() - sentence.as_ptr().addr());
        ends.take_while(|&at| at <= end).last().filter(|at| 3 * at > 2 * end)
    };
    let mut kept = &sentence[..clause.or_else(word).or_else(latin).or_else(unspaced).unwrap_or(end)];
    while let Some((before, last)) = kept.rsplit_once(' ')
        && (STOP.contains(last) || matches!(last, "a" | "using" | "및") || !last.contains(char::is_alphanumeric))
    {
        kept = before;
    }
    format!("{}…", kept.trim_end_matches([',', ';', ':', '.']))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn no_gloss_is_longer_than_it_may_be(
            text in "(\\PC|[ (),.。、]|Use before |when the user asks |API로 |기 전에 사용|\\. ){0,60}",
            most in 1..120usize,
        ) {
            let words = Gloss::new("a", &Vec::from_iter(text::sentences(&text))).words(most);
            prop_assert!(columns(&words) <= most, "{words:?}");
        }
    }
}
