//! Where an agent's fixed input goes, and what could be trimmed. An audit only reads.

mod amount;
mod comparison;
mod finding;
mod inventory;
mod levers;
mod listing;
mod markers;
mod piece;
mod references;
mod request;
mod similar;
mod tools;
mod unused;
mod waste;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::settings::price::Prices;
use crate::text::{self, Size};
pub(crate) use amount::{Amount, Tokenizer};
use comparison::Lacking;
pub(crate) use finding::Finding;
use finding::{Concern, Lever};
pub(crate) use inventory::{Ceiling, Inventory};
pub(crate) use piece::{Customs, Layer, Piece, Toolset};
pub(crate) use request::read as read_request;
pub(crate) use tools::{estimated_tool, search_tools};

#[derive(Serialize)]
pub(crate) struct Part {
    pub layer: Layer,
    pub name: String,
    #[serde(flatten)]
    pub size: Amount,
}

#[derive(Serialize)]
pub(crate) struct Breakdown {
    pub fixed: Amount,
    pub total: Amount,
    layers: BTreeMap<Layer, Amount>,
    /// By layer, largest first.
    pub parts: Vec<Part>,
}

impl Breakdown {
    fn new(pieces: &[Piece], tokenizer: Tokenizer) -> Breakdown {
        let mut sizes: BTreeMap<(Layer, &str), Size> = BTreeMap::new();
        pieces.iter().for_each(|piece| *sizes.entry((piece.layer, &piece.name)).or_default() += piece.size);
        let part = |((layer, name), size)| Part { layer, name: text::one_line(name), size: tokenizer.amount(size) };
        let mut parts: Vec<Part> = sizes.into_iter().filter(|(_, size)| size.bytes > 0).map(part).collect();
        parts.sort_by_key(|part| (part.layer, std::cmp::Reverse((part.size.tokens, part.size.bytes))));
        let sum = |parts: &[Part]| parts.iter().map(|part| part.size).sum();
        let layers = parts.chunk_by(|a, b| a.layer == b.layer).map(|same| (same[0].layer, sum(same))).collect();
        let fixed = sum(&parts[..parts.partition_point(|part| part.layer.is_fixed())]);
        Breakdown { fixed, total: sum(&parts), layers, parts }
    }

    pub fn of(&self, layer: Layer) -> Amount {
        self.layers.get(&layer).copied().unwrap_or_default()
    }

    pub fn of_part(&self, layer: Layer, name: &str) -> Amount {
        self.parts.iter().filter(|part| part.layer == layer && part.name == name).map(|part| part.size).sum()
    }
}

#[derive(Serialize)]
pub(crate) struct Audit {
    pub subject: String,
    pub tokenizer: Tokenizer,
    #[serde(flatten)]
    pub now: Breakdown,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Breakdown>,
    /// What `before` has and the later request lacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lacking: Option<Lacking>,
    /// The parts make up a whole request, so that a share of them is a share of it.
    pub is_whole: bool,
    /// The levers that lose nothing, the other levers, and the rest.
    pub findings: Vec<Finding>,
    /// What could not be measured, and why.
    pub unknown: Vec<String>,
}

/// What each check is given.
struct Survey<'a> {
    inventory: &'a Inventory,
    tokenizer: Tokenizer,
    listing: listing::Items<'a>,
}

/// The price of standing text, in fresh tokens.
pub(crate) fn over_thirty_turns(prices: Prices, tokens: u64) -> f64 {
    tokens as f64 * (prices.cache_write + 29.0 * prices.cache_read)
}

impl<'a> Survey<'a> {
    fn new(inventory: &'a Inventory, tokenizer: Tokenizer) -> Self {
        Survey { inventory, tokenizer, listing: listing::items(&inventory.pieces) }
    }

    /// What these skills take in the listing and the catalogue.
    fn listed(&self, ids: &[String]) -> Amount {
        ids.iter().filter_map(|id| self.listing.get(id.as_str())).flatten().map(|it| self.tokenizer.count(it)).sum()
    }

