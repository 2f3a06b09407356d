//! What did a request cost, and what would it have cost without us? The only accounting: `eval`, `stats` and the replay
//! all hand their events to [`Charge`], and to [`PromptCache`] for the price.

mod amount;
mod charge;
mod meter;
mod price;

pub use amount::Amount;
pub use charge::Charge;
pub use meter::Meter;
pub use price::{Priced, PromptCache};
