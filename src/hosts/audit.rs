//! What a host would put into a request made in one folder, and what it has on record as used.

use std::path::Path;

use super::adapter::Listing;
use super::edits::Manifest;
use super::folders::fence_around;
use super::spec::Shrink;
use super::usage::Use;
use super::{Deferral, HostError, HostRegistry, Place, Setup, config};
use crate::context::audit::{Inventory, Layer, Piece};
use crate::entry::Kind;
use crate::index::{self, Counting, Record};
use crate::source::dialect::Dialect;
use crate::source::{self, Source};
use crate::state::host_turn::ListingSizes;
use crate::text::Size;

/// Only the newest are read for what was used.
const MOST_CONVERSATIONS: usize = 500;

/// Reads the host's files and records. It writes nothing, not even an index.
pub(crate) fn inventory(setup: &Setup, folder: &Path) -> Result<Inventory, HostError> {
    let (home, adapter) = (&setup.home, setup.home.host.adapter());
    home.require()?;
    // Settings that cannot be parsed would hide the user's switches.
    Manifest::read(&home.record_folder())?.user_settings(&home.settings_file())?;
    let (registry, deferral) = (HostRegistry::new(setup, Place::at(folder)), adapter.deferral(home, &home.settings()));
    let (file, keys) = adapter.servers(home);
    let settings = config::read_or_empty(&file);
    let is_on = |(_, server): &(&String, &serde_json::Value)| server["enabled"] != false;
    let mut inventory = Inventory {
        project: Some(folder.to_owned()),
        fence: fence_around(folder, &[]),
        customs: home.host.customs,
        has_every_skill: true,
        pinned: registry.discovery.pinned.iter().cloned().collect(),
        servers: config::members(config::at(&settings, keys)).filter(is_on).map(|(name, _)| name.clone()).collect(),
        is_eager: !matches!(deferral, Deferral::On(_)),
        can_defer: matches!(deferral, Deferral::Off(..)),
        install_command: Some(format!("skillroute install {}", home.as_arguments())),
        prices: setup.settings.price,
        ..Inventory::default()
    };
    let mut rules = adapter.rules_files(home, folder);
    rules.sort();
    for file in rules.iter().chain(&registry.discovery.sent_memories).filter(|file| file.is_file()) {
        let allowed = match registry.discovery.sent_memories.contains(file) {
            true => registry.discovery.memory_fence.check(file),
            false => Ok(()),
        };
        if let Err(error) = allowed.and_then(|()| inventory.add_file(file)) {
            inventory.unknown.push(error.to_string());
        }
    }

    // Skills that only we exclude are still in the host's own listing.
    inventory.skills = source::read_all(Kind::Skill, &registry.discovery.skills, &[], &setup.index)?.entries;
    add_listing(&mut inventory, &registry);

    adapter.recorded_request(home, folder).inspect(|body| inventory.use_record(body, !setup.may_shorten()));
    adapter.complete(home, &mut inventory);
    for (layer, bytes) in [Layer::System, Layer::Tools].into_iter().zip(home.host.customs.own_bytes) {
        if inventory.pieces.iter().all(|piece| piece.layer != layer || piece.size.bytes == 0) {
            inventory.pieces.push(Piece::estimated(layer, "built-in, as in the version that we checked", bytes));
        }
    }
    Ok(inventory)
}

fn records_of(inventory: &Inventory) -> Vec<Record> {
    index::records_of(&inventory.skills, &[], Counting::Estimate, &|_| {})
}

fn add_listing(inventory: &mut Inventory, registry: &HostRegistry) {
    let (setup, records) = (registry.setup, records_of(inventory));
    let catalogue = registry.catalogue(&records).filter(|_| setup.may_shorten());
    let Listing { lines, framing_bytes } = registry.listing(&records, catalogue.is_some());
    let left = if catalogue.is_some() { "what routing leaves of " } else { "" };
    let name = format!("{left}{}", Kind::Skill.counted(records.iter().filter(|record| !record.manual).count()));
    // The host may render it otherwise than we expect.
    let mut listing = Piece::new(Layer::Skills, name, lines);
    listing.size.estimated = true;
    inventory.pieces.extend([listing, Piece::estimated(Layer::Skills, "the host's text around them", framing_bytes)]);

    let ListingSizes { native, shrunk, .. } = registry.clone().forecast().standing(&records).0;
    inventory.whole_listing = native.bytes;
    let (bytes, tokens) = (native.bytes.saturating_sub(shrunk.bytes), native.tokens.saturating_sub(shrunk.tokens));
    let priced = HostRegistry::price_of_thirty_turns(inventory.prices, native, shrunk).saved();
    let size = Size { bytes, cl100k: tokens, o200k: tokens, estimated: true };
    inventory.shortening = (catalogue.is_none() && bytes > 0).then_some((size, priced));
    // Without a plugin the catalogue is in a rules file, and is taken from there.
    let catalogue = catalogue.filter(|_| setup.home.host.shrink == Shrink::Plugin);
    inventory.pieces.extend(catalogue.map(|it| Piece::new(Layer::Skills, "skillroute's catalogue", it.text)));
}

/// Adds the skills that the host's settings switch off, which takes a second reading of them all.
pub(crate) fn add_disabled(inventory: &mut Inventory, setup: &Setup, folder: &Path) -> Result<(), HostError> {
    let sources = HostRegistry::new(setup, Place::at(folder)).discovery.skills;
    let unfiltered: Vec<Source> = sources.into_iter().map(|it| Source { dialect: Dialect::Generic, ..it }).collect();
    inventory.note_disabled(source::read_all(Kind::Skill, &unfiltered, &[], &setup.index)?.entries);
    Ok(())
}

/// Adds what the host's records and our ledger show of the use of skills and tools.
pub(crate) fn add_usage(inventory: &mut Inventory, setup: &Setup, folder: &Path) -> Result<(), HostError> {
    let (home, records) = (&setup.home, records_of(inventory));
    let by_name = |(name, _)| Some(Use::Load(name).skill(&records, folder)?.id.clone());
    let counts = home.host.adapter().usage_counts(home).into_iter().filter(|(_, count)| *count > 0);
    inventory.usage.skills.extend(counts.filter_map(by_name));
    inventory.pinned.extend(setup.settings.pin.iter().cloned());
    let chats = home.host.adapter().history(home).inspect_err(|error| inventory.unknown.push(error.to_string()));
    let usage = &mut inventory.usage;
    for chat in chats.into_iter().flatten() {
        let folder = chat.working_folder.as_deref().unwrap_or(folder);
        let loads = chat.turns.iter().flat_map(|turn| &turn.uses).filter_map(|used| used.skill(&records, folder));
        usage.skills.extend(loads.map(|record| record.id.clone()));
        chat.turns.iter().for_each(|turn| usage.note_time(turn.time_ms));
        usage.conversations += usize::from(!chat.turns.is_empty());
        usage.tools.extend(chat.tools);
        if usage.conversations == MOST_CONVERSATIONS {
            break;
        }
    }
    Ok(inventory.add_ledger(&setup.index, Some(home.host.id))?)
}
