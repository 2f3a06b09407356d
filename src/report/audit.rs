//! The page of `audit`: the fixed input as bars, and the findings.

use std::path::Path;

use super::{Bar, Content, Note, Page, Section};
use crate::context::audit::{Amount, Audit, Finding, Layer};
use crate::error::Result;
use crate::text::grouped;

pub(crate) fn write_audit(path: &Path, audit: &Audit) -> Result<()> {
    let (mut headlines, tokens) = (Vec::new(), format!("{} tokens of fixed input", audit.tokenizer.name()));
    if let Some(before) = &audit.before {
        headlines.push((grouped(before.fixed.tokens), "tokens of fixed input before"));
    }
    headlines.extend([
        (audit.now.fixed.shown_tokens(), tokens.as_str()),
        (grouped(audit.now.fixed.bytes), "bytes of fixed input"),
        (grouped(audit.findings.len()), "findings"),
    ]);
    let mut sections = vec![bars(audit), findings(audit), parts(audit)];
    if !audit.unknown.is_empty() {
        let rows = audit.unknown.iter().map(|it| vec![it.clone()]).collect();
        sections.push(Section::new("Not known", "", Content::Table(vec![("What, and why", false)], rows)));
    }
    Page { title: "Where the context goes", subject: audit.subject.clone(), headlines, sections }.write(path)
}

fn bars(audit: &Audit) -> Section {
    let mut amounts = Vec::new();
    for layer in audit.layers().into_iter().filter(|layer| layer.is_fixed()) {
        let now = audit.now.of(layer);
        match &audit.before {
            None => amounts.push((layer.title().to_owned(), "first", now)),
            Some(before) => amounts.extend([
                (format!("{}, before", layer.title()), "third", before.of(layer)),
                (format!("{}, after", layer.title()), "first", now),
            ]),
        }
    }
    let longest = amounts.iter().map(|(_, _, size)| size.tokens).max().unwrap_or(0).max(1);
    let bar = |(name, class, size): (_, _, Amount)| Bar {
        name,
        class,
        percent: (100 * size.tokens).div_ceil(longest),
        value: size.shown_tokens(),
    };
    Section::new(
        "Fixed input",
        "Tokens that every request carries.",
        Content::Bars(amounts.into_iter().map(bar).collect()),
    )
}

fn findings(audit: &Audit) -> Section {
    let note = |it: &Finding| {
        let loss = it.lever.iter().flat_map(|lever| &lever.loses).map(|loss| format!(". You lose {loss}"));
        let remedy = loss.fold(it.remedy.clone(), |remedy, loss| remedy + &loss);
        Note { figure: it.size.shown_tokens(), text: it.describe(40), remedy }
    };
    let notes = Content::Notes(audit.findings.iter().map(note).collect());
    Section::new("Findings", "What loses nothing comes first. Each has the tokens that it is about.", notes)
}

fn parts(audit: &Audit) -> Section {
    let rows = audit.now.parts.iter().map(|part| {
        let tokens = if part.layer == Layer::Envelope { "–".to_owned() } else { part.size.shown_tokens() };
        vec![part.layer.title().to_owned(), part.name.clone(), grouped(part.size.bytes), tokens]
    });
    let columns = vec![("Layer", false), ("Part", false), ("Bytes", true), ("Tokens", true)];
    let note = "~ marks an estimate. Other vendors' tokenizers count differently.";
    Section::new("Parts", note, Content::Table(columns, rows.collect()))
}
