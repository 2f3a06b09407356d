//! Evidence without labels. In shadow the agent has every memory, so its reply shows some that it used.

use xxhash_rust::xxh3::xxh3_64;

use super::occasion::Occasion;
use super::words::Words;
use crate::error::Result;
use crate::index::Index;
use crate::present::Asked;
use crate::store::{Need, Store};
use crate::{route, text};

/// Of a reply, only so much is read.
const REPLY_CHARS: usize = 50_000;

fn hash(term: &str) -> u32 {
    xxh3_64(term.as_bytes()) as u32
}

/// What a request's reply is judged by. A word that no memory holds leaves no trace in it, so neither does a secret.
pub(crate) fn asked(index: Option<&Index>, request: &str, scope: Option<&str>) -> Asked {
    let is_held = |term: &&String| index.is_some_and(|index| matches!(index.postings(term), Ok(Some(_))));
    let terms = text::terms(&route::bounded(request)).iter().filter(is_held).map(|term| hash(term)).collect();
    Asked { scope: scope.map(str::to_owned), terms }
}

/// The ids of the memories that a reply drew on.
pub fn drawn_on(store: &Store, asked: &Asked, reply: &str) -> Result<Vec<String>> {
    let occasion = Occasion::new(None, asked.scope.as_deref());
    let (ids, _) = store.ask(Need::Index, |snapshot| {
        let (index, records) = (snapshot.index()?, snapshot.records()?);
        let was_asked = |term: &str| asked.terms.contains(&hash(term));
        let used = Words::new(index, &records, &occasion).drawn_on(text::start_of(reply, REPLY_CHARS), &was_asked)?;
        Ok(used.into_iter().map(|entry| records[entry].id.clone()).collect())
    })?;
    Ok(ids)
}
