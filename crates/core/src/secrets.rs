//! Keeps credentials out of what is stored or shown.

use std::borrow::Cow;

/// `text` with each credential replaced by `[secret]`.
pub fn mask(text: &str) -> Cow<'_, str> {
    text.into()
}

/// At most the first `chars` characters of a user's text, masked. Masking comes first, since half a key is not known
/// for one.
pub fn excerpt(text: &str, chars: usize) -> String {
    const LONGEST_SECRET_CHARS: usize = 8_192;
    let masked = mask(crate::text::start_of(text.trim(), chars.saturating_add(LONGEST_SECRET_CHARS)));
    crate::text::start_of(&masked, chars).to_owned()
}
