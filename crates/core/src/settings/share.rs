//! A setting that is a share.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

pub(super) fn share<'de, D: Deserializer<'de>, T: Deserialize<'de> + Copy + Into<f64>>(from: D) -> Result<T, D::Error> {
    let is_share = |number: &T| (0.0..=1.0).contains(&(*number).into());
    Some(T::deserialize(from)?).filter(is_share).ok_or(D::Error::custom("expected a share from 0 to 1, such as 0.9"))
}
