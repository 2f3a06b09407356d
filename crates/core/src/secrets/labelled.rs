//! Credentials that are known by the name before them: in a shell, JSON, YAML, a header, an address or a sentence.
//!
//! The vaguer the name and the looser its tie to the value, the more the value must look like a secret.

use std::ops::Range;

use super::names::{self, Label};
use super::shapes::looks_like_a_key;
use super::{LONGEST_SECRET_BYTES, is_placeholder, words};

const QUOTES: [char; 3] = ['"', '\'', '`'];
const SIGNS: [&str; 7] = [":=", "=>", "=", ":", "：", "＝", ">"];
const VERBS: [&str; 14] = ["is ", "was ", "to ", "는", "은", "를", "을", "가", "は", "が", "を", "是", "为", "為"];
const SCHEMES: [&str; 5] = ["bearer ", "basic ", "token ", "bot ", "apikey "];
/// What code and forms put where a value would stand.
const NO_VALUES: [&str; 16] = [
    "true",
    "false",
    "null",
    "none",
    "nil",
    "undefined",
    "string",
    "str",
    "text",
    "required",
    "optional",
    "missing",
    "invalid",
    "expired",
    "empty",
    "redacted",
];

/// How a value is tied to its name.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Tie {
    /// `token abc`
    Space,
    /// `the token is abc`
    Verb,
    /// `token: abc`, `--token abc`
    Sign,
    /// `TOKEN=abc`, `"token": "abc"`
    Assignment,
}

pub(super) fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    let spaced = words(text, b"_-.").filter_map(move |(at, name)| {
        let (before, after) = (&text[..at], at + name.len());
        let span = match name {
            _ if at < end || name.ends_with('.') => None,
            "-u" | "--user" => login(text, after),
            _ => value_after(text, after, name, before, names::label(name, before)?),
        };
        span.inspect(|span| end = span.end)
    });
    let labels = names::UNSPACED.iter().filter(|_| !text.is_ascii());
    let unspaced =
        labels.flat_map(|(label, names)| names.iter().map(|name| (*label, *name))).flat_map(move |(label, name)| {
            text.match_indices(name).filter_map(move |(at, _)| value_after(text, at + name.len(), name, "", label))
        });
    spaced.chain(unspaced)
}

/// curl's `-u name:password`.
fn login(text: &str, at: usize) -> Option<Range<usize>> {
    let rest = text[at..].strip_prefix(' ')?.trim_start_matches(QUOTES);
    let (user, password) = bare(rest, false).split_once(':')?;
    let start = text.len() - rest.len() + user.len() + 1;
    let is_other =
        user.starts_with('+') || password == user || password.starts_with('/') || password.parse::<u32>().is_ok();
    (!is_other && !is_placeholder(password)).then_some(start..start + password.len())
}

fn value_after(text: &str, at: usize, name: &str, before: &str, mut label: Label) -> Option<Range<usize>> {
    let window = &text[at..text.floor_char_boundary(at + LONGEST_SECRET_BYTES)];
    let (mut tie, rest) = tie(window, name.starts_with("--"))?;
    if before.ends_with('/') && tie < Tie::Assignment {
        return None;
    }
    let quote = ["\\\"", "\"\"\"", "\"", "'", "`", "“", "「"].into_iter().find(|quote| rest.starts_with(quote));
    let mut rest = &rest[quote.map_or(0, str::len)..];
    let scheme = SCHEMES.iter().find(|it| rest.get(..it.len()).is_some_and(|start| start.eq_ignore_ascii_case(it)));
    if let Some(scheme) = scheme.filter(|_| tie >= Tie::Sign) {
        (rest, label) = (&rest[scheme.len()..], Label::Sure);
    }
    let in_query = before.ends_with(['?', '&']);
    let is_cookie = tie >= Tie::Sign && names::ends_in(name, &["cookie"]) && bare(rest, false).contains('=');
    let value = match quote {
        Some(quote) => quoted(rest, quote),
        None if is_cookie => rest.split(['\n', '\'', '`']).next()?.trim_end().trim_end_matches('"'),
        None => bare(rest, in_query),
    };
    if quote.is_some() && tie == Tie::Sign {
        tie = Tie::Assignment;
    }
    let after = rest[value.len()..].trim_start_matches(' ');
    let stands_alone = after.is_empty() || after.starts_with(['\n', '\r', '#', '-', '"', '\'']);
    let is_code = quote.is_none() && is_code(value);
    let start = at + window.len() - rest.len();
    (!is_placeholder(value) && (is_cookie || !is_code && is_secret(value, label, tie, stands_alone)))
        .then_some(start..start + value.len())
}

