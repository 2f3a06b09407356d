//! A registry written in Markdown, with a skill to each table row, bullet or heading.

use super::item::Read;
use super::{frontmatter, skill};
use crate::entry::Entry;
use crate::files::data::{Syntax, same_key};
use crate::limits;

/// A name is a few words; a longer start of a bullet is a sentence.
const NAME_WORDS: usize = 6;

#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    text: &'a str,
    in_code: bool,
}

/// Reads the file in each of the three styles. Rows or bullets win when they are what the headings merely group.
pub fn items(content: &str) -> Result<Vec<Read>, Syntax> {
    let lines = lines_of(content);
    let sections = sections(&lines);
    let described = sections.iter().filter(|section| section.has_prose).count();
    let are_described = described >= 2 && 2 * described > sections.len();
    if sections.len() > limits::ENTRIES || !are_described && count_listed(&lines) > limits::ENTRIES {
        return Err(Syntax::too_many_items());
    }
    let headings_are_skills = are_described && !sections.iter().all(Section::is_list);
    let listed: Vec<Read> =
        if headings_are_skills { Vec::new() } else { rows(&lines).into_iter().chain(bullets(&lines)).collect() };
    if listed.is_empty() {
        return Ok(sections.iter().map(Section::read).collect());
    }
    let problem = "this section has no bullet or row, where the others' entries are; write it as `- name: description`";
    let is_bare = |section: &&Section| rows(section.lines).is_empty() && bullets(section.lines).is_empty();
    let passed_over = sections.iter().filter(|section| section.has_prose && sections.len() > 1).filter(is_bare);
    Ok(listed
        .into_iter()
        .chain(passed_over.map(|section| (section.lines[0].number, Err(problem.to_owned()))))
        .collect())
}

/// The bullets and rows, counted before an entry is made of any.
fn count_listed(lines: &[Line]) -> usize {
    let bullets = lines.iter().filter(|line| bullet_text(line).is_some()).count();
    bullets.max(tables(lines).map(|table| table.len().saturating_sub(2)).sum())
}

