//! From text to words, and from a word to its index term.

use std::borrow::Cow;

use frostem::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::accents::push_without_accent;
use super::script::{Script, is_alphanumeric, is_plain_wide, normalised, simplified};
use super::{language, unspaced};

/// Stored in every index: another chain, stemmer included, means other terms.
pub const CHAIN_VERSION: u32 = 3;

/// In characters. Anything longer is a hash or encoded data.
const LONGEST_WORD: usize = 32;

/// Calls `emit` with each word, in lower case and without accents.
///
/// `getUserName` gives its three parts and then the whole, so that `GitHub` also meets `github`. Scripts without
/// reliable spaces give pairs of characters.
pub fn words(text: &str, emit: &mut impl FnMut(&str)) {
    let bytes = text.as_bytes();
    let mut buffer = String::new();
    let mut at = 0;
    while at < bytes.len() {
        let (start, mut seen) = (at, 0);
        while let Some(class @ 1..) = bytes.get(at).map(|&byte| CLASSES[usize::from(byte)]) {
            seen |= class;
            at += 1;
        }
        if at > start {
            let language = language_ending(&bytes[start..at], &bytes[at..]);
            let run = &text[start..at - usize::from(language.is_some())];
            match seen {
                _ if run.is_empty() => {}
                LOWER | DIGIT if run.len() <= LONGEST_WORD => emit(run),
                _ if seen & WIDE == 0 => identifier(run, &mut buffer, emit),
                _ => mixed_scripts(run, &mut buffer, emit),
            }
            language.into_iter().for_each(&mut *emit);
        }
        at += 1;
    }
}

/// The word for C++, C# or F#, if a run ends in that letter and the signs follow.
#[inline]
fn language_ending(run: &[u8], after: &[u8]) -> Option<&'static str> {
    let sharp = match after {
        [b'+', b'+', ..] => false,
        [b'#', rest @ ..] if !rest.first().is_some_and(u8::is_ascii_alphabetic) => true,
        _ => return None,
    };
    let (letter, before) = run.split_last()?;
    match (letter.to_ascii_lowercase(), sharp) {
        _ if before.last().is_some_and(u8::is_ascii) => None,
        (b'c', false) => Some("cpp"),
        (b'c', true) => Some("csharp"),
        (b'f', true) => Some("fsharp"),
        _ => None,
    }
}

const LOWER: u8 = 1;
const UPPER: u8 = 2;
const DIGIT: u8 = 4;
const WIDE: u8 = 8;

/// The class of each byte; 0 parts words.
static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' => LOWER,
            b'A'..=b'Z' => UPPER,
            b'0'..=b'9' => DIGIT,
            0x80.. => WIDE,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// Splits a run of ASCII letters and digits where its case changes or digits begin or end.
fn identifier(run: &str, lower: &mut String, emit: &mut impl FnMut(&str)) {
    if run.len() > 2 * LONGEST_WORD {
        return;
    }
    lower.clear();
    lower.push_str(run);
    lower.make_ascii_lowercase();
    let class = |at: usize| run.as_bytes().get(at).map_or(0, |&byte| CLASSES[usize::from(byte)]);
    let mut start = 0;
    for at in 1..run.len() {
        let parts = match (class(at - 1), class(at)) {
            // `HTTPServer` parts before its `S`, but `PDFs` is a plural.
            (UPPER, UPPER) => class(at + 1) == LOWER && (run.as_bytes()[at + 1] != b's' || class(at + 2) == LOWER),
            (UPPER, LOWER) => false,
            (before, here) => before != here,
        };
        if parts {
            emit_if_short(&lower[start..at], emit);
            start = at;
        }
    }
    if start > 0 {
        emit_if_short(&lower[start..], emit);
    }
    emit_if_short(lower, emit);
}

fn emit_if_short(word: &str, emit: &mut impl FnMut(&str)) {
    if word.len() <= LONGEST_WORD || word.chars().count() <= LONGEST_WORD {
        emit(word);
    }
}

/// Folds width and accents, then cuts at punctuation and wherever the script changes.
fn mixed_scripts(run: &str, buffer: &mut String, emit: &mut impl FnMut(&str)) {
    let visible: Cow<str> = if run.contains(is_invisible) { run.replace(is_invisible, "").into() } else { run.into() };
    let mut word = String::with_capacity(run.len());
    let mut script = Script::Latin;
    for c in normalised(&visible).chars().chain([' ']) {
        let in_word = is_alphanumeric(c) || (is_combining_mark(c) && !word.is_empty());
        if !word.is_empty() && (!in_word || Script::of_char(c) != script) {
            finish(&word, script, buffer, emit);
            word.clear();
        }
        if in_word {
            script = Script::of_char(c);
            push_without_accent(c, &mut word);
        }
    }
}

