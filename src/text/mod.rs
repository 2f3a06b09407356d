//! Which terms and how many tokens a text holds, and how it is shown. One chain serves entries and queries alike.

mod disclaimer;
mod display;
mod english;
mod related;
mod script;
mod table;
mod terms;
mod tokens;
mod unspaced;
mod vocabulary;

pub(crate) use disclaimer::{sentences, without_disclaimers};
pub(crate) use display::{grouped, inert, inert_id, one_line, shell_word, start_of, without_colours};
pub(crate) use english::{commonness, is_chat};
pub(crate) use related::{pair_term, prefix_term, related_terms};
pub(crate) use script::Script;
pub(crate) use terms::{CHAIN_VERSION, fold_name, term, terms, words};
pub(crate) use tokens::Size;
#[cfg(feature = "model")]
pub(crate) use vocabulary::cl100k_tokens;
pub(crate) use vocabulary::load_tokenizers_early;