fn tables<'a>(lines: &'a [Line<'a>]) -> impl Iterator<Item = &'a [Line<'a>]> {
    let in_table = |line: &Line| !line.in_code && line.text.contains('|');
    lines.chunk_by(move |a, b| in_table(a) && in_table(b))
}

fn lines_of(content: &str) -> Vec<Line<'_>> {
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

fn entry(line: Line, name: &str, description: &str, whole: String, pointer: Option<String>) -> Read {
    let (name, linked) = plain_name(name);
    let description = description.trim().to_owned();
    let entry = Entry { id: name.clone(), name, description, body: whole.clone(), whole, ..Entry::default() };
    (line.number, Ok((entry, linked.or(pointer))))
}

/// A name without its emphasis, and the local file that it links to.
fn plain_name(written: &str) -> (String, Option<String>) {
    let bare = |text: &str| text.trim_matches(|c: char| c.is_whitespace() || "*`:".contains(c)).to_owned();
    let written = bare(written);
    match written.strip_prefix('[').and_then(|link| link.split_once("](")) {
        Some((name, target)) => (bare(name), local_file(target.split(')').next().unwrap_or_default())),
        None => (written, None),
    }
}

fn local_file(target: &str) -> Option<String> {
    let target = target.trim().trim_matches(['`', '<', '>']);
    let target = target.rsplit_once("](").map_or(target, |(_, link)| link.trim_end_matches(')'));
    let target = target.split('#').next().unwrap_or_default();
    (!target.is_empty() && !target.contains("://")).then(|| target.replace("%20", " "))
}

fn cells(row: &str) -> Vec<String> {
    let row = row.trim().trim_start_matches('|').replace("\\|", "\0");
    row.trim_end_matches('|').split('|').map(|cell| cell.trim().replace('\0', "|")).collect()
}

fn rows(lines: &[Line]) -> Vec<Read> {
    let mut items = Vec::new();
    for table in tables(lines) {
        let [header, rule, body @ ..] = table else { continue };
        if !rule.text.chars().all(|c| "|-: \t".contains(c)) {
            continue;
        }
        let titles = cells(header.text);
        let column = |names: &[&str]| names.iter().find_map(|name| titles.iter().position(|t| same_key(t, name)));
        let name = column(&["id", "name", "skill", "스킬", "이름", "名前", "スキル", "名称", "技能"]).unwrap_or(0);
        let file = column(&["path", "file", "location", "link", "경로", "パス", "路径"]);
        let described = column(&["description", "summary", "purpose", "설명", "説明", "描述", "说明"]);
        for &row in body {
            let cells = cells(row.text);
            let others = cells.iter().enumerate().filter(|&(at, _)| at != name && Some(at) != file);
            let description: Vec<&str> =
                others.filter(|&(at, _)| described.is_none_or(|only| at == only)).map(|(_, c)| c.as_str()).collect();
            let whole = titles.iter().zip(&cells).map(|(title, cell)| format!("{title}: {cell}\n")).collect();
            let pointer = file.and_then(|at| local_file(cells.get(at)?));
            match cells.get(name).filter(|name| !name.is_empty()) {
                Some(name) => items.push(entry(row, name, &description.join("; "), whole, pointer)),
                None if cells.iter().all(String::is_empty) => {}
                None => items.push((row.number, Err("the row has no name; add one".to_owned()))),
            }
        }
    }
    items
}

fn bullet_text<'a>(line: &Line<'a>) -> Option<&'a str> {
    let after_number = line.text.trim_start_matches(|c: char| c.is_ascii_digit());
    let numbered = after_number.strip_prefix(['.', ')']).filter(|_| after_number.len() < line.text.len());
    let text = numbered.or_else(|| line.text.strip_prefix(['-', '*', '+', '•']))?;
    (!line.in_code && text.starts_with([' ', '\t'])).then(|| text.trim())
}

/// `name: text`, `**name** text` or `[name](file) - text`.
fn named_bullet(text: &str) -> Option<(&str, &str)> {
    let after = |open: &str, close: &str| text.strip_prefix(open)?.find(close).map(|at| at + open.len() + close.len());
    let link_end = after("[", "](").and_then(|at| Some(at + text[at..].find(')')? + 1));
    let separator = || [": ", "：", " — ", " – ", " - "].iter().filter_map(|mark| text.find(mark)).min();
    let end = after("**", "**").or(link_end).or_else(|| after("`", "`")).or_else(separator)?;
    let (name, rest) = text.split_at(end);
    let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || ":：—–-".contains(c));
    (name.split_whitespace().count() <= NAME_WORDS && field_name(name).is_none()).then_some((name, rest))
}

fn bullets(lines: &[Line]) -> Vec<Read> {
    let mut items = Vec::new();
    let mut any_named = false;
    for group in lines.chunk_by(|_, next| next.text.starts_with([' ', '\t'])) {
        let Some(text) = bullet_text(&group[0]) else { continue };
        let Some((name, first)) = named_bullet(text) else {
            items.push((group[0].number, Err("the bullet has no name; write it as `- name: description`".to_owned())));
            continue;
        };
        any_named = true;
        let wrapped = group[1..].iter().map(|line| line.text.trim()).take_while(|text| !text.starts_with(['-', '*']));
        let description = [first].into_iter().chain(wrapped).collect::<Vec<_>>().join(" ");
        items.push(entry(group[0], name, &description, text_of(group), pointer_in(&group[1..])));
    }
    if any_named { items } else { Vec::new() }
}

fn text_of(lines: &[Line]) -> String {
    lines.iter().map(|line| line.text).collect::<Vec<_>>().join("\n").trim_end().to_owned() + "\n"
}

