//! A capsule's Markdown: its sections, its pointers, and the part that an agent is handed.

use std::path::{Path, PathBuf};

use super::pointer::{self, Pointer};
use crate::error::{Error, Result};
use crate::files::data::text_field;
use crate::source::frontmatter;
use crate::text::Cues;
use crate::{files, text};

pub(super) const VERSION: u64 = 1;
/// In o200k tokens.
pub(super) const DEFAULT_BUDGET: u64 = 800;
const FILE_BYTES: u64 = 1 << 20;
const POINTERS: usize = 200;
pub(super) const OUTDATED_MARK: &str = "> OUTDATED:";

pub(super) const DECISIONS: &str = "Decisions";
const SOURCES: &str = "Sources";
/// Each section with the words that its heading may hold. One heading may serve two.
const SECTIONS: [(&str, Cues); 6] = [
    ("Goal", Cues("goal*|objective*|purpose|목표|目標|目标|目的")),
    ("Done when", Cues("done|acceptance|완료|完了|完成")),
    (DECISIONS, Cues("decision*|결정|決定|决定|决策")),
    ("Status", Cues("status|state|progress|상태|현황|状況|状態|現状|状态|现状")),
    (SOURCES, Cues("source*|pointer*|reference*|출처|원본|참고|出典|資料|参照|来源|资料")),
    ("Next action", Cues("next|다음|次の|下一步")),
];

pub(super) struct Capsule {
    pub path: PathBuf,
    /// The whole file.
    pub lines: Vec<String>,
    /// The same lines, with the frontmatter, comments and our own mark blanked.
    visible: Vec<String>,
    pub body_start: usize,
    pub budget: u64,
}

impl Capsule {
    pub fn read(path: &Path) -> Result<Capsule> {
        let content = files::read_text(path, FILE_BYTES)?;
        let document = frontmatter::parse(&content);
        let number = |key: &str, default: u64| {
            let Some(written) = text_field(&document.fields, &[key]) else { return Ok(default) };
            let digits = written.trim_end_matches("tokens").trim().trim_end_matches(".0").replace([',', '_'], "");
            let problem = format!("`{key}: {written}` is not a whole number; write `{key}: {default}`");
            digits.parse().map_err(|_| Error::invalid(path, None, problem))
        };
        let (version, budget) = (number("capsule", VERSION)?, number("budget", DEFAULT_BUDGET)?);
        if version > VERSION {
            return Err(Error::invalid(path, None, format!("has format version {version}; upgrade skillroute")));
        }
        let lines: Vec<String> = content.lines().map(str::to_owned).collect();
        let body_start = lines.len().saturating_sub(document.body.lines().count());
        let mut in_comment = false;
        let visible = lines.iter().enumerate().map(|(at, line)| {
            let is_hidden = at < body_start || line.trim_start().starts_with(OUTDATED_MARK);
            if is_hidden { String::new() } else { without_comments(line, &mut in_comment) }
        });
        let capsule = Capsule { path: path.to_owned(), visible: visible.collect(), lines, body_start, budget };
        if capsule.pointers().len() > POINTERS {
            return Err(Error::invalid(path, None, format!("points to over {POINTERS} sources; keep the main ones")));
        }
        Ok(capsule)
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new("."))
    }

    /// The level and text of the heading on a line: `## Goal`, `**Goal**`, or `Goal` underlined.
    fn heading(&self, at: usize) -> Option<(usize, &str)> {
        let line = self.visible[at].trim();
        let title = line.trim_start_matches('#');
        let under = self.visible.get(at + 1).map_or("", |next| next.trim());
        let is_rule = |mark| under.len() >= 3 && under.trim_matches(mark).is_empty();
        match line.len() - title.len() {
            0 if line.is_empty() || bullet(line).is_some() => None,
            0 if is_rule('=') => Some((1, line)),
            0 if is_rule('-') => Some((2, line)),
            0 => Some((7, line.strip_prefix("**")?.trim_end_matches(':').strip_suffix("**")?)),
            level => Some((level, title)),
        }
    }

    /// The numbered lines of text under the headings of a section.
    pub fn section(&self, name: &str) -> Vec<(usize, &str)> {
        let is_its = |title| SECTIONS.iter().any(|(section, cues)| *section == name && cues.are_in(title));
        let is_known = |title| SECTIONS.iter().any(|(_, cues)| cues.are_in(title));
        let headings = || (0..self.visible.len()).filter_map(|at| self.heading(at));
        // The title names the project, which may well be called "next" or "status-page".
        let has_title = headings().filter(|(level, _)| *level == 1).count() == 1;
        let (mut open, mut in_code, mut lines) = (None, false, Vec::new());
        for (at, line) in self.visible.iter().enumerate() {
            in_code ^= line.trim_start().starts_with("```");
            match self.heading(at).filter(|_| !in_code) {
                Some((1, _)) if has_title => open = None,
                Some((level, title)) if open.is_none_or(|above| level <= above) || (level < 7 && is_known(title)) => {
                    open = is_its(title).then_some(level);
                }
                None if open.is_some() && line.contains(char::is_alphanumeric) => lines.push((at, line.as_str())),
                _ => {}
            }
        }
        lines
    }

    /// Those that are absent or empty.
    pub fn missing_sections(&self) -> Vec<&'static str> {
        SECTIONS.iter().map(|(name, _)| *name).filter(|name| self.section(name).is_empty()).collect()
    }

    pub fn pointers(&self) -> Vec<Pointer> {
        let pointer = |(at, line): (usize, &str)| match bullet(line) {
            Some(item) => Pointer::parse(at, item),
            None => Pointer::parse(at, line).filter(|pointer| pointer.hash.is_some()),
        };
        self.section(SOURCES).into_iter().filter_map(pointer).collect()
    }

    /// What an agent is handed. A hash would cost it 40 tokens and tell it nothing.
    pub fn body(&self) -> String {
        let mut lines = self.visible.clone();
        for pointer in self.pointers() {
            lines[pointer.line] = pointer::restamped(&lines[pointer.line], "");
        }
        lines.iter().map(|line| line.trim_end()).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
    }
}

pub(super) fn bullet(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] = if after_number.len() < line.len() { &['.', ')'] } else { &['-', '*', '+', '•', '–'] };
    after_number.strip_prefix(marks).filter(|item| item.starts_with(char::is_whitespace)).map(str::trim)
}

fn without_comments(mut line: &str, in_comment: &mut bool) -> String {
    let mut kept = String::new();
    while let Some((before, after)) = line.split_once(if *in_comment { "-->" } else { "<!--" }) {
        if !*in_comment {
            kept += before;
        }
        (line, *in_comment) = (after, !*in_comment);
    }
    if *in_comment { kept } else { kept + line }
}

pub(super) fn outdated_notice(changed: &[String]) -> String {
    let names = text::one_line(&changed.join(", "));
    format!("{OUTDATED_MARK} these sources changed after this was written, and they win: {names}")
}
