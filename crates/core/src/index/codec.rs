//! The only use of bincode, whose development has ended: replacing it touches this file alone.

use bincode::config::{self, Config};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Damaged;

/// Without a limit, a wrong length makes bincode abort the process.
fn configuration() -> impl Config {
    config::standard().with_limit::<{ 256 << 20 }>()
}

pub(super) fn encode(value: &impl Serialize, output: &mut Vec<u8>) {
    // Writing plain structs to a vector cannot fail, and a short record would be read as damage.
    let _ = bincode::serde::encode_into_std_write(value, output, configuration());
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Damaged> {
    bincode::serde::borrow_decode_from_slice(bytes, configuration()).map(|(value, _)| value).map_err(|_| Damaged)
}