/// The field that a line such as `- **Path:** x` sets.
fn field_name(label: &str) -> Option<&'static str> {
    let names = ["description", "path", "file", "location", "triggers", "keywords", "tags", "when_to_use"];
    names.into_iter().find(|name| same_key(label, name))
}

fn field_in<'a>(lines: &[Line<'a>], names: &[&str]) -> Option<&'a str> {
    lines.iter().filter(|line| !line.in_code).find_map(|line| {
        let (label, value) = line.text.split_once(':')?;
        names.contains(&field_name(label)?).then(|| value.trim_start_matches('*').trim())
    })
}

fn pointer_in(lines: &[Line]) -> Option<String> {
    local_file(field_in(lines, &["path", "file", "location"])?)
}

fn heading<'a>(line: &Line<'a>) -> Option<(usize, &'a str)> {
    let title = line.text.trim_start_matches('#');
    let level = line.text.len() - title.len();
    (!line.in_code && (1..=6).contains(&level) && title.starts_with([' ', '\t'])).then(|| (level, title.trim()))
}

struct Section<'a> {
    lines: &'a [Line<'a>],
    has_prose: bool,
}

/// The sections at the heading level that names skills: the first that repeats and is more than a grouping.
fn sections<'a>(lines: &'a [Line<'a>]) -> Vec<Section<'a>> {
    let at_level = |level: usize| -> Vec<Section<'a>> {
        let groups = lines.chunk_by(|_, next| heading(next).is_none_or(|(found, _)| found > level));
        groups.filter(|group| heading(&group[0]).is_some_and(|(found, _)| found == level)).map(Section::new).collect()
    };
    let used = lines.iter().filter_map(heading).fold(0u8, |used, (level, _)| used | (1 << level));
    let levels: Vec<Vec<Section>> = (1..=6).filter(|level| used & (1 << level) != 0).map(at_level).collect();
    let names_skills = |sections: &Vec<Section>| {
        sections.len() > 1 && 2 * sections.iter().filter(|section| section.has_prose).count() > sections.len()
    };
    let chosen = levels.iter().position(names_skills).unwrap_or(levels.len().saturating_sub(1));
    levels.into_iter().nth(chosen).unwrap_or_default()
}

impl<'a> Section<'a> {
    fn new(lines: &'a [Line<'a>]) -> Self {
        let own = &lines[1..][..lines[1..].iter().take_while(|line| heading(line).is_none()).count()];
        let first = own.iter().find(|line| !line.text.trim().is_empty());
        let opens_with_prose = first.is_some_and(|line| bullet_text(line).is_none() && !line.text.starts_with('|'));
        Section { lines, has_prose: opens_with_prose || field_in(own, &["description"]).is_some() }
    }

    /// A category with a word of introduction: it holds skills as named bullets or rows.
    fn is_list(&self) -> bool {
        let bullets = bullets(self.lines);
        !rows(self.lines).is_empty() || (bullets.len() > 1 && bullets.iter().all(|(_, item)| item.is_ok()))
    }

    fn read(&self) -> Read {
        let title = heading(&self.lines[0]).map_or("", |(_, title)| title);
        let unnumbered = title.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(". ").unwrap_or(title);
        let under = &self.lines[1..];
        let prose: Vec<Line> = under
            .iter()
            .filter(|line| field_in(std::slice::from_ref(line), &["path", "file"]).is_none())
            .copied()
            .collect();
        let description = field_in(under, &["description"]).map(str::to_owned);
        let description = description.unwrap_or_else(|| skill::first_paragraph(&text_of(&prose)));
        let mut read = entry(self.lines[0], unnumbered, &description, text_of(self.lines), pointer_in(under));
        if let (_, Ok((entry, _))) = &mut read {
            let lists = ["triggers", "keywords", "tags", "when_to_use"];
            entry.keywords.extend(lists.iter().filter_map(|name| field_in(under, &[name])).map(str::to_owned));
        }
        read
    }
}
