//! What a host's requests held before its first install, and how they compare now.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::context::audit::{self, Inventory, Layer};
use crate::error::Result;
use crate::files::Durability;
use crate::hook::balance::Balance;
use crate::hosts::{self, HostError, HostHome, Setup};
use crate::state::stored;

const FILE_NAME: &str = "before.json";
const VERSION: u32 = 1;

/// Names and sizes only.
#[derive(Serialize, Deserialize)]
pub(crate) struct Snapshot {
    /// The project in which it was taken.
    folder: PathBuf,
    /// Of the rules, the memory and the whole listing.
    text_bytes: u64,
    sends_servers: bool,
    skills: BTreeSet<String>,
    /// With the bytes that each took in a request.
    tools: BTreeMap<String, u64>,
    servers: BTreeSet<String>,
}

#[derive(Serialize)]
pub(crate) struct Reachable {
    pub before: usize,
    /// How many of those still are.
    pub now: usize,
    pub gone: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Proof {
    /// Without the conversation itself, but with our hints.
    pub bytes_before: u64,
    pub bytes_now: u64,
    /// Otherwise both lack the schemas of some servers.
    pub is_whole: bool,
    pub skills: Reachable,
    pub tools: Reachable,
    pub servers: Reachable,
}

fn bytes_in(inventory: &Inventory, layers: &[Layer]) -> u64 {
    inventory.pieces.iter().filter(|piece| layers.contains(&piece.layer)).map(|piece| piece.size.bytes).sum()
}

impl Snapshot {
    pub fn of(inventory: &Inventory) -> Snapshot {
        let sent = inventory.pieces.iter().filter_map(|piece| Some((piece.tool.clone()?, piece.size.bytes)));
        let others = inventory.deferred.iter().filter_map(|piece| piece.tool.as_ref()).chain(&inventory.enabled_tools);
        Snapshot {
            folder: inventory.project.clone().unwrap_or_default(),
            text_bytes: bytes_in(inventory, &[Layer::Rules, Layer::Memory, Layer::Profile]) + inventory.whole_listing,
            sends_servers: inventory.sends_servers(),
            skills: inventory.skills.iter().filter(|skill| !skill.manual).map(|skill| skill.id.clone()).collect(),
            tools: others.map(|name| (name.clone(), 0)).chain(sent).collect(),
            servers: inventory.servers.iter().cloned().collect(),
        }
    }

    /// Only the first is kept, until `uninstall`.
    pub fn keep(&self, home: &HostHome) -> Result<()> {
        let file = home.note_file(FILE_NAME);
        if read(home).is_some() { Ok(()) } else { stored::write(&file, VERSION, self, Durability::Cache) }
    }
}

fn read(home: &HostHome) -> Option<Snapshot> {
    stored::read(&home.note_file(FILE_NAME), VERSION, "").ok()?
}

fn reachable<'a>(before: impl ExactSizeIterator<Item = &'a String>, is_there: impl Fn(&String) -> bool) -> Reachable {
    let count = before.len();
    let gone: Vec<String> = before.filter(|name| !is_there(name)).cloned().collect();
    Reachable { before: count, now: count - gone.len(), gone }
}

/// What did not change counts on both sides at today's size, so that a better estimate is not taken for a saving.
pub(crate) fn proof(setup: &Setup, live: Option<&Balance>) -> Result<Option<Proof>, HostError> {
    let Some(before) = read(&setup.home) else { return Ok(None) };
    let inventory = hosts::audit::inventory(setup, &before.folder)?;
    let now = Snapshot::of(&inventory);
    let tools = reachable(before.tools.keys(), |name| now.tools.contains_key(name));
    let size_before = |name: &String| before.tools.get(name).copied().unwrap_or_default();
    let held_back = inventory.deferred.iter().filter(|_| before.sends_servers && !now.sends_servers);
    // Some hosts record only the name of a tool that they hold back.
    let held_back =
        held_back.map(|it| if it.size.bytes > 0 { it.size.bytes } else { it.tool.as_ref().map_or(0, size_before) });
    let held_back = held_back.sum::<u64>().saturating_sub(audit::search_tools().size.bytes);
    let saved = live.filter(|it| it.prompts > 0).map_or(0, |it| it.net_saving.bytes / it.prompts as i64);
    let unchanged = bytes_in(&inventory, &[Layer::Tools, Layer::System]);
    Ok(Some(Proof {
        bytes_before: unchanged + before.text_bytes + held_back + tools.gone.iter().map(size_before).sum::<u64>(),
        bytes_now: (unchanged + now.text_bytes).saturating_add_signed(-saved),
        is_whole: inventory.is_whole(),
        skills: reachable(before.skills.iter(), |name| now.skills.contains(name)),
        servers: reachable(before.servers.iter(), |name| now.servers.contains(name)),
        tools,
    }))
}
