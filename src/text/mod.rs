//! Which terms and how many tokens a text holds, and how it is shown. One chain serves entries and queries alike.

mod display;
mod terms;
mod tokens;

pub(crate) use display::{grouped, inert, inert_id, one_line, shell_word, start_of, without_colours};
pub(crate) use terms::{CHAIN_VERSION, fold_name, term, words};
pub(crate) use tokens::Size;
