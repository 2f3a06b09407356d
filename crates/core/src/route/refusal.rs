//! What a request turns down, as in "don't use X": those words ask for nothing, and an entry that they name is not offered.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use super::pasted;
use crate::entry::Kind;
use crate::index::{Damaged, Index};
use crate::text::language::*;
use crate::text::{self, Cues, Sieve, lexicon};

const MARKS: [char; 13] = [',', ';', '!', '?', '\n', '(', ')', '—', '、', '，', '；', '。', '！'];
/// A refused thing is a name and a few words around it.
const LONGEST_CHARS: usize = 80;
const MOST_CUES: usize = 32;
/// In characters of Korean, Japanese or Chinese.
const LONGEST_VERB: usize = 4;
const MOST_WORDS_OF_A_NAME: usize = 4;

/// The bytes of each refusal, and of the thing that it refuses.
fn refusals(request: &str) -> Vec<(Range<usize>, Range<usize>)> {
    static ANY_CUE: LazyLock<Sieve> =
        LazyLock::new(|| Sieve::new(&[NEGATION, EXCLUSION, REFUSAL_ANYWHERE, REFUSAL_LAST, NEGATION_LAST]));
    let lower = request.to_ascii_lowercase();
    if !ANY_CUE.passes(&lower) {
        return Vec::new();
    }
    // A cue may be part of a name or of a longer word: `/stop-hook`, 分别.
    let stands_alone = |cue: &Range<usize>| {
        let is_joined = |c: char| "-_/$".contains(c) || (!c.is_ascii() && NO_ORDER.contains_char(c));
        !lower[cue.end..].starts_with(['-', '_']) && !lower[..cue.start].ends_with(is_joined)
    };
    let places = |cues: Cues| cues.places(&lower).take(MOST_CUES).filter(stands_alone);
    let negated = places(NEGATION).filter_map(|cue| Some((cue.start, negated_thing(&lower, &cue)?)));
    let excluded = places(EXCLUSION).filter_map(|cue| Some((cue.start, excluded_thing(&lower, &cue)?)));
    let plain = places(REFUSAL_ANYWHERE).map(|cue| (cue.start, thing_at(&lower, cue.end)));
    let opening = negated.chain(excluded).chain(plain).map(|(start, thing)| (start..thing.end, thing));
    let last = |cues: Cues| cues.places(&lower).take(MOST_CUES);
    let negated = last(NEGATION_LAST).filter_map(|cue| Some((mention_before_verb(&lower[..cue.start])?, cue.end)));
    let plain = last(REFUSAL_LAST).map(|cue| (start_of_thing(&lower[..cue.start])..cue.start, cue.end));
    opening.chain(negated.chain(plain).map(|(thing, end)| (thing.start..end, thing))).collect()
}

/// From `start` to the end of the clause or the next joint.
fn thing_at(lower: &str, start: usize) -> Range<usize> {
    let rest = text::start_of(&lower[start..], LONGEST_CHARS);
    let is_in_a_name = |joint: &Range<usize>| {
        rest[..joint.start].ends_with(['-', '_', '/', '$']) || rest[joint.end..].starts_with(['-', '_'])
    };
    let ends = REFUSAL_END.places(rest).filter(|joint| !is_in_a_name(joint)).map(|joint| joint.start);
    start..start + ends.chain(rest.find(MARKS)).chain(rest.find(". ")).min().unwrap_or(rest.len())
}

/// A mention such as `/name`, or a few words and then "skill".
fn is_entry(thing: &str) -> bool {
    let thing = thing.trim_end_matches([' ', '.']);
    let name = thing.trim_start().trim_start_matches("the ").trim_start_matches(['`', '"']);
    let last_word = thing.rsplit(' ').next().unwrap_or_default();
    name.starts_with(['/', '$'])
        || (thing.split_whitespace().count() <= MOST_WORDS_OF_A_NAME && ENTRY_NOUN.open(last_word))
}

/// The word after the space at `at`, and where it ends.
fn next_word(lower: &str, at: usize) -> Option<(&str, usize)> {
    let (word, _) = text::start_of(lower[at..].strip_prefix(' ')?, LONGEST_CHARS).split_once(' ')?;
    word.bytes().all(|byte| byte.is_ascii_lowercase()).then_some((word, at + 1 + word.len()))
}

/// What stands before `end` in its clause.
fn clause_before(lower: &str, end: usize) -> &str {
    let near = &lower[lower.ceil_char_boundary(end.saturating_sub(LONGEST_CHARS))..end];
    near.rsplit(|c: char| MARKS.contains(&c) || ".:".contains(c)).next().unwrap_or_default()
}

