//! Self-contained pages: no script, no outside resource, and every text escaped by the one template.

mod audit;
mod comment;
mod eval;
mod plot;
mod stats;

use std::path::Path;

use askama::Template;

use crate::cost::Priced;
use crate::error::{Error, Result};
use crate::settings::price::Prices;
use crate::text::grouped;
use crate::{files, secrets};
pub(crate) use audit::write_audit;
pub(crate) use comment::write_comment;
pub(crate) use eval::{Evaluation, hint_counts, plain, write_eval};
use plot::Plot;
pub(crate) use stats::write_stats;

#[derive(Template)]
#[template(path = "page.html", config = "src/report/askama.toml")]
struct Page<'a> {
    title: &'static str,
    subject: String,
    /// Each is a value and what it measures.
    headlines: Vec<(String, &'a str)>,
    sections: Vec<Section>,
}

struct Section {
    title: String,
    note: String,
    content: Content,
}

enum Content {
    Plot(Plot),
    Bars(Vec<Bar>),
    Notes(Vec<Note>),
    /// Each column's title with whether it holds numbers, and the rows.
    Table(Vec<(&'static str, bool)>, Vec<Vec<String>>),
}

struct Note {
    figure: String,
    text: String,
    /// With commands in backticks.
    remedy: String,
}

struct Bar {
    name: String,
    class: &'static str,
    /// Of the longest bar.
    percent: u64,
    value: String,
}

impl Section {
    fn new(title: impl Into<String>, note: impl Into<String>, mut content: Content) -> Section {
        let mask = |text: &mut String| *text = secrets::mask(text).into_owned();
        match &mut content {
            Content::Plot(_) => {}
            Content::Bars(bars) => bars.iter_mut().for_each(|bar| mask(&mut bar.name)),
            Content::Notes(notes) => notes.iter_mut().for_each(|note| mask(&mut note.text)),
            Content::Table(_, rows) => rows.iter_mut().flatten().for_each(mask),
        }
        Section { title: title.into(), note: note.into(), content }
    }
}

impl Page<'_> {
    fn write(&self, path: &Path) -> Result<()> {
        let html = self.render().map_err(|cause| Error::write(path, cause.into_io_error()))?;
        files::write_report(path, &html, "· skillroute</title>")
    }
}

fn percent(share: Option<f64>) -> String {
    share.map_or_else(|| "–".to_owned(), |share| format!("{:.1}%", 100.0 * share))
}

/// What a price takes for granted.
pub(crate) fn price_note(Prices { cache_read, cache_write }: Prices) -> String {
    format!(
        "A cached token is priced at {cache_read} of a fresh one to read, and {cache_write} to write. \
         Your own messages are not counted, though a search reads them again and a changed tools array writes them again."
    )
}

fn price_headline(priced: Priced) -> (String, &'static str) {
    let name = if priced.saved() < 0 { "fresh tokens lost, with a cache" } else { "fresh tokens saved, with a cache" };
    (grouped(priced.saved().unsigned_abs()), name)
}
