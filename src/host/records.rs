//! What `install` did, when its records are damaged or gone: from their spare copy, or else from the host's own files.

use std::path::Path;

use serde_json::Value;

use super::carrier;
use super::config::{self, Change, Step};
use super::edits::{Manifest, Wanted};
use super::error::HostError;
use super::servers::{self, GATEWAY, Servers};
use super::site::Site;
use super::spec::Shrink;
use super::wiring::{self, Wiring, flag_in};
use crate::entry::Kind;
use crate::source::dialect::Dialect;
use crate::state::remembered;

/// A server with no other settings than these is written alike in most hosts and in the gateway's file.
const PLAIN_KEYS: [&str; 4] = ["command", "args", "env", "cwd"];

impl Site {
    /// `None` where `install` has not run.
    pub fn wiring(&self) -> Option<Wiring> {
        Wiring::read(self).or_else(|| {
            let manifest = Manifest::read(&self.record_folder()).unwrap_or_default();
            manifest.text_of(&self.wiring_file()).and_then(Wiring::parse).or_else(|| self.traced_wiring(&manifest))
        })
    }

    /// What an installed site has lost, for the user to be told.
    pub fn faults(&self, wiring: &Wiring) -> Vec<String> {
        let (folder, servers) = (self.record_folder(), self.servers_file());
        let has_lost_servers = wiring.tools
            && !config::read_or_empty(&servers)["mcpServers"].is_object()
            && Manifest::read(&folder).is_ok_and(|manifest| manifest.covers(&servers));
        let lost = [
            Wiring::read(self).is_none().then(|| self.wiring_file()),
            Manifest::damaged_in(&folder),
            has_lost_servers.then_some(servers),
        ];
        let lost: Vec<String> = lost.iter().flatten().map(|file| file.display().to_string()).collect();
        let repair = format!("run `skillroute install {}` to repair that", self.as_arguments());
        let records = (!lost.is_empty()).then(|| format!("{}: damaged or missing; {repair}", lost.join(", ")));
        let index = (!wiring.index.exists()).then(|| {
            format!(
                "{} is gone, with its ledger and any settings in it; the index is made anew",
                wiring.index.display()
            )
        });
        records.into_iter().chain(index).collect()
    }

    /// Where no copy of it is left, all that the host's files hold of ours.
    pub(super) fn manifest(&self) -> Result<Manifest, HostError> {
        let mut manifest = Manifest::read(&self.record_folder())?;
        let Some(wiring) = manifest.is_empty().then(|| self.wiring()).flatten() else { return Ok(manifest) };
        let servers = self.host.adapter().servers(self, &manifest, &[]);
        manifest.adopt_file(&self.wiring_file());
        if let Ok(servers) = servers
            && let Some(gateway) = self.gateway_in(&servers)
            && let Some(mut steps) = self.moves(&mut manifest, &servers)
        {
            let changes = servers.changes.iter().cloned().chain([Change::set(&servers.keys_of(GATEWAY), gateway)]);
            steps.extend(changes.map(|change| Step::assumed(change, None)));
            manifest.adopt_steps(&servers.file, steps);
        }
        for wanted in self.host.adapter().wire(self, &wiring) {
            match wanted {
                Wanted::Whole(path, _) => manifest.adopt_file(&path),
                Wanted::Shared(..) => {}
                Wanted::Settings(path, changes) => {
                    manifest.adopt_steps(&path, changes.into_iter().map(|it| Step::assumed(it, None)).collect())
                }
            }
        }
        Ok(manifest)
    }

    fn traced_wiring(&self, manifest: &Manifest) -> Option<Wiring> {
        let traces = self.host.adapter().traces(self);
        let hook = traces.hook.filter(|_| traces.is_installed)?;
        let index = flag_in(&hook, "--index")?;
        let mut shrunk = traces.hidden;
        if !manifest.is_empty() {
            let added = manifest.additions();
            shrunk.retain(|id| added.contains(id.as_str()));
        } else if self.host.shrink == Shrink::Disable {
            // To take the user's entry for ours would switch a skill back on.
            let users = self.hidden_before(&index);
            shrunk.retain(|id| users.as_ref().is_some_and(|users| !users.contains(id)));
        }
        shrunk.sort();
        let program = hook.first()?;
        Some(Wiring {
            version: wiring::VERSION,
            mode: traces.mode,
            config: flag_in(&hook, "--config"),
            skills_command: traces.approved.unwrap_or_else(|| wiring::skills_command(self, program)),
            tools: manifest.covers(&self.servers_file()),
            has_catalogue: carrier::read(self.host, &self.host.adapter().carrier(self)).is_some(),
            index,
            hook,
            shrunk,
            ..Wiring::default()
        })
    }

    /// What the user had switched off when `install` last told the index folder of this site's sources.
    fn hidden_before(&self, index: &Path) -> Option<Vec<String>> {
        let sources = remembered::recipes(index).ok()?.remove(&Kind::Skill)?.sources;
        match sources.into_iter().find(|source| source.path.starts_with(&self.folder))?.dialect {
            Dialect::Host(_, hidden) => Some(hidden.names),
            Dialect::Generic => None,
        }
    }

    fn gateway_in(&self, servers: &Servers) -> Option<Value> {
        let entry = servers.entry_in(&config::read_or_empty(&servers.file), GATEWAY)?.clone();
        let words = [&entry["command"], &entry["args"]].map(config::strings).concat();
        let is_ours = words.into_iter().any(|word| self.servers_file() == Path::new(word));
        is_ours.then_some(entry)
    }

    /// The removals of the moved servers from the host's file. `None` if one cannot be put back with its filters, so that the
    /// gateway must stay.
    fn moves(&self, manifest: &mut Manifest, servers: &Servers) -> Option<Vec<Step>> {
        let backups: Vec<Value> =
            manifest.every_backup().filter_map(|text| config::parse(&servers.file, &text).ok()).collect();
        let (moved, mut is_edited) = (config::read_or_empty(&self.servers_file()), false);
        let step = |(name, entry): (&String, &Value)| {
            let is_plain =
                !servers.joins_command() && config::members(entry).all(|(key, _)| PLAIN_KEYS.contains(&key.as_str()));
            let written =
                backups.iter().find_map(|backup| servers.entry_in(backup, name)).or(is_plain.then_some(entry))?;
            let moved_as = if servers.joins_command() { servers::split_command(written) } else { written.clone() };
            is_edited |= PLAIN_KEYS.iter().chain(&["url", "headers"]).any(|key| entry[key] != moved_as[key]);
            Some(Step::assumed(Change::remove(&servers.keys_of(name)), Some(written.clone())))
        };
        let steps: Vec<Step> = config::members(&moved["mcpServers"]).map(step).collect::<Option<_>>()?;
        if !is_edited && !steps.is_empty() {
            manifest.adopt_file(&self.servers_file());
        }
        Some(steps)
    }
}