/// What a negation turns down: an entry after any verb, or anything after an order not to use it.
fn negated_thing(lower: &str, cue: &Range<usize>) -> Option<Range<usize>> {
    let clause = clause_before(lower, cue.start);
    let before = || clause.rsplit(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    if before().next().is_some_and(|word| NO_ORDER.contains(word)) {
        return None;
    }
    let mut at = cue.end;
    while let Some((_, end)) = next_word(lower, at).filter(|(word, _)| BEFORE_VERB.contains(word)) {
        at = end;
    }
    let unspaced =
        text::start_of(&lower[at..], LONGEST_VERB).split(|c: char| c.is_ascii() || !c.is_alphabetic()).next();
    let (verb, end) = next_word(lower, at).or(unspaced.map(|verb| (verb, at + verb.len())))?;
    if UNDOES_NEGATION.contains(verb) || UNDOES_NEGATION_LAST.are_in(verb) {
        return None;
    }
    // "Don't use mocks" is an order, and "tests that don't use mocks" is none.
    let is_order = before().find(|word| !ORDER_HELPER.contains(word)).is_none_or(|word| BEFORE_ORDER.contains(word));
    let is_about_use = USE_VERB.contains(verb) || lower[..at].ends_with("need for");
    let thing = thing_at(lower, if USE_VERB.contains(verb) { end } else { at });
    let object = || Some(thing_at(lower, end)).filter(|it| !REFUSAL_END.open(verb) && is_entry(&lower[it.clone()]));
    if (is_order && is_about_use) || is_entry(&lower[thing.clone()]) { Some(thing) } else { object() }
}

/// The entry after "instead of" and the like. "Never ship without /review" asks for it.
fn excluded_thing(lower: &str, cue: &Range<usize>) -> Option<Range<usize>> {
    let verb = next_word(lower, cue.end).filter(|(word, _)| USE_VERB.contains(word));
    let thing = thing_at(lower, verb.map_or(cue.end, |(_, end)| end));
    let is_negated = NEGATION.are_in(clause_before(lower, cue.start));
    (is_entry(&lower[thing.clone()]) && !is_negated).then_some(thing)
}

/// Korean and Japanese put the mention first, then its particle and the verb, and the negation last.
fn mention_before_verb(before: &str) -> Option<Range<usize>> {
    let is_of_verb = |c: char| c == ' ' || (!c.is_ascii() && c.is_alphabetic());
    let (end, _) = before.char_indices().rev().take(2 * LONGEST_VERB).take_while(|&(_, c)| is_of_verb(c)).last()?;
    let name = before[..end].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "-_:".contains(c));
    // A second verb would be the one that is negated.
    let is_one_verb = text::joined_clauses(&before[end..]).count() == 1 && !before[end..].contains(['て', 'で']);
    (name.ends_with(['/', '$']) && is_one_verb && !UNDOES_NEGATION_LAST.are_in(&before[end..]))
        .then(|| name.len() - 1..end)
}

/// Where the last word of `before` starts, or the last two if it only says "skill".
fn start_of_thing(before: &str) -> usize {
    let is_edge = |c: char| c == ' ' || c == 'て' || MARKS.contains(&c);
    let last_word = |text: &str| {
        let text = text.trim_end_matches(' ').trim_end_matches(['は', 'を']).trim_end_matches(' ');
        let word = text.char_indices().rev().take(LONGEST_CHARS).take_while(|&(_, c)| !is_edge(c));
        word.last().map_or(text.len(), |(at, _)| at)
    };
    let start = last_word(before);
    if ENTRY_NOUN.open(&before[start..]) { last_word(&before[..start]) } else { start }
}

/// The request with spaces in place of its refusals and of the names that it only quotes. A memory may well be about
/// what is not to be used.
pub fn wanted(request: &str, kind: Kind) -> Cow<'_, str> {
    let mut wanted = Cow::from(request);
    if kind != Kind::Memory {
        for range in refusals(request).into_iter().map(|(whole, _)| whole).chain(pasted::quoted_names(request)) {
            wanted.to_mut().replace_range(range.clone(), &" ".repeat(range.len()));
        }
    }
    wanted
}

/// The entries that a request's refusals name, in English or through the lexicon.
pub(super) fn refused(index: &Index, request: &str) -> Result<Vec<usize>, Damaged> {
    let mut entries = Vec::new();
    for (_, thing) in refusals(request) {
        let thing = &request[thing];
        let pieces = lexicon::cut(thing);
        let in_name = |c: char| c.is_ascii_alphanumeric() || "-_/:.".contains(c);
        let english = pieces.iter().map(|piece| piece.senses().next().map_or(piece.text, |(sense, _)| sense));
        let words: Vec<&str> = english.flat_map(|text| text.split(|c| !in_name(c))).collect();
        let words: Vec<&str> =
            words.iter().map(|it| it.trim_matches(['/', '.', ':'])).filter(|it| !it.is_empty()).collect();
        let mut at = 0;
        while at < words.len() {
            // The longest name alone: "the slide deck skill" does not refuse `slide`.
            let mut length = 1;
            for run in (1..=MOST_WORDS_OF_A_NAME).rev().filter_map(|length| words.get(at..at + length)) {
                let named = [index.named(&run.join("-"))?, index.named(&run.join("_"))?].concat();
                if !named.is_empty() {
                    entries.extend(named.into_iter().map(|(entry, _)| entry));
                    length = run.len();
                    break;
                }
            }
            at += length;
        }
        let native = thing.split(' ').flat_map(|word| [word, text::without_korean_ending(word)]);
        for name in native.filter(|word| !word.is_ascii()) {
            entries.extend(index.named(name)?.into_iter().map(|(entry, _)| entry));
        }
    }
    Ok(entries)
}
