//! Tables and bullet lists, with a skill to each row or bullet.

use super::lines::{Field, Line, bullet_text, entry, field_of, local_file, own_file_in, text_of, values};
use super::names::{NAME_WORDS, mostly_named};
use crate::files::data::same_key;
use crate::limits;
use crate::source::field_names::{DESCRIPTION, NAME, Names, POINTER, TRIGGERS, is_identifier};
use crate::source::listing::Read;

const SKILL: Names = Names("skill|스킬|スキル|技能|habilidad");

pub(super) struct List {
    pub items: Vec<Read>,
    /// The title of a table's column of names. `None` for bullets.
    pub column: Option<String>,
    /// That column is called "Skill", and holds such names or has a description or path beside it.
    pub is_of_skills: bool,
}

/// Each table, and then all the bullets as one list.
pub(super) fn lists(lines: &[Line]) -> Vec<List> {
    let bullets = Some(List { items: bullets(lines), column: None, is_of_skills: false });
    tables(lines).map(rows).chain([bullets]).flatten().filter(|list| !list.items.is_empty()).collect()
}

/// The bullets and rows, counted before an entry is made of any.
pub(super) fn count(lines: &[Line]) -> usize {
    let bullets = lines.iter().filter(|line| bullet_text(line).is_some()).count();
    bullets.max(tables(lines).map(|table| table.len().saturating_sub(2)).sum())
}

fn tables<'a>(lines: &'a [Line<'a>]) -> impl Iterator<Item = &'a [Line<'a>]> {
    let in_table = |line: &Line| !line.in_code && line.text.contains('|');
    lines.chunk_by(move |a, b| in_table(a) && in_table(b))
}

fn cells(row: &str) -> Vec<String> {
    let row = row.trim().trim_start_matches('|').replace("\\|", "\0");
    row.trim_end_matches('|').split('|').map(|cell| cell.trim().replace('\0', "|")).collect()
}

fn rows(table: &[Line]) -> Option<List> {
    let [header, rule, body @ ..] = table else { return None };
    if !rule.text.chars().all(|c| "|-: \t".contains(c)) {
        return None;
    }
    let titles = cells(header.text);
    let column = |names: &[&str]| names.iter().find_map(|name| titles.iter().position(|t| same_key(t, name)));
    let worded = |names: Names| titles.iter().position(|title| names.has_word_of(title));
    let file = column(POINTER).or(column(&["link"])).or(worded(Names("path|location")));
    let source = column(&["source"]);
    let described = column(DESCRIPTION).or(worded(Names("description")));
    let is_free = |at: &usize| ![file, described].contains(&Some(*at));
    let is_numbering = Names("|no|num").has(&titles[0]) && titles.len() > 2;
    let name = column(NAME).or(worded(SKILL).filter(is_free)).unwrap_or(usize::from(is_numbering));
    let triggers: Vec<usize> = (0..titles.len()).filter(|&at| TRIGGERS.has_word_of(&titles[at])).collect();
    let row = |&row: &Line| {
        let cells = cells(row.text);
        let Some(written) = cells.get(name).filter(|name| !name.is_empty()) else {
            let is_blank = cells.iter().all(String::is_empty);
            return (!is_blank).then(|| (row.number, Err("the row has no name; add one".to_owned())));
        };
        // A source may as well be an author or a repository.
        let is_local = |&at: &usize| cells.get(at).is_some_and(|it| it.trim_matches('`').starts_with(['.', '~', '/']));
        let file = file.or(source.filter(is_local));
        let others = cells.iter().enumerate().filter(|&(at, _)| at != name && Some(at) != file);
        let others = others.filter(|&(at, _)| described.map_or(!is_numbering || at > 0, |only| at == only));
        let description: Vec<&str> = others.map(|(_, cell)| cell.as_str()).collect();
        let whole = titles.iter().zip(&cells).map(|(title, cell)| format!("{title}: {cell}\n")).collect();
        let (mut entry, linked) = entry(written, &description.join("; "), whole, &[]);
        let skill_folder = |path: String| match path.trim_end_matches('/') {
            shared if shared.ends_with("/skills") && entry.id != "skills" => format!("{shared}/{}", entry.id),
            _ => path,
        };
        let in_cell = || local_file(cells.get(file?)?).map(skill_folder);
        let pointer = linked.or_else(in_cell).or_else(|| own_file_in(row.text, &entry.id));
        let apart = triggers.iter().filter(|&&at| described.is_some_and(|described| described != at));
        entry.keywords.extend(apart.filter_map(|&at| cells.get(at).cloned()));
        Some((row.number, Ok((entry, pointer))))
    };
    let items: Vec<Read> = body.iter().filter_map(row).collect();
    let is_explained = SKILL.has(&titles[name]) && (described.or(file).is_some() || !triggers.is_empty());
    let is_of_skills = is_explained || SKILL.has_word_of(&titles[name]) && mostly_named(&items, is_identifier);
    Some(List { items, column: titles.get(name).cloned(), is_of_skills })
}

/// `name: text`, `**name** text` or `[name](file) - text`.
fn named_bullet(text: &str) -> Option<(&str, &str)> {
    let after = |open: &str, close: &str| text.strip_prefix(open)?.find(close).map(|at| at + open.len() + close.len());
    let link_end = after("[", "](").and_then(|at| Some(at + text[at..].find(')')? + 1));
    let separator = || [": ", "：", " — ", " – ", " - "].iter().filter_map(|mark| text.find(mark)).min();
    let end = after("**", "**").or(link_end).or_else(|| after("`", "`")).or_else(separator)?;
    let (name, rest) = text.split_at(end);
    let after_path = rest.trim_start().strip_prefix('(').and_then(|it| it.split_once(')'));
    let is_path = |path: &str| path.trim_end_matches('`').replace('\\', "/").ends_with("/SKILL.md");
    let rest = after_path.filter(|(path, _)| is_path(path)).map_or(rest, |it| it.1);
    let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || ":：—–-".contains(c));
    // In lower case, these are as likely to be skills.
    let is_field = field_of(name).is_some() && !["trigger", "activation"].contains(&name.trim_matches(['*', '`', ':']));
    (name.split_whitespace().count() <= NAME_WORDS && !is_field).then_some((name, rest))
}

