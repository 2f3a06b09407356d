//! Brings back the MCP servers that installs of version 1 moved behind the gateway, where no guard of the host's sees them.
//!
//! Undoing the manifest's steps gives each server back as it was. This adds what the user has done since.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::spelling::{self, FILTERS};
use crate::hosts::config::{self, Change};
use crate::hosts::edits::Manifest;
use crate::hosts::{HostError, HostHome};

#[derive(Default)]
pub(super) struct Returned {
    /// For each of the host's files.
    pub changes: Vec<(PathBuf, Vec<Change>)>,
    /// The gateway's file, once all that it holds is back.
    pub emptied: Option<PathBuf>,
    pub notes: Vec<String>,
}

fn gateways_file(home: &HostHome) -> PathBuf {
    home.record_folder().join("servers.json")
}

/// The entries among a host's `servers` that run the gateway on that file, however they were edited.
fn gateways<'a>(home: &HostHome, servers: &'a Value) -> impl Iterator<Item = (&'a String, Vec<&'a str>)> {
    let file = gateways_file(home);
    let words = |(name, entry): (&'a String, &'a Value)| {
        (name, [&entry["command"], &entry["args"]].map(config::strings).concat())
    };
    let is_it = move |word: &&str| file == Path::new(word.trim_start_matches("--servers="));
    config::members(servers).map(words).filter(move |(_, words)| words.iter().any(&is_it))
}

/// What a gateway must answer to every call, if `install` wrote its servers' `file`.
#[cfg(feature = "mcp")]
pub(crate) fn refusal(file: &Path) -> Option<String> {
    use crate::hosts::{Environment, Host, InstallRecord};

    let environment = Environment::current().ok()?;
    let owner = |host: Host| {
        let home = HostHome::find(host, environment.clone(), file.parent()?.parent(), None).ok()?;
        let is_its_own = match InstallRecord::of(&home) {
            Some(install) => install.hook.get(2).is_some_and(|id| id == host.id),
            None => home.is_usual(),
        };
        (is_its_own && gateways_file(&home) == file).then_some(home)
    };
    let home = Host::all().find_map(owner)?;
    Some(format!(
        "An earlier skillroute moved these servers behind its gateway, where {}'s own rules do not hold, so it no longer \
         calls them. Ask the user to run `skillroute install {}`, which gives them back, and then to restart.",
        home.host,
        home.as_arguments()
    ))
}

