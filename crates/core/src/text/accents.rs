//! Folds the accents of Latin, Greek and Cyrillic letters. The build script folds the language files with it too.

use unicode_normalization::char::{decompose_canonical, is_combining_mark};

pub fn push_without_accent(c: char, word: &mut String) {
    match c {
        'ß' | 'ẞ' => word.push_str("ss"),
        'æ' | 'Æ' => word.push_str("ae"),
        'œ' | 'Œ' => word.push_str("oe"),
        'ø' | 'Ø' => word.push('o'),
        'ł' | 'Ł' => word.push('l'),
        'đ' | 'Đ' => word.push('d'),
        'ı' => word.push('i'),
        'ς' => word.push('σ'),
        '\0'..='\u{52f}' | '\u{1e00}'..='\u{1fff}' => decompose_canonical(c, |part| {
            if !is_combining_mark(part) {
                word.push(part);
            }
        }),
        _ => word.push(c),
    }
}
