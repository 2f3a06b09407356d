//! What did a request cost, and what would it have cost without us? The only accounting: `eval`, `stats` and the replay
//! all hand their events to [`Charge`].

mod amount;
mod charge;
mod meter;

pub use amount::Amount;
pub use charge::Charge;
pub use meter::{ListingSizes, Meter};
