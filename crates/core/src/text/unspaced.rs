//! Korean, Japanese and Chinese without a dictionary: grammar is taken off, and the rest is cut into overlapping pairs.

use super::script::{Script, simplified};

/// Particles, and the endings of the light verbs 하다 and 되다 that turn a noun into a request.
const KOREAN_ENDINGS: &str = "은 는 이 가 을 를 에 의 도 만 로 으로 와 과 랑 이랑 에서 에게 한테 께 부터 까지 보다 처럼 에는 \
    에서는 으로는 로는 이나 이야 인지 인데 이라고 라고 하고 해 해줘 해줘요 해주세요 해주라 해줄래 해봐 하기 하는 한 할 한다 합니다 하다 \
    하면 해서 하여 해요 했어 했는데 하려고 할까 할래 하거나 하세요 된 되는 됩니다 입니다 들 들을 들이 줘 주세요 줄래";

const KOREAN_FILLERS: &str = "좀 줄 이 그 저 것 거 수 등 및 또는 그리고 내 나 제 너 우리 지금 뭐 뭐야 어때 어떻게 무슨 어떤 있어 있는 \
    있는지 있을까 있나요 싶어 싶어요 싶은데 알려 알려줘 보여 보여줘 안녕 고마워 고마워요 감사합니다 이거 그거 대한 대해 위한 위해 통해";

/// Particles, auxiliaries and pronouns, which Japanese writes in hiragana.
const JAPANESE_GRAMMAR: &str = "ください くださ ありがとう ございます こんにちは おはよう について ましょう できます できる ほしい \
    しました します したい しない して した する される されて ています ている てくれ くれる ました ません ます でしょう でした です たい ない \
    ある あり いる から まで より ため など とき こと もの この その あの どの これ それ あれ どう って った いて えて んで ので のに には \
    では とは を は が に の で と も へ や か ね よ な て た る い き く し す つ み む め り れ え う ん だ け";

/// Chinese particles and pronouns, which are no part of the words beside them.
const CHINESE_BREAKS: [char; 14] = ['的', '吗', '嗎', '呢', '吧', '我', '你', '您', '们', '們', '这', '這', '把', '私'];
const CHINESE_FILLERS: &str =
    "了 是 在 和 与 或 请 帮 给 个 一 一个 一下 可以 什么 怎么 如何 哪个 谢谢 谢 那 有 要 为 就 都 也";

/// A list's words, split at first use.
macro_rules! listed {
    ($list:expr) => {{
        static WORDS: std::sync::LazyLock<rustc_hash::FxHashSet<&str>> =
            std::sync::LazyLock::new(|| $list.split(' ').collect());
        &*WORDS
    }};
}

/// The longest ending or piece of grammar in the lists, in characters.
const LONGEST_AFFIX: usize = 5;

/// Whether `rest` is all grammar after a noun; nothing at all is, too.
pub fn is_korean_ending(rest: &str) -> bool {
    rest.is_empty() || listed!(KOREAN_ENDINGS).contains(rest)
}

pub fn is_korean_filler(word: &str) -> bool {
    listed!(KOREAN_FILLERS).contains(word)
}

pub fn without_korean_ending(word: &str) -> &str {
    let last_starts = word.char_indices().rev().take(LONGEST_AFFIX).map(|(at, _)| at);
    last_starts.filter(|&at| is_korean_ending(&word[at..])).last().map_or(word, |at| &word[..at])
}

/// Whether a syllable after a noun starts a light verb, so that the rest of the word is grammar.
pub(super) fn opens_korean_verb(syllable: char) -> bool {
    "하해했합할한함되돼된됐될됩".contains(syllable)
}

/// `text` follows a known word. Gives it without that word's particle, suffix or verb ending.
pub fn after_korean_grammar(text: &str) -> &str {
    let (tail, rest) = text.split_at(text.find(|c| Script::of_char(c) != Script::Hangul).unwrap_or(text.len()));
    let is_grammar = tail.starts_with(opens_korean_verb) || without_korean_ending(tail).chars().count() < 2;
    if is_grammar { rest } else { text }
}

pub(super) fn is_katakana(c: char) -> bool {
    matches!(c, 'ァ'..='ヴ' | 'ー')
}

/// Each run of Hangul or katakana, with the byte that it starts at.
pub fn loanword_runs(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let runs = text.split(|c| !is_katakana(c) && Script::of_char(c) != Script::Hangul).filter(|run| !run.is_empty());
    runs.map(move |run| (run.as_ptr().addr() - text.as_ptr().addr(), run))
}

/// Also gives the first syllable, which is all that the forms of a short verb or noun share.
pub(super) fn korean(word: &str, emit: &mut impl FnMut(&str)) {
    let (endings, fillers) = (listed!(KOREAN_ENDINGS), listed!(KOREAN_FILLERS));
    if fillers.contains(word) || endings.contains(word) {
        return;
    }
    let stem = without_korean_ending(word);
    let Some(first) = characters(stem).next().filter(|_| !fillers.contains(stem)) else { return };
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
        let Some(end) = ends.filter(|&end| listed!(JAPANESE_GRAMMAR).contains(&run[..end])).last() else {
            return false;
        };
        singles += usize::from(end == 'あ'.len_utf8());
        run = &run[end..];
    }
    singles <= 2
}

/// Pairs, and each character too: one alone can be a word.
pub(super) fn han(run: &str, emit: &mut impl FnMut(&str)) {
    let (fillers, mut simple) = (listed!(CHINESE_FILLERS), String::new());
    let mut unless_filler = |word: &str| {
        simple.clear();
        simple.extend(word.chars().map(simplified));
        if !fillers.contains(simple.as_str()) {
            emit(word);
        }
    };
    for part in run.split(CHINESE_BREAKS) {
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
