//! An amount of text in bytes and o200k tokens.

use std::ops::{Add, AddAssign, Mul, Sub};

use serde::Serialize;

use crate::state::host_turn::TextSize;

/// An amount of text, signed because a saving can be negative. Sums saturate, since a ledger may hold any number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Amount {
    /// In UTF-8.
    pub bytes: i64,
    /// In o200k.
    pub tokens: i64,
}

#[doc(hidden)]
impl Amount {
    pub fn new(bytes: u64, tokens: u64) -> Amount {
        Amount { bytes: bytes.try_into().unwrap_or(i64::MAX), tokens: tokens.try_into().unwrap_or(i64::MAX) }
    }
}

impl From<TextSize> for Amount {
    fn from(size: TextSize) -> Amount {
        Amount::new(size.bytes, size.tokens)
    }
}

impl Add for Amount {
    type Output = Amount;

    fn add(self, other: Amount) -> Amount {
        Amount { bytes: self.bytes.saturating_add(other.bytes), tokens: self.tokens.saturating_add(other.tokens) }
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Amount) {
        *self = *self + other;
    }
}

impl Sub for Amount {
    type Output = Amount;

    fn sub(self, other: Amount) -> Amount {
        Amount { bytes: self.bytes.saturating_sub(other.bytes), tokens: self.tokens.saturating_sub(other.tokens) }
    }
}

impl Mul<u32> for Amount {
    type Output = Amount;

    fn mul(self, times: u32) -> Amount {
        Amount { bytes: self.bytes.saturating_mul(times.into()), tokens: self.tokens.saturating_mul(times.into()) }
    }
}
