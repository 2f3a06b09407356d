//! The size of a text in bytes and tokens. Loading the tokenizers takes half a second, so routes only estimate.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub bytes: u64,
    pub cl100k: u64,
    pub o200k: u64,
    /// Some of the tokens were not counted by a tokenizer.
    pub estimated: bool,
}

impl Size {
    /// Counts with both tokenizers, or estimates where they cannot.
    pub fn exact(text: &str) -> Size {
        #[cfg(feature = "tokens")]
        if let Some([cl100k, o200k]) = super::tokenizers::count(text) {
            return Size { bytes: text.len() as u64, cl100k, o200k, estimated: false };
        }
        Size::estimate(text)
    }

    /// Guesses from the mix of scripts, in hundredths of a token for each character.
    pub fn estimate(text: &str) -> Size {
        let (mut ascii, mut narrow, mut wide) = (text.len() as u64, 0, 0);
        if !text.is_ascii() {
            // Most of such a text is ASCII all the same, and is passed over a word at a time.
            for byte in text.as_bytes().chunks(32).filter(|chunk| !chunk.is_ascii()).flatten() {
                ascii -= u64::from(!byte.is_ascii());
                narrow += u64::from((0xc0..0xe0).contains(byte));
                wide += u64::from(*byte >= 0xe0);
            }
        }
        Size {
            bytes: text.len() as u64,
            cl100k: (23 * ascii + 50 * narrow + 115 * wide).div_ceil(100),
            o200k: (23 * ascii + 33 * narrow + 78 * wide).div_ceil(100),
            estimated: !text.is_empty(),
        }
    }
}

impl Add for Size {
    type Output = Size;

    fn add(self, other: Size) -> Size {
        Size {
            bytes: self.bytes.saturating_add(other.bytes),
            cl100k: self.cl100k.saturating_add(other.cl100k),
            o200k: self.o200k.saturating_add(other.o200k),
            estimated: self.estimated || other.estimated,
        }
    }
}

impl AddAssign for Size {
    fn add_assign(&mut self, other: Size) {
        *self = *self + other;
    }
}

impl Sum for Size {
    fn sum<I: Iterator<Item = Size>>(sizes: I) -> Size {
        sizes.fold(Size::default(), Add::add)
    }
}
