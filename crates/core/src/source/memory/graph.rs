//! Knowledge graphs as memory servers keep them: entities with their observations, and relations between them.

use crate::files::data::{Object, text_field};

pub(in crate::source) fn is_of_a_graph(item: &Object) -> bool {
    item.contains_key("observations") || item.contains_key("entityType") || item.contains_key("relationType")
}

/// A relation as a sentence.
pub(in crate::source) fn relation(item: &Object) -> Option<String> {
    let verb = text_field(item, &["relationType", "relationship", "relation", "predicate"])?.replace('_', " ");
    let from = text_field(item, &["from", "source", "subject"])?;
    Some(format!("{from} {verb} {}", text_field(item, &["to", "target", "destination", "object"])?))
}
