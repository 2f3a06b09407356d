//! Which terms and how many tokens a text holds, and how it is shown. One chain serves entries and queries alike.

mod cues;
mod days;
mod disclaimer;
mod display;
mod english;
pub mod lexicon;
mod related;
mod script;
mod slips;
mod sound;
mod stemmer;
mod stems;
mod terms;
mod tokens;
mod unspaced;
#[cfg(feature = "tokens")]
mod vocabulary;

pub use cues::{Cues, Sieve};
pub use days::{day_term, days_meant};
pub use disclaimer::{sentences, without_disclaimers};
pub use display::{grouped, inert, inert_id, one_line, shell_word, start_of, without_colours};
pub use english::is_chat;
pub use related::{pair_term, prefix_term};
pub use script::{Script, normalised};
pub use slips::one_slip_from;
pub use sound::Loanword;
pub use stems::{commonness, related_terms};
pub use terms::{CHAIN_VERSION, fold_name, term, terms, words};
pub use tokens::Size;
pub use unspaced::{after_korean_grammar, is_korean_ending, is_korean_filler, loanword_runs, without_korean_ending};
#[cfg(feature = "model")]
pub use vocabulary::cl100k_tokens;
#[cfg(feature = "tokens")]
pub use vocabulary::load_tokenizers_early;
