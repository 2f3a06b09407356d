//! What a tool call says about skills. Hooks and past transcripts name the same tools.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::config;
use super::spec::Tools;
use crate::index::Record;

/// Something that the agent did with skills or memories.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Use {
    /// Loaded a skill by name.
    Load(String),
    /// Read a `SKILL.md` by its path.
    Read(PathBuf),
    /// Read another Markdown file, which may be a memory.
    Note(PathBuf),
    /// Loaded a memory by its id.
    Memory(String),
    /// Searched again in mid-turn.
    Find(String),
    /// Printed the whole listing.
    List,
}

impl Use {
    /// The skill that this loaded, if it is one of `records`. A relative path starts from `folder`.
    pub fn skill<'a>(&self, records: &'a [Record], folder: &Path) -> Option<&'a Record> {
        let find = |test: &dyn Fn(&Record) -> bool| records.iter().find(|record| test(record));
        match self {
            // Some hosts also load by the frontmatter's name, or by the path of the folder.
            Use::Load(name) => find(&|record| record.id == *name)
                .or_else(|| find(&|record| record.name() == name))
                .or_else(|| find(&|record| record.file().parent().is_some_and(|own| own.ends_with(name)))),
            Use::Read(path) => {
                let from_home = path.strip_prefix("~").or_else(|_| path.strip_prefix("$HOME"));
                let real = dunce::canonicalize(folder.join(path)).ok();
                find(&|record| match from_home {
                    Ok(rest) => record.file().ends_with(rest),
                    Err(_) => real.is_some() && dunce::canonicalize(record.file()).ok() == real,
                })
            }
            Use::Note(_) | Use::Memory(_) | Use::Find(_) | Use::List => None,
        }
    }
}

pub(crate) fn uses(tools: &Tools, tool: &str, input: &Value) -> Vec<Use> {
    let is = |names: &[&str]| names.contains(&tool);
    let text = |keys: &[&str]| keys.iter().find_map(|key| input[key].as_str()).filter(|text| !text.is_empty());
    let found = match () {
        // With a file, it reads one of the skill's own resources.
        _ if is(tools.load) && text(&["file_path"]).is_none() => {
            text(&["skill", "name", "id"]).map(|name| Use::Load(name.trim_start_matches('/').to_owned()))
        }
        _ if is(tools.list) => Some(Use::List),
        _ if is(tools.read) => text(&["file_path", "filePath", "path"]).and_then(|path| {
            skill_file(path).or_else(|| path.to_ascii_lowercase().ends_with(".md").then(|| Use::Note(path.into())))
        }),
        _ if is(tools.shell) => {
            let command = [&input["command"], &input["cmd"]].map(config::strings).concat();
            let scripted = text(&["code", "command"]).into_iter().flat_map(script_loads);
            return command.into_iter().flat_map(command_uses).chain(scripted).collect();
        }
        _ => None,
    };
    found.into_iter().collect()
}

fn skill_file(path: &str) -> Option<Use> {
    path.rsplit(['/', '\\']).next()?.eq_ignore_ascii_case("SKILL.md").then(|| Use::Read(path.into()))
}

/// Where the model calls tools from JavaScript, it loads with `skills.read("NAME")`.
fn script_loads(code: &str) -> impl Iterator<Item = Use> {
    let names = code.split("skills.read(").skip(1).filter_map(|rest| rest.strip_prefix(QUOTES)?.split(QUOTES).next());
    names.map(|name| Use::Load(name.to_owned()))
}

const QUOTES: [char; 3] = ['"', '\'', '`'];
/// Programs that print a file. Listing, searching or editing a skill is not loading it.
const READERS: [&str; 10] = ["cat", "sed", "head", "tail", "less", "more", "bat", "nl", "type", "get-content"];

fn command_uses(command: &str) -> Vec<Use> {
    if !command.contains("skillroute") && !command.to_ascii_lowercase().contains("skill.md") {
        return Vec::new();
    }
    let command = if cfg!(windows) { command.replace('\\', "/") } else { command.to_owned() };
    let mut found = Vec::new();
    for words in simple_commands(&command).into_iter().filter_map(shlex::split) {
        let Some((program, arguments)) = words.split_first() else { continue };
        let program = program.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
        if program.starts_with("skillroute") {
            found.extend(own_command(arguments));
        } else if READERS.contains(&program.as_str()) && !arguments.iter().any(|word| word == "-i" || word == ">") {
            found.extend(arguments.iter().filter_map(|word| skill_file(word)));
        }
    }
    found
}

/// Cuts a command line at the separators outside quotes.
fn simple_commands(line: &str) -> Vec<&str> {
    let (mut quote, mut escaped) = (None, false);
    let is_separator = |c: char| {
        match (std::mem::take(&mut escaped), quote, c) {
            (true, ..) => {}
            (_, None | Some('"'), '\\') => escaped = true,
            (_, None, '"' | '\'') => quote = Some(c),
            (_, Some(open), _) if open == c => quote = None,
            (_, None, ';' | '&' | '|' | '\n') => return true,
            _ => {}
        }
        false
    };
    line.split(is_separator).collect()
}

fn own_command(arguments: &[String]) -> Option<Use> {
    let words: Vec<&str> = arguments.iter().map(String::as_str).take_while(|word| !word.contains('>')).collect();
    let after = &words[words.iter().position(|word| *word == "skills")?..];
    match &after[after.iter().position(|word| ["find", "list", "load", "memory"].contains(word))?..] {
        ["find", query @ ..] if !query.is_empty() => Some(Use::Find(query.join(" "))),
        ["list", ..] => Some(Use::List),
        ["load", id] => Some(Use::Load((*id).to_owned())),
        ["memory", id] => Some(Use::Memory((*id).to_owned())),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shell_commands_count_only_when_they_read_a_skill() {
        let read = || vec![Use::Read("/a b/kiln/SKILL.md".into())];
        let cases = [
            ("cd x && sed -n '1,200p' '/a b/kiln/SKILL.md' | head", read()),
            ("cat /a\\ b/kiln/SKILL.md; ls", read()),
            ("ls /a/kiln/SKILL.md; git add kiln/SKILL.md; sed -i s/a/b/ kiln/SKILL.md", vec![]),
            ("cat > kiln/SKILL.md; echo 'x; cat kiln/SKILL.md'", vec![]),
            ("/bin/skillroute skills codex find 'fire; glaze' pots 2>&1", vec![Use::Find("fire; glaze pots".into())]),
            ("skillroute skills gemini --home /h load kiln", vec![Use::Load("kiln".into())]),
            ("skillroute skills gemini load kiln notes.md", vec![]),
        ];
        for (command, expected) in cases {
            assert_eq!(command_uses(command), expected, "{command}");
        }
    }
}
