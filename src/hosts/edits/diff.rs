//! Shows how files will change, without the secrets that they hold.
//!
//! As with an edit, the masking is done twice, on the text and on the plain value. The text is shown only if nothing is
//! left to hide once it is parsed, so no escape or layout can carry a secret through.

use std::ops::Range;
use std::path::Path;

use serde_json::Value;
use similar::TextDiff;

use crate::hosts::config;
use crate::secrets::{self, MASK, Secrets};

/// A file, with its text before and after. `None` where it does not exist.
pub(super) type Versions<'a> = (&'a Path, [Option<&'a str>; 2]);

/// Has no lines of context, which would only show more of the user's settings.
pub(super) fn masked(files: &[Versions]) -> String {
    // A secret of one file may stand under any name in another.
    let mut known = Secrets::default();
    for (path, texts) in files {
        texts
            .iter()
            .flatten()
            .flat_map(|text| config::parse(path, text))
            .for_each(|mut it| drop(hide(&mut it, &mut known)));
    }
    let diff = |(path, texts): &Versions| {
        let name = path.display().to_string();
        let [from, to] = texts.map(|text| if text.is_some() { name.as_str() } else { "/dev/null" });
        let (note, [old, new]) = match texts.map(|text| as_written(path, text.unwrap_or_default(), &known)) {
            [Some(old), Some(new)] => (String::new(), [old, new]),
            _ => (
                format!("# {name} is shown as JSON here, to hide its secrets; its own layout is kept.\n"),
                texts.map(|text| text.map(|text| as_json(path, text, &known)).unwrap_or_default()),
            ),
        };
        let (old, new) = (secrets::mask(&old), secrets::mask(&new));
        note + &TextDiff::from_lines(&*old, &*new).unified_diff().context_radius(0).header(from, to).to_string()
    };
    files.iter().map(diff).collect()
}

/// `None` if a secret is spelt in a way that we cannot find in the text.
fn as_written(path: &Path, text: &str, known: &Secrets) -> Option<String> {
    let Ok(mut settings) = config::parse(path, text) else {
        let is_code = path.extension().is_some_and(|it| ["py", "js", "mjs", "ts", "md"].iter().any(|code| it == *code));
        return (is_code || text.is_empty()).then(|| known.scrub_known(text));
    };
    let hidden = hide(&mut settings, &mut Secrets::default());
    let spans = hidden.iter().flat_map(|(name, value)| places(text, name, value)).collect();
    let shown = known.scrub_known(&secrets::cover(text, spans));

    // Unquoted, the mask itself would be read as a list.
    let mut read_back = config::parse(path, &shown.replace(MASK, "~~")).ok()?;
    let mut scrubbed = read_back.clone();
    known.scrub_json(&mut scrubbed, Secrets::scrub_known);
    let is_clean = scrubbed == read_back;
    let left = hide(&mut read_back, &mut Secrets::default());
    (is_clean && left.len() == hidden.len() && left.iter().all(|(_, value)| value == "~~")).then_some(shown)
}

fn as_json(path: &Path, text: &str, known: &Secrets) -> String {
    let Ok(mut settings) = config::parse(path, text) else { return "(text that cannot be parsed)\n".to_owned() };
    hide(&mut settings, &mut Secrets::default());
    known.scrub_json(&mut settings, Secrets::scrub);
    format!("{settings:#}\n")
}

/// Where `value` follows `name`. A short value is also a word, which must stay wherever else it stands.
fn places<'a>(text: &'a str, name: &'a str, value: &'a str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(name).filter_map(move |(at, _)| {
        let rest = text[at + name.len()..].trim_start_matches(['"', '\'', ' ', '\t']).strip_prefix([':', '='])?;
        let rest = rest.trim_start();
        let rest = rest.strip_prefix(['"', '\'']).unwrap_or(rest);
        let start = text.len() - rest.len();
        rest.starts_with(value).then_some(start..start + value.len())
    })
}

/// Masks each value of an environment, a set of headers or a credential's name, and returns those with their names.
/// They are noted in `known`, as are the secrets within command lines and addresses.
fn hide(settings: &mut Value, known: &mut Secrets) -> Vec<(String, String)> {
    let mut hidden = Vec::new();
    hide_under("", settings, false, known, &mut hidden);
    hidden
}

fn hide_under(
    name: &str,
    value: &mut Value,
    is_private: bool,
    known: &mut Secrets,
    hidden: &mut Vec<(String, String)>,
) {
    let key = name.to_ascii_lowercase();
    let text = match value {
        // Its keys name skills, such as `github-auth`, and no credentials.
        _ if key == "skilloverrides" => return,
        Value::Object(members) => {
            let is_private = is_private || holds_private_values(&key);
            return members.iter_mut().for_each(|(name, value)| hide_under(name, value, is_private, known, hidden));
        }
        Value::Array(items) => {
            if matches!(key.as_str(), "args" | "command") {
                let words = [""].into_iter().chain(items.iter().filter_map(Value::as_str));
                known.note_arguments(&words.collect::<Vec<_>>());
            }
            let is_private = is_private || holds_private_values(&key);
            return items.iter_mut().for_each(|item| hide_under(name, item, is_private, known, hidden));
        }
        Value::String(text) => text.clone(),
        // A port or a count.
        Value::Number(number) if number.to_string().len() > 5 => number.to_string(),
        _ => return,
    };
    if (is_private || secrets::names_a_credential(name)) && !is_reference(&text) {
        known.note(name, &text);
        hidden.push((name.to_owned(), text));
        *value = MASK.into();
    } else if key.ends_with("url") {
        known.note_address(&text);
    } else if matches!(key.as_str(), "args" | "command") {
        known.note_arguments(&shlex::split(&text).unwrap_or_default());
    }
}

fn holds_private_values(key: &str) -> bool {
    key == "env" || key.ends_with("_env") || key.ends_with("headers") || key.contains("environment")
}

/// Empty, or only `${NAME}`.
fn is_reference(text: &str) -> bool {
    let name = text.trim_start_matches("Bearer ").strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
    text.is_empty() || name.is_some_and(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
}
