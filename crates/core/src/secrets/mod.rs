//! Keeps credentials out of what is stored or shown.
//!
//! A credential is known by its shape, by the name before it, or because a settings file gave us its value.

mod known;
mod labelled;
mod names;
mod shapes;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

pub use known::Secrets;
pub use names::names_a_credential;

/// What stands in a secret's place.
pub const MASK: &str = "[secret]";
const LONGEST_SECRET_BYTES: usize = 8 << 10;

/// `text` with each credential replaced by `[secret]`.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut text = Cow::from(text);
    // A mask ends a word, which can lay bare a key that was joined to the one before it.
    for _ in 0..4 {
        let spans: Vec<_> = shapes::find(&text).chain(labelled::find(&text)).collect();
        if spans.is_empty() {
            break;
        }
        text = cover(&text, spans).into();
    }
    text
}

/// At most the first `chars` characters of a user's text, masked. Masking comes first, since half a key is not known
/// for one.
pub fn excerpt(text: &str, chars: usize) -> String {
    let text = text.trim();
    let end = text.floor_char_boundary(chars.saturating_mul(4).saturating_add(LONGEST_SECRET_BYTES));
    mask(&text[..end]).chars().take(chars).collect()
}

/// Puts one mask over each run of spans that overlap, so that a secret within another leaves nothing of either.
pub fn cover(text: &str, mut spans: Vec<Range<usize>>) -> String {
    spans.sort_unstable_by_key(|span| span.start);
    let (mut covered, mut end) = (String::with_capacity(text.len()), 0);
    for span in spans {
        if span.start >= end {
            covered.extend([&text[end..span.start], MASK]);
        }
        end = end.max(span.end);
    }
    covered + &text[end..]
}

/// The runs of the ASCII letters and digits and of `marks`, each with its place.
fn words<'a>(text: &'a str, marks: &'a [u8]) -> impl Iterator<Item = (usize, &'a str)> {
    let belongs = |byte: &u8| byte.is_ascii_alphanumeric() || marks.contains(byte);
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text.as_bytes()[end..].iter().position(belongs)?;
        end = start + text.as_bytes()[start..].iter().take_while(|byte| belongs(byte)).count();
        Some((start, &text[start..end]))
    })
}

/// A reference to a secret, or a blank for one.
fn is_placeholder(value: &str) -> bool {
    let is_variable = value.strip_prefix(['$', '%']).is_some_and(|name| {
        let is_name = name.chars().all(|c| c.is_ascii_alphabetic() || "_%:".contains(c));
        is_name || name.starts_with(['{', '(']) || name.contains('_') && !name.contains(char::is_lowercase)
    });
    is_variable
        || MASK.starts_with(value)
        || [&MASK[..MASK.len() - 1], "<", "{", "...", "…"].iter().any(|start| value.starts_with(start))
        || value.chars().all(|c| "*xX•".contains(c))
}
