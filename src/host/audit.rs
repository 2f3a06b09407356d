//! What a host would put into a request made in one folder, and what it has on record as used.

use std::path::Path;

use serde_json::Value;

use super::usage::Use;
use super::wiring::Mode;
use super::{Host, HostError, Listing, Place, Setup, Site, config};
use crate::context::audit::{Ceiling, Inventory, Layer, Piece};
use crate::entry::Kind;
use crate::index::{self, Counting, Record};
use crate::source::dialect::Dialect;
use crate::source::{self, Source};
use crate::state::host_turn::TextSize;
use crate::text::Size;

/// The toolsets that Hermes sends without any key or extra: bytes, o200k and cl100k tokens, as captured from 0.19.0.
const HERMES_TOOLSETS: [(&str, [u64; 3]); 11] = [
    ("clarify", [1_919, 428, 426]),
    ("code_execution", [2_388, 581, 577]),
    ("cronjob", [7_816, 1_773, 1_770]),
    ("delegation", [5_919, 1_274, 1_273]),
    ("file", [5_730, 1_270, 1_245]),
    ("memory", [2_766, 602, 599]),
    ("session_search", [5_814, 1_319, 1_317]),
    ("skills", [5_239, 1_113, 1_116]),
    ("terminal", [6_769, 1_468, 1_470]),
    ("todo", [1_322, 295, 289]),
    ("vision", [903, 191, 190]),
];

/// Reads the host's files and records. It writes nothing, not even an index.
pub(crate) fn inventory(setup: &Setup, folder: &Path) -> Result<Inventory, HostError> {
    let site = &setup.site;
    site.require()?;
    let library = setup.library(Place::at(folder));
    let mut inventory = Inventory {
        project: Some(folder.to_owned()),
        is_hermes: site.host == Host::Hermes,
        has_every_skill: true,
        pinned: library.discovery.pinned.iter().cloned().collect(),
        unsized_toolsets: site.server_names().iter().map(|name| format!("server {name}")).collect(),
        unseen: Some(format!(
            "{}'s own instructions, and any tool schemas not listed above; --request shows them",
            site.host
        )),
        ..Inventory::default()
    };
    let memories = library.discovery.sent_memories.iter().filter(|file| file.is_file());
    for file in site.rules_files(folder).iter().chain(memories) {
        if let Err(error) = inventory.add_file(file) {
            inventory.unknown.push(error.to_string());
        }
    }

    if matches!(site.host, Host::ClaudeCode | Host::Gemini) {
        inventory.add_imports();
    }

    let sources = &library.discovery.skills;
    // Skills that only we exclude are still in the host's own listing.
    inventory.skills = source::read_all(Kind::Skill, sources, &[], &setup.index)?.entries;
    let unfiltered: Vec<Source> = sources.iter().map(|it| Source { dialect: Dialect::Generic, ..it.clone() }).collect();
    let installed = source::read_all(Kind::Skill, &unfiltered, &[], &setup.index)?.entries;
    inventory.note_disabled(installed);

    let records = index::records_of(&inventory.skills, &[], Counting::Estimate, &|_| {});
    let is_live = setup.wiring.as_ref().is_some_and(|wiring| wiring.mode == Mode::Live);
    let Listing { lines, framing_bytes } = library.listing(&records, is_live);
    let TextSize { bytes, tokens } = TextSize::of_english(framing_bytes);
    let framing = Size { bytes, cl100k: tokens, o200k: tokens, estimated: true };
    let left = if is_live { "what routing leaves of " } else { "" };
    inventory.pieces.push(Piece::new(
        Layer::Skills,
        format!("{left}{}", Kind::Skill.counted(records.iter().filter(|record| !record.manual).count())),
        lines,
    ));
    inventory.pieces.push(Piece::of_size(Layer::Skills, "the host's text around them", framing));

    add_usage(&mut inventory, site, &records, folder);
    if site.host == Host::Hermes {
        let settings = site.settings();
        inventory.pieces.extend(hermes_toolsets(&settings));
        inventory.ceiling = hermes_ceiling(&settings);
    }
    Ok(inventory)
}

fn add_usage(inventory: &mut Inventory, site: &Site, records: &[Record], folder: &Path) {
    let usage = &mut inventory.usage;
    let counts = site.usage_counts().unwrap_or_default();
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

/// The toolsets of the command line, as far as we know their contents.
fn hermes_toolsets(settings: &Value) -> impl Iterator<Item = Piece> {
    let chosen = &settings["platform_toolsets"]["cli"];
    let is_chosen = move |name: &str| {
        chosen.is_null() || config::strings(chosen).iter().any(|it| *it == name || it.starts_with("hermes-"))
    };
    let disabled = config::strings(&settings["agent"]["disabled_toolsets"]);
    let piece = |(name, [bytes, o200k, cl100k]): (&str, [u64; 3])| {
        Piece::of_size(Layer::Tools, format!("toolset {name}"), Size { bytes, cl100k, o200k, estimated: true })
    };
    HERMES_TOOLSETS.into_iter().filter(move |(name, _)| is_chosen(name) && !disabled.contains(name)).map(piece)
}

/// Hermes raises the threshold to 0.75 in a context under 512,000 tokens.
fn hermes_ceiling(settings: &Value) -> Ceiling {
    let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.replace([',', '_'], "").parse().ok());
    let context_length = number(&settings["model"]["context_length"]).map(|length| length as u64);
    let threshold = match number(&settings["compression"]["threshold"]).unwrap_or(0.5) {
        _ if settings["compression"]["enabled"] == false => 1.0,
        written if context_length.is_none_or(|length| length < 512_000) => written.max(0.75),
        written => written,
    };
    Ceiling { context_length, threshold: Some(threshold) }
}
