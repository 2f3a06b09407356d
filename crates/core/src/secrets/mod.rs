//! Keeps credentials out of what is stored or shown.
//!
//! Of a request, [`redact`] keeps only ordinary words, since there is no end to the ways of writing a secret. Messages,
//! diffs and pages need their paths and numbers, so [`mask`] takes out only what is known for a credential: by its
//! shape, by the name before it, or because a settings file gave us its value.

mod known;
mod labelled;
mod names;
mod ordinary;
mod shapes;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

pub use known::Secrets;
pub use names::names_a_credential;
pub use ordinary::odd_words;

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

/// At most the first `chars` characters of a text that is shown. Masking comes first, since half a key is not known for one.
pub fn excerpt(text: &str, chars: usize) -> String {
    mask(enough_for(text, chars)).chars().take(chars).collect()
}

/// The same for a request that is stored: only ordinary words stay, and those with a letter that the caller knows.
pub fn redact(text: &str, chars: usize, is_known: &dyn Fn(&str) -> bool) -> String {
    let text = mask(enough_for(text, chars));
    let is_kept = |word: &str| word.contains(char::is_alphabetic) && is_known(word);
    let secrets = odd_words(&text).filter(|word| !is_kept(&text[word.clone()])).map(|word| with_brackets(&text, word));
    cover(&text, secrets.collect()).chars().take(chars).collect()
}

/// A word may start or end with a mask, whose bracket is not punctuation.
fn with_brackets(text: &str, word: Range<usize>) -> Range<usize> {
    let opens = text[..word.start].ends_with('[') && text[word.start..].starts_with(&MASK[1..]);
    let closes = text[word.end..].starts_with(']') && text[..word.end].ends_with(&MASK[..MASK.len() - 1]);
    word.start - usize::from(opens)..word.end + usize::from(closes)
}

/// A table of terms without the rows of those that are odd. `#` opens a comment, and `@` the hash of an id.
pub fn ordinary_rows(table: &str) -> String {
    let is_kept = |row: &&str| row.starts_with(['#', '@']) || row.split(' ').next().is_some_and(ordinary::is_ordinary);
    table.split_inclusive('\n').filter(is_kept).collect()
}

fn enough_for(text: &str, chars: usize) -> &str {
    let text = text.trim();
    &text[..text.floor_char_boundary(chars.saturating_mul(4).saturating_add(LONGEST_SECRET_BYTES))]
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
        || ["process.env.", "import.meta.env.", "os.environ", "os.getenv"].iter().any(|code| value.starts_with(code))
        || MASK.starts_with(value)
        || [&MASK[..MASK.len() - 1], "<", "{", "...", "…"].iter().any(|start| value.starts_with(start))
        || value.chars().all(|c| "*xX•".contains(c))
}
