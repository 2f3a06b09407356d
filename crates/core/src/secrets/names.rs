//! Which names announce a credential.

const PASSWORDS: [&str; 3] = ["password", "passwd", "passphrase"];
const ENDINGS: [&str; 6] = ["token", "key", "secret", "authorization", "cookie", "credentials"];
const WORDS: [&str; 7] = ["auth", "pat", "pass", "bearer", "credential", "signature", "dsn"];

/// Judged by its last word: `AUTH_TOKEN` is one, and `AUTH_MODE` is not.
pub fn names_a_credential(name: &str) -> bool {
    is_credential_word(last_word(name))
}

pub(super) fn names_a_password(name: &str) -> bool {
    let last = last_word(name);
    ends_in(last, &PASSWORDS) || last.eq_ignore_ascii_case("pwd") || last.eq_ignore_ascii_case("pw")
}

pub(super) fn is_credential_word(word: &str) -> bool {
    WORDS.iter().any(|known| word.eq_ignore_ascii_case(known)) || ends_in(word, &ENDINGS) || ends_in(word, &PASSWORDS)
}

fn last_word(name: &str) -> &str {
    name.rsplit(|c: char| !c.is_ascii_alphabetic()).find(|word| !word.is_empty()).unwrap_or_default()
}

pub(super) fn ends_in(text: &str, endings: &[&str]) -> bool {
    let end = |length| text.get(text.len().checked_sub(length)?..);
    endings.iter().any(|ending| end(ending.len()).is_some_and(|end| end.eq_ignore_ascii_case(ending)))
}
