//! Writing systems, which decide how a text is cut and whether an index can read a request at all.

use std::borrow::Cow;

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Script {
    /// Digits count as Latin.
    Latin,
    Greek,
    Cyrillic,
    Arabic,
    Indic,
    /// Thai, Lao, Myanmar and Khmer, which put no spaces between words.
    SoutheastAsian,
    Hangul,
    Kana,
    Han,
    Other,
}

impl Script {
    pub const COUNT: usize = Script::Other as usize + 1;

    #[inline]
    pub fn of_char(c: char) -> Script {
        match c {
            '\0'..='\u{36f}' | '\u{1e00}'..='\u{1eff}' => Script::Latin,
            '\u{370}'..='\u{3ff}' | '\u{1f00}'..='\u{1fff}' => Script::Greek,
            '\u{400}'..='\u{52f}' => Script::Cyrillic,
            '\u{600}'..='\u{77f}' => Script::Arabic,
            '\u{900}'..='\u{dff}' => Script::Indic,
            '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => Script::SoutheastAsian,
            '\u{1100}'..='\u{11ff}' | '\u{ac00}'..='\u{d7a3}' => Script::Hangul,
            '\u{3040}'..='\u{30ff}' => Script::Kana,
            '\u{3005}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}' => Script::Han,
            _ => Script::Other,
        }
    }

    /// The script of a word or term, which never mixes two.
    pub fn of(word: &str) -> Script {
        word.chars().next().map_or(Script::Latin, Script::of_char)
    }

    /// Its place in a set of scripts.
    pub fn bit(self) -> u16 {
        1 << self as u16
    }

    /// Whether its terms are pairs of characters instead of whole words.
    pub fn is_cut_in_pairs(self) -> bool {
        matches!(self, Script::SoutheastAsian | Script::Hangul | Script::Kana | Script::Han)
    }

    /// Whether the lexicon reads its everyday words.
    pub fn is_translated(self) -> bool {
        matches!(self, Script::Hangul | Script::Kana | Script::Han)
    }
}

/// The everyday letters of Korean, Japanese and Chinese. They have no case, and no normal form changes them by
/// themselves, which spares a slow search in Unicode's tables.
#[inline]
pub(super) fn is_plain_wide(c: char) -> bool {
    matches!(c, '가'..='힣' | '\u{4e00}'..='\u{9fa5}' | 'ぁ'..='ゖ' | 'ァ'..='ヺ' | 'ー')
}

#[inline]
pub(super) fn is_alphanumeric(c: char) -> bool {
    is_plain_wide(c) || c.is_alphanumeric()
}

/// NFKC: full-width and decomposed characters become the usual ones.
pub fn normalised(text: &str) -> Cow<'_, str> {
    if is_nfkc_quick(text.chars()) == IsNormalized::Yes {
        return text.into();
    }
    // Normalising would glue these to their word as letters.
    text.chars().map(|c| if matches!(c, '™' | '℠') { ' ' } else { c }).nfkc().collect::<String>().into()
}

/// The simplified form of a traditional Han character; any other character as it is.
pub(super) fn simplified(c: char) -> char {
    /// Two bytes for each character from U+4E00 on, compiled from `simplified.txt`.
    const TABLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/simplified"));
    let row = (c as usize).checked_sub(0x4e00).and_then(|at| TABLE.as_chunks().0.get(at));
    row.and_then(|&bytes| char::from_u32(u16::from_le_bytes(bytes).into())).unwrap_or(c)
}
