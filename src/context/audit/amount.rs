//! Sizes in bytes and in the tokens of one tokenizer.

use std::iter::Sum;

use serde::Serialize;

use crate::text::{self, Size};

#[derive(Clone, Copy, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Tokenizer {
    O200k,
    Cl100k,
}

impl Tokenizer {
    pub fn name(self) -> &'static str {
        if self == Tokenizer::O200k { "o200k" } else { "cl100k" }
    }

    pub(super) fn amount(self, size: Size) -> Amount {
        let tokens = if self == Tokenizer::O200k { size.o200k } else { size.cl100k };
        Amount { bytes: size.bytes, tokens, estimated: size.estimated }
    }

    pub(super) fn count(self, text: &str) -> Amount {
        self.amount(Size::exact(text))
    }
}

#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Amount {
    pub bytes: u64,
    pub tokens: u64,
    pub estimated: bool,
}

impl Amount {
    /// With `~` before an estimate, and `?` for a size that is not known.
    pub fn shown_tokens(self) -> String {
        match (self.estimated, self.tokens) {
            (true, 0) => "?".to_owned(),
            (true, tokens) => format!("~{}", text::grouped(tokens)),
            (false, tokens) => text::grouped(tokens),
        }
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Amount>>(amounts: I) -> Amount {
        amounts.fold(Amount::default(), |a, b| Amount {
            bytes: a.bytes + b.bytes,
            tokens: a.tokens + b.tokens,
            estimated: a.estimated || b.estimated,
        })
    }
}