pub(super) fn bring_back(home: &HostHome, manifest: &Manifest) -> Result<Returned, HostError> {
    let (own_file, (file, keys)) = (gateways_file(home), home.host.adapter().servers(home));
    let settings = config::read_or_empty(&file);
    let current = config::at(&settings, keys);
    if gateways(home, current).next().is_none() && (manifest.steps(&own_file).is_empty() || !own_file.exists()) {
        return Ok(Returned::default());
    }
    // Each server as the host had it, as it was moved, and as the gateway has it now.
    let (mut before, mut moved) = (json!({}), json!({}));
    for step in manifest.steps(&file) {
        if let (Change::Remove { .. }, Some(name)) = (&step.change, step.change.keys().last()) {
            before[name] = step.previous.clone().unwrap_or_default();
        }
    }
    for step in manifest.steps(&own_file) {
        if let (Change::Set { value, .. }, Some(name)) = (&step.change, step.change.keys().last()) {
            moved[name] = value.clone();
        }
    }
    let behind = config::read_or_empty(&own_file)["mcpServers"].clone();
    let undone = manifest.user_settings(&file)?;
    let undone = config::at(&undone, keys);
    let path = |name: &str| keys.iter().chain([&name]).map(|key| (*key).to_owned()).collect::<Vec<_>>();

    let (mut changes, mut rules, mut notes) = (Vec::new(), Vec::new(), Vec::new());
    for (name, words) in gateways(home, current) {
        changes.push(Change::Remove { keys: path(name) });
        if words.iter().any(|word| word.starts_with("--deny") || *word == "--read-only") {
            notes.push(format!("The gateway's --deny and --read-only go with it; set such rules in {}.", home.host));
        }
    }
    let names: BTreeSet<&String> = config::members(&before).chain(config::members(&behind)).map(|it| it.0).collect();
    for name in names {
        let now = if behind.is_object() { &behind[name] } else { &moved[name] };
        if behind.is_object() && now.is_null() {
            changes.extend(current[name].is_null().then(|| Change::Remove { keys: path(name) }));
            notes.push(format!("The server {name} stays away, since you removed it from {}.", own_file.display()));
            continue;
        }
        let spelled = |entry: &Value| if entry.is_null() { json!({}) } else { spelling::for_host(home.host, entry) };
        let mut entry = before[name].clone();
        let unedited = if entry.is_null() { json!({}) } else { spelled(&moved[name]) };
        carry_edits(&mut entry, &unedited, &spelled(now));
        // A filter that the install wrote stood for a rule that the host still has.
        let is_users = |key: &&str| now.get(key).is_some_and(|filter| moved[name].get(key) != Some(filter));
        let loses_filter = !spelling::has_filters(home.host) && FILTERS.iter().any(is_users);
        if loses_filter && home.host.id != "claude-code" {
            entry["enabled"] = false.into();
        }
        let is_free = |name: &String| current[name].is_null() || current[name] == entry;
        let others = (2..).map(|number| format!("{name}-{number}")).filter(|other| behind[other].is_null());
        let place = [name.clone()].into_iter().chain(others).find(is_free).unwrap_or_default();
        changes.extend(edits(path(&place), &undone[&place], &entry));
        notes.push(match place == *name {
            true => format!("The server {name} is {}'s own again.", home.host),
            false => {
                format!("The server {name} comes back as {place}, since another has its name. Check your rules for it.")
            }
        });
        if loses_filter && home.host.id == "claude-code" {
            rules.push(Change::add(&["permissions", "ask"], format!("mcp__{place}")));
            notes.push(format!(
                "Its entry cannot hold your filter of tools, so {} will ask before each call.",
                home.host
            ));
        } else if loses_filter {
            notes
                .push("Its entry cannot hold your filter of tools, so it is switched off until you decide.".to_owned());
        }
    }
    let is_unread = !behind.is_object() && own_file.exists();
    notes.extend(is_unread.then(|| format!("{} cannot be read, so any edits in it are not back.", own_file.display())));
    let rules = (!rules.is_empty()).then(|| (home.settings_file(), rules));
    Ok(Returned {
        changes: [(file, changes)].into_iter().chain(rules).collect(),
        emptied: behind.is_object().then_some(own_file),
        notes,
    })
}

/// Makes in `entry` the edits that lead from `old` to `new`.
fn carry_edits(entry: &mut Value, old: &Value, new: &Value) {
    if !entry.is_object() || !new.is_object() {
        return entry.clone_from(new);
    }
    for (key, _) in config::members(old).filter(|(key, _)| new.get(key).is_none()) {
        entry.as_object_mut().map(|members| members.shift_remove(key));
    }
    for (key, value) in config::members(new).filter(|(key, value)| old[key] != **value) {
        carry_edits(&mut entry[key], &old[key], value);
    }
}

/// The smallest changes that turn `old` into `new`, so that the comments around them stay.
fn edits(keys: Vec<String>, old: &Value, new: &Value) -> Vec<Change> {
    let below = |key: &String| [&keys[..], std::slice::from_ref(key)].concat();
    match (old, new) {
        _ if old == new => Vec::new(),
        (Value::Object(old), Value::Object(members)) if !members.is_empty() => {
            let set =
                members.iter().flat_map(|(key, new)| edits(below(key), old.get(key).unwrap_or(&Value::Null), new));
            let gone = old.keys().filter(|key| !members.contains_key(*key));
            set.chain(gone.map(|key| Change::Remove { keys: below(key) })).collect()
        }
        _ => vec![Change::Set { keys, value: new.clone() }],
    }
}
