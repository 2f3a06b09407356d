//! Korean, Japanese and Chinese without a dictionary: grammar is taken off, and the rest is cut into overlapping pairs.

use super::language::{BREAK, ENDING, FILLER, KANA_GRAMMAR, LIGHT_VERB, NOT_A_JOINT};
use super::script::{Script, simplified};

/// The longest ending or piece of grammar in the lists, in characters.
const LONGEST_AFFIX: usize = 5;
const NOUN_PARTICLES: [char; 7] = ['は', 'が', 'を', 'の', 'に', 'へ', 'と'];

/// Whether `rest` is all grammar after a noun; nothing at all is, too.
pub fn is_korean_ending(rest: &str) -> bool {
    rest.is_empty() || ENDING.contains(rest)
}

pub fn without_korean_ending(word: &str) -> &str {
    let last_starts = word.char_indices().rev().take(LONGEST_AFFIX).map(|(at, _)| at);
    last_starts.filter(|&at| is_korean_ending(&word[at..])).last().map_or(word, |at| &word[..at])
}

/// Whether a syllable after a noun starts a light verb, so that the rest of the word is grammar.
pub(super) fn opens_korean_verb(syllable: char) -> bool {
    LIGHT_VERB.contains_char(syllable)
}

/// `text` follows a known word. Gives it without that word's particle, suffix or verb ending.
pub fn after_korean_grammar(text: &str) -> &str {
    let (tail, rest) = text.split_at(text.find(|c| Script::of_char(c) != Script::Hangul).unwrap_or(text.len()));
    let is_grammar = tail.starts_with(opens_korean_verb) || without_korean_ending(tail).chars().count() < 2;
    if is_grammar { rest } else { text }
}

/// Korean joins clauses with a verb ending, which a few nouns end in too.
pub fn joined_clauses(text: &str) -> impl Iterator<Item = &str> {
    let mut last = [' '; 3];
    text.split_inclusive(move |c: char| {
        let [first, second, third] = last;
        last = [second, third, c];
        c == ' ' && third == '고' && (first != ' ' || !NOT_A_JOINT.contains(&String::from_iter([second, third])))
    })
}

/// Whether a Japanese text has this one kanji as a whole noun, which a particle then follows: 弟は, 猫の.
pub fn is_noun_alone(kanji: &str, text: &str) -> bool {
    let is_han = |c| Script::of_char(c) == Script::Han;
    let is_alone = |(at, _)| !text[..at].ends_with(is_han) && text[at + kanji.len()..].starts_with(NOUN_PARTICLES);
    kanji.starts_with(is_han) && text.match_indices(kanji).any(is_alone)
}

pub(super) fn is_katakana(c: char) -> bool {
    matches!(c, 'ァ'..='ヴ' | 'ー')
}

/// Each run of Hangul or katakana, with the byte that it starts at.
pub fn loanword_runs(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let runs = text.split(|c| !is_katakana(c) && Script::of_char(c) != Script::Hangul).filter(|run| !run.is_empty());
    runs.map(move |run| (run.as_ptr().addr() - text.as_ptr().addr(), run))
}

/// Only verbs have a syllable that closes with ㅆ: 했, 왔, 겠, 있.
fn marks_a_tense(syllable: char) -> bool {
    const CODAS: u32 = 28;
    ('가'..='힣').contains(&syllable) && (syllable as u32 - '가' as u32) % CODAS == '갔' as u32 - '가' as u32
}

/// Also gives the first syllable, which is all that the forms of a short verb or noun share.
pub(super) fn korean(word: &str, emit: &mut impl FnMut(&str)) {
    if FILLER.contains(word) || ENDING.contains(word) {
        return;
    }
    let stem = match word.char_indices().find(|&(_, syllable)| marks_a_tense(syllable)) {
        // One syllable before it is a part of the verb. More may be a noun: 도착했어.
        Some((at, _)) if word[..at].chars().count() < 2 => return,
        Some((at, _)) => &word[..at],
        None => without_korean_ending(word),
    };
    let Some(first) = characters(stem).next().filter(|_| !FILLER.contains(stem)) else { return };
    if first != stem {
        pairs(stem, emit);
    } else if let Some(second) = characters(word).nth(1) {
        // What looked like a particle may be half of a noun: 지도, 회의, 결과.
        emit(&word[..first.len() + second.len()]);
    }
    emit(first);
}

/// Hiragana words are given in katakana, since people write many in either.
pub(super) fn kana(run: &str, emit: &mut impl FnMut(&str)) {
    let is_hiragana = |c: char| ('ぁ'..='ゖ').contains(&c);
    let mut rest = run;
    while !rest.is_empty() {
        let hiragana = rest.starts_with(is_hiragana);
        let (part, after) = rest.split_at(rest.find(|c| is_hiragana(c) != hiragana).unwrap_or(rest.len()));
        if !hiragana {
            pairs(part.trim_matches('ー'), emit);
        } else if !is_grammar(part) {
            let word = part.trim_matches(['を', 'は', 'が', 'の', 'に']);
            pairs(&word.chars().filter_map(|c| char::from_u32(c as u32 + 0x60)).collect::<String>(), emit);
        }
        rest = after;
    }
}

/// Whether a run of hiragana is nothing but pieces of grammar, at most two of them single characters.
fn is_grammar(mut run: &str) -> bool {
    let mut singles = 0;
    while !run.is_empty() {
        let ends = run.char_indices().take(LONGEST_AFFIX).map(|(at, c)| at + c.len_utf8());
        let Some(end) = ends.filter(|&end| KANA_GRAMMAR.contains(&run[..end])).last() else {
            return false;
        };
        singles += usize::from(end == 'あ'.len_utf8());
        run = &run[end..];
    }
    singles <= 2
}

/// Pairs, and each character too: one alone can be a word.
pub(super) fn han(run: &str, emit: &mut impl FnMut(&str)) {
    let mut simple = String::new();
    let mut unless_filler = |word: &str| {
        simple.clear();
        simple.extend(word.chars().map(simplified));
        if !FILLER.contains(simple.as_str()) {
            emit(word);
        }
    };
    for part in run.split(|c| BREAK.contains_char(c)) {
        if characters(part).nth(1).is_some() {
            pairs(part, &mut unless_filler);
        }
        characters(part).for_each(&mut unless_filler);
    }
}

/// Each two neighbouring characters, or the only one.
pub(super) fn pairs(run: &str, emit: &mut impl FnMut(&str)) {
    let ends = run.char_indices().map(|(at, c)| at + c.len_utf8());
    if ends.clone().next() == Some(run.len()) {
        emit(run);
    }
    run.char_indices().zip(ends.skip(1)).for_each(|((start, _), end)| emit(&run[start..end]));
}

fn characters(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(|_| true)
}
