//! Which tools the gateway offers. A tool that is withheld is neither listed nor callable.

use serde::{Deserialize, Serialize};

use super::config::Server;
use super::{Options, warn};
use crate::settings::matches_pattern;

/// The user's rules for all servers. A pattern names an id or a tool, and `*` in it stands for any text.
#[derive(Debug, Default)]
pub(super) struct Policy {
    pub deny: Vec<String>,
    pub pin: Vec<String>,
    /// Offer only the tools that their servers mark `readOnlyHint`.
    pub read_only: bool,
}

/// Why a tool is not offered.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub(super) enum Withheld {
    #[error("it is denied by the user's settings")]
    Denied,
    #[error("it is denied by its server's filter in the servers file")]
    Filtered,
    #[error("the gateway is in read-only mode, and the tool is not marked read-only")]
    MayWrite,
}

impl Policy {
    /// Joins the settings and the flags. In a flag a server's name stands for all its tools; in the settings it does
    /// not, since they also name skills, and a skill is often called after the server that it explains.
    pub(super) fn new(options: &Options, servers: &[Server]) -> Self {
        let is_server = |pattern: &String| servers.iter().any(|server| server.name == *pattern);
        let join = |flags: &[String], settings: &[String]| {
            let flags = flags.iter().flat_map(|flag| flag.split(',')).map(|flag| flag.trim().to_owned());
            let flags = flags.map(|flag| if is_server(&flag) { format!("{flag}/*") } else { flag });
            flags.chain(settings.iter().cloned()).collect()
        };
        let settings = &options.settings;
        for name in settings.exclude.iter().filter(|pattern| is_server(pattern)) {
            warn(&format!("`exclude` has \"{name}\", which does not deny that server's tools; \"{name}/*\" would"));
        }
        let has_owner = |owner| servers.iter().any(|server| matches_pattern(owner, &server.name));
        for pattern in options.deny.iter().chain(&options.pin) {
            if let Some((owner, _)) = pattern.split_once('/').filter(|(owner, _)| !has_owner(*owner)) {
                warn(&format!("the pattern \"{pattern}\" names no enabled server; check the spelling of `{owner}`"));
            }
        }
        Self {
            deny: join(&options.deny, &settings.exclude),
            pin: join(&options.pin, &settings.pin),
            read_only: options.read_only || settings.gateway.read_only,
        }
    }

    /// Whether a pattern covers every id of this server, so that it need never start.
    pub(super) fn denies_server(&self, server: &str) -> bool {
        self.deny.iter().any(|pattern| pattern.ends_with('*') && matches_pattern(pattern, &format!("{server}/")))
    }

    /// What can be said from a tool's name alone, without starting its server.
    pub(super) fn withholds_by_name(&self, server: &Server, tool: &str) -> Option<Withheld> {
        let named = |filter: &String| filter_names(filter, tool);
        if any_names(&self.deny, &server.name, tool) {
            Some(Withheld::Denied)
        } else if server.exclude.iter().any(named)
            || server.include.as_ref().is_some_and(|only| !only.iter().any(named))
        {
            Some(Withheld::Filtered)
        } else {
            None
        }
    }

    /// A misspelt rule would leave its tool callable without a word.
    pub(super) fn warn_of_idle_rules<'a>(&self, server: &Server, tools: impl Iterator<Item = &'a String> + Clone) {
        let own = self.deny.iter().filter_map(|pattern| pattern.strip_prefix(&server.name)?.strip_prefix('/'));
        for rule in own.chain(server.exclude.iter().map(String::as_str)) {
            if !tools.clone().any(|tool| filter_names(rule, tool)) {
                warn(&format!("server `{}` has no tool \"{rule}\" to deny; check the spelling", server.name));
            }
        }
    }

    pub(super) fn withholds(&self, server: &Server, tool: &str, marked_read_only: bool) -> Option<Withheld> {
        self.withholds_by_name(server, tool).or((self.read_only && !marked_read_only).then_some(Withheld::MayWrite))
    }

    pub(super) fn pins(&self, server: &str, tool: &str) -> bool {
        any_names(&self.pin, server, tool)
    }

    /// Whether a pin could name one of this server's tools.
    pub(super) fn may_pin_from(&self, server: &str) -> bool {
        self.pin.iter().any(|pattern| pattern.split_once('/').is_none_or(|(owner, _)| matches_pattern(owner, server)))
    }
}

/// Gemini CLI lets a filter carry a signature, as in `read_file(path)`.
fn filter_names(filter: &str, tool: &str) -> bool {
    matches_pattern(filter, tool) || filter.split_once('(').is_some_and(|(name, _)| name == tool)
}

fn any_names(patterns: &[String], server: &str, tool: &str) -> bool {
    let (id, as_shown) = (format!("{server}/{tool}"), format!("{server}__{tool}"));
    // People copy a name as a host shows it.
    let is_copied =
        |pattern: &str| pattern.contains("__") && matches_pattern(pattern.trim_start_matches("mcp__"), &as_shown);
    patterns.iter().any(|pattern| matches_pattern(pattern, &id) || matches_pattern(pattern, tool) || is_copied(pattern))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_names_an_id_or_a_tool() {
        let names = |pattern: &str| any_names(&[pattern.to_owned()], "barn", "count_sheep");
        assert!(
            ["barn/count_sheep", "barn/*", "count_sheep", "*/count_*", "c*t*p", "*", "mcp__barn__count_sheep"]
                .into_iter()
                .all(names)
        );
        assert!(!["barn", "mill/*", "count", "barn/count", "count_sheep*p", ""].into_iter().any(names));
    }
}
