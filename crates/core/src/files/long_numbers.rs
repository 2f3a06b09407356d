//! Whole numbers past 64 bits, which `serde_json` rounds. They travel as marked strings, because its feature that keeps
//! them would change how every program that links us reads numbers.

use std::borrow::Cow;

use serde_json::Value;

/// A noncharacter, which Unicode sets aside for such use.
pub(super) const MARK: char = '\u{fdd0}';

fn is_long(word: &str) -> bool {
    let digits = word.strip_prefix('-').unwrap_or(word);
    let fits = || word.parse::<i64>().is_ok() || word.parse::<u64>().is_ok();
    digits.len() >= 19 && !digits.starts_with('0') && digits.bytes().all(|byte| byte.is_ascii_digit()) && !fits()
}

/// JSON in which each long number is a marked string.
pub fn protect(json: &str) -> Cow<'_, str> {
    let (mut protected, mut copied, mut start) = (String::new(), 0, 0);
    let (mut is_in_string, mut is_escaped) = (false, false);
    for (at, byte) in json.bytes().enumerate() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => is_in_string = !is_in_string,
            _ if is_in_string => {}
            b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E' => continue,
            _ if json.get(start..at).is_some_and(is_long) => {
                protected += &format!("{}\"{MARK}{}\"", &json[copied..start], &json[start..at]);
                copied = at;
            }
            _ => {}
        }
        start = at + 1;
    }
    if copied == 0 { json.into() } else { (protected + &json[copied..]).into() }
}

pub fn is_protected(value: &Value) -> bool {
    value.as_str().and_then(|text| text.strip_prefix(MARK)).is_some_and(is_long)
}

/// JSON in which each marked string is a number again.
pub fn to_json(value: &Value) -> String {
    let (json, opening) = (value.to_string(), format!("\"{MARK}"));
    let mut parts = json.split(&opening);
    let mut restored = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once('"').filter(|(number, rest)| is_long(number) && !rest.starts_with(':')) {
            Some((number, rest)) if !restored.ends_with('\\') => restored.extend([number, rest]),
            _ => restored.extend([&opening, part]),
        }
    }
    restored
}