/// Soft hyphens, joiners, direction marks, loose accents, variation selectors, and Arabic and Hebrew vowel points.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{300}'..='\u{36f}' | '\u{5b0}'..='\u{5bd}' | '\u{640}' | '\u{64b}'..='\u{65f}'
        | '\u{200c}'..='\u{200f}' | '\u{2060}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}')
}

fn finish(word: &str, script: Script, buffer: &mut String, emit: &mut impl FnMut(&str)) {
    match script {
        _ if word.is_ascii() => identifier(word, buffer, emit),
        Script::Hangul => unspaced::korean(word, emit),
        Script::Kana => unspaced::kana(word, emit),
        Script::Han => unspaced::han(word, emit),
        Script::SoutheastAsian => unspaced::pairs(word, emit),
        _ => emit_if_short(&word.chars().flat_map(char::to_lowercase).collect::<String>(), emit),
    }
}

/// The index term of a word from [`words`], or `None` for a stop word.
pub fn term(word: &str) -> Option<Cow<'_, str>> {
    match word {
        _ if !word.is_ascii() && Script::of(word) == Script::Han => Some(word.chars().map(simplified).collect()),
        _ if !word.is_ascii() => Some(word.into()),
        _ if is_stop_word(word) => None,
        _ => Some(Stemmer::new(Algorithm::English).stem(without_acronym_plural(word))),
    }
}

/// Of single letters, only those that name a language or a product count.
fn is_stop_word(word: &str) -> bool {
    matches!(word.as_bytes(), [letter] if !matches!(letter, b'0'..=b'9' | b'c' | b'r' | b'x'))
        || language::STOP.contains(word)
}

/// The stemmer only takes an `s` off a word that has a vowel early on, which `pdfs` and `gpus` do not.
fn without_acronym_plural(word: &str) -> &str {
    let is_acronym = |singular: &&str| match singular.as_bytes() {
        b"pr" | b"vm" | b"db" => true,
        [start @ .., last] => start.len() > 1 && *last != b's' && !start.iter().any(|byte| b"aeiouy".contains(byte)),
        [] => false,
    };
    word.strip_suffix('s').filter(is_acronym).unwrap_or(word)
}

/// The terms of a short text, in order.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    words(text, &mut |word| terms.extend(term(word).map(Cow::into_owned)));
    terms
}

/// The form in which ids and names are compared with a query.
pub fn fold_name(name: &str) -> String {
    let name = name.trim();
    if name.chars().all(|c| c.is_ascii() || is_plain_wide(c)) {
        return name.to_ascii_lowercase();
    }
    name.nfkc().collect::<String>().to_lowercase()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn identifiers_split_in_any_style() {
        for (text, expected) in [
            ("barn_count-sheep", "barn count sheep"),
            ("parseHTTPServer", "pars http server parsehttpserv"),
            ("PDFs", "pdf"),
            ("utf8 S3", "utf 8 utf8 3 s3"),
            ("mcp__farm.open/gate", "mcp farm open gate"),
        ] {
            assert_eq!(terms(text).join(" "), expected, "{text}");
        }
    }

    #[test]
    fn spellings_of_one_word_meet() {
        for (one, other) in [
            ("Résumé", "resume"),
            ("re\u{301}sume\u{301}", "resume"),
            ("ＰＤＦ", "pdf"),
            ("CSVs GPUs PRs", "csv gpu pr"),
            ("Straße", "STRASSE"),
            ("sour\u{ad}dough™", "sourdough"),
            ("ΟΔΟΣ", "οδός"),
            ("ﾃｽﾄ", "テスト"),
            ("りんご", "リンゴ"),
            ("\u{1100}\u{1165}\u{11b7}\u{1109}\u{1162}\u{11a8}", "검색"),
            ("shipping parcels", "ship the parcel"),
            ("파일을 검색해줘", "파일 검색"),
            ("PDF를", "pdf"),
            ("壓縮圖片", "压缩图片"),
            ("C++17, C#과 F#", "cpp 17 csharp fsharp"),
            ("画像を圧縮してください", "画像 圧縮"),
        ] {
            assert_eq!(terms(one), terms(other), "{one}");
            assert!(!terms(one).is_empty());
        }
    }

    #[test]
    fn plain_wide_letters_have_no_case_and_no_other_form() {
        let plain: String = ('\0'..=char::MAX).filter(|&c| is_plain_wide(c)).collect();
        assert!(plain.chars().all(char::is_alphanumeric) && plain.nfkc().eq(plain.to_lowercase().chars()));
    }

    proptest! {
        #[test]
        fn any_text_gives_short_words_without_separators(text in "(\\PC|[ a-zA-Z0-9가-힣ぁ-ん一-龥]){0,80}") {
            for term in terms(&text) {
                prop_assert!(!term.is_empty() && term.chars().count() <= LONGEST_WORD);
                prop_assert!(!term.contains([' ', '*', '\0']), "{term:?}");
            }
        }
    }
}
