//! Credentials that show by themselves, whatever stands before them.

use std::ops::Range;

use super::{is_placeholder, words};

/// Nothing else starts so, and eight more characters make a key.
const SURE_PREFIXES: &[&str] = &[
    "sk-ant-",
    "sk-proj-",
    "sk-svcacct-",
    "sk-or-v1-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "rk_test_",
    "whsec_",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "glrt-",
    "xoxb-",
    "xoxp-",
    "xoxa-",
    "xoxr-",
    "xoxs-",
    "xoxc-",
    "xapp-1-",
    "AIza",
    "GOCSPX-",
    "ya29.",
    "pypi-Ag",
    "dckr_pat_",
    "shpat_",
    "shpss_",
    "dop_v1_",
    "lin_api_",
    "sntrys_",
    "sb_secret_",
    "AGE-SECRET-KEY-",
    "ATATT3",
    "lsv2_",
    "tskey-",
];
/// Names start so too, and it takes an unbroken run to make a key.
const PREFIXES: &[&str] = &[
    "sk-", "sk_", "hf_", "npm_", "gsk_", "xai-", "pplx-", "r8_", "nvapi-", "tvly-", "ntn_", "secret_", "sbp_", "figd_",
    "glsa_", "pcsk_", "fc-", "key-", "dapi", "hvs.", "SG.",
];
/// Whoever has the rest of such an address may post to it.
const WEBHOOKS: [&str; 3] = ["hooks.slack.com/services/", "discord.com/api/webhooks/", "api.telegram.org/bot"];

pub(super) fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    let keys = words(text, b"_-.").filter(|(_, word)| word.len() >= 12).filter_map(|(at, word)| {
        let word = word.trim_end_matches('.');
        key_in(word, &text[..at]).map(|start| at + start..at + word.len())
    });
    let random = words(text, b"+/_-").filter(|(_, word)| is_random(word)).map(|(at, word)| at..at + word.len());
    let addresses = text.match_indices("://").filter_map(|(at, _)| in_address(text, at + 3));
    keys.chain(random).chain(addresses).chain(private_keys(text))
}

/// Where a key starts in `word`. It may follow a joining mark, or an escape such as `\n` or `%3D`.
fn key_in(word: &str, before: &str) -> Option<usize> {
    let escape = if before.ends_with('\\') { 1 } else { 2 * usize::from(before.ends_with('%')) };
    let joints = word.match_indices(['_', '-', '.']).map(|(at, _)| at + 1).take(8);
    [0, escape].into_iter().chain(joints).find(|&start| word.get(start..).is_some_and(is_key))
}

fn is_key(word: &str) -> bool {
    let after = |prefixes: &[&str]| prefixes.iter().find_map(|prefix| word.strip_prefix(prefix));
    let is_unbroken = |run: &str| {
        let has_digit = run.contains(|c: char| c.is_ascii_digit());
        run.len() >= 24 || run.len() >= 16 && has_digit
    };
    let is_aws = |rest: &str| rest.len() == 16 && rest.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit());
    let is_jwt = word.starts_with("eyJ") && word.len() >= 24 && word.contains('.');
    is_jwt
        || after(SURE_PREFIXES).is_some_and(|rest| rest.len() >= 8)
        || after(PREFIXES).is_some_and(|rest| rest.split(['_', '-', '.']).any(is_unbroken))
        || after(&["AKIA", "ASIA"]).is_some_and(is_aws)
}

/// Random base64 changes between capitals, small letters and digits at most characters. Names and paths seldom do, and
/// a hash has letters of one case.
fn is_random(word: &str) -> bool {
    let class = |byte: &u8| [byte.is_ascii_uppercase(), byte.is_ascii_lowercase(), byte.is_ascii_digit()];
    let count = |which: usize| word.bytes().filter(|byte| class(byte)[which]).count();
    let changes = || word.as_bytes().windows(2).filter(|pair| class(&pair[0]) != class(&pair[1])).count();
    word.len() >= 32
        && !word.starts_with('/')
        && word.matches(['/', '-', '_']).count() <= word.len() / 12
        && count(0).min(count(1)) >= word.len() / 5
        && count(2) >= 2
        && 2 * changes() >= word.len()
}

/// The password of the address whose host or user starts at `start`, or the secret part of a webhook.
fn in_address(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start..text.floor_char_boundary(start + 1024)];
    let address = rest.split(|c: char| c.is_whitespace() || "\"'`<>".contains(c)).next()?;
    let secret = match WEBHOOKS.iter().find(|hook| address.starts_with(**hook)) {
        Some(hook) => hook.len()..address.len(),
        None => {
            // A password is often pasted with its `@`, `/` or `#` unescaped.
            let first = address.find('@')?;
            let ends: &[char] = if address[..first].contains(':') { &['?', ','] } else { &['/', '?', ','] };
            let end = first + address[first..].split(ends).next()?.rfind('@')?;
            let (user, password) = address[..end].split_once(':').unwrap_or(("", &address[..end]));
            let is_port = password.split_once(['/', '?']).is_some_and(|(port, _)| port.parse::<u16>().is_ok());
            let is_name = password.len() == end && (password.contains(['/', '?']) || !looks_like_a_key(password));
            if is_port || is_name || user.contains(['/', '?', '[']) && user != super::MASK {
                return None;
            }
            end - password.len()..end
        }
    };
    (!is_placeholder(&address[secret.clone()])).then(|| start + secret.start..start + secret.end)
}

/// An unbroken run of twenty letters and digits. A commit's hash is one too, so this is not enough by itself.
pub(super) fn looks_like_a_key(value: &str) -> bool {
    words(value, b"").any(|(_, run)| {
        run.len() >= 20 && run.contains(|c: char| c.is_ascii_digit()) && run.contains(char::is_alphabetic)
    })
}

/// A block that was cut short runs to the end of the text.
fn private_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    text.match_indices("-----BEGIN ").filter_map(move |(start, opening)| {
        let (title, body) = text[start + opening.len()..].split_once("-----")?;
        if start < end || !title.contains("PRIVATE KEY") {
            return None;
        }
        let after = body.split_once("-----END ").and_then(|(_, closing)| closing.split_once("-----"));
        end = text.len() - after.map_or(0, |(_, after)| after.len());
        Some(start..end)
    })
}
