//! Cuts a text into the words of the lexicon, and gives their English senses. `build/languages.rs` compiles it.

use fst::raw::{Fst, Node, Output};

use super::language::{FILLER, Language};
use super::script::{Script, is_alphanumeric, is_plain_wide, simplified};
use super::unspaced::{self, is_katakana};

const KEYS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/lexicon.fst"));
/// A line for each key: the senses of other languages, `|`, and those of Japanese. Each starts with a digit, its place.
const ROWS: &str = include_str!(concat!(env!("OUT_DIR"), "/lexicon.rows"));
const MOST_SENSES: usize = 8;
/// Shorter katakana words are found by chance inside a word that the lexicon lacks.
const SHORTEST_PART_OF_A_LOAN: usize = 4;

/// A word of the lexicon, or the text between two.
#[derive(Clone, Copy, Debug)]
pub struct Piece<'a> {
    pub text: &'a str,
    row: &'static str,
}

impl Piece<'_> {
    pub fn is_known(&self) -> bool {
        !self.row.is_empty()
    }

    /// Pieces with the same number have the same senses.
    pub fn meaning(&self) -> usize {
        self.row.as_ptr().addr()
    }

    /// Each English word or phrase, likeliest first, and whether no other is likelier.
    pub fn senses(&self) -> impl Iterator<Item = (&'static str, bool)> + use<> {
        let best = self.row.get(..1);
        let senses = self.row.split(',').filter_map(|sense| sense.split_at_checked(1));
        senses.map(move |(place, english)| (english, Some(place) == best)).take(MOST_SENSES)
    }
}

/// The cut that covers most of a [`normalised`](super::normalised) text with the fewest words.
pub fn cut(text: &str) -> Vec<Piece<'_>> {
    let mut places = (Vec::with_capacity(text.len()), Vec::with_capacity(text.len()));
    places.extend(text.char_indices());
    let (starts, chars): (Vec<usize>, Vec<char>) = places;
    let line = Line { is_japanese: chars.iter().any(|&c| Script::of_char(c) == Script::Kana), chars };
    let mut words = line.best_words();
    line.drop_chance_words(&mut words);
    let (mut pieces, mut done) = (Vec::with_capacity(2 * words.len() + 1), 0);
    for Found { start, end, row } in words {
        let (start, end) = (starts[start], starts.get(end).copied().unwrap_or(text.len()));
        pieces.extend([Piece { text: &text[done..start], row: "" }, Piece { text: &text[start..end], row }]);
        done = end;
    }
    pieces.push(Piece { text: &text[done..], row: "" });
    pieces.retain(|piece| !piece.text.is_empty());
    pieces
}

/// A word of a language in Latin script, as [`words`](super::words) gives it. Such a word may be an English one too, so
/// it is looked up only for a request that is known to be in that language.
pub fn latin_word<'a>(language: &Language, word: &'a str) -> Option<Piece<'a>> {
    let offset = Fst::new(KEYS).ok()?.get(format!(":{}:{word}", language.code))?;
    Some(Piece { text: word, row: row_at(offset.value() as usize)?.0 })
}

/// The two halves of a row. They are too short for `split_once` to pay for its start.
fn row_at(offset: usize) -> Option<(&'static str, &'static str)> {
    let until = |text: &'static str, mark: u8| text.get(..text.bytes().position(|byte| byte == mark)?);
    let others = until(ROWS.get(offset..)?, b'|')?;
    Some((others, until(ROWS.get(offset + others.len() + 1..)?, b'\n')?))
}

/// A word of the lexicon, by its place among a line's characters.
#[derive(Clone, Copy)]
struct Found {
    start: usize,
    end: usize,
    row: &'static str,
}

struct Line {
    chars: Vec<char>,
    is_japanese: bool,
}

impl Line {
    fn at(&self, at: usize) -> char {
        self.chars.get(at).copied().unwrap_or(' ')
    }

    /// Whether the characters before and at `at` are letters of one script.
    fn is_inside_a_run(&self, at: usize) -> bool {
        let [before, here] = [self.at(at.wrapping_sub(1)), self.at(at)];
        Script::of_char(before) == Script::of_char(here) && is_alphanumeric(before) && is_alphanumeric(here)
    }

    fn hangul_from(&self, at: usize) -> String {
        const LONGEST: usize = 16;
        let mut run = String::with_capacity(LONGEST * '가'.len_utf8());
        run.extend(self.chars[at..].iter().take_while(|&&c| Script::of_char(c) == Script::Hangul).take(LONGEST));
        run
    }

    fn best_words(&self) -> Vec<Found> {
        let Ok(keys) = Fst::new(KEYS) else { return Vec::new() };
        let root = keys.root();
        // For each place: what the best cut of the rest scores, and the word that it starts with.
        let mut best: Vec<(usize, Option<Found>)> = vec![(0, None); self.chars.len() + 1];
        for start in (0..self.chars.len()).rev() {
            best[start] = (best[start + 1].0, None);
            self.words_at(&keys, root, start, |found| {
                let score = 2 * (found.end - start) - 1 + best[found.end].0;
                if score >= best[start].0 && self.is_a_word(found, best[found.end].1.is_some()) {
                    best[start] = (score, Some(found));
                }
            });
        }
        let (mut words, mut at) = (Vec::new(), 0);
        while let Some((_, found)) = best.get(at) {
            words.extend(found);
            at = found.map_or(at + 1, |found| found.end);
        }
        words
    }

