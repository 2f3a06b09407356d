//! The values from the servers file that must not be stored or shown, and their removal from text.
//!
//! A value is *certain* when its name or its shape marks a credential. Any other setting of some length is only
//! *possible*: it is masked in messages, where that costs little, but not in schemas, where a region or a model's name
//! may be an enum value.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::path::Path;

use reqwest::Url;
use serde_json::Value;

/// What stands in a secret's place.
pub(in crate::mcp) const MASK: &str = "[secret]";

const SHORTEST_CERTAIN: usize = 5;
const SHORTEST_POSSIBLE: usize = 8;
const LONGEST_WORD: usize = 8;
/// An unbroken run of letters and digits this long is a key, whatever it is called.
const KEY_RUN: usize = 20;

#[derive(Default)]
pub(in crate::mcp) struct Secrets {
    /// Longest first, so that a secret within another leaves no part of the longer one behind.
    known: Vec<Secret>,
}

struct Secret {
    text: String,
    certain: bool,
}

/// Judged by its last word: `AUTH_TOKEN` is one, and `AUTH_MODE` is not.
pub(super) fn names_a_credential(name: &str) -> bool {
    name.rsplit(|c: char| !c.is_ascii_alphabetic()).find(|word| !word.is_empty()).is_some_and(is_credential_word)
}

fn is_credential_word(word: &str) -> bool {
    const ENDINGS: [&str; 9] =
        ["token", "key", "secret", "password", "passwd", "passphrase", "authorization", "cookie", "credentials"];
    const WORDS: [&str; 7] = ["auth", "pat", "pass", "bearer", "credential", "signature", "dsn"];
    let word = word.to_ascii_lowercase();
    WORDS.contains(&word.as_str()) || ENDINGS.iter().any(|ending| word.ends_with(ending))
}

fn is_credential(name: &str, value: &str) -> bool {
    let hinted = name.split(|c: char| !c.is_ascii_alphabetic()).any(is_credential_word);
    let unusual = value.len() >= SHORTEST_POSSIBLE && value.contains(|c: char| c.is_ascii_digit());
    names_a_credential(name) || hinted && unusual || looks_like_a_key(value)
}

fn looks_like_a_key(value: &str) -> bool {
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| {
        run.len() >= KEY_RUN && run.contains(|c: char| c.is_ascii_digit()) && run.contains(char::is_alphabetic)
    })
}

impl Secrets {
    /// Notes the value of the variable or header called `name`.
    pub(super) fn note(&mut self, name: &str, value: &str) {
        let value = value.trim();
        if value.contains("://") {
            self.note_address(value);
        } else if !Path::new(value).exists() && !matches!(value, "true" | "false") {
            let certain = is_credential(name, value);
            self.add(value, certain);
            // A server that echoes `Bearer abc` may well drop the scheme.
            if let Some((_, credential)) = value.split_once(' ').filter(|_| certain) {
                self.add(credential.trim(), true);
            }
        }
    }

    /// Notes the credentials in our own environment, which a child inherits and may echo.
    pub fn note_inherited(&mut self, variables: impl Iterator<Item = (OsString, OsString)>) {
        for (name, value) in variables {
            if let (Some(name), Some(value)) = (name.to_str().filter(|name| names_a_credential(name)), value.to_str()) {
                self.note(name, value);
            }
        }
    }

    /// Notes the arguments within a whole command line, such as `sh -c` takes.
    pub(super) fn note_command_line(&mut self, line: &str) {
        for pair in shlex::split(line).unwrap_or_default().windows(2) {
            self.note_argument(if pair[0].starts_with('-') { &pair[0] } else { "" }, &pair[1]);
        }
    }

    /// Notes a command-line argument that follows `flag`. Most arguments are no secret, and help in a message.
    pub(super) fn note_argument(&mut self, flag: &str, argument: &str) {
        let (name, value) = match argument.split_once(['=', ':']) {
            Some((name, value)) if names_a_credential(name) || name.starts_with('-') => (name, value),
            _ => (flag, argument),
        };
        if !value.starts_with('-') && (is_credential(name, value) || value.contains("://")) {
            self.note(name, value);
        }
    }

