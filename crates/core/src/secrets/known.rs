//! The values from a settings file that must not be stored or shown, and their removal from text.
//!
//! A value is *certain* when its name or its shape marks a credential. Any other setting of some length is only
//! *possible*: it is masked in messages, where that costs little, but not in schemas, where a region or a model's name
//! may be an enum value.

use std::ffi::OsString;
use std::path::Path;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::names::{is_credential_word, names_a_credential};
use super::shapes::looks_like_a_key;
use super::{MASK, cover, mask};

const SHORTEST_CERTAIN: usize = 5;
const SHORTEST_POSSIBLE: usize = 8;
const LONGEST_WORD: usize = 8;

#[derive(Default)]
pub struct Secrets {
    /// Each value, and whether it is certain.
    known: FxHashMap<String, bool>,
}

fn is_credential(name: &str, value: &str) -> bool {
    let hinted = name.split(|c: char| !c.is_ascii_alphabetic()).any(is_credential_word);
    let unusual = value.len() >= SHORTEST_POSSIBLE && value.contains(|c: char| c.is_ascii_digit());
    names_a_credential(name) || hinted && unusual || looks_like_a_key(value)
}

impl Secrets {
    /// Notes the value of the variable or header called `name`.
    pub fn note(&mut self, name: &str, value: &str) {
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

    /// Notes the arguments among the words of a command line, the first of which is the program.
    pub fn note_arguments(&mut self, words: &[impl AsRef<str>]) {
        for pair in words.windows(2) {
            let (before, argument) = (pair[0].as_ref(), pair[1].as_ref());
            self.note_argument(if before.starts_with('-') { before } else { "" }, argument);
        }
    }

    /// Notes a command-line argument that follows `flag`. Most arguments are no secret, and help in a message.
    pub fn note_argument(&mut self, flag: &str, argument: &str) {
        let (name, value) = match argument.split_once(['=', ':']) {
            Some((name, value)) if names_a_credential(name) || name.starts_with('-') => (name, value),
            _ => (flag, argument),
        };
        if !value.starts_with('-') && (is_credential(name, value) || value.contains("://")) {
            self.note(name, value);
        }
    }

    /// Notes an address, and the credentials in its user part, path and query.
    pub fn note_address(&mut self, address: &str) {
        self.add(address, false);
        let Some((_, rest)) = address.split_once("://") else { return };
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (login, path) = place.rsplit_once('@').unwrap_or(("", place));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let keys = path.split('/').skip(1).chain(user.split('/')).filter(|part| looks_like_a_key(part));
        let pairs = query.split(['&', '#']).filter_map(|pair| pair.split_once('='));
        let settings = pairs.map(|(name, value)| (value, is_credential(name, value)));
        for (value, certain) in keys.chain([password]).map(|key| (key, true)).chain(settings) {
            for spelling in [value, &percent_decoded(value), &percent_decoded(&value.replace('+', " "))] {
                self.add(spelling, certain);
            }
        }
    }

    fn add(&mut self, value: &str, certain: bool) {
        if value.len() < if certain { SHORTEST_CERTAIN } else { SHORTEST_POSSIBLE } || MASK.contains(value) {
            return;
        }
        // A password such as `postgres` is also a word, which descriptions and queries need.
        let certain = certain && (value.len() > LONGEST_WORD || !value.bytes().all(|byte| byte.is_ascii_lowercase()));
        let quoted = Value::from(value).to_string();
        for text in [value, &quoted[1..quoted.len() - 1]] {
            *self.known.entry(text.to_owned()).or_default() |= certain;
        }
    }

    /// A message with every certain or possible secret masked, and whatever else looks like one.
    pub fn scrub(&self, message: &str) -> String {
        mask(&self.scrub_known(message)).into_owned()
    }

    /// Text with every certain or possible secret masked.
    pub fn scrub_known(&self, text: &str) -> String {
        without(text, self.known.keys())
    }

    /// Text that must keep its meaning, such as a description or a query, with the certain secrets masked.
    pub fn scrub_certain(&self, text: &str) -> String {
        without(text, self.known.iter().filter_map(|(secret, certain)| certain.then_some(secret)))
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

fn without<'a>(text: &str, secrets: impl Iterator<Item = &'a String>) -> String {
    let found = secrets.flat_map(|secret| text.match_indices(secret.as_str()));
    cover(text, found.map(|(at, secret)| at..at + secret.len()).collect())
}

fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let escape = piece.split_at_checked(2).and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest)));
        let (byte, rest) = escape.unwrap_or((b'%', piece));
        bytes.push(byte);
        bytes.extend(rest.bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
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
