//! Credentials that are known by the name before them.
//!
//! After such a name, whatever is no ordinary word is one. Even a word is, if it is assigned to a password or a variable.

use std::ops::Range;

use super::names::{ends_in, names_a_credential, names_a_password};
use super::ordinary::is_ordinary;
use super::{LONGEST_SECRET_BYTES, is_placeholder, words};

const QUOTES: [char; 3] = ['"', '\'', '`'];
const SIGNS: [char; 4] = ['=', ':', '：', '＝'];
/// What else may stand between a name and its value: the marks of JSON, YAML, XML and Markdown, and particles.
const TIES: &str = "\\]*,|>“「、는은를을가はがを是为為";
const FILLERS: [&str; 7] = ["is ", "was ", "to ", "bearer ", "basic ", "token ", "bot "];
const UNSPACED_PASSWORDS: [&str; 8] =
    ["비밀번호", "비번", "패스워드", "암호", "パスワード", "暗証番号", "密码", "密碼"];
const UNSPACED_KEYS: [&str; 7] = ["토큰", "키", "トークン", "キー", "密钥", "金鑰", "令牌"];
/// What code and forms put where a value would stand.
const NO_VALUES: [&str; 8] = ["true", "false", "null", "none", "string", "str", "required", "missing"];

pub(super) fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    let unspaced = UNSPACED_PASSWORDS.iter().chain(&UNSPACED_KEYS).filter(|_| !text.is_ascii());
    let names = words(text, b"_-.").chain(unspaced.flat_map(|name| text.match_indices(name)));
    // A variable's use labels nothing.
    names.filter(|(at, _)| !text[..*at].ends_with('$')).filter_map(|(at, name)| {
        let start = at + name.len();
        let after = &text[start..text.floor_char_boundary(start + LONGEST_SECRET_BYTES)];
        let value = if matches!(name, "-u" | "--user") { login(after) } else { value_of(name, after) }?;
        Some(start + value.start..start + value.end)
    })
}

/// curl's `-u name:password`.
fn login(after: &str) -> Option<Range<usize>> {
    let rest = after.strip_prefix(' ')?.trim_start_matches(QUOTES);
    let (user, password) = bare(rest).split_once(':')?;
    let start = after.len() - rest.len() + user.len() + 1;
    (user.starts_with(char::is_alphabetic) && !is_placeholder(password)).then_some(start..start + password.len())
}

fn value_of(name: &str, after: &str) -> Option<Range<usize>> {
    let is_password = names_a_password(name) || UNSPACED_PASSWORDS.contains(&name);
    let is_label = is_password || names_a_credential(name) || UNSPACED_KEYS.contains(&name);
    // The mask itself ends in a name.
    if !is_label || name.ends_with('.') || after.starts_with(']') {
        return None;
    }
    let is_tie = |c: char| c.is_whitespace() || QUOTES.contains(&c) || SIGNS.contains(&c) || TIES.contains(c);
    let rest = after.trim_start_matches(is_tie);
    let opens = |filler: &&&str| rest.get(..filler.len()).is_some_and(|start| start.eq_ignore_ascii_case(filler));
    let rest = FILLERS.iter().find(opens).map_or(rest, |filler| rest[filler.len()..].trim_start_matches(is_tie));
    let tie = &after[..after.len() - rest.len()];

    let is_assigned = tie.contains(SIGNS) && !tie.contains('\n');
    let is_cookie = is_assigned && ends_in(name, &["cookie"]) && bare(rest).contains('=');
    let quote = tie.chars().next_back().filter(|last| is_assigned && QUOTES.contains(last));
    let value = match quote {
        Some(quote) => rest.split(['\n', quote]).next()?.trim_end_matches('\\'),
        None if is_cookie => rest.split(['\n', '\'', '"']).next()?.trim_end(),
        None => bare(rest),
    };
    let is_place = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start)) || value.contains("://");
    let is_no_value = is_place || is_placeholder(value) || NO_VALUES.iter().any(|it| value.eq_ignore_ascii_case(it));
    let ends_the_line = matches!(rest[value.len()..].trim_start_matches(' ').chars().next(), None | Some('\n' | '\r'));
    let is_all_of_it = quote.is_some() || tie == "=" || ends_the_line;
    let is_variable = name.is_ascii() && !name.contains(char::is_lowercase);
    let is_setting = is_assigned && is_all_of_it && (is_password || is_variable || value.len() >= 16);
    let is_odd =
        value.len() >= 6 && !value.split(' ').all(|word| is_ordinary(word) && !word.ends_with(['_', '+', '-']));
    let is_tied = !tie.is_empty() || !name.is_ascii();
    (is_tied && !is_no_value && (is_cookie || is_setting || is_odd)).then_some(tie.len()..tie.len() + value.len())
}

/// Up to a space, a quote, an address's next parameter or a word of a script without spaces, less punctuation.
fn bare(rest: &str) -> &str {
    let ends = |c: char| c.is_whitespace() || QUOTES.contains(&c) || c >= '\u{2e80}';
    let word = &rest[..rest.find(ends).unwrap_or(rest.len())];
    let word = word.split_once('&').filter(|(_, next)| next.contains('=')).map_or(word, |(value, _)| value);
    word[..word.find("</").unwrap_or(word.len())].trim_end_matches([',', ';', ':', '.', ')', '}', ']', '\\', '?'])
}