fn bullets(lines: &[Line]) -> Vec<Read> {
    let bullet = |group: &[Line]| {
        let (line, under) = (&group[0], &group[1..]);
        let Some((name, first)) = named_bullet(bullet_text(line)?) else {
            return Some((line.number, Err("the bullet has no name; write it as `- name: description`".to_owned())));
        };
        let wrapped = under.iter().map(|line| line.text.trim()).take_while(|text| !text.starts_with(['-', '*']));
        let mut description = [first].into_iter().chain(wrapped).collect::<Vec<_>>().join(" ");
        if description.trim().is_empty() {
            description.extend(values(under, Field::Description).next());
        }
        let (entry, pointer) = entry(name, &description, text_of(group), under);
        let pointer = pointer.or_else(|| own_file_in(&entry.whole, &entry.id));
        Some((line.number, Ok((entry, pointer))))
    };
    lines.chunk_by(|_, next| next.text.starts_with([' ', '\t'])).filter_map(bullet).collect()
}

/// The `<available_skills>` block that installers write into an agent's instructions.
pub(super) fn tagged(content: &str) -> Vec<Read> {
    fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
        Some(text.rsplit_once(&format!("</{tag}>"))?.0.rsplit_once(&format!("<{tag}>"))?.1.trim())
    }
    let is_example = || content.split("<available_skills>").next().is_some_and(|it| it.matches("```").count() % 2 == 1);
    let block = inside(content, "available_skills").filter(|_| !is_example()).unwrap_or_default();
    let skill = |text: &str| {
        let whole = format!("<skill>{}\n", text.trim_end());
        let (entry, _) = entry(inside(text, "name")?, inside(text, "description").unwrap_or_default(), whole, &[]);
        let pointer = inside(text, "location").filter(|path| path.ends_with(".md")).and_then(local_file);
        Some((0, Ok((entry, pointer))))
    };
    block.split("<skill>").skip(1).take(limits::ENTRIES + 1).filter_map(skill).collect()
}