    fn size_of<'p>(&self, pieces: impl Iterator<Item = &'p Piece>) -> Amount {
        pieces.map(|piece| self.tokenizer.amount(piece.size)).sum()
    }

    /// Marks a finding whose remedy takes its size out of every request.
    fn lever(&self, finding: Finding, loses: Option<String>) -> Finding {
        let whole = self.size_of(self.inventory.pieces.iter()).bytes.max(1);
        let share = self.inventory.is_whole().then(|| finding.size.bytes as f64 / whole as f64);
        let priced = over_thirty_turns(self.inventory.prices, finding.size.tokens).round() as i64;
        Finding { lever: Some(Lever { share, priced, loses }), ..finding }
    }

    fn levers(&self) -> Audit {
        let (inventory, tokenizer) = (self.inventory, self.tokenizer);
        let mut unknown = inventory.unknown.clone();
        if inventory.has_unsized_servers() {
            unknown.push("the size of the MCP servers' schemas, which a captured request would show".to_owned());
        }
        let checks = [levers::deferral, levers::listing, levers::repeats, levers::long_rules, levers::long_memory];
        let mut findings: Vec<Finding> = checks.iter().filter_map(|check| check(self)).collect();
        findings.extend(unused::findings(self, &mut unknown));
        findings.sort_by_key(Finding::place);
        let (now, is_whole) = (Breakdown::new(&inventory.pieces, tokenizer), inventory.is_whole());
        Audit { subject: String::new(), tokenizer, now, before: None, lacking: None, is_whole, findings, unknown }
    }
}

impl Audit {
    /// Only what would make requests smaller, which is quick to find.
    pub fn of_levers(inventory: &Inventory) -> Audit {
        Survey::new(inventory, Tokenizer::O200k).levers()
    }

    pub fn of(subject: String, inventory: &Inventory, before: Option<&[Piece]>, tokenizer: Tokenizer) -> Audit {
        let survey = Survey::new(inventory, tokenizer);
        let mut audit = Audit {
            subject,
            before: before.map(|pieces| Breakdown::new(pieces, tokenizer)),
            lacking: before.map(|pieces| Lacking::between(pieces, &inventory.pieces)),
            ..survey.levers()
        };
        let Audit { findings, unknown, now, .. } = &mut audit;
        findings.extend(references::broken(&survey));
        findings.extend(similar::skills(&survey, unknown));
        findings.extend(waste::costly_text(&survey));
        findings.extend(waste::passing_state(&survey));
        findings.extend(waste::history_ceiling(inventory, now.fixed, unknown));
        findings.sort_by_key(Finding::place);
        audit
    }

    /// Of the whole request: `~` for an estimate, `<` where some of the request is not known, and `?` where `size` is not.
    pub fn share(&self, size: Amount) -> String {
        let percent = 100.0 * size.bytes as f64 / self.now.total.bytes.max(1) as f64;
        let digits = usize::from(percent < 9.95);
        match () {
            () if size.bytes == 0 && size.estimated => "?".to_owned(),
            () if !self.is_whole => format!("<{:.0}%", percent.ceil()),
            () => format!("{}{percent:.digits$}%", if size.estimated { "~" } else { "" }),
        }
    }

    /// The parts of a layer, largest first, and then those that only the earlier request had.
    pub fn part_names(&self, layer: Layer) -> Vec<&str> {
        let parts = [&self.now].into_iter().chain(&self.before).flat_map(|breakdown| &breakdown.parts);
        let mut seen = BTreeSet::new();
        parts.filter(|part| part.layer == layer).map(|part| part.name.as_str()).filter(|it| seen.insert(*it)).collect()
    }

    /// The layers that hold something, before or now.
    pub fn layers(&self) -> BTreeSet<Layer> {
        [&self.now].into_iter().chain(&self.before).flat_map(|breakdown| breakdown.layers.keys().copied()).collect()
    }
}
