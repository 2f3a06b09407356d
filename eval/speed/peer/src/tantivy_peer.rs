//! tantivy with our fields and weights: English stems and stop words, frequencies without positions, index on disk.

use std::collections::BTreeSet;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tantivy::collector::TopDocs;
use tantivy::query::{BooleanQuery, BoostQuery, Query, TermQuery};
use tantivy::schema::{FAST, IndexRecordOption, STORED, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::{
    Language, LowerCaser, RemoveLongFilter, SimpleTokenizer, Stemmer, StopWordFilter, TextAnalyzer,
};
use tantivy::{Index, IndexWriter, TantivyDocument, Term};

const FIELDS: [(&str, f32); 3] = [("name", 3.0), ("description", 2.0), ("body", 0.3)];

fn analyzer() -> Result<TextAnalyzer> {
    let stop_words = StopWordFilter::new(Language::English).context("no English stop words")?;
    let words =
        TextAnalyzer::builder(SimpleTokenizer::default()).filter(RemoveLongFilter::limit(40)).filter(LowerCaser);
    Ok(words.filter(stop_words).filter(Stemmer::new(Language::English)).build())
}

pub fn build(source: &Path, folder: &Path) -> Result<()> {
    let indexing = TextFieldIndexing::default().set_tokenizer("english").set_index_option(IndexRecordOption::WithFreqs);
    let text = TextOptions::default().set_indexing_options(indexing);
    let mut schema = Schema::builder();
    let number = schema.add_u64_field("number", FAST);
    let fields = FIELDS.map(|(name, _)| {
        schema.add_text_field(name, if name == "body" { text.clone() } else { text.clone() | STORED })
    });
    std::fs::create_dir_all(folder)?;
    let index = Index::create_in_dir(folder, schema.build())?;
    index.tokenizers().register("english", analyzer()?);
    let mut writer: IndexWriter = index.writer(500_000_000)?;
    let mut count = 0;
    for_each_entry(source, |texts| {
        let mut document = TantivyDocument::new();
        document.add_u64(number, count);
        fields.iter().zip(texts).for_each(|(field, text)| document.add_text(*field, text));
        count += 1;
        Ok(writer.add_document(document).map(drop)?)
    })?;
    writer.commit()?;
    Ok(writer.wait_merging_threads()?)
}

/// Frontmatter is only split by lines, which spares the peer the cost of YAML.
fn for_each_entry(source: &Path, mut visit: impl FnMut([&str; 3]) -> Result<()>) -> Result<()> {
    if source.is_file() {
        for line in std::fs::read_to_string(source)?.lines() {
            let entry: Value = serde_json::from_str(line)?;
            visit(FIELDS.map(|(name, _)| entry[name].as_str().unwrap_or_default()))?;
        }
        return Ok(());
    }
    for file in walkdir::WalkDir::new(source).into_iter().flatten().filter(|file| file.file_name() == "SKILL.md") {
        let bytes = std::fs::read(file.path())?;
        let text = String::from_utf8_lossy(&bytes);
        let (header, body) = text.split_once("\n---").unwrap_or(("", &text));
        let field = |key: &str| header.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default();
        visit([field("name:"), field("description:"), body])?;
    }
    Ok(())
}

/// Prints the top ten of each query. Results come from a fast field, so the document store is not read.
pub fn search(folder: &Path, queries: &Path) -> Result<()> {
    let index = Index::open_in_dir(folder)?;
    let searcher = index.reader()?.searcher();
    let numbers = searcher.segment_readers().iter().map(|segment| segment.fast_fields().u64("number"));
    let numbers: Vec<_> = numbers.collect::<Result<_, _>>()?;
    let (schema, mut analyzer, mut output) = (index.schema(), analyzer()?, BufWriter::new(std::io::stdout().lock()));
    for line in std::fs::read_to_string(queries)?.lines() {
        let request: Value = serde_json::from_str(line)?;
        let mut words = BTreeSet::new();
        analyzer.token_stream(request["query"].as_str().unwrap_or_default()).process(&mut |token| {
            words.insert(token.text.clone());
        });
        let mut clauses: Vec<Box<dyn Query>> = Vec::new();
        for (name, weight) in FIELDS {
            for word in &words {
                let term = Term::from_field_text(schema.get_field(name)?, word);
                clauses.push(Box::new(BoostQuery::new(
                    Box::new(TermQuery::new(term, IndexRecordOption::WithFreqs)),
                    weight,
                )));
            }
        }
        let top = searcher.search(&BooleanQuery::union(clauses), &TopDocs::with_limit(10).order_by_score())?;
        let row = |(score, at): &(f32, tantivy::DocAddress)| json!({"id": numbers[at.segment_ord as usize].first(at.doc_id), "score": score});
        writeln!(output, "{}", json!({"id": request["id"], "candidates": top.iter().map(row).collect::<Vec<_>>()}))?;
    }
    Ok(())
}
