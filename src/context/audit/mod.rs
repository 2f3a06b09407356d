//! Where an agent's fixed input goes, and what could be trimmed. An audit only reads.

mod inventory;
mod listing;
mod markers;
mod piece;
mod references;
mod request;
mod similar;
mod standing;
mod tools;
mod unused;

use std::collections::{BTreeMap, BTreeSet};
use std::iter::Sum;

use serde::Serialize;

use crate::text::{self, Size};
pub(crate) use inventory::{Ceiling, Inventory};
pub(crate) use piece::{Customs, Layer, Piece};
pub(crate) use request::read as read_request;

#[derive(Clone, Copy, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Tokenizer {
    O200k,
    Cl100k,
}

impl Tokenizer {
    pub fn name(self) -> &'static str {
        if self == Tokenizer::O200k { "o200k" } else { "cl100k" }
    }

    fn amount(self, size: Size) -> Amount {
        let tokens = if self == Tokenizer::O200k { size.o200k } else { size.cl100k };
        Amount { bytes: size.bytes, tokens, estimated: size.estimated }
    }

    fn count(self, text: &str) -> Amount {
        self.amount(Size::exact(text))
    }
}

#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Amount {
    pub bytes: u64,
    pub tokens: u64,
    pub estimated: bool,
}

impl Amount {
    /// With `~` before an estimate, and `?` for a size that is not known.
    pub fn shown_tokens(self) -> String {
        match (self.estimated, self.tokens) {
            (true, 0) => "?".to_owned(),
            (true, tokens) => format!("~{}", text::grouped(tokens)),
            (false, tokens) => text::grouped(tokens),
        }
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Amount>>(amounts: I) -> Amount {
        amounts.fold(Amount::default(), |a, b| Amount {
            bytes: a.bytes + b.bytes,
            tokens: a.tokens + b.tokens,
            estimated: a.estimated || b.estimated,
        })
    }
}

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

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Concern {
    UnusedSkills,
    UnusedToolset,
    BrokenReference,
    NearDuplicates,
    Unfindable,
    CostlyText,
    PassingState,
    HistoryCeiling,
}

#[derive(Serialize)]
pub(crate) struct Finding {
    kind: Concern,
    /// Of the fixed input that it is about.
    #[serde(flatten)]
    pub size: Amount,
    summary: String,
    /// The ids, paths or lines.
    subjects: Vec<String>,
    pub remedy: String,
}

impl Finding {
    /// One line, which names at most `most` subjects.
    pub fn describe(&self, most: usize) -> String {
        let shown: Vec<&str> = self.subjects.iter().take(most).map(String::as_str).collect();
        let more = self.subjects.len() - shown.len();
        let more = if more > 0 { format!(", and {more} more") } else { String::new() };
        text::one_line(&format!(
            "{}{}{}{more}",
            self.summary,
            if shown.is_empty() { "" } else { ": " },
            shown.join(", ")
        ))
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
    /// Largest first.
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

impl Survey<'_> {
    /// What these skills take in the listing.
    fn listed(&self, ids: &[String]) -> Amount {
        ids.iter().filter_map(|id| self.listing.get(id.as_str())).map(|item| self.tokenizer.count(item)).sum()
    }
}

impl Audit {
    pub fn of(subject: String, inventory: &Inventory, before: Option<&[Piece]>, tokenizer: Tokenizer) -> Audit {
        let survey = Survey { inventory, tokenizer, listing: listing::items(inventory) };
        let now = Breakdown::new(&inventory.pieces, tokenizer);
        let mut unknown = inventory.unseen.iter().chain(&inventory.unknown).cloned().collect();
        let mut findings = Vec::from_iter(unused::skills(&survey, &mut unknown));
        findings.extend(unused::toolsets(&survey, &mut unknown));
        findings.extend(references::broken(&survey));
        findings.extend(similar::skills(&survey, &mut unknown));
        findings.extend(standing::costly_text(&survey));
        findings.extend(standing::passing_state(&survey));
        findings.extend(standing::history_ceiling(inventory, now.fixed, &mut unknown));
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.size.tokens));
        Audit {
            subject,
            tokenizer,
            now,
            before: before.map(|pieces| Breakdown::new(pieces, tokenizer)),
            findings,
            unknown,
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
