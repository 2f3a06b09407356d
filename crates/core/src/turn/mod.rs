//! What happens for one request. The library, `route`, the hooks, MCP, `eval` and the replay all run [`take`], and differ
//! only in the [`Surface`](crate::present::Surface) that they pass, and in whether they record the result.

mod array;
mod asked;
mod growth;
mod record;
mod request;
mod standing;
mod take;

pub use record::{Loaded, Pending, begin, load, log, serve};
pub use request::{MemoryMode, Request};
pub use standing::{Carried, write_catalogue};
pub use take::{Turn, take};
