//! The rules by which a program finds and names skills.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::entry::Entry;
use crate::files::data::Object;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Dialect {
    /// Every `SKILL.md` at any depth, named by its frontmatter.
    #[default]
    Generic,
}

/// What a walk does with a folder.
pub(crate) enum Descent {
    Enter,
    Pass,
    /// Leave it out, and say why.
    Report(&'static str),
}

impl Dialect {
    /// `depth` is 1 for a folder directly under the source. `in_skill` says that its parent holds a skill.
    pub fn descend(&self, name: &str, _depth: usize, _in_skill: bool) -> Descent {
        match name {
            ".git" | ".hg" | ".svn" | "__pycache__" | "__MACOSX" | ".mypy_cache" | ".pytest_cache" | ".ruff_cache" => {
                Descent::Pass
            }
            "node_modules" | ".venv" | "site-packages" | ".tox" | ".nox" => {
                Descent::Report("holds installed packages; pass it as a source to index it")
            }
            ".archive" | ".archived" | ".trash" | ".Trash" | ".hub" => {
                Descent::Report("holds archived copies; pass it as a source to index it")
            }
            _ => Descent::Enter,
        }
    }

    /// Whether a file in a folder at `depth` (0 is the source itself) is a skill.
    pub fn is_skill_file(&self, name: &str, _depth: usize) -> bool {
        name.eq_ignore_ascii_case("SKILL.md")
    }

    /// Renames or marks a parsed skill as this program would. An error is the reason why it does not load the skill.
    pub fn adapt(&self, _entry: &mut Entry, _frontmatter: &Object, _root: &Path) -> Result<(), String> {
        Ok(())
    }

    /// Whether the loser of a name clash stays reachable under a qualified id.
    pub fn keeps_shadowed(&self) -> bool {
        true
    }

    /// Files beside a skill that [`Dialect::adapt`] reads, and whose change must make the index stale.
    pub fn companions(&self) -> &'static [&'static str] {
        &[]
    }
}
