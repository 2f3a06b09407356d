//! Cases in a table, as a spreadsheet saves it: any usual separator, with a title or empty rows around it.

use serde_json::Value;

use crate::files::data::{Object, Syntax, same_key};

const LIST_COLUMNS: [&str; 6] = ["required", "forbidden", "stale", "overridden", "what", "why"];
/// The header is looked for this far down.
const TITLE_ROWS: usize = 30;

type Row = (usize, Vec<String>);

pub(super) fn rows(text: &str) -> Result<Vec<(usize, Value)>, Syntax> {
    let has = |cells: &[String], name| cells.iter().any(|cell| same_key(cell, name));
    let is_header = |(_, cells): &Row| {
        (has(cells, "query") || has(cells, "request")) && has(cells, "required") || has(cells, "should_trigger")
    };
    let separator =
        b",;\t|".iter().find(|&&separator| records(text, separator).take(TITLE_ROWS).any(|row| is_header(&row)));
    let Some(&separator) = separator else {
        return Err(Syntax {
            line: 0,
            problem: "has no header row with the columns `query` and `required`; add one".into(),
        });
    };
    let mut table = records(text, separator).skip_while(|row| !is_header(row));
    let (line, titles) = table.next().unwrap_or_default();
    let is_repeated = |name: &&&str| titles.iter().filter(|title| same_key(title, name)).count() > 1;
    if let Some(name) = LIST_COLUMNS.iter().chain(&["query"]).find(is_repeated) {
        return Err(Syntax { line, problem: format!("the column `{name}` is there twice; merge the two") });
    }
    let is_filled = |(_, cells): &Row| cells.iter().any(|cell| !cell.is_empty());
    let is_comment = |(_, cells): &Row| cells[0].starts_with('#') && cells[1..].iter().all(String::is_empty);
    let row = |(line, cells): Row| {
        if cells.iter().skip(titles.len()).any(|cell| !cell.is_empty()) {
            let problem = format!(
                "the row has more cells than the header; put quotes around a cell that holds {:?}",
                separator as char
            );
            return Err(Syntax { line, problem });
        }
        // The reader takes all that follows an unclosed quote for one cell.
        if cells.len() < titles.len() && cells.last().is_some_and(|cell| cell.contains('\n')) {
            return Err(Syntax { line, problem: "a quote is opened here and never closed; close it".to_owned() });
        }
        let cells = cells.into_iter().chain(std::iter::repeat(String::new()));
        Ok((
            line,
            titles
                .iter()
                .zip(cells)
                .map(|(title, cell)| (title.clone(), value(title, cell)))
                .collect::<Object>()
                .into(),
        ))
    };
    table.filter(|row| is_filled(row) && !is_header(row) && !is_comment(row)).map(row).collect()
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    reader.into_records().flatten().map(|record| {
        // The reader places a record before the empty lines that precede it.
        let blank = |start: usize| text.as_bytes().iter().skip(start).take_while(|&&byte| byte == b'\n').count();
        let line = record.position().map_or(0, |position| position.line() as usize + blank(position.byte() as usize));
        (line, record.iter().map(|cell| cell.trim().to_owned()).collect())
    })
}

fn value(title: &str, cell: String) -> Value {
    if !LIST_COLUMNS.iter().any(|name| same_key(title, name)) {
        return cell.into();
    }
    let items = cell.trim_matches(['[', ']']).split([',', ';', '|', '\n', '、', '，']);
    items.map(|item| item.trim().trim_matches(['"', '\''])).collect()
}
