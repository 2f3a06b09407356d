//! What a host's settings forbid of its MCP servers. Such a rule names the server, so it cannot reach behind the gateway.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::config;
use super::folders::{main_checkout, project_folders};
use super::servers::Rule;
use super::site::Site;

/// The folders whose settings hold in any of `folders`.
fn projects_of(folders: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let around = |folder: PathBuf| -> Vec<PathBuf> {
        project_folders(&folder).map(Path::to_owned).chain(main_checkout(&folder)).collect()
    };
    folders.into_iter().flat_map(around).collect::<BTreeSet<_>>().into_iter().collect()
}

impl Site {
    /// The project in `folder`, and every other that the host remembers.
    pub(super) fn known_projects(&self, folder: &Path) -> Vec<PathBuf> {
        projects_of(self.host.adapter().projects(self).into_iter().chain([folder.to_owned()]))
    }

    /// The rules that hold in `folder` for servers behind the gateway: written after the move, or in a project seen since.
    pub(super) fn bypassed_rules(&self, folder: &Path) -> Vec<Rule> {
        let moved = config::read_or_empty(&self.servers_file());
        let names: Vec<&str> = config::members(&moved["mcpServers"]).map(|(name, _)| name.as_str()).collect();
        if names.is_empty() {
            return Vec::new();
        }
        let is_filtered = |rule: &Rule| {
            let filter = config::strings(&moved["mcpServers"][&rule.server]["excludeTools"]);
            rule.tool.as_deref().is_some_and(|tool| filter.contains(&tool))
        };
        let mut rules = self.host.adapter().rules(self, &projects_of([folder.to_owned()]), &names);
        rules.retain(|rule| !is_filtered(rule));
        rules
    }
}

/// What a gateway must deny in `folder` if `install` wrote its `servers` file. It cannot ask, so it denies that too.
#[cfg(feature = "mcp")]
pub(crate) fn forbidden_tools(servers: &Path, folder: &Path) -> Vec<String> {
    let owner = super::Host::all().find_map(|host| {
        let site = Site::find(host, super::Environment::current().ok()?, servers.parent()?.parent(), None).ok()?;
        let is_its_own = |wiring: super::Wiring| wiring.hook.get(2).is_some_and(|id| id == host.id);
        (site.servers_file() == servers && site.wiring().is_some_and(is_its_own)).then_some(site)
    });
    let pattern = |rule: Rule| {
        // Hosts turn a tool's punctuation into `_`.
        let tool = rule.tool.map_or_else(|| "*".to_owned(), |tool| tool.replace('_', "*"));
        format!("{}/{tool}", rule.server.replace(['/', ','], "*"))
    };
    owner.into_iter().flat_map(|site| site.bypassed_rules(folder)).map(pattern).collect()
}