/// What follows a name, up to its value.
fn tie(after_name: &str, is_flag: bool) -> Option<(Tie, &str)> {
    let closing = ["\\\"", "\"]", "']", "\"", "'", "`", "**"].iter().find_map(|mark| after_name.strip_prefix(mark));
    let closed = closing.unwrap_or(after_name);
    let rest = closed.trim_start_matches([' ', '\t']);
    if let Some(value) = SIGNS.iter().find_map(|sign| rest.strip_prefix(sign)) {
        if value.starts_with(['=', ':']) {
            return None;
        }
        let is_tight = closed.starts_with('=') && !value.starts_with(char::is_whitespace);
        let value = value.strip_prefix("** ").unwrap_or(value).trim_start_matches([' ', '\t']);
        // On the next line there may as well be the next setting.
        let below = value.trim_start_matches(['|', '>', '-']);
        return Some(match below.starts_with(['\n', '\r']) {
            true if bare(below.trim_start(), false).contains('=') => return None,
            true => (Tie::Verb, below.trim_start()),
            false => (if is_tight { Tie::Assignment } else { Tie::Sign }, value),
        });
    }
    if let Some(value) = VERBS.iter().find_map(|verb| rest.strip_prefix(verb)) {
        return Some((Tie::Verb, value.trim_start_matches([' ', ':', '：', '、'])));
    }
    match rest.strip_prefix(',') {
        Some(item) => (is_flag && closing.is_some()).then(|| (Tie::Sign, item.trim_start())),
        None => Some((if is_flag { Tie::Sign } else { Tie::Space }, rest)).filter(|_| !rest.starts_with('-')),
    }
    .filter(|(_, value)| !value.trim_start_matches(QUOTES).starts_with('-'))
    .filter(|(_, value)| closing.is_none() || value.len() < closed.len())
}

/// Up to the closing quote, or to the end of the line if the text was cut before it.
fn quoted<'a>(rest: &'a str, opening: &str) -> &'a str {
    let closing = match opening {
        "“" => "”",
        "「" => "」",
        same => same,
    };
    let mut is_escaped = false;
    let end = rest.char_indices().find(|&(at, c)| {
        let ends = c == '\n' || !is_escaped && rest[at..].starts_with(closing);
        is_escaped = !is_escaped && c == '\\';
        ends
    });
    &rest[..end.map_or(rest.len(), |(at, _)| at)]
}

/// Up to a space, a quote or the next word of a script without spaces, less the punctuation of the sentence.
fn bare(rest: &str, in_query: bool) -> &str {
    let ends = |c: char| c.is_whitespace() || QUOTES.contains(&c) || c >= '\u{2e80}' || in_query && "&#".contains(c);
    let word = &rest[..rest.find(ends).unwrap_or(rest.len())];
    word[..word.find("</").unwrap_or(word.len())].trim_end_matches([',', ';', ':', '.', ')', '}', ']', '\\', '?'])
}

/// `getToken()`, `settings.api_key`, `Option<String>`.
fn is_code(value: &str) -> bool {
    let value = value.trim_end_matches('!');
    let name = value.split(['(', '[', '<']).next().unwrap_or_default();
    let is_name = name.chars().all(|c| c.is_ascii_alphabetic() || "_.:&?".contains(c));
    is_name && (name.len() < value.len() || name.contains('.') && names::names_a_credential(name))
}

fn is_secret(value: &str, label: Label, tie: Tie, stands_alone: bool) -> bool {
    let is_place = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start)) && !looks_like_a_key(value);
    if is_place || value.contains("://") || NO_VALUES.iter().any(|word| value.eq_ignore_ascii_case(word)) {
        return false;
    }
    let is_word = value.is_ascii() && !value.contains(' ');
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let is_mixed = is_word && has_digit && value.contains(char::is_alphabetic);
    let is_odd = is_word && (has_digit || value.trim_end_matches('!').contains(['!', '@', '#', '$', '%', '^', '+']));
    let is_key = is_word && looks_like_a_key(value);
    let is_long = is_mixed && words(value, b"").any(|(_, run)| run.len() >= 12);
    match (label, tie) {
        (Label::Password, Tie::Assignment) => true,
        (Label::Password, Tie::Sign) => value.len() >= 4 && (is_odd || stands_alone),
        (Label::Password, Tie::Verb) => value.len() >= 4 && is_odd,
        (Label::Password, Tie::Space) => value.len() >= 6 && is_mixed,
        (Label::Sure, Tie::Assignment) => value.len() >= 4,
        (Label::Sure, Tie::Sign) => value.len() >= 6 && (is_odd || stands_alone || value.len() >= 16),
        (Label::Common, Tie::Assignment) => value.len() >= 6 && is_word,
        (Label::Common, Tie::Sign) => value.len() >= 6 && is_mixed || is_word && value.len() >= 16 && stands_alone,
        (Label::Sure | Label::Common, Tie::Verb) => value.len() >= 8 && is_mixed,
        (Label::Sure | Label::Common, Tie::Space) | (Label::Vague, Tie::Assignment) => is_long,
        // "fix auth" may be followed by a commit.
        (Label::Vague, Tie::Space) => is_key && value.len() != 40,
        (Label::Vague, _) => is_key,
    }
}
