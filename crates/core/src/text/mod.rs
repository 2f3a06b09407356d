//! Which terms and how many tokens a text holds, and how it is shown. One chain serves entries and queries alike.

mod accents;
mod cues;
mod days;
mod disclaimer;
mod display;
pub mod language;
pub mod lexicon;
mod related;
mod script;
mod sound;
mod stems;
mod terms;
#[cfg(feature = "tokens")]
mod tokenizers;
mod tokens;
mod typos;
mod unspaced;

pub use cues::{Cues, Sieve};
pub use days::{MONTHS, day_term, days_meant};
pub use disclaimer::{sentences, without_disclaimers};
pub use display::{grouped, inert, inert_id, one_line, shell_word, start_of, without_colours};
pub use related::{pair_term, prefix_term};
pub use script::{Script, normalised};
pub use sound::Loanword;
pub use stems::{commonness, related_terms};
pub use terms::{CHAIN_VERSION, fold_name, term, terms, words};
#[cfg(feature = "model")]
pub use tokenizers::cl100k_tokens;
#[cfg(feature = "tokens")]
pub use tokenizers::load_tokenizers_early;
pub use tokens::Size;
pub use typos::one_typo_from;
pub use unspaced::{
    after_korean_grammar, is_korean_ending, is_noun_alone, joined_clauses, loanword_runs, without_korean_ending,
};
