//! What a host would put into a request made in one folder, and what it has on record as used.

use std::path::Path;

use super::adapter::Listing;
use super::folders::fence_around;
use super::usage::Use;
use super::wiring::Mode;
use super::{HostError, Place, Setup, Site};
use crate::context::audit::{Inventory, Layer, Piece};
use crate::entry::Kind;
use crate::index::{self, Counting, Record};
use crate::source::dialect::Dialect;
use crate::source::{self, Source};
use crate::state::host_turn::TextSize;
use crate::text::Size;

/// Reads the host's files and records. It writes nothing, not even an index.
pub(crate) fn inventory(setup: &Setup, folder: &Path) -> Result<Inventory, HostError> {
    let (site, adapter) = (&setup.site, setup.site.host.adapter());
    site.require()?;
    let library = setup.library(Place::at(folder));
    let servers = site.manifest().and_then(|manifest| adapter.servers(site, &manifest, &[]));
    let mut inventory = Inventory {
        project: Some(folder.to_owned()),
        fence: fence_around(folder, &[]),
        customs: site.host.customs,
        has_every_skill: true,
        pinned: library.discovery.pinned.iter().cloned().collect(),
        unsized_toolsets: servers.iter().flat_map(|all| &all.found).map(|it| format!("server {}", it.name)).collect(),
        unseen: Some(format!(
            "{}'s own instructions, and any tool schemas not listed above; --request shows them",
            site.host
        )),
        ..Inventory::default()
    };
    let mut rules = adapter.rules_files(site, folder);
    rules.sort();
    for file in rules.iter().chain(&library.discovery.sent_memories).filter(|file| file.is_file()) {
        let allowed = match library.discovery.sent_memories.contains(file) {
            true => library.discovery.memory_fence.check(file),
            false => Ok(()),
        };
        if let Err(error) = allowed.and_then(|()| inventory.add_file(file)) {
            inventory.unknown.push(error.to_string());
        }
    }

    adapter.complete(site, &mut inventory);

    let sources = &library.discovery.skills;
    // Skills that only we exclude are still in the host's own listing.
    inventory.skills = source::read_all(Kind::Skill, sources, &[], &setup.index)?.entries;
    let unfiltered: Vec<Source> = sources.iter().map(|it| Source { dialect: Dialect::Generic, ..it.clone() }).collect();
    let installed = source::read_all(Kind::Skill, &unfiltered, &[], &setup.index)?.entries;
    inventory.note_disabled(installed);

    let records = index::records_of(&inventory.skills, &[], Counting::Estimate, &|_| {});
    let is_live = setup.wiring.as_ref().is_some_and(|wiring| wiring.mode == Mode::Live);
    // Without a plugin the catalogue is in a rules file, and counted there.
    let catalogue = (is_live && library.has_plugin && library.has_catalogue).then(|| library.catalogue(&records));
    let Listing { lines, framing_bytes } =
        library.listing_beside(catalogue.as_ref().map_or("", |it| &it.text), &records, is_live);
    let TextSize { bytes, tokens } = TextSize::of_english(framing_bytes);
    let framing = Size { bytes, cl100k: tokens, o200k: tokens, estimated: true };
    let left = if is_live { "what routing leaves of " } else { "" };
    inventory.pieces.push(Piece::new(
        Layer::Skills,
        format!("{left}{}", Kind::Skill.counted(records.iter().filter(|record| !record.manual).count())),
        lines,
    ));
    inventory.pieces.push(Piece::of_size(Layer::Skills, "the host's text around them", framing));
    inventory.pieces.extend(catalogue.map(|it| Piece::of_size(Layer::Skills, "skillroute's catalogue", it.size)));

    add_usage(&mut inventory, site, &records, folder);
    Ok(inventory)
}

fn add_usage(inventory: &mut Inventory, site: &Site, records: &[Record], folder: &Path) {
    let usage = &mut inventory.usage;
    let counts = site.host.adapter().usage_counts(site);
    usage.has_skill_record = !counts.is_empty();
    let by_name = |(name, _)| Some(Use::Load(name).skill(records, folder)?.id.clone());
    usage.skills.extend(counts.into_iter().filter(|(_, count)| *count > 0).filter_map(by_name));
    let chats = match site.host.adapter().history(site) {
        Ok(chats) => chats,
        Err(error) => return inventory.unknown.push(error.to_string()),
    };
    for chat in chats {
        let folder = chat.working_folder.as_deref().unwrap_or(folder);
        let loads = chat.turns.iter().flat_map(|turn| &turn.uses).filter_map(|used| used.skill(records, folder));
        usage.skills.extend(loads.map(|record| record.id.clone()));
        usage.conversations += usize::from(!chat.turns.is_empty());
        usage.tools.extend(chat.tools);
    }
}
