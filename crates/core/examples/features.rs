//! Prints what the confidence of a hint rests on, for `eval/hints/fit.py`.
//!
//! `features KIND SOURCE TABLES` indexes SOURCE in memory. Each line of input is a JSON pair: a request, and the name of a
//! file in the folder TABLES with the word counts to judge it by. With `null` for a name, it prints the request's terms.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::error::Error;
use std::path::Path;

use serde_json::json;
use skillroute_core::Source;
use skillroute_core::internal::route::background_terms::BackgroundTerms;
use skillroute_core::internal::route::{self, Query};
use skillroute_core::internal::store::{Need, Store};
use skillroute_core::internal::text;

fn main() -> Result<(), Box<dyn Error>> {
    let [kind, source, folder] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: features KIND SOURCE TABLES".into());
    };
    let mut store = Store::new(folder, kind.parse()?, [Source::new(source)]);
    (store.settings.index.exact_tokens, store.settings.hint.min_confidence) = (Some(false), 0.0);
    let index = store.freeze(Need::Unsaved)?.0.index()?;
    let mut tables = HashMap::new();
    for line in std::io::stdin().lines() {
        let (request, table): (String, Option<String>) = serde_json::from_str(&line?)?;
        let Some(table) = table else {
            let terms = route::terms_of(&index, &request)?;
            let commonness: Vec<_> = terms.iter().map(|term| (term, text::commonness(term))).collect();
            println!("{}", json!(commonness));
            continue;
        };
        let usual = match tables.entry(Path::new(folder).join(table)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let rows = std::fs::read_to_string(new.key())?;
                new.insert(rows)
            }
        };
        let query = Query {
            text: &request,
            as_hint: true,
            background: BackgroundTerms { usual, habits: "" },
            ..Query::default()
        };
        let choice = route::choose(&index, query, &store.settings)?;
        let hint: Vec<_> = choice.offers.iter().map(|offer| &offer.record.id).collect();
        let is_named = choice.offers.iter().any(|offer| offer.candidate.via == route::Via::Name);
        println!("{}", json!({"features": choice.features, "hint": hint, "named": is_named}));
    }
    Ok(())
}