    /// Notes an address, and the credentials in its user part, path and query.
    pub(super) fn note_address(&mut self, address: &str) {
        self.add(address, false);
        let Ok(url) = Url::parse(address) else { return };
        self.add(url.as_str(), false);
        self.add(url.password().unwrap_or(""), true);
        for part in url.path().split('/').chain([url.username()]).filter(|part| looks_like_a_key(part)) {
            self.add(part, true);
        }
        let as_written = url.query().unwrap_or("").split('&').filter_map(|pair| pair.split_once('='));
        for (name, value) in url.query_pairs().chain(as_written.map(|(name, value)| (name.into(), value.into()))) {
            self.add(&value, is_credential(&name, &value));
        }
    }

    fn add(&mut self, value: &str, certain: bool) {
        if value.len() < if certain { SHORTEST_CERTAIN } else { SHORTEST_POSSIBLE } {
            return;
        }
        // A password such as `postgres` is also a word, which descriptions and queries need.
        let certain = certain && (value.len() > LONGEST_WORD || !value.bytes().all(|byte| byte.is_ascii_lowercase()));
        let quoted = Value::from(value).to_string();
        for text in [value, &quoted[1..quoted.len() - 1]] {
            match self.known.iter_mut().find(|secret| secret.text == text) {
                Some(secret) => secret.certain |= certain,
                None => self.known.push(Secret { text: text.to_owned(), certain }),
            }
        }
        self.known.sort_by_key(|secret| Reverse(secret.text.len()));
    }

    /// A message with every certain or possible secret masked.
    pub fn scrub(&self, message: &str) -> String {
        mask(message, self.known.iter())
    }

    /// Text that must keep its meaning, such as a description or a query, with the certain secrets masked.
    pub fn scrub_certain(&self, text: &str) -> String {
        mask(text, self.known.iter().filter(|secret| secret.certain))
    }

    /// Applies [`Self::scrub`] or [`Self::scrub_certain`] to every string in `value`.
    pub fn scrub_json(&self, value: &mut Value, scrub: fn(&Self, &str) -> String) {
        match value {
            Value::String(text) => *text = scrub(self, text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub_json(item, scrub)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.scrub_json(field, scrub)),
            _ => {}
        }
    }
}

fn mask<'a>(text: &str, secrets: impl Iterator<Item = &'a Secret>) -> String {
    secrets.fold(text.to_owned(), |text, secret| match text.contains(&secret.text) {
        true => text.replace(&secret.text, MASK),
        false => text,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_ordinary_setting_is_masked_in_messages_but_not_in_schemas() {
        let mut secrets = Secrets::default();
        secrets.note("REGION", "eu-north-1");
        secrets.note("ANYTHING", "a1b2c3d4e5f6g7h8i9j0k1");
        secrets.note("PGPASSWORD", "postgres");
        assert_eq!(secrets.scrub("postgres in eu-north-1"), "[secret] in [secret]");
        assert_eq!(secrets.scrub_certain("query postgres"), "query postgres");
        assert_eq!(secrets.scrub_certain("eu-north-1 a1b2c3d4e5f6g7h8i9j0k1"), "eu-north-1 [secret]");
    }

    #[test]
    fn names_are_judged_by_their_words() {
        assert!(["GITHUB_PAT", "X-Api-Key", "--apiKey", "PGPASSWORD"].into_iter().all(names_a_credential));
        assert!(
            !["PATH", "AUTHOR", "AUTH_MODE", "KEYBOARD", "MAX_TOKENS", "--passive"].into_iter().any(names_a_credential)
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_token_survives_neither_plain_nor_quoted(token in "[A-Z\"\\\\é+=]{6,30}", around in "[a-z ]{0,9}") {
            let mut secrets = Secrets::default();
            secrets.note("TOKEN", &token);
            let text = secrets.scrub_certain(&format!("{around}{token}{around}{}", Value::from(token.as_str())));
            prop_assert!(!text.contains(|c: char| c.is_ascii_uppercase()), "{text}");
        }
    }
}
