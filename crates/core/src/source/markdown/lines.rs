//! The lines of a Markdown registry, and what one line can say: a heading, a bullet, a name or a field.

use crate::entry::Entry;
use crate::files::data::same_key;
use crate::source::field_names::{DESCRIPTION, Names, POINTER};
use crate::source::frontmatter;

const TRIGGER_LABELS: Names = Names(
    "triggers|trigger|keywords|tags|whentouse|usewhen|activation|triggerphrases|트리거|키워드|トリガー|触发|触发词|触发条件|关键词",
);

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
    pub in_code: bool,
}

pub(super) fn lines_of(content: &str) -> Vec<Line<'_>> {
    let body = frontmatter::parse(content).body;
    let skipped = content[..content.len() - body.len()].lines().count();
    let mut in_code = false;
    let line = |(index, text): (usize, _)| {
        let is_fence = ["```", "~~~"].iter().any(|fence| str::trim_start(text).starts_with(fence));
        in_code ^= is_fence;
        Line { number: skipped + index + 1, text, in_code: in_code || is_fence }
    };
    body.lines().enumerate().map(line).collect()
}

pub(super) fn text_of(lines: &[Line]) -> String {
    lines.iter().map(|line| line.text).collect::<Vec<_>>().join("\n").trim_end().to_owned() + "\n"
}

pub(super) fn heading<'a>(line: &Line<'a>) -> Option<(usize, &'a str)> {
    let title = line.text.trim_start_matches('#');
    let level = line.text.len() - title.len();
    (!line.in_code && (1..=6).contains(&level) && title.starts_with([' ', '\t'])).then(|| (level, title.trim()))
}

pub(super) fn bullet_text<'a>(line: &Line<'a>) -> Option<&'a str> {
    let after_number = line.text.trim_start_matches(|c: char| c.is_ascii_digit());
    let numbered = after_number.strip_prefix(['.', ')']).filter(|_| after_number.len() < line.text.len());
    let text = numbered.or_else(|| line.text.strip_prefix(['-', '*', '+', '•']))?;
    (!line.in_code && text.starts_with([' ', '\t'])).then(|| text.trim())
}

/// A heading with its own lines, up to the next heading of any level.
pub(super) struct Part<'a> {
    pub lines: &'a [Line<'a>],
    /// Empty for the file's title, and before any heading.
    pub name: String,
    /// The names of the headings over it, the outermost first.
    pub above: Vec<String>,
}

/// The file's title, which is its only heading of the first level, and its parts.
pub(super) fn parts<'a>(lines: &'a [Line<'a>]) -> (&'a str, Vec<Part<'a>>) {
    let mut headings = lines.iter().filter_map(heading);
    let title = headings.next().filter(|(level, _)| *level == 1 && headings.all(|(level, _)| level > 1));
    let mut open: Vec<(usize, String)> = Vec::new();
    let part = |lines: &'a [Line<'a>]| {
        let own = heading(&lines[0]).filter(|&own| Some(own) != title);
        open.retain(|(level, _)| own.is_some_and(|(own, _)| *level < own));
        let above = open.iter().map(|(_, name)| name.clone()).collect();
        let name = own.map(|(_, title)| plain_name(unnumbered(title)).0).unwrap_or_default();
        // Every part below repeats it.
        open.extend(own.map(|(level, _)| (level, crate::text::start_of(&name, 80).to_owned())));
        Part { lines, name, above }
    };
    (title.map_or("", |(_, title)| title), lines.chunk_by(|_, next| heading(next).is_none()).map(part).collect())
}

pub(super) fn unnumbered(title: &str) -> &str {
    title.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(". ").unwrap_or(title)
}

/// A name without its emphasis, and the local file that it links to.
pub(super) fn plain_name(written: &str) -> (String, Option<String>) {
    let bare = |text: &str| text.trim_matches(|c: char| c.is_whitespace() || "*`:".contains(c)).to_owned();
    let written = bare(written);
    match written.strip_prefix('[').and_then(|link| link.split_once("](")) {
        Some((name, target)) => (bare(name), local_file(target.split(')').next().unwrap_or_default())),
        None => (written, None),
    }
}

pub(super) fn local_file(target: &str) -> Option<String> {
    let target = target.trim().trim_matches(['`', '<', '>']);
    let target = target.rsplit_once("](").map_or(target, |(_, link)| link.trim_end_matches(')'));
    let target = target.trim_start_matches("file://").split('#').next().unwrap_or_default();
    (target.contains(char::is_alphanumeric) && !target.contains("://")).then(|| target.replace("%20", " "))
}

/// A path to `NAME/SKILL.md` anywhere in a text.
pub(super) fn own_file_in(text: &str, name: &str) -> Option<String> {
    let ending = format!("{name}/SKILL.md");
    let text = text.replace('\\', "/");
    let words = text.split(|c: char| c.is_whitespace() || "()[]<>`|\"".contains(c));
    words
        .filter(|word| word.strip_suffix(&ending).is_some_and(|it| it.is_empty() || it.ends_with('/')))
        .filter_map(local_file)
        .next_back()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Description,
    Pointer,
    Trigger,
}

/// The field that a label such as `- **Path:**` stands for.
pub(super) fn field_of(label: &str) -> Option<Field> {
    let is_among = |names: &[&str]| names.iter().any(|name| same_key(label, name));
    match label {
        _ if label.len() > 40 => None,
        // A skill may be called `summary`.
        _ if is_among(&DESCRIPTION[..1]) || !label.is_ascii() && is_among(DESCRIPTION) => Some(Field::Description),
        _ if is_among(POINTER) => Some(Field::Pointer),
        _ => TRIGGER_LABELS.has(label).then_some(Field::Trigger),
    }
}

/// The field that a line gives, and its value.
pub(super) fn labelled<'a>(line: &Line<'a>) -> Option<(Field, &'a str)> {
    let (label, value) = line.text.split_once([':', '：'])?;
    Some((field_of(label)?, value.trim_start_matches('*').trim()))
}

/// The values that lines give to a field.
pub(super) fn values<'a>(lines: &'a [Line<'a>], field: Field) -> impl Iterator<Item = &'a str> {
    let given = lines.iter().filter(|line| !line.in_code).filter_map(labelled);
    given.filter_map(move |(found, value)| (found == field).then_some(value))
}

/// An entry, and the file that it points to. Its fields, such as its path, may stand on the lines `under` its name.
pub(super) fn entry(name: &str, description: &str, whole: String, under: &[Line]) -> (Entry, Option<String>) {
    let (name, linked) = plain_name(name);
    let keywords = values(under, Field::Trigger).filter(|it| !it.is_empty()).map(str::to_owned).collect();
    let description = description.trim().to_owned();
    let entry = Entry { id: name.clone(), name, description, keywords, body: whole.clone(), whole, ..Entry::default() };
    (entry, linked.or_else(|| local_file(values(under, Field::Pointer).next()?)))
}
