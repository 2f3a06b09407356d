//! What else a host puts into a request, and what it records of use, for `audit` to read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Host, Site, children, config, project_folders};

impl Site {
    /// The files of standing instructions that go into every request made in `folder`.
    pub fn rules_files(&self, folder: &Path) -> Vec<PathBuf> {
        let first_of =
            |folder: &Path, names: &[&str]| names.iter().map(|name| folder.join(name)).find(|file| file.is_file());
        let own = [self.folder.as_path()].into_iter();
        let mut files: Vec<PathBuf> = match self.host {
            Host::Hermes => {
                let project = project_folders(folder).find_map(|above| first_of(above, &[".hermes.md", "HERMES.md"]));
                let project = project.or_else(|| {
                    first_of(folder, &["AGENTS.md", "agents.md", "CLAUDE.md", "claude.md", ".cursorrules"])
                });
                [self.folder.join("SOUL.md")].into_iter().chain(project).collect()
            }
            Host::ClaudeCode => {
                let names = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];
                let written = own.chain(folder.ancestors()).flat_map(|above| names.map(|name| above.join(name)));
                let rules = [self.folder.join("rules"), folder.join(".claude/rules")]
                    .into_iter()
                    .flat_map(|rules| children(&rules));
                written
                    .chain(rules.filter(|file| file.extension().is_some_and(|extension| extension == "md")))
                    .collect()
            }
            Host::Codex => own
                .chain(project_folders(folder))
                .filter_map(|above| first_of(above, &["AGENTS.override.md", "AGENTS.md"]))
                .collect(),
            Host::Gemini => {
                let settings = self.settings();
                let names = Some(config::strings(&settings["context"]["fileName"])).filter(|names| !names.is_empty());
                let names = names.unwrap_or_else(|| vec!["GEMINI.md"]);
                own.chain(project_folders(folder)).flat_map(|above| names.iter().map(|name| above.join(name))).collect()
            }
        };
        files.retain(|file| file.is_file());
        files.sort();
        files.dedup();
        files
    }

    /// How often the host has seen each skill used. `None` where it keeps no such record.
    pub fn usage_counts(&self) -> Option<BTreeMap<String, u64>> {
        let (records, count) = match self.host {
            Host::Hermes => (config::read_or_empty(&self.folder.join("skills/.usage.json")), "use_count"),
            Host::ClaudeCode => {
                (config::read_or_empty(&super::claude_code::state_file(self))["skillUsage"].clone(), "usageCount")
            }
            Host::Codex | Host::Gemini => return None,
        };
        Some(
            records.as_object()?.iter().map(|(id, record)| (id.clone(), record[count].as_u64().unwrap_or(0))).collect(),
        )
    }

    /// The MCP servers that the user has set up.
    pub fn server_names(&self) -> Vec<String> {
        let servers = super::Manifest::read(&self.record_folder())
            .and_then(|manifest| self.host.adapter().servers(self, &manifest));
        servers.into_iter().flat_map(|servers| servers.found).map(|server| server.name).collect()
    }
}