    /// Every key that the text spells from `start` on, shortest first.
    fn words_at(&self, keys: &Fst<&[u8]>, root: Node, start: usize, mut visit: impl FnMut(Found)) {
        let script = Script::of_char(self.chars[start]);
        if !is_alphanumeric(self.chars[start]) {
            return;
        }
        let opens_a_run = !self.is_inside_a_run(start);
        if !opens_a_run && !script.is_cut_in_pairs() {
            return;
        }
        let (mut node, mut offset) = (root, Output::zero());
        for (at, &c) in self.chars.iter().enumerate().skip(start) {
            // A phrase is written with its spaces or without.
            if matches!(c, ' ' | '・') && opens_a_run && is_alphanumeric(self.at(at + 1)) {
                continue;
            }
            let lower = if is_plain_wide(c) { c } else { c.to_lowercase().next().unwrap_or(c) };
            for byte in simplified(lower).encode_utf8(&mut [0; 4]).bytes() {
                let Some(step) = node.find_input(byte).map(|number| node.transition(number)) else { return };
                (node, offset) = (keys.node(step.addr), offset.cat(step.out));
            }
            if node.is_final() {
                let (others, japanese) = row_at(offset.cat(node.final_output()).value() as usize).unwrap_or_default();
                // In Japanese, and by its lexicon, one character beside another is half of some other word.
                let is_half = at == start && script == Script::Han && (!opens_a_run || self.is_inside_a_run(at + 1));
                let row = match (self.is_japanese, is_half) {
                    (true, true) => "",
                    (false, true) => others,
                    _ if others.is_empty() || (self.is_japanese && !japanese.is_empty()) => japanese,
                    _ => others,
                };
                visit(Found { start, end: at + 1 + usize::from(self.at(at + 1) == 'ー'), row });
            }
        }
    }

    fn is_a_word(&self, Found { start, end, row }: Found, another_follows: bool) -> bool {
        let last = self.chars[end - 1];
        match Script::of_char(last) {
            _ if row.is_empty() => false,
            Script::Latin => !self.is_inside_a_run(end),
            Script::Kana => !"ァィゥェォャュョッ".contains(self.at(end)) || !is_katakana(last),
            Script::Hangul => {
                let opens_a_run = !self.is_inside_a_run(start);
                let is_whole = || unspaced::is_korean_ending(&self.hangul_from(end));
                match end - start {
                    _ if opens_a_run && FILLER.contains(&self.hangul_from(start)) => false,
                    // One syllable is the start or the end of very many words.
                    1 => opens_a_run && (another_follows || is_whole()),
                    _ => self.chars[end - 2] != ' ' || is_whole(),
                }
            }
            _ => true,
        }
    }

    /// Drops what only looks like a word: in the endings of a Korean verb, or in a longer loanword.
    fn drop_chance_words(&self, words: &mut Vec<Found>) {
        let mut is_gap = vec![true; self.chars.len()];
        words.iter().for_each(|word| is_gap[word.start..word.end].fill(false));
        words.retain(|word| {
            let first = self.chars[word.start];
            let before =
                |is_kin: fn(char) -> bool| (0..word.start).rev().take(16).take_while(move |&at| is_kin(self.at(at)));
            if is_katakana(first) && word.end - word.start < SHORTEST_PART_OF_A_LOAN {
                let after = (word.end..).take(16).take_while(|&at| is_katakana(self.at(at)));
                return !before(is_katakana).chain(after).any(|at| is_gap[at]);
            }
            let is_hangul = |c| Script::of_char(c) == Script::Hangul;
            !(is_hangul(first) && before(is_hangul).any(|at| is_gap[at] && unspaced::opens_korean_verb(self.at(at))))
        });
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn known(text: &str) -> String {
        cut(text).iter().filter(|piece| piece.is_known()).map(|piece| piece.text).collect::<Vec<_>>().join("/")
    }

    #[test]
    fn the_longest_words_are_found_between_particles_and_endings() {
        for (text, words) in [
            ("데이터베이스를 백업해줘", "데이터베이스/백업"),
            ("코드 리뷰랑 QR코드", "코드 리뷰/QR코드"),
            ("표를 저장해보고 해 줄 수 있어", "표/저장"),
            ("サーバとサーバーのログ", "サーバ/サーバー/ログ"),
            ("幫我壓縮圖片", "壓縮/圖片"),
            ("ログリッチョ", ""),
        ] {
            assert_eq!(known(text), words);
        }
        assert_eq!(cut("노션")[0].senses().collect::<Vec<_>>(), [("notion", true)]);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_pieces_are_the_text(text in "(\\PC|[ ・ーa가-힣ァ-ン一-龥]|코드|리뷰|サーバ|图片|表){0,30}") {
            prop_assert_eq!(cut(&text).iter().map(|piece| piece.text).collect::<String>(), text);
        }
    }
}
